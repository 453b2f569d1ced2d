#include "profile/load.h"

#include "profile/recording/loader.h"

#define LOADER_ROW(identifier, name, tag, version) ws_load_##name##_chunk,
static ws_status_t (*const chunk_loaders[])(ws_loader_t *,
                                            ws_reader_t *) = {WS_CHUNK_TYPES(LOADER_ROW)};

static void release_part(ws_part_t *part) {
  WS_RELEASE(&part->modules);
  WS_RELEASE(&part->functions);
  WS_RELEASE(&part->frames);
  WS_RELEASE(&part->strings);
  WS_RELEASE(&part->positions);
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

ws_status_t ws_load_header_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  if (loader->part.open) cut_off(loader, ws_reader_offset(reader) - WS_CHUNK_FRAMING_SIZE);
  release_part(&loader->part);
  loader->part.open = true;
  return WS_OK;
}

static ws_status_t load_chunk(ws_loader_t *loader, ws_chunk_t *chunk) {
  if (chunk->type == WS_CHUNK_UNKNOWN) return WS_OK;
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
  WS_TRY(chunk_loaders[chunk->type](loader, &chunk->payload));
  return ws_reader_status(&chunk->payload);
}

ws_status_t ws_loader_read(ws_loader_t *loader, ws_stream_t *stream) {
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

static ws_status_t note_cuts(const ws_loader_t *loader) {
  if (loader->cut_count == 0) return WS_OK;
  loader->profile->run.ending = NULL;
  loader->profile->run.cpu_time = 0;
  return ws_profile_add_note(loader->profile,
                             "%s is cut off at offset 0x%zx%s, so the end of the run is missing: "
                             "it was killed, is still going, or could not be written.",
                             loader->path, loader->first_cut_offset,
                             loader->cut_count > 1 ? " and again later" : "");
}

static ws_status_t load(ws_loader_t *loader, ws_stream_t *stream) {
  WS_TRY(ws_profile_create("samples", &loader->profile));
  loader->profile->has_stacks = true;
  loader->profile->run.includes_waiting = loader->options->include_waiting;
  WS_TRY(ws_loader_read(loader, stream));
  if (loader->part.open) cut_off(loader, stream->offset);
  WS_TRY(note_cuts(loader));
  return ws_loader_complete(loader);
}

ws_status_t ws_recording_load(const char *path, const ws_load_options_t *options,
                              ws_profile_t **out_profile) {
  *out_profile = NULL;
  ws_stream_t stream;
  WS_TRY(ws_stream_open(path, &stream));
  ws_loader_t loader = {.path = path, .options = options};
  ws_status_t status = load(&loader, &stream);
  ws_stream_close(&stream);
  release_part(&loader.part);
  ws_key_set_release(&loader.name_keys);
  WS_RELEASE(&loader.names);
  WS_RELEASE(&loader.stack);
  if (status) {
    ws_profile_destroy(loader.profile);
  } else {
    *out_profile = loader.profile;
  }
  return status;
}
