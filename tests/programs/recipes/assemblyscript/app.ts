function light(state: u32, rounds: u32): u32 {
  while (rounds--) state = (state ^ (state >> 7)) * 69069;
  return state;
}

function heavy(state: u32, rounds: u32): u32 {
  while (rounds--) state = (state ^ (state >> 9)) * 69069; // hot
  return state;
}

export function main(): u32 {
  return heavy(light(1, 30000000), 90000000);
}
