// engine_empty_signal RATE MODULE [ARG...]
// Runs a WASI command as `wasmscope run --dir .` does, under the sampler's timer but with a handler
// that does nothing. That is the least that any sampler can cost. At rate 0 there is no timer.
// Standard error gets the CPU time of the guest's thread, in nanoseconds.
#include <inttypes.h>
#include <stdio.h>

#include "base/os/clock.h"
#include "host/wasmtime/embedded/guest/guest.h"
#include "sample/self/timer.h"
#include "support/binary_file.h"

static void check(ws_status_t status) {
  if (!status) return;
  (void)fprintf(stderr, "%s\n", wasmscope_status_message(status));
  exit(1);
}

static void do_nothing(int signal, siginfo_t *information, void *context) {
  (void)signal;
  (void)information;
  (void)context;
}

static int execute(ws_guest_t *guest, uint64_t rate) {
  timer_t timer = NULL;
  if (rate) {
    uint64_t period = WS_NANOSECONDS_PER_SECOND / rate;
    check(ws_timer_start(do_nothing, ws_clock_now(CLOCK_MONOTONIC) + period, period, &timer));
  }
  ws_outcome_t outcome = {0};
  uint64_t start = ws_clock_now(CLOCK_THREAD_CPUTIME_ID);
  ws_guest_execute(guest, &outcome);
  (void)fprintf(stderr, "%" PRIu64 "\n", ws_clock_now(CLOCK_THREAD_CPUTIME_ID) - start);
  if (rate) timer_delete(timer);
  check(outcome.failure);
  ws_writer_release(&outcome.results);
  return outcome.exit_code;
}

int main(int count, char **words) {
  if (count < 3) check(ws_error("usage: engine_empty_signal RATE MODULE [ARG...]"));
  ws_binary_t *binary = NULL;
  check(load_binary(words[2], (ws_notices_t){0}, &binary));
  ws_program_module_t module = {.binary = binary, .unstripped = binary};
  ws_directory_t here = {".", "."};
  ws_program_t program = {
      .modules = {.items = &module, .count = 1},
      .arguments = {.items = (const char **)words + 2, .count = (size_t)count - 2},
      .directories = {.items = &here, .count = 1},
  };
  ws_guest_t guest = {.program = &program};
  check(ws_guest_prepare(&guest, (ws_notices_t){0}));
  int exit_code = execute(&guest, strtoul(words[1], NULL, 10));
  ws_guest_release(&guest);
  ws_binary_destroy(binary);
  return exit_code;
}
