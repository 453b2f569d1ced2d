#include "sample/ptrace/threads.h"

#include <sched.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/os/clock.h"

enum {
  // The kernel adds to the clocks of a running thread only about this often.
  IDLE_INTERVAL = 4 * 1000 * 1000,
  SCAN_INTERVAL = 20 * 1000 * 1000,
  MISS_LIMIT = 32,
  LATENESS_LIMIT = 100 * 1000,
  // After so many periods without a fair tick, any other is better than none.
  PATIENCE = 50,
  KERNEL_TIME_STEP = 10 * 1000 * 1000,
  // A few threads are watched for longer, to catch short bursts that come seldom.
  FEW_THREADS = 8,
  LONG_MISS_LIMIT = 1024,
};

ws_traced_thread_t *ws_traced_find(const ws_traced_threads_t *threads, pid_t id) {
  for (size_t i = 0; i < threads->processes.count; i++) {
    const ws_traced_process_t *process = threads->processes.items[i];
    for (size_t j = 0; j < process->threads.count; j++) {
      if (process->threads.items[j]->id == id) return process->threads.items[j];
    }
  }
  return NULL;
}

static ws_traced_process_t *find_or_add_process(ws_traced_threads_t *threads, pid_t id) {
  for (size_t i = 0; i < threads->processes.count; i++) {
    if (threads->processes.items[i]->id == id) return threads->processes.items[i];
  }
  if (!WS_VECTOR_HAS_ROOM(&threads->processes, threads->processes.count + 1)) return NULL;
  ws_traced_process_t *process = calloc(1, sizeof *process);
  if (!process) return NULL;
  process->id = id;
  if (clock_getcpuclockid(id, &process->clock) != 0) process->clock = CLOCK_MONOTONIC;
  return threads->processes.items[threads->processes.count++] = process;
}

// Gives whether it has changed.
static bool read_time(ws_traced_thread_t *thread, uint64_t now) {
  ws_thread_time_t time;
  if (!ws_proc_read_time(thread->time_file, &time)) return false;
  if (time.cpu_time == thread->time.cpu_time && time.turns == thread->time.turns) return false;
  thread->process->explained_time += time.cpu_time - thread->time.cpu_time;
  thread->time = time;
  thread->change_time = now;
  return true;
}

static void set_active(ws_traced_threads_t *threads, ws_traced_thread_t *thread, bool is_active) {
  thread->misses = 0;
  if (thread->is_active == is_active) return;
  thread->is_active = is_active;
  if (is_active) {
    thread->state_file = ws_proc_open(thread->id, "stat");
    thread->process->active_count++;
    threads->active_count++;
  } else {
    if (thread->state_file >= 0) close(thread->state_file);
    thread->process->active_count--;
    threads->active_count--;
  }
}

ws_traced_thread_t *ws_traced_add(ws_traced_threads_t *threads, pid_t process_id, pid_t id) {
  ws_traced_process_t *process = find_or_add_process(threads, process_id);
  if (!process || !WS_VECTOR_HAS_ROOM(&process->threads, process->threads.count + 1)) return NULL;
  ws_traced_thread_t *thread = calloc(1, sizeof *thread);
  if (!thread) return NULL;
  process->threads.items[process->threads.count++] = thread;
  thread->id = id;
  thread->process = process;
  thread->time_file = ws_proc_open(id, "schedstat");
  read_time(thread, ws_clock_now(CLOCK_MONOTONIC));
  thread->sampled_time = thread->time.cpu_time;
  set_active(threads, thread, true);
  return thread;
}

static void destroy_thread(ws_traced_threads_t *threads, ws_traced_thread_t *thread) {
  set_active(threads, thread, false);
  if (thread->time_file >= 0) close(thread->time_file);
  free(thread->goroutines);
  free(thread);
}

static void destroy_process(ws_traced_threads_t *threads, ws_traced_process_t *process) {
  for (size_t i = 0; i < process->threads.count; i++) {
    destroy_thread(threads, process->threads.items[i]);
  }
  WS_RELEASE(&process->threads);
  ws_process_release(&process->reported);
  free(process);
}

void ws_traced_remove(ws_traced_threads_t *threads, ws_traced_thread_t *thread) {
  ws_traced_process_t *process = thread->process;
  size_t at = 0;
  while (process->threads.items[at] != thread) at++;
  process->threads.items[at] = process->threads.items[--process->threads.count];
  destroy_thread(threads, thread);
  if (process->threads.count > 0) return;
  for (at = 0; threads->processes.items[at] != process;) at++;
  threads->processes.items[at] = threads->processes.items[--threads->processes.count];
  destroy_process(threads, process);
}

static uint64_t unsampled_time(const ws_traced_thread_t *thread) {
  uint64_t time = thread->time.cpu_time;
  return time > thread->sampled_time ? time - thread->sampled_time : 0;
}

static void report_name(const ws_traced_threads_t *threads, ws_traced_thread_t *thread,
                        const char name[WS_THREAD_NAME_SIZE], uint64_t now) {
  if (strcmp(thread->name, name) == 0) return;
  ws_source_event_t event = {.kind = WS_EVENT_NAME,
                             .tick = {thread->process->id, thread->id, .time = now}};
  memcpy(thread->name, name, sizeof thread->name);
  memcpy(event.name, name, sizeof event.name);
  ws_queue_add(threads->queue, &event);
}

static uint32_t miss_limit(const ws_traced_threads_t *threads, const ws_traced_thread_t *thread) {
  if (threads->active_count <= FEW_THREADS) {
    return unsampled_time(thread) >= threads->period ? LONG_MISS_LIMIT : MISS_LIMIT;
  }
  // A pool starts many threads that only wait.
  return thread->time.cpu_time < threads->period / 2 ? 1 : MISS_LIMIT;
}

static void look_at(ws_traced_threads_t *threads, ws_traced_thread_t *thread, uint64_t now) {
  read_time(thread, now);
  if (thread->is_interrupted || thread->call.is_repeating) return;
  ws_thread_state_t state = {0};
  if (ws_proc_read_state(thread->state_file, &state) && state.is_running) {
    thread->is_interrupted = ptrace(PTRACE_INTERRUPT, thread->id, NULL, NULL) == 0;
    bool is_remote = state.processor != sched_getcpu();
    thread->due_time = is_remote ? 0 : threads->due_time;
    threads->remote_count += is_remote;
    thread->kernel_time = state.kernel_time;
    thread->misses = 0;
    report_name(threads, thread, state.name, now);
    return;
  }
  if (++thread->misses >= miss_limit(threads, thread)) set_active(threads, thread, false);
}

static void scan(ws_traced_threads_t *threads, ws_traced_process_t *process, uint64_t clock,
                 uint64_t now) {
  for (size_t i = 0; i < process->threads.count; i++) {
    ws_traced_thread_t *thread = process->threads.items[i];
    if (thread->is_active || !read_time(thread, now)) continue;
    if (unsampled_time(thread) < threads->period / 2) continue;
    set_active(threads, thread, true);
    look_at(threads, thread, now);
  }
  process->explained_time = clock;
  process->scan_time = now;
}

// Reading the clock takes time for each thread. An active one may gain between that and the reading
// of its own time, so a deficit counts only if it lasts.
static void look_at_process(ws_traced_threads_t *threads, ws_traced_process_t *process,
                            bool includes_idle, uint64_t now) {
  bool has_idle = includes_idle && process->active_count < process->threads.count;
  uint64_t clock = has_idle ? ws_clock_now(process->clock) : 0;
  for (size_t i = 0, left = process->active_count; left > 0; i++) {
    if (!process->threads.items[i]->is_active) continue;
    look_at(threads, process->threads.items[i], now);
    left--;
  }
  if (!has_idle) return;
  int64_t unexplained = (int64_t)(clock - process->explained_time);
  bool is_off = unexplained > 0 || (unexplained < 0 && process->had_deficit);
  process->had_deficit = unexplained < 0;
  if (unexplained >= (int64_t)threads->period / 2 ||
      (is_off && now - process->scan_time >= SCAN_INTERVAL)) {
    scan(threads, process, clock, now);
  }
}

uint64_t ws_traced_interrupt(ws_traced_threads_t *threads, uint64_t due, uint64_t now) {
  threads->due_time = now - due <= LATENESS_LIMIT ? due : 0;
  threads->remote_count = 0;
  bool includes_idle = now - threads->idle_look_time >= IDLE_INTERVAL || threads->active_count == 0;
  if (includes_idle) threads->idle_look_time = now;
  for (size_t i = 0; i < threads->processes.count; i++) {
    look_at_process(threads, threads->processes.items[i], includes_idle, now);
  }
  return threads->active_count == 0 && threads->period < IDLE_INTERVAL ? IDLE_INTERVAL
                                                                       : threads->period;
}

ws_traced_stop_t ws_traced_see_stop(const ws_traced_threads_t *threads, ws_traced_thread_t *thread,
                                    ws_stop_place_t place) {
  uint64_t now = ws_clock_now(CLOCK_MONOTONIC);
  ws_thread_time_t before = thread->time;
  uint64_t unchanged = now - thread->change_time;
  read_time(thread, now);
  uint64_t turns = thread->time.turns - before.turns;
  uint64_t queued = thread->time.queued_time - before.queued_time;
  bool gave_way_to_tracer = thread->due_time && queued <= now - thread->due_time;
  bool is_overdue = unsampled_time(thread) >= PATIENCE * threads->period;
  // An interrupt takes microseconds to reach another processor, and a system call that begins
  // meanwhile stops first. So calls get no more time than the kernel has counted for itself.
  bool is_early = place != WS_STOP_IN_CODE &&
                  thread->call_time > thread->kernel_time + KERNEL_TIME_STEP && !is_overdue;
  bool was_queued = place != WS_STOP_IN_WAIT && (gave_way_to_tracer || is_overdue);
  // It was woken once, for this stop. But the last scan may have come before its wait began.
  uint64_t margin = SCAN_INTERVAL + 2 * (uint64_t)IDLE_INTERVAL;
  return (ws_traced_stop_t){.waited = turns == 1 && unchanged > margin ? unchanged - margin : 0,
                            .is_fair = turns == 0 ? !is_early : was_queued};
}

uint32_t ws_traced_take_periods(const ws_traced_threads_t *threads, ws_traced_thread_t *thread,
                                ws_stop_place_t place) {
  uint64_t periods = (unsampled_time(thread) + threads->period / 2) / threads->period;
  if (thread->time.cpu_time < thread->sampled_time) return 0;
  thread->sampled_time += periods * threads->period;
  if (place != WS_STOP_IN_CODE) thread->call_time += periods * threads->period;
  return (uint32_t)periods;
}

void ws_traced_release(ws_traced_threads_t *threads) {
  for (size_t i = 0; i < threads->processes.count; i++) {
    destroy_process(threads, threads->processes.items[i]);
  }
  WS_RELEASE(&threads->processes);
}
