#include "instrument/counters/decode.h"

#include <inttypes.h>

#include "base/os/file.h"
#include "instrument/counters/data.h"
#include "instrument/counters/heaps.h"
#include "instrument/counters/query.h"
#include "instrument/counters/suspects.h"
#include "instrument/passes/blocks/plan.h"
#include "instrument/passes/coverage/plan.h"
#include "profile/same_code.h"

// The instances of one module and placement. Their raw counters are added, and solved once.
typedef struct ws_counter_sum_t {
  uint32_t module;  // In the recording.
  ws_binary_t
      *binary;  // The module itself or, for a kind without blocks, a build with the same code.
  ws_counters_t counters;
  ws_block_plan_t *plan;  // For blocks.
  ws_coverage_plan_t *coverage;
  ws_context_sum_t contexts;
  uint64_t instance_count;
  bool is_cut_short;
  ws_heaps_t heaps;
} sum_t;

static void release_sum(sum_t *sum) {
  ws_counters_release(&sum->counters);
  ws_block_plan_destroy(sum->plan);
  ws_coverage_plan_destroy(sum->coverage);
  ws_context_sum_release(&sum->contexts);
  ws_heaps_release(&sum->heaps);
}

static uint32_t newest_version(ws_count_kind_t kind) {
  return kind == WS_COUNT_COVERAGE ? WS_COVERAGE_VERSION : WS_PLACEMENT_VERSION;
}

// Makes it the sum of no instance of the module that `like` is of.
static ws_status_t start_sum(sum_t *sum, const ws_counters_t *like) {
  const ws_module_t *module = &sum->binary->module;
  ws_counters_t *counters = &sum->counters;
  if (like->placement_version > newest_version(like->kind) ||
      (ws_has_blocks(like->kind) && like->placement_version == 0)) {
    return ws_error(
        "its probes were placed by version %u of the rules, and this wasmscope knows only "
        "versions 1 to %u; read it with the wasmscope that instrumented %s",
        like->placement_version, newest_version(like->kind), sum->binary->path);
  }
  *counters = (ws_counters_t){.kind = like->kind,
                              .placement_version = like->placement_version,
                              .hash = like->hash,
                              .code_hash = like->code_hash,
                              .code_offset = like->code_offset,
                              .imported_function_count = like->imported_function_count};
  sum->heaps.places.module = module;
  if (like->kind == WS_COUNT_HEAP) return WS_OK;
  if (like->kind == WS_COUNT_COVERAGE) {
    WS_TRY(
        ws_status_prefix(ws_coverage_plan_create(module, &sum->coverage), "%s", sum->binary->path));
    return WS_RESIZE(&counters->blocks, ws_coverage_plan_slot_count(sum->coverage));
  }
  WS_TRY(WS_RESIZE(&counters->first_calls, module->bodies.count));
  if (like->kind == WS_COUNT_ORDER || like->kind == WS_COUNT_STACKS) return WS_OK;
  WS_TRY(WS_RESIZE(&counters->calls, module->bodies.count));
  if (like->kind == WS_COUNT_CALLS) return WS_OK;
  ws_block_rules_t rules = {like->placement_version, .choices = like->choices};
  WS_TRY(
      ws_status_prefix(ws_block_plan_create(module, rules, &sum->plan), "%s", sum->binary->path));
  counters->choices = ws_block_plan_choices(sum->plan);
  return WS_RESIZE(&counters->blocks, ws_block_plan_counter_count(sum->plan));
}

static ws_status_t add_instance(sum_t *sum, ws_counters_t *instance) {
  ws_counters_t *total = &sum->counters;
  if (instance->hash != total->hash || instance->code_hash != total->code_hash ||
      instance->code_offset != total->code_offset ||
      instance->imported_function_count != total->imported_function_count ||
      !ws_bytes_equal(instance->choices, total->choices) ||
      instance->first_calls.count != total->first_calls.count ||
      instance->calls.count != total->calls.count ||
      instance->blocks.count != total->blocks.count) {
    return ws_error("its counters do not fit %s", sum->binary->path);
  }
  if (total->kind == WS_COUNT_HEAP) return ws_heaps_add(&sum->heaps, instance, NULL);
  for (size_t i = 0; i < total->first_calls.count; i++) {
    uint32_t rank = instance->first_calls.items[i], *least = &total->first_calls.items[i];
    if (rank && (*least == 0 || rank < *least)) *least = rank;
  }
  uint64_t bits = ws_add_values(total->calls.items, instance->calls.items, total->calls.count) |
                  ws_add_values(total->blocks.items, instance->blocks.items, total->blocks.count);
  if (bits > INT64_MAX) return ws_error("a count is larger than 2^63 - 1");
  WS_TRY(ws_cut_off_suspects(instance, sum->is_cut_short));
  WS_TRY(ws_context_sum_add(&sum->contexts, &instance->contexts));
  if (instance->is_inconsistent) total->is_inconsistent = true;
  if (instance->shares_memory) total->shares_memory = true;
  sum->instance_count++;
  return WS_OK;
}

// Without the functions and contexts.
static ws_module_counts_t counts_of(const sum_t *sum, bool with_split_hash) {
  const ws_counters_t *counters = &sum->counters;
  with_split_hash &= sum->binary->hash == counters->hash;
  bool has_instructions = counters->kind >= WS_COUNT_BLOCKS;
  return (ws_module_counts_t){
      .module = sum->module,
      .kind = counters->kind,
      .is_inexact = has_instructions && (counters->is_inconsistent || sum->is_cut_short),
      .may_be_too_high = has_instructions && !sum->coverage && counters->placement_version < 2,
      .shares_memory = counters->shares_memory,
      .instance_count = sum->instance_count,
      .split_hash = with_split_hash ? ws_binary_split_hash(sum->binary) : 0};
}

static ws_status_t solve_coverage(sum_t *sum, ws_arena_t *arena, ws_module_counts_t *counts) {
  counts->is_inexact |=
      ws_coverage_plan_find_traps(sum->coverage, sum->counters.blocks.items, sum->is_cut_short);
  ws_status_t status = WS_OK;
  for (uint32_t i = 0; i < counts->functions.count && !status; i++) {
    ws_counts_t solved;
    ws_arena_t scratch = {0};
    status =
        ws_coverage_plan_solve(sum->coverage, i, sum->counters.blocks.items, &scratch, &solved);
    if (!status) status = ws_counts_add(&counts->functions.items[i], &solved, arena);
    ws_counts_flatten(&counts->functions.items[i]);
    ws_arena_release(&scratch);
  }
  return status;
}

// Adds the functions and contexts to `counts`, whose blocks are in `arena`.
static ws_status_t solve(sum_t *sum, ws_arena_t *arena, ws_module_counts_t *counts) {
  if (sum->coverage) return solve_coverage(sum, arena, counts);
  const ws_counters_t *counters = &sum->counters;
  if (sum->plan) {
    if (sum->is_cut_short) ws_block_plan_allow_for_interruption(sum->plan);
    ws_block_plan_allow_for_traps(
        sum->plan,
        ws_block_plan_net_entries(sum->plan, counters->calls.items, counters->blocks.items));
  }
  ws_status_t status = WS_OK;
  for (uint32_t i = 0; i < counts->functions.count && !status; i++) {
    ws_counts_t solved = {.first_call = counters->first_calls.items[i],
                          .calls = counters->calls.count ? counters->calls.items[i] : 0};
    ws_arena_t scratch = {0};
    if (sum->plan) {
      status = ws_block_plan_solve(sum->plan, i, counters->blocks.items, &scratch, &solved);
    }
    if (!status) status = ws_counts_add(&counts->functions.items[i], &solved, arena);
    ws_arena_release(&scratch);
  }
  WS_TRY(status);
  if (sum->plan)
    counts->is_inexact |=
        ws_block_plan_found_trap(sum->plan, counters->calls.items, counters->blocks.items);
  return ws_context_sum_add(&counts->contexts, &sum->contexts.list);
}

static ws_profile_module_t module_of(const sum_t *sum) {
  ws_profile_module_t module = ws_profile_module_of(sum->binary);
  if (module.hash != sum->counters.hash) module.path = NULL;
  module.hash = sum->counters.hash;
  module.code_offset = sum->counters.code_offset;
  return module;
}

static ws_status_t module_is_missing(ws_binaries_t modules, const ws_counters_t *counters) {
  if (modules.count == 0) {
    return ws_error(
        "a counters file does not hold its module: pass the original, as it was before "
        "`wasmscope instrument`, with --module");
  }
  for (size_t i = 0; i < modules.count; i++) {
    if (!ws_module_custom_section(&modules.items[i]->module, WS_INSTRUMENTED_SECTION)) continue;
    return ws_error(
        "%s is instrumented: --module takes the original that it was made from "
        "(%s.orig, if it was instrumented in place)",
        modules.items[i]->path, modules.items[i]->path);
  }
  return ws_error(
      "it has counters of another build than %s%s: pass that too with --module "
      "(it defines %u functions; XXH3 %016" PRIx64 ")",
      modules.items[0]->path, modules.count > 1 ? " and the other modules" : "",
      counters->defined_function_count, counters->hash);
}

static ws_status_t find_module(ws_binaries_t modules, const ws_counters_t *counters,
                               ws_binary_t **out_binary) {
  ws_profile_module_t wanted = {.code_hash = counters->code_hash,
                                .imported_function_count = counters->imported_function_count,
                                .defined_function_count = counters->defined_function_count};
  size_t best = modules.count;
  for (size_t i = 0; i < modules.count; i++) {
    if (!ws_has_same_code(&wanted, modules.items[i])) continue;
    if (best == modules.count || modules.items[i]->hash == counters->hash) best = i;
  }
  if (best == modules.count) return module_is_missing(modules, counters);
  *out_binary = modules.items[best];
  if (!ws_has_blocks(counters->kind) || (*out_binary)->hash == counters->hash) return WS_OK;
  // Placement also follows from types, tables and exports, in which such builds may differ.
  return ws_error(
      "%s has the same code, but block counters need the very file that was instrumented: pass "
      "that too with --module",
      (*out_binary)->path);
}

// A counted run that was killed leaves counters, and the paths of its modules before them.
static ws_status_t open_recorded_module(ws_decoder_t *decoder, const ws_profile_t *profile,
                                        uint64_t hash) {
  uint32_t id = ws_profile_find_module(profile, hash);
  const char *path = id == WS_NONE ? NULL : profile->modules.items[id].path;
  if (!path || !decoder->open_module) return WS_OK;
  for (size_t i = 0; i < decoder->modules->count; i++) {
    if (decoder->modules->items[i]->hash == hash) return WS_OK;
  }
  WS_TRY(WS_RESERVE(decoder->modules, decoder->modules->count + 1));
  uint64_t identity[2];
  ws_binary_list_t opened = {0};
  if (ws_file_identity(path, identity)) {
    wasmscope_status_destroy(decoder->open_module(path, &opened));
  }
  ws_binary_t *binary = NULL;
  for (size_t i = 0; i < opened.count && !binary; i++) {
    if (!opened.items[i] || opened.items[i]->hash != hash) continue;
    binary = opened.items[i];
    opened.items[i] = NULL;
  }
  ws_binary_list_release(&opened);
  if (binary) return WS_PUSH(decoder->modules, binary);
  return ws_error(
      "its counts need the module %s, which has changed or is gone: pass that build with --module",
      path);
}

static ws_status_t add_to_its_sum(ws_decoder_t *decoder, ws_recording_t *recording,
                                  ws_counters_t *instance) {
  const uint64_t key[] = {instance->hash, instance->kind, instance->placement_version,
                          ws_hash(instance->choices.data, instance->choices.size)};
  uint32_t id = ws_key_set_find(&decoder->keys, key, sizeof key);
  if (id == WS_NONE) {
    sum_t sum = {0};
    ws_binary_list_t *modules = decoder->modules;
    ws_status_t opening = open_recorded_module(decoder, recording->profile, instance->hash);
    ws_status_t finding =
        find_module((ws_binaries_t){modules->items, modules->count}, instance, &sum.binary);
    if (finding) return ws_status_first(opening, finding);
    wasmscope_status_destroy(opening);
    WS_TRY(WS_PUSH(&decoder->sums, sum));
    WS_TRY(ws_key_set_add(&decoder->keys, key, sizeof key, &id));
    WS_TRY(start_sum(&decoder->sums.items[id], instance));
  }
  sum_t *sum = &decoder->sums.items[id];
  WS_TRY(add_instance(sum, instance));
  return ws_recording_add_module(recording, module_of(sum), &sum->module);
}

static ws_status_t read_counters(void *decoder, ws_recording_t *recording, ws_reader_t *payload,
                                 ws_count_kind_t *out_kind) {
  ws_counters_t instance = {0};
  ws_status_t status = ws_counters_read(payload, &instance);
  if (!status) status = add_to_its_sum(decoder, recording, &instance);
  *out_kind = instance.kind;
  ws_counters_release(&instance);
  return status;
}

ws_counter_reader_t ws_decoder_reader(ws_decoder_t *decoder) {
  return (ws_counter_reader_t){decoder, read_counters};
}

static ws_status_t add_heaps(sum_t *sum, ws_recording_t *recording) {
  ws_heaps_t *heaps = &sum->heaps;
  ws_module_counts_t *total;
  heaps->counts.module = sum->module;
  WS_TRY(ws_heaps_finish(heaps));
  WS_TRY(ws_recording_add_counts(recording, &heaps->counts, &total));
  for (size_t i = 0; i < heaps->series.count; i++) {
    heaps->series.items[i].module = sum->module;
    WS_TRY(ws_profile_add_series(recording->profile, &heaps->series.items[i]));
  }
  const ws_heap_t *heap = &heaps->counts.heap.heap;
  uint32_t *places = calloc(heap->stacks.count + 1, sizeof *places);
  ws_status_t status =
      places ? ws_recording_add_heap(recording, total, heap, places) : ws_out_of_memory();
  free(places);
  return status;
}

ws_status_t ws_decoder_finish(ws_decoder_t *decoder, ws_recording_t *recording) {
  for (size_t i = 0; i < decoder->sums.count; i++) {
    if (decoder->sums.items[i].counters.kind == WS_COUNT_HEAP) {
      WS_TRY(add_heaps(&decoder->sums.items[i], recording));
      continue;
    }
    ws_module_counts_t counts = counts_of(&decoder->sums.items[i], !decoder->without_split_hash),
                       *total;
    WS_TRY(ws_recording_add_counts(recording, &counts, &total));
    WS_TRY(solve(&decoder->sums.items[i], &recording->profile->arena, total));
  }
  return WS_OK;
}

void ws_decoder_release(ws_decoder_t *decoder) {
  for (size_t i = 0; i < decoder->sums.count; i++) release_sum(&decoder->sums.items[i]);
  WS_RELEASE(&decoder->sums);
  ws_key_set_release(&decoder->keys);
}

static ws_status_t add_memory(sum_t *sum, ws_bytes_t memory) {
  ws_reader_t payload = ws_counters_payload(memory);
  ws_counters_t instance = {0};
  ws_status_t status = ws_counters_read(&payload, &instance);
  if (!status) status = add_instance(sum, &instance);
  ws_counters_release(&instance);
  return ws_status_prefix(status, "%s", sum->binary->path);
}

ws_status_t ws_record_counts(ws_recorder_t *recorder, uint32_t recorded_module, ws_binary_t *binary,
                             ws_count_kind_t kind, const ws_bytes_t *parts,
                             const ws_history_t *histories, size_t part_count,
                             uint64_t instance_count, bool cut_short) {
  sum_t sum = {.module = recorded_module, .binary = binary, .is_cut_short = cut_short};
  ws_counters_t like = {.kind = kind,
                        .placement_version = kind >= WS_COUNT_BLOCKS ? newest_version(kind) : 0,
                        .hash = binary->hash,
                        .code_hash = binary->code_hash,
                        .code_offset = binary->module.code_offset,
                        .imported_function_count = binary->module.imported_function_count};
  if (kind == WS_COUNT_BLOCKS && part_count > 0) like.choices = ws_counters_choices(parts[0]);
  ws_status_t status = start_sum(&sum, &like);
  for (size_t i = 0; i < part_count && !status; i++) status = add_memory(&sum, parts[i]);
  sum.instance_count = instance_count;
  ws_module_counts_t counts = counts_of(&sum, true);
  ws_arena_t arena = {0};
  if (!status) status = WS_RESIZE(&counts.functions, binary->module.bodies.count);
  if (!status) status = solve(&sum, &arena, &counts);
  for (size_t i = 0; histories && i < part_count && !status; i++) {
    status = ws_history_make_laps(&histories[i], parts[i], cut_short, sum.plan, &counts);
  }
  if (!status) status = ws_recorder_add_counts(recorder, &counts);
  ws_module_counts_release(&counts);
  ws_arena_release(&arena);
  release_sum(&sum);
  return status;
}

static ws_status_t add_heap_memory(ws_heaps_t *heaps, const ws_binary_t *binary, ws_bytes_t memory,
                                   const ws_history_t *history) {
  ws_reader_t payload = ws_counters_payload(memory);
  ws_counters_t instance = {0};
  ws_status_t status = ws_counters_read(&payload, &instance);
  if (!status && (instance.kind != WS_COUNT_HEAP || instance.hash != binary->hash)) {
    status = ws_error("its counters do not fit");
  }
  if (!status) status = ws_heaps_add(heaps, &instance, history);
  ws_counters_release(&instance);
  return ws_status_prefix(status, "%s", binary->path);
}

ws_status_t ws_record_heaps(ws_recorder_t *recorder, uint32_t recorded_module,
                            const ws_binary_t *binary, const ws_bytes_t *parts,
                            const ws_history_t *histories, size_t part_count,
                            const ws_host_frames_t *host, bool cut_short) {
  ws_heaps_t heaps = {.places = {&binary->module, .host = host, .was_stopped = cut_short},
                      .counts.module = recorded_module};
  ws_status_t status = WS_OK;
  for (size_t i = 0; i < part_count && !status; i++) {
    status = add_heap_memory(&heaps, binary, parts[i], histories ? &histories[i] : NULL);
  }
  if (!status) status = ws_heaps_finish(&heaps);
  if (!status) status = ws_recorder_add_counts(recorder, &heaps.counts);
  for (size_t i = 0; i < heaps.series.count && !status; i++) {
    status = ws_recorder_add_series(recorder, &heaps.series.items[i]);
  }
  ws_heaps_release(&heaps);
  return status;
}
