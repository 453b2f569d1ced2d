#include "wasm/split_hash.h"

#include <limits.h>

#include "support/unit.h"

// It has a byte over 0x7f, so it tells signed from unsigned char.
static const uint8_t module[] = {0, 0x61, 0x73, 0x6d, 1,    0,    0,    0,   1, 5,
                                 1, 0x60, 0,    1,    0x7f, 3,    2,    1,   0, 0x0a,
                                 7, 1,    5,    0,    0x41, 0xff, 0x7e, 0x0b};

static void gives_the_hash_of_this_host(void **state) {
  (void)state;
  assert_int_equal(ws_split_hash((ws_bytes_t){module, 8}), 0xd855db324ba644e4);
  assert_int_equal(ws_split_hash((ws_bytes_t){module, sizeof module}),
                   CHAR_MIN < 0 ? 0x9e4d2e0fae899003 : 0x9e4d2e0ea9639326);
}

static void accepts_the_hashes_of_all_hosts(void **state) {
  (void)state;
  static const uint64_t hashes[] = {0x9e4d2e0fae899003, 0x9e4d2e0ea9639326, 0xf0de3456, 0xf0da3575,
                                    0x97344c01};
  for (size_t i = 0; i < WS_COUNT_OF(hashes); i++) {
    assert_true(ws_split_hash_matches((ws_bytes_t){module, sizeof module}, hashes[i]));
    assert_false(ws_split_hash_matches((ws_bytes_t){module, sizeof module - 1}, hashes[i]));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(gives_the_hash_of_this_host),
      cmocka_unit_test(accepts_the_hashes_of_all_hosts),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
