// Reads the marks that the preload logged. A thread's log starts with the system's numbers of its
// process and of itself. Records follow, of which the last may be cut off. Numbers have 4 bytes,
// but times and values have 8.
//
//   record    Its size; a time on CLOCK_MONOTONIC, or 0 if it is no mark; a name's size; that name;
//             and places to its end.
//   place     A slice and an offset, as in the list of places; a count; and so many changes. Each
//             place that the thread counts in is named at least once.
//   change    The index of a word in that place's counters file, and its new value.
#ifndef WS_HOST_NODE_MARKS_H
#define WS_HOST_NODE_MARKS_H

#include "host/node/folder.h"
#include "instrument/counters/history.h"
#include "resolve/recorder.h"

// Set the first three, and leave the rest zero.
typedef struct ws_node_marks_t {
  ws_recorder_t *recorder;
  ws_count_kind_t kind;
  uint64_t start_time;  // Of the run, on CLOCK_MONOTONIC.
  ws_key_set_t places;  // Where each starts in the file of counters.
  WS_VECTOR(ws_history_t) histories;
  ws_writer_t name;
} ws_node_marks_t;

// Adds the marks of a listed folder to the recorder.
WS_MUST_USE ws_status_t ws_node_marks_read(ws_node_marks_t *marks, const ws_node_folder_t *folder);

// It is borrowed, and zeroed if the place's thread set no mark.
ws_history_t ws_node_history_at(const ws_node_marks_t *marks, uint64_t start);

void ws_node_marks_release(ws_node_marks_t *marks);

#endif
