// Ticks from ptrace: a running thread is stopped for as long as it takes to copy its stack.
#include "sample/source.h"

#if defined(__x86_64__)

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "sample/ptrace/mappings.h"
#include "sample/ptrace/threads.h"

enum {
  STACK_LIMIT = 1 << 20,
  STACK_PIECE = 32 << 10,
  // More than this of a thread's time is not put down to one tick.
  LONGEST_TICK = 100 * 1000 * 1000,
  USUAL_STOP_TIME = 40 * 1000,
  EXIT_PAUSE = 200 * 1000,
  LONGEST_EXIT_DELAY = 500 * 1000 * 1000,
  SYSTEM_CALL_STOP = SIGTRAP | 0x80,
  OWN_EVENTS = PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD,
};

// A thread that is kept from ending, so that hosts can still read its memory.
typedef struct ending_t {
  pid_t thread;
  uint64_t last_tick;
  uint64_t deadline;
} ending_t;

typedef struct tracer_t {
  ws_source_t source;
  ws_traced_threads_t threads;
  bool has_started;  // Until its exec, the command is a copy of this process.
  uint64_t next_look;
  uint32_t noise;
  WS_VECTOR(ending_t) endings;
  uint8_t stack[STACK_LIMIT];
  uint8_t goroutine[WS_GOROUTINE_COPY_LIMIT];
} tracer_t;

static void resume(pid_t id, const ws_traced_thread_t *thread, int signal) {
  bool repeats = thread && thread->call.is_repeating;
  ptrace(repeats ? PTRACE_SYSCALL : PTRACE_CONT, id, NULL, (long)signal);
}

static ws_source_event_t event_of(ws_event_kind_t kind, const ws_traced_thread_t *thread) {
  return (ws_source_event_t){
      .kind = kind,
      .tick = {thread->process->id, thread->id, .time = ws_clock_now(CLOCK_MONOTONIC)}};
}

static void report_lost(const tracer_t *tracer, const ws_traced_thread_t *thread, uint32_t count) {
  ws_source_event_t event = event_of(WS_EVENT_LOST_TICKS, thread);
  event.tick.running = count;
  if (count > 0) ws_queue_add(tracer->threads.queue, &event);
}

static bool chain_leaves_copy(const ws_tick_t *tick) {
  uintptr_t fp = tick->registers.fp;
  for (uintptr_t next = 0; ws_tick_word(tick, fp, &next); fp = next) {
    if (next <= fp) return false;
  }
  return fp - tick->registers.sp < STACK_LIMIT;
}

// The top of a fiber's stack is unknown, so the copy goes as far as its frame pointers lead.
static void copy_stack(tracer_t *tracer, const ws_traced_thread_t *thread, ws_tick_t *tick) {
  uint64_t sp = tick->registers.sp;
  bool knows_top = thread->stack_top > sp && thread->stack_top - sp <= STACK_LIMIT;
  size_t size = knows_top ? thread->stack_top - sp : 2 * (size_t)STACK_PIECE;
  for (tick->stack.data = tracer->stack;; size *= 2) {
    size_t done = tick->stack.size;
    tick->stack.size += ws_read_memory(thread->id, sp + done, tracer->stack + done, size - done);
    if (knows_top || tick->stack.size < size || size == STACK_LIMIT) return;
    if (!chain_leaves_copy(tick)) return;
  }
}

// Gives the periods that the tick stands for, which may be none.
static uint32_t take_tick(tracer_t *tracer, ws_traced_thread_t *thread,
                          const ws_all_registers_t *registers, ws_tick_t *tick) {
  tick->running = ws_traced_take_periods(&tracer->threads, thread, ws_call_place(registers));
  if (tick->running == 0) return 0;
  uint32_t limit = (uint32_t)(LONGEST_TICK / tracer->threads.period) + 2;
  if (tick->running > limit) {
    report_lost(tracer, thread, tick->running - limit);
    tick->running = limit;
  }
  tick->registers = (ws_registers_t){.isa = WS_ISA_X86_64,
                                     .pc = registers->rip,
                                     .sp = registers->rsp,
                                     .fp = registers->rbp,
                                     .is_retrying = registers->eflags & WS_X86_RESUME_FLAG};
  copy_stack(tracer, thread, tick);
  tick->is_taken_over = !tracer->source.traces_all;
  if (thread->goroutines) {
    size_t count = offsetof(ws_all_registers_t, orig_rax) / sizeof registers->orig_rax;
    ws_register_words_t words = {registers, count, registers->rsp, registers->rbp};
    tick->goroutine =
        (ws_bytes_t){tracer->goroutine,
                     ws_goroutine_copy(thread->goroutines, thread->id, words, tracer->goroutine)};
  }
  return tick->running;
}

// A stop for a signal, or with 0 for none.
static void see_stop(tracer_t *tracer, ws_traced_thread_t *thread, bool was_interrupted,
                     int signal) {
  ws_all_registers_t registers;
  if (!ws_call_see_stop(&thread->call, thread->id, &registers)) return;
  ws_traced_stop_t stop = ws_traced_see_stop(&tracer->threads, thread, ws_call_place(&registers));
  ws_source_event_t event = event_of(WS_EVENT_TICK, thread);
  bool has_tick =
      was_interrupted && stop.is_fair && take_tick(tracer, thread, &registers, &event.tick) > 0;
  ws_call_repair(&thread->call, thread->id, &registers, signal, stop.waited);
  resume(thread->id, thread, signal);
  if (!has_tick) return;
  if (tracer->source.traces_all) {
    ws_report_mapping_of(&event.tick, &thread->process->reported, tracer->threads.queue);
  }
  thread->process->last_tick = ws_queue_add(tracer->threads.queue, &event);
}

static ws_traced_thread_t *add_thread(tracer_t *tracer, pid_t process, pid_t id, bool is_at_top) {
  ws_traced_thread_t *thread = ws_traced_add(&tracer->threads, process, id);
  ws_all_registers_t registers;
  if (thread && is_at_top && ws_call_see_stop(&thread->call, id, &registers)) {
    thread->stack_top = registers.rsp + WS_RECORD_SIZE;
  }
  if (!thread)
    ws_queue_add(tracer->threads.queue, &(ws_source_event_t){.kind = WS_EVENT_LOST_EVENTS});
  return thread;
}

// Its first stop may come before its parent's.
static ws_traced_thread_t *start_thread(tracer_t *tracer, pid_t id) {
  ws_writer_t text = {0};
  const char *status = ws_proc_read(id, "status", &text);
  pid_t process = (pid_t)ws_proc_number(status, "\nTgid:", 10);
  pid_t parent = process == id ? (pid_t)ws_proc_number(status, "\nPPid:", 10) : process;
  ws_writer_release(&text);
  ws_traced_thread_t *thread = process ? add_thread(tracer, process, id, process != id) : NULL;
  if (!thread) return NULL;
  ws_source_event_t event = event_of(WS_EVENT_START, thread);
  event.parent.process = event.parent.thread = parent;
  ws_queue_add(tracer->threads.queue, &event);
  return thread;
}

// The thread that calls exec takes the id of the first.
static void see_exec(tracer_t *tracer, pid_t id) {
  unsigned long former_id = 0;
  ptrace(PTRACE_GETEVENTMSG, id, NULL, &former_id);
  pid_t ids[] = {id, (pid_t)former_id};
  for (size_t i = 0; i < WS_COUNT_OF(ids); i++) {
    ws_traced_thread_t *old = ws_traced_find(&tracer->threads, ids[i]);
    if (old) ws_traced_remove(&tracer->threads, old);
  }
  if (!tracer->source.traces_all) {
    ptrace(PTRACE_DETACH, id, NULL, NULL);
    return;
  }
  tracer->has_started = true;
  ws_traced_thread_t *thread = add_thread(tracer, id, id, true);
  if (thread) {
    ws_source_event_t event = event_of(WS_EVENT_EXEC, thread);
    ws_writer_t text = {0};
    const char *name = ws_proc_read(id, "comm", &text);
    snprintf(event.name, sizeof event.name, "%.*s", (int)strcspn(name, "\n"), name);
    ws_writer_release(&text);
    ws_queue_add(tracer->threads.queue, &event);
    ws_report_program(&event.tick, tracer->threads.queue);
  }
  resume(id, NULL, 0);
}

static void end_thread(tracer_t *tracer, ws_traced_thread_t *thread) {
  ws_traced_see_stop(&tracer->threads, thread, WS_STOP_IN_CODE);
  // The last period of every thread goes without a tick.
  uint32_t left = ws_traced_take_periods(&tracer->threads, thread, WS_STOP_IN_CODE);
  if (left > 1) report_lost(tracer, thread, left - 1);
  ws_source_event_t event = event_of(WS_EVENT_EXIT, thread);
  if (tracer->source.traces_all) ws_queue_add(tracer->threads.queue, &event);
  ws_traced_remove(&tracer->threads, thread);
}

static void see_exit(tracer_t *tracer, ws_traced_thread_t *thread) {
  ending_t ending = {thread->id, thread->process->last_tick,
                     ws_clock_now(CLOCK_MONOTONIC) + LONGEST_EXIT_DELAY};
  ws_all_registers_t registers;
  bool leaves_others = thread->process->threads.count > 1 &&
                       ptrace(PTRACE_GETREGS, thread->id, NULL, &registers) == 0 &&
                       registers.orig_rax == SYS_exit;
  end_thread(tracer, thread);
  if (leaves_others || ws_queue_has_read(tracer->threads.queue, ending.last_tick) ||
      !WS_VECTOR_HAS_ROOM(&tracer->endings, tracer->endings.count + 1)) {
    resume(ending.thread, NULL, 0);
    return;
  }
  tracer->endings.items[tracer->endings.count++] = ending;
  ws_queue_hurry(tracer->threads.queue);
}

static int see_status(ws_source_t *source, pid_t id, int status) {
  tracer_t *tracer = (tracer_t *)source;
  ws_traced_thread_t *thread = ws_traced_find(&tracer->threads, id);
  if (!WIFSTOPPED(status)) {
    if (thread && !WIFCONTINUED(status)) end_thread(tracer, thread);
    return 0;
  }
  int event = status >> 16;
  int signal = WSTOPSIG(status);
  if (!thread && event == 0 && !source->traces_all) return signal;
  if (!thread && event == PTRACE_EVENT_STOP && tracer->has_started) {
    thread = start_thread(tracer, id);
  }
  bool was_interrupted = thread && thread->is_interrupted;
  if (thread) thread->is_interrupted = false;
  if (was_interrupted && tracer->threads.remote_count > 0 && --tracer->threads.remote_count == 0) {
    source->awaits_status_until = 0;
  }
  if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
    ws_all_registers_t registers;
    if (thread) ws_call_see_stop(&thread->call, id, &registers);
    ptrace(PTRACE_LISTEN, id, NULL, NULL);
    return signal;
  }
  if (event == PTRACE_EVENT_EXEC) {
    see_exec(tracer, id);
  } else if (!thread) {
    resume(id, NULL, event ? 0 : signal);
  } else if (event == PTRACE_EVENT_EXIT) {
    see_exit(tracer, thread);
  } else if (event == PTRACE_EVENT_STOP) {
    see_stop(tracer, thread, was_interrupted, 0);
  } else if (event == 0 && signal != SYSTEM_CALL_STOP) {
    see_stop(tracer, thread, false, signal);
  } else {
    if (event == 0) ws_call_advance(&thread->call, id);
    resume(id, thread, 0);
  }
  return 0;
}

static void release_endings(tracer_t *tracer, uint64_t now) {
  for (size_t i = tracer->endings.count; i-- > 0;) {
    ending_t *ending = &tracer->endings.items[i];
    if (now < ending->deadline && !ws_queue_has_read(tracer->threads.queue, ending->last_tick)) {
      continue;
    }
    resume(ending->thread, NULL, 0);
    *ending = tracer->endings.items[--tracer->endings.count];
  }
}

static uint64_t drain(ws_source_t *source) {
  tracer_t *tracer = (tracer_t *)source;
  uint64_t now = ws_clock_now(CLOCK_MONOTONIC);
  release_endings(tracer, now);
  if (now >= tracer->next_look) {
    uint64_t interval = ws_traced_interrupt(&tracer->threads, tracer->next_look, now);
    if (tracer->threads.remote_count > 0) {
      source->awaits_status_until = ws_clock_now(CLOCK_MONOTONIC) + USUAL_STOP_TIME;
    }
    // Up to a quarter either way, so as not to keep step with the program's own timers.
    tracer->noise = tracer->noise * 1664525 + 1013904223;
    tracer->next_look = now + interval - interval / 4 + (interval / 2 * tracer->noise >> 32);
  }
  bool waits = tracer->endings.count > 0 && now + EXIT_PAUSE < tracer->next_look;
  return waits ? now + EXIT_PAUSE : tracer->next_look;
}

// A thread that outlives the command must not be left in a stop or a call of the tracer's making.
static void let_go(ws_traced_thread_t *thread) {
  if (!thread->is_interrupted && !thread->call.is_repeating) return;
  for (int status = 0; ptrace(PTRACE_INTERRUPT, thread->id, NULL, NULL) == 0;) {
    if (waitpid(thread->id, &status, __WALL) < 0 || !WIFSTOPPED(status)) return;
    int signal = status >> 16 ? 0 : WSTOPSIG(status);
    if (signal == SYSTEM_CALL_STOP) {
      ws_call_advance(&thread->call, thread->id);
      ptrace(PTRACE_INTERRUPT, thread->id, NULL, NULL);
      resume(thread->id, thread, 0);
      continue;
    }
    ws_all_registers_t registers;
    if (ws_call_see_stop(&thread->call, thread->id, &registers)) {
      ws_call_restart(thread->id, &registers);
    }
    ptrace(PTRACE_DETACH, thread->id, NULL, (long)signal);
    return;
  }
}

static void close_tracer(ws_source_t *source) {
  tracer_t *tracer = (tracer_t *)source;
  for (size_t i = 0; i < tracer->threads.processes.count; i++) {
    const ws_traced_process_t *process = tracer->threads.processes.items[i];
    for (size_t j = 0; j < process->threads.count; j++) let_go(process->threads.items[j]);
  }
  ws_traced_release(&tracer->threads);
  WS_RELEASE(&tracer->endings);
  free(tracer);
}

static tracer_t *create(uint32_t rate, ws_queue_t *queue) {
  tracer_t *tracer = calloc(1, sizeof *tracer);
  if (!tracer) return NULL;
  tracer->source = (ws_source_t){
      .descriptor = -1, .drain = drain, .see_status = see_status, .close = close_tracer};
  tracer->threads.queue = queue;
  tracer->threads.period = WS_NANOSECONDS_PER_SECOND / rate;
  return tracer;
}

ws_status_t ws_ptrace_open(pid_t process, uint32_t rate, ws_queue_t *queue,
                           ws_source_t **out_source) {
  int times = ws_proc_open(process, "schedstat");
  if (times < 0) return ws_system_error(errno, "ptrace: /proc/%d/schedstat", process);
  close(times);
  long options = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | OWN_EVENTS;
  if (ptrace(PTRACE_SEIZE, process, NULL, options) != 0) return ws_system_error(errno, "ptrace");
  tracer_t *tracer = create(rate, queue);
  if (!tracer) return ws_out_of_memory();
  tracer->source.traces_all = true;
  *out_source = &tracer->source;
  return WS_OK;
}

ws_source_t *ws_ptrace_open_beside(uint32_t rate, ws_queue_t *queue) {
  return (ws_source_t *)create(rate, queue);
}

// LeakSanitizer traces every thread as its process ends, and fails the process if it cannot.
static bool has_leak_checker(pid_t thread) {
  ws_writer_t text = {0};
  const char *maps = ws_proc_read(thread, "maps", &text);
  // The second is where AddressSanitizer, however it is linked, has its lowest shadow memory.
  bool has_one = strstr(maps, "/liblsan.") || strstr(maps, "7fff7000-8fff7000 ");
  ws_writer_release(&text);
  return has_one;
}

// The thread may have ended since it was asked for, and its id have gone to another.
static ws_traced_thread_t *take_over(tracer_t *tracer, const ws_go_thread_t *asked) {
  if (syscall(SYS_tgkill, asked->process, asked->thread, 0) != 0) return NULL;
  if (has_leak_checker(asked->thread)) return NULL;
  ws_traced_thread_t *thread = ws_traced_add(&tracer->threads, asked->process, asked->thread);
  if (!thread) return NULL;
  if (thread->time_file >= 0 && ptrace(PTRACE_SEIZE, thread->id, NULL, (long)OWN_EVENTS) == 0)
    return thread;
  ws_traced_remove(&tracer->threads, thread);
  return NULL;
}

void ws_ptrace_watch_go(ws_source_t *source, const ws_go_thread_t *asked) {
  tracer_t *tracer = (tracer_t *)source;
  ws_traced_thread_t *thread = ws_traced_find(&tracer->threads, asked->thread);
  if (!thread && !source->traces_all) thread = take_over(tracer, asked);
  if (thread)
    wasmscope_status_destroy(ws_goroutine_reader_add(&thread->goroutines, &asked->layout));
}

#else

// Elsewhere a tracer cannot see the first argument of an interrupted call, to make it again.
ws_status_t ws_ptrace_open(pid_t process, uint32_t rate, ws_queue_t *queue,
                           ws_source_t **out_source) {
  (void)process, (void)rate, (void)queue, (void)out_source;
  return ws_error("ptrace: only for x86-64");
}

ws_source_t *ws_ptrace_open_beside(uint32_t rate, ws_queue_t *queue) {
  (void)rate, (void)queue;
  return NULL;
}

void ws_ptrace_watch_go(ws_source_t *source, const ws_go_thread_t *asked) {
  (void)source, (void)asked;
}

#endif
