// Where library code sends what the user should know but that is no failure.
#ifndef WS_BASE_NOTICES_H
#define WS_BASE_NOTICES_H

#include "base/status.h"

// Passed by value. A zeroed one discards. `message` is one line and lives for the call.
typedef struct ws_notices_t {
  void (*receive)(void *context, const char *message);
  void *context;
} ws_notices_t;

void ws_notice(ws_notices_t notices, const char *format, ...) WS_PRINTF(2, 3);

#endif
