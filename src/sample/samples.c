#include "sample/samples.h"

#include "base/os/clock.h"

static ws_status_t record(ws_samples_t *samples, uint32_t thread, ws_sample_t sample) {
  ws_recorder_t *recorder = samples->stack->recorder;
  ws_sampled_thread_t *sampled = &samples->threads.items[thread];
  if (sampled->recorded_id == WS_NONE) {
    ws_thread_t facts = {.process = *samples->program ? samples->program : NULL,
                         .name = *sampled->name ? sampled->name : NULL,
                         .process_number = (uint32_t)samples->process->id,
                         .number = (uint32_t)sampled->id};
    WS_TRY(ws_recorder_add_thread(recorder, &facts, &sampled->recorded_id));
  }
  sample.thread = sampled->recorded_id;
  return ws_recorder_add_sample(recorder, &sample);
}

static ws_status_t record_if_wasm(ws_samples_t *samples) {
  if (samples->is_recorded || !samples->process->code.has_wasm) return WS_OK;
  samples->is_recorded = true;
  for (size_t i = 0; i < samples->backlog.samples.count; i++) {
    ws_sample_t sample;
    WS_TRY(ws_backlog_get(&samples->backlog, i, &sample));
    WS_TRY(record(samples, samples->backlog.samples.items[i].thread, sample));
  }
  ws_backlog_release(&samples->backlog);
  return ws_recorder_add_lost(samples->stack->recorder, samples->lost);
}

static ws_status_t add_named(void *context, uint32_t thread, const ws_sample_t *sample) {
  ws_samples_t *samples = context;
  WS_TRY(record_if_wasm(samples));
  if (samples->is_recorded) return record(samples, thread, *sample);
  return ws_backlog_add(&samples->backlog, thread, sample);
}

ws_status_t ws_samples_add(ws_samples_t *samples, uint32_t thread, const ws_sample_t *sample,
                           bool is_late) {
  samples->total += sample->running;
  if (is_late) return ws_backlog_add(&samples->late.samples, thread, sample);
  return add_named(samples, thread, sample);
}

ws_status_t ws_samples_add_lost(ws_samples_t *samples, uint64_t count) {
  samples->lost += count;
  return samples->is_recorded ? ws_recorder_add_lost(samples->stack->recorder, count) : WS_OK;
}

ws_status_t ws_samples_flush(ws_samples_t *samples, bool is_last) {
  ws_process_t *process = samples->process;
  ws_host_t *host = process->code.late_host;
  if (host && is_last) {
    ws_tick_t now = {process->id, process->living_thread, .time = ws_clock_now(CLOCK_MONOTONIC)};
    WS_TRY(host->see_tick(host, process, &now));
  }
  WS_TRY(ws_late_resolve(&samples->late, process, is_last, samples->stack,
                         (ws_late_receiver_t){add_named, samples}));
  return record_if_wasm(samples);
}

void ws_samples_release(ws_samples_t *samples) {
  WS_RELEASE(&samples->threads);
  ws_backlog_release(&samples->backlog);
  ws_late_release(&samples->late);
}
