// V8's positions in one compiled function, checked against the module.
#ifndef WS_HOST_NODE_SAMPLING_POSITIONS_H
#define WS_HOST_NODE_SAMPLING_POSITIONS_H

#include "host/node/sampling/code_log.h"
#include "wasm/module.h"

// An instruction of the compiled function, or of one that V8 inlined into it.
typedef struct ws_v8_place_t {
  uint32_t call;    // An index of the calls, or 0 for the compiled function itself.
  uint32_t offset;  // In the module, or WS_NONE.
} ws_v8_place_t;

typedef struct ws_v8_call_t {
  uint32_t callee;
  ws_v8_place_t place;  // Its `call` is lower than this one's index.
} ws_v8_call_t;

typedef struct ws_v8_position_t {
  uint32_t native_offset;
  ws_v8_place_t place;
  bool is_access;  // To memory.
  bool is_loop;
  bool is_check;  // V8 may have put it on the rare path of a test, such as for a stack overflow.
} ws_v8_position_t;

typedef WS_VECTOR(ws_v8_position_t) ws_v8_positions_t;  // By rising `native_offset`.

typedef struct ws_v8_table_t {
  ws_v8_positions_t positions;
  WS_VECTOR(ws_v8_call_t) calls;  // The first stands for the compiled function, and has no place.
} ws_v8_table_t;

// It fits if every position is an instruction of its function, and every inlined call is a call of
// its callee. Release the table in any case.
WS_MUST_USE ws_status_t ws_v8_table_read(const ws_code_t *code, const ws_module_t *module,
                                         ws_v8_table_t *out_table, bool *out_fits);
void ws_v8_table_release(ws_v8_table_t *table);

// The last one at or before the offset, or NULL.
const ws_v8_position_t *ws_v8_position_at(const ws_v8_positions_t *positions,
                                          uint32_t native_offset);

#endif
