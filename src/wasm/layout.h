// Where the bytes of a module or a component are, apart from those of function bodies.
#ifndef WS_WASM_LAYOUT_H
#define WS_WASM_LAYOUT_H

#include "wasm/module.h"

// A section with its id and size, or the eight bytes that start a file. It lacks what it holds of
// function bodies, core modules and nested components.
typedef struct ws_extent_t {
  const char *kind;  // Such as "data", "component type" or "header". NULL for a custom section.
  ws_bytes_t custom_name;
  uint32_t size;
} ws_extent_t;

typedef WS_VECTOR(ws_extent_t) ws_extents_t;

// Both append in file order. With a module's bodies, its extents add up to its size.
WS_MUST_USE ws_status_t ws_module_extents(const ws_module_t *module, ws_extents_t *inout_extents);
// With its core modules, so do those of a component, which must have passed ws_component_read.
WS_MUST_USE ws_status_t ws_component_extents(ws_bytes_t component, ws_extents_t *inout_extents);

// Whether a custom section of this name could be taken for another kind of extent.
bool ws_is_extent_kind(ws_bytes_t name);

static inline bool ws_is_dwarf_section(const char *name) {
  return strncmp(name, ".debug_", strlen(".debug_")) == 0;
}

#endif
