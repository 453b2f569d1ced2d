// Edits the name section: leaves out subsections, follows moved indices, and names a new function.
#include "wasm/edit/state.h"

void ws_editor_keep_names(ws_editor_t *editor, uint32_t subsections) {
  editor->chooses_names = true;
  editor->kept_names = subsections;
}

void ws_editor_name_last_function(ws_editor_t *editor, const char *name) {
  editor->last_function_name = name;
}

bool ws_has_label_names(const ws_section_t *section) {
  for (ws_reader_t reader = ws_reader_of(section->payload, 0, NULL);
       ws_reader_remaining(&reader);) {
    uint8_t id = ws_read_byte(&reader);
    ws_read_sized(&reader);
    if (id == WS_SUBSECTION_LABELS && !reader.error) return true;
  }
  return false;
}

// What a subsection's entries are indexed by. Tables never move, so that kind stands for the rest.
static ws_external_t kind_named_in(uint8_t id) {
  if (id >= WS_SUBSECTION_FUNCTIONS && id <= WS_SUBSECTION_LABELS) return WS_EXTERNAL_FUNCTION;
  if (id == WS_SUBSECTION_MEMORIES) return WS_EXTERNAL_MEMORY;
  return id == WS_SUBSECTION_GLOBALS ? WS_EXTERNAL_GLOBAL : WS_EXTERNAL_TABLE;
}

// A name stays with its function, even where the uses of that are redirected.
static void write_subsection(const ws_editor_t *editor, uint8_t id, ws_reader_t *reader,
                             ws_writer_t *output) {
  ws_external_t kind = kind_named_in(id);
  const char *added = id == WS_SUBSECTION_FUNCTIONS ? editor->last_function_name : NULL;
  if (!added && editor->added_imports[kind] == 0) {
    ws_write_sized(output, ws_reader_rest(reader));
    return;
  }
  bool has_inner_lists = id == WS_SUBSECTION_LOCALS || id == WS_SUBSECTION_LABELS;
  size_t start = output->size;
  uint32_t left = ws_read_count(reader, 2);
  for (ws_write_uleb(output, (uint64_t)left + (added != NULL)); left > 0; left--) {
    ws_write_uleb(output, ws_editor_moved(editor, kind, ws_read_u32(reader)));
    const uint8_t *names = reader->at;
    for (uint32_t inner = has_inner_lists ? ws_read_count(reader, 2) : 1; inner > 0; inner--) {
      if (has_inner_lists) ws_read_u32(reader);
      ws_read_sized(reader);
    }
    ws_write_bytes(output, ws_reader_since(reader, names));
  }
  if (added) {
    ws_write_uleb(output, ws_last_function(editor));
    ws_write_sized(output, ws_bytes_of(added));
  }
  ws_insert_size(output, start);
}

bool ws_write_names(const ws_editor_t *editor, const ws_section_t *section, ws_writer_t *output) {
  enum { LAST_BIT = 31 };
  if (!editor->kept_names) return false;
  bool only_drops_labels = !editor->chooses_names && !editor->renumbered_kinds;
  size_t start = output->size;
  ws_reader_t reader = ws_reader_of(section->payload, section->offset, NULL);
  while (ws_reader_remaining(&reader) > 0) {
    ws_bytes_t rest = ws_reader_rest(&reader);
    uint8_t id = ws_read_byte(&reader);
    ws_reader_t part = ws_read_part(&reader, ws_read_u32(&reader), NULL);
    if (part.error && only_drops_labels) {
      ws_write_bytes(output, rest);
      return true;
    }
    if (editor->kept_names >> (id < LAST_BIT ? id : LAST_BIT) & 1) {
      ws_write_byte(output, id);
      write_subsection(editor, id, &part, output);
    }
    if (!part.error) continue;
    ws_notice(editor->notices, "the name section is damaged (offset 0x%zx: %s), so it is dropped",
              part.error_offset, part.error);
    return false;
  }
  return output->size > start || !editor->chooses_names;
}
