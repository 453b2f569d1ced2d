// Makes one recording of what a run left in its folder.
#ifndef WS_CLI_NODE_HARVEST_H
#define WS_CLI_NODE_HARVEST_H

#include "base/text.h"
#include "cli/node/folder.h"
#include "profile/load.h"
#include "profile/recorder.h"

// Set the first three, and leave the rest zero.
typedef struct ws_harvest_t {
  ws_node_folder_t *folder;   // Listed.
  ws_load_options_t options;  // Its modules are those of --module.
  ws_run_t run;
  WS_VECTOR(ws_binary_t *) modules;  // That the program loaded.
  WS_VECTOR(const char *) ids;
  ws_strings_t notes;
} ws_harvest_t;

// Reads the modules, and the notes about what could not be seen.
WS_MUST_USE ws_status_t ws_harvest_read(ws_harvest_t *harvest);

// Completes the recording. The harvest must outlive the recorder.
WS_MUST_USE ws_status_t ws_harvest_counts(ws_harvest_t *harvest, ws_count_kind_t kind,
                                          ws_recorder_t *recorder);

// Appends a recording that stands alone.
WS_MUST_USE ws_status_t ws_harvest_samples(ws_harvest_t *harvest, ws_writer_t *recording);

void ws_harvest_release(ws_harvest_t *harvest);

#endif
