#include "interop/open.h"

#include "base/file_kind.h"
#include "base/os/file.h"
#include "instrument/counters/decode.h"
#include "resolve/disk.h"
#include "resolve/resolve.h"

static const size_t foreign_size_limit = INT32_MAX;

static bool is_recording(const ws_foreign_file_t *start) {
  return ws_bytes_start_with(start->bytes, ws_bytes_of(ws_chunk_info[WS_CHUNK_HEADER].tag));
}

const ws_format_t ws_formats[] = {
    {"wasmscope", is_recording, NULL, NULL},
    {"cpuprofile", ws_recognise_cpuprofile, ws_import_cpuprofile, NULL},
    {"iree", ws_recognise_iree, ws_import_iree, NULL},
    {"pulley", ws_recognise_pulley, NULL, ws_import_pulley},
    {"wasm-split", ws_recognise_wasm_split, ws_import_wasm_split, NULL},
    {0},
};

// The recording points to the decoder, so this stays in place.
typedef struct opener_t {
  ws_open_options_t *options;
  ws_recording_t recording;
  ws_decoder_t decoder;
} opener_t;

static ws_binaries_t modules_of(const opener_t *opener) {
  return (ws_binaries_t){opener->options->modules.items, opener->options->modules.count};
}

static const ws_format_t *recognise(const ws_foreign_file_t *start) {
  for (const ws_format_t *format = ws_formats; format->name; format++) {
    if (format->recognises(start)) return format;
  }
  return NULL;
}

static ws_status_t import_whole(opener_t *opener, const ws_format_t *format, ws_foreign_file_t file,
                                ws_stream_t *stream) {
  WS_TRY(ws_file_check_size(stream->descriptor, file.path, 0, foreign_size_limit));
  WS_TRY(ws_stream_peek(stream, foreign_size_limit + 1, &file.bytes));
  WS_TRY(ws_file_check_size(stream->descriptor, file.path, file.bytes.size, foreign_size_limit));
  return ws_status_prefix(format->import(&file, &opener->recording), "%s", file.path);
}

static ws_status_t not_recognised(const ws_foreign_file_t *start) {
  const char *kind = ws_describe_file_by_name(start->path);
  return ws_error("%s: not a wasmscope recording or another known profile: it is %s", start->path,
                  kind ? kind : ws_describe_file(start->bytes));
}

static bool is_known_by_content(ws_bytes_t start) {
  return recognise(&(ws_foreign_file_t){.path = "", .bytes = start}) != NULL;
}

// Closes the stream if it fails.
static ws_status_t open_stream(const char *path, const ws_open_options_t *options,
                               ws_stream_t *out_stream) {
  WS_TRY(ws_stream_open(path, out_stream));
  bool is_named = options->format || ws_recognise_pulley(&(ws_foreign_file_t){.path = path});
  ws_status_t status =
      ws_stream_expand(out_stream, foreign_size_limit, is_named ? NULL : is_known_by_content);
  if (status) ws_stream_close(out_stream);
  return status;
}

static ws_status_t add_stream(opener_t *opener, ws_stream_t *stream) {
  ws_foreign_file_t start = {.path = stream->path, .modules = modules_of(opener)};
  WS_TRY(ws_recording_begin_file(&opener->recording, stream->path));
  WS_TRY(ws_stream_peek(stream, WS_RECOGNISED_SIZE, &start.bytes));
  const ws_format_t *format = opener->options->format ? opener->options->format : recognise(&start);
  if (format && format->import_stream)
    return format->import_stream(&start, stream, &opener->recording);
  if (start.bytes.size == 0) {
    return ws_error(
        "%s: the file is empty, as when its writer was killed, or when no module had counts to "
        "give; "
        "`wasmscope instrument` makes one that has, and so does "
        "`iree-compile --iree-hal-instrument-dispatches=16mib`",
        start.path);
  }
  // For a module, the reader of recordings has the better message.
  bool is_module = ws_bytes_start_with(start.bytes, (ws_bytes_t){(const uint8_t *)"\0asm", 4});
  if (!format && !is_module) return not_recognised(&start);
  if (format && format->import) return import_whole(opener, format, start, stream);
  return ws_recording_read(&opener->recording, stream);
}

static ws_status_t start(opener_t *opener, ws_open_options_t *options, bool is_for_saving) {
  *opener = (opener_t){
      .options = options,
      .recording = {.remaps = options->remaps,
                    .counters = ws_decoder_reader(&opener->decoder),
                    .is_for_saving = is_for_saving},
      .decoder = {.modules = &options->modules, .open_module = options->open_module},
  };
  WS_TRY(ws_profile_create(&opener->recording.profile));
  opener->recording.profile->keeps_timeline = is_for_saving || options->with_timeline;
  ws_binaries_t modules = modules_of(opener);
  for (size_t i = 0; i < modules.count; i++)
    WS_TRY(ws_recording_look_near(&opener->recording, modules.items[i]->path));
  return WS_OK;
}

static ws_status_t resolve(opener_t *opener, ws_source_text_t text) {
  ws_recording_t *recording = &opener->recording;
  const char *output = opener->options->output;
  for (size_t i = 0; output && i < recording->profile->modules.count; i++) {
    const char *path = recording->profile->modules.items[i].path;
    if (!path || !ws_is_same_file(path, output)) continue;
    return ws_error("%s: it is a profiled module, and the output would replace it", output);
  }
  WS_TRY(ws_status_prefix(ws_decoder_finish(&opener->decoder, recording), "%s",
                          ws_recording_path(recording)));
  WS_TRY(ws_recording_finish(recording));
  return ws_resolve(recording, modules_of(opener), text, opener->options->notices);
}

static ws_status_t lacks_metric(const ws_profile_t *profile, const char *name) {
  ws_writer_t names = {0};
  for (size_t i = 0; i < profile->metrics.count; i++) {
    ws_write_format(&names, "%s%s", i ? ", " : "", profile->metrics.items[i].name);
  }
  ws_status_t status = ws_error("it has no metric '%s', only %s", name, ws_writer_text(&names));
  ws_writer_release(&names);
  return status;
}

static ws_status_t prepare_for_views(ws_recording_t *recording, const char *metric_name) {
  ws_profile_t *profile = recording->profile;
  WS_TRY(ws_place_counts(recording));
  WS_TRY(ws_place_heaps(recording));
  WS_TRY(ws_find_copies(profile));
  WS_TRY(ws_recording_find_mixed_builds(recording));
  WS_TRY(ws_place_dispatches(recording));
  WS_TRY(ws_check_inline_chains(profile));
  const ws_metric_t *named = metric_name ? ws_profile_find_metric(profile, metric_name) : NULL;
  if (metric_name && !named) return lacks_metric(profile, metric_name);
  ws_profile_choose_metric(profile, named ? named : profile->metrics.items);
  WS_TRY(ws_warn_of_lost_samples(profile));
  return ws_note_missing_symbols(profile);
}

static void release(opener_t *opener) {
  ws_recording_release(&opener->recording);
  ws_decoder_release(&opener->decoder);
}

ws_status_t ws_profile_read(ws_stream_t *stream, ws_open_options_t *options,
                            ws_profile_t **out_profile) {
  const char *path = stream->path;
  opener_t opener;
  ws_status_t status = start(&opener, options, false);
  if (!status) status = add_stream(&opener, stream);
  ws_stream_close(stream);
  if (!status) status = resolve(&opener, WS_TEXT_OF_DEBUG_DATA);
  if (!status && options->adjust) {
    status = ws_status_prefix(options->adjust(options->context, &opener.recording), "%s", path);
  }
  if (!status) {
    status = ws_status_prefix(prepare_for_views(&opener.recording, options->metric), "%s", path);
  }
  *out_profile = status ? NULL : opener.recording.profile;
  if (!status) opener.recording.profile = NULL;
  release(&opener);
  return status;
}

ws_status_t ws_profile_open(const char *path, ws_open_options_t *options,
                            ws_profile_t **out_profile) {
  *out_profile = NULL;
  ws_stream_t stream;
  WS_TRY(open_stream(path, options, &stream));
  return ws_profile_read(&stream, options, out_profile);
}

static ws_status_t read_guide(opener_t *opener, const char *path) {
  ws_stream_t stream;
  WS_TRY(open_stream(path, opener->options, &stream));
  ws_status_t status = add_stream(opener, &stream);
  ws_stream_close(&stream);
  WS_TRY(status);
  WS_TRY(ws_status_prefix(ws_decoder_finish(&opener->decoder, &opener->recording), "%s", path));
  for (size_t i = 0; i < opener->recording.counts.count; i++) {
    if (opener->recording.counts.items[i].kind == WS_COUNT_BLOCKS) return WS_OK;
  }
  return ws_error(
      "%s: a guide needs block counts, and this has none: record it with --count blocks", path);
}

ws_status_t ws_guide_open(const char *path, ws_open_options_t *options, ws_guide_t *out_guide) {
  opener_t opener;
  ws_status_t status = start(&opener, options, false);
  if (!status) status = read_guide(&opener, path);
  ws_decoder_release(&opener.decoder);
  opener.recording.counters = (ws_counter_reader_t){0};
  *out_guide = (ws_guide_t){.recording = opener.recording};
  return status;
}

static ws_status_t merge(opener_t *opener, const char *const *paths, size_t count,
                         ws_writer_t *chunks) {
  ws_recording_t *recording = &opener->recording;
  for (size_t i = 0; i < count; i++) {
    ws_stream_t stream;
    WS_TRY(open_stream(paths[i], opener->options, &stream));
    ws_status_t status = add_stream(opener, &stream);
    ws_stream_close(&stream);
    WS_TRY(status);
  }
  WS_TRY(ws_recording_check_builds(recording, modules_of(opener)));
  WS_TRY(resolve(opener, opener->options->without_sources ? WS_NO_TEXT : WS_TEXT_ALSO_FROM_DISK));
  ws_announce_left_out(recording->profile);
  WS_TRY(ws_recording_save(recording, chunks));
  // What no view could open is refused now, while the inputs are still there.
  WS_TRY(ws_status_prefix(prepare_for_views(recording, NULL), "%s", paths[count - 1]));
  const char *mixed_builds = recording->profile->mixed_builds;
  return mixed_builds ? ws_error("%s: %s", paths[count - 1], mixed_builds) : WS_OK;
}

ws_status_t ws_profiles_merge(const char *const *paths, size_t count, ws_open_options_t *options,
                              ws_writer_t *chunks) {
  opener_t opener;
  ws_status_t status = start(&opener, options, true);
  if (!status) status = merge(&opener, paths, count, chunks);
  release(&opener);
  return status;
}
