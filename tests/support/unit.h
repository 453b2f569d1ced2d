// cmocka, and assertions about statuses. A unit test starts in an empty folder of its own.
#ifndef WS_TESTS_SUPPORT_UNIT_H
#define WS_TESTS_SUPPORT_UNIT_H

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
// clang-format on

#include <stdlib.h>
#include <string.h>

#include "base/status.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

// A view of a string literal, which may hold NUL.
#define BYTES(literal) ((ws_bytes_t){(const uint8_t *)(literal), sizeof(literal) - 1})

// abort() is never reached: it tells the analyzer that a failed test ends.
#define assert_ok(expression)                        \
  do {                                               \
    ws_status_t got = (expression);                  \
    if (got) {                                       \
      fail_msg("%s", wasmscope_status_message(got)); \
      abort();                                       \
    }                                                \
  } while (0)

#define assert_error(expression, part)                                            \
  do {                                                                            \
    ws_status_t got = (expression);                                               \
    if (!got || !strstr(wasmscope_status_message(got), part)) {                   \
      fail_msg("wanted \"%s\", got \"%s\"", part, wasmscope_status_message(got)); \
      abort();                                                                    \
    }                                                                             \
    wasmscope_status_destroy(got);                                                \
  } while (0)

#endif
