// How wasmscope's functions report failure.
#ifndef WASMSCOPE_STATUS_H
#define WASMSCOPE_STATUS_H

#ifdef __cplusplus
extern "C" {
#endif

#define WASMSCOPE_API __attribute__((visibility("default")))

// NULL is success. Anything else is an error, which the caller owns.
typedef struct wasmscope_status *wasmscope_status_t;

// One line that says what went wrong and where, or "" for success. It lives as long as `status`.
WASMSCOPE_API const char *wasmscope_status_message(wasmscope_status_t status);

// Accepts success.
WASMSCOPE_API void wasmscope_status_destroy(wasmscope_status_t status);

#ifdef __cplusplus
}
#endif

#endif
