#include "sample/ptrace/calls.h"

#if defined(__x86_64__)

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "base/os/clock.h"
#include "sample/process.h"

enum {
  // The kernel's own result for: make the call again, or give EINTR if a handler runs.
  RESTART_UNLESS_HANDLED = 514,
  SYSTEM_CALL_SIZE = 2,
  MEMORY_DEVICES = 1,  // The major number of /dev/zero and /dev/urandom.
  LONGEST_TRANSFER = 0x7ffff000,
  MILLISECOND = 1000 * 1000,
};

#define NO_CALL ((unsigned long long)-1)

static int64_t result_of(const ws_all_registers_t *registers) {
  return (int64_t)registers->rax;
}

static void set_registers(pid_t thread, const ws_all_registers_t *registers) {
  ptrace(PTRACE_SETREGS, thread, NULL, registers);
}

static bool is_ignored(pid_t thread, int signal) {
  ws_writer_t text = {0};
  const char *status = ws_proc_read(thread, "status", &text);
  uint64_t bit = UINT64_C(1) << (signal - 1);
  bool is_caught = ws_proc_number(status, "\nSigCgt:", 16) & bit;
  bool is_set_to_ignore = ws_proc_number(status, "\nSigIgn:", 16) & bit;
  ws_writer_release(&text);
  return is_set_to_ignore || (!is_caught && (signal == SIGCHLD || signal == SIGWINCH ||
                                             signal == SIGURG || signal == SIGCONT));
}

// `repeated` has the arguments, and the call's number as its result.
static void repeat(ws_call_t *call, pid_t thread, ws_all_registers_t repeated) {
  repeated.rip -= SYSTEM_CALL_SIZE;
  repeated.orig_rax = NO_CALL;
  set_registers(thread, &repeated);
  call->is_repeating = true;
  call->has_entered = false;
}

// Waits.

void ws_call_restart(pid_t thread, const ws_all_registers_t *registers) {
  // A descriptor is closed even so.
  if (registers->orig_rax == NO_CALL || registers->orig_rax == SYS_close) return;
  if (result_of(registers) != -EINTR) return;
  ws_all_registers_t repaired = *registers;
  repaired.rax = (unsigned long long)-RESTART_UNLESS_HANDLED;
  set_registers(thread, &repaired);
}

static void repair_wait(ws_call_t *call, pid_t thread, int signal, uint64_t waited,
                        uint64_t deadline) {
  ws_all_registers_t repeated = call->original;
  int timeout = (int)repeated.r10;
  bool is_epoll = repeated.orig_rax == SYS_epoll_wait || repeated.orig_rax == SYS_epoll_pwait;
  // The tracer's own stop comes only as a wait begins, but a signal at any time.
  if (is_epoll && timeout > 0 && (signal ? is_ignored(thread, signal) : deadline != 0)) {
    uint64_t now = ws_clock_now(CLOCK_MONOTONIC);
    call->deadline = deadline ? deadline : now - waited + (uint64_t)timeout * MILLISECOND;
    call->piece_size = 0;
    repeated.r10 = call->deadline > now ? (call->deadline - now - 1) / MILLISECOND + 1 : 0;
    repeated.rax = repeated.orig_rax;
    repeat(call, thread, repeated);
  } else {
    ws_call_restart(thread, &repeated);
  }
}

// Transfers.

static bool find_piece(pid_t thread, uint64_t pieces, uint64_t count, uint64_t done,
                       ws_all_registers_t *repeated) {
  for (uint64_t i = 0, piece[2]; i < count; i++, done -= piece[1]) {
    if (ws_read_memory(thread, pieces + i * sizeof piece, piece, sizeof piece) != sizeof piece) {
      return false;
    }
    repeated->rsi = piece[0] + done;
    repeated->rdx = piece[1] - done;
    if (done < piece[1]) return true;
  }
  return false;
}

// Gives the call that transfers the next piece, if the original one is meant to transfer all.
static bool find_rest(pid_t thread, const ws_all_registers_t *original,
                      ws_all_registers_t *repeated, uint64_t *out_size) {
  uint64_t done = original->rax;
  *repeated = *original;
  repeated->rax = original->orig_rax;
  struct msghdr message;
  bool has_rest = false;
  switch (original->orig_rax) {
    case SYS_getrandom:
      repeated->rdi += done;
      *out_size = repeated->rsi -= done;
      return done < original->rsi;
    case SYS_read:
    case SYS_write:
    case SYS_sendto:
    case SYS_recvfrom:
      repeated->rsi += done;
      repeated->rdx -= done;
      has_rest = done < original->rdx;
      break;
    case SYS_readv:
    case SYS_writev:
      repeated->rax = original->orig_rax == SYS_readv ? SYS_read : SYS_write;
      has_rest = find_piece(thread, original->rsi, original->rdx, done, repeated);
      break;
    case SYS_sendmsg:
      repeated->rax = SYS_sendto;
      repeated->r10 = original->rdx;
      repeated->r8 = repeated->r9 = 0;
      has_rest =
          ws_read_memory(thread, original->rsi, &message, sizeof message) == sizeof message &&
          find_piece(thread, (uintptr_t)message.msg_iov, message.msg_iovlen, done, repeated);
      break;
    default:
      break;
  }
  *out_size = repeated->rdx;
  return has_rest;
}

static bool is_blocking(pid_t thread, int descriptor) {
  char name[32];
  snprintf(name, sizeof name, "fdinfo/%d", descriptor);
  ws_writer_t text = {0};
  uint64_t flags = ws_proc_number(ws_proc_read(thread, name, &text), "\nflags:", 8);
  ws_writer_release(&text);
  return !(flags & O_NONBLOCK);
}

// Whether only a signal, or an end, lets this call return with a part.
static bool transfers_all(pid_t thread, const ws_all_registers_t *repeated) {
  if (repeated->rax == SYS_getrandom) return true;
  int descriptor = (int)repeated->rdi;
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/fd/%d", thread, descriptor);
  struct stat facts;
  if (stat(path, &facts) != 0 || S_ISREG(facts.st_mode)) return false;
  if (repeated->rax == SYS_read) {
    return S_ISCHR(facts.st_mode) && major(facts.st_rdev) == MEMORY_DEVICES &&
           minor(facts.st_rdev) < 10;
  }
  uint64_t flags = repeated->rax == SYS_write ? 0 : repeated->r10;
  if (flags & (MSG_DONTWAIT | MSG_PEEK) || !is_blocking(thread, descriptor)) return false;
  if (repeated->rax != SYS_recvfrom) return true;
  // MSG_WAITALL means nothing for datagrams.
  char protocol[32] = "";
  return flags & MSG_WAITALL &&
         getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1) > 0 &&
         (strncmp(protocol, "TCP", 3) == 0 || strcmp(protocol, "UNIX-STREAM") == 0);
}

static void repair_transfer(ws_call_t *call, pid_t thread, int signal) {
  ws_all_registers_t repeated;
  if (call->original.rax < LONGEST_TRANSFER &&
      find_rest(thread, &call->original, &repeated, &call->piece_size) &&
      transfers_all(thread, &repeated) && (!signal || is_ignored(thread, signal))) {
    repeat(call, thread, repeated);
  }
}

bool ws_call_see_stop(ws_call_t *call, pid_t thread, ws_all_registers_t *out_registers) {
  if (!call->is_repeating) return ptrace(PTRACE_GETREGS, thread, NULL, out_registers) == 0;
  call->is_repeating = false;
  *out_registers = call->original;
  set_registers(thread, out_registers);
  return true;
}

void ws_call_repair(ws_call_t *call, pid_t thread, const ws_all_registers_t *registers, int signal,
                    uint64_t waited) {
  bool is_same_call = registers->rip == call->original.rip && registers->rsp == call->original.rsp;
  uint64_t deadline = is_same_call ? call->deadline : 0;
  call->deadline = 0;
  if (registers->orig_rax == NO_CALL) return;
  call->original = *registers;
  if (result_of(registers) == -EINTR) repair_wait(call, thread, signal, waited, deadline);
  if (result_of(registers) > 0) repair_transfer(call, thread, signal);
}

void ws_call_advance(ws_call_t *call, pid_t thread) {
  ws_all_registers_t registers;
  call->has_entered = !call->has_entered;
  if (call->has_entered || ptrace(PTRACE_GETREGS, thread, NULL, &registers) != 0) return;
  call->is_repeating = false;
  int64_t result = result_of(&registers);
  if (call->piece_size == 0) call->original.rax = registers.rax;
  if (call->piece_size > 0 && result > 0) call->original.rax += registers.rax;
  if (result != -EINTR) call->deadline = 0;
  set_registers(thread, &call->original);
  // If it was cut short again, the stop for the cause follows.
  if (result > 0 && registers.rax == call->piece_size) repair_transfer(call, thread, 0);
}

ws_stop_place_t ws_call_place(const ws_all_registers_t *registers) {
  static const unsigned long long waits[] = {
      SYS_futex,           SYS_epoll_wait,    SYS_epoll_pwait,    SYS_poll,
      SYS_ppoll,           SYS_select,        SYS_pselect6,       SYS_nanosleep,
      SYS_clock_nanosleep, SYS_wait4,         SYS_waitid,         SYS_pause,
      SYS_rt_sigtimedwait, SYS_rt_sigsuspend, SYS_restart_syscall};
  for (size_t i = 0; i < WS_COUNT_OF(waits); i++) {
    if (registers->orig_rax == waits[i]) return WS_STOP_IN_WAIT;
  }
  return registers->orig_rax == NO_CALL ? WS_STOP_IN_CODE : WS_STOP_IN_CALL;
}

#endif
