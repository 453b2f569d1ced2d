// Reads what V8's events about wasm leave out from its private WasmCode: the module, and which
// positions belong to inlined functions. Layouts change between versions, so none is assumed: one
// is accepted only if it leads to exactly the positions and the index that the events gave. Calls
// must not overlap.
#ifndef WS_HOST_NODE_ADDON_WASM_CODE_H
#define WS_HOST_NODE_ADDON_WASM_CODE_H

#include <stdbool.h>

#include "host/node/addon/formats.h"

typedef struct ws_wasm_code_t {
  // From the events. The positions get their `call`.
  uint64_t start;
  uint32_t size;
  ws_log_position_t *positions;
  uint32_t position_count;
  uint32_t named_function;  // The index in its name, or WS_NONE if V8 cut that short.

  // These start at zero.
  uint64_t module_address;  // Of its bytes.
  uint64_t module_size;
  bool is_proved;  // Whether the rest is known.
  uint32_t function;
  ws_log_call_t *calls;  // The caller frees them.
  uint32_t call_count;
  uint64_t accesses;  // The address of V8's table of protected instructions.
  uint32_t accesses_size;
} ws_wasm_code_t;

// Call it while V8 announces the code, when a pointer to the WasmCode is on the stack.
void ws_wasm_code_read(ws_wasm_code_t *inout_code);

#endif
