use wasm_bindgen::prelude::*;

#[inline(never)]
fn light(mut state: u32, rounds: u32) -> u32 {
    for _ in 0..rounds {
        state = (state ^ state >> 7).wrapping_mul(69069);
    }
    state
}

#[inline(never)]
fn heavy(mut state: u32, rounds: u32) -> u32 {
    for _ in 0..rounds {
        state = (state ^ state >> 9).wrapping_mul(69069); // hot
    }
    state
}

#[wasm_bindgen]
pub fn work(rounds: u32) -> u32 {
    heavy(light(1, rounds), 3 * rounds)
}
