#include "recording/writer.h"

// A reader holds about one chunk at a time.
enum { BATCH_SIZE = 64 * 1024 };

typedef struct ws_thread_samples_t {
  ws_writer_t items;
  uint64_t count;
  uint64_t time;              // Of the last sample.
  WS_VECTOR(uint32_t) stack;  // Of the last sample in `items`.
} thread_samples_t;

// False, and remembered, if memory ran out.
static bool succeeds(ws_chunk_writer_t *writer, ws_status_t status) {
  if (status) writer->chunks.failed = true;
  wasmscope_status_destroy(status);
  return !status;
}

#define PUT_NUMBERS(writer, ...)                        \
  do {                                                  \
    const uint64_t numbers[] = {__VA_ARGS__};           \
    put_numbers(writer, numbers, WS_COUNT_OF(numbers)); \
  } while (0)

static void put_numbers(ws_writer_t *writer, const uint64_t *numbers, size_t count) {
  for (size_t i = 0; i < count; i++) ws_write_uleb(writer, numbers[i]);
}

static uint64_t optional(uint32_t value) {
  return value == WS_NONE ? 0 : value + 1;
}

// NULL is written as empty text.
static void put_text(ws_writer_t *writer, const char *text) {
  ws_write_sized(writer, ws_bytes_of(text ? text : ""));
}

void ws_write_ticket(ws_writer_t *chunks, uint64_t number, bool is_awaited) {
  const ws_chunk_info_t *info = &ws_chunk_info[WS_CHUNK_TICKET];
  size_t start = ws_chunk_begin(chunks, ws_bytes_of(info->tag), info->version);
  PUT_NUMBERS(chunks, number, is_awaited);
  ws_chunk_end(chunks, start);
}

void ws_write_chunk_copy(ws_writer_t *chunks, ws_bytes_t tag, uint32_t version,
                         ws_bytes_t payload) {
  size_t start = ws_chunk_begin(chunks, tag, version);
  ws_write_bytes(chunks, payload);
  ws_chunk_end(chunks, start);
}

static size_t begin(ws_chunk_writer_t *writer, ws_chunk_type_t type) {
  const ws_chunk_info_t *info = &ws_chunk_info[type];
  return ws_chunk_begin(&writer->chunks, ws_bytes_of(info->tag), info->version);
}

// Ends a chunk with what was gathered in `items`, and empties that.
static void end_with(ws_chunk_writer_t *writer, size_t start, ws_writer_t *items) {
  ws_write_bytes(&writer->chunks, ws_writer_bytes(items));
  writer->chunks.failed |= items->failed;
  items->size = 0;
  ws_chunk_end(&writer->chunks, start);
}

// Makes a chunk of the writer's `payload`.
static void put_chunk(ws_chunk_writer_t *writer, ws_chunk_type_t type) {
  end_with(writer, begin(writer, type), &writer->payload);
}

// For a type with one item in each chunk.
static uint32_t put_id(ws_chunk_writer_t *writer, ws_chunk_type_t type) {
  ws_write_uleb(&writer->payload, writer->batches[type].first);
  return (uint32_t)writer->batches[type].first++;
}

static void close_batch(ws_chunk_writer_t *writer, ws_chunk_type_t type, ws_writer_t *items,
                        uint64_t *inout_count) {
  if (*inout_count == 0) return;
  size_t start = begin(writer, type);
  PUT_NUMBERS(&writer->chunks, writer->batches[type].first, *inout_count);
  end_with(writer, start, items);
  writer->batches[type].first += *inout_count;
  *inout_count = 0;
}

// In an order in which every item is defined before it is referred to.
static const ws_chunk_type_t batched_types[] = {WS_CHUNK_STRINGS, WS_CHUNK_POSITIONS,
                                                WS_CHUNK_NAMES,   WS_CHUNK_FRAMES,
                                                WS_CHUNK_STACKS,  WS_CHUNK_VALUES};

static void close_batches(ws_chunk_writer_t *writer) {
  for (size_t i = 0; i < WS_COUNT_OF(batched_types); i++) {
    ws_chunk_batch_t *batch = &writer->batches[batched_types[i]];
    close_batch(writer, batched_types[i], &batch->items, &batch->count);
  }
}

// Gives the id of the item that was just written to its batch.
static uint32_t end_item(ws_chunk_writer_t *writer, ws_chunk_type_t type) {
  ws_chunk_batch_t *batch = &writer->batches[type];
  uint32_t id = (uint32_t)(batch->first + batch->count++);
  if (batch->items.size >= BATCH_SIZE) close_batches(writer);
  return id;
}

static void close_samples(ws_chunk_writer_t *writer) {
  for (size_t i = 0; i < writer->busy_threads.count; i++) {
    uint32_t thread = writer->busy_threads.items[i];
    thread_samples_t *samples = &writer->samples.items[thread];
    if (thread != writer->thread) {
      ws_write_uleb(&writer->payload, writer->thread = thread);
      put_chunk(writer, WS_CHUNK_THREAD);
    }
    close_batch(writer, WS_CHUNK_SAMPLES, &samples->items, &samples->count);
    // Threads come and go, so none keeps memory between chunks.
    ws_writer_release(&samples->items);
    WS_RELEASE(&samples->stack);
  }
  writer->busy_threads.count = writer->sample_bytes = 0;
}

void ws_chunk_writer_flush(ws_chunk_writer_t *writer) {
  close_batches(writer);
  close_samples(writer);
  if (writer->lost == 0) return;
  ws_write_uleb(&writer->payload, writer->lost);
  put_chunk(writer, WS_CHUNK_LOST);
  writer->lost = 0;
}

size_t ws_chunk_writer_size(const ws_chunk_writer_t *writer) {
  size_t size = writer->chunks.size + writer->sample_bytes;
  for (size_t i = 0; i < WS_COUNT_OF(batched_types); i++) {
    size += writer->batches[batched_types[i]].items.size;
  }
  return size;
}

void ws_chunk_writer_release(ws_chunk_writer_t *writer) {
  ws_writer_release(&writer->chunks);
  for (size_t i = 0; i < WS_CHUNK_UNKNOWN; i++) ws_writer_release(&writer->batches[i].items);
  for (size_t i = 0; i < writer->samples.count; i++) {
    ws_writer_release(&writer->samples.items[i].items);
    WS_RELEASE(&writer->samples.items[i].stack);
  }
  WS_RELEASE(&writer->samples);
  WS_RELEASE(&writer->busy_threads);
  ws_key_set_release(&writer->strings);
  ws_key_set_release(&writer->positions);
  WS_RELEASE(&writer->chain);
  ws_writer_release(&writer->payload);
}

void ws_put_header(ws_chunk_writer_t *writer) {
  ws_write_bytes(&writer->payload,
                 (ws_bytes_t){(const uint8_t *)WS_CHUNK_MAGIC, sizeof WS_CHUNK_MAGIC});
  put_chunk(writer, WS_CHUNK_HEADER);
}

void ws_put_end(ws_chunk_writer_t *writer, const ws_run_t *run) {
  ws_chunk_writer_flush(writer);
  if (run->has_gaps) put_chunk(writer, WS_CHUNK_GAP);
  PUT_NUMBERS(&writer->payload, writer->batches[WS_CHUNK_SAMPLES].first, run->start_up_time,
              run->wall_time, run->cpu_time);
  put_text(&writer->payload, run->ending);
  put_chunk(writer, WS_CHUNK_END);
}

void ws_put_run(ws_chunk_writer_t *writer, uint32_t rate, const char *command) {
  ws_write_uleb(&writer->payload, rate);
  put_text(&writer->payload, command);
  put_chunk(writer, WS_CHUNK_RUN);
}

void ws_put_runs(ws_chunk_writer_t *writer, const ws_run_t *runs) {
  close_batches(writer);
  put_text(&writer->payload, runs->method);
  put_text(&writer->payload, runs->command);
  put_text(&writer->payload, runs->ending);
  PUT_NUMBERS(
      &writer->payload, runs->count, runs->start_up_time, runs->wall_time, runs->cpu_time,
      runs->lost_samples,
      (runs->is_cut_off ? WS_RUNS_ARE_CUT_OFF : 0U) | (runs->has_gaps ? WS_RUNS_HAVE_GAPS : 0U));
  put_chunk(writer, WS_CHUNK_RUNS);
}

uint32_t ws_put_metric(ws_chunk_writer_t *writer, const ws_metric_t *metric) {
  uint32_t id = put_id(writer, WS_CHUNK_METRIC);
  put_text(&writer->payload, metric->name);
  put_text(&writer->payload, metric->unit);
  put_text(&writer->payload, metric->method);
  put_text(&writer->payload, metric->includes);
  PUT_NUMBERS(&writer->payload, metric->aggregation, metric->resolution, metric->accuracy,
              metric->rate,
              (metric->has_stacks ? WS_METRIC_HAS_STACKS : 0U) |
                  (metric->is_complete ? WS_METRIC_IS_COMPLETE : 0U) |
                  (metric->counts_faults ? WS_METRIC_COUNTS_FAULTS : 0U));
  put_chunk(writer, WS_CHUNK_METRIC);
  return id;
}

uint32_t ws_put_thread(ws_chunk_writer_t *writer, const ws_thread_t *thread) {
  writer->thread = (uint32_t)++writer->batches[WS_CHUNK_THREAD].first;
  PUT_NUMBERS(&writer->payload, writer->thread, thread->process_number, thread->number);
  put_text(&writer->payload, thread->process);
  put_text(&writer->payload, thread->name);
  put_chunk(writer, WS_CHUNK_THREAD);
  return writer->thread;
}

uint32_t ws_put_module(ws_chunk_writer_t *writer, const ws_profile_module_t *module) {
  uint32_t id = put_id(writer, WS_CHUNK_MODULE);
  ws_write_fixed(&writer->payload, module->hash, sizeof module->hash);
  ws_write_fixed(&writer->payload, module->code_hash, sizeof module->code_hash);
  PUT_NUMBERS(&writer->payload, module->code_offset, module->imported_function_count,
              module->defined_function_count);
  put_text(&writer->payload, module->name);
  // The recording may be read from another folder.
  char *absolute = module->path ? realpath(module->path, NULL) : NULL;
  put_text(&writer->payload,
           absolute || !module->path || module->path[0] != '/' ? absolute : module->path);
  free(absolute);
  put_chunk(writer, WS_CHUNK_MODULE);
  return id;
}

uint32_t ws_put_function(ws_chunk_writer_t *writer, const ws_function_t *function,
                         const ws_native_code_t *body) {
  static const ws_native_code_t no_body = {0};
  ws_writer_t *payload = &writer->payload;
  uint32_t id = put_id(writer, WS_CHUNK_FUNCTION);
  ws_write_uleb(payload, function->kind);
  if (function->kind == WS_FUNCTION_GUEST) {
    PUT_NUMBERS(payload, function->module, function->index);
  } else {
    put_text(payload, function->name);
  }
  if (function->kind == WS_FUNCTION_FOREIGN) put_text(payload, function->origin);
  if (function->kind == WS_FUNCTION_GUEST || function->kind == WS_FUNCTION_FOREIGN) {
    if (!body) body = &no_body;
    ws_write_uleb(payload, body->isa);
    ws_write_sized(payload, body->bytes);
    ws_write_uleb(payload, body->row_count);
    for (size_t i = 0; i < body->row_count; i++) {
      const ws_address_row_t *row = &body->rows[i];
      PUT_NUMBERS(payload, row->native_offset - (i ? row[-1].native_offset : 0),
                  optional(row->offset));
    }
    put_text(payload, body->label);
  }
  put_chunk(writer, WS_CHUNK_FUNCTION);
  return id;
}

uint32_t ws_put_frame(ws_chunk_writer_t *writer, uint32_t function, uint32_t offset,
                      uint32_t native_offset) {
  PUT_NUMBERS(&writer->batches[WS_CHUNK_FRAMES].items, function, optional(offset),
              optional(native_offset));
  return end_item(writer, WS_CHUNK_FRAMES);
}

void ws_put_sample(ws_chunk_writer_t *writer, const ws_sample_t *sample) {
  if (sample->thread >= writer->samples.count &&
      !succeeds(writer, WS_RESIZE(&writer->samples, sample->thread + 1))) {
    return;
  }
  thread_samples_t *samples = &writer->samples.items[sample->thread];
  // Times rise within a chunk, and a sample that waited for its names must keep its own.
  if (samples->count && sample->time < samples->time) ws_chunk_writer_flush(writer);
  if (!succeeds(writer, WS_RESERVE(&samples->stack, sample->depth))) return;
  if (!samples->count && !succeeds(writer, WS_PUSH(&writer->busy_threads, sample->thread))) return;
  size_t kept = 0, size = samples->items.size;
  while (kept < sample->depth && kept < samples->stack.count &&
         samples->stack.items[kept] == sample->frames[kept]) {
    kept++;
  }
  uint64_t time_before = samples->count++ ? samples->time : 0;
  samples->time = sample->time;
  PUT_NUMBERS(&samples->items, samples->time - time_before, sample->running, sample->waiting, kept,
              sample->depth - kept);
  for (size_t i = kept; i < sample->depth; i++) {
    ws_write_uleb(&samples->items, samples->stack.items[i] = sample->frames[i]);
  }
  samples->stack.count = sample->depth;
  writer->sample_bytes += samples->items.size - size;
  if (writer->sample_bytes >= BATCH_SIZE) ws_chunk_writer_flush(writer);
}

void ws_put_lost(ws_chunk_writer_t *writer, uint64_t sample_count) {
  writer->lost += sample_count;
}

uint32_t ws_put_stack(ws_chunk_writer_t *writer, uint32_t parent, uint32_t frame, uint32_t thread) {
  ws_chunk_batch_t *batch = &writer->batches[WS_CHUNK_STACKS];
  PUT_NUMBERS(&batch->items, parent == WS_NONE ? 0 : batch->first + batch->count - parent, frame);
  if (parent == WS_NONE) ws_write_uleb(&batch->items, thread);
  return end_item(writer, WS_CHUNK_STACKS);
}

void ws_put_value(ws_chunk_writer_t *writer, ws_event_t value) {
  ws_chunk_batch_t *batch = &writer->batches[WS_CHUNK_VALUES];
  if (batch->count == 0) writer->value_time = 0;
  uint64_t step = 0;
  if (value.time != WS_NO_TIME) {
    step = 1 + (value.time > writer->value_time ? value.time - writer->value_time : 0);
    writer->value_time += step - 1;
  }
  PUT_NUMBERS(&batch->items, value.metric, value.node, value.value, step);
  end_item(writer, WS_CHUNK_VALUES);
}

void ws_put_mark(ws_chunk_writer_t *writer, ws_mark_t mark) {
  PUT_NUMBERS(&writer->payload, mark.time, mark.thread);
  put_text(&writer->payload, mark.name);
  put_text(&writer->payload, mark.method);
  PUT_NUMBERS(&writer->payload, mark.run_start, mark.run_end);
  put_chunk(writer, WS_CHUNK_MARK);
}

void ws_put_series(ws_chunk_writer_t *writer, const ws_series_t *series) {
  ws_writer_t *payload = &writer->payload;
  ws_write_uleb(payload, series->module);
  put_text(payload, series->method);
  put_text(payload, series->axis);
  put_text(payload, series->unit);
  ws_write_uleb(payload, series->line_count);
  for (size_t i = 0; i < series->line_count; i++) put_text(payload, series->names[i]);
  ws_write_uleb(payload, series->point_count);
  for (size_t i = 0; i < series->point_count; i++) {
    const uint64_t *point = ws_series_point(series, i);
    ws_write_uleb(payload, point[0] - (i ? ws_series_point(series, i - 1)[0] : 0));
    put_numbers(payload, point + 1, series->line_count);
  }
  put_chunk(writer, WS_CHUNK_SERIES);
}

void ws_put_note(ws_chunk_writer_t *writer, const char *text) {
  put_text(&writer->payload, text);
  put_chunk(writer, WS_CHUNK_NOTE);
}

static void put_blocks(ws_writer_t *payload, const ws_counts_t *counts, uint32_t section_offset) {
  uint32_t previous = counts->block_count ? counts->blocks[0].offset : section_offset;
  PUT_NUMBERS(payload, previous - section_offset, counts->block_count);
  for (size_t i = 0; i < counts->block_count; i++) {
    PUT_NUMBERS(payload, counts->blocks[i].end - counts->blocks[i].offset, counts->blocks[i].count);
  }
  ws_write_uleb(payload, counts->branch_count);
  for (size_t i = 0; i < counts->branch_count; i++) {
    const ws_branch_count_t *branch = &counts->branches[i];
    PUT_NUMBERS(payload, branch->offset - previous, branch->arm, branch->count);
    previous = branch->offset;
  }
}

static int compare_gains(const void *first, const void *second) {
  const ws_gain_t *a = first, *b = second;
  return a->owner != b->owner ? WS_COMPARE(a->owner, b->owner) : WS_COMPARE(a->item, b->item);
}

// It sorts the gains of each lap, whose order means nothing.
static void put_laps(ws_chunk_writer_t *writer, const ws_laps_t *laps) {
  ws_gain_t *gain = laps->gains.items;
  for (size_t i = 0, first = 0; i < laps->items.count; i++) {
    const ws_lap_t *lap = &laps->items.items[i];
    PUT_NUMBERS(&writer->payload, lap->time, lap->thread, lap->gain_count);
    ws_sort(gain, lap->gain_count, sizeof *gain, compare_gains);
    for (size_t j = 0; j < lap->gain_count; j++, gain++) {
      PUT_NUMBERS(&writer->payload, gain->owner - (j ? gain[-1].owner : 0), gain->item,
                  gain->amount);
    }
    if (writer->payload.size < BATCH_SIZE && i + 1 < laps->items.count) continue;
    ws_insert_uleb(&writer->payload, 0, i + 1 - first);
    put_chunk(writer, WS_CHUNK_LAPS);
    first = i + 1;
  }
}

static void put_heap(ws_writer_t *payload, const ws_heap_t *heap) {
  PUT_NUMBERS(payload, heap->traits, heap->stacks.count);
  for (size_t i = 0; i < heap->stacks.count; i++) {
    const ws_heap_stack_t *stack = &heap->stacks.items[i];
    PUT_NUMBERS(payload, stack->parent == WS_NONE ? 0 : i - stack->parent, stack->kind);
    if (stack->name) put_text(payload, stack->name);
    if (!stack->name) PUT_NUMBERS(payload, stack->function, stack->site);
    put_numbers(payload, stack->counts, WS_HEAP_COUNT_KINDS);
    ws_write_uleb(payload, stack->peak);
  }
}

void ws_put_counts(ws_chunk_writer_t *writer, const ws_module_counts_t *counts,
                   uint32_t section_offset) {
  ws_writer_t *payload = &writer->payload;
  ws_count_kind_t kind = counts->kind;
  PUT_NUMBERS(payload, counts->module, kind,
              (counts->is_inexact ? WS_COUNTS_INEXACT : 0U) |
                  (counts->shares_memory ? WS_COUNTS_SHARE_MEMORY : 0U) |
                  (counts->may_be_too_high ? WS_COUNTS_MAY_BE_TOO_HIGH : 0U),
              counts->instance_count);
  ws_write_fixed(payload, counts->split_hash, sizeof counts->split_hash);
  ws_write_uleb(payload, counts->functions.count);
  for (size_t i = 0; i < counts->functions.count; i++) {
    const ws_counts_t *function = &counts->functions.items[i];
    ws_write_uleb(payload, function->first_call);
    if (kind == WS_COUNT_CALLS || kind == WS_COUNT_BLOCKS) ws_write_uleb(payload, function->calls);
    if (ws_has_blocks(kind)) put_blocks(payload, function, section_offset);
  }
  if (kind == WS_COUNT_STACKS) ws_write_uleb(payload, counts->contexts.list.count);
  for (size_t i = 0; i < counts->contexts.list.count; i++) {
    const ws_context_t *context = &counts->contexts.list.items[i];
    PUT_NUMBERS(payload, context->parent, context->function,
                context->flags | (context->site ? WS_CONTEXT_HAS_SITE : 0U));
    if (context->site) ws_write_uleb(payload, context->site);
    PUT_NUMBERS(payload, context->calls, context->instructions);
  }
  if (kind == WS_COUNT_HEAP) put_heap(payload, &counts->heap.heap);
  put_chunk(writer, WS_CHUNK_COUNTS);
  put_laps(writer, &counts->laps);
}

void ws_put_dispatches(ws_chunk_writer_t *writer, uint32_t module,
                       const ws_dispatches_t *dispatches) {
  ws_writer_t *payload = &writer->payload;
  PUT_NUMBERS(payload, module, dispatches->read_bytes, dispatches->lost_bytes);
  put_numbers(payload, &dispatches->without_site.of[WS_LOADS], WS_WORK_KIND_COUNT - WS_LOADS);
  ws_write_uleb(payload, dispatches->sites.count);
  for (size_t i = 0; i < dispatches->sites.count; i++) {
    const ws_site_t *site = &dispatches->sites.items[i];
    const uint32_t *along = site->grid.along;
    PUT_NUMBERS(payload, site->function, along[0], along[1], along[2]);
    put_numbers(payload, site->work.of, WS_WORK_KIND_COUNT);
  }
  ws_write_uleb(payload, dispatches->processors.count);
  for (size_t i = 0; i < dispatches->processors.count; i++) {
    const ws_processor_t *processor = &dispatches->processors.items[i];
    PUT_NUMBERS(payload, processor->id, processor->workgroups);
  }
  put_chunk(writer, WS_CHUNK_DISPATCHES);
}

void ws_put_trap(ws_chunk_writer_t *writer) {
  put_chunk(writer, WS_CHUNK_TRAP);
}

// NULL gives WS_NONE.
static uint32_t put_string(ws_chunk_writer_t *writer, const char *text) {
  size_t known = writer->strings.count;
  uint32_t id = WS_NONE;
  if (!text || !succeeds(writer, ws_key_set_add(&writer->strings, &text, sizeof text, &id)) ||
      id < known) {
    return id;
  }
  put_text(&writer->batches[WS_CHUNK_STRINGS].items, text);
  return end_item(writer, WS_CHUNK_STRINGS);
}

// Adds what is new of an inline chain, from the outside in. NULL gives WS_NONE.
static uint32_t put_position(ws_chunk_writer_t *writer, const ws_position_t *position) {
  uint32_t id = WS_NONE;
  for (; position; position = position->inlined_at) {
    id = ws_key_set_find(&writer->positions, &position, sizeof position);
    if (id != WS_NONE || !succeeds(writer, WS_PUSH(&writer->chain, position))) break;
  }
  while (writer->chain.count) {
    position = writer->chain.items[--writer->chain.count];
    uint32_t file = put_string(writer, position->file);
    uint32_t function = put_string(writer, position->function);
    PUT_NUMBERS(&writer->batches[WS_CHUNK_POSITIONS].items, optional(file), position->line,
                optional(function), optional(id));
    end_item(writer, WS_CHUNK_POSITIONS);
    succeeds(writer, ws_key_set_add(&writer->positions, &position, sizeof position, &id));
  }
  return id;
}

void ws_put_name(ws_chunk_writer_t *writer, const ws_function_name_t *name) {
  uint32_t text = put_string(writer, name->text);
  uint32_t raw = put_string(writer, name->raw);
  PUT_NUMBERS(&writer->batches[WS_CHUNK_NAMES].items, name->module, name->index, name->rank, text,
              raw);
  end_item(writer, WS_CHUNK_NAMES);
}

// One chunk takes the rising lines of one version of a file.
void ws_put_source_lines(ws_chunk_writer_t *writer, const ws_source_line_t *lines, size_t count) {
  for (size_t first = 0, end = 1; first < count; first = end++) {
    while (end < count && lines[end].file == lines[first].file &&
           lines[end].hash == lines[first].hash && lines[end].line > lines[end - 1].line) {
      end++;
    }
    ws_write_uleb(&writer->payload, put_string(writer, lines[first].file));
    ws_write_fixed(&writer->payload, lines[first].hash, sizeof lines->hash);
    ws_write_uleb(&writer->payload, end - first);
    for (size_t i = first; i < end; i++) {
      ws_write_uleb(&writer->payload, lines[i].line - (i > first ? lines[i - 1].line : 0));
      put_text(&writer->payload, lines[i].text);
    }
    close_batches(writer);
    put_chunk(writer, WS_CHUNK_SOURCE);
  }
}

void ws_put_code(ws_chunk_writer_t *writer, const ws_function_t *function,
                 uint32_t section_offset) {
  ws_writer_t *payload = &writer->payload;
  PUT_NUMBERS(payload, function->module, function->index, function->code_offset - section_offset);
  ws_write_sized(payload, function->code);
  ws_write_uleb(payload, function->lines.count);
  bool has_reaches = false;
  for (size_t i = 0; i < function->lines.count; i++) {
    const ws_line_row_t *row = &function->lines.rows[i];
    has_reaches |= row->reach != WS_REACHES_ALL;
    ws_write_uleb(payload, row->offset - (i ? row[-1].offset : function->code_offset));
    ws_write_uleb(payload, optional(put_position(writer, row->position)));
  }
  ws_write_uleb(payload, has_reaches);
  for (size_t i = 0; has_reaches && i < function->lines.count; i++) {
    ws_write_uleb(payload, function->lines.rows[i].reach);
  }
  close_batches(writer);
  put_chunk(writer, WS_CHUNK_CODE);
}

void ws_put_dropped(ws_chunk_writer_t *writer, uint32_t module,
                    const ws_dropped_functions_t *dropped) {
  if (dropped->count == 0) return;
  PUT_NUMBERS(&writer->payload, module, dropped->count);
  for (size_t i = 0; i < dropped->count; i++) {
    ws_line_table_t lines = dropped->items[i].lines;
    ws_write_uleb(&writer->payload, put_string(writer, dropped->items[i].raw_name));
    ws_write_uleb(&writer->payload, lines.count);
    for (size_t row = 0; row < lines.count; row++) {
      ws_write_uleb(&writer->payload, put_position(writer, lines.rows[row].position));
    }
  }
  for (size_t i = 0; i < dropped->count; i++) {
    if (dropped->items[i].lacks_lines) ws_write_uleb(&writer->payload, i);
  }
  close_batches(writer);
  put_chunk(writer, WS_CHUNK_DROPPED);
}

static void write_recording_of(ws_writer_t *data, ws_chunk_type_t type, const char *name,
                               ws_bytes_t bytes) {
  ws_chunk_writer_t writer = {.chunks = *data};
  ws_put_header(&writer);
  if (name) {
    put_text(&writer.payload, name);
    ws_write_sized(&writer.payload, bytes);
  }
  put_chunk(&writer, type);
  ws_put_end(&writer, &(ws_run_t){0});
  *data = writer.chunks;
  writer.chunks = (ws_writer_t){0};
  ws_chunk_writer_release(&writer);
}

void ws_write_opaque_recording(ws_writer_t *data, const char *module_name, ws_bytes_t bytes) {
  write_recording_of(data, WS_CHUNK_OPAQUE, module_name, bytes);
}

void ws_write_trap_recording(ws_writer_t *data) {
  write_recording_of(data, WS_CHUNK_TRAP, NULL, (ws_bytes_t){0});
}
