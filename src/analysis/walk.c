#include "analysis/walk.h"

ws_status_t ws_tour_make(const ws_nodes_t *nodes, const ws_sums_t *self, ws_tour_t *out_tour) {
  *out_tour = (ws_tour_t){.nodes = nodes->items};
  WS_TRY(WS_RESIZE(&out_tour->totals, nodes->count));
  uint64_t *totals = out_tour->totals.items;
  // The size of a node's subtree until it is placed, then where its next child goes.
  uint32_t *spans = calloc(nodes->count + 1, sizeof *spans);
  if (!spans) return ws_out_of_memory();
  size_t count = 0;
  for (size_t id = nodes->count; id-- > 0;) {
    if ((totals[id] += ws_sum_at(self, id)) == 0) continue;
    count++;
    spans[id]++;
    uint32_t parent = nodes->items[id].parent;
    if (parent == WS_NONE) continue;
    totals[parent] += totals[id];
    spans[parent] += spans[id];
  }
  ws_status_t status = WS_RESIZE(&out_tour->order, count);
  for (uint32_t id = 0, next_root = 0; id < nodes->count && !status; id++) {
    if (totals[id] == 0) continue;
    uint32_t parent = nodes->items[id].parent;
    uint32_t *next = parent == WS_NONE ? &next_root : &spans[parent];
    uint32_t place = *next;
    *next += spans[id];
    spans[id] = place + 1;
    out_tour->order.items[place] = id;
  }
  free(spans);
  return status;
}

void ws_tour_release(ws_tour_t *tour) {
  WS_RELEASE(&tour->totals);
  WS_RELEASE(&tour->order);
}

bool ws_tour_next(const ws_tour_t *tour, ws_step_t *step) {
  const ws_node_t *nodes = tour->nodes;
  uint32_t open = !step->entered ? WS_NONE : step->value ? step->node : nodes[step->node].parent;
  bool enters =
      step->entered < tour->order.count && nodes[tour->order.items[step->entered]].parent == open;
  step->node = enters ? tour->order.items[step->entered++] : open;
  if (step->node == WS_NONE) return false;
  const ws_node_t *node = &nodes[step->node];
  step->frame = node->frame;
  step->caller = node->parent == WS_NONE ? WS_NONE : nodes[node->parent].frame;
  step->value = enters ? tour->totals.items[step->node] : 0;
  return true;
}

ws_status_t ws_walk_make(const ws_profile_t *profile, ws_walk_t *out_walk) {
  *out_walk = (ws_walk_t){.profile = profile, .timing = ws_timing_of(profile)};
  WS_TRY(ws_coverage_make(profile, &out_walk->coverage));
  return ws_tour_make(&profile->nodes, &profile->metric->values, &out_walk->tour);
}

uint64_t ws_incomplete_value(const ws_walk_t *walk) {
  const ws_profile_t *profile = walk->profile;
  ws_tally_t tally = {0};
  for (ws_step_t step = {0}; profile->metric->has_stacks && ws_tour_next(&walk->tour, &step);) {
    uint32_t function = profile->frames.items[step.frame].function;
    if (profile->functions.items[function].kind == WS_FUNCTION_MARKER) ws_tally_step(&tally, &step);
  }
  return tally.value;
}

void ws_walk_release(ws_walk_t *walk) {
  ws_tour_release(&walk->tour);
  ws_coverage_release(&walk->coverage);
}
