// Writes the commands' descriptions for other programs to read. The build runs this, and it is no
// part of the command.
#ifndef WS_CLI_MANUAL_MANUAL_H
#define WS_CLI_MANUAL_MANUAL_H

#include "base/writer.h"
#include "cli/commands.h"

void ws_write_man_page(ws_writer_t *page);
void ws_write_bash_completions(ws_writer_t *script);
void ws_write_zsh_completions(ws_writer_t *script);
void ws_write_fish_completions(ws_writer_t *script);

#endif
