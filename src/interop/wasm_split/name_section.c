#include "interop/wasm_split/name_section.h"

#include "interop/wasm_split/renumber.h"

typedef struct names_t {
  const ws_split_options_t *options;
  uint32_t writer;
  uint32_t first_moved;
  ws_writer_t part;
  ws_writer_t payload;
} names_t;

static bool is_kept(const ws_split_options_t *options, uint8_t id) {
  if (!options->keeps_names) return id == WS_SUBSECTION_MODULE && options->keeps_module_name;
  // Labels are numbered as they appear, and the probe has one.
  return id != WS_SUBSECTION_LABELS || options->storage != WS_SPLIT_IN_GLOBALS;
}

static void edit_part(names_t *names, uint8_t id, ws_reader_t *reader) {
  ws_writer_t *part = &names->part;
  if (id == WS_SUBSECTION_FUNCTIONS) ws_write_uleb(part, (uint64_t)ws_read_count(reader, 2) + 1);
  if (id == WS_SUBSECTION_MEMORIES) {
    uint32_t count = ws_read_count(reader, 2);
    for (ws_write_uleb(part, count); count > 0; count--) {
      ws_write_uleb(part, ws_renumbered_memory(ws_read_u32(reader), names->first_moved));
      ws_write_sized(part, ws_read_sized(reader));
    }
  }
  ws_write_bytes(part, ws_read_bytes(reader, ws_reader_remaining(reader)));
  if (id == WS_SUBSECTION_FUNCTIONS) {
    ws_write_uleb(part, names->writer);
    ws_write_sized(part, ws_bytes_of(names->options->profile_export));
  }
}

static ws_status_t edit_parts(names_t *names, const ws_section_t *section) {
  ws_reader_t reader = ws_reader_of(section->payload, section->offset, "name section");
  while (ws_reader_remaining(&reader)) {
    uint8_t id = ws_read_byte(&reader);
    ws_reader_t part = ws_read_part(&reader, ws_read_u32(&reader), reader.what);
    if (!is_kept(names->options, id)) continue;
    names->part.size = 0;
    edit_part(names, id, &part);
    WS_TRY(ws_reader_status(&part));
    ws_write_byte(&names->payload, id);
    ws_write_sized(&names->payload, ws_writer_bytes(&names->part));
  }
  return ws_reader_status(&reader);
}

ws_status_t ws_split_edit_names(const ws_module_t *module, const ws_split_options_t *options,
                                uint32_t writer, uint32_t first_moved, ws_editor_t *editor) {
  const ws_section_t *section = ws_module_custom_section(module, "name");
  bool is_wanted = section && (options->keeps_names || options->keeps_module_name);
  names_t names = {.options = options, .writer = writer, .first_moved = first_moved};
  ws_status_t damage = is_wanted ? edit_parts(&names, section) : WS_OK;
  if (damage) {
    ws_notice(options->notices, "%s; the section is dropped", wasmscope_status_message(damage));
    wasmscope_status_destroy(damage);
    names.payload.size = 0;
  }
  ws_editor_drop_custom_section(editor, "name");
  if (names.payload.size > 0) {
    ws_editor_replace_custom_section(editor, section, ws_writer_bytes(&names.payload));
  }
  ws_status_t status =
      ws_status_first(ws_writer_status(&names.part), ws_writer_status(&names.payload));
  ws_writer_release(&names.part);
  ws_writer_release(&names.payload);
  return status;
}
