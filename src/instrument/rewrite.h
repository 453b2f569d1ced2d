// Makes a counting module of a core module. wasmscope/instrument.h is its public face.
#ifndef WS_INSTRUMENT_REWRITE_H
#define WS_INSTRUMENT_REWRITE_H

#include "base/notices.h"
#include "base/writer.h"
#include "instrument/counters/imported.h"
#include "profile/counts.h"
#include "wasm/module.h"
#include "wasmscope/instrument.h"

typedef struct ws_rewrite_options_t {
  ws_count_kind_t kind;
  wasmscope_storage_t storage;  // Unless it is for a host.
  // For a host that reads the counts itself, at any moment and without running wasm. They are in
  // an exported memory of their own, and the host calls the start function, which is exported.
  bool for_host;
  // Not NULL for a host that gives the counters as imports. `storage` then has no meaning.
  const ws_import_options_t *imports;
  // The host never calls back from an import, and never carries on after a trap.
  bool runs_alone;
  ws_notices_t notices;
} ws_rewrite_options_t;

enum { WS_EXPORT_NAME_SIZE = 48 };

typedef struct ws_rewritten_t {
  ws_writer_t bytes;
  char query_export[WS_EXPORT_NAME_SIZE];  // It has a suffix if the guest took the usual name.
  ws_imported_t
      imported;  // With `imports`. If the counters are imported, there is no query export.
  // The rest is set for a host only.
  char memory_export[WS_EXPORT_NAME_SIZE];
  char start_export[WS_EXPORT_NAME_SIZE];  // Empty if there is no start function.
  size_t data_size;  // Of the part of the memory that ws_collected_data_copy takes.
} ws_rewritten_t;

// Release the result also after a failure. Errors name no file.
WS_MUST_USE ws_status_t ws_rewrite(const ws_module_t *module, const ws_rewrite_options_t *options,
                                   ws_rewritten_t *out_rewritten);
void ws_rewritten_release(ws_rewritten_t *rewritten);

// An error for a module that ws_rewrite made, whose probes would be taken for the guest's code.
WS_MUST_USE ws_status_t ws_refuse_instrumented(const ws_module_t *module);

#endif
