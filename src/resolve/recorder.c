#include "resolve/recorder.h"

#include "profile/same_code.h"
#include "recording/chunk.h"
#include "resolve/background.h"

enum { BUFFER_SIZE = 64 * 1024 };

typedef struct named_key_t {
  const char *name;
  uintptr_t kind;
} named_key_t;

struct ws_recorder_t {
  ws_sink_t sink;
  const char *command;
  ws_roots_t *roots;
  ws_notices_t notices;
  ws_describer_t *describer;
  ws_background_t *background;
  ws_arena_t arena;
  WS_VECTOR(const ws_subject_t *) modules;
  ws_key_set_t described_modules;
  uint32_t function_count;
  ws_strings_t names;
  ws_key_set_t named_keys;
  WS_VECTOR(uint32_t) named_functions;

  // What is not yet in the sink, in the order in which it will be.
  ws_writer_t chunks;
  ws_batch_t frames;
  ws_batch_t samples;
  uint64_t lost;

  WS_VECTOR(uint32_t) stack;  // Of the last sample in `samples`.
  uint64_t time;              // Of the last sample.
};

static void close_batches(ws_recorder_t *recorder) {
  ws_chunk_write_batch(&recorder->chunks, WS_CHUNK_FRAMES, &recorder->frames);
  ws_chunk_write_batch(&recorder->chunks, WS_CHUNK_SAMPLES, &recorder->samples);
  recorder->stack.count = 0;
  if (recorder->lost == 0) return;
  size_t start = ws_chunk_begin(&recorder->chunks, WS_CHUNK_LOST);
  ws_write_uleb(&recorder->chunks, recorder->lost);
  ws_chunk_end(&recorder->chunks, start);
  recorder->lost = 0;
}

ws_status_t ws_recorder_flush(ws_recorder_t *recorder) {
  close_batches(recorder);
  ws_sink_write(&recorder->sink, &recorder->chunks);
  return ws_sink_status(&recorder->sink);
}

static ws_status_t flush_if_full(ws_recorder_t *recorder) {
  size_t size = recorder->chunks.size + recorder->frames.items.size + recorder->samples.items.size;
  return size >= BUFFER_SIZE ? ws_recorder_flush(recorder) : ws_sink_status(&recorder->sink);
}

static ws_status_t start_recording(ws_recorder_t *recorder, const ws_recorder_options_t *options) {
  WS_TRY(ws_sink_open(options->path, &recorder->sink));
  recorder->command = options->command;
  ws_chunk_write_header(&recorder->chunks);
  ws_chunk_write_run(&recorder->chunks, options->rate, options->command);
  WS_TRY(ws_recorder_flush(recorder));
  ws_text_origins_t origins =
      options->without_sources ? WS_TEXT_FROM_NOWHERE : WS_TEXT_FROM_DEBUG_DATA_OR_DISK;
  recorder->notices = options->notices;
  WS_TRY(ws_roots_create(&recorder->roots));
  WS_TRY(ws_roots_add_remaps(recorder->roots, options->remaps));
  WS_TRY(ws_describer_create(options->remaps, recorder->roots, origins, &recorder->describer));
  return ws_background_start(recorder->describer, &recorder->sink, &recorder->background);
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
  ws_writer_t head = {0};
  ws_chunk_write_header(&head);
  ws_chunk_write_run(&head, 0, recorder->command);
  for (size_t i = 0; i < recorder->modules.count; i++) {
    ws_describe_module(recorder->modules.items[i], &head);
  }
  ws_chunk_end(&head, ws_chunk_begin(&head, WS_CHUNK_TRAP));
  ws_status_t status = ws_sink_write_draft(&recorder->sink, &head, instances, instance_count);
  ws_writer_release(&head);
  return status;
}

int ws_recorder_reopen(const ws_recorder_t *recorder) {
  return recorder ? ws_output_reopen(&recorder->sink.output) : -1;
}

ws_status_t ws_recorder_add_module(ws_recorder_t *recorder, ws_binary_t *binary,
                                   ws_binary_t *described_by, uint32_t *out_id) {
  ws_subject_t *subject = ws_arena_array(&recorder->arena, 1, sizeof *subject);
  if (!subject) return ws_out_of_memory();
  *out_id = (uint32_t)recorder->modules.count;
  *subject = (ws_subject_t){*out_id, ws_profile_module_of(binary), described_by};
  // The recording may be read from another folder.
  char *absolute = realpath(binary->path, NULL);
  subject->module.path = absolute ? ws_arena_format(&recorder->arena, "%s", absolute) : NULL;
  free(absolute);
  WS_TRY(ws_roots_add_module(recorder->roots, binary->path));
  if (described_by != binary) WS_TRY(ws_roots_add_module(recorder->roots, described_by->path));
  WS_TRY(WS_PUSH(&recorder->modules, subject));
  ws_describe_module(subject, &recorder->chunks);
  return ws_recorder_flush(recorder);
}

static void write_native_code(ws_writer_t *chunks, const ws_native_code_t *native) {
  ws_write_uleb(chunks, native->isa);
  ws_write_sized(chunks, native->bytes);
  ws_write_uleb(chunks, native->row_count);
  uint32_t previous = 0;
  for (size_t i = 0; i < native->row_count; i++) {
    ws_write_uleb(chunks, native->rows[i].native_offset - previous);
    ws_chunk_write_optional(chunks, native->rows[i].offset);
    previous = native->rows[i].native_offset;
  }
}

static size_t begin_function(ws_recorder_t *recorder, ws_function_kind_t kind, uint32_t *out_id) {
  size_t start = ws_chunk_begin(&recorder->chunks, WS_CHUNK_FUNCTION);
  *out_id = recorder->function_count++;
  ws_write_uleb(&recorder->chunks, *out_id);
  ws_write_uleb(&recorder->chunks, kind);
  return start;
}

ws_status_t ws_recorder_add_function(ws_recorder_t *recorder, uint32_t module, uint32_t index,
                                     const ws_native_code_t *native, uint32_t *out_id) {
  size_t start = begin_function(recorder, WS_FUNCTION_GUEST, out_id);
  ws_write_uleb(&recorder->chunks, module);
  ws_write_uleb(&recorder->chunks, index);
  write_native_code(&recorder->chunks, native ? native : &(ws_native_code_t){0});
  ws_chunk_end(&recorder->chunks, start);
  WS_TRY(ws_background_describe(recorder->background, recorder->modules.items[module], index));
  return flush_if_full(recorder);
}

ws_status_t ws_recorder_add_named_function(ws_recorder_t *recorder, ws_function_kind_t kind,
                                           const char *name, uint32_t *out_id) {
  named_key_t key = {.kind = kind};
  uint32_t key_id;
  WS_TRY(ws_strings_intern(&recorder->names, ws_bytes_of(name), &key.name));
  WS_TRY(WS_RESERVE(&recorder->named_functions, recorder->named_keys.count + 1));
  WS_TRY(ws_key_set_add(&recorder->named_keys, &key, sizeof key, &key_id));
  if (key_id == recorder->named_functions.count) {
    recorder->named_functions.count++;
    size_t start = begin_function(recorder, kind, &recorder->named_functions.items[key_id]);
    ws_chunk_write_text(&recorder->chunks, key.name);
    ws_chunk_end(&recorder->chunks, start);
  }
  *out_id = recorder->named_functions.items[key_id];
  return flush_if_full(recorder);
}

ws_status_t ws_recorder_add_frame(ws_recorder_t *recorder, uint32_t function, uint32_t offset,
                                  uint32_t native_offset, uint32_t *out_id) {
  ws_batch_t *frames = &recorder->frames;
  *out_id = (uint32_t)(frames->first + frames->count++);
  ws_write_uleb(&frames->items, function);
  ws_chunk_write_optional(&frames->items, offset);
  ws_chunk_write_optional(&frames->items, native_offset);
  return flush_if_full(recorder);
}

ws_status_t ws_recorder_add_sample(ws_recorder_t *recorder, const ws_sample_t *sample) {
  WS_TRY(WS_RESERVE(&recorder->stack, sample->depth));
  size_t kept = 0;
  while (kept < sample->depth && kept < recorder->stack.count &&
         recorder->stack.items[kept] == sample->frames[kept]) {
    kept++;
  }
  uint64_t time_before = recorder->samples.count ? recorder->time : 0;
  if (sample->time > recorder->time) recorder->time = sample->time;
  ws_writer_t *items = &recorder->samples.items;
  ws_write_uleb(items, recorder->time - time_before);
  ws_write_uleb(items, sample->running);
  ws_write_uleb(items, sample->waiting);
  ws_write_uleb(items, kept);
  ws_write_uleb(items, sample->depth - kept);
  for (size_t i = kept; i < sample->depth; i++) {
    ws_write_uleb(items, sample->frames[i]);
    recorder->stack.items[i] = sample->frames[i];
  }
  recorder->stack.count = sample->depth;
  recorder->samples.count++;
  return flush_if_full(recorder);
}

ws_status_t ws_recorder_describe_module(ws_recorder_t *recorder, uint32_t module) {
  size_t known = recorder->described_modules.count;
  uint32_t id;
  WS_TRY(ws_key_set_add(&recorder->described_modules, &module, sizeof module, &id));
  const ws_subject_t *subject = recorder->modules.items[module];
  for (uint32_t i = 0; id == known && i < subject->module.defined_function_count; i++) {
    WS_TRY(ws_background_describe(recorder->background, subject,
                                  subject->module.imported_function_count + i));
  }
  if (id == known) WS_TRY(ws_background_describe(recorder->background, subject, WS_NONE));
  return ws_sink_status(&recorder->sink);
}

ws_status_t ws_recorder_add_counts(ws_recorder_t *recorder, uint32_t module,
                                   ws_writer_t *inout_chunk) {
  ws_sink_write(&recorder->sink, inout_chunk);
  return ws_recorder_describe_module(recorder, module);
}

ws_status_t ws_recorder_add_lost(ws_recorder_t *recorder, uint64_t count) {
  recorder->lost += count;
  return ws_sink_status(&recorder->sink);
}

ws_status_t ws_recorder_add_note(ws_recorder_t *recorder, const char *text) {
  ws_chunk_write_note(&recorder->chunks, text);
  return flush_if_full(recorder);
}

static void wait_for_descriptions(ws_recorder_t *recorder) {
  ws_background_finish(recorder->background);
  recorder->background = NULL;
}

ws_status_t ws_recorder_finish(ws_recorder_t *recorder, const ws_run_t *run) {
  WS_TRY(ws_recorder_flush(recorder));
  wait_for_descriptions(recorder);
  ws_roots_announce(recorder->roots, recorder->notices);
  ws_chunk_write_end(&recorder->chunks, recorder->samples.first, run);
  WS_TRY(ws_recorder_flush(recorder));
  ws_sink_finish(&recorder->sink);
  return ws_sink_status(&recorder->sink);
}

void ws_recorder_destroy(ws_recorder_t *recorder) {
  if (!recorder) return;
  wait_for_descriptions(recorder);
  ws_describer_destroy(recorder->describer);
  ws_roots_destroy(recorder->roots);
  ws_sink_release(&recorder->sink);
  ws_arena_release(&recorder->arena);
  WS_RELEASE(&recorder->modules);
  ws_key_set_release(&recorder->described_modules);
  ws_strings_release(&recorder->names);
  ws_key_set_release(&recorder->named_keys);
  WS_RELEASE(&recorder->named_functions);
  ws_writer_release(&recorder->chunks);
  ws_writer_release(&recorder->frames.items);
  ws_writer_release(&recorder->samples.items);
  WS_RELEASE(&recorder->stack);
  free(recorder);
}
