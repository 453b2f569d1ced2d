// Go and Asyncify suspend code by returning from every function, and go on by entering functions
// again. Such an entry is no call.
#ifndef WS_INSTRUMENT_RESUMPTION_H
#define WS_INSTRUMENT_RESUMPTION_H

#include "instrument/counters/storage.h"
#include "symbols/go/table.h"

typedef struct ws_resumable_t {
  bool can_resume;
  // Go's call for more stack, or 0. The function is then entered as if for the first time, so the
  // call that was counted must be taken back there.
  uint32_t restart;
} ws_resumable_t;

typedef struct ws_resumption_t {
  ws_go_table_t go;
  uint32_t asyncify_state;              // The global, unless the module is Go's.
  WS_VECTOR(ws_resumable_t) functions;  // The defined ones, or none if nothing is ever resumed.
} ws_resumption_t;

// `module` must outlive the result. Release it also after a failure.
WS_MUST_USE ws_status_t ws_resumption_find(const ws_module_t *module,
                                           ws_resumption_t *out_resumption);
void ws_resumption_release(ws_resumption_t *resumption);

static inline ws_resumable_t ws_resumable(const ws_resumption_t *resumption, uint32_t defined) {
  return resumption->functions.count ? resumption->functions.items[defined] : (ws_resumable_t){0};
}

// At the entry of a function that can resume: pushes an i32 that is 0 for a call.
void ws_emit_is_resumed(const ws_resumption_t *resumption, const ws_editor_t *editor,
                        ws_writer_t *code);

// As ws_emit_call_count, for any function.
void ws_emit_entry_count(const ws_resumption_t *resumption, const ws_storage_t *storage,
                         uint32_t defined, ws_writer_t *code);

#endif
