// Makes a core module of a WASI 0.2 command call out as the command starts and ends. It calls
// through an added table, which a later instance fills, since a new import would move indices of
// the component.
#ifndef WS_INSTRUMENT_COMPONENT_HOOKS_H
#define WS_INSTRUMENT_COMPONENT_HOOKS_H

#include "wasm/edit/editor.h"

// The table's slots, for functions without parameters or results.
enum { WS_HOOK_START, WS_HOOK_END, WS_HOOK_COUNT };

typedef struct ws_hooks_t {
  char table_export[WS_EXPORT_NAME_SIZE];  // Empty if the module neither runs nor exits.
  bool has_run;
} ws_hooks_t;

// Appends the module, with its hooks if it needs any.
WS_MUST_USE ws_status_t ws_add_hooks(ws_bytes_t bytes, ws_hooks_t *out_hooks, ws_writer_t *output);

void ws_write_hook_table_type(ws_writer_t *output);

#endif
