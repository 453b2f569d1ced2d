// Writes a changed copy of a module. Definitions are appended, so every index keeps its meaning,
// and missing sections are created in their place. Hints move with their instructions. Other
// custom sections that hold code offsets are dropped with one notice, and the rest survive.
//
// An editor remembers a failed allocation, and ws_editor_write reports it.
#ifndef WS_WASM_EDIT_EDITOR_H
#define WS_WASM_EDIT_EDITOR_H

#include "base/notices.h"
#include "base/writer.h"
#include "wasm/module.h"

// What V8 and Wasmtime both accept. ws_editor_write fails rather than take a module past one.
enum {
  WS_DEFINITION_LIMIT = 1000000,  // Of types, of functions, of globals and of exports.
  WS_MEMORY_LIMIT = 100,
  WS_SEGMENT_LIMIT = 100000,
  WS_BODY_SIZE_LIMIT = 7654321,
  WS_LOCAL_LIMIT = 50000,
};

typedef struct ws_editor_t ws_editor_t;

// `module` must outlive the editor. Refuses a relocatable object.
WS_MUST_USE ws_status_t ws_editor_create(const ws_module_t *module, ws_notices_t notices,
                                         ws_editor_t **out_editor);
void ws_editor_destroy(ws_editor_t *editor);

// Each of these copies its arguments and gives the new index.

// The lists are encoded value types of one byte each.
uint32_t ws_editor_add_type(ws_editor_t *editor, ws_bytes_t parameters, ws_bytes_t results);
// `body` holds the locals and the instructions, with the last `end`.
uint32_t ws_editor_add_function(ws_editor_t *editor, uint32_t type, const ws_writer_t *body);
// Mutable, zero, and of type i32, i64 or v128. Gives the first one's index.
uint32_t ws_editor_add_globals(ws_editor_t *editor, ws_type_code_t type, uint32_t count);
uint32_t ws_editor_add_i32_global(ws_editor_t *editor, uint32_t value);  // Mutable.
uint32_t ws_editor_add_memory(ws_editor_t *editor, ws_limits_t limits);

// Turns the memories that the module defines, and any added from now on, into imports of `from`, so
// that all keep their indices. Their names are "0", "1" and so on. Data for an added memory then
// goes to `data` instead: an address and a size in 4 bytes each, and the bytes.
void ws_editor_import_memories(ws_editor_t *editor, const char *from, ws_writer_t *data);
// Adds an import's module, its name and its kind, and gives the writer for its type.
ws_writer_t *ws_editor_add_numbered_import(ws_editor_t *editor, const char *from, uint32_t number,
                                           ws_external_t kind);

// A small active segment of a 32-bit memory. If the module has no room for another, an added start
// function stores the bytes.
void ws_editor_add_data(ws_editor_t *editor, uint32_t memory, uint32_t address, ws_bytes_t bytes);

// The name must be free.
void ws_editor_add_export(ws_editor_t *editor, const char *name, ws_external_t kind,
                          uint32_t index);

// Any other entry: counts it, and gives the writer to encode it in. An import shifts the indices
// of its kind, and renumbering them is up to the caller.
ws_writer_t *ws_editor_add_entry(ws_editor_t *editor, ws_section_id_t id);

// Puts a copy of `payload` in place of the module's own, which has as many entries. Added entries
// follow it. An empty payload removes the section. Not for the code section.
void ws_editor_replace_section(ws_editor_t *editor, ws_section_id_t id, ws_bytes_t payload);

// It goes at the end.
void ws_editor_add_custom_section(ws_editor_t *editor, const char *name, ws_bytes_t payload);
// Drops the module's own sections of this name, with no notice. `name` must outlive the editor.
void ws_editor_drop_custom_section(ws_editor_t *editor, const char *name);
// Puts a copy of `payload` in place of one of the module's custom sections. Call it at most once.
void ws_editor_replace_custom_section(ws_editor_t *editor, const ws_section_t *section,
                                      ws_bytes_t payload);

// Lists a feature, such as "multimemory", in the target_features section if there is one.
// `name` must outlive the editor.
void ws_editor_use_feature(ws_editor_t *editor, const char *name);

// Says that added imports raise the indices of the module's own functions, for the sake of hints.
void ws_editor_move_functions(ws_editor_t *editor, uint32_t added_import_count);

// Appends the new body of one of the module's own functions, without its size. For hints to follow,
// the instructions that stay must go from the module's bytes straight to `code`, by ws_write_bytes.
typedef ws_status_t ws_body_writer_t(void *context, uint32_t defined, ws_writer_t *code);

// Says that threads may call the body writer at the same time.
void ws_editor_allow_threads(ws_editor_t *editor);
// Says that an outline has been made of the module, so that its code needs no second check.
void ws_editor_skip_code_check(ws_editor_t *editor);
// Says that the body writer looks at no instruction, so that the check can go on beside it.
void ws_editor_check_code_aside(ws_editor_t *editor);

// Appends the new module. It fails if the old one uses an index that it does not define, which
// an addition could otherwise turn into a valid one.
WS_MUST_USE ws_status_t ws_editor_write(ws_editor_t *editor, ws_body_writer_t *write_body,
                                        void *context, ws_writer_t *output);

// For a body writer that only adds a prefix: appends the locals, and gives what follows them.
WS_MUST_USE ws_status_t ws_copy_locals(const ws_module_t *module, uint32_t defined,
                                       ws_writer_t *code, ws_bytes_t *out_instructions);

// `wanted` if the module does not export it, or else the first free one of WANTED_1, WANTED_2...
WS_MUST_USE ws_status_t ws_free_export_name(const ws_module_t *module, const char *wanted,
                                            char *out_name, size_t name_size);

#endif
