// resolve [--names] MODULE
// Reads addresses in the code section, one a line, and answers as llvm-symbolizer does, without
// columns. With --names it lists each function's name and raw name instead, separated by a tab.
#include <stdio.h>

#include "support/binary_file.h"
#include "symbols/binary.h"

static void print_notice(void *context, const char *message) {
  (void)context;
  fprintf(stderr, "%s\n", message);
}

static ws_status_t resolve(const ws_binary_t *binary, uint64_t address) {
  const ws_position_t *position = NULL;
  if (address < binary->module.bytes.size - binary->module.code_offset) {
    uint32_t offset = binary->module.code_offset + (uint32_t)address;
    ws_line_table_t table;
    WS_TRY(
        ws_symbols_lines(binary->symbols, ws_module_function_at(&binary->module, offset), &table));
    position = ws_line_table_find(table, offset);
  }
  if (!position) printf("??\n??:0\n");
  for (; position; position = position->inlined_at) {
    printf("%s\n%s:%u\n", position->function ? position->function : "??",
           position->file ? position->file : "??", position->line);
  }
  printf("\n");
  return WS_OK;
}

static ws_status_t resolve_input(const ws_binary_t *binary) {
  for (char line[64]; fgets(line, sizeof line, stdin);) {
    WS_TRY(resolve(binary, strtoull(line, NULL, 0)));
  }
  return WS_OK;
}

static ws_status_t list_names(const ws_binary_t *binary) {
  size_t count = binary->module.imported_function_count + binary->module.bodies.count;
  ws_writer_t line = {0};
  ws_status_t status = WS_OK;
  for (uint32_t function = 0; function < count; function++) {
    ws_name_t name;
    status = ws_symbols_name(binary->symbols, function, &name);
    if (status) break;
    line.size = 0;
    ws_write_printable(&line, name.text);
    ws_write_byte(&line, '\t');
    ws_write_printable(&line, name.raw);
    puts(ws_writer_text(&line));
  }
  ws_writer_release(&line);
  return status;
}

int main(int count, char **arguments) {
  bool names = count == 3 && strcmp(arguments[1], "--names") == 0;
  if (count != 2 && !names) {
    fprintf(stderr, "usage: resolve [--names] MODULE\n");
    return 2;
  }
  ws_binary_t *binary;
  ws_status_t status =
      load_binary(arguments[count - 1], (ws_notices_t){print_notice, NULL}, &binary);
  if (!status) status = names ? list_names(binary) : resolve_input(binary);
  ws_binary_destroy(binary);
  if (!status) return 0;
  fprintf(stderr, "%s\n", wasmscope_status_message(status));
  wasmscope_status_destroy(status);
  return 1;
}
