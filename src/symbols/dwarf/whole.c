#include "symbols/dwarf/whole.h"

#include "base/os/parallel.h"

// In bytes of .debug_info.
enum { BYTES_WORTH_A_THREAD = 512 << 10, BATCH_SIZE = 256 << 10 };

typedef struct unit_t {
  size_t size;
  uint32_t first_function;  // Plus one, or 0.
} unit_t;

typedef struct job_t {
  ws_dwarf_t *dwarf;
  ws_whole_dwarf_t *whole;
  uint64_t steps;  // That were left at the start. No batch may take more.
  WS_VECTOR(unit_t) units;
  WS_VECTOR(uint32_t) next_functions;  // Of the same unit, plus one.
} job_t;

typedef struct function_end_t {
  uint32_t function;
  size_t end;  // Of its rows.
} function_end_t;

// libdw is not safe for threads, so each has its own view of the image. It shares the text, the
// units and the functions, and touches only those of its batch.
typedef struct reader_t {
  ws_dwarf_t dwarf;
  ws_dwarf_layouts_t layouts;
  ws_line_rows_t one;
  WS_VECTOR(const ws_position_t *) kept;
  // The rest is of one batch.
  ws_positions_t positions;
  ws_line_rows_t rows;
  WS_VECTOR(function_end_t) ends;
  ws_dropped_finds_t finds;
} reader_t;

static size_t size_of_unit(const void *context, uint32_t unit) {
  return ((const job_t *)context)->units.items[unit].size;
}

static ws_status_t read_function(reader_t *reader, uint32_t function) {
  reader->one.count = 0;
  WS_TRY(ws_dwarf_rows(&reader->dwarf, function, &reader->one));
  for (size_t i = 0; i < reader->one.count; i++)
    WS_TRY(WS_PUSH(&reader->rows, reader->one.items[i]));
  return WS_PUSH(&reader->ends, (function_end_t){function, reader->rows.count});
}

static ws_status_t read_unit(const job_t *job, reader_t *reader, uint32_t number,
                             uint64_t root_offset) {
  ws_dwarf_t *dwarf = &reader->dwarf;
  ws_dwarf_unit_t *unit = &dwarf->units.items[number];
  if (!dwarf_offdie(dwarf->image.dwarf, root_offset, &unit->root)) {
    return ws_dwarf_error(&dwarf->image, root_offset, NULL);
  }
  WS_TRY(ws_dwarf_layouts_read(&dwarf->image, &unit->root, &reader->layouts));
  for (uint32_t next = job->units.items[number].first_function; next;
       next = job->next_functions.items[next - 1]) {
    WS_TRY(read_function(reader, next - 1));
  }
  return job->whole->has_finds ? ws_dropped_read_unit(dwarf, unit, &reader->finds) : WS_OK;
}

static ws_status_t start_batch(const job_t *job, reader_t *reader) {
  ws_dwarf_t *dwarf = &reader->dwarf;
  if (!dwarf->whole) {
    *dwarf = (ws_dwarf_t){.whole = job->dwarf,
                          .positions = &reader->positions,
                          .strings = job->dwarf->strings,
                          .units = job->dwarf->units,
                          .functions = job->dwarf->functions,
                          .layouts = &reader->layouts};
    WS_TRY(ws_dwarf_image_open_again(&job->dwarf->image, &dwarf->image));
  }
  dwarf->image.steps_left = job->steps;
  reader->rows.count = reader->ends.count = 0;
  ws_positions_release(&reader->positions);
  ws_dropped_finds_release(&reader->finds);
  return WS_OK;
}

static ws_status_t read_batch(const void *context, void *scratch, ws_batch_t batch) {
  const job_t *job = context;
  reader_t *reader = scratch;
  ws_status_t status = start_batch(job, reader);
  for (uint32_t number = batch.first; !status && number < batch.end; number++) {
    ws_dwarf_unit_t *unit = &job->dwarf->units.items[number];
    ws_dwarf_unit_t before = *unit;
    *unit = (ws_dwarf_unit_t){.end = before.end};
    status = read_unit(job, reader, number, dwarf_dieoffset(&before.root));
    ws_dwarf_unit_release(unit);
    ws_dwarf_forget_names(&reader->dwarf);
    *unit = before;
  }
  return status;
}

static ws_status_t keep_positions(ws_positions_t *all, reader_t *reader) {
  WS_TRY(WS_RESERVE(&reader->kept, reader->positions.all.count));
  for (size_t id = 0; id < reader->positions.all.count; id++) {
    ws_position_t position = *reader->positions.all.items[id];
    if (position.inlined_at) position.inlined_at = reader->kept.items[position.inlined_at->id];
    WS_TRY(ws_positions_intern(all, position, &reader->kept.items[id]));
  }
  return WS_OK;
}

static ws_status_t keep_batch(void *context, void *scratch, ws_batch_t batch) {
  (void)batch;
  const job_t *job = context;
  reader_t *reader = scratch;
  WS_TRY(ws_dwarf_spend(&job->dwarf->image, job->steps - reader->dwarf.image.steps_left));
  WS_TRY(keep_positions(job->dwarf->positions, reader));
  ws_line_row_t *rows =
      ws_arena_copy(&job->whole->arena, reader->rows.items, reader->rows.count * sizeof *rows);
  if (!rows) return ws_out_of_memory();
  for (size_t i = 0; i < reader->rows.count; i++) {
    if (rows[i].position) rows[i].position = reader->kept.items[rows[i].position->id];
  }
  for (size_t i = 0, start = 0; i < reader->ends.count; start = reader->ends.items[i++].end) {
    function_end_t found = reader->ends.items[i];
    job->whole->lines.items[found.function] = (ws_line_table_t){rows + start, found.end - start};
  }
  return ws_dropped_finds_add(&job->whole->finds, &reader->finds);
}

static void release_reader(void *scratch) {
  reader_t *reader = scratch;
  // These two are borrowed.
  reader->dwarf.units = (ws_dwarf_units_t){0};
  reader->dwarf.functions = (ws_dwarf_functions_t){0};
  ws_dwarf_close(&reader->dwarf);
  ws_dwarf_layouts_release(&reader->layouts);
  WS_RELEASE(&reader->one);
  WS_RELEASE(&reader->kept);
  ws_positions_release(&reader->positions);
  WS_RELEASE(&reader->rows);
  WS_RELEASE(&reader->ends);
  ws_dropped_finds_release(&reader->finds);
}

static ws_status_t read_units(job_t *job) {
  ws_dwarf_t *dwarf = job->dwarf;
  WS_TRY(WS_RESIZE(&job->whole->lines, dwarf->functions.count));
  WS_TRY(WS_RESIZE(&job->units, dwarf->units.count));
  WS_TRY(WS_RESIZE(&job->next_functions, dwarf->functions.count));
  for (uint32_t function = (uint32_t)dwarf->functions.count; function-- > 0;) {
    uint32_t unit_plus_one = dwarf->functions.items[function].unit_plus_one;
    if (!unit_plus_one) continue;
    job->next_functions.items[function] = job->units.items[unit_plus_one - 1].first_function;
    job->units.items[unit_plus_one - 1].first_function = function + 1;
  }
  uint64_t size = 0;
  for (size_t i = 0; i < dwarf->units.count; size = dwarf->units.items[i++].end) {
    job->units.items[i].size = dwarf->units.items[i].end - size;
  }
  ws_items_t units = {(uint32_t)dwarf->units.count, size_of_unit, job, BATCH_SIZE,
                      ws_thread_count(size, BYTES_WORTH_A_THREAD)};
  pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  dwarf->strings->lock = &lock;
  ws_status_t status = ws_run_in_batches(
      units,
      (ws_batch_job_t){read_batch, keep_batch, release_reader, sizeof(reader_t), job, false});
  dwarf->strings->lock = NULL;
  pthread_mutex_destroy(&lock);
  return status;
}

ws_status_t ws_whole_dwarf_read(ws_dwarf_t *dwarf, bool with_dropped,
                                ws_whole_dwarf_t *inout_whole) {
  for (size_t i = 0; i < dwarf->units.count; i++) {
    if (ws_is_skeleton(&dwarf->units.items[i].root)) return WS_OK;
  }
  inout_whole->has_finds = with_dropped;
  job_t job = {dwarf, inout_whole, dwarf->image.steps_left, {0}, {0}};
  ws_status_t status = read_units(&job);
  for (size_t i = 0; !status && i < dwarf->units.count; i++) {
    // Their entries have been found, which is all that their names need.
    if (job.units.items[i].first_function) ws_dwarf_start_entries(dwarf, &dwarf->units.items[i]);
  }
  WS_RELEASE(&job.units);
  WS_RELEASE(&job.next_functions);
  if (!status) return WS_OK;
  ws_whole_dwarf_release(inout_whole);
  ws_dwarf_forget_names(dwarf);
  dwarf->image.steps_left = job.steps;
  if (status == ws_out_of_memory()) return status;
  wasmscope_status_destroy(status);
  return WS_OK;
}

void ws_whole_dwarf_release(ws_whole_dwarf_t *whole) {
  WS_RELEASE(&whole->lines);
  ws_arena_release(&whole->arena);
  ws_dropped_finds_release(&whole->finds);
  whole->has_finds = false;
}
