#include "sample/self/sampler.h"

#include <errno.h>
#include <semaphore.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/os/thread.h"
#include "sample/go/stacks.h"
#include "sample/naming.h"
#include "sample/proc.h"
#include "sample/self/ring.h"
#include "sample/self/stack_copy.h"
#include "sample/self/ticker.h"
#include "sample/self/timer.h"

enum {
  DRAINS_PER_SECOND = 12,
  FLUSHES_PER_SECOND = 4,
  SMALLEST_RING = 48 << 20,
  RING_BYTES_PER_HERTZ = 1 << 10,
  // Deep stacks at a high rate would starve the thread and fill the ring. So each word, and each
  // changed one again, earns this much rest, and the ticks within it go to the next sample.
  REST_NANOSECONDS_PER_WORD = 16,
  USUAL_DELAY_NANOSECONDS = 300000,
};

typedef struct raw_sample_t {
  uint64_t time;
  ws_ticks_t ticks;
  ws_registers_t registers;
  ws_stack_change_t change;
  size_t goroutine_size;  // Of the copy that follows the words.
  uintptr_t words[];
} raw_sample_t;

struct ws_sampler_t {
  ws_recorder_t *recorder;
  uint32_t rate;
  const char *engine_name;
  uint32_t thread;  // In the recorder.
  uintptr_t stack_bottom;
  uintptr_t stack_top;
  atomic_bool is_running;
  timer_t timer;
  uint64_t start_time;

  // The handler's.
  ws_ticker_t ticker;
  ws_stack_copy_t taken_stack;
  ws_goroutine_reader_t *goroutines;  // NULL unless the guest has Go.
  uint64_t rest_end;

  ws_ring_t ring;
  _Atomic uint64_t lost_ticks;

  // The drain thread's.
  pthread_t drain_thread;
  sem_t wake;
  atomic_bool is_stopping;
  ws_stack_copy_t drained_stack;
  ws_process_t process;
  ws_writer_t mapping_paths;
  ws_native_files_t files;
  ws_trace_t trace;
  ws_stack_t stack;
  ws_status_t drain_status;
};

// A signal can outlive its timer, so the handler finds the sampler here and says when it uses it.
static _Atomic(ws_sampler_t *) active_sampler;
static atomic_uint handlers_at_work;

static size_t size_of(const raw_sample_t *sample) {
  return sizeof *sample + sample->change.new_count * sizeof(uintptr_t) + sample->goroutine_size;
}

// Async-signal-safe.
static void take_sample(ws_sampler_t *sampler, const ws_registers_t *registers,
                        const void *context) {
  uint64_t time = ws_clock_now(CLOCK_MONOTONIC);
  if (time < sampler->rest_end) return;
  ws_ticks_t ticks = ws_ticker_take(&sampler->ticker, time, ws_clock_now(CLOCK_THREAD_CPUTIME_ID),
                                    ws_interrupted_system_call(registers));
  if (ticks.running == 0 && ticks.waiting == 0) return;
  raw_sample_t *sample = ws_ring_reserve(&sampler->ring);
  if (!sample) {
    sampler->lost_ticks += (uint64_t)ticks.running + ticks.waiting;
    return;
  }
  sample->time = time - sampler->start_time;
  sample->ticks = ticks;
  sample->registers = *registers;
  // Stacks are copied in whole words, and Winch also pushes halves.
  uintptr_t sp = sample->registers.sp -= registers->sp % sizeof(uintptr_t);
  // Traps are handled on a stack of their own.
  bool is_on_stack = sp >= sampler->stack_bottom && sp < sampler->stack_top;
  sample->change = ws_stack_copy_take(&sampler->taken_stack, is_on_stack ? sp : sampler->stack_top,
                                      sampler->stack_top, sample->words);
  uint8_t *copy = (uint8_t *)(sample->words + sample->change.new_count);
  sample->goroutine_size =
      sampler->goroutines ? ws_goroutine_copy_own(sampler->goroutines, context, copy) : 0;
  size_t words = sampler->taken_stack.count + sample->change.new_count +
                 sample->goroutine_size / sizeof(uintptr_t);
  if (ws_ring_commit(&sampler->ring, size_of(sample))) sem_post(&sampler->wake);
  sampler->rest_end = ws_clock_now(CLOCK_MONOTONIC) + words * REST_NANOSECONDS_PER_WORD;
}

static void on_signal(int signal, siginfo_t *information, void *context) {
  (void)signal;
  if (information->si_code != SI_TIMER) return;
  handlers_at_work++;
  ws_sampler_t *sampler = active_sampler;
  if (sampler) {
    ws_registers_t registers = ws_registers_of(context);
    take_sample(sampler, &registers, context);
  }
  handlers_at_work--;
}

static bool has_region(const ws_trace_t *trace) {
  for (size_t i = 0; i < trace->steps.count; i++) {
    if (trace->steps.items[i].region) return true;
  }
  return false;
}

static ws_status_t record(ws_sampler_t *sampler, const raw_sample_t *raw) {
  ws_tick_t tick = {.process = sampler->process.id, .registers = raw->registers};
  ws_trace_t *trace = &sampler->trace;
  ws_stack_t *stack = &sampler->stack;
  trace->tick = &tick;
  ws_stack_copy_apply(&sampler->drained_stack, raw->change, raw->words);
  ws_status_t status =
      ws_stack_copy_unwind(&sampler->drained_stack, sampler->stack_top, &sampler->files, trace);
  if (!status && has_region(trace)) {
    status = ws_name_trace(&sampler->files, trace, stack);
    ws_bytes_t copy = {(const uint8_t *)(raw->words + raw->change.new_count), raw->goroutine_size};
    if (!status) status = ws_go_complete_stack(stack, copy, &(ws_go_outcome_t){0});
  } else if (!status) {
    stack->frames.count = 0;
    if (trace->end != WS_TRACE_WHOLE) status = ws_stack_start_again(stack);
    if (!status) status = ws_stack_push_named(stack, WS_FUNCTION_ENGINE, sampler->engine_name);
  }
  trace->tick = NULL;
  WS_TRY(status);
  ws_sample_t sample = {.time = raw->time,
                        .running = raw->ticks.running,
                        .waiting = raw->ticks.waiting,
                        .frames = stack->frames.items,
                        .depth = stack->frames.count,
                        .thread = sampler->thread};
  return ws_recorder_add_sample(sampler->recorder, &sample);
}

// Also takes what arrives meanwhile, since only an empty ring starts over and so stays small. That
// has an end, so that a flush is never put off for good.
static ws_status_t drain(ws_sampler_t *sampler) {
  uint64_t end = ws_clock_now(CLOCK_MONOTONIC) - sampler->start_time +
                 WS_NANOSECONDS_PER_SECOND / DRAINS_PER_SECOND;
  for (const raw_sample_t *raw; (raw = ws_ring_peek(&sampler->ring)) && raw->time <= end;) {
    WS_TRY(record(sampler, raw));
    ws_ring_consume(&sampler->ring, size_of(raw));
  }
  uint64_t lost = atomic_exchange(&sampler->lost_ticks, 0);
  return lost ? ws_recorder_add_lost(sampler->recorder, lost) : WS_OK;
}

static ws_status_t drain_until_stopped(ws_sampler_t *sampler) {
  uint64_t flush_time = sampler->start_time;
  for (bool is_last = false; !is_last;) {
    struct timespec deadline = ws_timespec_of(ws_clock_now(CLOCK_MONOTONIC) +
                                              WS_NANOSECONDS_PER_SECOND / DRAINS_PER_SECOND);
    sem_clockwait(&sampler->wake, CLOCK_MONOTONIC, &deadline);
    is_last = sampler->is_stopping;
    WS_TRY(drain(sampler));
    uint64_t now = ws_clock_now(CLOCK_MONOTONIC);
    if (!is_last && now - flush_time < WS_NANOSECONDS_PER_SECOND / FLUSHES_PER_SECOND) continue;
    WS_TRY(ws_recorder_flush(sampler->recorder));
    flush_time = now;
  }
  return WS_OK;
}

static void *run_drain_thread(void *argument) {
  ws_sampler_t *sampler = argument;
  sampler->drain_status = drain_until_stopped(sampler);
  return NULL;
}

static ws_status_t join_drain_thread(ws_sampler_t *sampler) {
  sampler->is_stopping = true;
  sem_post(&sampler->wake);
  pthread_join(sampler->drain_thread, NULL);
  return sampler->drain_status;
}

static ws_status_t prepare(ws_sampler_t *sampler) {
  char *rest = ws_proc_read(sampler->process.id, "maps", &sampler->mapping_paths);
  for (ws_mapping_t mapping; ws_proc_next_mapping(&rest, &mapping);) {
    WS_TRY(ws_process_add_mapping(&sampler->process, &mapping));
  }
  if (sampler->process.mappings.count == 0) return ws_error("cannot sample without /proc");
  WS_TRY(ws_go_create_reader(&sampler->stack, &sampler->goroutines));
  size_t goroutine_limit = sampler->goroutines ? WS_GOROUTINE_COPY_LIMIT : 0;
  return ws_ring_open(&sampler->ring, SMALLEST_RING + (size_t)sampler->rate * RING_BYTES_PER_HERTZ,
                      sizeof(raw_sample_t) + sizeof sampler->taken_stack.words + goroutine_limit);
}

ws_status_t ws_sampler_create(ws_recorder_t *recorder, uint32_t rate, const char *engine_name,
                              ws_sampler_t **out_sampler) {
  *out_sampler = NULL;
  if (rate == 0 || rate > WS_SAMPLER_RATE_LIMIT) {
    return ws_error("the sampling rate must be from 1 to %d", WS_SAMPLER_RATE_LIMIT);
  }
  ws_sampler_t *sampler = calloc(1, sizeof *sampler);
  if (!sampler) return ws_out_of_memory();
  sampler->recorder = sampler->stack.recorder = recorder;
  sampler->rate = rate;
  sampler->engine_name = engine_name;
  sampler->process.id = getpid();
  sampler->trace.process = &sampler->process;
  sampler->files.without_names = true;
  sem_init(&sampler->wake, 0, 0);
  ws_status_t status = prepare(sampler);
  if (status) {
    ws_sampler_destroy(sampler);
    return status;
  }
  *out_sampler = sampler;
  return WS_OK;
}

ws_status_t ws_sampler_add_region(ws_sampler_t *sampler, const ws_region_t *region) {
  return ws_code_map_add(&sampler->process.code, region);
}

static ws_status_t find_stack_bottom(uintptr_t *out_bottom) {
  pthread_attr_t attributes;
  int error = pthread_getattr_np(pthread_self(), &attributes);
  if (error) return ws_system_error(error, "cannot find the thread's stack");
  void *start = NULL;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &start, &size);
  pthread_attr_destroy(&attributes);
  *out_bottom = (uintptr_t)start;
  return WS_OK;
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

ws_thread_t ws_guest_thread(void) {
  return (ws_thread_t){program_invocation_short_name, "guest", (uint32_t)getpid(),
                       (uint32_t)gettid()};
}

uint64_t ws_sampler_start_time(const ws_sampler_t *sampler) {
  return sampler->start_time;
}

ws_status_t ws_sampler_start(ws_sampler_t *sampler, const void *stack_top) {
  ws_thread_t thread = ws_guest_thread();
  WS_TRY(ws_recorder_add_thread(sampler->recorder, &thread, &sampler->thread));
  WS_TRY(find_stack_bottom(&sampler->stack_bottom));
  sampler->stack_top = (uintptr_t)stack_top;
  sampler->start_time = ws_clock_now(CLOCK_MONOTONIC);
  WS_TRY(ws_thread_start(run_drain_thread, sampler, &sampler->drain_thread));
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
                     USUAL_DELAY_NANOSECONDS;
  active_sampler = NULL;
  while (handlers_at_work > 0) sched_yield();
  timer_delete(sampler->timer);
  sampler->lost_ticks += ws_ticker_due(&sampler->ticker, overdue);
  return join_drain_thread(sampler);
}

void ws_sampler_destroy(ws_sampler_t *sampler) {
  if (!sampler) return;
  wasmscope_status_destroy(ws_sampler_stop(sampler));
  ws_ring_close(&sampler->ring);
  ws_process_release(&sampler->process);
  ws_native_files_release(&sampler->files);
  ws_writer_release(&sampler->mapping_paths);
  WS_RELEASE(&sampler->trace.steps);
  ws_stack_release(&sampler->stack);
  free(sampler->goroutines);
  sem_destroy(&sampler->wake);
  free(sampler);
}
