// The private temporary folder through which the command and its preload talk. ID stands for a
// module's contents, and THREAD for one thread of one process.
//
//   preload.cjs, addon.node      From the command: what Node loads.
//   settings                     From the command: the kind of counting, and Node's options.
//   intact, ERRNO.failed         The first becomes the second when the preload cannot write.
//   ID.wasm                      A module.
//   *.note                       A sentence for the user.
//   THREAD.marks                 Its marks, as in marks.h.
//
// When sampling:
//   PID.code                     That process's code log, as in addon/formats.h.
//   files                        The paths of the modules that the program read, each ended by NUL.
//
// When counting:
//   started                      For each process that loaded the preload: its id, in 4 bytes.
//   ended                        For a heap: the same, for each that ended in order.
//   requests                     A pipe to the command, for modules that need a counting copy.
//   ID.path                      For a heap: where the module came from, as far as that is known.
//   answers                      From the command, for each ID asked for: the ID; 1 or 0; a size in
//                                4 bytes; and its counting copy, or why there is none.
//   modules                      For each that Node accepted: its ID, a size in 4 bytes, its path.
//   counters                     From the command: a link to the file of addon/formats.h.
//   places                       For each module and thread: the ID; a slice, an offset and a size
//                                in that file, and the size of a head, in 4 bytes each; that head.
//   THREAD.unsaved               It has counters elsewhere, until it saves them in:
//   THREAD.counts                Parts: an ID, instances in 8 bytes, a size in 4, and their data.
//   frames                       JavaScript's callers of heaps: a number and a size, in 4 bytes
//                                each, and a line for each frame.
//   trapped                      A trap was not caught.
#ifndef WS_HOST_NODE_FOLDER_H
#define WS_HOST_NODE_FOLDER_H

#include "base/text.h"
#include "base/vector.h"
#include "base/writer.h"

enum { WS_NODE_ID_SIZE = 40 };  // Hex digits, when counting.

typedef struct ws_node_folder_t {
  const char *path;
  WS_VECTOR(int) linked_files;
  WS_VECTOR(const char *) names;  // Sorted, after ws_node_folder_list.
  ws_arena_t arena;
} ws_node_folder_t;

// Whether a file that a process has mapped makes it Node.
bool ws_node_is_own_file(const char *path);

// The note about Node processes that did not load the preload. NULL if memory runs out.
const char *ws_node_describe_strays(ws_arena_t *arena, size_t count);

// Fails for a Node that would be forbidden to load the preload, and so would not start.
WS_MUST_USE ws_status_t ws_node_check_command(char *const *argv);

// Puts the command's files in the folder at `path`, a real path that may be NULL, and adds the
// preload to this process's NODE_OPTIONS. `kind` is the value of --count, or empty. Release the
// folder also after a failure.
WS_MUST_USE ws_status_t ws_node_folder_fill(const char *path, const char *kind,
                                            ws_node_folder_t *out_folder);
// Accepts a zeroed folder.
void ws_node_folder_release(ws_node_folder_t *folder);

// For after the folder is removed. A server that the command left running still has the preload in
// its environment, and no Node that it starts would run without that file.
void ws_node_leave_empty_preload(const char *path);

// Makes a file in memory, which the folder closes, and a link to it.
WS_MUST_USE ws_status_t ws_node_folder_link(ws_node_folder_t *folder, const char *name,
                                            int *out_file);

WS_MUST_USE ws_status_t ws_node_folder_list(ws_node_folder_t *folder);

// Each listed name that ends so in turn, then NULL. The cursor starts at 0.
const char *ws_node_folder_next(const ws_node_folder_t *folder, const char *suffix,
                                size_t *inout_cursor);
size_t ws_node_folder_count(const ws_node_folder_t *folder, const char *suffix);

// Removes the listed modules and the answers, which are large, ahead of the folder.
void ws_node_folder_drop_modules(const ws_node_folder_t *folder);

// Appends a file's contents.
WS_MUST_USE ws_status_t ws_node_folder_read(const ws_node_folder_t *folder, const char *name,
                                            ws_writer_t *inout_contents);

// Adds the listed notes. Equal ones are kept once.
WS_MUST_USE ws_status_t ws_node_folder_read_notes(const ws_node_folder_t *folder,
                                                  ws_strings_t *inout_notes);

// Why the preload could not write, as of the listing, or success.
WS_MUST_USE ws_status_t ws_node_folder_failure(const ws_node_folder_t *folder);

// The error for a write of the preload that failed with this errno.
WS_ERROR_RESULT ws_status_t ws_node_write_error(const ws_node_folder_t *folder, int error);

#endif
