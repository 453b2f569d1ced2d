// Inlined from another file, so that chains cross files.
static inline unsigned rotate(unsigned value, unsigned bits) {
  return value << bits | value >> (32 - bits);
}

static inline unsigned mix(unsigned state, unsigned value) {
  return rotate(state ^ value, 13) * 5 + rotate(value, 7);
}
