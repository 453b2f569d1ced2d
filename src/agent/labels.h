// Names and files as the profilers get them.
#ifndef WS_AGENT_LABELS_H
#define WS_AGENT_LABELS_H

#include "base/writer.h"
#include "wasmscope/agent.h"

// Appends `name` as one line of valid UTF-8 that cannot steer a terminal. The escapes are those of
// ws_write_printable, which this library cannot call because it needs libunistring.
void ws_write_label(ws_writer_t *writer, const char *name);

// MODULE::NAME, or NAME if `module_name` is NULL.
void ws_write_full_label(ws_writer_t *writer, const char *module_name, const char *name);

// The file of the first line that is not 0, or NULL.
const char *ws_first_file(const wasmscope_code_t *code);

#endif
