#include "sample/skid.h"
#include "support/unit.h"

static void steps_back_only_to_the_instruction_that_ran_last(void **state) {
  (void)state;
  static const uint8_t code[] = {
      0x31, 0xc0,                    // 0: xor eax, eax
      0xf7, 0xf1,                    // 2: div ecx, the start of a loop
      0x85, 0xd2,                    // 4: test edx, edx
      0x75, 0xfa,                    // 6: jnz 2
      0x74, 0x08,                    // 8: jz 18
      0xe8, 0x00, 0x10, 0x00, 0x00,  // 10: call
      0x90,                          // 15: nop
      0x31, 0xd2,                    // 16: xor edx, edx
      0xc3,                          // 18: ret
      0x90,                          // 19: nop, as an exception handler might be
  };
  static const uint32_t cases[][2] = {{0, 0},  {2, 2},   {4, 2},   {6, 4},   {8, 6},
                                      {10, 8}, {15, 15}, {16, 15}, {18, 18}, {19, 19}};
  ws_skid_t skid = {0};
  for (size_t i = 0; i < WS_COUNT_OF(cases); i++) {
    uint32_t offset = cases[i][0];
    assert_ok(ws_skid_undo(&skid, WS_ISA_X86_64, (ws_bytes_t){code, sizeof code}, &offset));
    assert_int_equal(offset, cases[i][1]);
  }
  ws_skid_release(&skid);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(steps_back_only_to_the_instruction_that_ran_last)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
