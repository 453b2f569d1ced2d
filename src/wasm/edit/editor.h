// Writes a changed copy of a module. Definitions are appended, and missing sections are created in
// their place. An added import moves the definitions of its kind, and all uses of them follow.
// Hints move with their instructions. Other custom sections that hold code offsets are dropped with
// one notice, and the rest survive.
//
// An editor remembers a failed allocation, and ws_editor_write reports it.
#ifndef WS_WASM_EDIT_EDITOR_H
#define WS_WASM_EDIT_EDITOR_H

#include "base/notices.h"
#include "base/writer.h"
#include "wasm/module.h"

// Value types, to be joined into a list: WS_I32 WS_I64.
#define WS_I32 "\x7f"
#define WS_I64 "\x7e"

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

uint32_t ws_editor_add_type(ws_editor_t *editor, const char *parameters, const char *results);
// Mutable, zero, and of type i32, i64 or v128. Gives the first one's index.
uint32_t ws_editor_add_globals(ws_editor_t *editor, ws_type_code_t type, uint32_t count);
uint32_t ws_editor_add_i32_global(ws_editor_t *editor, uint32_t value);  // Mutable.
uint32_t ws_editor_add_memory(ws_editor_t *editor, ws_limits_t limits);

// Starts a function with so many locals after its parameters, the i32 ones first, and gives the
// writer for its instructions. Only one can be unfinished at a time.
ws_writer_t *ws_editor_begin_function(ws_editor_t *editor, uint32_t i32_count, uint32_t i64_count);
// Both write the last `end`, add the function, and give its index. The first adds a type for it.
uint32_t ws_editor_end_function(ws_editor_t *editor, const char *parameters, const char *results);
uint32_t ws_editor_end_function_as(ws_editor_t *editor, uint32_t type);

// Appends the body, without its size, of the late function `number`. The first has the index
// `first`. Threads call it at the same time.
typedef void ws_late_writer_t(const void *context, uint32_t first, uint32_t number,
                              ws_writer_t *code);
// Adds functions of a few kilobytes that are made only as the module is written, so that they are
// never all held. Gives the first one's index. Call it at most once.
uint32_t ws_editor_add_late_functions(ws_editor_t *editor, uint32_t type, uint32_t count,
                                      ws_late_writer_t *write, const void *context);

// Adds the import of a function, a memory or a global, which must come before any added definition
// of its kind. The caller encodes its type in `*out_type`.
uint32_t ws_editor_add_import(ws_editor_t *editor, const char *from, const char *name,
                              ws_external_t kind, ws_writer_t **out_type);
// Imports mutable i64 globals named "0", "1" and so on. Gives the first one's index.
uint32_t ws_editor_import_globals(ws_editor_t *editor, const char *from, uint32_t count);

// Where one of the module's own indices is, with the imports that have been added so far.
uint32_t ws_editor_moved(const ws_editor_t *editor, ws_external_t kind, uint32_t index);
// Sends the module's every use of an imported function to `target`, a function of the same type.
void ws_editor_redirect_import(ws_editor_t *editor, uint32_t function, uint32_t target);
// Makes one of the module's exports, which is a function, give `target`. Call it at most once.
void ws_editor_redirect_export(ws_editor_t *editor, const ws_export_t *export, uint32_t target);

// Turns the memories that the module defines, and any added from now on, into imports of `from`, so
// that all keep their indices. Their names are "0", "1" and so on. Data for an added memory then
// goes to `data` instead: an address and a size in 4 bytes each, and the bytes.
void ws_editor_import_memories(ws_editor_t *editor, const char *from, ws_writer_t *data);
// Appends one such piece.
void ws_write_host_data(ws_writer_t *data, uint32_t address, ws_bytes_t bytes);

// A small active segment of a 32-bit memory. If the module has no room for another, an added start
// function stores the bytes.
void ws_editor_add_data(ws_editor_t *editor, uint32_t memory, uint32_t address, ws_bytes_t bytes);

// The name must be free.
void ws_editor_add_export(ws_editor_t *editor, const char *name, ws_external_t kind,
                          uint32_t index);
// Exports it as `wanted` if that is free, or else as the first free one of WANTED_1, WANTED_2...
enum { WS_EXPORT_NAME_SIZE = 48 };
WS_MUST_USE ws_status_t ws_editor_export_as_free_name(ws_editor_t *editor, const char *wanted,
                                                      ws_external_t kind, uint32_t index,
                                                      char out_name[WS_EXPORT_NAME_SIZE]);

// Any other entry but an import: counts it, and gives the writer to encode it in.
ws_writer_t *ws_editor_add_entry(ws_editor_t *editor, ws_section_id_t id);

// Gives the writer for a payload that replaces the module's own, and has as many entries. Added
// entries follow it. An empty payload removes the section. Not for the code section.
ws_writer_t *ws_editor_replace_section(ws_editor_t *editor, ws_section_id_t id);

// It goes at the end.
void ws_editor_add_custom_section(ws_editor_t *editor, const char *name, ws_bytes_t payload);

// Keeps the subsections of the name section that have their bit in `subsections`; the last bit
// stands for all higher ids too. Without this call, all stay but for labels, with a notice.
void ws_editor_keep_names(ws_editor_t *editor, uint32_t subsections);
// Names the last added function, if any function has a name. `name` must outlive the editor.
void ws_editor_name_last_function(ws_editor_t *editor, const char *name);

// Lists a feature, such as "multimemory", in the target_features section if there is one.
// `name` must outlive the editor.
void ws_editor_use_feature(ws_editor_t *editor, const char *name);

// Appends the new body of one of the module's own functions, without its size. The instructions
// that stay must go through ws_editor_copy_code, so that their indices and hints follow.
typedef ws_status_t ws_body_writer_t(void *context, uint32_t defined, ws_writer_t *code);

// Appends whole instructions of the module's own code. Threads may call it at the same time.
void ws_editor_copy_code(const ws_editor_t *editor, ws_bytes_t instructions, ws_writer_t *code);
// For a body writer that only adds a prefix: appends the locals, and gives what follows them.
ws_bytes_t ws_editor_copy_locals(const ws_editor_t *editor, uint32_t defined, ws_writer_t *code);
// Opens a block that takes over the function's label, so that code can follow every branch there.
void ws_emit_outer_block(const ws_module_t *module, uint32_t defined, ws_writer_t *code);

// Says that each new body will have one `if` that is hardly ever taken. The copy gets a branch hint
// for it, unless the module has hints of its own.
void ws_editor_expect_rare_ifs(ws_editor_t *editor);
void ws_editor_forget_rare_ifs(ws_editor_t *editor);
// For the body writer: that `if` comes next in `code`. Without the call above, it does nothing.
void ws_editor_mark_rare_if(const ws_editor_t *editor, uint32_t defined, const ws_writer_t *code);

// Says that threads may call the body writer at the same time.
void ws_editor_allow_threads(ws_editor_t *editor);
// Says that an outline has been made of the module, so that its code needs no second check.
void ws_editor_skip_code_check(ws_editor_t *editor);
// Says that the body writer looks at no instruction, so that the check can go on beside it.
void ws_editor_check_code_aside(ws_editor_t *editor);

// Sends the new module to an empty `file` that takes ws_output_write_at, as it is made, which saves
// holding it. The output of ws_editor_write, which must be empty, then stays so. Accepts NULL.
struct ws_output_t;
void ws_editor_write_to_file(ws_editor_t *editor, struct ws_output_t *file);

// Appends the new module. It fails if the old one uses an index that it does not define, which
// an addition could otherwise turn into a valid one.
WS_MUST_USE ws_status_t ws_editor_write(ws_editor_t *editor, ws_body_writer_t *write_body,
                                        void *context, ws_writer_t *output);

// The same, for changes that leave the module's own functions as they are.
WS_MUST_USE ws_status_t ws_editor_write_same_code(ws_editor_t *editor, ws_writer_t *output);

// Starts a custom section. Gives the position for ws_insert_size, which ends it.
static inline size_t ws_begin_custom_section(ws_writer_t *output, ws_bytes_t name) {
  ws_write_byte(output, WS_SECTION_CUSTOM);
  size_t start = output->size;
  ws_write_sized(output, name);
  return start;
}

#endif
