// What the editor's own files share.
#ifndef WS_WASM_EDIT_STATE_H
#define WS_WASM_EDIT_STATE_H

#include "wasm/code_check.h"
#include "wasm/edit/editor.h"
#include "wasm/edit/hints.h"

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
  struct {  // Of ws_editor_import_memories.
    const char *from;
    uint32_t count;
    uint32_t next_index;
    ws_writer_t *data;
  } imported_memories;
  ws_hints_t hints;
  ws_writer_t stores;    // Instructions that stand in for data segments.
  bool code_is_checked;  // By the caller, or by what follows.
  ws_code_check_t code_check;
  bool writes_in_threads;
  bool failed;
};

// If there are stores, adds a start function that does them and then calls the former one.
void ws_add_storing_start(ws_editor_t *editor);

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

static inline size_t ws_uleb_size(uint64_t value) {
  size_t size = 1;
  for (; value >= 0x80; value >>= 7) size++;
  return size;
}

#endif
