// instrument_batch IN OUT    instruments many modules.
// An item is the number of a kind, 1 if it is for a host, and a module. Its answer is an error, the
// new module, and for a host the names of its memory and its start function and the data's size.
#include <stdlib.h>

#include "instrument/rewrite.h"
#include "support/batch.h"

static ws_status_t rewrite(ws_bytes_t bytes, const ws_rewrite_options_t *options,
                           ws_rewritten_t *out_rewritten) {
  ws_module_t module;
  WS_TRY(ws_module_read(bytes, &module));
  ws_status_t status = ws_rewrite(&module, options, out_rewritten);
  ws_module_release(&module);
  return status;
}

static ws_status_t step(void *context, ws_reader_t *input, ws_writer_t *output) {
  (void)context;
  ws_rewrite_options_t options = {.kind = (ws_count_kind_t)batch_read_number(input)};
  options.heap.may_lack_allocator = true;
  options.for_host = batch_read_number(input);
  ws_bytes_t field = ws_read_sized(input);

  // In an allocation of its own, a read past the module's end is one that sanitizers see.
  uint8_t *copy = malloc(field.size ? field.size : 1);
  if (!copy) return ws_out_of_memory();
  if (field.size) memcpy(copy, field.data, field.size);
  ws_rewritten_t rewritten = {0};
  batch_write_status(output, rewrite((ws_bytes_t){copy, field.size}, &options, &rewritten));
  free(copy);

  char size[24];
  snprintf(size, sizeof size, "%zu", rewritten.data_size);
  ws_write_sized(output, ws_writer_bytes(&rewritten.bytes));
  ws_write_sized(output, ws_bytes_of(rewritten.memory_export));
  ws_write_sized(output, ws_bytes_of(rewritten.start_export));
  ws_write_sized(output, ws_bytes_of(size));
  ws_rewritten_release(&rewritten);
  return WS_OK;
}

int main(int argc, char **argv) {
  return argc == 3 ? batch_run(argv[1], argv[2], step, NULL) : 2;
}
