// read_dwarf whole|singly MODULE
// Prints a hash of each function's name and rows, then the dropped functions, and any notice. The
// first line says whether the units were read all at once.
#include <inttypes.h>
#include <stdio.h>

#include "support/binary_file.h"
#include "symbols/debug_data.h"

static void print_notice(void *context, const char *message) {
  (void)context;
  fprintf(stderr, "%s\n", message);
}

static ws_status_t print_table(const char *name, ws_line_table_t table) {
  ws_writer_t text = {0};
  for (const ws_line_row_t *row = table.rows; row && row < table.rows + table.count; row++) {
    ws_write_uleb(&text, row->offset);
    ws_write_uleb(&text, row->reach);
    for (const ws_position_t *at = row->position; at; at = at->inlined_at) {
      ws_write_sized(&text, ws_bytes_of(at->function ? at->function : ""));
      ws_write_sized(&text, ws_bytes_of(at->file ? at->file : ""));
      ws_write_uleb(&text, at->line);
    }
  }
  printf("%s %zu %" PRIx64 "\n", name ? name : "??", table.count,
         ws_hash(ws_writer_text(&text), text.size));
  ws_status_t status = ws_writer_status(&text);
  ws_writer_release(&text);
  return status;
}

static ws_status_t print_all(ws_debug_data_t *data, bool is_whole, ws_line_rows_t *rows,
                             ws_dropped_functions_t *dropped) {
  if (is_whole) WS_TRY(ws_debug_data_read_whole(data, true));
  puts(data->whole.lines.count ? "whole" : "singly");
  const ws_module_t *module = data->module;
  for (uint32_t i = module->imported_function_count; i < module->function_types.count; i++) {
    const char *name;
    rows->count = 0;
    WS_TRY(ws_debug_data_name(data, i, &name));
    if (!data->whole.lines.count) WS_TRY(ws_debug_data_rows(data, i, rows));
    WS_TRY(print_table(name, data->whole.lines.count
                                 ? data->whole.lines.items[i]
                                 : (ws_line_table_t){rows->items, rows->count}));
  }
  WS_TRY(ws_debug_data_dropped(data, &(ws_key_set_t){0}, dropped));
  for (size_t i = 0; i < dropped->count; i++) {
    printf("dropped ");
    WS_TRY(print_table(dropped->items[i].raw_name, dropped->items[i].lines));
  }
  return WS_OK;
}

int main(int count, char **arguments) {
  if (count != 3) {
    fprintf(stderr, "usage: read_dwarf whole|singly MODULE\n");
    return 2;
  }
  ws_binary_t *binary;
  ws_status_t status = load_binary(arguments[2], (ws_notices_t){0}, &binary);
  if (!status) {
    ws_positions_t positions = {0};
    ws_debug_data_t data = {.module = &binary->module,
                            .path = binary->path,
                            .notices = {print_notice, NULL},
                            .positions = &positions};
    ws_line_rows_t rows = {0};
    ws_dropped_functions_t dropped = {0};
    status = print_all(&data, strcmp(arguments[1], "whole") == 0, &rows, &dropped);
    WS_RELEASE(&rows);
    WS_RELEASE(&dropped);
    ws_debug_data_release(&data);
    ws_positions_release(&positions);
  }
  ws_binary_destroy(binary);
  if (!status) return 0;
  fprintf(stderr, "%s\n", wasmscope_status_message(status));
  wasmscope_status_destroy(status);
  return 1;
}
