#include "interop/open.h"

#include "base/file_kind.h"
#include "base/os/file.h"
#include "instrument/counters/decode.h"
#include "resolve/disk.h"
#include "resolve/resolve.h"
#include "symbols/debug_only.h"
#include "wasm/header.h"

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

static bool is_binary_wasm(ws_bytes_t start) {
  return ws_bytes_start_with(start, (ws_bytes_t){(const uint8_t *)"\0asm", 4});
}

static bool is_known_or_wasm(ws_bytes_t start) {
  return is_binary_wasm(start) || is_known_by_content(start);
}

// Closes the stream if it fails.
static ws_status_t open_stream(const char *path, const ws_open_options_t *options,
                               ws_stream_t *out_stream) {
  WS_TRY(ws_stream_open(path, out_stream));
  bool is_named = options->format || ws_recognise_pulley(&(ws_foreign_file_t){.path = path});
  bool (*is_wanted)(ws_bytes_t) = options->takes_module ? is_known_or_wasm : is_known_by_content;
  ws_status_t status =
      ws_stream_expand(out_stream, foreign_size_limit, is_named ? NULL : is_wanted);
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
  if (!format && !is_binary_wasm(start.bytes)) return not_recognised(&start);
  if (format && format->import) return import_whole(opener, format, start, stream);
  return ws_recording_read(&opener->recording, stream);
}

static ws_status_t start(opener_t *opener, ws_open_options_t *options, bool is_for_saving) {
  *opener = (opener_t){
      .options = options,
      .recording = {.remaps = options->remaps,
                    .counters = ws_decoder_reader(&opener->decoder),
                    .is_for_saving = is_for_saving},
      .decoder = {.modules = &options->modules,
                  .open_module = options->open_module,
                  .without_split_hash = options->without_split_hash},
  };
  WS_TRY(ws_profile_create(&opener->recording.profile));
  opener->recording.profile->keeps_timeline = is_for_saving || options->with_timeline;
  ws_binaries_t modules = modules_of(opener);
  for (size_t i = 0; i < modules.count; i++)
    WS_TRY(ws_recording_look_near(&opener->recording, modules.items[i]->path));
  return WS_OK;
}

static ws_status_t finish_reading(opener_t *opener) {
  ws_recording_t *recording = &opener->recording;
  const char *output = opener->options->output;
  for (size_t i = 0; output && i < recording->profile->modules.count; i++) {
    const char *path = recording->profile->modules.items[i].path;
    if (!path || !ws_is_same_file(path, output)) continue;
    return ws_error("%s: it is a profiled module, and the output would replace it", output);
  }
  WS_TRY(ws_status_prefix(ws_decoder_finish(&opener->decoder, recording), "%s",
                          ws_recording_path(recording)));
  return ws_recording_finish(recording);
}

static ws_status_t protect_source(ws_recording_t *recording, const char *file, const char *output) {
  const char *located = file;
  // Only for a view does the profile have the paths of this machine.
  if (recording->is_for_saving) {
    WS_TRY(ws_locator_start(recording->remaps, &recording->locator));
    WS_TRY(ws_locate(recording->locator, file, &located));
  }
  if (!ws_is_same_file(located, output)) return WS_OK;
  return ws_error("%s: it is a source file, and the output would replace it", output);
}

static ws_status_t protect_sources(ws_recording_t *recording, const char *output) {
  uint64_t identity[2];
  if (!output || !ws_file_identity(output, identity)) return WS_OK;
  const ws_positions_t *positions = &recording->profile->positions;
  ws_key_set_t seen = {0};
  ws_status_t status = WS_OK;
  for (size_t i = 0; !status && i < positions->all.count; i++) {
    const char *file = positions->all.items[i]->file;
    size_t known = seen.count;
    uint32_t id;
    if (file) status = ws_key_set_add(&seen, &file, sizeof file, &id);
    if (!status && seen.count > known) status = protect_source(recording, file, output);
  }
  ws_key_set_release(&seen);
  return status;
}

static ws_status_t resolve(opener_t *opener, ws_source_text_t text) {
  ws_recording_t *recording = &opener->recording;
  ws_sized_file_t *sized = &opener->options->sized;
  const char *path = recording->paths.count ? ws_recording_path(recording) : NULL;
  if (path) WS_TRY(finish_reading(opener));
  if (sized->binaries.count) {
    ws_status_t status = ws_add_sized_file(recording, sized);
    WS_TRY(path ? ws_status_prefix(status, "%s", path) : status);
    ws_pair_debug_only(modules_of(opener));
  }
  WS_TRY(ws_resolve(recording, modules_of(opener), text, opener->options->notices));
  return protect_sources(recording, opener->options->output);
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

static ws_status_t prepare_for_views(ws_recording_t *recording, const char *metric_name,
                                     const ws_sized_file_t *sized) {
  ws_profile_t *profile = recording->profile;
  WS_TRY(ws_place_counts(recording));
  WS_TRY(ws_place_heaps(recording));
  WS_TRY(ws_find_copies(profile));
  WS_TRY(ws_recording_find_mixed_builds(recording));
  WS_TRY(ws_place_dispatches(recording));
  if (sized->binaries.count) {
    WS_TRY(ws_place_sizes(profile, sized));
    if (!metric_name) metric_name = WS_SIZE_METRIC;
  }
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

// `stream` is NULL for a sized file alone.
ws_status_t ws_profile_read(ws_stream_t *stream, ws_open_options_t *options,
                            ws_profile_t **out_profile) {
  const char *path = stream ? stream->path : options->sized.binaries.items[0]->path;
  opener_t opener;
  ws_status_t status = start(&opener, options, false);
  if (!status && stream) status = add_stream(&opener, stream);
  if (stream) ws_stream_close(stream);
  if (!status) status = resolve(&opener, WS_TEXT_OF_DEBUG_DATA);
  if (!status && options->adjust) {
    status = ws_status_prefix(options->adjust(options->context, &opener.recording), "%s", path);
  }
  if (!status) {
    status = prepare_for_views(&opener.recording, options->metric, &options->sized);
    status = ws_status_prefix(status, "%s", path);
  }
  *out_profile = status ? NULL : opener.recording.profile;
  if (!status) opener.recording.profile = NULL;
  release(&opener);
  return status;
}

ws_status_t ws_size_last_modules(ws_open_options_t *options, size_t count) {
  for (size_t i = options->modules.count - count; i < options->modules.count; i++) {
    WS_TRY(WS_PUSH(&options->sized.binaries, options->modules.items[i]));
  }
  return WS_OK;
}

// Does nothing unless the stream is of a module or a component.
static ws_status_t take_module(ws_stream_t *stream, ws_open_options_t *options) {
  ws_bytes_t bytes;
  WS_TRY(ws_stream_peek(stream, WS_MODULE_HEADER_SIZE, &bytes));
  if (!is_binary_wasm(bytes)) return WS_OK;
  WS_TRY(ws_file_check_size(stream->descriptor, stream->path, 0, WS_MODULE_SIZE_LIMIT));
  WS_TRY(ws_stream_peek(stream, WS_MODULE_SIZE_LIMIT + 1, &bytes));
  WS_TRY(ws_file_check_size(stream->descriptor, stream->path, bytes.size, WS_MODULE_SIZE_LIMIT));
  ws_binary_list_t *modules = &options->modules;
  size_t known = modules->count;
  if (ws_is_component(bytes)) {
    options->sized.component = stream->window;
    stream->window = (ws_writer_t){0};
    WS_TRY(ws_add_core_binaries(stream->path, bytes, options->notices, modules));
  } else {
    WS_TRY(WS_RESIZE(modules, known + 1));
    WS_TRY(
        ws_binary_create(stream->path, &stream->window, options->notices, &modules->items[known]));
  }
  return ws_size_last_modules(options, modules->count - known);
}

ws_status_t ws_profile_open(const char *path, ws_open_options_t *options,
                            ws_profile_t **out_profile) {
  *out_profile = NULL;
  ws_stream_t stream;
  if (!path) return ws_profile_read(NULL, options, out_profile);
  WS_TRY(open_stream(path, options, &stream));
  if (!options->takes_module) return ws_profile_read(&stream, options, out_profile);
  ws_status_t status = take_module(&stream, options);
  if (!status && !options->sized.binaries.count)
    return ws_profile_read(&stream, options, out_profile);
  ws_stream_close(&stream);
  return status ? status : ws_profile_read(NULL, options, out_profile);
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
  WS_TRY(ws_recording_save(recording, opener->options->without_sources, chunks));
  // What no view could open is refused now, while the inputs are still there.
  WS_TRY(ws_status_prefix(prepare_for_views(recording, NULL, &opener->options->sized), "%s",
                          paths[count - 1]));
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
