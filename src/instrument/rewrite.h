// Makes a counting module of a core module. wasmscope/instrument.h is its public face.
#ifndef WS_INSTRUMENT_REWRITE_H
#define WS_INSTRUMENT_REWRITE_H

#include "instrument/options.h"
#include "wasm/edit/editor.h"

typedef struct ws_rewritten_t {
  ws_writer_t bytes;
  char query_export[WS_EXPORT_NAME_SIZE];  // It has a suffix if the guest took the usual name.
  ws_imported_t imported;  // If the counters are imported, there is no query export.
  // For counters in a memory: the size of the part that ws_counters_copy takes, and how it starts.
  size_t data_size;
  ws_writer_t head;
  bool has_allocator;  // For a heap.
  // The rest is set for a host only.
  char memory_export[WS_EXPORT_NAME_SIZE];
  char start_export[WS_EXPORT_NAME_SIZE];  // Empty if there is no start function.
} ws_rewritten_t;

// Release the result also after a failure. Errors name no file.
WS_MUST_USE ws_status_t ws_rewrite(const ws_module_t *module, const ws_rewrite_options_t *options,
                                   ws_rewritten_t *out_rewritten);
void ws_rewritten_release(ws_rewritten_t *rewritten);

// An error for a module that ws_rewrite made, whose probes would be taken for the guest's code.
WS_MUST_USE ws_status_t ws_refuse_instrumented(const ws_module_t *module);

#endif
