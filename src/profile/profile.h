// The profile in memory: a tree of stacks with values, and what is known of their code. Every
// producer builds one and every view reads one. Ids are indices into the vectors here. All text
// is valid UTF-8, unescaped, and lives as long as the profile.
#ifndef WS_PROFILE_PROFILE_H
#define WS_PROFILE_PROFILE_H

#include "base/isa.h"
#include "base/notices.h"
#include "profile/counts.h"
#include "profile/dispatches.h"
#include "symbols/position.h"

// Recordings store these numbers.
typedef enum ws_function_kind_t {
  WS_FUNCTION_GUEST,      // Defined by a module.
  WS_FUNCTION_HOST,       // An import, such as a WASI call.
  WS_FUNCTION_ENGINE,     // A helper of the engine, such as memory.copy.
  WS_FUNCTION_MARKER,     // Stands for what could not be seen, such as "[truncated]".
  WS_FUNCTION_PULLEY,     // Interpreted. It has no module, and its bytecode stands as native code.
  WS_FUNCTION_UNMATCHED,  // Wasm that V8 sampled, of a module that was not at hand.
  // Compiled for a module, but dropped by the linker. It has lines, but no index, code or frame.
  WS_FUNCTION_DROPPED,
} ws_function_kind_t;

typedef struct ws_profile_module_t {
  const char *name;
  const char *path;  // NULL if unknown.
  uint64_t hash;     // These three as in ws_binary_t.
  uint64_t code_hash;
  uint64_t split_hash;  // Binaryen's hash of the file; 0 if unknown.
  uint32_t code_offset;
  uint32_t imported_function_count;
  uint32_t defined_function_count;
  bool has_lines;
  bool has_dropped_functions;
} ws_profile_module_t;

// Holds from `native_offset` until the next row.
typedef struct ws_address_row_t {
  uint32_t native_offset;  // From the start of the function's machine code.
  uint32_t offset;         // In the module, or WS_NONE.
} ws_address_row_t;

// What the engine compiled a function to. Borrowed.
typedef struct ws_native_code_t {
  ws_isa_t isa;  // WS_ISA_NONE if unknown.
  ws_bytes_t bytes;
  const ws_address_row_t *rows;
  size_t row_count;
} ws_native_code_t;

typedef struct ws_function_t {
  ws_function_kind_t kind;
  uint32_t module;  // WS_NONE unless it is the guest's, or dropped.
  uint32_t index;   // In its module's full index space; WS_NONE unless it is the guest's.
  const char *name;
  const char *raw_name;
  ws_isa_t isa;          // Of `code`; WS_ISA_NONE if the code is unknown.
  ws_bytes_t code;       // For wasm, the body.
  uint32_t code_offset;  // Of `code` in the module.
  ws_line_table_t lines;
  ws_native_code_t native;
  ws_counts_t counts;  // As far as the profile's kind of counting knows them.
} ws_function_t;

static inline bool ws_counts_for_coverage(const ws_function_t *function) {
  return function->kind == WS_FUNCTION_GUEST || function->kind == WS_FUNCTION_DROPPED;
}

// A place in a function. In a caller it is the call itself, not the return address.
typedef struct ws_frame_t {
  uint32_t function;
  uint32_t offset;                // In the module, or WS_NONE.
  uint32_t native_offset;         // Within a machine instruction, or WS_NONE.
  const ws_position_t *position;  // NULL if unknown.
} ws_frame_t;

// One stack: its innermost frame, and the stack that called it. A parent has a lower id.
typedef struct ws_node_t {
  uint32_t parent;  // WS_NONE for an outermost frame.
  uint32_t frame;
  uint64_t value;  // Of exactly this stack, without those that it calls.
} ws_node_t;

// How often a stack was entered. Stacks that only repeat its calls are folded into it.
typedef struct ws_node_calls_t {
  uint64_t count;
  bool is_recursive;
  bool lacks_callers;  // Other recursive calls were folded into it too, as wasmscope 0.1 did.
} ws_node_calls_t;

// One sample of the timeline.
typedef struct ws_moment_t {
  uint64_t time;    // Nanoseconds since the guest started. Joined runs follow one another.
  uint64_t weight;  // What it added to its node, by the chosen clock. Never 0.
  uint32_t node;
} ws_moment_t;

// About the sampled runs in a profile, summed. Times are nanoseconds, and 0 where unknown.
typedef struct ws_run_t {
  const char *command;  // NULL if unknown.
  const char *ending;   // Such as "exit status 3" or "interrupted". NULL if cut off or unknown.
  uint32_t rate;        // Samples a second; 0 if unknown, or if the runs differ.
  uint64_t start_up_time;
  uint64_t wall_time;  // Of the guest, from instantiation on.
  uint64_t cpu_time;
  uint64_t running_samples;
  uint64_t waiting_samples;
  uint64_t lost_samples;  // Due, but not recorded.
  bool includes_waiting;  // Whether node values do.
  bool is_cut_off;        // The end of a recording is missing.
  bool has_gaps;          // A part of unknown size is missing, for that or another noted reason.
} ws_run_t;

typedef struct ws_profile_t {
  const char *unit;  // "samples", "calls", "instructions", ...
  uint64_t total;    // Of all node values.
  bool has_stacks;   // If not, no node has a parent and inclusive values are unknown.
  // A counted profile has every defined function of its modules, whether it ran or not. Its unit is
  // "functions" (1 for each that ran), "calls" or "instructions".
  ws_count_kind_t counted;
  bool blocks_inexact;  // A trap or an interruption left blocks unfinished.
  bool only_functions;  // Its samples say which function ran, but not where in it, as V8's do.
  ws_run_t run;
  WS_VECTOR(ws_profile_module_t) modules;
  WS_VECTOR(ws_function_t) functions;
  WS_VECTOR(ws_frame_t) frames;
  WS_VECTOR(ws_node_t) nodes;
  WS_VECTOR(ws_node_calls_t) node_calls;  // For each node if stacks were counted; else empty.
  // By rising time. It is empty unless it was asked for and the samples have times; otherwise its
  // weights add up to the total.
  WS_VECTOR(ws_moment_t) timeline;
  // Empty unless the unit is "workgroups". By module; the last ones may be absent.
  WS_VECTOR(ws_dispatches_t) dispatches;
  ws_work_t work;                 // Of all those.
  WS_VECTOR(const char *) notes;  // What the profile could not see, one sentence each.
  const char *loss_warning;       // A sentence on lost samples, or NULL.
  ws_positions_t positions;       // Its `strings` hold all the profile's text.
  ws_arena_t arena;               // For code and tables.
  struct ws_sources_t *sources;
  ws_notices_t notices;  // For what is found out only as a view reads source files.
  ws_key_set_t callee_keys;
  WS_VECTOR(const char *) callee_names;
  ws_index_t module_index;
  ws_index_t note_index;
  ws_index_t function_index;
  ws_index_t frame_index;
  ws_index_t node_index;
} ws_profile_t;

WS_MUST_USE ws_status_t ws_profile_create(const char *unit, ws_profile_t **out_profile);
void ws_profile_destroy(ws_profile_t *profile);

static inline bool ws_has_dispatches(const ws_profile_t *profile) {
  return profile->dispatches.count > 0;
}

// Each of these adds an item unless an equal one is there, and gives its id. Text is copied; code
// and tables must be in the profile's arena.

// Modules are equal by hash.
WS_MUST_USE ws_status_t ws_profile_add_module(ws_profile_t *profile, ws_profile_module_t module,
                                              uint32_t *out_id);
// The guest's functions are equal by module and index, others by kind and name.
WS_MUST_USE ws_status_t ws_profile_add_function(ws_profile_t *profile, ws_function_t function,
                                                uint32_t *out_id);
// Frames are equal by function and offsets.
WS_MUST_USE ws_status_t ws_profile_add_frame(ws_profile_t *profile, ws_frame_t frame,
                                             uint32_t *out_id);
WS_MUST_USE ws_status_t ws_profile_add_node(ws_profile_t *profile, uint32_t parent, uint32_t frame,
                                            uint32_t *out_id);
WS_MUST_USE ws_status_t ws_profile_add_note(ws_profile_t *profile, const char *format, ...)
    WS_PRINTF(2, 3);

// A module's id, or WS_NONE.
uint32_t ws_profile_find_module(const ws_profile_t *profile, uint64_t hash);

// Adds to a node and to the total. Fails where the total would pass 2^63 - 1.
WS_MUST_USE ws_status_t ws_profile_add_value(ws_profile_t *profile, uint32_t node, uint64_t value);

// A function's id, or WS_NONE. Functions that are on no stack may be absent.
uint32_t ws_profile_find_function(const ws_profile_t *profile, uint32_t module, uint32_t index);

// Sets the name, which is copied, of a function that the profile's code calls.
WS_MUST_USE ws_status_t ws_profile_name_callee(ws_profile_t *profile, uint32_t module,
                                               uint32_t index, const char *name);

// The name of any function that the profile's code calls, imports included, or NULL.
const char *ws_profile_callee_name(const ws_profile_t *profile, uint32_t module, uint32_t index);

#endif
