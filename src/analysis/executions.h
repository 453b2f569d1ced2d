// Goes through a function's instructions, each with its counts and its source position.
//
//   ws_execution_cursor_t cursor = ws_execution_cursor_of(function);
//   for (ws_execution_t execution; ws_next_execution(&cursor, &execution);) use(...);
//   return ws_execution_cursor_status(&cursor);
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

typedef struct ws_execution_t {
  ws_opcode_t opcode;
  uint32_t offset;
  uint32_t callee;                // The function index of a `call`; otherwise WS_NONE.
  uint64_t count;                 // Of its block, even for a marker such as `end`.
  const ws_position_t *position;  // NULL if unknown.
  bool only_inherits_line;        // From an earlier block, so it says nothing of that line's count.
  ws_arms_t arms;
} ws_execution_t;

typedef struct ws_execution_cursor_t {
  const ws_function_t *function;
  ws_reader_t reader;
  size_t block;
  size_t branch;
  size_t row;
  bool is_in_reach;  // Of the row.
} ws_execution_cursor_t;

// Whether the name of a function that `caller` calls has one of these starts, which end with NULL.
// `callee` may be WS_NONE.
bool ws_calls_one_of(const ws_profile_t *profile, const ws_function_t *caller, uint32_t callee,
                     const char *const *starts);

// It yields nothing for a function without wasm code or without block counts.
ws_execution_cursor_t ws_execution_cursor_of(const ws_function_t *function);
bool ws_next_execution(ws_execution_cursor_t *cursor, ws_execution_t *out_execution);
WS_MUST_USE ws_status_t ws_execution_cursor_status(const ws_execution_cursor_t *cursor);

#endif
