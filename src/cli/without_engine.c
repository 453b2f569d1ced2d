// The run command of a build that has no engine.
#include "cli/commands.h"
#include "cli/messages.h"

#if !WS_HAS_ENGINE
static int refuse(const ws_arguments_t *arguments) {
  (void)arguments;
  return ws_exit_code(ws_error("this build cannot run modules: it has -DWASMSCOPE_ENGINE=OFF"));
}

const ws_command_t ws_run_command = {
    .name = "run",
    .summary = "Run a module on Wasmtime (left out of this build)",
    .operands = "MODULE [ARG...]",
    .has_guest = true,
    .example = "cmake -DWASMSCOPE_ENGINE=ON build",
    .main = refuse,
};
#endif
