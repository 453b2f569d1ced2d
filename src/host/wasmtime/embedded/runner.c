#include "host/wasmtime/embedded/runner.h"

#include <semaphore.h>
#include <stdio.h>

#include "base/os/clock.h"
#include "base/os/task.h"
#include "host/wasmtime/embedded/counts/results.h"
#include "host/wasmtime/embedded/counts/snapshot.h"
#include "host/wasmtime/embedded/guest/halt.h"
#include "host/wasmtime/embedded/guest/marks.h"
#include "host/wasmtime/embedded/guest/memory_size.h"
#include "host/wasmtime/embedded/sampling.h"
#include "instrument/counters/data.h"
#include "recording/chunk.h"

#define PROGRESS_INTERVAL (WS_NANOSECONDS_PER_SECOND / 10)
#define FIRST_SAVE (WS_NANOSECONDS_PER_SECOND / 10)
#define SAVE_INTERVAL WS_NANOSECONDS_PER_SECOND

// Shared by the calling thread and a task. It is on the heap because a task can be abandoned.
typedef struct runner_t {
  ws_runner_options_t options;
  ws_task_t task;
  ws_guest_t guest;
  ws_guest_sampling_t sampling;
  bool started;
  bool is_saved;  // Whether the run has taken the name of the recording.
  ws_snapshot_t snapshot;
  sem_t began;           // Posted when the guest is about to run, or cannot.
  pthread_mutex_t lock;  // Guards what follows, once `began` is posted.
  bool ended;            // Whether one of the two threads has ended the run.
  ws_status_t status;
  ws_outcome_t outcome;
  clockid_t guest_clock;
  uint64_t wall_start;
  uint64_t cpu_start;
  ws_run_t run;
  WS_VECTOR(uint32_t) recorded_modules;
  ws_writer_t instruments;
  ws_status_t query_status;  // These two are the task's until it has finished.
} runner_t;

static void prepare(void *context) {
  runner_t *runner = context;
  runner->status = ws_guest_prepare(&runner->guest, runner->options.notices);
  // Now, because the symbols are the recorder's once it is published.
  const ws_guest_t *guest = &runner->guest;
  ws_announcer_t *announcer = runner->options.announcer;
  if (announcer && !runner->status && ws_program_is_component(guest->program)) {
    runner->status = ws_announcer_add_component(announcer, guest->program, guest->component.elf);
  }
  for (size_t i = 0; announcer && !runner->status && i < guest->modules.count; i++) {
    runner->status =
        ws_announcer_add_module(announcer, guest->program, i, &guest->modules.items[i]);
  }
}

static ws_status_t start_recording(runner_t *runner, const void *stack_top) {
  ws_recorder_t *recorder = runner->options.recorder;
  const ws_guest_t *guest = &runner->guest;
  WS_TRY(WS_RESIZE(&runner->recorded_modules, guest->program->modules.count));
  for (size_t i = 0; i < guest->program->modules.count; i++) {
    const ws_program_module_t *module = &guest->program->modules.items[i];
    uint32_t *id = &runner->recorded_modules.items[i];
    WS_TRY(ws_recorder_add_module(recorder, module->binary, module->unstripped, id));
  }
  if (guest->program->count_kind) ws_allow_snapshots();
  if (runner->options.rate == 0) return WS_OK;
  WS_TRY(ws_guest_sampling_open(guest, recorder, runner->recorded_modules.items,
                                runner->options.rate, &runner->sampling));
  return ws_sampler_start(runner->sampling.sampler, stack_top);
}

// With the lock held, by whichever thread comes first.
static void end_run(runner_t *runner) {
  runner->ended = true;
  runner->run.wall_time = ws_clock_now(CLOCK_MONOTONIC) - runner->wall_start;
  runner->run.cpu_time = ws_clock_now(runner->guest_clock) - runner->cpu_start;
  if (runner->sampling.sampler) runner->status = ws_sampler_stop(runner->sampling.sampler);
}

static void release_outcome(ws_outcome_t *outcome) {
  wasmscope_status_destroy(outcome->failure);
  ws_writer_release(&outcome->results);
}

static void execute(void *context) {
  runner_t *runner = context;
  ws_status_t status =
      runner->options.recorder ? start_recording(runner, __builtin_frame_address(0)) : WS_OK;
  runner->status = status;
  runner->started = !status;
  runner->ended = !runner->started;
  pthread_getcpuclockid(pthread_self(), &runner->guest_clock);
  runner->cpu_start = ws_clock_now(runner->guest_clock);
  runner->wall_start = ws_clock_now(CLOCK_MONOTONIC);
  runner->run.start_up_time = runner->wall_start - runner->options.start_time;
  const ws_sampler_t *sampler = runner->sampling.sampler;
  runner->guest.marks.start_time = sampler ? ws_sampler_start_time(sampler) : runner->wall_start;
  runner->guest.marks.thread = ws_guest_thread();
  sem_post(&runner->began);
  if (status) return;

  ws_outcome_t outcome = {0};
  ws_guest_execute(&runner->guest, &outcome);
  pthread_mutex_lock(&runner->lock);
  if (runner->ended) {
    release_outcome(&outcome);
  } else {
    end_run(runner);
    runner->outcome = outcome;
  }
  pthread_mutex_unlock(&runner->lock);

  // Outside the lock, because the guest's own code can take for ever.
  if (!runner->options.queries_instruments) return;
  runner->guest.marks.are_over = true;
  runner->query_status =
      ws_query_instruments(&runner->guest, runner->options.notices, &runner->instruments);
}

static ws_status_t start_task(runner_t *runner, void (*work)(void *)) {
  runner->task = (ws_task_t){.work = work, .context = runner};
  return ws_task_start(&runner->task, ws_settings_stack_size(&runner->guest.program->settings));
}

static ws_status_t compile(runner_t *runner, ws_run_result_t *result) {
  const ws_runner_options_t *options = &runner->options;
  WS_TRY(start_task(runner, prepare));
  uint64_t start = ws_clock_now(CLOCK_MONOTONIC);
  int event = WS_TASK_RUNNING;
  while (event == WS_TASK_RUNNING) {
    event = ws_task_wait(&runner->task, PROGRESS_INTERVAL);
    if (!options->on_compile) continue;
    options->on_compile(options->context, ws_clock_now(CLOCK_MONOTONIC) - start,
                        event != WS_TASK_RUNNING);
  }
  result->stop_signal = event;
  result->abandoned = event != WS_TASK_FINISHED;
  return result->abandoned ? WS_OK : runner->status;
}

// A library that was run without --invoke, or a module that could not be instantiated, is a slip.
static bool is_worth_recording(const runner_t *runner, uint64_t elapsed) {
  const ws_guest_t *guest = &runner->guest;
  return guest->began_program ||
         (guest->began_initializer && (guest->program->count_kind || elapsed >= FIRST_SAVE));
}

static ws_status_t save_counters(runner_t *runner) {
  // While the run has not ended, the guest's thread is there to answer.
  pthread_mutex_lock(&runner->lock);
  bool is_running = !runner->ended;
  ws_snapshot_t *snapshot = &runner->snapshot;
  ws_status_t status =
      is_running ? ws_snapshot_take(&runner->guest, runner->task.thread, snapshot) : WS_OK;
  pthread_mutex_unlock(&runner->lock);
  if (status || !is_running || snapshot->count == 0) return status;
  return ws_recorder_publish_counters(runner->options.recorder, snapshot->items, snapshot->count);
}

// Leaves a file that outlives kill -9. Gives the time until that is next needed.
static uint64_t save(runner_t *runner, uint64_t elapsed) {
  if (!runner->options.recorder) return UINT64_MAX;
  if (!is_worth_recording(runner, elapsed)) return FIRST_SAVE;
  runner->is_saved = true;
  if (!runner->guest.program->count_kind) {
    ws_recorder_publish(runner->options.recorder);
    return UINT64_MAX;
  }
  ws_status_t status = save_counters(runner);
  if (!status) return SAVE_INTERVAL;
  ws_notice(runner->options.notices, "counts are next saved when the run ends: %s",
            wasmscope_status_message(status));
  wasmscope_status_destroy(status);
  return UINT64_MAX;
}

// WS_TASK_RUNNING means that the time is up.
static int wait_for_guest(runner_t *runner) {
  uint64_t timeout = ws_setting(&runner->guest.program->settings, "timeout", UINT64_MAX);
  for (uint64_t next_save = FIRST_SAVE;;) {
    uint64_t elapsed = ws_clock_now(CLOCK_MONOTONIC) - runner->wall_start;
    uint64_t until = next_save < timeout ? next_save : timeout;
    int event = ws_task_wait(&runner->task, elapsed < until ? until - elapsed : 0);
    if (event != WS_TASK_RUNNING || elapsed >= timeout) return event;
    if (elapsed < next_save) continue;
    if (__builtin_add_overflow(elapsed, save(runner, elapsed), &next_save)) next_save = UINT64_MAX;
  }
}

static void cut_short(runner_t *runner, int event, ws_run_result_t *result) {
  result->stop_signal = event == WS_TASK_RUNNING ? 0 : event;
  result->abandoned = true;
  pthread_mutex_lock(&runner->lock);
  if (!runner->ended) {
    end_run(runner);
    runner->outcome.stopped_in_block = true;
    if (!result->stop_signal) {
      runner->outcome.exit_code = WS_EXIT_TRAP;
      runner->outcome.failure = ws_error("timed out");
    }
  }
  ws_guest_halt(&runner->guest, runner->task.thread);
  // For good: the guest's thread may still be in the host, about to add an instance.
  pthread_mutex_lock(&runner->guest.instances_lock);
  pthread_mutex_unlock(&runner->lock);
}

// What the modules returned, and the counts of a counted run.
static ws_status_t gather_instruments(const runner_t *runner, ws_run_result_t *result) {
  const ws_guest_t *guest = &runner->guest;
  ws_status_t status = WS_OK;
  if (!result->abandoned) {
    result->instruments = runner->instruments;
    status = runner->query_status;
  } else if (!guest->program->count_kind) {
    ws_notice(runner->options.notices,
              "a guest that was stopped from outside cannot return its counters file; "
              "--count keeps its counts even then");
  }
  for (size_t i = 0; i < guest->instances.count; i++) {
    ws_counters_copy(guest->instances.items[i].counts, &result->instruments);
  }
  if (result->instruments.size > 0 && result->outcome.stopped_in_block) {
    ws_write_trap_recording(&result->instruments);
  }
  return ws_status_first(status, ws_writer_status(&result->instruments));
}

static ws_status_t finish_recording(runner_t *runner, ws_run_result_t *result) {
  WS_TRY(runner->status);
  if (!runner->options.recorder) return WS_OK;
  result->recorded_nothing =
      !runner->is_saved && !is_worth_recording(runner, runner->run.wall_time);
  if (result->recorded_nothing) return WS_OK;
  WS_TRY(ws_record_guest_marks(&runner->guest, runner->options.recorder));
  const ws_program_t *program = runner->guest.program;
  for (size_t i = 0; program->count_kind && i < program->modules.count; i++) {
    WS_TRY(ws_record_guest_counts(&runner->guest, i, result->outcome.stopped_in_block,
                                  runner->options.recorder, runner->recorded_modules.items[i]));
  }
  char text[64];
  if (result->stop_signal) {
    snprintf(text, sizeof text, "interrupted by SIG%s", sigabbrev_np(result->stop_signal));
  } else {
    snprintf(text, sizeof text, "exit status %d", result->outcome.exit_code);
  }
  ws_status_t failure = result->outcome.failure;
  runner->run.ending = failure ? wasmscope_status_message(failure) : text;
  return ws_recorder_finish(runner->options.recorder, &runner->run);
}

static ws_status_t run_guest(runner_t *runner, ws_run_result_t *result) {
  WS_TRY(start_task(runner, execute));
  while (sem_wait(&runner->began) != 0) continue;
  result->started = runner->started;

  int event = wait_for_guest(runner);
  ws_snapshot_release(&runner->snapshot);
  if (event != WS_TASK_FINISHED) cut_short(runner, event, result);
  result->outcome = runner->outcome;
  result->memory = ws_guest_memory_size(&runner->guest);
  ws_status_t status = finish_recording(runner, result);
  if (!runner->options.queries_instruments) return status;
  return ws_status_first(status, gather_instruments(runner, result));
}

ws_status_t ws_run_program(const ws_runner_options_t *options, ws_run_result_t *out_result) {
  *out_result = (ws_run_result_t){0};
  runner_t *runner = malloc(sizeof *runner);
  if (!runner) return ws_out_of_memory();
  *runner = (runner_t){
      .options = *options,
      .guest = {.program = options->program},
      .lock = PTHREAD_MUTEX_INITIALIZER,
  };
  runner->guest.marks.are_wanted =
      options->recorder && (options->rate || options->program->count_kind);
  sem_init(&runner->began, 0, 0);

  ws_status_t status = compile(runner, out_result);
  if (!status && !out_result->abandoned) status = run_guest(runner, out_result);
  if (out_result->abandoned) return status;  // NOLINT(clang-analyzer-unix.Malloc)
  ws_guest_sampling_release(&runner->sampling);
  ws_guest_release(&runner->guest);
  WS_RELEASE(&runner->recorded_modules);
  sem_destroy(&runner->began);
  free(runner);
  return status;
}

void ws_run_result_release(ws_run_result_t *result) {
  release_outcome(&result->outcome);
  ws_writer_release(&result->instruments);
}
