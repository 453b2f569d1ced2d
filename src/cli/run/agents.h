// The --agent option of `run`.
#ifndef WS_CLI_RUN_AGENTS_H
#define WS_CLI_RUN_AGENTS_H

#include "cli/command.h"
#include "host/wasmtime/embedded/agents/announce.h"

// Bits of wasmscope_agent_kind_t.
unsigned ws_argument_agents(const ws_arguments_t *arguments);

// Says which files were written, and what to type next.
WS_MUST_USE ws_status_t ws_describe_agents(const ws_announcer_t *announcer,
                                           const ws_arguments_t *arguments);

#endif
