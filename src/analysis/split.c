#include "analysis/split.h"

static ws_function_kind_t kind_of(const ws_profile_t *profile, size_t frame) {
  return profile->functions.items[profile->frames.items[frame].function].kind;
}

bool ws_is_wasm(ws_function_kind_t kind) {
  return kind != WS_FUNCTION_HOST && kind != WS_FUNCTION_ENGINE && kind != WS_FUNCTION_MARKER;
}

ws_host_split_t ws_host_split_of(const ws_walk_t *walk) {
  ws_host_split_t split = {0};
  ws_tally_t under_wasm = {0};
  ws_tally_t under_wasm_or_gap = {0};
  uint64_t total = 0;
  for (ws_step_t step = {0}; ws_tour_next(&walk->tour, &step);) {
    ws_function_kind_t kind = kind_of(walk->profile, step.frame);
    if (step.caller == WS_NONE) {
      total += step.value;
      split.has_host |= kind == WS_FUNCTION_HOST;
    }
    if (ws_is_wasm(kind) && step.value)
      split.wasm += ws_node_value(walk->profile->metric, step.node);
    if (ws_is_wasm(kind)) ws_tally_step(&under_wasm, &step);
    if (ws_is_wasm(kind) || kind == WS_FUNCTION_MARKER) ws_tally_step(&under_wasm_or_gap, &step);
  }
  split.called = under_wasm.value - split.wasm;
  split.unsure = under_wasm_or_gap.value - under_wasm.value;
  split.outside = total - under_wasm_or_gap.value;
  return split;
}
