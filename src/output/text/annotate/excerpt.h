// A function's instructions at the finest level that is shown, with their values, and which of
// them are worth showing.
#ifndef WS_OUTPUT_TEXT_ANNOTATE_EXCERPT_H
#define WS_OUTPUT_TEXT_ANNOTATE_EXCERPT_H

#include "disasm/listing.h"
#include "output/text/annotate/subject.h"

typedef struct ws_listed_t {
  const ws_listing_line_t *line;
  uint32_t wasm_offset;  // Of the instruction that it is or comes from, or WS_NONE.
  const ws_position_t *position;
  ws_values_t values;
  ws_opcode_t opcode;  // These two only with counts.
  ws_arms_t arms;
  bool is_shown;
} ws_listed_t;

typedef struct ws_excerpt_t {
  ws_listing_t wasm;  // Each is empty unless its level is shown.
  ws_listing_t native;
  WS_VECTOR(ws_listed_t) instructions;
  ws_values_t unplaced;  // What belongs to no instruction.
  uint64_t hottest;
  double raised_threshold;  // In percent, if the subject's would have shown too much; else 0.
} ws_excerpt_t;

// Release the excerpt also after a failure.
WS_MUST_USE ws_status_t ws_excerpt_make(const ws_subject_t *subject, ws_excerpt_t *out_excerpt);
void ws_excerpt_release(ws_excerpt_t *excerpt);

// The values of a row of one offset, without those that only the function's counts can place.
ws_values_t ws_offset_values(const ws_subject_t *subject, const ws_row_t *row);

// The line that covers `offset`, or NULL.
const ws_listing_line_t *ws_listing_line_at(const ws_listing_t *listing, uint32_t offset);

#endif
