// Makes one recording of what a run left in its folder.
#ifndef WS_CLI_NODE_HARVEST_H
#define WS_CLI_NODE_HARVEST_H

#include "base/index.h"
#include "base/text.h"
#include "cli/node/folder.h"
#include "profile/load.h"
#include "profile/recorder.h"

// Set the first four, and leave the rest zero. It must outlive its recorder.
typedef struct ws_harvest_t {
  ws_node_folder_t *folder;
  ws_load_options_t options;  // Its modules are those of --module.
  ws_recorder_t *recorder;    // For counts; otherwise NULL.
  ws_run_t run;
  WS_VECTOR(ws_binary_t *) modules;  // That the program loaded, in the recorder's order.
  ws_key_set_t ids;                  // Of those, in the same order.
  ws_key_set_t seen_ids;             // Also of those that could not be read.
  size_t listed_size;  // Of the part of the folder's list of modules that has been read.
  ws_strings_t notes;
  bool has_unknown_wasm;  // Among the samples.
} ws_harvest_t;

// Reads the modules that are new. Node may still be running.
WS_MUST_USE ws_status_t ws_harvest_modules(ws_harvest_t *harvest);

// That for the last time, and then the notes about what could not be seen.
WS_MUST_USE ws_status_t ws_harvest_read(ws_harvest_t *harvest);

// Completes the recorder's file.
WS_MUST_USE ws_status_t ws_harvest_counts(ws_harvest_t *harvest, ws_count_kind_t kind);

// Appends a recording that stands alone.
WS_MUST_USE ws_status_t ws_harvest_samples(ws_harvest_t *harvest, ws_writer_t *recording);

void ws_harvest_release(ws_harvest_t *harvest);

#endif
