// A profile's stacks, merged until they hold only the detail that a format has.
#ifndef WS_OUTPUT_EXPORT_STACKS_H
#define WS_OUTPUT_EXPORT_STACKS_H

#include "analysis/metrics.h"
#include "analysis/names.h"
#include "output/report.h"

typedef enum ws_detail_t {
  WS_DETAIL_FUNCTION,
  WS_DETAIL_LINE,
  WS_DETAIL_INSTRUCTION,  // An inline chain stays one site.
} ws_detail_t;

typedef struct ws_stack_shape_t {
  ws_detail_t detail;
  bool shows_inlining;  // The format has its own way, so inlined functions are always there.
} ws_stack_shape_t;

// A function, compiled or inlined.
typedef struct ws_symbol_t {
  const char *label;     // Its name, and what tells it from others of that name. Never empty.
  const char *raw_name;  // NULL for an inlined one.
  const char *file;      // NULL if unknown.
  uint32_t line;         // Its first; 0 if unknown.
  uint32_t module;       // Or WS_NONE.
  ws_function_kind_t kind;
} ws_symbol_t;

// A place in a symbol. What the detail leaves out is zero. It is a key, so it has no padding.
typedef struct ws_stack_site_t {
  const char *file;
  uint32_t symbol;
  uint32_t line;
  uint32_t inline_depth;
  uint32_t offset;  // In the module.
} ws_stack_site_t;

// One stack. A parent has a lower id. Absent relatives are WS_NONE.
typedef struct ws_path_t {
  uint32_t parent;
  uint32_t site;
  uint32_t depth;  // From 0.
  uint32_t first_child;
  uint32_t next_sibling;
  uint64_t self;
  uint64_t inclusive;    // Never 0.
  uint64_t calls;        // From its parent, if stacks were counted.
  bool has_other_calls;  // Recursive ones are among them.
} ws_path_t;

typedef struct ws_stacks_t {
  const ws_profile_t *profile;
  ws_stack_shape_t shape;
  ws_walk_t walk;
  ws_names_t names;
  ws_table_t table;
  ws_arena_t labels;
  WS_VECTOR(uint32_t) symbol_of_row;
  WS_VECTOR(ws_symbol_t) symbols;  // Only those on a stack.
  ws_key_set_t sites;
  WS_VECTOR(uint32_t) frame_of_site;  // One of those that it stands for.
  ws_key_set_t path_keys;
  WS_VECTOR(ws_path_t) paths;
  WS_VECTOR(uint32_t) path_of_node;
  uint32_t first_root;
} ws_stacks_t;

// Fails for a profile without values. Release the stacks also after a failure.
WS_MUST_USE ws_status_t ws_stacks_make(const ws_profile_t *profile,
                                       const ws_report_options_t *options, ws_stack_shape_t shape,
                                       ws_stacks_t *out_stacks);
void ws_stacks_release(ws_stacks_t *stacks);

static inline const ws_stack_site_t *ws_stacks_site(const ws_stacks_t *stacks, size_t site) {
  return (const ws_stack_site_t *)stacks->sites.keys + site;
}

static inline uint32_t ws_path_symbol(const ws_stacks_t *stacks, size_t path) {
  return ws_stacks_site(stacks, stacks->paths.items[path].site)->symbol;
}

// The path that follows in depth-first order, which starts at `first_root`, or WS_NONE.
uint32_t ws_next_path(const ws_stacks_t *stacks, uint32_t path);

// The innermost position of a frame, as its chain in `table` has it. NULL if it has none, as in
// a profile of whole functions: their first line would look like the one that took the time.
const ws_position_t *ws_frame_position(const ws_profile_t *profile, uint32_t frame);

#endif
