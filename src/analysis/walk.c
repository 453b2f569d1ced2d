#include "analysis/walk.h"

// What a node and all that it calls come to.
typedef struct subtree_t {
  uint64_t value;
  size_t steps;  // Their number until the node is placed, then where its next child goes.
} subtree_t;

static void measure(const ws_profile_t *profile, subtree_t *subtrees, size_t *out_steps) {
  *out_steps = 0;
  for (size_t id = profile->nodes.count; id-- > 0;) {
    const ws_node_t *node = &profile->nodes.items[id];
    subtrees[id].value += ws_node_value(profile->metric, id);
    if (subtrees[id].value == 0) continue;
    subtrees[id].steps += 2;
    *out_steps += 2;
    if (node->parent == WS_NONE) continue;
    subtrees[node->parent].value += subtrees[id].value;
    subtrees[node->parent].steps += subtrees[id].steps;
  }
}

static void place(ws_walk_t *walk, subtree_t *subtrees) {
  const ws_node_t *nodes = walk->profile->nodes.items;
  size_t next_root = 0;
  for (size_t id = 0; id < walk->profile->nodes.count; id++) {
    if (subtrees[id].value == 0) continue;
    const ws_node_t *node = &nodes[id];
    bool is_root = node->parent == WS_NONE;
    uint32_t caller = is_root ? WS_NONE : nodes[node->parent].frame;
    size_t *next = is_root ? &next_root : &subtrees[node->parent].steps;
    size_t first = *next;
    *next += subtrees[id].steps;
    subtrees[id].steps = first + 1;
    walk->steps.items[first] = (ws_walk_step_t){node->frame, caller, subtrees[id].value};
    walk->steps.items[*next - 1] = (ws_walk_step_t){node->frame, caller, 0};
    walk->self_of_frame.items[node->frame] += ws_node_value(walk->profile->metric, id);
  }
}

ws_status_t ws_walk_make(const ws_profile_t *profile, ws_walk_t *out_walk) {
  *out_walk = (ws_walk_t){.profile = profile};
  WS_TRY(ws_coverage_make(profile, &out_walk->coverage));
  WS_TRY(WS_RESIZE(&out_walk->self_of_frame, profile->frames.count));
  subtree_t *subtrees = calloc(profile->nodes.count + 1, sizeof *subtrees);
  if (!subtrees) return ws_out_of_memory();
  size_t steps;
  measure(profile, subtrees, &steps);
  ws_status_t status = WS_RESIZE(&out_walk->steps, steps);
  if (!status) place(out_walk, subtrees);
  free(subtrees);
  return status;
}

uint64_t ws_incomplete_value(const ws_walk_t *walk) {
  const ws_profile_t *profile = walk->profile;
  ws_tally_t tally = {0};
  for (size_t i = 0; profile->metric->has_stacks && i < walk->steps.count; i++) {
    const ws_walk_step_t *step = &walk->steps.items[i];
    uint32_t function = profile->frames.items[step->frame].function;
    if (profile->functions.items[function].kind == WS_FUNCTION_MARKER) ws_tally_step(&tally, step);
  }
  return tally.value;
}

void ws_walk_release(ws_walk_t *walk) {
  WS_RELEASE(&walk->steps);
  WS_RELEASE(&walk->self_of_frame);
  ws_coverage_release(&walk->coverage);
}
