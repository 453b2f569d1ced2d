// The command that a recording stores. Recordings are shared, and the environment holds secrets.
#ifndef WS_CLI_RECORD_COMMAND_TEXT_H
#define WS_CLI_RECORD_COMMAND_TEXT_H

#include "base/writer.h"

// Appends the words, with *** for the value of each NAME=VALUE that may set a variable: all that
// follow `env` and its like or an option such as --env, all in the script of `sh -c`, and elsewhere
// those whose NAME is in capitals.
void ws_write_command_text(ws_writer_t *text, char *const *argv);

#endif
