// What the command says on standard error. Users' text in it is escaped.
#ifndef WS_CLI_MESSAGES_H
#define WS_CLI_MESSAGES_H

#include "base/notices.h"

// One line, after "wasmscope: ".
void ws_say(const char *format, ...) WS_PRINTF(1, 2);

// Prints each notice with ws_say.
ws_notices_t ws_printed_notices(void);

// Consumes `status`, says it if it is a failure, and gives 0 or 1.
int ws_exit_code(ws_status_t status);

#endif
