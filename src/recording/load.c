#include "recording/load.h"

#include <inttypes.h>

#include "base/os/file.h"
#include "recording/loader.h"

#define LOADER_ROW(identifier, name, tag, version) ws_load_##name##_chunk,
static ws_status_t (*const chunk_loaders[])(ws_loader_t *,
                                            ws_reader_t *) = {WS_CHUNK_TYPES(LOADER_ROW)};

static void release_part(ws_part_t *part) {
  WS_RELEASE(&part->modules);
  WS_RELEASE(&part->functions);
  WS_RELEASE(&part->frames);
  WS_RELEASE(&part->strings);
  WS_RELEASE(&part->positions);
  ws_writer_release(&part->unknown);
  *part = (ws_part_t){0};
}

// The run is known to have lasted until its last sample.
static void cut_off(ws_loader_t *loader, size_t offset) {
  if (loader->cut_count++ == 0) loader->first_cut_offset = offset;
  uint64_t *wall_time = &loader->profile->run.wall_time;
  if (loader->part.open && loader->part.time <= (uint64_t)INT64_MAX - *wall_time) {
    *wall_time += loader->part.time;
  }
  loader->part.open = false;
}

// `offset` is that of the next header, or of the end of the file.
static void end_part(ws_loader_t *loader, size_t offset) {
  ws_part_t *part = &loader->part;
  if (part->open) cut_off(loader, offset);
  ws_kept_t *kept = &loader->kept;
  bool is_run = part->has_run || part->sample_count > 0;
  if (!is_run) kept->runs.size = kept->part_start;
  ws_writer_t *keeper = is_run ? &kept->unknown_in_runs : &kept->opaque;
  ws_write_bytes(keeper, ws_writer_bytes(&part->unknown));
  keeper->failed |= part->unknown.failed;
  loader->kept.part_start = loader->kept.runs.size;
  release_part(part);
}

// The stream has checked the payload, so a header only ends one part and starts the next.
ws_status_t ws_load_header_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  end_part(loader, ws_reader_offset(reader) - WS_CHUNK_FRAMING_SIZE);
  loader->part.open = true;
  loader->part.start = loader->profile->run.wall_time;
  return WS_OK;
}

// NULL for what a merge writes from the profile instead.
static ws_writer_t *keeper_of(ws_kept_t *kept, ws_chunk_type_t type) {
  switch (type) {
    case WS_CHUNK_HEADER:
    case WS_CHUNK_RUN:
    case WS_CHUNK_FLAT_RUN:
    case WS_CHUNK_MODULE:
    case WS_CHUNK_FUNCTION:
    case WS_CHUNK_FRAMES:
    case WS_CHUNK_SAMPLES:
    case WS_CHUNK_LOST:
    case WS_CHUNK_END:
      return &kept->runs;
    case WS_CHUNK_OPAQUE:
      return &kept->opaque;
    default:
      return NULL;
  }
}

static void keep_chunk(ws_kept_t *kept, ws_chunk_type_t type, ws_bytes_t payload) {
  ws_writer_t *keeper = keeper_of(kept, type);
  if (!keeper) return;
  size_t start = ws_chunk_begin(keeper, type);
  ws_write_bytes(keeper, payload);
  ws_chunk_end(keeper, start);
}

static void write_unknown(ws_writer_t *writer, const ws_chunk_t *chunk) {
  size_t start = ws_chunk_begin_tagged(writer, chunk->tag, chunk->version);
  ws_write_bytes(writer, (ws_bytes_t){chunk->payload.at, ws_reader_remaining(&chunk->payload)});
  ws_chunk_end(writer, start);
}

// It may refer to its run's ids, so it stays in its place wherever the run is written again.
static ws_status_t keep_unknown(ws_loader_t *loader, const ws_chunk_t *chunk) {
  if (!loader->options->for_merging) return WS_OK;
  write_unknown(&loader->kept.runs, chunk);
  write_unknown(&loader->part.unknown, chunk);
  return WS_OK;
}

static ws_status_t load_chunk(ws_loader_t *loader, ws_chunk_t *chunk) {
  if (chunk->type == WS_CHUNK_UNKNOWN) return keep_unknown(loader, chunk);
  const ws_chunk_info_t *info = &ws_chunk_info[chunk->type];
  if (chunk->version > info->version) {
    return ws_error(
        "%s, offset 0x%zx: its version is %u, and this wasmscope reads only up to %u; "
        "use a newer one",
        info->name, chunk->offset, chunk->version, info->version);
  }
  if (!loader->part.open && chunk->type != WS_CHUNK_HEADER) {
    return ws_error("%s, offset 0x%zx: it follows the end of the recording", info->name,
                    chunk->offset);
  }
  ws_bytes_t payload = {chunk->payload.at, ws_reader_remaining(&chunk->payload)};
  loader->chunk_version = chunk->version;
  loader->payload_bytes += payload.size;
  WS_TRY(chunk_loaders[chunk->type](loader, &chunk->payload));
  if (loader->options->for_merging) keep_chunk(&loader->kept, chunk->type, payload);
  return ws_reader_status(&chunk->payload);
}

static ws_status_t read_chunks(ws_loader_t *loader, ws_stream_t *stream) {
  for (;;) {
    ws_chunk_t chunk;
    WS_TRY(ws_stream_next(stream, &chunk));
    if (chunk.event == WS_STREAM_END) return WS_OK;
    if (chunk.event == WS_STREAM_CUT) {
      cut_off(loader, chunk.offset);
    } else {
      WS_TRY(ws_status_prefix(load_chunk(loader, &chunk), "%s", stream->path));
    }
  }
}

ws_status_t ws_loader_read_own(ws_loader_t *loader, const char *path, ws_writer_t *inout_chunks) {
  ws_status_t status = ws_writer_status(inout_chunks);
  ws_stream_t stream = ws_stream_of(path, inout_chunks);
  if (!status) status = read_chunks(loader, &stream);
  ws_stream_close(&stream);
  loader->part.open = false;
  end_part(loader, 0);
  return status;
}

static ws_status_t note_cuts(ws_loader_t *loader) {
  if (loader->cut_count == 0) return WS_OK;
  loader->any_cut = true;
  ws_profile_t *profile = loader->profile;
  WS_TRY(ws_profile_add_note(profile,
                             "%s is cut off at offset 0x%zx%s, so the end of the run is missing: "
                             "it was killed, is still going, or could not be written.",
                             loader->path, loader->first_cut_offset,
                             loader->cut_count > 1 ? " and again later" : ""));
  // A merge leaves a sampled run as cut off as it was, so there the note comes again by itself.
  if (profile->run.rate) return WS_OK;
  return WS_PUSH(&loader->kept.notes, profile->notes.items[profile->notes.count - 1]);
}

ws_status_t ws_loader_create(const ws_load_options_t *options, ws_loader_t **out_loader) {
  *out_loader = calloc(1, sizeof **out_loader);
  ws_loader_t *loader = *out_loader;
  if (!loader) return ws_out_of_memory();
  loader->options = options;
  ws_status_t status = ws_profile_create("samples", &loader->profile);
  if (status) {
    free(loader);
    *out_loader = NULL;
    return status;
  }
  loader->profile->has_stacks = true;
  loader->profile->notices = options->notices;
  loader->profile->run.includes_waiting = options->include_waiting;
  return WS_OK;
}

void ws_loader_destroy(ws_loader_t *loader) {
  if (!loader) return;
  ws_profile_destroy(loader->profile);
  release_part(&loader->part);
  WS_RELEASE(&loader->paths);
  ws_key_set_release(&loader->module_uses);
  WS_RELEASE(&loader->counted);
  for (size_t i = 0; i < loader->contexts.count; i++)
    ws_context_sum_release(&loader->contexts.items[i]);
  WS_RELEASE(&loader->contexts);
  ws_key_set_release(&loader->name_keys);
  WS_RELEASE(&loader->names);
  WS_RELEASE(&loader->chain_lengths);
  WS_RELEASE(&loader->stack);
  ws_writer_release(&loader->kept.runs);
  ws_writer_release(&loader->kept.opaque);
  ws_writer_release(&loader->kept.unknown_in_runs);
  WS_RELEASE(&loader->kept.notes);
  free(loader);
}

ws_status_t ws_loader_add(ws_loader_t *loader, ws_stream_t *stream) {
  loader->path = stream->path;
  loader->cut_count = 0;
  WS_TRY(WS_PUSH(&loader->paths, stream->path));
  WS_TRY(read_chunks(loader, stream));
  end_part(loader, stream->offset);
  return note_cuts(loader);
}

static ws_status_t solve_counters(ws_loader_t *loader) {
  ws_counter_decoder_t decoder = loader->options->decoder;
  if (!decoder.solve) return WS_OK;
  ws_writer_t chunks = {0};
  ws_status_t status =
      ws_status_prefix(decoder.solve(decoder.context, &chunks), "%s", loader->path);
  if (!status) status = ws_loader_read_own(loader, loader->path, &chunks);
  ws_writer_release(&chunks);
  return status;
}

static ws_status_t protect_modules(const ws_profile_t *profile, const char *output) {
  for (size_t i = 0; output && i < profile->modules.count; i++) {
    const char *path = profile->modules.items[i].path;
    if (!path || !ws_is_same_file(path, output)) continue;
    return ws_error("%s: it is a profiled module, and the output would replace it", output);
  }
  return WS_OK;
}

static ws_status_t word_loss(ws_profile_t *profile) {
  const ws_run_t *run = &profile->run;
  if (!run->lost_samples) return WS_OK;
  double due =
      (double)run->running_samples + (double)run->waiting_samples + (double)run->lost_samples;
  profile->loss_warning = ws_arena_format(
      &profile->arena, "Lost: %" PRIu64 " sample%s, %.3g%% of those that were due.",
      run->lost_samples, run->lost_samples == 1 ? "" : "s", 100 * (double)run->lost_samples / due);
  return profile->loss_warning ? WS_OK : ws_out_of_memory();
}

ws_status_t ws_loader_settle(ws_loader_t *loader) {
  WS_TRY(protect_modules(loader->profile, loader->options->output));
  WS_TRY(word_loss(loader->profile));
  if (loader->opaque_module && loader->profile->modules.count == 0) {
    return ws_error(
        "%s: it holds no counts, only bytes that %s handed over in a format of its own; "
        "`wasmscope instrument` makes a module that counts",
        loader->path, loader->opaque_module);
  }
  if (loader->options->for_merging) WS_TRY(ws_loader_check_builds(loader));
  if (loader->any_cut) {
    loader->profile->run.is_cut_off = loader->profile->run.has_gaps = true;
    loader->profile->run.ending = NULL;
    loader->profile->run.cpu_time = 0;
  }
  WS_TRY(solve_counters(loader));
  WS_TRY(ws_loader_complete(loader));
  return ws_loader_check_chains(loader);
}

ws_status_t ws_loader_finish(ws_loader_t *loader, ws_profile_t **out_profile) {
  *out_profile = NULL;
  WS_TRY(ws_loader_settle(loader));
  *out_profile = loader->profile;
  loader->profile = NULL;
  return WS_OK;
}

ws_status_t ws_recording_load(const char *path, const ws_load_options_t *options,
                              ws_profile_t **out_profile) {
  *out_profile = NULL;
  ws_stream_t stream;
  WS_TRY(ws_stream_open(path, &stream));
  return ws_recording_read(&stream, options, out_profile);
}

ws_status_t ws_recording_read(ws_stream_t *stream, const ws_load_options_t *options,
                              ws_profile_t **out_profile) {
  *out_profile = NULL;
  ws_loader_t *loader;
  ws_status_t status = ws_loader_create(options, &loader);
  if (!status) status = ws_loader_add(loader, stream);
  ws_stream_close(stream);
  if (!status) status = ws_loader_finish(loader, out_profile);
  ws_loader_destroy(loader);
  return status;
}
