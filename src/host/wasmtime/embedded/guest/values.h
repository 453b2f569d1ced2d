// The arguments and results of an invoked function, spelled as `wasmtime run` spells them.
#ifndef WS_HOST_WASMTIME_EMBEDDED_GUEST_VALUES_H
#define WS_HOST_WASMTIME_EMBEDDED_GUEST_VALUES_H

#include <wasmtime.h>

#include "base/writer.h"

WS_MUST_USE ws_status_t ws_value_parse(const wasm_valtype_t *type, const char *text,
                                       wasmtime_val_t *out_value);
void ws_value_write(ws_writer_t *writer, const wasmtime_val_t *value);

#endif
