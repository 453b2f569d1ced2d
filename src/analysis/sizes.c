#include "analysis/sizes.h"

#include "wasm/layout.h"

static uint64_t *part_of(ws_size_parts_t *parts, const ws_function_t *function) {
  // What --own leaves of libraries is code too.
  if (function->kind != WS_FUNCTION_SECTION) return &parts->bodies;
  if (strcmp(function->origin, "data") == 0) return &parts->data;
  bool is_debug = ws_is_dwarf_section(function->origin) || strcmp(function->origin, "name") == 0;
  return is_debug ? &parts->debug : &parts->other;
}

ws_size_parts_t ws_size_parts_of(const ws_profile_t *profile) {
  ws_size_parts_t parts = {0};
  const ws_metric_t *size = ws_profile_find_metric(profile, WS_SIZE_METRIC);
  for (size_t id = 0; id < size->values.count; id++) {
    uint32_t function = profile->frames.items[profile->nodes.items[id].frame].function;
    *part_of(&parts, &profile->functions.items[function]) += size->values.items[id];
  }
  for (size_t id = 0; id < profile->functions.count; id++) {
    const ws_function_t *function = &profile->functions.items[id];
    if (function->kind == WS_FUNCTION_GUEST && function->has_counts)
      ws_ratio_add(&parts.functions, ws_has_run(function));
  }
  return parts;
}
