// The chunks that say what happened in a run: metrics, threads, stacks and their values.
#include "recording/reader.h"

// Twice what the sampler keeps. Some exports repeat the whole stack for each sample.
enum { DEPTH_LIMIT = 16384 };
static const char too_deep[] = "a stack is deeper than the limit of 16384 frames";

// Of names and units, which views repeat.
enum { TEXT_LIMIT = 64 };

enum { GUESS_BITS = 17 };

ws_status_t ws_read_metric_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_read_next_number(reader, file->part.metrics.count);
  ws_metric_t metric = {0};
  WS_TRY(ws_read_optional_text(file, reader, &metric.name));
  WS_TRY(ws_read_optional_text(file, reader, &metric.unit));
  WS_TRY(ws_read_text(file, reader, &metric.method));
  WS_TRY(ws_read_optional_text(file, reader, &metric.includes));
  metric.aggregation = ws_read_id(reader, WS_LEVEL + 1);
  metric.resolution = ws_read_id(reader, WS_RESOLUTION_INSTRUCTION + 1);
  metric.accuracy = ws_read_id(reader, WS_SAMPLED + 1);
  metric.rate = ws_read_u32(reader);
  uint32_t flags = ws_read_u32(reader);
  metric.has_stacks = flags & WS_METRIC_HAS_STACKS;
  metric.is_complete = flags & WS_METRIC_IS_COMPLETE;
  metric.counts_faults = flags & WS_METRIC_COUNTS_FAULTS;
  if (!metric.name || !metric.unit || strlen(metric.name) > TEXT_LIMIT ||
      strlen(metric.unit) > TEXT_LIMIT) {
    ws_reader_fail(reader, "a metric's name and unit must have 1 to 64 bytes");
  }
  WS_TRY(ws_reader_status(reader));
  ws_part_measures(&file->part, metric.method);
  ws_stored_metric_t stored = {0};
  WS_TRY(ws_recording_add_metric(file->recording, metric, &stored.id));
  return WS_PUSH(&file->part.metrics, stored);
}

// It defines the next thread or names an earlier one. Either way, the samples that follow are its.
ws_status_t ws_read_thread_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_part_t *part = &file->part;
  uint32_t id = ws_read_id(reader, part->threads.count + 1);
  WS_TRY(ws_reader_status(reader));
  if (id < part->threads.count) {
    part->thread = part->threads.items[id];
    return WS_OK;
  }
  ws_thread_t thread = {.process_number = ws_read_u32(reader)};
  thread.number = ws_read_u32(reader);
  WS_TRY(ws_read_optional_text(file, reader, &thread.process));
  WS_TRY(ws_read_optional_text(file, reader, &thread.name));
  WS_TRY(ws_profile_add_thread(file->profile, thread, &part->thread));
  return WS_PUSH(&part->threads, part->thread);
}

ws_status_t ws_read_frames_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_part_t *part = &file->part;
  ws_read_next_number(reader, part->frames.count);
  for (uint32_t count = ws_read_count(reader, 3); count > 0; count--) {
    uint32_t function = ws_read_id(reader, part->functions.count), id;
    ws_frame_t frame = {.offset = ws_read_optional(reader)};
    frame.native_offset = ws_read_optional(reader);
    if (reader->error) break;
    frame.function = part->functions.items[function].id;
    frame.body = part->functions.items[function].body;
    WS_TRY(ws_profile_add_frame(file->profile, frame, &id));
    WS_TRY(WS_PUSH(&part->frames, id));
  }
  return WS_OK;
}

static bool declares(const ws_file_reader_t *file, const char *name) {
  const ws_metric_t *metric = ws_profile_find_metric(file->profile, name);
  for (size_t i = 0; metric && i < file->part.metrics.count; i++) {
    if (file->part.metrics.items[i].id == metric->id) return true;
  }
  return false;
}

// Version 1 declares no metrics. Later ones do, with the resolution, and this then adds nothing.
// A part that is cut off before any value may also be cut between its two declarations.
static bool has_only_cpu(const ws_file_reader_t *file) {
  const ws_part_t *part = &file->part;
  if (part->run.is_cut_off && !part->sample_count && !part->value_count) return false;
  return declares(file, WS_CPU_METRIC) && !declares(file, WS_WALL_METRIC);
}

static ws_status_t add_clocks(ws_file_reader_t *file) {
  ws_part_t *part = &file->part;
  if (part->has_clocks) return WS_OK;
  part->has_clocks = true;
  ws_part_measures(part, WS_SAMPLING_METHOD);
  ws_resolution_t resolution = WS_RESOLUTION_INSTRUCTION;
  ws_metric_t wall = ws_time_metric(true, part->rate, resolution);
  if (part->is_flat) {
    wall.includes = NULL;
    wall.has_stacks = false;
    WS_TRY(ws_recording_add_metric(file->recording, wall, &part->cpu));
  } else {
    WS_TRY(ws_recording_add_metric(file->recording, ws_time_metric(false, part->rate, resolution),
                                   &part->cpu));
  }
  part->wall = WS_NONE;
  if (has_only_cpu(file) && !part->is_flat) return WS_OK;
  return ws_recording_add_metric(file->recording, wall, &part->wall);
}

// The profile finds a node by its parent's id, so each frame would wait for the one before. A guess
// by the hash of the frames does not.
static ws_status_t extend_path(ws_file_reader_t *file, uint32_t frame, ws_path_t *path) {
  const ws_nodes_t *nodes = &file->profile->nodes;
  uint32_t thread = file->part.thread;
  path->hash = (path->hash + frame + 1) * UINT32_C(0x9e3779b1);
  uint32_t *guess = &file->guesses.items[path->hash >> (32 - GUESS_BITS)];
  const ws_node_t *known = *guess < nodes->count ? &nodes->items[*guess] : NULL;
  if (!known || known->parent != path->node || known->frame != frame || known->thread != thread) {
    WS_TRY(ws_profile_add_node(file->profile, path->node, frame, thread, guess));
  }
  path->node = *guess;
  return WS_OK;
}

// Turns the reader's stack into that of the next sample, and gives its innermost node.
static ws_status_t read_sample_stack(ws_file_reader_t *file, ws_reader_t *reader,
                                     uint32_t *out_node) {
  const ws_part_t *part = &file->part;
  size_t offset = ws_reader_offset(reader);
  uint32_t kept = ws_read_u32(reader);
  uint32_t added = ws_read_count(reader, 1);
  uint64_t depth = (uint64_t)kept + added;
  if (kept > file->stack.count || depth == 0 || (part->is_flat && depth > 1)) {
    ws_reader_fail_at(reader, offset, "an impossible stack");
  } else if (depth > DEPTH_LIMIT) {
    ws_reader_fail_at(reader, offset, too_deep);
  }
  if (reader->error) return WS_OK;
  WS_TRY(WS_RESERVE(&file->stack, depth));
  ws_path_t path = kept ? file->stack.items[kept - 1] : (ws_path_t){WS_NONE, part->thread};
  for (size_t i = kept; i < depth; i++) {
    uint32_t frame = ws_read_id(reader, part->frames.count);
    if (reader->error) return WS_OK;
    WS_TRY(extend_path(file, part->frames.items[frame], &path));
    file->stack.items[i] = path;
  }
  file->stack.count = depth;
  *out_node = path.node;
  return WS_OK;
}

ws_status_t ws_read_samples_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_part_t *part = &file->part;
  WS_TRY(add_clocks(file));
  ws_read_next_number(reader, part->sample_count);
  WS_TRY(WS_RESIZE(&file->guesses, 1 << GUESS_BITS));
  file->stack.count = 0;
  uint64_t time = 0;
  for (uint32_t count = ws_read_count(reader, 5); count > 0; count--) {
    ws_add_up(reader, &time, ws_read_u64(reader));
    uint64_t running = ws_read_u32(reader);
    uint64_t waiting = ws_read_u32(reader);
    if (waiting && part->wall == WS_NONE) ws_reader_fail(reader, "waiting, but no wall time");
    uint32_t node = WS_NONE;
    WS_TRY(read_sample_stack(file, reader, &node));
    if (reader->error) break;
    if (part->is_flat) {
      WS_TRY(ws_profile_add_value(file->profile, part->wall, node, running + waiting));
    } else {
      WS_TRY(ws_profile_add_event(file->profile, (ws_event_t){time, running, node, part->cpu}));
      ws_event_t wait = {time, waiting, node, part->wall};
      if (waiting) WS_TRY(ws_profile_add_event(file->profile, wait));
    }
    part->sample_count++;
  }
  if (time > part->time) part->time = time;
  return WS_OK;
}

ws_status_t ws_read_stacks_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_part_t *part = &file->part;
  ws_read_next_number(reader, part->stacks.count);
  for (uint32_t count = ws_read_count(reader, 2); count > 0; count--) {
    uint32_t distance = ws_read_id(reader, part->stacks.count + 1);
    uint32_t frame = ws_read_id(reader, part->frames.count);
    uint32_t thread = distance ? 0 : ws_read_id(reader, part->threads.count);
    if (reader->error) break;
    ws_stored_stack_t stack = {WS_NONE, 0};
    if (distance) stack = part->stacks.items[part->stacks.count - distance];
    if (++stack.depth > DEPTH_LIMIT) ws_reader_fail(reader, too_deep);
    thread = distance ? file->profile->nodes.items[stack.node].thread : part->threads.items[thread];
    WS_TRY(ws_profile_add_node(file->profile, stack.node, part->frames.items[frame], thread,
                               &stack.node));
    WS_TRY(WS_PUSH(&part->stacks, stack));
  }
  return WS_OK;
}

static ws_status_t add_value(ws_file_reader_t *file, ws_stored_metric_t *stored, ws_event_t value,
                             bool is_timed) {
  value.metric = stored->id;
  if (!is_timed) return ws_profile_add_value(file->profile, value.metric, value.node, value.value);
  if (file->profile->metrics.items[stored->id].aggregation == WS_SUM) {
    return ws_profile_add_event(file->profile, value);
  }
  if (value.time < stored->level_time) return WS_OK;
  if (value.time > stored->level_time) stored->level.count = 0;
  stored->level_time = value.time;
  return WS_PUSH(&stored->level, value);
}

ws_status_t ws_read_values_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_part_t *part = &file->part;
  ws_read_next_number(reader, part->value_count);
  ws_event_t value = {0};
  for (uint32_t count = ws_read_count(reader, 4); count > 0; count--) {
    uint32_t metric = ws_read_id(reader, part->metrics.count);
    uint32_t stack = ws_read_id(reader, part->stacks.count);
    value.value = ws_read_u64(reader);
    uint64_t step = ws_read_u64(reader);
    if (step) ws_add_up(reader, &value.time, step - 1);
    if (reader->error) break;
    ws_stored_metric_t *stored = &part->metrics.items[metric];
    if (part->stacks.items[stack].depth > 1 &&
        !file->profile->metrics.items[stored->id].has_stacks) {
      ws_reader_fail(reader, "a stack in a metric that has none");
    }
    value.node = part->stacks.items[stack].node;
    WS_TRY(add_value(file, stored, value, step != 0));
    part->value_count++;
  }
  if (value.time > part->time) part->time = value.time;
  return WS_OK;
}

ws_status_t ws_read_mark_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_mark_t mark = {0};
  ws_add_up(reader, &mark.time, ws_read_u64(reader));
  uint32_t thread = ws_read_id(reader, file->part.threads.count);
  WS_TRY(ws_read_text(file, reader, &mark.name));
  WS_TRY(ws_read_text(file, reader, &mark.method));
  mark.run_start = ws_read_u64(reader);
  ws_add_up(reader, &mark.run_end, ws_read_u64(reader));
  if (mark.run_start > mark.time || (mark.run_end && mark.run_end <= mark.time)) {
    ws_reader_fail(reader, "a mark lies outside its run");
  }
  WS_TRY(ws_reader_status(reader));
  mark.thread = file->part.threads.items[thread];
  return ws_profile_add_mark(file->profile, mark);
}

static ws_status_t read_label(ws_file_reader_t *file, ws_reader_t *reader, const char **out_text) {
  WS_TRY(ws_read_text(file, reader, out_text));
  if (strlen(*out_text) > TEXT_LIMIT) ws_reader_fail(reader, "a name has more than 64 bytes");
  return WS_OK;
}

ws_status_t ws_read_series_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_series_t series = {.module = ws_read_module_id(file, reader)};
  WS_TRY(ws_read_text(file, reader, &series.method));
  WS_TRY(read_label(file, reader, &series.axis));
  WS_TRY(read_label(file, reader, &series.unit));
  series.line_count = ws_read_u32(reader);
  if (series.line_count == 0 || series.line_count > WS_SERIES_LINE_LIMIT) {
    ws_reader_fail(reader, "a series must have 1 to 4 lines");
  }
  WS_TRY(ws_reader_status(reader));
  for (size_t i = 0; i < series.line_count; i++) WS_TRY(read_label(file, reader, &series.names[i]));
  size_t width = 1 + series.line_count;
  series.point_count = ws_read_count(reader, width);
  WS_VECTOR(uint64_t) points = {0};
  WS_TRY(WS_RESIZE(&points, series.point_count * width));
  for (size_t i = 0; i < points.count; i++) {
    if (i >= width && i % width == 0) points.items[i] = points.items[i - width];
    ws_add_up(reader, &points.items[i], ws_read_u64(reader));
  }
  series.points = points.items;
  ws_status_t status = reader->error ? WS_OK : ws_profile_add_series(file->profile, &series);
  WS_RELEASE(&points);
  return status;
}

ws_status_t ws_finish_values(ws_file_reader_t *file) {
  const ws_part_t *part = &file->part;
  if (part->rate || part->is_flat) WS_TRY(add_clocks(file));
  file->recording->lacks_waiting |= has_only_cpu(file);
  for (size_t id = 0; id < part->metrics.count; id++) {
    const ws_stored_metric_t *metric = &part->metrics.items[id];
    for (size_t i = 0; i < metric->level.count; i++) {
      const ws_event_t *reading = &metric->level.items[i];
      WS_TRY(ws_profile_add_value(file->profile, metric->id, reading->node, reading->value));
    }
  }
  return WS_OK;
}
