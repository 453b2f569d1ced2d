#include "analysis/filter/growth.h"

#include <inttypes.h>

#include "analysis/filter/standard.h"

typedef enum rank_t { STANDARD, OTHER, OWN } rank_t;

typedef struct line_t {
  rank_t rank;
  uint64_t gain;
  uint64_t loss;
} line_t;

typedef struct balancer_t {
  const ws_profile_t *profile;
  const ws_key_set_t *own_files;
  ws_key_set_t keys;
  WS_VECTOR(line_t) lines;
  WS_VECTOR(uint32_t) of_frames;
  WS_VECTOR(uint32_t) of_nodes;
} balancer_t;

static ws_status_t add_line(balancer_t *balancer, const ws_frame_t *frame, uint32_t *out_id) {
  const ws_function_t *function = &balancer->profile->functions.items[frame->function];
  const ws_position_t *at = frame->position;
  while (at && (!ws_has_line(at) ||
                ws_key_set_find(balancer->own_files, &at->file, sizeof at->file) == WS_NONE)) {
    at = at->inlined_at;
  }
  rank_t rank = at ? OWN : OTHER;
  if (!at && (function->kind == WS_FUNCTION_MARKER || ws_is_standard_function(function->name)))
    rank = STANDARD;
  if (!at) at = ws_outermost_position(frame->position);
  bool has_line = ws_has_line(at);
  const uint64_t key[] = {rank, has_line ? (uintptr_t)at->file : 0,
                          has_line ? at->line : frame->function};
  WS_TRY(ws_key_set_add(&balancer->keys, key, sizeof key, out_id));
  return *out_id < balancer->lines.count ? WS_OK
                                         : WS_PUSH(&balancer->lines, (line_t){.rank = rank});
}

static ws_status_t find_lines(balancer_t *balancer) {
  const ws_profile_t *profile = balancer->profile;
  WS_TRY(WS_RESIZE(&balancer->of_frames, profile->frames.count));
  WS_TRY(WS_RESIZE(&balancer->of_nodes, profile->nodes.count));
  for (size_t id = 0; id < profile->frames.count; id++)
    WS_TRY(add_line(balancer, &profile->frames.items[id], &balancer->of_frames.items[id]));
  const line_t *lines = balancer->lines.items;
  for (size_t id = 0; id < profile->nodes.count; id++) {
    const ws_node_t *node = &profile->nodes.items[id];
    uint32_t inner = balancer->of_frames.items[node->frame];
    uint32_t outer = node->parent == WS_NONE ? inner : balancer->of_nodes.items[node->parent];
    balancer->of_nodes.items[id] = lines[outer].rank > lines[inner].rank ? outer : inner;
  }
  return WS_OK;
}

// Gives the losses that no gain makes up for.
static uint64_t balance(const balancer_t *balancer, ws_metric_t *level) {
  __extension__ typedef unsigned __int128 wide_t;
  uint64_t lost = 0;
  for (size_t id = 0; id < balancer->of_nodes.count; id++) {
    line_t *line = &balancer->lines.items[balancer->of_nodes.items[id]];
    line->gain += ws_node_value(level, id);
    line->loss += ws_sum_at(&level->falls, id);
    lost += ws_sum_at(&level->falls, id);
  }
  for (size_t id = 0; id < level->values.count; id++) {
    line_t *line = &balancer->lines.items[balancer->of_nodes.items[id]];
    uint64_t value = level->values.items[id];
    uint64_t share =
        line->loss >= line->gain ? value : (uint64_t)((wide_t)value * line->loss / line->gain);
    line->gain -= value;
    line->loss -= share;
    level->values.items[id] -= share;
    level->total -= share;
    lost -= share;
  }
  return lost;
}

ws_status_t ws_keep_growth(ws_profile_t *profile, ws_metric_t *level,
                           const ws_key_set_t *own_files) {
  balancer_t balancer = {.profile = profile, .own_files = own_files};
  ws_status_t status = find_lines(&balancer);
  uint64_t lost = status ? 0 : balance(&balancer, level);
  ws_key_set_release(&balancer.keys);
  WS_RELEASE(&balancer.lines);
  WS_RELEASE(&balancer.of_frames);
  WS_RELEASE(&balancer.of_nodes);
  WS_RELEASE(&level->falls);
  if (status || !lost) return status;
  const char *warning = ws_arena_format(
      &profile->arena, "Other lines lost %" PRIu64 " %s, so '%s' changed by %+" PRId64 " in all.",
      lost, level->unit, level->name, (int64_t)level->total - (int64_t)lost);
  return warning ? ws_profile_add_warning(profile, warning) : ws_out_of_memory();
}
