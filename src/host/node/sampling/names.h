// Takes apart the names that V8 gives its code.
#ifndef WS_HOST_NODE_SAMPLING_NAMES_H
#define WS_HOST_NODE_SAMPLING_NAMES_H

#include "base/writer.h"

#define WS_V8_LIFTOFF "Liftoff"
#define WS_V8_TURBOFAN "TurboFan"

typedef struct ws_wasm_name_t {
  ws_bytes_t function;
  uint32_t index;    // WS_NONE if V8 cut the name short.
  const char *tier;  // One of the above, or NULL likewise.
} ws_wasm_name_t;

// Of "JS:NAME-INDEX-TIER".
ws_wasm_name_t ws_v8_wasm_name(ws_bytes_t name);

// Writes what to call code that is no wasm function, and gives whether it is JavaScript. All tiers
// of a function get one name, such as "main /app/index.js:3:14".
bool ws_v8_write_name(ws_bytes_t name, ws_writer_t *text);

#endif
