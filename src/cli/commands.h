// The commands, one file each.
#ifndef WS_CLI_COMMANDS_H
#define WS_CLI_COMMANDS_H

#include "cli/command.h"

#define WS_PURPOSE "shows where a WebAssembly program spends its time"

// In the order of help. NULL ends it.
extern const ws_command_t *const ws_commands[];

extern const ws_command_t ws_run_command;
extern const ws_command_t ws_record_command;
extern const ws_command_t ws_node_command;
extern const ws_command_t ws_browse_command;
extern const ws_command_t ws_instrument_command;
extern const ws_command_t ws_report_command;
extern const ws_command_t ws_annotate_command;
extern const ws_command_t ws_diff_command;
extern const ws_command_t ws_size_command;
extern const ws_command_t ws_merge_command;
extern const ws_command_t ws_symbolize_command;
extern const ws_command_t ws_wasm_split_command;

#endif
