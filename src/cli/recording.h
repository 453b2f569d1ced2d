// The options of the commands that record a run.
#ifndef WS_CLI_RECORDING_H
#define WS_CLI_RECORDING_H

#include "cli/inputs.h"
#include "resolve/recorder.h"

// --count, --output, --append, --rate and --no-sources.
extern const ws_option_t ws_recording_options[];

// All but the command and the remaps.
ws_recorder_options_t ws_read_recording_options(const ws_arguments_t *arguments);

// A usage error if `path` is "-".
void ws_refuse_standard_output(const ws_arguments_t *arguments, const char *path);

// Appends the operands as words of a command line.
void ws_write_operands(ws_writer_t *line, const ws_arguments_t *arguments);

#endif
