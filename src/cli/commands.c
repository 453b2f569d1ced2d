#include "cli/commands.h"

const ws_command_t *const ws_commands[] = {
    &ws_record_command,
    &ws_run_command,
    &ws_node_command,
    &ws_browse_command,
    &ws_instrument_command,
    &ws_report_command,
    &ws_annotate_command,
    &ws_diff_command,
    &ws_size_command,
    &ws_merge_command,
    &ws_symbolize_command,
    &ws_wasm_split_command,
    NULL,
};
