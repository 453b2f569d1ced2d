// The chunks of counted runs. Counts of one function add up item by item.
#include "recording/loader.h"

static const char *const measures[] = {[WS_COUNT_NONE] = "samples",
                                       [WS_COUNT_ORDER] = "first-call order",
                                       [WS_COUNT_CALLS] = "call counts",
                                       [WS_COUNT_BLOCKS] = "block counts",
                                       [WS_COUNT_STACKS] = "counted stacks"};
static const char other_blocks[] = "it contradicts earlier counts of the same function";

ws_status_t ws_loader_measured(ws_loader_t *loader, ws_count_kind_t kind) {
  if (ws_has_dispatches(loader->profile)) {
    return ws_error("it holds %s, which cannot be added to the workgroups of %s", measures[kind],
                    loader->measured_in);
  }
  if (!loader->measured_in) {
    loader->measured_in = loader->path;
    loader->profile->counted = kind;
  }
  if (kind == loader->profile->counted) return WS_OK;
  return ws_error("it holds %s, which cannot be added to the %s %s %s", measures[kind],
                  measures[loader->profile->counted],
                  loader->measured_in == loader->path ? "earlier in" : "of",
                  loader->measured_in == loader->path ? "the same file" : loader->measured_in);
}

// `*inout_offset` goes from the start of the first block to the end of the last.
static ws_status_t read_blocks(ws_arena_t *arena, ws_reader_t *reader, ws_counts_t *counts,
                               bool is_first, uint32_t *inout_offset) {
  uint32_t count = ws_read_count(reader, 2);
  if (is_first) {
    counts->blocks = ws_arena_array(arena, count, sizeof *counts->blocks);
    if (!counts->blocks) return ws_out_of_memory();
    counts->block_count = count;
  }
  if (count != counts->block_count) ws_reader_fail(reader, other_blocks);
  for (uint32_t i = 0; i < count && !reader->error; i++) {
    ws_block_count_t *block = &counts->blocks[i];
    uint32_t end = ws_read_step(reader, *inout_offset, WS_MODULE_SIZE_LIMIT);
    if (is_first) *block = (ws_block_count_t){*inout_offset, end, 0};
    if (block->offset != *inout_offset || block->end != end) ws_reader_fail(reader, other_blocks);
    ws_add_up(reader, &block->count, ws_read_u64(reader));
    *inout_offset = end;
  }
  return WS_OK;
}

static ws_status_t read_branches(ws_arena_t *arena, ws_reader_t *reader, ws_counts_t *counts,
                                 bool is_first, uint32_t offset, uint32_t end) {
  uint32_t count = ws_read_count(reader, 3);
  if (is_first && count) {
    counts->branches = ws_arena_array(arena, count, sizeof *counts->branches);
    if (!counts->branches) return ws_out_of_memory();
    counts->branch_count = count;
  }
  if (count != counts->branch_count) ws_reader_fail(reader, other_blocks);
  for (uint32_t i = 0; i < count && !reader->error; i++) {
    ws_branch_count_t *branch = &counts->branches[i];
    offset = ws_read_step(reader, offset, end);
    uint32_t arm = ws_read_u32(reader);
    if (offset == end || (i > 0 && offset == branch[-1].offset && arm <= branch[-1].arm)) {
      ws_reader_fail(reader, "a branch is out of place");
    }
    if (is_first) *branch = (ws_branch_count_t){offset, arm, 0};
    if (branch->offset != offset || branch->arm != arm) ws_reader_fail(reader, other_blocks);
    ws_add_up(reader, &branch->count, ws_read_u64(reader));
  }
  return WS_OK;
}

static ws_status_t read_function(ws_profile_t *profile, ws_reader_t *reader,
                                 ws_function_t *function, bool is_first) {
  ws_counts_t *counts = &function->counts;
  uint32_t rank = ws_read_u32(reader);
  if (rank && (counts->first_call == 0 || rank < counts->first_call)) counts->first_call = rank;
  if (profile->counted == WS_COUNT_ORDER || profile->counted == WS_COUNT_STACKS) return WS_OK;
  ws_add_up(reader, &counts->calls, ws_read_u64(reader));
  if (profile->counted == WS_COUNT_CALLS) return WS_OK;
  uint32_t section_offset = profile->modules.items[function->module].code_offset;
  uint32_t start = ws_read_step(reader, section_offset, WS_MODULE_SIZE_LIMIT);
  uint32_t end = start;
  WS_TRY(read_blocks(&profile->arena, reader, counts, is_first, &end));
  return read_branches(&profile->arena, reader, counts, is_first, start, end);
}

static ws_status_t read_functions(ws_profile_t *profile, ws_reader_t *reader, uint32_t module_id,
                                  bool is_first) {
  const ws_profile_module_t *module = &profile->modules.items[module_id];
  size_t offset = ws_reader_offset(reader);
  if (ws_read_count(reader, 1) != module->defined_function_count) {
    ws_reader_fail_at(reader, offset, "the module has another number of functions");
  }
  ws_function_t function = {.kind = WS_FUNCTION_GUEST, .module = module_id, .name = ""};
  for (uint32_t i = 0; i < module->defined_function_count && !reader->error; i++) {
    function.index = module->imported_function_count + i;
    uint32_t id;
    WS_TRY(ws_profile_add_function(profile, function, &id));
    WS_TRY(read_function(profile, reader, &profile->functions.items[id], is_first));
  }
  return WS_OK;
}

static ws_status_t read_contexts(ws_loader_t *loader, ws_reader_t *reader, uint32_t module) {
  ws_context_list_t list = {0};
  ws_status_t status =
      ws_contexts_read(reader, loader->chunk_version,
                       loader->profile->modules.items[module].defined_function_count, &list);
  if (!status) status = ws_context_sum_add(&loader->contexts.items[module], &list);
  WS_RELEASE(&list);
  return status;
}

ws_status_t ws_load_counts_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  uint32_t module = ws_read_id(reader, loader->part.modules.count);
  size_t offset = ws_reader_offset(reader);
  uint32_t kind = ws_read_u32(reader);
  if (kind == WS_COUNT_NONE || kind > WS_COUNT_STACKS) {
    ws_reader_fail_at(reader, offset, "a kind of counting that this wasmscope does not know");
  }
  WS_TRY(ws_reader_status(reader));
  WS_TRY(ws_loader_measured(loader, (ws_count_kind_t)kind));
  ws_profile_t *profile = loader->profile;
  module = loader->part.modules.items[module];
  WS_TRY(WS_RESIZE(&loader->counted, profile->modules.count));
  WS_TRY(WS_RESIZE(&loader->contexts, profile->modules.count));
  ws_counted_t *counted = &loader->counted.items[module];
  bool is_first = counted->kind == WS_COUNT_NONE;
  counted->kind = (ws_count_kind_t)kind;
  uint32_t flags = ws_read_u32(reader);
  if (flags & WS_COUNTS_INEXACT) counted->blocks_inexact = true;
  if (flags & WS_COUNTS_MAY_BE_TOO_HIGH || loader->chunk_version == 1) {
    counted->may_be_too_high = true;
  }
  if (flags & WS_COUNTS_SHARE_MEMORY) counted->shares_memory = true;
  ws_add_up(reader, &counted->instance_count, ws_read_u64(reader));
  uint64_t split_hash = ws_read_fixed(reader, sizeof split_hash);
  if (split_hash) counted->split_hash = profile->modules.items[module].split_hash = split_hash;
  WS_TRY(read_functions(profile, reader, module, is_first));
  return kind == WS_COUNT_STACKS ? read_contexts(loader, reader, module) : WS_OK;
}

ws_status_t ws_load_counters_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  ws_counter_decoder_t decoder = loader->options->decoder;
  if (!decoder.add) return ws_error("collected data, where a recording was expected");
  size_t offset = ws_reader_offset(reader);
  ws_profile_module_t module;
  ws_count_kind_t kind;
  uint32_t id;
  WS_TRY(decoder.add(decoder.context, reader, &module, &kind));
  WS_TRY(ws_loader_measured(loader, kind));
  return ws_loader_add_module(loader, reader, offset, module, &id);
}

ws_status_t ws_load_opaque_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  const char *name;
  WS_TRY(ws_loader_text(loader, reader, &name));
  ws_read_sized(reader);
  if (!name[0]) name = "A module";
  if (!loader->opaque_module) loader->opaque_module = name;
  return ws_profile_add_note(
      loader->profile, "%s handed over bytes in a format of its own, which are not shown.", name);
}

ws_status_t ws_load_trap_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  (void)reader;
  loader->trapped = true;
  return WS_OK;
}
