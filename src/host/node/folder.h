// The private temporary folder through which the command and its preload talk. ID stands for a
// module's contents, and THREAD is a thread's number, 0 for the main one.
//
//   preload.cjs, settings        From the command: the kind of counting and the rate.
//   signals                      From the command: a byte for each signal that it received.
//   process                      The id of the one process that is profiled.
//   requests                     A pipe to the command, for modules that need a counting copy.
//   ID.wasm                      A module.
//   ID.counting, ID.refused      From the command: its counting copy, or why there is none.
//   modules                      For each that Node accepted: its ID, a size in 4 bytes, its path.
//   THREAD.counts                Parts: an ID, instances in 8 bytes, a size in 4, and their data.
//   THREAD.cpuprofile            That thread's samples.
//   THREAD.started               How far that thread got; then .saving and .saved.
//   *.note                       A sentence for the user.
//   cut-short                    Wasm was stopped in the middle of a block.
//   unanswered                   Node was killed, since it could not act on a signal.
#ifndef WS_HOST_NODE_FOLDER_H
#define WS_HOST_NODE_FOLDER_H

#include "base/arena.h"
#include "base/vector.h"
#include "base/writer.h"

enum { WS_NODE_ID_SIZE = 40 };  // Hex digits.

typedef struct ws_node_folder_t {
  const char *path;
  const char *preload;
  int signals;                    // Open for appending.
  WS_VECTOR(const char *) names;  // Sorted, after ws_node_folder_list.
  ws_arena_t arena;
} ws_node_folder_t;

// `kind` is the value of --count, or empty. Remove the folder also after a failure.
WS_MUST_USE ws_status_t ws_node_folder_create(const char *kind, uint32_t rate,
                                              ws_node_folder_t *out_folder);
// Accepts a zeroed folder.
void ws_node_folder_remove(ws_node_folder_t *folder);

WS_MUST_USE ws_status_t ws_node_folder_list(ws_node_folder_t *folder);

// Each listed name that fits a pattern of the shell in turn, then NULL. The cursor starts at 0.
const char *ws_node_folder_next(const ws_node_folder_t *folder, const char *pattern,
                                size_t *inout_cursor);
size_t ws_node_folder_count(const ws_node_folder_t *folder, const char *pattern);

// Appends a file's contents.
WS_MUST_USE ws_status_t ws_node_folder_read(ws_node_folder_t *folder, const char *name,
                                            ws_writer_t *inout_contents);
// The text lives as long as the folder.
WS_MUST_USE ws_status_t ws_node_folder_text(ws_node_folder_t *folder, const char *name,
                                            const char **out_text);

#endif
