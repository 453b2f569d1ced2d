// Writes a recording in memory as one. Its ids are the profile's, but for those of functions.
#include "recording/recording.h"
#include "recording/writer.h"

// A function is stored once for each body that a frame is in, and once for frames that are in none.
static ws_status_t save_frames(const ws_profile_t *profile, ws_chunk_writer_t *writer) {
  ws_key_set_t stored = {0};
  ws_status_t status = WS_OK;
  for (size_t i = 0; !status && i < profile->frames.count; i++) {
    const ws_frame_t *frame = &profile->frames.items[i];
    const uint32_t key[] = {frame->function, frame->body};
    size_t known = stored.count;
    uint32_t id = 0;
    status = ws_key_set_add(&stored, key, sizeof key, &id);
    if (stored.count > known) {
      ws_put_function(writer, &profile->functions.items[frame->function],
                      frame->body == WS_NONE ? NULL : &profile->bodies.items[frame->body]);
    }
    ws_put_frame(writer, id, frame->offset, frame->native_offset);
  }
  ws_key_set_release(&stored);
  return status;
}

// What is left of each value without the timeline's part, and without the metric that it includes.
static ws_status_t save_untimed(const ws_profile_t *profile, const ws_metric_t *metric,
                                ws_chunk_writer_t *writer) {
  if (metric->timed_total == metric->total) return WS_OK;
  uint64_t *timed = calloc(profile->nodes.count + 1, sizeof *timed);
  if (!timed) return ws_out_of_memory();
  for (size_t i = 0; i < profile->timeline.count; i++) {
    const ws_event_t *event = &profile->timeline.items[i];
    if (event->metric == metric->id) timed[event->node] += event->value;
  }
  const ws_metric_t *part =
      metric->includes ? ws_profile_find_metric(profile, metric->includes) : NULL;
  for (uint32_t node = 0; node < metric->values.count; node++) {
    uint64_t value =
        ws_node_value(metric, node) - timed[node] - (part ? ws_node_value(part, node) : 0);
    if (value) ws_put_value(writer, (ws_event_t){WS_NO_TIME, value, node, metric->id});
  }
  free(timed);
  return WS_OK;
}

// The runs come last, since times count from the end of the runs before them.
static ws_status_t save_values(const ws_profile_t *profile, ws_chunk_writer_t *writer) {
  for (size_t i = 0; i < profile->metrics.count; i++)
    ws_put_metric(writer, &profile->metrics.items[i]);
  WS_TRY(save_frames(profile, writer));
  for (size_t i = 0; i < profile->nodes.count; i++) {
    const ws_node_t *node = &profile->nodes.items[i];
    ws_put_stack(writer, node->parent, node->frame, node->thread);
  }
  for (size_t i = 0; i < profile->timeline.count; i++)
    ws_put_value(writer, profile->timeline.items[i]);
  for (size_t i = 0; i < profile->metrics.count; i++) {
    WS_TRY(save_untimed(profile, &profile->metrics.items[i], writer));
  }
  for (size_t i = 0; i < profile->marks.count; i++) ws_put_mark(writer, profile->marks.items[i]);
  for (size_t i = 0; i < profile->series.count; i++)
    ws_put_series(writer, &profile->series.items[i]);
  for (size_t i = 0; i < profile->runs.count; i++) ws_put_runs(writer, &profile->runs.items[i]);
  return WS_OK;
}

// The dropped functions of one module follow one another, since they are added together.
static ws_status_t save_functions(const ws_profile_t *profile, ws_chunk_writer_t *writer) {
  ws_dropped_functions_t dropped = {0};
  ws_status_t status = WS_OK;
  for (size_t i = 0; !status && i < profile->functions.count; i++) {
    const ws_function_t *function = &profile->functions.items[i];
    if (function->isa != WS_ISA_NONE) {
      ws_put_code(writer, function, profile->modules.items[function->module].code_offset);
    }
    if (function->kind != WS_FUNCTION_DROPPED) continue;
    status = WS_PUSH(&dropped, (ws_dropped_function_t){function->raw_name, function->lines,
                                                       function->lacks_lines});
    if (i + 1 < profile->functions.count && function[1].kind == WS_FUNCTION_DROPPED &&
        function[1].module == function->module) {
      continue;
    }
    ws_put_dropped(writer, function->module, &dropped);
    dropped.count = 0;
  }
  WS_RELEASE(&dropped);
  return status;
}

static ws_status_t save(const ws_recording_t *recording, bool without_sources,
                        ws_chunk_writer_t *writer) {
  const ws_profile_t *profile = recording->profile;
  ws_put_header(writer);
  for (size_t i = 0; i < profile->notes.count; i++) ws_put_note(writer, profile->notes.items[i]);
  for (size_t i = 0; i < profile->modules.count; i++)
    ws_put_module(writer, &profile->modules.items[i]);
  for (size_t i = WS_ANY_THREAD + 1; i < profile->threads.count; i++) {
    ws_put_thread(writer, &profile->threads.items[i]);
  }
  for (size_t i = 0; i < recording->counts.count; i++) {
    const ws_module_counts_t *counts = &recording->counts.items[i];
    ws_put_counts(writer, counts, profile->modules.items[counts->module].code_offset);
  }
  for (uint32_t module = 0; module < recording->dispatches.count; module++) {
    const ws_dispatches_t *dispatches = &recording->dispatches.items[module];
    if (dispatches->is_recorded) ws_put_dispatches(writer, module, dispatches);
  }
  WS_TRY(save_values(profile, writer));
  for (size_t i = 0; i < profile->names.count; i++) ws_put_name(writer, &profile->names.items[i]);
  if (!without_sources) {
    ws_put_source_lines(writer, profile->sources.lines.items, profile->sources.lines.count);
  }
  WS_TRY(save_functions(profile, writer));
  WS_TRY(ws_writer_status(&recording->kept_chunks));
  ws_write_bytes(&writer->chunks, ws_writer_bytes(&recording->kept_chunks));
  ws_put_end(writer, &(ws_run_t){0});
  return ws_writer_status(&writer->chunks);
}

ws_status_t ws_recording_save(const ws_recording_t *recording, bool without_sources,
                              ws_writer_t *chunks) {
  ws_chunk_writer_t writer = {.chunks = *chunks};
  ws_status_t status = save(recording, without_sources, &writer);
  *chunks = writer.chunks;
  writer.chunks = (ws_writer_t){0};
  ws_chunk_writer_release(&writer);
  return status;
}
