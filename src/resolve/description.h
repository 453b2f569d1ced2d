// Takes from a module's file what lets a profile do without it: names, code, lines and source text.
#ifndef WS_RESOLVE_DESCRIPTION_H
#define WS_RESOLVE_DESCRIPTION_H

#include "profile/profile.h"
#include "symbols/binary.h"
#include "symbols/locator.h"

typedef struct ws_described_module_t {
  uint32_t id;
  ws_profile_module_t module;
  ws_binary_t *binary;  // The module itself, or another build with the same code.
} ws_described_module_t;

// Zeroed, with the first three fields set, it is ready.
typedef struct ws_description_t {
  bool without_sources;
  ws_locator_t *locator;  // Borrowed.
  ws_roots_t *roots;      // NULL to read nothing from disk.
  // What the last call found and no earlier one did. It points into the binaries' symbols, and its
  // offsets are those of the profiled module.
  WS_VECTOR(ws_source_line_t) lines;  // Around its positions, by file and number.
  const char *note;                   // May be NULL.
  WS_VECTOR(ws_function_name_t) names;
  ws_function_t function;
  ws_dropped_functions_t dropped;
  // Working memory.
  uint32_t index;  // Of the function in hand, or WS_NONE for the dropped ones.
  bool has_noted_guess;
  bool has_noted_age;
  ws_arena_t text;
  ws_key_set_t file_keys;
  WS_VECTOR(struct ws_excerpted_file_t) files;
  size_t bytes_read;
  ws_key_set_t seen_names;  // Module and index.
  ws_key_set_t binaries;
  WS_VECTOR(struct ws_seen_positions_t) seen;  // For each of those.
  WS_VECTOR(ws_line_row_t) rows;
} ws_description_t;

// Sets `function`, `names` and `lines` for one defined function. `is_one_of_all` promises that all
// the others are described too, which saves looking for those that it calls.
WS_MUST_USE ws_status_t ws_describe_function(ws_description_t *description,
                                             const ws_described_module_t *module, uint32_t index,
                                             bool is_one_of_all);
// Sets `dropped` and `lines`.
WS_MUST_USE ws_status_t ws_describe_dropped(ws_description_t *description,
                                            const ws_described_module_t *module);
void ws_description_release(ws_description_t *description);

#endif
