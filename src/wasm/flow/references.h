// The references that a module's tables, element segments and globals start with.
#ifndef WS_WASM_FLOW_REFERENCES_H
#define WS_WASM_FLOW_REFERENCES_H

#include "wasm/module.h"

typedef struct ws_reference_t {
  uint32_t function;  // In range, or WS_NONE for a reference that the module does not spell out.
  uint32_t table;     // The one that instantiation puts it in, or WS_NONE.
  // Its index there is `slot`, plus the value of the global `base` unless that is WS_NONE.
  uint32_t slot;  // WS_NONE if unknown.
  uint32_t base;
} ws_reference_t;

typedef void ws_reference_visitor_t(void *context, ws_reference_t reference);

// Visits all but null references.
WS_MUST_USE ws_status_t ws_visit_references(const ws_module_t *module,
                                            ws_reference_visitor_t *visit, void *context);

// These two are for a module whose references could be visited.
bool ws_table_is_64_bit(const ws_module_t *module, uint32_t table);
// Whether an imported or exported global holds a reference.
WS_MUST_USE ws_status_t ws_shares_reference_global(const ws_module_t *module, bool *out_shares);

#endif
