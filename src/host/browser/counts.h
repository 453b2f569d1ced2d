// The counters of pages and workers. Each realm sends what has changed in them, and this keeps a
// copy of each.
#ifndef WS_HOST_BROWSER_COUNTS_H
#define WS_HOST_BROWSER_COUNTS_H

#include "host/browser/modules.h"
#include "instrument/hosted_copy.h"
#include "resolve/recorder.h"

// Set the first two, and leave the rest zero. The modules must outlive the recorder.
typedef struct ws_page_counts_t {
  ws_recorder_t *recorder;
  ws_copier_t copier;
  WS_VECTOR(ws_page_module_t *) counted;  // In the recorder's order.
  size_t refused_count;
  const ws_page_module_t *first_refused[3];
  WS_VECTOR(struct ws_counted_realm_t) realms;
  uint64_t size;  // Of all copies.
} ws_page_counts_t;

// Gives the module its counting copy or its refusal, unless it has either.
WS_MUST_USE ws_status_t ws_page_counts_copy(ws_page_counts_t *counts, ws_page_modules_t *modules,
                                            ws_page_module_t *module);

// The browser has compiled the module: as it is if there is a `refusal`, and otherwise its copy.
WS_MUST_USE ws_status_t ws_page_counts_accept(ws_page_counts_t *counts, ws_page_modules_t *modules,
                                              ws_page_module_t *module, const char *refusal);

// Takes js/browser/counters.js's message, and the changes that came with it. Realms are numbered
// from 0. `is_in_wasm` says that the thread was stopped at any instruction.
WS_MUST_USE ws_status_t ws_page_counts_update(ws_page_counts_t *counts,
                                              const ws_page_modules_t *modules, uint32_t realm,
                                              const json_t *message, ws_bytes_t changes,
                                              bool is_in_wasm);

// The realm's counters are up to date. The time is since the start.
WS_MUST_USE ws_status_t ws_page_counts_mark(ws_page_counts_t *counts, uint32_t realm,
                                            const char *thread_name, uint64_t time,
                                            const char *name);

// Adds a note on the modules that ran as they are.
WS_MUST_USE ws_status_t ws_page_counts_note(const ws_page_counts_t *counts,
                                            ws_strings_t *inout_notes);

// Adds the counts to the recorder. `has_trapped` says that a trap was not caught.
WS_MUST_USE ws_status_t ws_page_counts_record(ws_page_counts_t *counts, bool has_trapped);

void ws_page_counts_release(ws_page_counts_t *counts);

#endif
