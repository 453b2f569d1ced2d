// The chunks that say what happened in a run.
#include "recording/loader.h"

// Twice what the sampler keeps. Some exports repeat the whole stack for each sample.
enum { DEPTH_LIMIT = 16384 };

static ws_status_t start_run(ws_loader_t *loader, ws_reader_t *reader, bool is_flat) {
  if (loader->part.has_run) ws_reader_fail(reader, "a second run without a header");
  loader->part.has_run = true;
  loader->part.is_flat = is_flat;
  if (loader->run_count == 0 || is_flat != loader->profile->has_stacks) return WS_OK;
  return ws_error("a Pulley profile and a run of another kind cannot be added up");
}

ws_status_t ws_load_flat_run_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  WS_TRY(start_run(loader, reader, true));
  loader->run_count++;
  loader->profile->has_stacks = false;
  loader->profile->run.includes_waiting = true;
  return WS_OK;
}

ws_status_t ws_load_run_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  WS_TRY(start_run(loader, reader, false));
  uint32_t rate = ws_read_u32(reader);
  const char *command;
  WS_TRY(ws_loader_text(loader, reader, &command));
  if (rate) WS_TRY(ws_loader_measured(loader, WS_COUNT_NONE));
  ws_run_t *run = &loader->profile->run;
  if (loader->run_count++ == 0) {
    run->rate = rate;
    run->command = command[0] ? command : NULL;
  }
  if (run->command != command) run->command = NULL;
  if (run->rate == rate) return WS_OK;
  if (loader->profile->counted) return WS_OK;
  if (loader->options->for_merging && rate && run->rate) {
    return ws_error(
        "it was sampled at %u Hz and %s at %u Hz, so their samples stand for different lengths "
        "of time",
        rate, loader->measured_in == loader->path ? "an earlier run in it" : loader->measured_in,
        run->rate);
  }
  run->rate = 0;
  return ws_profile_add_note(loader->profile,
                             "The joined runs were sampled at different rates, so their samples "
                             "stand for different lengths of time.");
}

ws_status_t ws_load_frames_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  ws_part_t *part = &loader->part;
  ws_read_next_number(reader, part->frames.count);
  for (uint32_t count = ws_read_count(reader, 3); count > 0; count--) {
    uint32_t function_id = ws_read_id(reader, part->functions.count);
    ws_frame_t frame = {.offset = ws_read_optional(reader)};
    frame.native_offset = ws_read_optional(reader);
    if (reader->error) break;
    ws_loaded_function_t function = part->functions.items[function_id];
    frame.function = function.id;
    if (function.has_other_native_code) frame.native_offset = WS_NONE;
    uint32_t id;
    WS_TRY(ws_profile_add_frame(loader->profile, frame, &id));
    WS_TRY(WS_PUSH(&part->frames, id));
  }
  return WS_OK;
}

// Turns the loader's stack into that of the next sample, and gives its innermost node.
static ws_status_t read_stack(ws_loader_t *loader, ws_reader_t *reader, uint32_t *out_node) {
  size_t offset = ws_reader_offset(reader);
  uint32_t kept = ws_read_u32(reader);
  uint32_t added = ws_read_count(reader, 1);
  if (kept > loader->stack.count || (kept == 0 && added == 0) ||
      (loader->part.is_flat && (uint64_t)kept + added > 1)) {
    ws_reader_fail_at(reader, offset, "an impossible stack");
    return WS_OK;
  }
  if ((uint64_t)kept + added > DEPTH_LIMIT) {
    ws_reader_fail_at(reader, offset, "a stack is deeper than the limit of 16384 frames");
    return WS_OK;
  }
  loader->stack.count = kept;
  *out_node = kept ? loader->stack.items[kept - 1] : WS_NONE;
  for (; added > 0; added--) {
    uint32_t frame = ws_read_id(reader, loader->part.frames.count);
    if (reader->error) break;
    WS_TRY(ws_profile_add_node(loader->profile, *out_node, loader->part.frames.items[frame],
                               out_node));
    WS_TRY(WS_PUSH(&loader->stack, *out_node));
  }
  return WS_OK;
}

static ws_status_t add_moment(ws_loader_t *loader, ws_moment_t moment) {
  ws_profile_t *profile = loader->profile;
  if (!loader->options->with_timeline || loader->part.is_flat || moment.weight == 0) return WS_OK;
  moment.time += loader->part.start;
  size_t count = profile->timeline.count;
  if (count && moment.time < profile->timeline.items[count - 1].time) {
    moment.time = profile->timeline.items[count - 1].time;
  }
  return WS_PUSH(&profile->timeline, moment);
}

ws_status_t ws_load_samples_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  ws_run_t *run = &loader->profile->run;
  WS_TRY(ws_loader_measured(loader, WS_COUNT_NONE));
  ws_read_next_number(reader, loader->part.sample_count);
  loader->stack.count = 0;
  uint64_t time = 0;
  for (uint32_t count = ws_read_count(reader, 5); count > 0; count--) {
    ws_add_up(reader, &time, ws_read_u64(reader));
    uint64_t running = ws_read_u32(reader);
    uint64_t waiting = ws_read_u32(reader);
    uint32_t node = WS_NONE;
    WS_TRY(read_stack(loader, reader, &node));
    ws_add_up(reader, &run->running_samples, running);
    ws_add_up(reader, &run->waiting_samples, waiting);
    if (reader->error) break;
    uint64_t value = run->includes_waiting ? running + waiting : running;
    WS_TRY(ws_profile_add_value(loader->profile, node, value));
    WS_TRY(add_moment(loader, (ws_moment_t){time, value, node}));
    loader->part.sample_count++;
    loader->part.time = time;
  }
  return WS_OK;
}

ws_status_t ws_load_lost_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  ws_add_up(reader, &loader->profile->run.lost_samples, ws_read_u64(reader));
  return WS_OK;
}

ws_status_t ws_load_gap_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  (void)reader;
  loader->profile->run.has_gaps = true;
  return WS_OK;
}

ws_status_t ws_load_note_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  const char *note;
  WS_TRY(ws_loader_text(loader, reader, &note));
  size_t known = loader->profile->notes.count;
  WS_TRY(ws_profile_add_note(loader->profile, "%s", note));
  return loader->profile->notes.count > known ? WS_PUSH(&loader->kept.notes, note) : WS_OK;
}

ws_status_t ws_load_end_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  ws_run_t *run = &loader->profile->run;
  ws_read_next_number(reader, loader->part.sample_count);
  ws_add_up(reader, &run->start_up_time, ws_read_u64(reader));
  ws_add_up(reader, &run->wall_time, ws_read_u64(reader));
  ws_add_up(reader, &run->cpu_time, ws_read_u64(reader));
  const char *ending;
  WS_TRY(ws_loader_text(loader, reader, &ending));
  loader->part.open = false;
  if (!ending[0] && (!loader->part.has_run || loader->part.is_flat)) return WS_OK;
  if (!ending[0]) ending = "finished";
  bool differs = loader->end_count++ > 0 && strcmp(run->ending, ending) != 0;
  run->ending = differs ? "several endings" : ending;
  return WS_OK;
}
