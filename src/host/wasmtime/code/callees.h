// Names the host code that a wasm instruction has called.
#ifndef WS_HOST_WASMTIME_CODE_CALLEES_H
#define WS_HOST_WASMTIME_CODE_CALLEES_H

#include "base/writer.h"
#include "wasm/module.h"

#define WS_UNKNOWN_IMPORT_NAME "unknown import"

// Set the first two fields and zero the rest, which is found when a call first needs it.
typedef struct ws_callees_t {
  const ws_module_t *module;
  bool is_alone;  // Its tables can hold no imports but its own.
  bool is_scanned;
  bool has_indirect_tail_calls;
  WS_VECTOR(uint8_t) import_uses;  // Flags for each imported function.
} ws_callees_t;

void ws_callees_release(ws_callees_t *callees);

// Appends the name of the import that the instruction at `offset` has reached, if only one can be
// meant.
WS_MUST_USE ws_status_t ws_write_import_name(ws_callees_t *callees, uint32_t offset,
                                             ws_writer_t *writer);

// Whether a function only passes its arguments on through a table, in a module without imports.
// A component's imports that need its memory are reached through such functions.
bool ws_is_forwarder(const ws_module_t *module, uint32_t function);

// What users call the work that Wasmtime's `builtin` does for the instruction at `offset`.
// `module` may be NULL.
const char *ws_helper_name(const ws_module_t *module, uint32_t offset, const char *builtin);

#endif
