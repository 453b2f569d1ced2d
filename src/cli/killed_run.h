// A counted run that was killed leaves raw counters, which only its modules can turn into counts.
#ifndef WS_CLI_KILLED_RUN_H
#define WS_CLI_KILLED_RUN_H

#include "cli/inputs.h"

// If `path` is such a file, loads the modules that it names and that the inputs lack.
WS_MUST_USE ws_status_t ws_add_modules_of_killed_run(const char *path, ws_inputs_t *inputs);

#endif
