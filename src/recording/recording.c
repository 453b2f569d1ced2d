#include "recording/recording.h"

void ws_recording_release(ws_recording_t *recording) {
  ws_profile_destroy(recording->profile);
  ws_locator_destroy(recording->locator);
  WS_RELEASE(&recording->paths);
  ws_key_set_release(&recording->module_uses);
  WS_RELEASE(&recording->first_parts);
  for (size_t i = 0; i < recording->counts.count; i++) {
    ws_module_counts_release(&recording->counts.items[i]);
  }
  WS_RELEASE(&recording->counts);
  ws_key_set_release(&recording->count_keys);
  WS_RELEASE(&recording->peaks.of_run);
  WS_RELEASE(&recording->peaks.highest);
  for (size_t i = 0; i < recording->dispatches.count; i++) {
    ws_dispatches_release(&recording->dispatches.items[i]);
  }
  WS_RELEASE(&recording->dispatches);
  ws_writer_release(&recording->kept_chunks);
  ws_key_set_release(&recording->ticket_numbers);
  WS_RELEASE(&recording->tickets);
}

ws_status_t ws_recording_begin_file(ws_recording_t *recording, const char *path) {
  recording->cut_offset = 0;
  return WS_PUSH(&recording->paths, path);
}

ws_status_t ws_recording_look_near(ws_recording_t *recording, const char *module_path) {
  WS_TRY(ws_locator_start(recording->remaps, &recording->locator));
  return ws_locator_add_module(recording->locator, module_path);
}

ws_status_t ws_recording_keep_path(ws_recording_t *recording, const char **inout_path) {
  ws_strings_t *strings = &recording->profile->positions.strings;
  // What is saved may be opened on another machine.
  if (!*inout_path || recording->is_for_saving)
    return ws_intern_remapped(strings, recording->remaps, inout_path);
  WS_TRY(ws_locator_start(recording->remaps, &recording->locator));
  WS_TRY(ws_locate(recording->locator, *inout_path, inout_path));
  return ws_strings_intern(strings, ws_bytes_of(*inout_path), inout_path);
}

ws_status_t ws_recording_add_module(ws_recording_t *recording, ws_profile_module_t module,
                                    uint32_t *out_id) {
  WS_TRY(ws_profile_add_module(recording->profile, module, out_id));
  const ws_profile_module_t *known = &recording->profile->modules.items[*out_id];
  if (known->code_hash != module.code_hash || known->code_offset != module.code_offset ||
      known->imported_function_count != module.imported_function_count ||
      known->defined_function_count != module.defined_function_count) {
    return ws_error("it contradicts an earlier chunk about the same module");
  }
  WS_TRY(ws_recording_look_near(recording, module.path));
  while (recording->first_parts.count <= *out_id) {
    WS_TRY(WS_PUSH(&recording->first_parts, recording->part_count));
  }
  ws_module_use_t use = {(uint32_t)recording->paths.count - 1, *out_id};
  uint32_t use_id;
  return ws_key_set_add(&recording->module_uses, &use, sizeof use, &use_id);
}

ws_status_t ws_recording_add_metric(ws_recording_t *recording, ws_metric_t metric,
                                    uint32_t *out_id) {
  const ws_metric_t *known = ws_profile_find_metric(recording->profile, metric.name);
  const char *path = ws_recording_path(recording), *first = recording->first_sampled_path;
  if (metric.rate && !first) recording->first_sampled_path = path;
  if (known && known->rate != metric.rate && known->has_stacks == metric.has_stacks) {
    if (recording->is_for_saving && known->rate && metric.rate) {
      return ws_error(
          "it was sampled at %u Hz and %s at %u Hz, so their samples stand for different lengths "
          "of time",
          metric.rate, first == path ? "an earlier run in it" : first, known->rate);
    }
    WS_TRY(ws_profile_add_note(recording->profile,
                               "The joined runs were sampled at different rates, so their samples "
                               "stand for different lengths of time."));
  }
  return ws_profile_add_metric(recording->profile, metric, out_id);
}

ws_status_t ws_recording_add_counts(ws_recording_t *recording, const ws_module_counts_t *counts,
                                    ws_module_counts_t **out_sum) {
  ws_profile_t *profile = recording->profile;
  ws_profile_module_t *module = &profile->modules.items[counts->module];
  const uint32_t key[] = {counts->module, counts->kind};
  uint32_t id, unused;
  WS_TRY(ws_profile_add_run(profile, (ws_run_t){.method = ws_count_kind_names[counts->kind]},
                            &unused));
  WS_TRY(ws_key_set_add(&recording->count_keys, key, sizeof key, &id));
  WS_TRY(WS_RESIZE(&recording->counts, recording->count_keys.count));
  ws_module_counts_t *sum = *out_sum = &recording->counts.items[id];
  if (ws_add_values(&sum->instance_count, &counts->instance_count, 1) > INT64_MAX) {
    return ws_error("a total is larger than 2^63 - 1");
  }
  sum->is_inexact |= counts->is_inexact;
  sum->may_be_too_high |= counts->may_be_too_high;
  sum->shares_memory |= counts->shares_memory;
  if (counts->split_hash) sum->split_hash = module->split_hash = counts->split_hash;
  if (sum->kind != WS_COUNT_NONE) return WS_OK;
  sum->module = counts->module;
  sum->kind = counts->kind;
  if (sum->kind == WS_COUNT_HEAP) return WS_OK;
  ws_function_t function = {.kind = WS_FUNCTION_GUEST, .module = counts->module};
  for (uint32_t i = 0; i < module->defined_function_count; i++) {
    function.index = module->imported_function_count + i;
    WS_TRY(ws_profile_add_function(profile, function, &unused));
  }
  return WS_RESIZE(&sum->functions, module->defined_function_count);
}

ws_status_t ws_recording_add_heap(ws_recording_t *recording, ws_module_counts_t *sum,
                                  const ws_heap_t *heap, uint32_t *out_places) {
  ws_function_t function = {.kind = WS_FUNCTION_GUEST, .module = sum->module};
  uint32_t first = recording->profile->modules.items[sum->module].imported_function_count, unused;
  for (size_t i = 0; i < heap->stacks.count; i++) {
    if (heap->stacks.items[i].name) continue;
    function.index = first + heap->stacks.items[i].function;
    WS_TRY(ws_profile_add_function(recording->profile, function, &unused));
  }
  bool had_peak = sum->heap.peak;
  WS_TRY(ws_heap_sum_add(&sum->heap, heap, out_places));
  if (had_peak || !sum->heap.peak) return WS_OK;
  return WS_PUSH(&recording->peaks.of_run, (uint32_t)(sum - recording->counts.items));
}

ws_status_t ws_recording_end_heaps(ws_recording_t *recording) {
  ws_peaks_t *peaks = &recording->peaks;
  uint64_t total = 0;
  for (size_t i = 0; i < peaks->of_run.count; i++) {
    const ws_heap_sum_t *sum = &recording->counts.items[peaks->of_run.items[i]].heap;
    if (ws_add_values(&total, &sum->peak, 1) > INT64_MAX) {
      return ws_error("a total is larger than 2^63 - 1");
    }
  }
  bool is_highest = total > peaks->total;
  if (is_highest) peaks->total = total, peaks->highest.count = 0;
  while (peaks->of_run.count) {
    uint32_t id = peaks->of_run.items[--peaks->of_run.count];
    ws_heap_sum_t *sum = &recording->counts.items[id].heap;
    for (size_t i = 0; is_highest && i < sum->holders.count; i++) {
      uint32_t stack = sum->holders.items[i];
      WS_TRY(WS_PUSH(&peaks->highest,
                     (ws_peak_part_t){id, stack, sum->heap.stacks.items[stack].peak}));
    }
    ws_heap_sum_forget_peak(sum);
  }
  return WS_OK;
}

static ws_status_t keep_highest_peaks(ws_recording_t *recording) {
  WS_TRY(ws_recording_end_heaps(recording));
  for (size_t i = 0; i < recording->peaks.highest.count; i++) {
    ws_peak_part_t part = recording->peaks.highest.items[i];
    recording->counts.items[part.counts].heap.heap.stacks.items[part.stack].peak = part.bytes;
  }
  return WS_OK;
}

ws_status_t ws_recording_add_dispatches(ws_recording_t *recording, uint32_t module,
                                        const ws_dispatches_t *dispatches) {
  ws_function_t function = {.kind = WS_FUNCTION_GUEST, .module = module};
  uint32_t unused;
  WS_TRY(ws_profile_add_run(recording->profile, (ws_run_t){.method = WS_DISPATCH_METHOD}, &unused));
  for (size_t i = 0; i < dispatches->sites.count; i++) {
    function.index = dispatches->sites.items[i].function;
    WS_TRY(ws_profile_add_function(recording->profile, function, &unused));
  }
  WS_TRY(WS_RESIZE(&recording->dispatches, recording->profile->modules.count));
  return ws_dispatches_add(&recording->dispatches.items[module], dispatches);
}

// A recording that measured nothing reads as one of no samples.
static ws_status_t claim_runs(ws_recording_t *recording) {
  ws_profile_t *profile = recording->profile;
  uint32_t unused;
  if (!profile->metrics.count && !recording->counts.count && !recording->dispatches.count) {
    WS_TRY(ws_profile_add_metric(profile, ws_time_metric(false, 0, WS_RESOLUTION_INSTRUCTION),
                                 &unused));
    WS_TRY(ws_profile_add_metric(profile, ws_time_metric(true, 0, WS_RESOLUTION_INSTRUCTION),
                                 &unused));
  }
  recording->unclaimed.method = profile->runs.items[0].method;
  return ws_profile_add_run(profile, recording->unclaimed, &unused);
}

ws_status_t ws_recording_finish(ws_recording_t *recording) {
  const char *path = ws_recording_path(recording);
  if (recording->opaque_module && recording->profile->modules.count == 0) {
    return ws_error(
        "%s: it holds no counts, only bytes that %s gave in a format of its own; "
        "`wasmscope instrument` makes a module that counts",
        path, recording->opaque_module);
  }
  for (size_t i = 0; recording->has_trapped && i < recording->counts.count; i++) {
    ws_module_counts_t *counts = &recording->counts.items[i];
    counts->is_inexact |= counts->kind >= WS_COUNT_BLOCKS;
  }
  if (recording->lacks_waiting && ws_profile_find_metric(recording->profile, WS_WALL_METRIC)) {
    WS_TRY(ws_profile_add_note(
        recording->profile,
        "Some runs did not sample waiting, so wall time holds only their CPU time."));
  }
  WS_TRY(ws_status_prefix(keep_highest_peaks(recording), "%s", path));
  ws_profile_sort_timeline(recording->profile);
  WS_TRY(ws_status_prefix(claim_runs(recording), "%s", path));
  return ws_recording_note_missing_runs(recording);
}
