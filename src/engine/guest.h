// A program on Wasmtime: compiled, linked to WASI and run as `wasmtime run` does it.
#ifndef WS_ENGINE_GUEST_H
#define WS_ENGINE_GUEST_H

#include <wasmtime.h>

#include "engine/program.h"

// Set the first two fields and leave the rest zero.
typedef struct ws_guest_t {
  const ws_program_t *program;
  bool has_sampler;  // Whose instance must not count against the guest's limit.
  wasm_engine_t *engine;
  wasmtime_store_t *store;
  wasmtime_context_t *context;
  wasmtime_linker_t *linker;
  WS_VECTOR(wasmtime_module_t *) modules;  // In the program's order.
  const char *entry;                       // The export to call, or NULL.
  WS_VECTOR(wasmtime_val_t) entry_arguments;
  WS_VECTOR(wasmtime_val_t) entry_results;
} ws_guest_t;

// Compiles, and finds what it can of missing imports and wrong arguments. No guest code runs.
WS_MUST_USE ws_status_t ws_guest_prepare(ws_guest_t *guest, ws_notices_t notices);

// Instantiates and calls. `out_outcome` must be zeroed.
void ws_guest_execute(ws_guest_t *guest, ws_outcome_t *out_outcome);

void ws_guest_release(ws_guest_t *guest);

#endif
