// The parts of the sampler that a run on one machine cannot show: another processor's frames, and
// schedules that are known exactly.
#include <errno.h>

#include "sample/self/ring.h"
#include "sample/self/ticker.h"
#include "support/unit.h"

enum { RATE = 1000, PERIOD = 1000000, LATENCY = 5000 };

// Encoded by llvm-mc.
TEST(aarch64_callers_are_found_at_every_instruction) {
  static const struct {
    uint32_t instruction;
    ws_caller_place_t place;
  } steps[] = {
      {0xd503201f, WS_CALLER_IN_RECORD},  // nop, to have something before the function
      {0xa9bf7bfd, WS_CALLER_IN_LINK},    // stp x29, x30, [sp, #-16]!
      {0x910003fd, WS_CALLER_IN_LINK},    // mov x29, sp
      {0xd10083ff, WS_CALLER_IN_RECORD},  // sub sp, sp, #32
      {0xf94013fd, WS_CALLER_IN_RECORD},  // ldr x29, [sp, #32]
      {0xa9007bfd, WS_CALLER_IN_LINK},    // stp x29, x30, [sp]
      {0x910003fd, WS_CALLER_IN_LINK},    // mov x29, sp
      {0x910043ff, WS_CALLER_IN_RECORD},  // add sp, sp, #16
      {0xa8c17bfd, WS_CALLER_IN_RECORD},  // ldp x29, x30, [sp], #16
      {0x910083ff, WS_CALLER_IN_LINK},    // add sp, sp, #32
      {0xd65f03c0, WS_CALLER_IN_LINK},    // ret
      {0xa8c17bfd, WS_CALLER_IN_RECORD},  // ldp x29, x30, [sp], #16
      {0x52820210, WS_CALLER_IN_LINK},    // mov w16, #4112
      {0x8b3063ff, WS_CALLER_IN_LINK},    // add sp, sp, x16
      {0xd61f0020, WS_CALLER_IN_LINK},    // br x1
      {0xd63f0040, WS_CALLER_IN_RECORD},  // blr x2
  };
  uint32_t code[WS_COUNT_OF(steps)];
  for (size_t i = 0; i < WS_COUNT_OF(steps); i++) code[i] = steps[i].instruction;
  for (size_t i = 1; i < WS_COUNT_OF(steps); i++) {
    ws_registers_t registers = {.isa = WS_ISA_AARCH64, .pc = (uintptr_t)&code[i]};
    assert_int_equal(ws_find_caller(&registers).place, steps[i].place);
  }
}

TEST(aarch64_calls_are_decoded) {
  // nop; svc #0; bl #-8; blr x2; nop
  _Alignas(32) static const uint32_t code[] = {0xd503201f, 0xd4000001, 0x97fffffe, 0xd63f0040,
                                               0xd503201f};
  assert_int_equal(ws_direct_callee(WS_ISA_AARCH64, (uintptr_t)&code[3]), (uintptr_t)code);
  assert_int_equal(ws_direct_callee(WS_ISA_AARCH64, (uintptr_t)&code[4]), 0);

  ws_registers_t registers = {.isa = WS_ISA_AARCH64, .pc = (uintptr_t)&code[1]};
  assert_int_equal(ws_interrupted_system_call(&registers), WS_SYSTEM_CALL_BLOCKED);
  registers.pc += 4;
  assert_int_equal(ws_interrupted_system_call(&registers), WS_SYSTEM_CALL_RETURNED);
  registers.result = -EINTR;
  assert_int_equal(ws_interrupted_system_call(&registers), WS_SYSTEM_CALL_BLOCKED);
  registers.pc += 4;
  assert_int_equal(ws_interrupted_system_call(&registers), WS_SYSTEM_CALL_NONE);
}

TEST(a_constant_that_looks_like_an_x86_epilogue_is_not_one) {
  // mov eax, 0x5dec8948; add eax, ecx
  static const uint8_t code[64] = {[32] = 0xb8, 0x48, 0x89, 0xec, 0x5d, 0x01, 0xc8};
  ws_registers_t registers = {.isa = WS_ISA_X86_64, .pc = (uintptr_t)&code[37]};
  assert_int_equal(ws_find_caller(&registers).place, WS_CALLER_IN_RECORD);
}

static void assert_first_signal(uint64_t time, uint64_t cpu_time, ws_system_call_t system_call,
                                uint32_t running, uint32_t waiting) {
  ws_ticker_t ticker = ws_ticker_start(RATE, 0, 0);
  ws_ticks_t ticks = ws_ticker_take(&ticker, time, cpu_time, system_call);
  assert_int_equal(ticks.running, running);
  assert_int_equal(ticks.waiting, waiting);
}

TEST(a_tick_has_the_state_of_its_own_instant) {
  // Worked, then slept; slept, then worked.
  assert_first_signal(PERIOD + LATENCY, 900000, WS_SYSTEM_CALL_BLOCKED, 0, 1);
  assert_first_signal(PERIOD + LATENCY, 100000, WS_SYSTEM_CALL_NONE, 1, 0);
  // A long system call that works, one that waits, and a wait for the processor.
  assert_first_signal(5500000, 5500000, WS_SYSTEM_CALL_RETURNED, 5, 0);
  assert_first_signal(5500000, 900000, WS_SYSTEM_CALL_RETURNED, 0, 5);
  assert_first_signal(5500000, 900000, WS_SYSTEM_CALL_NONE, 0, 5);
  // Too early.
  assert_first_signal(PERIOD / 2, PERIOD / 2, WS_SYSTEM_CALL_NONE, 0, 0);
}

TEST(running_ticks_follow_the_cpu_clock_when_every_tick_finds_a_short_turn) {
  ws_ticker_t ticker = ws_ticker_start(RATE, 0, 0);
  uint64_t running = 0;
  for (uint64_t time; (time = ticker.next_tick + LATENCY) < UINT64_C(1000) * PERIOD;) {
    running += ws_ticker_take(&ticker, time, time / 4, WS_SYSTEM_CALL_NONE).running;
  }
  assert_in_range(running, 250, 259);
}

TEST(a_guest_in_step_with_the_rate_is_sampled_fairly) {
  ws_ticker_t ticker = ws_ticker_start(RATE, 0, 0);
  unsigned count = 0;
  unsigned in_first_quarter = 0;
  for (uint64_t time; (time = ticker.next_tick) <= UINT64_C(2000) * PERIOD;) {
    uint32_t running = ws_ticker_take(&ticker, time, time, WS_SYSTEM_CALL_NONE).running;
    count += running;
    if (time % PERIOD < PERIOD / 4) in_first_quarter += running;
  }
  assert_int_equal(count, 2000);
  assert_in_range(in_first_quarter, 480, 520);
}

TEST(the_ring_keeps_records_of_all_sizes_whole_and_in_order) {
  enum { LONGEST = 8000, LARGEST = LONGEST * sizeof(uint64_t) };
  ws_ring_t ring = {0};
  assert_ok(ws_ring_open(&ring, 3 * (size_t)LARGEST, LARGEST));
  uint64_t written = 0;
  for (uint64_t read = 0; read < 200; read++) {
    for (uint64_t *record; (record = ws_ring_reserve(&ring)); written++) {
      size_t count = 1 + written * 397 % LONGEST;
      for (size_t i = 0; i < count; i++) record[i] = written;
      ws_ring_commit(&ring, count * sizeof *record);
    }
    assert_true(written - read >= 3);
    const uint64_t *oldest = ws_ring_peek(&ring);
    size_t count = 1 + read * 397 % LONGEST;
    for (size_t i = 0; i < count; i++) assert_int_equal(oldest[i], read);
    ws_ring_consume(&ring, count * sizeof *oldest);
  }
  ws_ring_close(&ring);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(aarch64_callers_are_found_at_every_instruction),
      cmocka_unit_test(aarch64_calls_are_decoded),
      cmocka_unit_test(a_constant_that_looks_like_an_x86_epilogue_is_not_one),
      cmocka_unit_test(a_tick_has_the_state_of_its_own_instant),
      cmocka_unit_test(running_ticks_follow_the_cpu_clock_when_every_tick_finds_a_short_turn),
      cmocka_unit_test(a_guest_in_step_with_the_rate_is_sampled_fairly),
      cmocka_unit_test(the_ring_keeps_records_of_all_sizes_whole_and_in_order),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
