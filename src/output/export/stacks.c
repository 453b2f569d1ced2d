#include "output/export/stacks.h"

_Static_assert(sizeof(ws_stack_site_t) == sizeof(void *) + 4 * sizeof(uint32_t), "no padding");

const ws_position_t *ws_frame_position(const ws_profile_t *profile, uint32_t frame) {
  return ws_knows_lines(profile->metric) ? profile->frames.items[frame].position : NULL;
}

// NULL if memory ran out.
static const char *label_of(ws_stacks_t *stacks, const ws_row_t *row) {
  ws_writer_t text = {0};
  const char *name = ws_row_name(&stacks->names, row);
  ws_write_bytes(&text, ws_bytes_of(name[strspn(name, " ")] ? name : "[unnamed]"));
  if (!row->group.inlined || !stacks->shape.shows_inlining) {
    ws_write_row_mark(&text, &stacks->names, row);
  }
  const char *label = text.failed ? NULL : ws_arena_copy(&stacks->labels, text.data, text.size);
  ws_writer_release(&text);
  return label;
}

// `position` is some place in the row's function, or NULL.
static ws_status_t add_symbol(ws_stacks_t *stacks, uint32_t row_id, const ws_position_t *position) {
  const ws_row_t *row = &stacks->table.rows.items[row_id];
  uint32_t *id = &stacks->symbol_of_row.items[row_id];
  if (*id == WS_NONE) {
    ws_symbol_t symbol = {
        .label = label_of(stacks, row), .module = row->group.module, .kind = row->group.kind};
    if (!symbol.label) return ws_out_of_memory();
    if (!row->group.inlined) {
      const ws_function_t *function = &stacks->profile->functions.items[row->function];
      const ws_position_t *first = ws_first_position(function);
      symbol.raw_name = function->raw_name;
      if (first) {
        symbol.file = first->file;
        symbol.line = first->line;
      }
    }
    *id = (uint32_t)stacks->symbols.count;
    WS_TRY(WS_PUSH(&stacks->symbols, symbol));
  }
  ws_symbol_t *symbol = &stacks->symbols.items[*id];
  if (!symbol->file && position && position->line) symbol->file = position->file;
  return WS_OK;
}

static ws_stack_site_t site_at(const ws_stacks_t *stacks, uint32_t frame, size_t level,
                               const ws_position_t *position) {
  ws_chain_t chain = ws_table_chain(&stacks->table, frame);
  ws_stack_site_t site = {.symbol = stacks->symbol_of_row.items[chain.rows[level]]};
  if (stacks->shape.detail == WS_DETAIL_FUNCTION) return site;
  site.inline_depth = (uint32_t)(chain.count - 1 - level);
  if (ws_has_line(position)) {
    site.file = position->file;
    site.line = position->line;
  }
  return site;
}

// The sites of each frame that was met, innermost first.
typedef struct frame_sites_t {
  WS_VECTOR(uint32_t) sites;
  WS_VECTOR(size_t) ends;  // By frame; 0 until it is met.
} frame_sites_t;

static ws_status_t add_site(ws_stacks_t *stacks, frame_sites_t *known, uint32_t frame,
                            ws_stack_site_t site) {
  uint32_t id;
  WS_TRY(ws_key_set_add(&stacks->sites, &site, sizeof site, &id));
  if (id == stacks->frame_of_site.count) WS_TRY(WS_PUSH(&stacks->frame_of_site, frame));
  return WS_PUSH(&known->sites, id);
}

static ws_status_t add_frame(ws_stacks_t *stacks, frame_sites_t *known, uint32_t frame) {
  ws_chain_t chain = ws_table_chain(&stacks->table, frame);
  const ws_position_t *position = ws_frame_position(stacks->profile, frame);
  for (size_t level = 0; level < chain.count; level++) {
    WS_TRY(add_symbol(stacks, chain.rows[level], position));
    ws_stack_site_t site = site_at(stacks, frame, level, position);
    if (position) position = position->inlined_at;
    if (stacks->shape.detail == WS_DETAIL_INSTRUCTION) {
      if (level + 1 < chain.count) continue;
      uint32_t offset = stacks->profile->frames.items[frame].offset;
      site.offset = offset == WS_NONE ? 0 : offset;
    }
    WS_TRY(add_site(stacks, known, frame, site));
  }
  known->ends.items[frame] = known->sites.count;
  return WS_OK;
}

static ws_status_t extend_path(ws_stacks_t *stacks, uint32_t site, uint32_t *inout_path) {
  uint32_t parent = *inout_path;
  const uint32_t key[] = {parent, site};
  WS_TRY(ws_key_set_add(&stacks->path_keys, key, sizeof key, inout_path));
  if (*inout_path < stacks->paths.count) return WS_OK;
  uint32_t depth = parent == WS_NONE ? 0 : stacks->paths.items[parent].depth + 1;
  return WS_PUSH(&stacks->paths, (ws_path_t){parent, site, depth, .first_child = WS_NONE});
}

static ws_status_t add_node(ws_stacks_t *stacks, frame_sites_t *known, size_t id) {
  const ws_node_t *node = &stacks->profile->nodes.items[id];
  if (!known->ends.items[node->frame]) WS_TRY(add_frame(stacks, known, node->frame));
  size_t end = known->ends.items[node->frame];
  size_t count = stacks->shape.detail == WS_DETAIL_INSTRUCTION
                     ? 1
                     : ws_table_chain(&stacks->table, node->frame).count;
  uint32_t path = node->parent == WS_NONE ? WS_NONE : stacks->path_of_node.items[node->parent];
  for (size_t i = 1; i <= count; i++)
    WS_TRY(extend_path(stacks, known->sites.items[end - i], &path));
  stacks->path_of_node.items[id] = path;
  stacks->paths.items[path].self += ws_node_value(stacks->profile->metric, id);
  const ws_metric_t *calls = ws_calls_metric(stacks->profile);
  if (calls) stacks->paths.items[path].calls += ws_node_value(calls, id);
  stacks->paths.items[path].has_other_calls |= node->lacks_callers;
  return WS_OK;
}

// A stack that only waited has no value by the CPU clock, and gets no path.
static ws_status_t add_nodes(ws_stacks_t *stacks, frame_sites_t *known) {
  const ws_profile_t *profile = stacks->profile;
  WS_TRY(WS_RESIZE(&known->ends, profile->frames.count));
  WS_TRY(WS_RESIZE(&stacks->path_of_node, profile->nodes.count));
  uint32_t *is_needed = stacks->path_of_node.items;
  for (size_t id = profile->nodes.count; id-- > 0;) {
    const ws_node_t *node = &profile->nodes.items[id];
    if (ws_node_value(profile->metric, id)) is_needed[id] = true;
    if (is_needed[id] && node->parent != WS_NONE) is_needed[node->parent] = true;
  }
  for (size_t id = 0; id < profile->nodes.count; id++) {
    if (is_needed[id]) WS_TRY(add_node(stacks, known, id));
  }
  return WS_OK;
}

static void link_paths(ws_stacks_t *stacks) {
  ws_path_t *paths = stacks->paths.items;
  for (uint32_t id = (uint32_t)stacks->paths.count; id-- > 0;) {
    ws_path_t *path = &paths[id];
    bool is_root = path->parent == WS_NONE;
    uint32_t *first = is_root ? &stacks->first_root : &paths[path->parent].first_child;
    path->next_sibling = *first;
    *first = id;
    path->inclusive += path->self;
    if (!is_root) paths[path->parent].inclusive += path->inclusive;
  }
}

ws_status_t ws_stacks_make(const ws_profile_t *profile, const ws_report_options_t *options,
                           ws_stack_shape_t shape, ws_stacks_t *out_stacks) {
  ws_stacks_t *stacks = out_stacks;
  *stacks = (ws_stacks_t){.profile = profile, .shape = shape, .first_root = WS_NONE};
  if (profile->metric->total == 0) {
    return ws_error("the profile has no %s to export; a text report says why",
                    profile->metric->unit);
  }
  WS_TRY(ws_walk_make(profile, &stacks->walk));
  WS_TRY(ws_names_make(profile, options->raw_names, &stacks->names));
  WS_TRY(ws_table_make(&stacks->walk,
                       shape.shows_inlining ? WS_BY_SOURCE_FUNCTION : ws_report_functions(options),
                       &stacks->table));
  WS_TRY(WS_RESIZE(&stacks->symbol_of_row, stacks->table.rows.count));
  for (size_t i = 0; i < stacks->symbol_of_row.count; i++) stacks->symbol_of_row.items[i] = WS_NONE;
  frame_sites_t known = {0};
  ws_status_t status = add_nodes(stacks, &known);
  WS_RELEASE(&known.sites);
  WS_RELEASE(&known.ends);
  if (!status) link_paths(stacks);
  return status;
}

void ws_stacks_release(ws_stacks_t *stacks) {
  ws_walk_release(&stacks->walk);
  ws_names_release(&stacks->names);
  ws_table_release(&stacks->table);
  ws_arena_release(&stacks->labels);
  WS_RELEASE(&stacks->symbol_of_row);
  WS_RELEASE(&stacks->symbols);
  ws_key_set_release(&stacks->sites);
  WS_RELEASE(&stacks->frame_of_site);
  ws_key_set_release(&stacks->path_keys);
  WS_RELEASE(&stacks->paths);
  WS_RELEASE(&stacks->path_of_node);
}

uint32_t ws_next_path(const ws_stacks_t *stacks, uint32_t path) {
  const ws_path_t *paths = stacks->paths.items;
  if (paths[path].first_child != WS_NONE) return paths[path].first_child;
  while (path != WS_NONE && paths[path].next_sibling == WS_NONE) path = paths[path].parent;
  return path == WS_NONE ? WS_NONE : paths[path].next_sibling;
}
