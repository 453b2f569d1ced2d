#include "instrument/counters/decode.h"

#include <inttypes.h>

#include "instrument/counters/data.h"
#include "instrument/counters/query.h"
#include "instrument/passes/blocks/plan.h"
#include "profile/same_code.h"
#include "recording/counted.h"
#include "resolve/describer.h"

// The instances of one module and placement. Their raw counters are added, and solved once.
typedef struct sum_t {
  ws_binary_t *binary;  // The module itself or, except for blocks, a twin.
  ws_counters_t counters;
  ws_block_plan_t *plan;  // For blocks.
  ws_context_sum_t contexts;
  uint64_t instance_count;
} sum_t;

typedef struct sums_t {
  ws_binaries_t modules;
  ws_key_set_t keys;  // Hash and placement.
  WS_VECTOR(sum_t) all;
} sums_t;

static void release_sum(sum_t *sum) {
  ws_counters_release(&sum->counters);
  ws_block_plan_destroy(sum->plan);
  ws_context_sum_release(&sum->contexts);
}

// Makes it the sum of no instance of the module that `like` is of.
static ws_status_t start_sum(sum_t *sum, const ws_counters_t *like) {
  const ws_module_t *module = &sum->binary->module;
  ws_counters_t *counters = &sum->counters;
  if (like->placement_version > WS_PLACEMENT_VERSION ||
      (like->kind == WS_COUNT_BLOCKS && like->placement_version == 0)) {
    return ws_error(
        "its probes were placed by version %u of the rules, and this wasmscope knows only "
        "versions 1 to %d; read it with the wasmscope that instrumented %s",
        like->placement_version, WS_PLACEMENT_VERSION, sum->binary->path);
  }
  *counters = (ws_counters_t){.kind = like->kind,
                              .placement_version = like->placement_version,
                              .hash = like->hash,
                              .code_hash = like->code_hash,
                              .code_offset = like->code_offset,
                              .imported_function_count = like->imported_function_count};
  WS_TRY(WS_RESIZE(&counters->first_calls, module->bodies.count));
  if (like->kind == WS_COUNT_ORDER || like->kind == WS_COUNT_STACKS) return WS_OK;
  WS_TRY(WS_RESIZE(&counters->calls, module->bodies.count));
  if (like->kind == WS_COUNT_CALLS) return WS_OK;
  WS_TRY(ws_status_prefix(ws_block_plan_create(module, like->placement_version, &sum->plan), "%s",
                          sum->binary->path));
  return WS_RESIZE(&counters->blocks, ws_block_plan_counter_count(sum->plan));
}

static ws_status_t add_values(uint64_t *sums, const uint64_t *values, size_t count) {
  uint64_t bits = 0;
  for (size_t i = 0; i < count; i++) {
    sums[i] += values[i];
    bits |= sums[i] | values[i];
  }
  return bits > INT64_MAX ? ws_error("a count is larger than 2^63 - 1") : WS_OK;
}

static ws_status_t add_instance(sum_t *sum, const ws_counters_t *instance) {
  ws_counters_t *total = &sum->counters;
  if (instance->hash != total->hash || instance->code_hash != total->code_hash ||
      instance->code_offset != total->code_offset ||
      instance->imported_function_count != total->imported_function_count ||
      instance->first_calls.count != total->first_calls.count ||
      instance->calls.count != total->calls.count ||
      instance->blocks.count != total->blocks.count) {
    return ws_error("its counters do not fit %s", sum->binary->path);
  }
  for (size_t i = 0; i < total->first_calls.count; i++) {
    uint32_t rank = instance->first_calls.items[i], *least = &total->first_calls.items[i];
    if (rank && (*least == 0 || rank < *least)) *least = rank;
  }
  WS_TRY(add_values(total->calls.items, instance->calls.items, total->calls.count));
  WS_TRY(add_values(total->blocks.items, instance->blocks.items, total->blocks.count));
  WS_TRY(ws_context_sum_add(&sum->contexts, &instance->contexts));
  if (instance->is_inconsistent) total->is_inconsistent = true;
  if (instance->shares_memory) total->shares_memory = true;
  sum->instance_count++;
  return WS_OK;
}

static ws_status_t write_function(sum_t *sum, uint32_t defined, ws_writer_t *functions) {
  const ws_counters_t *counters = &sum->counters;
  ws_counts_t counts = {.first_call = counters->first_calls.items[defined],
                        .calls = counters->calls.count ? counters->calls.items[defined] : 0};
  ws_arena_t arena = {0};
  ws_status_t status = WS_OK;
  if (sum->plan) {
    status = ws_block_plan_solve(sum->plan, defined, counters->blocks.items, &arena, &counts);
  }
  if (!status) {
    ws_counts_chunk_add(functions, counters->kind, &counts, sum->binary->module.code_offset);
  }
  ws_arena_release(&arena);
  return status;
}

// The chunk's head says what only solving finds out, so the functions are written aside first.
static ws_status_t write_counts(sum_t *sum, uint32_t module, bool cut_short, ws_writer_t *chunks) {
  ws_binary_t *binary = sum->binary;
  ws_counted_t counted = {
      .kind = sum->counters.kind,
      .blocks_inexact =
          sum->counters.is_inconsistent || (cut_short && sum->counters.kind >= WS_COUNT_BLOCKS),
      .may_be_too_high =
          sum->counters.kind >= WS_COUNT_BLOCKS && sum->counters.placement_version < 2,
      .shares_memory = sum->counters.shares_memory,
      .instance_count = sum->instance_count,
      .split_hash = binary->hash == sum->counters.hash ? ws_binary_split_hash(binary) : 0};
  ws_writer_t functions = {0};
  ws_status_t status = WS_OK;
  for (uint32_t i = 0; i < binary->module.bodies.count && !status; i++) {
    status = write_function(sum, i, &functions);
  }
  if (sum->plan) {
    counted.blocks_inexact |= ws_block_plan_found_trap(sum->plan, sum->counters.blocks.items);
  }
  if (!status) status = ws_writer_status(&functions);
  size_t start = ws_counts_chunk_begin(chunks, module, &counted, binary->module.bodies.count);
  ws_write_bytes(chunks, ws_writer_bytes(&functions));
  if (counted.kind == WS_COUNT_STACKS) ws_contexts_write(chunks, &sum->contexts.list);
  ws_chunk_end(chunks, start);
  ws_writer_release(&functions);
  return status ? status : ws_writer_status(chunks);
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
        "collected data does not hold its module: pass the original, as it was before "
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
      "(it defines %zu functions; XXH3 %016" PRIx64 ")",
      modules.items[0]->path, modules.count > 1 ? " and the other modules" : "",
      counters->first_calls.count, counters->hash);
}

static ws_status_t find_module(ws_binaries_t modules, const ws_counters_t *counters,
                               ws_binary_t **out_binary) {
  ws_profile_module_t wanted = {.code_hash = counters->code_hash,
                                .imported_function_count = counters->imported_function_count,
                                .defined_function_count = (uint32_t)counters->first_calls.count};
  size_t best = modules.count;
  for (size_t i = 0; i < modules.count; i++) {
    if (!ws_has_same_code(&wanted, modules.items[i])) continue;
    if (best == modules.count || modules.items[i]->hash == counters->hash) best = i;
  }
  if (best == modules.count) return module_is_missing(modules, counters);
  *out_binary = modules.items[best];
  if (counters->kind != WS_COUNT_BLOCKS || (*out_binary)->hash == counters->hash) return WS_OK;
  // Placement also follows from types, tables and exports, in which twins may differ.
  return ws_error(
      "%s has the same code, but block counters need the very file that was instrumented: pass "
      "that too with --module",
      (*out_binary)->path);
}

static ws_status_t add_to_its_sum(sums_t *sums, const ws_counters_t *instance,
                                  ws_profile_module_t *out_module) {
  const uint64_t key[] = {instance->hash, instance->placement_version};
  uint32_t id = ws_key_set_find(&sums->keys, key, sizeof key);
  if (id == WS_NONE) {
    sum_t sum = {0};
    WS_TRY(find_module(sums->modules, instance, &sum.binary));
    WS_TRY(WS_PUSH(&sums->all, sum));
    WS_TRY(ws_key_set_add(&sums->keys, key, sizeof key, &id));
    WS_TRY(start_sum(&sums->all.items[id], instance));
  }
  sum_t *sum = &sums->all.items[id];
  *out_module = module_of(sum);
  // The loader refuses another kind, and knows which file had the first.
  return instance->kind == sum->counters.kind ? add_instance(sum, instance) : WS_OK;
}

static ws_status_t decode(void *context, ws_reader_t *payload, ws_profile_module_t *out_module,
                          ws_count_kind_t *out_kind) {
  ws_counters_t instance = {0};
  ws_status_t status = ws_counters_read(payload, &instance);
  if (!status) status = add_to_its_sum(context, &instance, out_module);
  *out_kind = instance.kind;
  ws_counters_release(&instance);
  return status;
}

static ws_status_t solve(void *context, ws_writer_t *chunks) {
  sums_t *sums = context;
  ws_chunk_write_header(chunks);
  for (uint32_t id = 0; id < sums->all.count; id++) {
    ws_describe_module(&(ws_subject_t){.id = id, .module = module_of(&sums->all.items[id])},
                       chunks);
    WS_TRY(write_counts(&sums->all.items[id], id, false, chunks));
  }
  return WS_OK;
}

ws_status_t ws_counter_decoder_create(ws_binaries_t modules, ws_counter_decoder_t *out_decoder) {
  sums_t *sums = calloc(1, sizeof *sums);
  *out_decoder = (ws_counter_decoder_t){sums, decode, solve};
  if (!sums) return ws_out_of_memory();
  sums->modules = modules;
  return WS_OK;
}

void ws_counter_decoder_release(ws_counter_decoder_t *decoder) {
  sums_t *sums = decoder->context;
  *decoder = (ws_counter_decoder_t){0};
  if (!sums) return;
  for (size_t i = 0; i < sums->all.count; i++) release_sum(&sums->all.items[i]);
  WS_RELEASE(&sums->all);
  ws_key_set_release(&sums->keys);
  free(sums);
}

static ws_status_t add_stream(sum_t *sum, ws_stream_t *stream) {
  for (;;) {
    ws_chunk_t chunk;
    WS_TRY(ws_stream_next(stream, &chunk));
    if (chunk.event == WS_STREAM_END) return WS_OK;
    if (chunk.event == WS_STREAM_CUT) return ws_error("%s: its counters are cut off", stream->path);
    if (chunk.type != WS_CHUNK_COUNTERS) continue;
    ws_counters_t instance = {0};
    ws_status_t status = ws_counters_read(&chunk.payload, &instance);
    if (!status) status = add_instance(sum, &instance);
    ws_counters_release(&instance);
    WS_TRY(ws_status_prefix(status, "%s", stream->path));
  }
}

static ws_status_t add_collected_data(sum_t *sum, ws_bytes_t data) {
  ws_writer_t copy = {0};
  ws_counters_copy(data, &copy);
  ws_status_t status = ws_writer_status(&copy);
  ws_stream_t stream = ws_stream_of(sum->binary->path, &copy);
  if (!status) status = add_stream(sum, &stream);
  ws_stream_close(&stream);
  return status;
}

ws_status_t ws_record_counts(ws_recorder_t *recorder, uint32_t recorded_module, ws_binary_t *binary,
                             ws_count_kind_t kind, const ws_bytes_t *parts, size_t part_count,
                             uint64_t instance_count, bool cut_short) {
  sum_t sum = {.binary = binary};
  ws_counters_t like = {.kind = kind,
                        .placement_version = kind >= WS_COUNT_BLOCKS ? WS_PLACEMENT_VERSION : 0,
                        .hash = binary->hash,
                        .code_hash = binary->code_hash,
                        .code_offset = binary->module.code_offset,
                        .imported_function_count = binary->module.imported_function_count};
  ws_writer_t chunk = {0};
  ws_status_t status = start_sum(&sum, &like);
  for (size_t i = 0; i < part_count && !status; i++) {
    status = add_collected_data(&sum, parts[i]);
  }
  sum.instance_count = instance_count;
  if (!status) status = write_counts(&sum, recorded_module, cut_short, &chunk);
  if (!status) status = ws_recorder_add_counts(recorder, recorded_module, &chunk);
  ws_writer_release(&chunk);
  release_sum(&sum);
  return status;
}
