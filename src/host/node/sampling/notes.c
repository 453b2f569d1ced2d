#include "host/node/sampling/notes.h"

#include <stdarg.h>
#include <stdio.h>

// A smaller share of the time in wasm needs no note.
enum { NOTABLE_PERCENT = 5 };

WS_PRINTF(2, 3) static ws_status_t add_note(ws_recorder_t *recorder, const char *format, ...) {
  char text[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  return ws_recorder_add_note(recorder, text);
}

static ws_status_t add_body_notes(ws_recorder_t *recorder, const ws_node_bodies_t *bodies) {
  if (bodies->unplaced_count > 0) {
    WS_TRY(add_note(recorder,
                    "%zu of %zu compiled functions have no lines, and include what V8 inlined into "
                    "them: this version of V8 keeps its tables in an unknown form.",
                    bodies->unplaced_count, bodies->all.count));
  }
  if (bodies->samples == 0) return WS_OK;
  double liftoff = 100 * (double)bodies->liftoff_samples / (double)bodies->samples;
  if (liftoff >= NOTABLE_PERCENT) {
    WS_TRY(add_note(recorder,
                    "Liftoff's unoptimized code had %.0f%% of the time in wasm. A longer run, or "
                    "node --no-liftoff, shows the program once it has warmed up.",
                    liftoff));
  }
  double hiding = 100 * (double)bodies->hiding_samples / (double)bodies->samples;
  if (hiding < NOTABLE_PERCENT) return WS_OK;
  return add_note(recorder,
                  "V8 inlined functions that have no load, store, call or loop, and these count as "
                  "their callers, which had %.0f%% of the time in wasm. node --no-wasm-inlining "
                  "keeps them apart.",
                  hiding);
}

// With no wasm there may be no recording, and these are what says why.
static ws_status_t add_gap(const ws_host_options_t *options, const ws_node_bodies_t *bodies,
                           const char *text) {
  if (bodies->all.count == 0) ws_notice(options->notices, "%s", text);
  return ws_recorder_add_note(options->recorder, text);
}

ws_status_t ws_node_add_notes(const ws_host_options_t *options, ws_node_folder_t *folder,
                              const ws_node_bodies_t *bodies, size_t unlogged_count) {
  ws_strings_t notes = {0};
  ws_status_t status = ws_node_folder_read_notes(folder, &notes);
  for (size_t i = 0; i < notes.all.count && !status; i++) {
    status = add_gap(options, bodies, notes.all.items[i]);
  }
  ws_strings_release(&notes);
  WS_TRY(status);
  if (unlogged_count > 0) {
    const char *text = ws_node_describe_strays(&folder->arena, unlogged_count);
    WS_TRY(text ? add_gap(options, bodies, text) : ws_out_of_memory());
  }
  return add_body_notes(options->recorder, bodies);
}
