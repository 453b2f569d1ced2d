// Records a command: what `record`, `node` and `run` have in common.
#ifndef WS_CLI_RECORD_RECORD_H
#define WS_CLI_RECORD_RECORD_H

#include "cli/command.h"

// --quiet and --sampler.
extern const ws_option_t ws_record_options[];

// Reads ws_recording_options, ws_symbol_options and those of the above that the command has.
// Gives the exit code, or dies of the signal that ended the command.
int ws_record(const ws_arguments_t *arguments, char *const *argv);

#endif
