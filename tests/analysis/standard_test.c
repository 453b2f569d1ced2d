#include "analysis/filter/standard.h"

#include "support/unit.h"

TEST(standard_functions_are_known) {
  static const char *const names[] = {
      "strdup",
      "operator new[](unsigned long)",
      "std::__2::vector<int, std::__2::allocator<int>>::__append(unsigned long)",
      "void std::__2::vector<app::Node>::__push_back_slow_path<app::Node>(app::Node&&)",
      "std::__2::basic_string<char>::operator=(char const*)",
      "alloc::raw_vec::RawVec<T,A>::grow_one",
      "<alloc::vec::Vec<app::Node> as core::clone::Clone>::clone",
      "<T as alloc::string::ToString>::to_string",
      "<[u8]>::to_vec",
      "runtime.makemap",
      "stringToNewUTF8 (app.js:749)"};
  for (size_t i = 0; i < WS_COUNT_OF(names); i++) assert_true(ws_is_standard_function(names[i]));
}

TEST(the_users_are_not) {
  static const char *const names[] = {"main",
                                      "strdup_all",
                                      "load(std::__2::vector<int> const&)",
                                      "std::__2::vector<int> app::load<int>(int)",
                                      "app::Node::operator new(unsigned long)",
                                      "<app::Node as core::clone::Clone>::clone",
                                      "<u32 as app::Parse>::parse",
                                      "app::core::load",
                                      "main.runtime",
                                      "load (main.js:3)"};
  for (size_t i = 0; i < WS_COUNT_OF(names); i++) assert_false(ws_is_standard_function(names[i]));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(standard_functions_are_known),
      cmocka_unit_test(the_users_are_not),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
