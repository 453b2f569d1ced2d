// The options that say what `run` runs, and the program that they describe.
#ifndef WS_CLI_RUN_PROGRAM_H
#define WS_CLI_RUN_PROGRAM_H

#include "cli/inputs.h"
#include "host/wasmtime/embedded/program.h"

extern const ws_option_t ws_program_options[];

typedef struct ws_loaded_program_t {
  ws_program_t program;
  ws_binary_list_t binaries;  // Of the program's modules.
  ws_inputs_t inputs;
  ws_arena_t text;
} ws_loaded_program_t;

// Reads the options, then the modules. Release the program also after a failure.
WS_MUST_USE ws_status_t ws_program_load(const ws_arguments_t *arguments,
                                        ws_loaded_program_t *out_loaded);
void ws_program_unload(ws_loaded_program_t *loaded);

// Fails if writing `output` would replace a module that the command line names.
WS_MUST_USE ws_status_t ws_program_protect_inputs(const ws_arguments_t *arguments,
                                                  const char *output);

// The letter of an option such as '-W help', or 0.
char ws_group_to_list(const ws_arguments_t *arguments);

#endif
