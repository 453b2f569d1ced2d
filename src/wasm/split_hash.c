#include "wasm/split_hash.h"

#include <limits.h>

#include "base/status.h"

typedef struct formula_t {
  uint64_t mask;  // Of the host's size_t.
  uint64_t addend;
  unsigned left_shift;
  unsigned right_shift;
} formula_t;

enum { HOST_64_BIT, HOST_32_BIT, HOST_32_BIT_BEFORE_121 };

static const formula_t formulas[] = {
    [HOST_64_BIT] = {UINT64_MAX, 0x9e3779b97f4a7c15, 12, 4},
    [HOST_32_BIT] = {UINT32_MAX, 0x7f4a7c15, 12, 4},
    [HOST_32_BIT_BEFORE_121] = {UINT32_MAX, 0x9e3779b9, 6, 2},
};

// Each step needs the one before, so the speed is set by how few operations lie between two of
// them. Inlining makes the formula a constant.
static inline uint64_t hash_with(formula_t formula, bool is_char_signed, ws_bytes_t file) {
  uint64_t hash = 0;
  for (size_t i = 0; i < file.size; i++) {
    uint64_t byte = is_char_signed ? (uint64_t)(int8_t)file.data[i] : file.data[i];
    hash ^= byte + formula.addend + (hash << formula.left_shift) + (hash >> formula.right_shift);
    hash &= formula.mask;
  }
  return hash;
}

uint64_t ws_split_hash(ws_bytes_t file) {
  return hash_with(formulas[SIZE_MAX > UINT32_MAX ? HOST_64_BIT : HOST_32_BIT], CHAR_MIN < 0, file);
}

bool ws_split_hash_matches(ws_bytes_t file, uint64_t hash) {
  for (size_t i = 0; i < WS_COUNT_OF(formulas) && hash <= formulas[i].mask; i++) {
    if (hash_with(formulas[i], true, file) == hash) return true;
    if (hash_with(formulas[i], false, file) == hash) return true;
  }
  return false;
}
