// What a module puts in its tables when it is instantiated.
#ifndef WS_WASM_TABLES_H
#define WS_WASM_TABLES_H

#include "wasm/module.h"

// `function` is in range, or WS_NONE for a reference that the module does not spell out.
typedef void ws_table_entry_visitor_t(void *context, uint32_t table, uint32_t function);

// Visits the entries of active segments and the initial values of tables, except null ones.
WS_MUST_USE ws_status_t ws_visit_table_entries(const ws_module_t *module,
                                               ws_table_entry_visitor_t *visit, void *context);

#endif
