// Carries branch hints and other code metadata over to the new code. It learns where instructions
// went by watching a body writer copy them, so the writer need not know of it.
#ifndef WS_WASM_EDIT_HINTS_H
#define WS_WASM_EDIT_HINTS_H

#include "wasm/edit/editor.h"

typedef struct ws_hint_t {
  uint32_t function;
  uint32_t place;  // Its offset in the original module.
  // From the new body's start. 0 for the whole function, WS_NONE until the instruction is copied.
  uint32_t new_offset;
  ws_bytes_t value;
} ws_hint_t;

typedef struct ws_hint_section_t {
  const ws_section_t *section;
  WS_VECTOR(ws_hint_t) hints;  // By place.
  size_t position;             // Where in the output it belongs.
} ws_hint_section_t;

typedef WS_VECTOR(ws_hint_section_t) ws_hints_t;

// Takes the sections whose meaning is known. Others may hold offsets or indices in their values.
WS_MUST_USE ws_status_t ws_hints_read(const ws_module_t *module, ws_hints_t *inout_hints);
void ws_hints_release(ws_hints_t *hints);

// NULL unless `section` was taken.
ws_hint_section_t *ws_hints_find(const ws_hints_t *hints, const ws_section_t *section);

// Calls `write_body` with the empty `code`, and moves that function's hints. Threads may share it.
WS_MUST_USE ws_status_t ws_hints_follow(const ws_hints_t *hints, const ws_module_t *module,
                                        ws_body_writer_t *write_body, void *context,
                                        uint32_t defined, ws_writer_t *code);

// Puts each section at its position, which was passed before the code was written.
WS_MUST_USE ws_status_t ws_hints_insert(const ws_hints_t *hints, const ws_editor_t *editor,
                                        ws_writer_t *output);

#endif
