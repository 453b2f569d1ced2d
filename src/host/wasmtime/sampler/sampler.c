#include "host/wasmtime/sampler/sampler.h"

#include <pthread.h>
#include <semaphore.h>

#include "base/os/clock.h"
#include "host/wasmtime/sampler/frames.h"
#include "host/wasmtime/sampler/probe.h"
#include "sample/ring.h"
#include "sample/timer.h"

enum {
  DRAINS_PER_SECOND = 12,
  DRAINS_PER_FLUSH = 3,
  // In samples of the greatest depth. Ordinary ones fill the ring only after seconds.
  SMALLEST_RING = 16,
  RATE_PER_RING_PLACE = 64,
  // Several times what walking a frame costs. Deep stacks at a high rate would starve the guest, so
  // ticks within this time of a walk's end go to the next sample.
  REST_NANOSECONDS_PER_FRAME = 40,
};

typedef struct walk_t {
  size_t count;
  uintptr_t words[WS_WALK_LIMIT];
} walk_t;

struct ws_sampler_t {
  ws_recorder_t *recorder;
  uint32_t rate;
  wasmtime_module_t *probe;
  WS_VECTOR(ws_range_t) texts;
  atomic_bool is_running;
  timer_t timer;
  uint64_t start_time;

  // The handler's.
  ws_walker_t walker;
  ws_ticker_t ticker;
  walk_t walks[2];  // The newest and the one before, by turns.
  unsigned newest_walk;
  uint64_t rest_end;

  ws_ring_t ring;
  _Atomic uint64_t lost_ticks;

  // The drain thread's.
  pthread_t drain_thread;
  sem_t stop_request;
  walk_t drained_walk;
  ws_frames_t *frames;
  ws_status_t drain_status;
};

// A signal can outlive its timer, so the handler finds the sampler here and says when it uses it.
static _Atomic(ws_sampler_t *) active_sampler;
static atomic_uint handlers_at_work;

// Async-signal-safe.
static void store_difference(const walk_t *before, const walk_t *now, ws_raw_sample_t *sample) {
  size_t kept = 0;
  while (kept < before->count && kept < now->count &&
         before->words[before->count - 1 - kept] == now->words[now->count - 1 - kept]) {
    kept++;
  }
  sample->kept_count = (uint32_t)kept;
  sample->word_count = (uint32_t)(now->count - kept);
  memcpy(sample->words, now->words, sample->word_count * sizeof(uintptr_t));
}

static void apply_difference(const ws_raw_sample_t *sample, walk_t *walk) {
  memmove(walk->words + sample->word_count, walk->words + walk->count - sample->kept_count,
          sample->kept_count * sizeof(uintptr_t));
  memcpy(walk->words, sample->words, sample->word_count * sizeof(uintptr_t));
  walk->count = (size_t)sample->word_count + sample->kept_count;
}

// Async-signal-safe.
static void take_sample(ws_sampler_t *sampler, const ws_registers_t *registers) {
  uint64_t time = ws_clock_now(CLOCK_MONOTONIC);
  if (time < sampler->rest_end) return;
  ws_ticks_t ticks = ws_ticker_take(&sampler->ticker, time, ws_clock_now(CLOCK_THREAD_CPUTIME_ID),
                                    ws_interrupted_system_call(registers));
  if (ticks.running == 0 && ticks.waiting == 0) return;
  ws_raw_sample_t *sample = ws_ring_reserve(&sampler->ring);
  if (!sample) {
    sampler->lost_ticks += (uint64_t)ticks.running + ticks.waiting;
    return;
  }
  sample->time = time - sampler->start_time;
  sample->ticks = ticks;
  sample->is_retrying = registers->is_retrying;
  const walk_t *before = &sampler->walks[sampler->newest_walk];
  sampler->newest_walk ^= 1;
  walk_t *now = &sampler->walks[sampler->newest_walk];
  now->count = ws_walk(&sampler->walker, registers, now->words);
  store_difference(before, now, sample);
  ws_ring_commit(&sampler->ring, sample);
  sampler->rest_end = ws_clock_now(CLOCK_MONOTONIC) + now->count * REST_NANOSECONDS_PER_FRAME;
}

static void on_signal(int signal, siginfo_t *information, void *context) {
  (void)signal;
  if (information->si_code != SI_TIMER) return;
  handlers_at_work++;
  ws_sampler_t *sampler = active_sampler;
  if (sampler) {
    ws_registers_t registers = ws_registers_of(context);
    take_sample(sampler, &registers);
  }
  handlers_at_work--;
}

// Leaves what arrives meanwhile for the next time, so that a flush is never put off for good.
static ws_status_t drain(ws_sampler_t *sampler) {
  uint64_t now = ws_clock_now(CLOCK_MONOTONIC) - sampler->start_time;
  for (const ws_raw_sample_t *raw; (raw = ws_ring_peek(&sampler->ring)) && raw->time <= now;) {
    ws_sample_t sample = {
        .time = raw->time, .running = raw->ticks.running, .waiting = raw->ticks.waiting};
    walk_t *walk = &sampler->drained_walk;
    apply_difference(raw, walk);
    WS_TRY(ws_frames_of_walk(sampler->frames, walk->words, walk->count, raw->is_retrying, &sample));
    WS_TRY(ws_recorder_add_sample(sampler->recorder, &sample));
    ws_ring_consume(&sampler->ring, raw);
  }
  uint64_t lost = atomic_exchange(&sampler->lost_ticks, 0);
  return lost ? ws_recorder_add_lost(sampler->recorder, lost) : WS_OK;
}

static bool await_stop(ws_sampler_t *sampler) {
  struct timespec deadline =
      ws_timespec_of(ws_clock_now(CLOCK_MONOTONIC) + WS_NANOSECONDS_PER_SECOND / DRAINS_PER_SECOND);
  return sem_clockwait(&sampler->stop_request, CLOCK_MONOTONIC, &deadline) == 0;
}

static ws_status_t drain_until_stopped(ws_sampler_t *sampler) {
  for (unsigned round = 1; !await_stop(sampler); round++) {
    WS_TRY(drain(sampler));
    if (round % DRAINS_PER_FLUSH == 0) WS_TRY(ws_recorder_flush(sampler->recorder));
  }
  WS_TRY(drain(sampler));
  return ws_recorder_flush(sampler->recorder);
}

static void *run_drain_thread(void *argument) {
  ws_sampler_t *sampler = argument;
  sampler->drain_status = drain_until_stopped(sampler);
  return NULL;
}

static ws_status_t join_drain_thread(ws_sampler_t *sampler) {
  sem_post(&sampler->stop_request);
  pthread_join(sampler->drain_thread, NULL);
  return sampler->drain_status;
}

static ws_status_t prepare(ws_sampler_t *sampler, wasm_engine_t *engine) {
  WS_TRY(ws_probe_compile(engine, &sampler->probe));
  WS_TRY(ws_probe_check(engine, sampler->probe, &sampler->walker));
  WS_TRY(ws_ring_open(&sampler->ring, SMALLEST_RING + sampler->rate / RATE_PER_RING_PLACE));
  return ws_frames_create(sampler->recorder, &sampler->frames);
}

ws_status_t ws_sampler_create(wasm_engine_t *engine, ws_recorder_t *recorder, uint32_t rate,
                              ws_sampler_t **out_sampler) {
  *out_sampler = NULL;
  if (rate == 0 || rate > WS_SAMPLER_RATE_LIMIT) {
    return ws_error("the sampling rate must be from 1 to %d", WS_SAMPLER_RATE_LIMIT);
  }
  ws_sampler_t *sampler = calloc(1, sizeof *sampler);
  if (!sampler) return ws_out_of_memory();
  sampler->recorder = recorder;
  sampler->rate = rate;
  sem_init(&sampler->stop_request, 0, 0);
  ws_status_t status = prepare(sampler, engine);
  if (status) {
    ws_sampler_destroy(sampler);
    return status;
  }
  *out_sampler = sampler;
  return WS_OK;
}

ws_status_t ws_sampler_add_module(ws_sampler_t *sampler, const ws_module_t *module,
                                  uint32_t recorded_module) {
  return ws_frames_add_module(sampler->frames, module, recorded_module);
}

ws_status_t ws_sampler_add_image(ws_sampler_t *sampler, ws_image_t *image, size_t first_module) {
  ws_range_t text = {(uintptr_t)image->text.data, image->text.size};
  WS_TRY(ws_frames_add_image(sampler->frames, image, first_module));
  return WS_PUSH(&sampler->texts, text);
}

static ws_status_t start_timer(ws_sampler_t *sampler) {
  ws_sampler_t *none = NULL;
  if (!atomic_compare_exchange_strong(&active_sampler, &none, sampler)) {
    return ws_error("another sampler is running in this process");
  }
  ws_status_t status =
      ws_timer_start(on_signal, sampler->ticker.next_tick, sampler->ticker.period, &sampler->timer);
  if (status) active_sampler = NULL;
  return status;
}

ws_status_t ws_sampler_start(ws_sampler_t *sampler, wasmtime_context_t *context) {
  WS_TRY(ws_probe_attach(sampler->probe, context, &sampler->walker));
  sampler->walker.texts = sampler->texts.items;
  sampler->walker.text_count = sampler->texts.count;
  sampler->start_time = ws_clock_now(CLOCK_MONOTONIC);
  int error = pthread_create(&sampler->drain_thread, NULL, run_drain_thread, sampler);
  if (error) return ws_system_error(error, "cannot start the sampler's thread");
  // Only now, since the new thread may have taken the processor for a while.
  sampler->ticker = ws_ticker_start(sampler->rate, ws_clock_now(CLOCK_MONOTONIC),
                                    ws_clock_now(CLOCK_THREAD_CPUTIME_ID));
  ws_status_t status = start_timer(sampler);
  if (status) return ws_status_first(status, join_drain_thread(sampler));
  sampler->is_running = true;
  return WS_OK;
}

ws_status_t ws_sampler_stop(ws_sampler_t *sampler) {
  if (!atomic_exchange(&sampler->is_running, false)) return WS_OK;
  // The newest tick may be on its way or put off, and is not missed.
  uint64_t overdue = ws_clock_now(CLOCK_MONOTONIC) - WS_NANOSECONDS_PER_SECOND / sampler->rate -
                     (uint64_t)WS_WALK_LIMIT * REST_NANOSECONDS_PER_FRAME;
  active_sampler = NULL;
  while (handlers_at_work > 0) sched_yield();
  timer_delete(sampler->timer);
  sampler->lost_ticks += ws_ticker_due(&sampler->ticker, overdue);
  return join_drain_thread(sampler);
}

void ws_sampler_destroy(ws_sampler_t *sampler) {
  if (!sampler) return;
  wasmscope_status_destroy(ws_sampler_stop(sampler));
  ws_frames_destroy(sampler->frames);
  ws_ring_close(&sampler->ring);
  if (sampler->probe) wasmtime_module_delete(sampler->probe);
  WS_RELEASE(&sampler->texts);
  sem_destroy(&sampler->stop_request);
  free(sampler);
}
