// The values within each function: by line, inlined function and instruction.
#ifndef WS_ANALYSIS_HEAT_H
#define WS_ANALYSIS_HEAT_H

#include "analysis/table.h"

// Rows that are next to each other. Borrowed.
typedef struct ws_span_t {
  const ws_row_t *rows;
  size_t count;
} ws_span_t;

// Only their rows count. Each is ordered by compiled function, then by source function (its own
// first), file, line, body and offset. Only lines that have a count may be without a value.
typedef struct ws_heat_t {
  ws_table_t lines;
  ws_table_t inlined;
  ws_table_t inlined_calls;
  ws_table_t offsets;
  ws_table_t native_offsets;
} ws_heat_t;

// Release the heat also after a failure.
WS_MUST_USE ws_status_t ws_heat_make(const ws_walk_t *walk, ws_heat_t *out_heat);
void ws_heat_release(ws_heat_t *heat);

ws_span_t ws_rows_of_function(const ws_table_t *table, uint32_t function);

// The rows that are of the same source function, in the same compiled one, as `row`.
ws_span_t ws_rows_like(const ws_table_t *table, const ws_row_t *row);

// These give NULL for what has no value.
const ws_row_t *ws_find_line(ws_span_t lines, const ws_function_t *function,
                             const ws_position_t *position);
const ws_row_t *ws_find_offset(ws_span_t offsets, uint32_t offset);

// What is spent in the functions that a row calls, inlined or not.
static inline uint64_t ws_in_calls(const ws_row_t *row) {
  return row->inclusive - row->self;
}

#endif
