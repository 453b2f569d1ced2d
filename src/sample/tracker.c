#include "sample/tracker.h"

#include <unistd.h>

#include "base/os/clock.h"
#include "sample/go/stacks.h"
#include "sample/naming.h"
#include "sample/proc.h"
#include "sample/samples.h"
#include "sample/unwind.h"

#define KERNEL_NAME "[kernel]"

enum {
  // Without word of new mappings, they are read this often, and for this part of the time at most.
  MAPPINGS_INTERVAL = 100 * 1000 * 1000,
  MAPPINGS_DUTY = 50,
};

typedef struct thread_t {
  pid_t id;
  char name[WS_THREAD_NAME_SIZE];
  uint32_t number;         // From 1, among the threads of the samples. 0 until it has one.
  bool has_run;            // Since its time in the kernel was read.
  uint64_t kernel_time;    // That is recorded.
  bool is_taken_over;      // As its ticks say.
  uint32_t asked_layouts;  // A bit for each Go module whose goroutines have been asked for.
} thread_t;

typedef struct tracked_t {
  ws_process_t process;
  WS_VECTOR(thread_t) threads;  // The living ones.
  bool has_unseen_mappings;     // Those of a fork.
  uint64_t mappings_time;       // When they were last read.
  uint64_t mappings_cost;
  ws_samples_t samples;
  uint64_t in_kernel;
  uint64_t cut;
  uint64_t lacking_go;
  uint64_t squares;
} tracked_t;

struct ws_tracker_t {
  ws_tracker_options_t options;
  size_t host_count;
  WS_VECTOR(tracked_t *) processes;
  ws_strings_t paths;
  ws_native_files_t files;
  ws_trace_t trace;
  ws_stack_t stack;
  ws_writer_t text;
  ws_tracker_totals_t totals;  // Of the processes that have ended, but for `has_wasm`.
  bool has_lost_events;
};

ws_status_t ws_tracker_create(const ws_tracker_options_t *options, ws_tracker_t **out_tracker) {
  ws_tracker_t *tracker = *out_tracker = calloc(1, sizeof *tracker);
  if (!tracker) return ws_out_of_memory();
  tracker->options = *options;
  tracker->stack.recorder = options->recorder;
  for (; tracker->host_count < WS_HOST_LIMIT && options->hosts[tracker->host_count];
       tracker->host_count++) {
    options->hosts[tracker->host_count]->slot = tracker->host_count;
    options->hosts[tracker->host_count]->start_time = options->start_time;
  }
  return WS_OK;
}

// Samples.

static void publish_if_recorded(ws_tracker_t *tracker, const tracked_t *tracked) {
  if (tracker->totals.has_wasm || !tracked->samples.is_recorded) return;
  tracker->totals.has_wasm = true;
  ws_recorder_publish(tracker->options.recorder);
}

// With the frames of the tracker's stack.
static ws_status_t add_sample(ws_tracker_t *tracker, tracked_t *tracked, thread_t *thread,
                              const ws_tick_t *tick, bool is_late) {
  ws_samples_t *samples = &tracked->samples;
  if (thread->number == 0) {
    WS_TRY(WS_PUSH(&samples->threads, (ws_sampled_thread_t){thread->id, .recorded_id = WS_NONE}));
    thread->number = (uint32_t)samples->threads.count;
  }
  memcpy(samples->threads.items[thread->number - 1].name, thread->name, sizeof thread->name);
  uint64_t start = tracker->options.start_time;
  ws_sample_t sample = {.time = tick->time > start ? tick->time - start : 0,
                        .running = tick->running,
                        .waiting = tick->waiting,
                        .frames = tracker->stack.frames.items,
                        .depth = tracker->stack.frames.count};
  return ws_samples_add(samples, thread->number - 1, &sample, is_late);
}

static ws_status_t add_kernel_time(ws_tracker_t *tracker, tracked_t *tracked, thread_t *thread) {
  uint64_t period = tracker->options.kernel_period;
  if (!period || !thread->has_run || thread->is_taken_over) return WS_OK;
  thread->has_run = false;
  int descriptor = ws_proc_open(thread->id, "stat");
  if (descriptor < 0) return WS_OK;
  ws_thread_state_t state = {0};
  ws_proc_read_state(descriptor, &state);
  close(descriptor);
  if (state.kernel_time < thread->kernel_time + period) return WS_OK;
  ws_tick_t tick = {.thread = thread->id,
                    .time = ws_clock_now(CLOCK_MONOTONIC),
                    .running = (uint32_t)((state.kernel_time - thread->kernel_time) / period)};
  thread->kernel_time += tick.running * period;
  // A thread may be in the kernel from one call of this to the next.
  thread->has_run = true;
  tracked->in_kernel += tick.running;
  tracker->stack.frames.count = 0;
  WS_TRY(ws_stack_push_named(&tracker->stack, WS_FUNCTION_MARKER, WS_INCOMPLETE_NAME));
  WS_TRY(ws_stack_push_named(&tracker->stack, WS_FUNCTION_HOST, KERNEL_NAME));
  return add_sample(tracker, tracked, thread, &tick, false);
}

// Processes and threads.

static tracked_t *find_process(const ws_tracker_t *tracker, pid_t id) {
  for (size_t i = tracker->processes.count; i-- > 0;) {
    if (tracker->processes.items[i]->process.id == id) return tracker->processes.items[i];
  }
  return NULL;
}

static void destroy_process(ws_tracker_t *tracker, tracked_t *tracked) {
  size_t at = 0;
  while (tracker->processes.items[at] != tracked) at++;
  tracker->processes.items[at] = tracker->processes.items[--tracker->processes.count];
  ws_process_release(&tracked->process);
  ws_samples_release(&tracked->samples);
  WS_RELEASE(&tracked->threads);
  free(tracked);
}

static void tell_of_end(const ws_tracker_t *tracker, tracked_t *tracked) {
  for (size_t i = 0; i < tracker->host_count; i++) {
    ws_host_t *host = tracker->options.hosts[i];
    if (host->end_process) host->end_process(host, &tracked->process);
  }
}

// Accepts NULL.
static ws_status_t end_process(ws_tracker_t *tracker, tracked_t *tracked) {
  if (!tracked) return WS_OK;
  ws_status_t status = ws_samples_flush(&tracked->samples, true);
  tell_of_end(tracker, tracked);
  // A host may find only now that there was wasm.
  if (!status) status = ws_samples_flush(&tracked->samples, false);
  publish_if_recorded(tracker, tracked);
  if (tracked->samples.is_recorded) {
    tracker->totals.recorded += tracked->samples.total;
    tracker->totals.in_kernel += tracked->in_kernel;
    tracker->totals.cut += tracked->cut;
    tracker->totals.lacking_go += tracked->lacking_go;
    tracker->totals.squares += tracked->squares;
  } else {
    tracker->totals.left_out += tracked->samples.total + tracked->samples.lost;
  }
  destroy_process(tracker, tracked);
  return status;
}

static ws_status_t start_process(ws_tracker_t *tracker, ws_process_t process,
                                 tracked_t **out_tracked) {
  WS_TRY(end_process(tracker, find_process(tracker, process.id)));
  WS_TRY(WS_RESERVE(&tracker->processes, tracker->processes.count + 1));
  tracked_t *tracked = *out_tracked = calloc(1, sizeof *tracked);
  if (!tracked) return ws_out_of_memory();
  tracker->processes.items[tracker->processes.count++] = tracked;
  tracked->process = process;
  tracked->samples = (ws_samples_t){.process = &tracked->process, .stack = &tracker->stack};
  tracked->process.living_thread = process.id;
  tracked->process.is_told_of_mappings = tracker->options.is_told_of_mappings;
  tracked->process.files = &tracker->files;
  for (size_t i = 0; i < tracker->host_count; i++) {
    ws_host_t *host = tracker->options.hosts[i];
    if (host->start_process) WS_TRY(host->start_process(host, &tracked->process));
  }
  return WS_OK;
}

static ws_status_t need_process(ws_tracker_t *tracker, pid_t id, tracked_t **out_tracked) {
  *out_tracked = find_process(tracker, id);
  if (*out_tracked) return WS_OK;
  return start_process(tracker, (ws_process_t){.id = id, .start_time = tracker->options.start_time},
                       out_tracked);
}

ws_status_t ws_tracker_process(ws_tracker_t *tracker, pid_t id, ws_process_t **out_process) {
  tracked_t *tracked = NULL;
  WS_TRY(need_process(tracker, id, &tracked));
  *out_process = &tracked->process;
  return WS_OK;
}

static thread_t *find_thread(const tracked_t *tracked, pid_t id) {
  // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it takes an error for success.
  for (size_t i = 0; i < tracked->threads.count; i++) {
    if (tracked->threads.items[i].id == id) return &tracked->threads.items[i];
  }
  return NULL;
}

static ws_status_t need_thread(ws_tracker_t *tracker, const ws_tick_t *ids, tracked_t **out_tracked,
                               thread_t **out_thread) {
  WS_TRY(need_process(tracker, ids->process, out_tracked));
  tracked_t *tracked = *out_tracked;
  *out_thread = find_thread(tracked, ids->thread);
  if (*out_thread) return WS_OK;
  WS_TRY(WS_PUSH(&tracked->threads, (thread_t){.id = ids->thread}));
  *out_thread = &tracked->threads.items[tracked->threads.count - 1];
  return WS_OK;
}

static ws_status_t see_start(ws_tracker_t *tracker, const ws_source_event_t *event) {
  const ws_tick_t *ids = &event->tick;
  tracked_t *tracked = NULL;
  if (ids->process == ids->thread) {
    ws_process_t fork = {ids->process, event->parent.process, true, .start_time = ids->time};
    WS_TRY(start_process(tracker, fork, &tracked));
  }
  thread_t *thread = NULL;
  WS_TRY(need_thread(tracker, ids, &tracked, &thread));
  const tracked_t *parent = find_process(tracker, event->parent.process);
  const thread_t *creator = parent ? find_thread(parent, event->parent.thread) : NULL;
  if (creator && creator != thread) memcpy(thread->name, creator->name, sizeof thread->name);
  if (!parent || parent == tracked) return WS_OK;
  memcpy(tracked->samples.program, parent->samples.program, sizeof parent->samples.program);
  if (!tracker->options.is_told_of_mappings) return WS_OK;
  tracked->has_unseen_mappings = true;
  for (size_t i = 0; i < parent->process.mappings.count; i++) {
    WS_TRY(WS_PUSH(&tracked->process.mappings, parent->process.mappings.items[i]));
  }
  return WS_OK;
}

static ws_status_t see_exec(ws_tracker_t *tracker, const ws_source_event_t *event) {
  tracked_t *tracked = find_process(tracker, event->tick.process);
  const thread_t *before = tracked ? find_thread(tracked, event->tick.thread) : NULL;
  uint64_t kernel_time = before ? before->kernel_time : 0;
  ws_process_t process = {.id = event->tick.process,
                          .parent = tracked ? tracked->process.parent : 0,
                          .start_time = event->tick.time};
  WS_TRY(start_process(tracker, process, &tracked));
  thread_t *thread = NULL;
  WS_TRY(need_thread(tracker, &event->tick, &tracked, &thread));
  memcpy(tracked->samples.program, event->name, sizeof event->name);
  thread->kernel_time = kernel_time;
  memcpy(thread->name, event->name, sizeof event->name);
  return WS_OK;
}

static ws_status_t see_exit(ws_tracker_t *tracker, const ws_tick_t *ids) {
  tracked_t *tracked = find_process(tracker, ids->process);
  thread_t *thread = tracked ? find_thread(tracked, ids->thread) : NULL;
  if (!thread) return WS_OK;
  *thread = tracked->threads.items[--tracked->threads.count];
  return tracked->threads.count ? WS_OK : end_process(tracker, tracked);
}

// Mappings.

// `captures` may be NULL.
static ws_status_t tell_of_mapping(const ws_tracker_t *tracker, ws_process_t *process,
                                   ws_mapping_t mapping, void *const *captures) {
  for (size_t i = 0; i < tracker->host_count; i++) {
    ws_host_t *host = tracker->options.hosts[i];
    if (captures && captures[i]) {
      WS_TRY(host->see_capture(host, process, &mapping, captures[i]));
    } else if (host->see_mapping) {
      WS_TRY(host->see_mapping(host, process, &mapping));
    }
  }
  return WS_OK;
}

static ws_status_t add_mapping(ws_tracker_t *tracker, ws_process_t *process, ws_mapping_t mapping,
                               void *const *captures) {
  WS_TRY(ws_strings_intern(&tracker->paths, ws_bytes_of(mapping.path), &mapping.path));
  const ws_mapping_t *old = ws_process_mapping_at(process, mapping.start);
  // A library may come to lie where generated code was.
  if (old && mapping.inode && mapping.inode != old->inode) {
    ws_code_map_remove(&process->code, mapping.start, mapping.size);
  }
  WS_TRY(ws_process_add_mapping(process, &mapping));
  return tell_of_mapping(tracker, process, mapping, captures);
}

static ws_status_t read_mappings(ws_tracker_t *tracker, tracked_t *tracked) {
  ws_process_t *process = &tracked->process;
  tracked->mappings_time = ws_clock_now(CLOCK_MONOTONIC);
  // Not wall time, which a busy machine stretches.
  uint64_t start = ws_clock_now(CLOCK_THREAD_CPUTIME_ID);
  char *text = ws_proc_read(process->living_thread, "maps", &tracker->text);
  if (!*text) text = ws_proc_read(process->id, "maps", &tracker->text);
  tracked->mappings_cost = ws_clock_now(CLOCK_THREAD_CPUTIME_ID) - start;
  for (ws_mapping_t mapping; ws_proc_next_mapping(&text, &mapping);) {
    const ws_mapping_t *old = ws_process_mapping_at(process, mapping.start);
    if (old && old->start == mapping.start && old->size == mapping.size &&
        old->inode == mapping.inode && old->file_offset == mapping.file_offset) {
      continue;
    }
    WS_TRY(add_mapping(tracker, process, mapping, NULL));
  }
  return WS_OK;
}

static ws_status_t update_mappings(ws_tracker_t *tracker, tracked_t *tracked, uint64_t time) {
  if (tracked->has_unseen_mappings) {
    tracked->has_unseen_mappings = false;
    for (size_t i = 0; i < tracked->process.mappings.count; i++) {
      WS_TRY(tell_of_mapping(tracker, &tracked->process, tracked->process.mappings.items[i], NULL));
    }
  }
  uint64_t due =
      tracked->mappings_time + MAPPINGS_INTERVAL + MAPPINGS_DUTY * tracked->mappings_cost;
  bool is_told = tracker->options.is_told_of_mappings && !tracker->has_lost_events;
  return is_told || time < due ? WS_OK : read_mappings(tracker, tracked);
}

// Ticks.

static ws_status_t unwind(ws_tracker_t *tracker, bool *out_met_unknown) {
  ws_trace_t *trace = &tracker->trace;
  for (size_t i = 0; i < tracker->host_count; i++) {
    ws_host_t *host = tracker->options.hosts[i];
    if (host->see_tick) WS_TRY(host->see_tick(host, trace->process, trace->tick));
  }
  return ws_unwind(&tracker->files, trace, out_met_unknown);
}

static bool has_region(const ws_trace_t *trace) {
  for (size_t i = 0; i < trace->steps.count; i++) {
    if (trace->steps.items[i].region) return true;
  }
  return false;
}

static ws_status_t complete_go_stack(ws_tracker_t *tracker, tracked_t *tracked, thread_t *thread,
                                     const ws_tick_t *tick) {
  ws_go_outcome_t outcome;
  WS_TRY(ws_go_complete_stack(&tracker->stack, tick->goroutine, &outcome));
  if (outcome.lacks_callers) tracked->lacking_go += tick->running;
  ws_go_threads_t *threads = tracker->options.go_threads;
  if (!outcome.layout || !threads || thread->asked_layouts >> outcome.number & 1) return WS_OK;
  thread->asked_layouts |= UINT32_C(1) << outcome.number;
  return ws_go_threads_add(threads,
                           &(ws_go_thread_t){tick->process, tick->thread, *outcome.layout});
}

ws_status_t ws_tracker_add_tick(ws_tracker_t *tracker, const ws_tick_t *tick) {
  tracked_t *tracked = NULL;
  thread_t *thread = NULL;
  WS_TRY(need_thread(tracker, tick, &tracked, &thread));
  if (thread->is_taken_over && !tick->is_taken_over) return WS_OK;
  thread->is_taken_over = tick->is_taken_over;
  thread->has_run = true;
  tracked->process.living_thread = tick->thread;
  WS_TRY(update_mappings(tracker, tracked, tick->time));
  tracker->trace.process = &tracked->process;
  tracker->trace.tick = tick;
  bool met_unknown = false;
  WS_TRY(unwind(tracker, &met_unknown));
  if (met_unknown && !tracker->options.is_told_of_mappings && tick->time > tracked->mappings_time) {
    WS_TRY(read_mappings(tracker, tracked));
    WS_TRY(unwind(tracker, &met_unknown));
  }
  if (tracker->trace.end == WS_TRACE_CUT && has_region(&tracker->trace))
    tracked->cut += tick->running;
  tracked->squares += (uint64_t)tick->running * tick->running;
  bool is_late = ws_late_mark(&tracked->samples.late, &tracker->trace);
  WS_TRY(ws_name_trace(&tracker->files, &tracker->trace, &tracker->stack));
  WS_TRY(complete_go_stack(tracker, tracked, thread, tick));
  return add_sample(tracker, tracked, thread, tick, is_late);
}

static ws_status_t see_lost_ticks(ws_tracker_t *tracker, const ws_tick_t *lost) {
  tracked_t *tracked = find_process(tracker, lost->process);
  if (tracked) return ws_samples_add_lost(&tracked->samples, lost->running);
  return ws_recorder_add_lost(tracker->options.recorder, lost->running);
}

static ws_status_t see_lost_events(ws_tracker_t *tracker) {
  if (tracker->has_lost_events) return WS_OK;
  tracker->has_lost_events = true;
  return ws_recorder_add_note(tracker->options.recorder,
                              "Processes or code were made faster than they could be followed, so "
                              "some frames may lack their names.");
}

ws_status_t ws_tracker_add_event(ws_tracker_t *tracker, const ws_source_event_t *event) {
  tracked_t *tracked = NULL;
  thread_t *thread = NULL;
  switch (event->kind) {
    case WS_EVENT_TICK:
      return ws_tracker_add_tick(tracker, &event->tick);
    case WS_EVENT_MAPPING:
      WS_TRY(need_process(tracker, event->tick.process, &tracked));
      tracked->process.living_thread = event->tick.thread;
      return add_mapping(tracker, &tracked->process, event->mapping, event->captures);
    case WS_EVENT_START:
      return see_start(tracker, event);
    case WS_EVENT_EXEC:
      return see_exec(tracker, event);
    case WS_EVENT_NAME:
      WS_TRY(need_thread(tracker, &event->tick, &tracked, &thread));
      memcpy(thread->name, event->name, sizeof thread->name);
      return WS_OK;
    case WS_EVENT_EXIT:
      return see_exit(tracker, &event->tick);
    case WS_EVENT_LOST_TICKS:
      return see_lost_ticks(tracker, &event->tick);
    default:
      return see_lost_events(tracker);
  }
}

ws_status_t ws_tracker_flush(ws_tracker_t *tracker) {
  for (size_t i = 0; i < tracker->processes.count; i++) {
    tracked_t *tracked = tracker->processes.items[i];
    WS_TRY(ws_samples_flush(&tracked->samples, false));
    publish_if_recorded(tracker, tracked);
    for (size_t j = 0; j < tracked->threads.count; j++) {
      WS_TRY(add_kernel_time(tracker, tracked, &tracked->threads.items[j]));
    }
  }
  return ws_recorder_flush(tracker->options.recorder);
}

ws_status_t ws_tracker_finish(ws_tracker_t *tracker) {
  while (tracker->processes.count) WS_TRY(end_process(tracker, tracker->processes.items[0]));
  for (size_t i = 0; i < tracker->host_count; i++) {
    ws_host_t *host = tracker->options.hosts[i];
    if (host->finish) WS_TRY(host->finish(host));
  }
  // An engine that names only functions must not cost another one its lines.
  if (ws_recorder_has_modules(tracker->options.recorder)) return WS_OK;
  return ws_recorder_limit_resolution(tracker->options.recorder, WS_RESOLUTION_FUNCTION);
}

ws_tracker_totals_t ws_tracker_totals(const ws_tracker_t *tracker) {
  return tracker->totals;
}

void ws_tracker_destroy(ws_tracker_t *tracker) {
  if (!tracker) return;
  while (tracker->processes.count) {
    tell_of_end(tracker, tracker->processes.items[0]);
    destroy_process(tracker, tracker->processes.items[0]);
  }
  WS_RELEASE(&tracker->processes);
  ws_native_files_release(&tracker->files);
  ws_strings_release(&tracker->paths);
  WS_RELEASE(&tracker->trace.steps);
  ws_stack_release(&tracker->stack);
  ws_writer_release(&tracker->text);
  free(tracker);
}
