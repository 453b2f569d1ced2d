#include "resolve/recorder.h"

#include "base/os/thread.h"
#include "profile/same_code.h"
#include "recording/sink.h"
#include "resolve/description.h"
#include "wasm/markers.h"

enum { BUFFER_SIZE = 64 * 1024 };

static const ws_recorded_frame_t no_guest_frame = {WS_NONE, WS_NONE, WS_NONE};

typedef struct named_key_t {
  const char *name;
  uintptr_t kind;
} named_key_t;

// A function to describe, whose module's chunk is in the sink. WS_NONE stands for the dropped ones.
typedef struct job_t {
  const ws_described_module_t *module;
  uint32_t index;
  bool is_one_of_all;
} job_t;

struct ws_recorder_t {
  ws_recorder_options_t options;
  ws_sink_t sink;
  ws_chunk_writer_t writer;  // What is not yet in the sink.
  ws_resolution_t resolution;
  ws_description_t description;
  ws_arena_t arena;
  WS_VECTOR(const ws_described_module_t *) modules;
  WS_VECTOR(const ws_binary_t *) binaries;
  WS_VECTOR(ws_recorded_frame_t) functions;  // These two by id.
  WS_VECTOR(ws_recorded_frame_t) frames;
  ws_key_set_t described;  // Module and index, or WS_NONE for the dropped functions.
  ws_strings_t names;
  ws_key_set_t named_keys;
  WS_VECTOR(uint32_t) named_functions;
  ws_key_set_t thread_numbers;
  WS_VECTOR(uint32_t) threads;  // The last that had those.
  // The thread that describes functions while the guest runs. Its failures go to the sink.
  bool has_thread;
  pthread_t thread;
  pthread_mutex_t lock;  // For what follows.
  pthread_cond_t changed;
  WS_VECTOR(job_t) jobs;
  size_t jobs_taken;
  bool finishing;
};

static bool take_job(ws_recorder_t *recorder, job_t *out_job) {
  pthread_mutex_lock(&recorder->lock);
  while (recorder->jobs_taken == recorder->jobs.count && !recorder->finishing) {
    pthread_cond_wait(&recorder->changed, &recorder->lock);
  }
  bool found = recorder->jobs_taken < recorder->jobs.count;
  if (found) *out_job = recorder->jobs.items[recorder->jobs_taken++];
  pthread_mutex_unlock(&recorder->lock);
  return found;
}

static bool has_job(ws_recorder_t *recorder) {
  pthread_mutex_lock(&recorder->lock);
  bool found = recorder->jobs_taken < recorder->jobs.count;
  pthread_mutex_unlock(&recorder->lock);
  return found;
}

static ws_status_t do_job(ws_description_t *found, job_t job, ws_chunk_writer_t *writer) {
  WS_TRY(job.index == WS_NONE
             ? ws_describe_dropped(found, job.module)
             : ws_describe_function(found, job.module, job.index, job.is_one_of_all));
  if (found->note) ws_put_note(writer, found->note);
  for (size_t i = 0; i < found->names.count; i++) ws_put_name(writer, &found->names.items[i]);
  ws_put_source_lines(writer, found->lines.items, found->lines.count);
  ws_put_dropped(writer, job.module->id, &found->dropped);
  if (job.index != WS_NONE) ws_put_code(writer, &found->function, job.module->module.code_offset);
  return WS_OK;
}

static void *do_jobs(void *argument) {
  ws_recorder_t *recorder = argument;
  ws_chunk_writer_t writer = {0};
  for (job_t job; take_job(recorder, &job) && !recorder->sink.failure;) {
    ws_status_t status = do_job(&recorder->description, job, &writer);
    ws_sink_fail(&recorder->sink, ws_status_prefix(status, "%s", recorder->sink.output.name));
    // A whole module has thousands of small functions, which share their writes.
    bool can_wait = job.is_one_of_all && writer.chunks.size < BUFFER_SIZE && has_job(recorder);
    if (!can_wait) ws_sink_write(&recorder->sink, &writer.chunks);
  }
  ws_chunk_writer_release(&writer);
  return NULL;
}

ws_status_t ws_recorder_flush(ws_recorder_t *recorder) {
  ws_chunk_writer_flush(&recorder->writer);
  ws_sink_write(&recorder->sink, &recorder->writer.chunks);
  return ws_sink_status(&recorder->sink);
}

static ws_status_t flush_if_full(ws_recorder_t *recorder) {
  if (ws_chunk_writer_size(&recorder->writer) >= BUFFER_SIZE) return ws_recorder_flush(recorder);
  return ws_sink_status(&recorder->sink);
}

// A reader keeps the coarsest resolution that a metric is declared with.
static void declare_time(ws_recorder_t *recorder, ws_resolution_t resolution) {
  recorder->resolution = resolution;
  int count = recorder->options.without_waiting ? 1 : 2;
  for (int includes_waiting = 0; includes_waiting < count; includes_waiting++) {
    ws_metric_t metric = ws_time_metric(includes_waiting, recorder->options.rate, resolution);
    ws_put_metric(&recorder->writer, &metric);
  }
}

ws_status_t ws_recorder_limit_resolution(ws_recorder_t *recorder, ws_resolution_t resolution) {
  if (resolution < recorder->resolution) declare_time(recorder, resolution);
  return flush_if_full(recorder);
}

static ws_status_t start_recording(ws_recorder_t *recorder, const ws_recorder_options_t *options) {
  *recorder = (ws_recorder_t){
      .options = *options, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
  WS_TRY(ws_sink_open(options->path, options->appends, &recorder->sink));
  ws_put_header(&recorder->writer);
  ws_put_run(&recorder->writer, options->rate, options->command);
  ws_sink_identify(&recorder->sink, &recorder->writer.chunks);
  if (options->rate) declare_time(recorder, WS_RESOLUTION_INSTRUCTION);
  WS_TRY(ws_recorder_flush(recorder));
  WS_TRY(ws_roots_create(&recorder->description.roots));
  WS_TRY(ws_roots_add_remaps(recorder->description.roots, options->remaps));
  recorder->description.without_sources = options->without_sources;
  WS_TRY(ws_locator_start(options->remaps, &recorder->description.locator));
  WS_TRY(ws_thread_start(do_jobs, recorder, &recorder->thread));
  recorder->has_thread = true;
  return WS_OK;
}

ws_status_t ws_recorder_create(const ws_recorder_options_t *options, ws_recorder_t **out_recorder) {
  *out_recorder = calloc(1, sizeof **out_recorder);
  if (!*out_recorder) return ws_out_of_memory();
  ws_status_t status = start_recording(*out_recorder, options);
  if (status) {
    ws_recorder_destroy(*out_recorder);
    *out_recorder = NULL;
  }
  return status;
}

void ws_recorder_publish(ws_recorder_t *recorder) {
  ws_sink_publish(&recorder->sink);
}

ws_status_t ws_recorder_publish_counters(ws_recorder_t *recorder, const ws_writer_t *instances,
                                         size_t instance_count) {
  // Without an end chunk, so that it reads as cut off.
  ws_chunk_writer_t head = {0};
  ws_put_header(&head);
  ws_put_run(&head, 0, recorder->options.command);
  ws_sink_identify(&recorder->sink, &head.chunks);
  for (size_t i = 0; i < recorder->modules.count; i++) {
    ws_put_module(&head, &recorder->modules.items[i]->module);
  }
  ws_put_trap(&head);
  ws_status_t status =
      ws_sink_write_draft(&recorder->sink, &head.chunks, instances, instance_count);
  ws_chunk_writer_release(&head);
  return status;
}

int ws_recorder_open_early(const ws_recorder_t *recorder) {
  return ws_output_open_early(&recorder->sink.output);
}

int ws_recorder_reopen(const ws_recorder_t *recorder) {
  return recorder ? ws_output_reopen(&recorder->sink.output) : -1;
}

ws_status_t ws_recorder_add_module(ws_recorder_t *recorder, ws_binary_t *binary,
                                   ws_binary_t *described_by, uint32_t *out_id) {
  ws_described_module_t *module = ws_arena_array(&recorder->arena, 1, sizeof *module);
  if (!module) return ws_out_of_memory();
  *module = (ws_described_module_t){.module = ws_profile_module_of(binary), .binary = described_by};
  *out_id = module->id = ws_put_module(&recorder->writer, &module->module);
  WS_TRY(ws_roots_add_module(recorder->description.roots, binary->path));
  if (described_by != binary)
    WS_TRY(ws_roots_add_module(recorder->description.roots, described_by->path));
  WS_TRY(WS_PUSH(&recorder->modules, module));
  WS_TRY(WS_PUSH(&recorder->binaries, binary));
  if (recorder->options.misses_guest_marks) WS_TRY(ws_recorder_note_unseen_marks(recorder, binary));
  return ws_recorder_flush(recorder);
}

bool ws_recorder_has_modules(const ws_recorder_t *recorder) {
  return recorder->modules.count > 0;
}

const ws_binary_t *ws_recorder_binary(const ws_recorder_t *recorder, uint32_t id) {
  return id < recorder->binaries.count ? recorder->binaries.items[id] : NULL;
}

static ws_status_t describe_once(ws_recorder_t *recorder, uint32_t module, uint32_t index,
                                 bool is_one_of_all) {
  const uint32_t key[] = {module, index};
  size_t known = recorder->described.count;
  uint32_t id;
  WS_TRY(ws_key_set_add(&recorder->described, key, sizeof key, &id));
  if (id < known) return WS_OK;
  pthread_mutex_lock(&recorder->lock);
  ws_status_t status =
      WS_PUSH(&recorder->jobs, (job_t){recorder->modules.items[module], index, is_one_of_all});
  pthread_cond_signal(&recorder->changed);
  pthread_mutex_unlock(&recorder->lock);
  return status;
}

ws_status_t ws_recorder_add_function(ws_recorder_t *recorder, uint32_t module, uint32_t index,
                                     const ws_native_code_t *native, uint32_t *out_id) {
  ws_function_t function = {.kind = WS_FUNCTION_GUEST, .module = module, .index = index};
  *out_id = ws_put_function(&recorder->writer, &function, native);
  WS_TRY(WS_PUSH(&recorder->functions, (ws_recorded_frame_t){module, index, WS_NONE}));
  WS_TRY(describe_once(recorder, module, index, false));
  return flush_if_full(recorder);
}

ws_status_t ws_recorder_add_named_function(ws_recorder_t *recorder, ws_function_kind_t kind,
                                           const char *name, uint32_t *out_id) {
  named_key_t key = {.kind = kind};
  uint32_t key_id;
  WS_TRY(ws_strings_intern(&recorder->names, ws_bytes_of(name), &key.name));
  WS_TRY(ws_key_set_add(&recorder->named_keys, &key, sizeof key, &key_id));
  if (key_id == recorder->named_functions.count) {
    ws_function_t function = {.kind = kind, .name = key.name, .origin = WS_WASM_ORIGIN};
    WS_TRY(WS_PUSH(&recorder->functions, no_guest_frame));
    WS_TRY(
        WS_PUSH(&recorder->named_functions, ws_put_function(&recorder->writer, &function, NULL)));
  }
  *out_id = recorder->named_functions.items[key_id];
  return flush_if_full(recorder);
}

ws_status_t ws_recorder_add_frame(ws_recorder_t *recorder, uint32_t function, uint32_t offset,
                                  uint32_t native_offset, uint32_t *out_id) {
  *out_id = ws_put_frame(&recorder->writer, function, offset, native_offset);
  ws_recorded_frame_t frame = recorder->functions.items[function];
  if (frame.module != WS_NONE) frame.offset = offset;
  WS_TRY(WS_PUSH(&recorder->frames, frame));
  return flush_if_full(recorder);
}

ws_recorded_frame_t ws_recorder_frame(const ws_recorder_t *recorder, uint32_t id) {
  return id < recorder->frames.count ? recorder->frames.items[id] : no_guest_frame;
}

ws_status_t ws_recorder_add_thread(ws_recorder_t *recorder, const ws_thread_t *thread,
                                   uint32_t *out_id) {
  *out_id = ws_put_thread(&recorder->writer, thread);
  const uint32_t key[] = {thread->process_number, thread->number};
  uint32_t id;
  WS_TRY(ws_key_set_add(&recorder->thread_numbers, key, sizeof key, &id));
  WS_TRY(WS_RESIZE(&recorder->threads, recorder->thread_numbers.count));
  recorder->threads.items[id] = *out_id;
  return flush_if_full(recorder);
}

ws_status_t ws_recorder_find_thread(ws_recorder_t *recorder, const ws_thread_t *thread,
                                    uint32_t *out_id) {
  const uint32_t key[] = {thread->process_number, thread->number};
  uint32_t id = ws_key_set_find(&recorder->thread_numbers, key, sizeof key);
  if (id == WS_NONE) return ws_recorder_add_thread(recorder, thread, out_id);
  *out_id = recorder->threads.items[id];
  return WS_OK;
}

ws_status_t ws_recorder_add_mark(ws_recorder_t *recorder, ws_count_kind_t kind, uint32_t thread,
                                 uint64_t time, const char *name) {
  const char *method = kind ? ws_count_kind_names[kind] : WS_SAMPLING_METHOD;
  ws_put_mark(&recorder->writer,
              (ws_mark_t){time, .name = name, .method = method, .thread = thread});
  return flush_if_full(recorder);
}

ws_status_t ws_recorder_note_unseen_marks(ws_recorder_t *recorder, const ws_binary_t *binary) {
  if (!ws_has_markers(&binary->module)) return WS_OK;
  const char *note = ws_arena_format(&recorder->arena,
                                     "The marks that %s sets itself were not seen: that takes a "
                                     "core module, under `run` or `record --count`.",
                                     binary->name);
  return note ? ws_recorder_add_note(recorder, note) : ws_out_of_memory();
}

ws_status_t ws_recorder_add_sample(ws_recorder_t *recorder, const ws_sample_t *sample) {
  ws_put_sample(&recorder->writer, sample);
  return flush_if_full(recorder);
}

ws_status_t ws_recorder_describe_module(ws_recorder_t *recorder, uint32_t id) {
  // The dropped functions come last.
  const uint32_t last[] = {id, WS_NONE};
  if (ws_key_set_find(&recorder->described, last, sizeof last) != WS_NONE)
    return ws_sink_status(&recorder->sink);
  const ws_profile_module_t *module = &recorder->modules.items[id]->module;
  for (uint32_t i = 0; i < module->defined_function_count; i++) {
    WS_TRY(describe_once(recorder, id, module->imported_function_count + i, true));
  }
  WS_TRY(describe_once(recorder, id, WS_NONE, true));
  return ws_sink_status(&recorder->sink);
}

ws_status_t ws_recorder_add_counts(ws_recorder_t *recorder, const ws_module_counts_t *counts) {
  ws_put_counts(&recorder->writer, counts,
                recorder->modules.items[counts->module]->module.code_offset);
  WS_TRY(ws_recorder_flush(recorder));
  if (counts->kind != WS_COUNT_HEAP) return ws_recorder_describe_module(recorder, counts->module);
  uint32_t first = recorder->modules.items[counts->module]->module.imported_function_count;
  for (size_t i = 0; i < counts->heap.heap.stacks.count; i++) {
    const ws_heap_stack_t *stack = &counts->heap.heap.stacks.items[i];
    if (!stack->name)
      WS_TRY(describe_once(recorder, counts->module, first + stack->function, false));
  }
  return ws_sink_status(&recorder->sink);
}

ws_status_t ws_recorder_add_lost(ws_recorder_t *recorder, uint64_t count) {
  ws_put_lost(&recorder->writer, count);
  return ws_sink_status(&recorder->sink);
}

ws_status_t ws_recorder_add_series(ws_recorder_t *recorder, const ws_series_t *series) {
  ws_put_series(&recorder->writer, series);
  return flush_if_full(recorder);
}

ws_status_t ws_recorder_add_note(ws_recorder_t *recorder, const char *text) {
  ws_put_note(&recorder->writer, text);
  return flush_if_full(recorder);
}

static void wait_for_descriptions(ws_recorder_t *recorder) {
  if (!recorder->has_thread) return;
  pthread_mutex_lock(&recorder->lock);
  recorder->finishing = true;
  pthread_cond_signal(&recorder->changed);
  pthread_mutex_unlock(&recorder->lock);
  pthread_join(recorder->thread, NULL);
  recorder->has_thread = false;
}

ws_status_t ws_recorder_finish(ws_recorder_t *recorder, const ws_run_t *run) {
  WS_TRY(ws_recorder_flush(recorder));
  wait_for_descriptions(recorder);
  ws_roots_announce(recorder->description.roots, recorder->options.notices);
  ws_put_end(&recorder->writer, run);
  WS_TRY(ws_recorder_flush(recorder));
  ws_sink_finish(&recorder->sink);
  return ws_sink_status(&recorder->sink);
}

void ws_recorder_destroy(ws_recorder_t *recorder) {
  if (!recorder) return;
  wait_for_descriptions(recorder);
  ws_description_release(&recorder->description);
  ws_roots_destroy(recorder->description.roots);
  ws_locator_destroy(recorder->description.locator);
  ws_sink_release(&recorder->sink);
  ws_chunk_writer_release(&recorder->writer);
  ws_arena_release(&recorder->arena);
  WS_RELEASE(&recorder->modules);
  WS_RELEASE(&recorder->binaries);
  WS_RELEASE(&recorder->functions);
  WS_RELEASE(&recorder->frames);
  ws_key_set_release(&recorder->described);
  ws_strings_release(&recorder->names);
  ws_key_set_release(&recorder->named_keys);
  WS_RELEASE(&recorder->named_functions);
  ws_key_set_release(&recorder->thread_numbers);
  WS_RELEASE(&recorder->threads);
  pthread_cond_destroy(&recorder->changed);
  pthread_mutex_destroy(&recorder->lock);
  WS_RELEASE(&recorder->jobs);
  free(recorder);
}
