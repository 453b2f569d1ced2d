// Where a command that reads a profile writes its view.
#ifndef WS_CLI_VIEW_OUTPUT_H
#define WS_CLI_VIEW_OUTPUT_H

#include "base/os/output.h"
#include "cli/command.h"

// Opens --output, or standard output. Refuses to replace a profile or a module.
WS_MUST_USE ws_status_t ws_open_view_output(const ws_arguments_t *arguments,
                                            ws_output_t *out_output);

enum { WS_PATTERN_LIMIT = 4 };

// Whether the file name of --output fits one of the shell patterns. Unused ones are NULL.
bool ws_output_is_named(const ws_arguments_t *arguments,
                        const char *const patterns[WS_PATTERN_LIMIT]);

#endif
