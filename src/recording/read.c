// Goes through a file's chunks, and reads those that frame a run.
#include "recording/reader.h"
#include "recording/writer.h"

#define READER_ROW(identifier, name, tag, version) ws_read_##name##_chunk,
static ws_status_t (*const chunk_readers[])(ws_file_reader_t *,
                                            ws_reader_t *) = {WS_CHUNK_TYPES(READER_ROW)};

static void release_part(ws_part_t *part) {
  for (size_t i = 0; i < part->metrics.count; i++) WS_RELEASE(&part->metrics.items[i].level);
  WS_RELEASE(&part->metrics);
  WS_RELEASE(&part->threads);
  WS_RELEASE(&part->modules);
  WS_RELEASE(&part->functions);
  WS_RELEASE(&part->frames);
  WS_RELEASE(&part->stacks);
  WS_RELEASE(&part->strings);
  WS_RELEASE(&part->positions);
  WS_RELEASE(&part->chain_lengths);
  WS_RELEASE(&part->contexts);
  *part = (ws_part_t){0};
}

// The run is known to have lasted until its last sample.
static void cut_off(ws_file_reader_t *file, size_t offset) {
  if (file->cut_count++ == 0) file->recording->cut_offset = offset;
  if (file->part.is_open) file->part.run.wall_time = file->part.time;
  file->part.run.is_cut_off = true;
  file->part.is_open = false;
}

// `offset` is that of the next header, or of the end of the file. A part that measured nothing,
// such as the head of a counted run that was killed, belongs to the data beside it.
static ws_status_t end_part(ws_file_reader_t *file, size_t offset) {
  if (file->part.is_open) cut_off(file, offset);
  WS_TRY(ws_finish_values(file));
  WS_TRY(ws_recording_end_heaps(file->recording));
  ws_run_t run = file->part.run;
  WS_TRY(ws_profile_end_marks(file->profile, file->part.first_mark, file->part.time, &run));
  release_part(&file->part);
  if (!run.method) return ws_run_add(&file->unclaimed, &run);
  file->unclaimed.method = run.method;
  uint32_t unused;
  return ws_profile_add_run(file->profile, run, &unused);
}

// The stream has checked the payload, so a header only ends one part and starts the next.
ws_status_t ws_read_header_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  (void)reader;
  WS_TRY(end_part(file, file->chunk->offset));
  file->part.is_open = true;
  file->part.first_mark = file->profile->marks.count;
  file->recording->part_count++;
  return WS_PUSH(&file->part.threads, WS_ANY_THREAD);
}

static void start_run(ws_part_t *part, ws_reader_t *reader) {
  if (part->run.count++) ws_reader_fail(reader, "a second run without a header");
}

ws_status_t ws_read_run_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  start_run(&file->part, reader);
  file->part.rate = ws_read_u32(reader);
  if (file->part.rate) ws_part_measures(&file->part, WS_SAMPLING_METHOD);
  return ws_read_optional_text(file, reader, &file->part.run.command);
}

ws_status_t ws_read_flat_run_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  start_run(&file->part, reader);
  file->part.is_flat = true;
  ws_part_measures(&file->part, WS_SAMPLING_METHOD);
  return WS_OK;
}

ws_status_t ws_read_runs_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_run_t runs = {0};
  WS_TRY(ws_read_text(file, reader, &runs.method));
  WS_TRY(ws_read_optional_text(file, reader, &runs.command));
  WS_TRY(ws_read_optional_text(file, reader, &runs.ending));
  uint64_t *numbers[] = {&runs.count, &runs.start_up_time, &runs.wall_time, &runs.cpu_time,
                         &runs.lost_samples};
  for (size_t i = 0; i < WS_COUNT_OF(numbers); i++) *numbers[i] = ws_read_u64(reader);
  uint32_t flags = ws_read_u32(reader), unused;
  runs.is_cut_off = flags & WS_RUNS_ARE_CUT_OFF;
  runs.has_gaps = flags & WS_RUNS_HAVE_GAPS;
  return ws_profile_add_run(file->profile, runs, &unused);
}

ws_status_t ws_read_lost_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_add_up(reader, &file->part.run.lost_samples, ws_read_u64(reader));
  return WS_OK;
}

ws_status_t ws_read_gap_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  (void)reader;
  file->part.run.has_gaps = true;
  return WS_OK;
}

ws_status_t ws_read_note_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  const char *note;
  WS_TRY(ws_read_text(file, reader, &note));
  if (ws_bytes_start_with(ws_bytes_of(note), ws_bytes_of("V8 samples whole functions"))) {
    file->is_of_whole_functions = true;
  }
  return ws_profile_add_note(file->profile, "%s", note);
}

ws_status_t ws_read_end_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_run_t *run = &file->part.run;
  ws_read_next_number(reader, file->part.sample_count);
  ws_add_up(reader, &run->start_up_time, ws_read_u64(reader));
  ws_add_up(reader, &run->wall_time, ws_read_u64(reader));
  ws_add_up(reader, &run->cpu_time, ws_read_u64(reader));
  WS_TRY(ws_read_optional_text(file, reader, &run->ending));
  if (!run->ending && run->count && !file->part.is_flat) run->ending = "finished";
  file->part.is_open = false;
  return WS_OK;
}

static ws_status_t read_chunk(ws_file_reader_t *file, ws_chunk_t *chunk) {
  ws_bytes_t payload = {chunk->payload.at, ws_reader_remaining(&chunk->payload)};
  bool is_kept = chunk->type == WS_CHUNK_UNKNOWN || chunk->type == WS_CHUNK_OPAQUE;
  if (is_kept && file->recording->is_for_saving) {
    ws_write_chunk_copy(&file->recording->kept_chunks, chunk->tag, chunk->version, payload);
  }
  if (chunk->type == WS_CHUNK_UNKNOWN) return WS_OK;
  const ws_chunk_info_t *info = &ws_chunk_info[chunk->type];
  file->chunk = chunk;
  file->payload_bytes += payload.size;
  ws_status_t status;
  if (chunk->version > info->version) {
    status = ws_error("its version is %u, and this wasmscope reads only up to %u; use a newer one",
                      chunk->version, info->version);
  } else if (!file->part.is_open && chunk->type != WS_CHUNK_HEADER) {
    status = ws_error("it follows the end of the recording");
  } else {
    status = chunk_readers[chunk->type](file, &chunk->payload);
  }
  file->chunk = NULL;
  // Damage is the cause of whatever else went wrong. Counters have errors of their own.
  if (chunk->payload.error) return ws_status_first(ws_reader_status(&chunk->payload), status);
  if (chunk->type == WS_CHUNK_COUNTERS && chunk->version <= info->version) return status;
  return ws_status_prefix(status, "%s, offset 0x%zx", info->name, chunk->offset);
}

static ws_status_t end_file(ws_file_reader_t *file, size_t offset) {
  WS_TRY(end_part(file, offset));
  for (size_t i = 0; file->is_of_whole_functions && i < file->profile->metrics.count; i++) {
    ws_metric_t *metric = &file->profile->metrics.items[i];
    if (strcmp(metric->unit, WS_SAMPLES_UNIT) == 0) metric->resolution = WS_RESOLUTION_FUNCTION;
  }
  uint32_t unused;
  WS_TRY(file->unclaimed.method ? ws_profile_add_run(file->profile, file->unclaimed, &unused)
                                : ws_run_add(&file->recording->unclaimed, &file->unclaimed));
  if (file->cut_count == 0) return WS_OK;
  return ws_profile_add_note(file->profile,
                             "%s is cut off at offset 0x%zx%s, so the end of the run is missing: "
                             "it was killed, is still going, or could not be written.",
                             ws_recording_path(file->recording), file->recording->cut_offset,
                             file->cut_count > 1 ? " and again later" : "");
}

static ws_status_t read_chunks(ws_file_reader_t *file, ws_stream_t *stream) {
  for (;;) {
    ws_chunk_t chunk;
    WS_TRY(ws_stream_next(stream, &chunk));
    if (chunk.event == WS_STREAM_END) break;
    if (chunk.event == WS_STREAM_CUT) {
      cut_off(file, chunk.offset);
    } else {
      ws_status_t status = read_chunk(file, &chunk);
      file->chunk = NULL;
      WS_TRY(ws_status_prefix(status, "%s", stream->path));
    }
  }
  return ws_status_prefix(end_file(file, stream->offset), "%s", stream->path);
}

ws_status_t ws_recording_read(ws_recording_t *recording, ws_stream_t *stream) {
  ws_file_reader_t file = {.recording = recording, .profile = recording->profile};
  ws_status_t status = read_chunks(&file, stream);
  release_part(&file.part);
  WS_RELEASE(&file.stack);
  WS_RELEASE(&file.guesses);
  WS_RELEASE(&file.lines);
  ws_writer_release(&file.text);
  WS_RELEASE(&file.addresses);
  WS_RELEASE(&file.blocks);
  WS_RELEASE(&file.branches);
  return status;
}
