// The embedded library frees garbage by counting references, so it never frees a cycle, and its
// costs are not those of the `wasmtime` command. A module that needs a collector is sampled there.
#ifndef WS_CLI_RUN_INSTALLED_H
#define WS_CLI_RUN_INSTALLED_H

#include "cli/command.h"
#include "host/wasmtime/embedded/program.h"

// The first module that defines a struct or an array, or NULL.
const ws_binary_t *ws_find_gc_module(const ws_program_t *program);

// Records `wasmtime run` with the same arguments, or refuses and says how to go on. Gives the exit
// code.
int ws_run_on_installed_wasmtime(const ws_arguments_t *arguments, const ws_program_t *program);

#endif
