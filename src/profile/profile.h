// The profile in memory: a tree of stacks, metrics with a value for each, and what is known of
// their code. Every producer builds one and every view reads one. Ids are indices into the vectors
// here. All text is valid UTF-8, unescaped, and lives as long as the profile.
#ifndef WS_PROFILE_PROFILE_H
#define WS_PROFILE_PROFILE_H

#include "base/isa.h"
#include "profile/counts.h"
#include "profile/metric.h"
#include "profile/series.h"
#include "profile/sources.h"
#include "symbols/position.h"

// Recordings store these numbers.
typedef enum ws_function_kind_t {
  WS_FUNCTION_GUEST,        // Defined by a module.
  WS_FUNCTION_HOST,         // An import, such as a WASI call.
  WS_FUNCTION_ENGINE,       // A helper of the engine, such as memory.copy.
  WS_FUNCTION_MARKER,       // Stands for what could not be seen, such as "[truncated]".
  WS_FUNCTION_FOREIGN = 6,  // The guest's, but known only by the name that another tool gave it.
  WS_FUNCTION_DROPPED,  // By the linker. It has a module and lines, but no index, code or frame.
  WS_FUNCTION_SECTION,  // Bytes of a file outside all bodies. It has a module, unless a
                        // component's.
} ws_function_kind_t;

// The origin of a foreign function that is wasm, of a module that was not at hand.
#define WS_WASM_ORIGIN "wasm"
// The section that holds the guest's functions.
#define WS_CODE_SECTION "code"

typedef struct ws_profile_module_t {
  const char *name;
  const char *path;  // NULL if unknown.
  uint64_t hash;     // These three as in ws_binary_t.
  uint64_t code_hash;
  uint64_t split_hash;  // 0 if unknown.
  uint32_t code_offset;
  uint32_t imported_function_count;
  uint32_t defined_function_count;
  bool has_lines;
  bool has_dropped_functions;
} ws_profile_module_t;

// How much a function's name says. Recordings store these numbers.
typedef enum ws_name_rank_t {
  WS_NAME_MADE_UP,
  WS_NAME_FROM_LINKAGE,
  WS_NAME_ORIGINAL,
} ws_name_rank_t;

typedef struct ws_function_name_t {
  uint32_t module;
  uint32_t index;
  ws_name_rank_t rank;
  const char *text;
  const char *raw;
} ws_function_name_t;

// Holds from `native_offset` until the next row.
typedef struct ws_address_row_t {
  uint32_t native_offset;  // From the start of the machine code.
  uint32_t offset;         // In the module, or WS_NONE.
} ws_address_row_t;

// What an engine compiled a function to. It may do so several times.
typedef struct ws_native_code_t {
  ws_isa_t isa;  // WS_ISA_NONE if unknown.
  ws_bytes_t bytes;
  const ws_address_row_t *rows;
  size_t row_count;
  const char *label;  // Such as the compiler's tier, or NULL.
  uint32_t next;      // The function's next body, or WS_NONE. The profile sets it.
} ws_native_code_t;

typedef struct ws_function_t {
  ws_function_kind_t kind;
  uint32_t module;  // WS_NONE unless it is the guest's, dropped or a section.
  uint32_t index;   // In its module's full index space; WS_NONE unless it is the guest's.
  ws_isa_t isa;     // Of `code`; WS_ISA_NONE if the code is unknown.
  const char *name;
  const char *raw_name;
  const char *origin;    // What reports call a foreign function's kind, or a section; or NULL.
  ws_bytes_t code;       // For wasm, the body.
  uint32_t code_offset;  // Of `code` in the module.
  uint32_t first_body;   // Of machine code, or WS_NONE. The profile sets it.
  ws_line_table_t lines;
  ws_counts_t counts;
  bool has_counts;   // As far as the profile's `executions` say. Coverage is of these functions.
  bool lacks_lines;  // As in ws_dropped_function_t.
  // If several modules have this source function: the copy that stands for all in coverage, which
  // has run if any has. Otherwise 0.
  uint32_t original_plus_one;
} ws_function_t;

static inline bool ws_has_run(const ws_function_t *function) {
  return function->counts.first_call || function->counts.calls;
}

// Where a function starts in its source, or NULL.
const ws_position_t *ws_first_position(const ws_function_t *function);

// A place in a function. In a caller it is the call itself, not the return address.
typedef struct ws_frame_t {
  uint32_t function;
  uint32_t offset;                // In the module, or WS_NONE.
  uint32_t body;                  // Of machine code, or WS_NONE.
  uint32_t native_offset;         // Within an instruction of that, or WS_NONE.
  const ws_position_t *position;  // NULL if unknown.
} ws_frame_t;

// The frame that stands for a whole function.
static inline ws_frame_t ws_frame_of(uint32_t function) {
  return (ws_frame_t){function, WS_NONE, WS_NONE, WS_NONE, NULL};
}

// Names are NULL, and the system's numbers 0, where they are unknown.
typedef struct ws_thread_t {
  const char *process;
  const char *name;
  uint32_t process_number;
  uint32_t number;
} ws_thread_t;

// The thread of values that name none, or that are sums over all. Every profile has it.
enum { WS_ANY_THREAD };

// One stack of one thread: its innermost frame, and the stack that called it.
typedef struct ws_node_t {
  uint32_t parent;  // A lower id, or WS_NONE for an outermost frame.
  uint32_t frame;
  uint32_t thread : 30;
  bool is_recursive : 1;   // Stacks that only repeat its calls are folded into it.
  bool lacks_callers : 1;  // So are other recursive calls, as wasmscope 0.1 counted them.
} ws_node_t;

typedef WS_VECTOR(ws_node_t) ws_nodes_t;

// Adds a node unless an equal one is there. `thread` is the parent's, if there is one.
WS_MUST_USE ws_status_t ws_nodes_add(ws_nodes_t *nodes, ws_index_t *index, uint32_t parent,
                                     uint32_t frame, uint32_t thread, uint32_t *out_id);

// A value that has a time. Times are nanoseconds from the start; joined runs follow one another.
typedef struct ws_event_t {
  uint64_t time;
  uint64_t value;  // Never 0.
  uint32_t node;
  uint32_t metric;
} ws_event_t;

// A time with a name. Each method's runs have their own times, and so their own marks.
typedef struct ws_mark_t {
  uint64_t time;
  uint64_t run_start;  // Of the one run that it is in, among the joined ones.
  uint64_t run_end;    // After `time`, or 0 until that run has ended.
  const char *name;
  const char *method;
  uint32_t thread;
} ws_mark_t;

// What follows the name of a timer, in the mark at its end.
#define WS_END_SUFFIX ":end"
// The name of a thread's last mark if it set more than were kept.
#define WS_LOST_MARKS "[later marks lost]"
// How many a recorder keeps of one thread.
enum { WS_MARK_LIMIT = 100000 };

typedef struct ws_profile_t {
  WS_VECTOR(ws_metric_t) metrics;
  WS_VECTOR(ws_run_t) runs;
  // The metric that views show, and its runs. ws_profile_choose_metric sets both.
  const ws_metric_t *metric;
  const ws_run_t *run;
  ws_executions_t executions;

  WS_VECTOR(ws_profile_module_t) modules;
  WS_VECTOR(ws_function_name_t) names;  // Also of the functions that are only called.
  WS_VECTOR(ws_function_t) functions;
  WS_VECTOR(ws_native_code_t) bodies;
  WS_VECTOR(ws_frame_t) frames;
  WS_VECTOR(ws_thread_t) threads;
  ws_nodes_t nodes;
  bool keeps_timeline;
  WS_VECTOR(ws_event_t) timeline;  // By rising time, once it is sorted.
  WS_VECTOR(ws_mark_t) marks;
  WS_VECTOR(ws_series_t) series;
  WS_VECTOR(const char *) notes;     // What the profile could not see, one sentence each.
  WS_VECTOR(const char *) warnings;  // What the values leave out.
  bool is_narrowed;                  // To a part of its run.
  const char *mixed_builds;          // Why counts of lines cannot be added up, or NULL.
  ws_key_set_t
      own_files;  // If there are any, coverage is of these alone. Keys are their text's address.
  // A JSON object of the producer's own facts, or NULL. Each member that is a list is a table, with
  // the value of that metric under "self".
  struct json_t *details;
  uint32_t metric_of_details;

  ws_positions_t positions;  // Its `strings` hold all the profile's text.
  ws_arena_t arena;          // For code and tables.
  ws_sources_t sources;
  ws_key_set_t module_keys;
  ws_key_set_t name_keys;
  ws_key_set_t thread_keys;
  ws_key_set_t note_keys;
  ws_index_t function_index;
  ws_index_t frame_index;
  ws_index_t node_index;
} ws_profile_t;

WS_MUST_USE ws_status_t ws_profile_create(ws_profile_t **out_profile);
void ws_profile_destroy(ws_profile_t *profile);

// Each of these adds an item unless an equal one is there, and gives its id. Text is copied.

// Modules are equal by hash.
WS_MUST_USE ws_status_t ws_profile_add_module(ws_profile_t *profile, ws_profile_module_t module,
                                              uint32_t *out_id);
// The guest's functions are equal by module and index, and others by kind and name. A guest's
// function gets its name when the profile is resolved.
WS_MUST_USE ws_status_t ws_profile_add_function(ws_profile_t *profile, ws_function_t function,
                                                uint32_t *out_id);
// The same for a function that has only a kind and a name, and for the frame that stands for it.
WS_MUST_USE ws_status_t ws_profile_add_named_frame(ws_profile_t *profile, ws_function_kind_t kind,
                                                   const char *name, uint32_t *out_frame);
// A function's bodies are equal by label and bytes. It copies the bytes and the rows.
WS_MUST_USE ws_status_t ws_profile_add_body(ws_profile_t *profile, uint32_t function,
                                            ws_native_code_t body, uint32_t *out_id);
// Frames are equal but for their positions.
WS_MUST_USE ws_status_t ws_profile_add_frame(ws_profile_t *profile, ws_frame_t frame,
                                             uint32_t *out_id);
WS_MUST_USE ws_status_t ws_profile_add_thread(ws_profile_t *profile, ws_thread_t thread,
                                              uint32_t *out_id);
// `thread` is the parent's, if there is one.
WS_MUST_USE ws_status_t ws_profile_add_node(ws_profile_t *profile, uint32_t parent, uint32_t frame,
                                            uint32_t thread, uint32_t *out_id);
WS_MUST_USE ws_status_t ws_profile_add_note(ws_profile_t *profile, const char *format, ...)
    WS_PRINTF(2, 3);

WS_MUST_USE ws_status_t ws_profile_add_warning(ws_profile_t *profile, const char *text);

// Keeps the name unless one of the same or a higher rank is there.
WS_MUST_USE ws_status_t ws_profile_offer_name(ws_profile_t *profile, ws_function_name_t name);
// Copies the code of `described`, and its lines if they say more than those that the function has.
// Their positions must be the profile's. Fails if the function has other code already.
WS_MUST_USE ws_status_t ws_profile_offer_code(ws_profile_t *profile, uint32_t function,
                                              const ws_function_t *described);
// Copies the lines, whose positions must be the profile's.
WS_MUST_USE ws_status_t ws_profile_add_dropped(ws_profile_t *profile, uint32_t module,
                                               ws_dropped_function_t dropped);

// Replaces text by the profile's own copy. NULL stays NULL.
WS_MUST_USE ws_status_t ws_profile_keep_text(ws_profile_t *profile, const char **inout_text);

// These three give WS_NONE or NULL for what is not there.
uint32_t ws_profile_find_module(const ws_profile_t *profile, uint64_t hash);
uint32_t ws_profile_find_function(const ws_profile_t *profile, uint32_t module, uint32_t index);
const ws_function_name_t *ws_profile_find_name(const ws_profile_t *profile, uint32_t module,
                                               uint32_t index);

// Its file must be the profile's own text. One that is given in two versions has no text at all,
// and a note says so.
WS_MUST_USE ws_status_t ws_profile_add_source_line(ws_profile_t *profile, ws_source_line_t line);

// `file` is that of one of the profile's positions. The text is valid UTF-8 without a line end,
// lives as long as the profile, and is NULL where the line cannot be had.
WS_MUST_USE ws_status_t ws_profile_source_line(const ws_profile_t *profile, const char *file,
                                               uint32_t line, const char **out_text);

// The same, but never from disk, where the file may be that of another build by now.
const char *ws_profile_recorded_line(const ws_profile_t *profile, const char *file, uint32_t line);

// The rest is about metrics and their values.

// Metrics are equal by name. The sum of two declarations has the coarser resolution and the lower
// accuracy, and a rate only if both have the same. Any other difference is an error.
WS_MUST_USE ws_status_t ws_profile_add_metric(ws_profile_t *profile, ws_metric_t metric,
                                              uint32_t *out_id);
// Commands must be interned. Fails where a sum would pass 2^63 - 1.
WS_MUST_USE ws_status_t ws_run_add(ws_run_t *sum, const ws_run_t *run);
// Adds to the runs of its method.
WS_MUST_USE ws_status_t ws_profile_add_run(ws_profile_t *profile, ws_run_t run, uint32_t *out_id);

// These three fail where a total would pass 2^63 - 1.
WS_MUST_USE ws_status_t ws_profile_add_value(ws_profile_t *profile, uint32_t metric, uint32_t node,
                                             uint64_t value);
// For a level in a part of a run: the stack lost this much of it.
WS_MUST_USE ws_status_t ws_profile_add_fall(ws_profile_t *profile, uint32_t metric, uint32_t node,
                                            uint64_t amount);
// Its time counts from the start of a run that is still to be added.
WS_MUST_USE ws_status_t ws_profile_add_event(ws_profile_t *profile, ws_event_t event);
// So do its times.
WS_MUST_USE ws_status_t ws_profile_add_mark(ws_profile_t *profile, ws_mark_t mark);
// Before that run is added: gives its end to the marks from `first` on that lack one. If there are
// any, the run is made to last beyond them and beyond `last_time`.
WS_MUST_USE ws_status_t ws_profile_end_marks(ws_profile_t *profile, size_t first,
                                             uint64_t last_time, ws_run_t *inout_run);
void ws_profile_sort_timeline(ws_profile_t *profile);
// Copies its text and its points. Fails if those break the rules of ws_series_t.
WS_MUST_USE ws_status_t ws_profile_add_series(ws_profile_t *profile, const ws_series_t *series);

// NULL if there is none of this name.
const ws_metric_t *ws_profile_find_metric(const ws_profile_t *profile, const char *name);
// No metric or run may be added afterwards.
void ws_profile_choose_metric(ws_profile_t *profile, const ws_metric_t *metric);

static inline bool ws_covers_file(const ws_profile_t *profile, const char *file) {
  return !profile->own_files.count ||
         ws_key_set_find(&profile->own_files, &file, sizeof file) != WS_NONE;
}

// Whether the timeline holds all of a metric's values.
static inline bool ws_has_timeline(const ws_metric_t *metric) {
  return metric->total && metric->timed_total == metric->total;
}

static inline bool ws_event_counts_for(const ws_profile_t *profile, const ws_event_t *event,
                                       const ws_metric_t *metric) {
  return event->metric == metric->id ||
         profile->metrics.items[event->metric].included_in == metric->id;
}

#endif
