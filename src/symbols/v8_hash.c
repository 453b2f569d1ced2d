#include "symbols/v8_hash.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/reader.h"

// V8 hashes a module as it does a string, and keeps two flags below the hash.
enum { LONGEST_HASHED = 16383, FLAG_BITS = 2, FLAGS = 2, DIGITS = 8 };

// Jenkins's "one at a time".
static uint32_t older_hash(ws_bytes_t bytes) {
  uint32_t hash = 0;
  for (size_t i = 0; i < bytes.size; i++) {
    hash = (hash + bytes.data[i]) * 1025;
    hash ^= hash >> 6;
  }
  hash *= 9;
  hash ^= hash >> 11;
  return hash * 32769;
}

static uint64_t word_at(ws_bytes_t bytes, size_t offset) {
  ws_reader_t reader = ws_reader_at(bytes, offset);
  return ws_read_fixed(&reader, sizeof(uint64_t));
}

__extension__ typedef unsigned __int128 product_t;

static uint64_t fold(uint64_t a, uint64_t b) {
  product_t product = (product_t)a * b;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

// The first version of rapidhash with the seed 0, for more than 16 bytes. A module with a function
// has them.
static uint32_t newer_hash(ws_bytes_t bytes) {
  enum { LANES = 3, PAIR = 16, ROUND = LANES * PAIR };
  static const uint64_t keys[LANES] = {0x2d358dccaa6c78a5, 0x8bb84b93962eacc9, 0x4b33a62ed433d4a3};
  uint64_t state = fold(keys[0], keys[1]) ^ bytes.size;
  uint64_t lanes[LANES] = {state, state, state};
  size_t in_rounds = bytes.size > ROUND ? bytes.size - bytes.size % ROUND : 0;
  size_t at = 0;
  for (; at < in_rounds; at += PAIR) {
    size_t lane = at / PAIR % LANES;
    lanes[lane] = fold(word_at(bytes, at) ^ keys[lane], word_at(bytes, at + 8) ^ lanes[lane]);
  }
  state = lanes[0] ^ lanes[1] ^ lanes[2];
  for (uint64_t key = keys[1]; at + PAIR < bytes.size; at += PAIR, key = 0) {
    state = fold(word_at(bytes, at) ^ keys[2], word_at(bytes, at + 8) ^ state ^ key);
  }
  product_t last = (product_t)(word_at(bytes, bytes.size - PAIR) ^ keys[1]) *
                   (word_at(bytes, bytes.size - 8) ^ state);
  return (uint32_t)fold((uint64_t)last ^ keys[0] ^ bytes.size, (uint64_t)(last >> 64) ^ keys[1]);
}

ws_v8_hashes_t ws_v8_hashes_of(ws_bytes_t module) {
  bool is_hashed = module.size <= LONGEST_HASHED;
  uint32_t older = is_hashed ? older_hash(module) : (uint32_t)module.size;
  uint32_t newer = is_hashed ? newer_hash(module) : (uint32_t)module.size;
  return (ws_v8_hashes_t){older << FLAG_BITS | FLAGS, newer << FLAG_BITS | FLAGS};
}

bool ws_read_v8_hash(ws_bytes_t label, uint32_t *out_hash) {
  if (label.size < DIGITS) return false;
  size_t start = label.size - DIGITS;
  if (start > 0 && label.data[start - 1] != '-') return false;
  char digits[DIGITS + 1] = {0};
  for (size_t i = 0; i < DIGITS; i++) {
    if (!isxdigit(label.data[start + i])) return false;
    digits[i] = (char)label.data[start + i];
  }
  *out_hash = (uint32_t)strtoul(digits, NULL, 16);
  return true;
}
