// What `run` tells the user, on standard error.
#ifndef WS_CLI_RUN_FEEDBACK_H
#define WS_CLI_RUN_FEEDBACK_H

#include "cli/command.h"
#include "host/wasmtime/embedded/program.h"

// Set `path` and leave the rest zero.
typedef struct ws_progress_t {
  const char *path;
  bool shown;
} ws_progress_t;

// For ws_runner_options_t, with a ws_progress_t. A short compile stays silent.
void ws_show_compile_progress(void *context, uint64_t nanoseconds, bool finished);

// The trap or error that ended the guest, if one did, and where it was.
WS_MUST_USE ws_status_t ws_explain_outcome(const ws_program_t *program,
                                           const ws_outcome_t *outcome);

// Nothing for a guest without a linear memory.
void ws_describe_memory(ws_memory_size_t size);

void ws_describe_instrument_file(const char *path, size_t size);

#endif
