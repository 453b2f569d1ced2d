// The chunks of counted runs, and of IREE's dispatches.
#include "recording/reader.h"

static ws_status_t read_blocks(ws_file_reader_t *file, ws_reader_t *reader, uint32_t section_offset,
                               ws_counts_t *counts) {
  uint32_t offset = ws_read_step(reader, section_offset, WS_MODULE_SIZE_LIMIT), end = offset;
  counts->block_count = ws_read_count(reader, 2);
  WS_TRY(WS_RESERVE(&file->blocks, counts->block_count));
  counts->blocks = file->blocks.items;
  for (size_t i = 0; i < counts->block_count; i++) {
    counts->blocks[i].offset = end;
    counts->blocks[i].end = end = ws_read_step(reader, end, WS_MODULE_SIZE_LIMIT);
    counts->blocks[i].count = ws_read_u64(reader);
  }
  counts->branch_count = ws_read_count(reader, 3);
  WS_TRY(WS_RESERVE(&file->branches, counts->branch_count));
  counts->branches = file->branches.items;
  for (size_t i = 0; i < counts->branch_count; i++) {
    ws_branch_count_t *branch = &counts->branches[i];
    branch->offset = offset = ws_read_step(reader, offset, end);
    branch->arm = ws_read_u32(reader);
    if (offset == end || (i > 0 && offset == branch[-1].offset && branch->arm <= branch[-1].arm)) {
      ws_reader_fail(reader, "a branch is out of place");
    }
    branch->count = ws_read_u64(reader);
  }
  return WS_OK;
}

static ws_status_t read_contexts(ws_reader_t *reader, uint32_t version, uint32_t function_count,
                                 ws_context_list_t *list) {
  enum { FIELD_COUNT = 5 };
  for (uint32_t left = ws_read_count(reader, FIELD_COUNT); left > 0; left--) {
    size_t offset = ws_reader_offset(reader);
    ws_context_t context = {.parent = ws_context_number(ws_read_u32(reader), version)};
    context.function = ws_read_u32(reader);
    uint32_t flags = ws_read_u32(reader);
    context.flags = flags & ~(uint32_t)WS_CONTEXT_HAS_SITE;
    if (flags & WS_CONTEXT_HAS_SITE) context.site = ws_read_u32(reader);
    context.calls = ws_read_u64(reader);
    context.instructions = ws_read_u64(reader);
    ws_context_check(reader, offset, list, context, function_count);
    WS_TRY(ws_reader_status(reader));
    WS_TRY(WS_PUSH(list, context));
  }
  return WS_OK;
}

static ws_status_t read_functions(ws_file_reader_t *file, ws_reader_t *reader,
                                  ws_module_counts_t *sum) {
  uint32_t section_offset = file->profile->modules.items[sum->module].code_offset;
  for (size_t i = 0; i < sum->functions.count; i++) {
    ws_counts_t counts = {.first_call = ws_read_u32(reader)};
    if (sum->kind == WS_COUNT_CALLS || sum->kind == WS_COUNT_BLOCKS) {
      counts.calls = ws_read_u64(reader);
    }
    if (ws_has_blocks(sum->kind)) WS_TRY(read_blocks(file, reader, section_offset, &counts));
    WS_TRY(ws_reader_status(reader));
    WS_TRY(ws_counts_add(&sum->functions.items[i], &counts, &file->profile->arena));
    if (sum->kind == WS_COUNT_COVERAGE) ws_counts_flatten(&sum->functions.items[i]);
  }
  if (sum->kind != WS_COUNT_STACKS) return WS_OK;
  ws_context_list_t list = {0};
  ws_status_t status =
      read_contexts(reader, file->chunk->version, (uint32_t)sum->functions.count, &list);
  if (!status) status = ws_context_sum_place(&sum->contexts, &list, &file->part.contexts);
  WS_RELEASE(&list);
  return status;
}

static ws_status_t read_heap_stacks(ws_file_reader_t *file, ws_reader_t *reader,
                                    uint32_t function_count, ws_heap_t *heap) {
  enum { LEAST_SIZE = 4 + WS_HEAP_COUNT_KINDS };
  heap->traits = ws_read_id(reader, WS_HEAP_TRAITS + 1);
  WS_TRY(WS_RESIZE(&heap->stacks, ws_read_count(reader, LEAST_SIZE)));
  for (uint32_t i = 0; i < heap->stacks.count && !reader->error; i++) {
    ws_heap_stack_t *stack = &heap->stacks.items[i];
    uint32_t distance = ws_read_id(reader, i + 1);
    stack->parent = distance ? i - distance : WS_NONE;
    stack->kind = ws_read_id(reader, WS_FUNCTION_MARKER + 1);
    if (stack->kind == WS_FUNCTION_GUEST) {
      stack->function = ws_read_id(reader, function_count);
      stack->site = ws_read_u32(reader);
    } else {
      WS_TRY(ws_read_optional_text(file, reader, &stack->name));
      if (!stack->name) ws_reader_fail(reader, "a frame without a name");
    }
    for (size_t kind = 0; kind < WS_HEAP_COUNT_KINDS; kind++) {
      stack->counts[kind] = ws_read_u64(reader);
    }
    stack->peak = ws_read_u64(reader);
  }
  return ws_reader_status(reader);
}

// Its stacks are numbered as contexts are, for the laps that follow.
static ws_status_t read_heap(ws_file_reader_t *file, ws_reader_t *reader, ws_module_counts_t *sum) {
  ws_context_numbers_t *numbers = &file->part.contexts;
  ws_heap_t heap = {0};
  ws_status_t status = read_heap_stacks(
      file, reader, file->profile->modules.items[sum->module].defined_function_count, &heap);
  if (!status) status = WS_RESIZE(numbers, WS_FIRST_CONTEXT + heap.stacks.count);
  if (!status) {
    status = ws_recording_add_heap(file->recording, sum, &heap, numbers->items + WS_FIRST_CONTEXT);
  }
  for (size_t i = 0; !status && i < heap.stacks.count; i++) {
    numbers->items[WS_FIRST_CONTEXT + i] += WS_FIRST_CONTEXT;
  }
  WS_RELEASE(&heap.stacks);
  return status;
}

ws_status_t ws_read_counts_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_module_counts_t counts = {.module = ws_read_module_id(file, reader)}, *sum;
  size_t offset = ws_reader_offset(reader);
  counts.kind = ws_read_u32(reader);
  if (counts.kind == WS_COUNT_NONE || counts.kind >= WS_COUNT_KIND_LIMIT) {
    ws_reader_fail_at(reader, offset, "a kind of counting that this wasmscope does not know");
  }
  uint32_t flags = ws_read_u32(reader);
  counts.is_inexact = flags & WS_COUNTS_INEXACT && counts.kind >= WS_COUNT_BLOCKS;
  counts.shares_memory = flags & WS_COUNTS_SHARE_MEMORY;
  counts.may_be_too_high = flags & WS_COUNTS_MAY_BE_TOO_HIGH || file->chunk->version == 1;
  counts.instance_count = ws_read_u64(reader);
  counts.split_hash = ws_read_fixed(reader, sizeof counts.split_hash);
  offset = ws_reader_offset(reader);
  uint32_t function_count = ws_read_count(reader, 1);
  WS_TRY(ws_reader_status(reader));
  bool is_heap = counts.kind == WS_COUNT_HEAP;
  if (function_count !=
      (is_heap ? 0 : file->profile->modules.items[counts.module].defined_function_count)) {
    ws_reader_fail_at(reader, offset, "the module has another number of functions");
    return WS_OK;
  }
  ws_part_measures(&file->part, ws_count_kind_names[counts.kind]);
  WS_TRY(ws_recording_add_counts(file->recording, &counts, &sum));
  file->part.last_counts = (size_t)(sum - file->recording->counts.items) + 1;
  return is_heap ? read_heap(file, reader, sum) : read_functions(file, reader, sum);
}

static ws_gain_t read_gain(const ws_part_t *part, ws_reader_t *reader,
                           const ws_module_counts_t *sum, uint32_t *inout_owner) {
  bool is_context = sum->kind >= WS_COUNT_STACKS;
  size_t offset = ws_reader_offset(reader);
  ws_gain_t gain = {.owner = *inout_owner = ws_read_step(reader, *inout_owner, INT32_MAX)};
  gain.item = ws_read_u32(reader);
  gain.amount = ws_read_u64(reader);
  if (is_context) {
    size_t number = (size_t)gain.owner + WS_FIRST_CONTEXT;
    gain.owner =
        number < part->contexts.count ? part->contexts.items[number] - WS_FIRST_CONTEXT : WS_NONE;
  }
  if (!ws_counts_item(sum, gain)) ws_reader_fail_at(reader, offset, "a gain of no count");
  return gain;
}

ws_status_t ws_read_laps_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  if (!file->part.last_counts) return ws_error("no counts come before it");
  ws_module_counts_t *sum = &file->recording->counts.items[file->part.last_counts - 1];
  ws_profile_t *profile = file->profile;
  uint32_t run;
  WS_TRY(ws_profile_add_run(profile, (ws_run_t){.method = ws_count_kind_names[sum->kind]}, &run));
  for (uint32_t left = ws_read_count(reader, 3); left > 0 && !reader->error; left--) {
    ws_lap_t lap = {.time = profile->runs.items[run].next_start};
    ws_add_up(reader, &lap.time, ws_read_u64(reader));
    uint32_t thread = ws_read_id(reader, file->part.threads.count), owner = 0;
    lap.gain_count = ws_read_count(reader, 3);
    for (size_t i = 0; i < lap.gain_count && !reader->error; i++) {
      ws_gain_t gain = read_gain(&file->part, reader, sum, &owner);
      if (profile->keeps_timeline) WS_TRY(WS_PUSH(&sum->laps.gains, gain));
    }
    if (reader->error || !profile->keeps_timeline) continue;
    lap.thread = file->part.threads.items[thread];
    WS_TRY(WS_PUSH(&sum->laps.items, lap));
  }
  return WS_OK;
}

ws_status_t ws_read_counters_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_counter_reader_t counters = file->recording->counters;
  if (!counters.read) return ws_error("a counters file, where a recording was expected");
  ws_count_kind_t kind;
  WS_TRY(counters.read(counters.context, file->recording, reader, &kind));
  ws_part_measures(&file->part, ws_count_kind_names[kind]);
  return WS_OK;
}

ws_status_t ws_read_opaque_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  const char *name;
  WS_TRY(ws_read_text(file, reader, &name));
  ws_read_sized(reader);
  if (!name[0]) name = "A module";
  if (!file->recording->opaque_module) file->recording->opaque_module = name;
  return ws_profile_add_note(file->profile,
                             "%s gave bytes in a format of its own, which are not shown.", name);
}

ws_status_t ws_read_trap_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  (void)reader;
  file->recording->has_trapped = true;
  return WS_OK;
}

static ws_status_t read_dispatches(ws_reader_t *reader, uint32_t function_count,
                                   ws_dispatches_t *dispatches) {
  dispatches->read_bytes = ws_read_u64(reader);
  dispatches->lost_bytes = ws_read_u64(reader);
  for (size_t kind = WS_LOADS; kind < WS_WORK_KIND_COUNT; kind++) {
    dispatches->without_site.of[kind] = ws_read_u64(reader);
  }
  WS_TRY(
      WS_RESIZE(&dispatches->sites, ws_read_count(reader, 1 + WS_AXIS_COUNT + WS_WORK_KIND_COUNT)));
  uint64_t by_site = 0, by_processor = 0;
  for (size_t i = 0; i < dispatches->sites.count; i++) {
    ws_site_t *site = &dispatches->sites.items[i];
    site->function = ws_read_id(reader, function_count);
    for (size_t axis = 0; axis < WS_AXIS_COUNT; axis++)
      site->grid.along[axis] = ws_read_u32(reader);
    for (size_t kind = 0; kind < WS_WORK_KIND_COUNT; kind++)
      site->work.of[kind] = ws_read_u64(reader);
    ws_add_up(reader, &by_site, site->work.of[WS_WORKGROUPS]);
  }
  for (uint32_t count = ws_read_count(reader, 2); count > 0 && !reader->error; count--) {
    ws_processor_t processor = {.id = ws_read_u32(reader)};
    processor.workgroups = ws_read_u64(reader);
    ws_add_up(reader, &by_processor, processor.workgroups);
    WS_TRY(ws_dispatches_add_processor(dispatches, processor));
  }
  if (by_site != by_processor)
    ws_reader_fail(reader, "its processors and sites do not add up alike");
  return ws_reader_status(reader);
}

ws_status_t ws_read_dispatches_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  uint32_t id = ws_read_module_id(file, reader);
  WS_TRY(ws_reader_status(reader));
  const ws_profile_module_t *module = &file->profile->modules.items[id];
  if (module->imported_function_count) {
    ws_reader_fail(reader, "a module with dispatches has no imports");
  }
  ws_part_measures(&file->part, WS_DISPATCH_METHOD);
  ws_dispatches_t dispatches = {0};
  ws_status_t status = read_dispatches(reader, module->defined_function_count, &dispatches);
  if (!status) status = ws_recording_add_dispatches(file->recording, id, &dispatches);
  ws_dispatches_release(&dispatches);
  return status;
}
