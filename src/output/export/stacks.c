#include "output/export/stacks.h"

_Static_assert(sizeof(ws_stack_site_t) == 2 * sizeof(void *) + 2 * sizeof(uint32_t), "no padding");

static ws_status_t push_symbol(ws_stacks_t *stacks, const ws_row_t *row) {
  ws_writer_t text = {0};
  const char *name = ws_row_name(&stacks->names, row);
  ws_write_bytes(&text, ws_bytes_of(name[strspn(name, " ")] ? name : "[unnamed]"));
  if (!row->group.inlined || !(stacks->features & WS_WITH_INLINING)) {
    ws_write_row_mark(&text, &stacks->names, row);
  }
  ws_symbol_t symbol = {.module = row->group.module, .kind = row->group.kind};
  if (!text.failed) symbol.label = ws_arena_copy(&stacks->labels, text.data, text.size);
  ws_writer_release(&text);
  if (!row->group.inlined) {
    const ws_function_t *function = &stacks->profile->functions.items[row->function];
    const ws_position_t *first = ws_first_position(function);
    symbol.raw_name = function->raw_name;
    symbol.file = first ? first->file : NULL;
    symbol.line = first ? first->line : 0;
  }
  return symbol.label ? WS_PUSH(&stacks->symbols, symbol) : ws_out_of_memory();
}

ws_status_t ws_stacks_add_symbol(ws_stacks_t *stacks, uint32_t function,
                                 const ws_position_t *position, uint32_t *out_id) {
  ws_row_t row =
      ws_function_row(stacks->profile, function, stacks->follows_inlining ? position : NULL);
  WS_TRY(ws_key_set_add(&stacks->symbol_keys, &row.group, sizeof row.group, out_id));
  if (*out_id == stacks->symbols.count) WS_TRY(push_symbol(stacks, &row));
  ws_symbol_t *symbol = &stacks->symbols.items[*out_id];
  if (!symbol->file && ws_has_line(position)) symbol->file = position->file;
  return WS_OK;
}

static ws_status_t add_sites(void *view, const ws_metric_t *metric, uint32_t id, ws_keys_t *keys) {
  ws_stacks_t *stacks = view;
  ws_frame_t frame = ws_known_frame(stacks->profile, metric, id);
  const ws_position_t *position = frame.position;
  size_t depth = 0;
  for (const ws_position_t *at = position; stacks->follows_inlining && at && at->inlined_at;
       at = at->inlined_at) {
    // Own code can be inlined into a library's function.
    if (!ws_covers_file(stacks->profile, at->inlined_at->file)) break;
    depth++;
  }
  for (;; depth--, position = position->inlined_at) {
    ws_stack_site_t site = {0};
    WS_TRY(ws_stacks_add_symbol(stacks, frame.function, position, &site.symbol));
    if (stacks->features & WS_WITH_LINES) site.inline_depth = depth;
    if (stacks->features & WS_WITH_LINES && ws_has_line(position)) {
      site.file = position->file;
      site.line = position->line;
    }
    WS_TRY(ws_key_set_add(&stacks->sites, &site, sizeof site, &id));
    WS_TRY(WS_PUSH(keys, id));
    if (depth == 0) return WS_OK;
  }
}

ws_status_t ws_stacks_make(const ws_profile_t *profile, const ws_report_options_t *options,
                           unsigned features, ws_stacks_t *out_stacks) {
  *out_stacks =
      (ws_stacks_t){.profile = profile,
                    .features = features,
                    .follows_inlining = options->inlined || features & WS_WITH_INLINING,
                    .tree = {add_sites, out_stacks, .slice = (features & WS_WITH_TIMES) != 0,
                             .by_thread = features & WS_WITH_THREADS}};
  if (profile->metric->total) return ws_names_make(profile, options->raw_names, &out_stacks->names);
  if (ws_is_of_memory(profile, profile->metric))
    return ws_error("the metric '%s' is 0, so there is nothing to export", profile->metric->name);
  return ws_error("the profile has no %s to export; a text report says why", profile->metric->unit);
}

void ws_stacks_release(ws_stacks_t *stacks) {
  ws_names_release(&stacks->names);
  ws_arena_release(&stacks->labels);
  ws_key_set_release(&stacks->symbol_keys);
  WS_RELEASE(&stacks->symbols);
  ws_key_set_release(&stacks->sites);
  ws_stack_tree_release(&stacks->tree);
}
