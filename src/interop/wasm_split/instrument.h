// Instruments a module as Binaryen's `wasm-split --instrument` does. docs/other-tools.md has the
// contract of the result.
//
// It differs from Binaryen 121 where that crashes, loses data or writes an invalid module:
// - A module without a memory gets one, in every mode, and 64-bit memories work.
// - An imported memory keeps its limits. The first memory is exported even if a later one is, and
//   as profile-memory_1 if that name is taken.
// - The writer calls a helper for each 4,096 functions, to stay within V8's limit on a body.
// - Standard input is hashed like a file.
#ifndef WS_INTEROP_WASM_SPLIT_INSTRUMENT_H
#define WS_INTEROP_WASM_SPLIT_INSTRUMENT_H

#include "base/notices.h"
#include "base/writer.h"
#include "wasm/module.h"

typedef enum ws_split_storage_t {
  WS_SPLIT_IN_GLOBALS,
  WS_SPLIT_IN_MEMORY,
  WS_SPLIT_IN_SECONDARY_MEMORY,
} ws_split_storage_t;

typedef struct ws_split_options_t {
  uint64_t hash;  // Of the file, which may be in the text format.
  ws_split_storage_t storage;
  const char *profile_export;
  const char *import_namespace;
  const char *secondary_memory_name;
  uint32_t initial_table;  // Or WS_NONE.
  bool keeps_names;
  bool keeps_module_name;
  ws_notices_t notices;
} ws_split_options_t;

// Appends the new module. Errors name no file.
WS_MUST_USE ws_status_t ws_split_instrument(const ws_module_t *module,
                                            const ws_split_options_t *options, ws_writer_t *output);

// For --in-memory: fails if active segments or the start function put data below `size`. Gives a
// notice if where data goes is known only at run time.
WS_MUST_USE ws_status_t ws_split_check_low_memory(const ws_module_t *module, uint32_t size,
                                                  ws_notices_t notices);

#endif
