// The calling convention of `__query_instruments(index: i32) -> i64`. docs/formats.md
// defines it.
#ifndef WS_INSTRUMENT_COUNTERS_QUERY_H
#define WS_INSTRUMENT_COUNTERS_QUERY_H

#include <stdint.h>

#define WS_QUERY_EXPORT "__query_instruments"

// The custom section that every generated module has.
#define WS_INSTRUMENTED_SECTION "wasmscope.instrumented"

typedef enum ws_query_form_t {
  WS_QUERY_NOTHING,
  WS_QUERY_BYTES,   // The words from 1 on spell `amount` bytes, little-endian.
  WS_QUERY_RANGES,  // They are `amount` pairs of an address and a size in the exported memory.
} ws_query_form_t;

enum { WS_QUERY_WORD_SIZE = 8, WS_QUERY_FORM_BITS = 8 };

// Word 0 and its two parts.
static inline uint64_t ws_query_first_word(ws_query_form_t form, uint64_t amount) {
  return amount << WS_QUERY_FORM_BITS | form;
}

static inline unsigned ws_query_form(uint64_t first_word) {
  return (unsigned)(first_word & ((1U << WS_QUERY_FORM_BITS) - 1));
}

static inline uint64_t ws_query_amount(uint64_t first_word) {
  return first_word >> WS_QUERY_FORM_BITS;
}

#endif
