// What the editor's own files share.
#ifndef WS_WASM_EDIT_STATE_H
#define WS_WASM_EDIT_STATE_H

#include "base/os/parallel.h"
#include "wasm/edit/editor.h"
#include "wasm/edit/hints.h"
#include "wasm/opcodes.h"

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
  ws_writer_t function;                             // The one that is being added.
  struct {                                          // Of ws_editor_add_late_functions.
    ws_late_writer_t *write;
    const void *context;
    uint32_t first;
    uint32_t count;
    size_t position;  // In the added code.
  } late;
  // For each ws_external_t: the module's own imports, and the added ones that follow them.
  uint32_t own_imports[WS_EXTERNAL_TAG + 1];
  uint32_t added_imports[WS_EXTERNAL_TAG + 1];
  uint32_t renumbered_kinds;           // A bit for each ws_external_t whose uses change.
  WS_VECTOR(uint32_t) import_targets;  // For each imported function. 0 if it is not redirected.
  bool renumbered_opcodes[WS_OPCODE_LIMIT];  // Set by ws_renumber_sections.
  const ws_export_t *redirected_export;
  uint32_t export_target;
  bool chooses_names;
  uint32_t kept_names;
  const char *last_function_name;
  WS_VECTOR(const char *) features;
  struct {  // Of ws_editor_import_memories.
    const char *from;
    uint32_t count;
    ws_writer_t *data;
  } imported_memories;
  ws_hints_t hints;
  WS_VECTOR(uint32_t) rare_ifs;  // Its offset in each new body, if they get hints.
  ws_writer_t stores;            // Instructions that stand in for data segments.
  bool code_is_checked;          // By the caller, or by what follows.
  ws_aside_t checker;
  ws_aside_t section_checker;  // Go's linker makes 100,000 data segments.
  struct ws_output_t *file;    // Of ws_editor_write_to_file.
  bool writes_in_threads;
  bool failed;
};

static inline uint32_t ws_last_function(const ws_editor_t *editor) {
  return (uint32_t)editor->module->function_types.count +
         editor->added_imports[WS_EXTERNAL_FUNCTION] +
         editor->sections[WS_SECTION_FUNCTION].added_count - 1;
}

// The module's own, or what has replaced it; without added entries.
static inline ws_bytes_t ws_current_payload(const ws_editor_t *editor, ws_section_id_t id) {
  if (editor->sections[id].is_replaced) return ws_writer_bytes(&editor->sections[id].replacement);
  const ws_section_t *own = ws_module_section(editor->module, id);
  return own ? own->payload : (ws_bytes_t){0};
}

// If there are stores, adds a start function that does them and then calls the former one.
void ws_add_storing_start(ws_editor_t *editor);

// Replaces the sections that use indices which have moved. They must have been checked.
void ws_renumber_sections(ws_editor_t *editor);

// Appends the new payload of a name section. False if the copy is to lack the section.
bool ws_write_names(const ws_editor_t *editor, const ws_section_t *section, ws_writer_t *output);
bool ws_has_label_names(const ws_section_t *section);

// Appends one of the module's custom sections as the new module should have it, if at all.
void ws_write_own_custom_section(const ws_editor_t *editor, const ws_section_t *section,
                                 ws_writer_t *output);

// Appends the section of hints for the rare `if`s, if any. Its size does not depend on their
// offsets.
void ws_write_rare_ifs(const ws_editor_t *editor, ws_writer_t *output);

// One notice for all that the function above leaves out because code has moved.
void ws_announce_dropped_sections(const ws_editor_t *editor);

#endif
