#include "symbols/demangle.h"

#include "support/unit.h"

static void assert_reads(const char *raw, const char *expected) {
  ws_strings_t strings = {0};
  const char *text;
  assert_ok(ws_demangle(&strings, raw, &text));
  assert_string_equal(text, expected);
  ws_strings_release(&strings);
}

TEST(other_names_stay) {
  static const char *const names[] = {"f",    "i",      "RC4",      "_Reset",    "_Z",
                                      "_Zip", "a::h12", "a..b$LT$", "main.main", "func[12]"};
  for (size_t i = 0; i < WS_COUNT_OF(names); i++) assert_reads(names[i], names[i]);
}

TEST(symbols_are_demangled) {
  assert_reads("_ZN6shapes5TallyIiE3addERKi", "shapes::Tally<int>::add(int const&)");
  assert_reads("orig$_ZN6shapes4areaEx", "shapes::area(long long)");
  assert_reads("_Z1fIJicEEvDpT_", "void f<int, char>(int, char)");
  assert_reads("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write");
  assert_reads("_ZN4core3fmt5write17h0123456789abcdefE.llvm.123", "core::fmt::write");
  assert_reads("_RNvNtCs1234_4core3fmt5write", "core::fmt::write");
}

TEST(half_demangled_rust_is_finished) {
  assert_reads("core::fmt::write::h0123456789abcdef", "core::fmt::write");
  assert_reads("core::fmt::write::h0123456789abcdef (.llvm.123)", "core::fmt::write");
  assert_reads("_$LT$alloc..vec..Vec$LT$T$GT$$u20$as$u20$a..B$GT$::drop::h0123456789abcdef",
               "<alloc::vec::Vec<T> as a::B>::drop");
  assert_reads("a::f::_$u7b$$u7b$closure$u7d$$u7d$::h0123456789abcdef", "a::f::{{closure}}");
  assert_reads("<[T] as a::B>::f::h0123456789abcdef", "<[T] as a::B>::f");
  assert_reads("a::f::h0123456789abcdef[2]", "a::f");
  assert_reads("<[u8] as core[c5930c85a12de822]::fmt::Write>::put::<b[e24a27700634d60]::C>[1]",
               "<[u8] as core::fmt::Write>::put::<b::C>");
}

// Each template's arguments are the one before it, twice.
static void assert_doubling_stays(const char *start, const char *end) {
  static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  ws_writer_t symbol = {0};
  ws_write_format(&symbol, "%s1AIS_IiE", start);
  for (const char *digit = digits; *digit; digit++) {
    ws_write_format(&symbol, "S_IS%c_S%c_E", *digit, *digit);
  }
  ws_write_format(&symbol, "E%s", end);
  const char *text = ws_writer_text(&symbol);
  assert_reads(text, text);
  ws_writer_release(&symbol);
}

TEST(symbols_that_would_take_too_long_stay) {
  assert_doubling_stays("_Z1f", "");
  assert_doubling_stays("_Z1fDp", "i");
  assert_reads("_RNvMIC1aFGzzzzzzzzz_EuEu1f", "_RNvMIC1aFGzzzzzzzzz_EuEu1f");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(other_names_stay),
      cmocka_unit_test(symbols_are_demangled),
      cmocka_unit_test(half_demangled_rust_is_finished),
      cmocka_unit_test(symbols_that_would_take_too_long_stay),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
