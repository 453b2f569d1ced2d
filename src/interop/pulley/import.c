#include "interop/pulley/import.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

#include "disasm/pulley.h"
#include "interop/pulley/data.h"
#include "profile/same_code.h"
#include "resolve/describer.h"

#define EARLY_END_HINT                                                            \
  "Wasmtime drops what it has not yet written if the guest calls exit or traps; " \
  "a lower PULLEY_SAMPLING_FLUSH_AMT loses less"

typedef struct converter_t {
  ws_pulley_data_t data;
  ws_writer_t *recording;
  uint32_t function_count;
  ws_batch_t frames;
  ws_batch_t samples;
} converter_t;

bool ws_recognise_pulley(const ws_foreign_file_t *start) {
  const char *slash = strrchr(start->path, '/');
  return fnmatch("pulley-*.data", slash ? slash + 1 : start->path, 0) == 0;
}

static ws_status_t refuse_useless(const ws_pulley_data_t *data) {
  if (data->damage_offset == 0 && !data->damage) {
    return ws_error(
        "the file is empty: Wasmtime is still running, or ended before it wrote "
        "any. " EARLY_END_HINT);
  }
  const char *lack = NULL;
  if (data->hits.count + data->stray_count + data->ambiguous_count == 0) lack = "samples";
  if (data->functions.count == 0) lack = "functions";
  if (!lack) return WS_OK;
  if (data->damage) {
    return ws_error("the Pulley profile has no %s before the record at offset 0x%zx, and %s%s",
                    lack, data->damage_offset, data->damage,
                    data->damage == ws_pulley_cut_off ? ". " EARLY_END_HINT : "");
  }
  return ws_error("the Pulley profile has no %s: %s", lack,
                  data->functions.count
                      ? "the run was too short, did not use --target pulley64, or ended before "
                        "Wasmtime wrote them"
                      : "no module was loaded");
}

WS_PRINTF(2, 3) static void write_note(ws_writer_t *recording, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *note;
  if (vasprintf(&note, format, arguments) < 0) {
    recording->failed = true;
  } else {
    ws_chunk_write_note(recording, note);
    free(note);
  }
  va_end(arguments);
}

static void write_notes(const ws_pulley_data_t *data, const char *path, ws_writer_t *recording) {
  ws_chunk_write_note(recording,
                      "Pulley records no callers, and charges time in the host to the instruction "
                      "that ran last. Its bytecode is assumed to be that of " WS_PULLEY_VERSIONS
                      ".");
  if (data->damage) {
    write_note(recording, "%s ends early: reading stopped in the record at offset 0x%zx, since %s.",
               path, data->damage_offset, data->damage);
  }
  if (data->stray_count) {
    write_note(recording, "Samples of %s that are in no function count as [unknown]: %" PRIu64 ".",
               path, data->stray_count);
  }
  if (data->ambiguous_count) {
    write_note(recording,
               "Samples of %s that may be of either of two functions with one address count as "
               "[unknown]: %" PRIu64 ". A lower PULLEY_SAMPLING_FLUSH_AMT leaves fewer.",
               path, data->ambiguous_count);
  }
}

// A module without functions stands for all the bytecode, so that a merge can tell builds apart.
// It ignores order and repeats, which depend on the host.
static ws_status_t write_identity(const ws_pulley_data_t *data, ws_writer_t *recording) {
  ws_subject_t subject = {.module.name = "Pulley bytecode"};
  ws_key_set_t bodies = {0};
  ws_status_t status = WS_OK;
  for (size_t i = 0; i < data->functions.count && !status; i++) {
    ws_bytes_t code = data->functions.items[i].code;
    uint64_t hash = ws_hash(code.data, code.size);
    size_t known = bodies.count;
    uint32_t id;
    status = ws_key_set_add(&bodies, &hash, sizeof hash, &id);
    if (bodies.count > known) subject.module.hash ^= hash;
  }
  ws_key_set_release(&bodies);
  ws_describe_module(&subject, recording);
  return status;
}

// The loader refuses a --module that the recording does not have.
static ws_status_t use_modules(converter_t *converter, ws_binaries_t modules) {
  const ws_binary_t *namer;
  WS_TRY(ws_pulley_take_names(&converter->data, modules, &namer));
  for (uint32_t i = 0; i < modules.count; i++) {
    ws_subject_t subject = {.id = i + 1, .module = ws_profile_module_of(modules.items[i])};
    ws_describe_module(&subject, converter->recording);
  }
  if (namer) {
    write_note(converter->recording,
               "Names are from %s, which has the right number of functions. A Pulley profile "
               "cannot prove that it is the same build.",
               namer->name);
  } else if (modules.count) {
    ws_chunk_write_note(converter->recording,
                        "--module adds nothing to a Pulley profile that has its names.");
  }
  return WS_OK;
}

// NULL stands for the samples that belong to no function.
static void write_function(converter_t *converter, const ws_pulley_function_t *function) {
  ws_writer_t *recording = converter->recording;
  size_t start = ws_chunk_begin(recording, WS_CHUNK_FUNCTION);
  ws_write_uleb(recording, converter->function_count++);
  ws_write_uleb(recording, function ? WS_FUNCTION_PULLEY : WS_FUNCTION_MARKER);
  ws_chunk_write_text(recording, function ? function->name : "[unknown]");
  if (function) {
    ws_write_uleb(recording, function->is_listed ? WS_ISA_PULLEY : WS_ISA_NONE);
    ws_write_sized(recording, function->is_listed ? function->code : (ws_bytes_t){0});
    ws_write_uleb(recording, 0);
  }
  ws_chunk_end(recording, start);
}

// At a place in the function that was written last.
static void add_samples(converter_t *converter, uint32_t offset, uint64_t count) {
  ws_writer_t *frames = &converter->frames.items;
  ws_write_uleb(frames, converter->function_count - 1);
  ws_chunk_write_optional(frames, WS_NONE);
  ws_chunk_write_optional(frames, offset);
  uint64_t frame = converter->frames.count++;
  while (count > 0) {
    uint64_t running = count < UINT32_MAX ? count : UINT32_MAX;
    // Time step, running, waiting, frames kept, and a list of one frame.
    const uint64_t fields[] = {0, running, 0, 0, 1, frame};
    for (size_t i = 0; i < WS_COUNT_OF(fields); i++) {
      ws_write_uleb(&converter->samples.items, fields[i]);
    }
    converter->samples.count++;
    count -= running;
  }
}

static void write_samples(converter_t *converter) {
  const ws_pulley_data_t *data = &converter->data;
  for (size_t i = 0; i < data->hits.count; i++) {
    const ws_pulley_hit_t *hit = &data->hits.items[i];
    if (i == 0 || hit->function != hit[-1].function) {
      write_function(converter, &data->functions.items[hit->function]);
    }
    add_samples(converter, hit->offset, hit->count);
  }
  if (data->stray_count + data->ambiguous_count) {
    write_function(converter, NULL);
    add_samples(converter, WS_NONE, data->stray_count + data->ambiguous_count);
  }
  ws_chunk_write_batch(converter->recording, WS_CHUNK_FRAMES, &converter->frames);
  ws_chunk_write_batch(converter->recording, WS_CHUNK_SAMPLES, &converter->samples);
}

static ws_status_t convert(converter_t *converter, const ws_foreign_file_t *start) {
  ws_pulley_data_t *data = &converter->data;
  ws_writer_t *recording = converter->recording;
  WS_TRY(refuse_useless(data));
  ws_chunk_write_header(recording);
  ws_chunk_write_flat_run(recording);
  write_notes(data, start->path, recording);
  WS_TRY(write_identity(data, recording));
  WS_TRY(use_modules(converter, start->modules));
  WS_TRY(ws_pulley_number_namesakes(data));
  WS_TRY(ws_pulley_check_code(data, recording));
  write_samples(converter);
  ws_chunk_write_end(recording, converter->samples.first,
                     &(ws_run_t){.has_gaps = data->damage != NULL});
  return WS_OK;
}

ws_status_t ws_convert_pulley(const ws_foreign_file_t *start, ws_stream_t *stream,
                              ws_writer_t *recording) {
  converter_t converter = {.recording = recording};
  ws_status_t status = ws_pulley_data_read(stream, &converter.data);
  if (!status) status = ws_status_prefix(convert(&converter, start), "%s", start->path);
  ws_pulley_data_release(&converter.data);
  ws_writer_release(&converter.frames.items);
  ws_writer_release(&converter.samples.items);
  return status;
}
