// rewrite_for_host MODULE OUT [globals]
// Writes the module that `run --count calls` executes, and prints what its host is told. With
// `globals`, it writes the copy that `node --count blocks` makes for Node 20.
#include <stdio.h>

#include "base/os/file.h"
#include "base/os/output.h"
#include "instrument/rewrite.h"

static ws_status_t rewrite(ws_bytes_t bytes, const char *path, bool imports_globals) {
  ws_module_t module;
  WS_TRY(ws_module_read(bytes, &module));
  ws_rewrite_options_t options = {.kind = WS_COUNT_CALLS, .for_host = true};
  const ws_import_options_t imports = {.has_multiple_memories = false};
  if (imports_globals)
    options = (ws_rewrite_options_t){.kind = WS_COUNT_BLOCKS, .imports = &imports};
  ws_rewritten_t rewritten;
  ws_status_t status = ws_rewrite(&module, &options, &rewritten);
  if (!status) status = ws_output_write_file(path, ws_writer_bytes(&rewritten.bytes));
  printf("{\"memory\": \"%s\", \"start\": \"%s\", \"size\": %zu}\n", rewritten.memory_export,
         rewritten.start_export, rewritten.data_size);
  ws_rewritten_release(&rewritten);
  ws_module_release(&module);
  return status;
}

int main(int argc, char **argv) {
  if (argc != 3 && argc != 4) return 2;
  ws_writer_t input = {0};
  ws_status_t status = ws_file_read(argv[1], WS_MODULE_SIZE_LIMIT, &input);
  if (!status) status = rewrite(ws_writer_bytes(&input), argv[2], argc == 4);
  ws_writer_release(&input);
  if (!status) return 0;
  fprintf(stderr, "%s\n", wasmscope_status_message(status));
  wasmscope_status_destroy(status);
  return 1;
}
