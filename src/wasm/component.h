// The core modules inside a component, as views into its bytes. Reading checks only how sections
// nest: the modules are for ws_module_read, and the rest is for the engine.
#ifndef WS_WASM_COMPONENT_H
#define WS_WASM_COMPONENT_H

#include "base/bytes.h"
#include "base/vector.h"

enum { WS_COMPONENT_MODULE_LIMIT = 1000, WS_COMPONENT_DEPTH_LIMIT = 100 };

typedef enum ws_component_section_t {
  WS_COMPONENT_CUSTOM,
  WS_COMPONENT_CORE_MODULE,
  WS_COMPONENT_CORE_INSTANCES,
  WS_COMPONENT_CORE_TYPES,
  WS_COMPONENT_NESTED,
  WS_COMPONENT_INSTANCES,
  WS_COMPONENT_ALIASES,
  WS_COMPONENT_TYPES,
  WS_COMPONENT_CANONS,
  WS_COMPONENT_START,
  WS_COMPONENT_IMPORTS,
  WS_COMPONENT_EXPORTS,
} ws_component_section_t;

typedef struct ws_core_module_t {
  uint32_t offset;  // In the file.
  ws_bytes_t bytes;
  ws_bytes_t name;  // From the name section of the component around it, or empty.
} ws_core_module_t;

// In file order, those of nested components included. Wasmtime numbers them in the same way.
typedef WS_VECTOR(ws_core_module_t) ws_core_modules_t;

// `bytes` must pass ws_is_component. An error names the offset, but no file, and leaves nothing to
// release. A damaged name section is no error.
WS_MUST_USE ws_status_t ws_component_read(ws_bytes_t bytes, ws_core_modules_t *out_modules);

#endif
