// What views call functions and files.
#ifndef WS_ANALYSIS_NAMES_H
#define WS_ANALYSIS_NAMES_H

#include "analysis/table.h"

typedef struct ws_names_t {
  const ws_profile_t *profile;
  bool raw;
  WS_VECTOR(bool) is_shared;            // By function: whether another has its name.
  WS_VECTOR(uint32_t) first_instances;  // These two by function, once instances are added up.
  WS_VECTOR(uint32_t) instance_counts;
  ws_key_set_t files;
  WS_VECTOR(const char *) short_files;
} ws_names_t;

// Release the names also after a failure.
WS_MUST_USE ws_status_t ws_names_make(const ws_profile_t *profile, bool raw, ws_names_t *out_names);
void ws_names_release(ws_names_t *names);

// Makes one of the functions that are instances of one generic function, and have one name.
WS_MUST_USE ws_status_t ws_add_up_instances(ws_names_t *names, ws_walk_t *walk);

// Of the innermost function, for a row that has one. Inlined functions have no raw name.
const char *ws_row_name(const ws_names_t *names, const ws_row_t *row);

// Appends what tells a function's row from others of its name, such as " [host]" or
// " [app.wasm#12]". Most need nothing.
void ws_write_row_mark(ws_writer_t *writer, const ws_names_t *names, const ws_row_t *row);

// Appends the name of a row by file, module, section, package or generic function, with its mark.
void ws_write_group_name(ws_writer_t *writer, const ws_names_t *names, ws_grouping_t grouping,
                         const ws_row_t *row);

// What JSON calls the kind of function, such as "guest", "host" or "inlined".
const char *ws_row_kind(const ws_profile_t *profile, const ws_row_t *row);

// Appends a thread's name, or else its number.
void ws_write_thread_name(ws_writer_t *writer, const ws_thread_t *thread);

// Appends all that tells a thread from others, as in "worker (12) in node (10)".
void ws_write_thread_label(ws_writer_t *writer, const ws_profile_t *profile, uint32_t id);

// The name of a thread's process, or else of what was profiled.
static inline const char *ws_process_name(const ws_profile_t *profile, const ws_thread_t *thread) {
  return thread->process ? thread->process : ws_profile_title(profile);
}

// As many of the last parts of a position's file as tell it from the profile's other files.
const char *ws_short_file(const ws_names_t *names, const char *file);

#endif
