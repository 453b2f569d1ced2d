#include "cli/messages.h"

#include <stdio.h>

#include "base/text.h"

static void say_line(void *context, const char *message) {
  (void)context;
  ws_writer_t line = {0};
  ws_write_printable(&line, message);
  fprintf(stderr, "wasmscope: %s\n", line.failed ? "out of memory" : ws_writer_text(&line));
  ws_writer_release(&line);
}

void ws_say(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  ws_exit_code(ws_error_v(format, arguments));
  va_end(arguments);
}

ws_notices_t ws_printed_notices(void) {
  return (ws_notices_t){say_line, NULL};
}

int ws_exit_code(ws_status_t status) {
  if (!status) return 0;
  say_line(NULL, wasmscope_status_message(status));
  wasmscope_status_destroy(status);
  return 1;
}
