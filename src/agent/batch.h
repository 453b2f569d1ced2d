// What one call announces, checked and with every size filled in.
#ifndef WS_AGENT_BATCH_H
#define WS_AGENT_BATCH_H

#include "base/vector.h"
#include "base/writer.h"
#include "wasmscope/agent.h"

typedef struct ws_code_batch_t {
  const char *module_name;  // NULL for code outside any module.
  WS_VECTOR(wasmscope_code_t) codes;
} ws_code_batch_t;

// Appends the module's code. Release `codes` also after a failure.
WS_MUST_USE ws_status_t ws_batch_fill(ws_code_batch_t *batch,
                                      const wasmscope_code_module_t *module);

// Appends MODULE::NAME as printable text, or NAME if `module_name` is NULL.
void ws_write_full_label(ws_writer_t *writer, const char *module_name, const char *name);

// The file of the first line that is not 0, or NULL.
const char *ws_first_file(const wasmscope_code_t *code);

#endif
