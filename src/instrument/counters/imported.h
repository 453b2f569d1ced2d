// Counters that a module imports, so that its host can read them without keeping any instance
// alive. All instances that get the same imports add to the same counters. The imports follow the
// module's own, and are named "0", "1" and so on.
#ifndef WS_INSTRUMENT_COUNTERS_IMPORTED_H
#define WS_INSTRUMENT_COUNTERS_IMPORTED_H

#include "base/writer.h"
#include "wasm/module.h"

#define WS_IMPORTS_MODULE "__wasmscope"

typedef struct ws_import_options_t {
  bool has_multiple_memories;  // Whether the engine does.
  uint32_t free_address;  // Modules share one memory, but for stacks. A multiple of 8, below 2 GiB.
} ws_import_options_t;

typedef enum ws_imports_form_t {
  WS_IMPORTS_NOTHING,  // The counters are the instance's own, behind the query export.
  WS_IMPORTS_MEMORY,   // The memories that the original defines, and then that of the counters.
  WS_IMPORTS_GLOBALS,  // Mutable and i64: the clock of first calls, and then the slots.
} ws_imports_form_t;

typedef struct ws_imported_t {
  ws_imports_form_t form;
  uint32_t address;  // Of what ws_collected_data_copy takes, in the memory.
  uint32_t size;     // The bytes in use from there on, or the number of globals.
  // For a memory, what the host stores in it once, as ws_editor_import_memories gives it. For
  // globals, the bytes that precede the slots in collected data.
  ws_writer_t data;
} ws_imported_t;

typedef struct ws_envelope_t ws_envelope_t;

// Chooses the form. It leaves the size of a table of stacks to the caller.
WS_MUST_USE ws_status_t ws_imported_plan(const ws_module_t *module, const ws_envelope_t *envelope,
                                         bool counts_stacks, const ws_import_options_t *options,
                                         ws_imported_t *out_imported);

// Turns `count` of the globals that a module defines into imports. It is for engines without
// multiple memories, whose constant expressions use only imports.
WS_MUST_USE ws_status_t ws_import_globals(uint32_t first, uint32_t count,
                                          ws_writer_t *inout_module);

#endif
