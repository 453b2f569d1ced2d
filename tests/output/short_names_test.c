#include "output/text/short_names.h"

#include "support/unit.h"

#define DECODER(types) "engine::internal::wasm::FullDecoder<engine::internal::" types ">::Decode()"

TEST(namesakes_are_told_apart_without_half_a_bracket) {
  // Two names, and what follows the short form of each.
  static const char *const cases[][4] = {
      {DECODER("wasm::(anonymous namespace)::Baseline"), DECODER("wasm::Empty"), "[with Baseline]",
       "[with Empty]"},
      {DECODER("Tag, (engine::Mode)0"), DECODER("Tag, (engine::Mode)1"), "[with (Mode)0]",
       "[with (Mode)1]"},
      {DECODER("Point"), DECODER("Point<int>"), "[with Point]", "[with Point<..>]"},
      {DECODER("Point"), DECODER("Point*"), "[with Point]", "[with Point*]"},
      {DECODER("Point()"), DECODER("Point(Point)"), "[with Point()]", "[with Point]"},
  };
  for (size_t i = 0; i < WS_COUNT_OF(cases); i++) {
    ws_function_t functions[] = {{.name = cases[i][0]}, {.name = cases[i][1]}};
    ws_profile_t profile = {.functions = {.items = functions, .count = WS_COUNT_OF(functions)}};
    ws_short_names_t names = {0};
    assert_ok(ws_short_names_add(&names, &profile));
    ws_short_names_start(&names);
    assert_ok(ws_short_names_finish(&names));
    for (size_t j = 0; j < WS_COUNT_OF(functions); j++) {
      const char *ending = strstr(ws_short_name(&names, cases[i][j]), "[with ");
      assert_string_equal(ending ? ending : "", cases[i][2 + j]);
    }
    ws_short_names_release(&names);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(namesakes_are_told_apart_without_half_a_bracket),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
