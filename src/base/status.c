#include "base/status.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct wasmscope_status {
  char *message;
};

static struct wasmscope_status out_of_memory = {"out of memory"};

ws_status_t ws_out_of_memory(void) {
  return &out_of_memory;
}

ws_status_t ws_error_v(const char *format, va_list arguments) {
  ws_status_t status = malloc(sizeof *status);
  if (status && vasprintf(&status->message, format, arguments) >= 0) return status;
  free(status);
  return ws_out_of_memory();
}

ws_status_t ws_error(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  ws_status_t status = ws_error_v(format, arguments);
  va_end(arguments);
  return status;
}

WS_PRINTF(2, 0)
static ws_status_t error_with_cause(const char *cause, const char *format, va_list arguments) {
  ws_status_t context = ws_error_v(format, arguments);
  ws_status_t status = ws_error("%s: %s", context->message, cause);
  wasmscope_status_destroy(context);
  return status;
}

ws_status_t ws_system_error(int error_number, const char *format, ...) {
  char description[128];
  va_list arguments;
  va_start(arguments, format);
  ws_status_t status = error_with_cause(strerror_r(error_number, description, sizeof description),
                                        format, arguments);
  va_end(arguments);
  return status;
}

ws_status_t ws_status_prefix(ws_status_t status, const char *format, ...) {
  if (!status) return WS_OK;
  va_list arguments;
  va_start(arguments, format);
  ws_status_t prefixed = error_with_cause(status->message, format, arguments);
  va_end(arguments);
  wasmscope_status_destroy(status);
  return prefixed;
}

ws_status_t ws_status_first(ws_status_t first, ws_status_t second) {
  if (!first) return second;
  wasmscope_status_destroy(second);
  return first;
}

const char *wasmscope_status_message(wasmscope_status_t status) {
  return status ? status->message : "";
}

void wasmscope_status_destroy(wasmscope_status_t status) {
  if (!status || status == &out_of_memory) return;
  free(status->message);
  free(status);
}
