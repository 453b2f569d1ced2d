#include "interop/open.h"

#include "base/os/file.h"
#include "instrument/counters/decode.h"
#include "interop/iree/import.h"
#include "interop/pulley/import.h"
#include "interop/v8/import.h"
#include "interop/wasm_split/import.h"

static const size_t foreign_size_limit = INT32_MAX;

static bool is_recording(const ws_foreign_file_t *start) {
  return ws_bytes_start_with(start->bytes, ws_bytes_of(ws_chunk_info[WS_CHUNK_HEADER].tag));
}

const ws_format_t ws_formats[] = {
    {"wasmscope", is_recording, NULL, NULL},
    {"cpuprofile", ws_recognise_cpuprofile, ws_convert_cpuprofile, NULL},
    {"iree", ws_recognise_iree, ws_convert_iree, NULL},
    {"pulley", ws_recognise_pulley, NULL, ws_convert_pulley},
    {"wasm-split", ws_recognise_wasm_split, ws_convert_wasm_split, NULL},
    {0},
};

// The loader points into this, so it stays in place.
typedef struct opener_t {
  ws_load_options_t options;
  ws_loader_t *loader;
} opener_t;

static const ws_format_t *recognise(const ws_foreign_file_t *start) {
  for (const ws_format_t *format = ws_formats; format->name; format++) {
    if (format->recognises(start)) return format;
  }
  return NULL;
}

// Replaces the stream by that of the recording which it converts to.
static ws_status_t convert(const ws_format_t *format, ws_foreign_file_t file, ws_stream_t *stream) {
  WS_TRY(ws_file_check_size(stream->descriptor, file.path, 0, foreign_size_limit));
  WS_TRY(ws_stream_peek(stream, foreign_size_limit + 1, &file.bytes));
  WS_TRY(ws_file_check_size(stream->descriptor, file.path, file.bytes.size, foreign_size_limit));
  ws_writer_t recording = {0};
  ws_status_t status = format->convert(&file, &recording);
  if (!status) status = ws_writer_status(&recording);
  ws_stream_close(stream);
  *stream = ws_stream_of(file.path, &recording);
  return ws_status_prefix(status, "%s", file.path);
}

static ws_status_t add_streamed(opener_t *opener, const ws_format_t *format,
                                const ws_foreign_file_t *start, ws_stream_t *stream) {
  ws_writer_t recording = {0};
  ws_status_t status = format->convert_stream(start, stream, &recording);
  if (!status) status = ws_writer_status(&recording);
  ws_stream_close(stream);
  *stream = ws_stream_of(start->path, &recording);
  return status ? status : ws_loader_add(opener->loader, stream);
}

// A wasm-split profile is known only by its module's hash, so any file may be one.
static ws_status_t not_recognised(const ws_foreign_file_t *start) {
  if (start->modules.count == 0) {
    return ws_error(
        "%s: not a wasmscope recording or another known profile; `wasmscope run` records one, "
        "and a wasm-split profile needs its --module",
        start->path);
  }
  return ws_error(
      "%s: not a wasmscope recording or another known profile; if wasm-split wrote it, it is of "
      "another build than %s%s",
      start->path, start->modules.items[0]->path,
      start->modules.count > 1 ? " and the other modules" : "");
}

static ws_status_t add_stream(opener_t *opener, const ws_format_t *format, ws_stream_t *stream) {
  ws_foreign_file_t start = {.path = stream->path, .modules = opener->options.modules};
  WS_TRY(ws_stream_peek(stream, WS_RECOGNISED_SIZE, &start.bytes));
  if (!format) format = recognise(&start);
  if (format && format->convert_stream) return add_streamed(opener, format, &start, stream);
  if (start.bytes.size == 0) {
    return ws_error(
        "%s: the file is empty, as when its writer was killed, or when no "
        "module had anything to hand over; "
        "`wasmscope instrument` makes one that has, and so does "
        "`iree-compile --iree-hal-instrument-dispatches=16mib`",
        start.path);
  }
  // For a module, the reader of recordings has the better message.
  bool is_module = ws_bytes_start_with(start.bytes, (ws_bytes_t){(const uint8_t *)"\0asm", 4});
  if (!format && !is_module) return not_recognised(&start);
  if (format && format->convert) WS_TRY(convert(format, start, stream));
  return ws_loader_add(opener->loader, stream);
}

static ws_status_t add_files(opener_t *opener, const char *const *paths, size_t count,
                             const ws_format_t *format) {
  WS_TRY(ws_counter_decoder_create(opener->options.modules, &opener->options.decoder));
  WS_TRY(ws_loader_create(&opener->options, &opener->loader));
  for (size_t i = 0; i < count; i++) {
    ws_stream_t stream;
    WS_TRY(ws_stream_open(paths[i], &stream));
    ws_status_t status = add_stream(opener, format, &stream);
    ws_stream_close(&stream);
    WS_TRY(status);
  }
  return WS_OK;
}

static void release_opener(opener_t *opener) {
  ws_loader_destroy(opener->loader);
  ws_counter_decoder_release(&opener->options.decoder);
}

ws_status_t ws_profile_open(const char *path, const ws_format_t *format,
                            const ws_load_options_t *options, ws_profile_t **out_profile) {
  *out_profile = NULL;
  opener_t opener = {.options = *options};
  ws_status_t status = add_files(&opener, &path, 1, format);
  if (!status) status = ws_loader_finish(opener.loader, out_profile);
  release_opener(&opener);
  return status;
}

ws_status_t ws_profiles_merge(const char *const *paths, size_t count, const ws_format_t *format,
                              const ws_load_options_t *options, ws_writer_t *recording) {
  opener_t opener = {.options = *options};
  opener.options.for_merging = true;
  ws_status_t status = add_files(&opener, paths, count, format);
  if (!status) status = ws_loader_save(opener.loader, recording);
  release_opener(&opener);
  return status;
}
