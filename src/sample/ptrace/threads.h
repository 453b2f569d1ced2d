// Which traced threads to stop, and how much each tick stands for. Only those that run are stopped.
// Those that have not run lately are not even looked at, until the CPU clock of their process gains
// more than the others explain.
#ifndef WS_SAMPLE_PTRACE_THREADS_H
#define WS_SAMPLE_PTRACE_THREADS_H

#include <time.h>

#include "sample/go/copy.h"
#include "sample/proc.h"
#include "sample/ptrace/calls.h"
#include "sample/queue.h"

typedef struct ws_traced_process_t ws_traced_process_t;

typedef struct ws_traced_thread_t {
  pid_t id;
  ws_traced_process_t *process;
  uint64_t stack_top;                 // 0 if unknown.
  ws_goroutine_reader_t *goroutines;  // NULL unless it runs Go.
  ws_call_t call;
  bool is_interrupted;  // Its stop has yet to come.
  uint64_t due_time;    // Of that look, if it was on time and on this thread's processor; else 0.
  bool is_active;
  uint32_t misses;  // Looks in a row at which it was waiting.
  int state_file;   // Open while it is active.
  int time_file;
  ws_thread_time_t time;  // As last read.
  uint64_t change_time;   // When that was last seen to change.
  uint64_t sampled_time;  // How much of its CPU time ticks stand for.
  uint64_t call_time;     // How much of that is in system calls.
  uint64_t kernel_time;   // By the kernel's own count, at the last look.
  char name[WS_THREAD_NAME_SIZE];
} ws_traced_thread_t;

struct ws_traced_process_t {
  pid_t id;
  clockid_t clock;
  uint64_t explained_time;  // What the clock would show if no idle thread had run since the scan.
  bool had_deficit;         // The clock showed less than that, at the last look.
  uint64_t scan_time;
  uint64_t last_tick;  // Its number in the queue.
  WS_VECTOR(ws_traced_thread_t *) threads;
  size_t active_count;
  ws_process_t reported;  // For ws_report_mapping_of.
};

// Set the first two fields and leave the rest zero.
typedef struct ws_traced_threads_t {
  ws_queue_t *queue;
  uint64_t period;
  WS_VECTOR(ws_traced_process_t *) processes;
  size_t active_count;
  size_t remote_count;  // Of those interrupted by the last look, on other processors.
  uint64_t idle_look_time;
  uint64_t due_time;  // Of this look, if it is on time; else 0.
} ws_traced_threads_t;

// NULL if there is none, or if memory runs out.
ws_traced_thread_t *ws_traced_find(const ws_traced_threads_t *threads, pid_t id);
ws_traced_thread_t *ws_traced_add(ws_traced_threads_t *threads, pid_t process, pid_t id);

// Its process goes with the last thread.
void ws_traced_remove(ws_traced_threads_t *threads, ws_traced_thread_t *thread);

// Interrupts each thread that is running. Gives how long to wait before the next call.
uint64_t ws_traced_interrupt(ws_traced_threads_t *threads, uint64_t due, uint64_t now);

typedef struct ws_traced_stop_t {
  uint64_t waited;  // How long the thread has surely been in a wait.
  // If it was interrupted: it was stopped at a time of the tracer's choosing. A thread that waits
  // for a processor is instead where it was woken or gave way, which is mostly a system call.
  bool is_fair;
} ws_traced_stop_t;

// For a thread that has stopped.
ws_traced_stop_t ws_traced_see_stop(const ws_traced_threads_t *threads, ws_traced_thread_t *thread,
                                    ws_stop_place_t place);

// The periods of CPU time that no tick stands for yet. Now one does.
uint32_t ws_traced_take_periods(const ws_traced_threads_t *threads, ws_traced_thread_t *thread,
                                ws_stop_place_t place);

void ws_traced_release(ws_traced_threads_t *threads);

#endif
