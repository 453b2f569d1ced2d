// The values within each function: by line, inlined function and instruction.
#ifndef WS_ANALYSIS_HEAT_H
#define WS_ANALYSIS_HEAT_H

#include "analysis/table.h"

// Rows that are next to each other. Borrowed.
typedef struct ws_span_t {
  const ws_row_t *rows;
  size_t count;
} ws_span_t;

// Each is ordered by compiled function, then by source function (its own first), file, line and
// offset. Only lines that have a count may be without a value. A counted profile has no offsets
// here, because its blocks say more.
typedef struct ws_heat_t {
  ws_rows_t lines;
  ws_rows_t inlined;
  ws_rows_t inlined_calls;
  ws_rows_t offsets;
  ws_rows_t native_offsets;
} ws_heat_t;

// Release the heat also after a failure.
WS_MUST_USE ws_status_t ws_heat_make(const ws_walk_t *walk, ws_heat_t *out_heat);
void ws_heat_release(ws_heat_t *heat);

ws_span_t ws_rows_of_function(const ws_rows_t *rows, uint32_t function);

// Those of `rows` that are of the same source function, in the same compiled one, as `row`.
ws_span_t ws_rows_like(const ws_rows_t *rows, const ws_row_t *row);

// These give NULL for what has no value.
const ws_row_t *ws_find_line(ws_span_t lines, const ws_function_t *function,
                             const ws_position_t *position);
const ws_row_t *ws_find_offset(ws_span_t offsets, uint32_t offset);

// What is spent in the functions that a row calls, inlined or not.
static inline uint64_t ws_in_calls(const ws_row_t *row) {
  return row->inclusive - row->self;
}

#endif
