#include "interop/wasm_split/limits.h"

#include <inttypes.h>
#include "wasm/entries.h"

// Replaces the limits that `reader`, which is in the section `id`, has just read from `start` on.
static void replace_limits(ws_editor_t *editor, ws_section_id_t id, const ws_reader_t *reader,
                           const uint8_t *start, ws_limits_t limits) {
  ws_writer_t *payload = ws_editor_replace_section(editor, id);
  ws_write_bytes(payload, (ws_bytes_t){reader->start, (size_t)(start - reader->start)});
  ws_write_limits(payload, limits);
  ws_write_bytes(payload, ws_reader_rest(reader));
}

void ws_split_enlarge_memory(const ws_module_t *module, uint64_t pages, ws_editor_t *editor) {
  ws_reader_t reader = ws_module_section_reader(module, WS_SECTION_MEMORY);
  ws_read_u32(&reader);
  const uint8_t *start = reader.at;
  ws_limits_t limits = ws_read_limits(&reader);
  limits.minimum = pages;
  if (limits.maximum < pages) limits.maximum = pages;
  replace_limits(editor, WS_SECTION_MEMORY, &reader, start, limits);
}

// Gives the first table's section, and a reader of it that is at the table's type.
static ws_section_id_t find_first_table(const ws_module_t *module, ws_reader_t *out_reader) {
  for (size_t i = 0; i < module->imports.count; i++) {
    if (module->imports.items[i].kind != WS_EXTERNAL_TABLE) continue;
    *out_reader = ws_module_section_reader(module, WS_SECTION_IMPORT);
    ws_read_bytes(out_reader, (size_t)(module->imports.items[i].type.data - out_reader->at));
    return WS_SECTION_IMPORT;
  }
  *out_reader = ws_module_section_reader(module, WS_SECTION_TABLE);
  ws_read_u32(out_reader);
  return WS_SECTION_TABLE;
}

ws_status_t ws_split_resize_table(const ws_module_t *module, uint32_t size, ws_editor_t *editor) {
  if (module->table_count == 0) return ws_error("--initial-table needs a table, and it has none");
  ws_reader_t reader;
  ws_section_id_t id = find_first_table(module, &reader);
  ws_table_head_t table = ws_read_table_head(&reader);
  WS_TRY(ws_reader_status(&reader));
  if (size < table.limits.minimum) {
    return ws_error("--initial-table must be at least the table's size, %" PRIu64,
                    table.limits.minimum);
  }
  if (table.limits.has_maximum && size > table.limits.maximum) {
    return ws_error("--initial-table must be at most the table's maximum, %" PRIu64,
                    table.limits.maximum);
  }
  table.limits.minimum = size;
  replace_limits(editor, id, &reader, table.limits_start, table.limits);
  return WS_OK;
}
