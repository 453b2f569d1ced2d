// Hides the tracer's stops from system calls. A stop ends some waits with EINTR and cuts some
// transfers short, and so does a signal that would have been ignored without a tracer. Such a call
// is made again, for the time or the bytes that are left. x86-64 only.
#ifndef WS_SAMPLE_PTRACE_CALLS_H
#define WS_SAMPLE_PTRACE_CALLS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

typedef struct user_regs_struct ws_all_registers_t;

// Of one thread. It starts zeroed.
typedef struct ws_call_t {
  bool is_repeating;  // The thread must be resumed with PTRACE_SYSCALL.
  bool has_entered;
  ws_all_registers_t original;  // With the result so far.
  uint64_t piece_size;          // That the repeated transfer asks for; 0 for a wait.
  uint64_t deadline;            // Of a wait that was interrupted just before, or 0.
} ws_call_t;

// At any stop but that of a system call, before all else. Takes back a repetition that has not
// begun, and gives the thread's registers. False if the thread is gone.
bool ws_call_see_stop(ws_call_t *call, pid_t thread, ws_all_registers_t *out_registers);

// Then, if the stop is the tracer's own (`signal` is 0) or a signal's. `waited` is how many
// nanoseconds the thread has surely been waiting.
void ws_call_repair(ws_call_t *call, pid_t thread, const ws_all_registers_t *registers, int signal,
                    uint64_t waited);

// Instead of that, if the tracer will see no more of the thread: repairs only a wait.
void ws_call_restart(pid_t thread, const ws_all_registers_t *registers);

// At the stops of a system call.
void ws_call_advance(ws_call_t *call, pid_t thread);

typedef enum ws_stop_place_t {
  WS_STOP_IN_CODE,
  WS_STOP_IN_CALL,
  WS_STOP_IN_WAIT,  // A call whose purpose is to wait.
} ws_stop_place_t;

ws_stop_place_t ws_call_place(const ws_all_registers_t *registers);

#endif
