// Making and passing on errors. Library code returns them; it never prints or exits.
#ifndef WS_BASE_STATUS_H
#define WS_BASE_STATUS_H

#include <stdarg.h>
#include <stddef.h>

#include "wasmscope/status.h"

#define WS_PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))
#define WS_MUST_USE __attribute__((warn_unused_result))
#define WS_ERROR_RESULT __attribute__((warn_unused_result, returns_nonnull))
#define WS_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef wasmscope_status_t ws_status_t;
#define WS_OK ((ws_status_t)NULL)

// Returns from the calling function if `expression` failed.
#define WS_TRY(expression)                \
  do {                                    \
    ws_status_t ws_failed = (expression); \
    if (ws_failed) return ws_failed;      \
  } while (0)

WS_ERROR_RESULT ws_status_t ws_error(const char *format, ...) WS_PRINTF(1, 2);
WS_ERROR_RESULT ws_status_t ws_error_v(const char *format, va_list arguments) WS_PRINTF(1, 0);

// "TEXT: " and the description of `error_number`.
WS_ERROR_RESULT ws_status_t ws_system_error(int error_number, const char *format, ...)
    WS_PRINTF(2, 3);

// Allocates nothing, so it need not be destroyed.
WS_ERROR_RESULT ws_status_t ws_out_of_memory(void);

// Consumes `status` and returns it with "TEXT: " in front. Success stays success.
WS_MUST_USE ws_status_t ws_status_prefix(ws_status_t status, const char *format, ...)
    WS_PRINTF(2, 3);

// Consumes both and returns the first failure, for clean-up that can itself fail.
WS_MUST_USE ws_status_t ws_status_first(ws_status_t first, ws_status_t second);

#endif
