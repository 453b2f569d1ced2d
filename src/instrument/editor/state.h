// What the editor's own files share.
#ifndef WS_INSTRUMENT_EDITOR_STATE_H
#define WS_INSTRUMENT_EDITOR_STATE_H

#include "instrument/editor/editor.h"

enum { WS_SECTION_ID_COUNT = WS_SECTION_TAG + 1 };

typedef struct ws_section_edit_t {
  ws_writer_t added;
  uint32_t added_count;
  bool is_replaced;
  ws_writer_t replacement;
} ws_section_edit_t;

struct ws_editor_t {
  const ws_module_t *module;
  ws_notices_t notices;
  ws_section_edit_t sections[WS_SECTION_ID_COUNT];  // Added custom sections are kept whole.
  const ws_section_t *replaced_custom_section;
  WS_VECTOR(const char *) dropped_names;
  WS_VECTOR(const char *) features;
  bool failed;
};

// Appends one of the module's custom sections as the new module should have it, if at all.
void ws_write_own_custom_section(const ws_editor_t *editor, const ws_section_t *section,
                                 ws_writer_t *output);

// One notice for all that the function above leaves out because code has moved.
void ws_announce_dropped_sections(const ws_editor_t *editor);

void ws_write_custom_section(ws_writer_t *output, ws_bytes_t name, ws_bytes_t payload);

// The whole of a section, from its id on.
static inline ws_bytes_t ws_section_bytes(const ws_module_t *module, const ws_section_t *section) {
  return (ws_bytes_t){module->bytes.data + section->start,
                      section->offset - section->start + section->payload.size};
}

static inline ws_reader_t ws_reader_of_body(const ws_module_t *module, uint32_t defined) {
  ws_body_t body = module->bodies.items[defined];
  return ws_reader_of((ws_bytes_t){module->bytes.data + body.offset, body.size}, body.offset, NULL);
}

static inline uint32_t ws_own_entry_count(const ws_module_t *module, ws_section_id_t id) {
  const ws_section_t *section = ws_module_section(module, id);
  if (!section) return 0;
  ws_reader_t reader = ws_reader_of(section->payload, 0, NULL);
  return ws_read_u32(&reader);
}

static inline size_t ws_uleb_size(uint64_t value) {
  size_t size = 1;
  for (; value >= 0x80; value >>= 7) size++;
  return size;
}

#endif
