#include "base/notices.h"

void ws_notice(ws_notices_t notices, const char *format, ...) {
  if (!notices.receive) return;
  va_list arguments;
  va_start(arguments, format);
  ws_status_t message = ws_error_v(format, arguments);
  va_end(arguments);
  notices.receive(notices.context, wasmscope_status_message(message));
  wasmscope_status_destroy(message);
}
