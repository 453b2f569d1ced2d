// Goes through a function's instructions, each with its counts and its source position.
//
//   ws_count_cursor_t cursor = ws_count_cursor_of(function);
//   for (ws_counted_instruction_t counted; ws_next_counted(&cursor, &counted);) use(...);
//   return ws_count_cursor_status(&cursor);
#ifndef WS_ANALYSIS_EXECUTIONS_H
#define WS_ANALYSIS_EXECUTIONS_H

#include "base/reader.h"
#include "profile/profile.h"
#include "wasm/opcodes.h"

// The ways out of one instruction; none unless it chooses. Borrowed.
typedef struct ws_arms_t {
  const ws_branch_count_t *items;
  size_t count;
} ws_arms_t;

typedef struct ws_counted_instruction_t {
  ws_opcode_t opcode;
  uint32_t offset;
  uint64_t count;                 // Of its block, even for a marker such as `end`.
  const ws_position_t *position;  // NULL if unknown.
  ws_arms_t arms;
} ws_counted_instruction_t;

typedef struct ws_count_cursor_t {
  const ws_function_t *function;
  ws_reader_t reader;
  size_t block;
  size_t branch;
  size_t row;
} ws_count_cursor_t;

// It yields nothing for a function without wasm code or without block counts.
ws_count_cursor_t ws_count_cursor_of(const ws_function_t *function);
bool ws_next_counted(ws_count_cursor_t *cursor, ws_counted_instruction_t *out_counted);
WS_MUST_USE ws_status_t ws_count_cursor_status(const ws_count_cursor_t *cursor);

#endif
