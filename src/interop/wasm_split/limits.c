#include "interop/wasm_split/limits.h"

#include <inttypes.h>
#include "wasm/entries.h"

// Limits, and where they stand.
typedef struct place_t {
  const ws_section_t *section;
  ws_reader_t reader;
  size_t start;  // In the payload.
  ws_limits_t limits;
} place_t;

static place_t place_in(const ws_module_t *module, ws_section_id_t id) {
  return (place_t){.section = ws_module_section(module, id),
                   .reader = ws_module_section_reader(module, id)};
}

static ws_status_t read_limits(place_t *place) {
  place->start = ws_reader_offset(&place->reader) - place->section->offset;
  place->limits = ws_read_limits(&place->reader);
  return ws_reader_status(&place->reader);
}

static ws_status_t replace_limits(place_t *place, ws_editor_t *editor) {
  ws_writer_t payload = {0};
  ws_write_bytes(&payload, (ws_bytes_t){place->section->payload.data, place->start});
  ws_write_limits(&payload, place->limits);
  ws_write_bytes(&payload, ws_read_bytes(&place->reader, ws_reader_remaining(&place->reader)));
  ws_status_t status = ws_writer_status(&payload);
  if (!status) ws_editor_replace_section(editor, place->section->id, ws_writer_bytes(&payload));
  ws_writer_release(&payload);
  return status;
}

ws_status_t ws_split_enlarge_memory(const ws_module_t *module, uint64_t pages,
                                    ws_editor_t *editor) {
  place_t place = place_in(module, WS_SECTION_MEMORY);
  ws_read_u32(&place.reader);
  WS_TRY(read_limits(&place));
  place.limits.minimum = pages;
  if (place.limits.maximum < pages) place.limits.maximum = pages;
  return replace_limits(&place, editor);
}

// Leaves the reader at the table's element type.
static place_t find_first_table(const ws_module_t *module) {
  for (size_t i = 0; i < module->imports.count; i++) {
    const ws_import_t *import = &module->imports.items[i];
    if (import->kind != WS_EXTERNAL_TABLE) continue;
    place_t place = place_in(module, WS_SECTION_IMPORT);
    ws_read_bytes(&place.reader, (size_t)(import->name.data - place.reader.at) + import->name.size);
    ws_read_byte(&place.reader);  // Its kind.
    return place;
  }
  place_t place = place_in(module, WS_SECTION_TABLE);
  ws_read_u32(&place.reader);
  ws_read_table_start(&place.reader);
  return place;
}

ws_status_t ws_split_resize_table(const ws_module_t *module, uint32_t size, ws_editor_t *editor) {
  if (module->table_count == 0) return ws_error("--initial-table needs a table, and it has none");
  place_t place = find_first_table(module);
  ws_read_value_type(&place.reader);
  WS_TRY(read_limits(&place));
  if (size < place.limits.minimum) {
    return ws_error("--initial-table must be at least the table's size, %" PRIu64,
                    place.limits.minimum);
  }
  if (place.limits.has_maximum && size > place.limits.maximum) {
    return ws_error("--initial-table must be at most the table's maximum, %" PRIu64,
                    place.limits.maximum);
  }
  place.limits.minimum = size;
  return replace_limits(&place, editor);
}
