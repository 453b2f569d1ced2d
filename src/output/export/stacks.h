// The functions and lines that other tools' formats make their stacks of.
#ifndef WS_OUTPUT_EXPORT_STACKS_H
#define WS_OUTPUT_EXPORT_STACKS_H

#include "analysis/metrics.h"
#include "analysis/names.h"
#include "analysis/tree.h"
#include "output/report.h"

// What a format has a place for.
enum {
  WS_WITH_LINES = 1,
  WS_WITH_INLINING = 2,  // Inlined functions are then always there, and need no mark.
  WS_WITH_THREADS = 4,
  WS_WITH_TIMES = 8,  // In nanoseconds.
};

// A function, compiled or inlined.
typedef struct ws_symbol_t {
  const char *label;     // Its name, and what tells it from others of that name. Never empty.
  const char *raw_name;  // NULL for an inlined one.
  const char *file;      // NULL if unknown.
  uint32_t line;         // Its first; 0 if unknown.
  uint32_t module;       // Or WS_NONE.
  ws_function_kind_t kind;
} ws_symbol_t;

// A place in a symbol. What the format lacks is zero. It is a key, so it has no padding.
typedef struct ws_stack_site_t {
  const char *file;
  uint32_t symbol;
  uint32_t line;
  size_t inline_depth;
} ws_stack_site_t;

typedef struct ws_stacks_t {
  const ws_profile_t *profile;
  unsigned features;
  bool follows_inlining;
  ws_names_t names;
  ws_arena_t labels;
  ws_key_set_t symbol_keys;
  WS_VECTOR(ws_symbol_t) symbols;
  ws_key_set_t sites;
  ws_stack_tree_t tree;  // Of sites. The format adds its metrics.
} ws_stacks_t;

// Fails for a profile without values. Release the stacks also after a failure, and never move them.
WS_MUST_USE ws_status_t ws_stacks_make(const ws_profile_t *profile,
                                       const ws_report_options_t *options, unsigned features,
                                       ws_stacks_t *out_stacks);
void ws_stacks_release(ws_stacks_t *stacks);

// The symbol of the innermost function at `position`, which may be NULL.
WS_MUST_USE ws_status_t ws_stacks_add_symbol(ws_stacks_t *stacks, uint32_t function,
                                             const ws_position_t *position, uint32_t *out_id);

static inline const ws_stack_site_t *ws_stacks_site(const ws_stacks_t *stacks, size_t site) {
  return (const ws_stack_site_t *)stacks->sites.keys + site;
}

#endif
