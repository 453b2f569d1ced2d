// The structure of a core module, as views into its bytes. Offsets count from the start of the
// file. Function indices count imports first. Reading checks structure, and that every index kept
// here is in range. It does not look inside bodies, tables, globals or segments.
#ifndef WS_WASM_MODULE_H
#define WS_WASM_MODULE_H

#include "base/bytes.h"
#include "base/vector.h"
#include "wasm/types.h"

// Offsets fit in 32 bits, with WS_NONE to spare.
#define WS_MODULE_SIZE_LIMIT ((size_t)WS_NONE - 1)

typedef enum ws_section_id_t {
  WS_SECTION_CUSTOM,
  WS_SECTION_TYPE,
  WS_SECTION_IMPORT,
  WS_SECTION_FUNCTION,
  WS_SECTION_TABLE,
  WS_SECTION_MEMORY,
  WS_SECTION_GLOBAL,
  WS_SECTION_EXPORT,
  WS_SECTION_START,
  WS_SECTION_ELEMENT,
  WS_SECTION_CODE,
  WS_SECTION_DATA,
  WS_SECTION_DATA_COUNT,
  WS_SECTION_TAG,
} ws_section_id_t;

// Of the name section.
typedef enum ws_subsection_id_t {
  WS_SUBSECTION_MODULE,
  WS_SUBSECTION_FUNCTIONS,
  WS_SUBSECTION_LOCALS,
  WS_SUBSECTION_LABELS,
  WS_SUBSECTION_TYPES,
  WS_SUBSECTION_MEMORIES = 6,
  WS_SUBSECTION_GLOBALS,
} ws_subsection_id_t;

typedef enum ws_external_t {
  WS_EXTERNAL_FUNCTION,
  WS_EXTERNAL_TABLE,
  WS_EXTERNAL_MEMORY,
  WS_EXTERNAL_GLOBAL,
  WS_EXTERNAL_TAG,
} ws_external_t;

typedef struct ws_section_t {
  ws_section_id_t id;
  uint32_t start;      // Of the id byte.
  uint32_t offset;     // Of the payload.
  ws_bytes_t name;     // Custom sections only.
  ws_bytes_t payload;  // What follows the size, or a custom section's name.
} ws_section_t;

typedef struct ws_import_t {
  ws_bytes_t module;
  ws_bytes_t name;
  ws_external_t kind;
  uint32_t index;   // In the index space of its kind.
  ws_bytes_t type;  // As encoded, and already checked.
} ws_import_t;

typedef struct ws_export_t {
  ws_bytes_t name;
  ws_external_t kind;
  uint32_t index;
} ws_export_t;

// What follows a body's size: its locals, then its instructions.
typedef struct ws_body_t {
  uint32_t offset;
  uint32_t size;
} ws_body_t;

typedef struct ws_memory_t {
  ws_limits_t limits;
  bool is_imported;
} ws_memory_t;

// Types, functions, memories and the counts cover whole index spaces, imports included.
typedef struct ws_module_t {
  ws_bytes_t bytes;
  WS_VECTOR(ws_section_t) sections;
  WS_VECTOR(ws_import_t) imports;
  WS_VECTOR(uint32_t) function_imports;  // Where each imported function is in `imports`.
  WS_VECTOR(ws_export_t) exports;
  WS_VECTOR(ws_body_t) bodies;
  WS_VECTOR(ws_type_t) types;
  WS_VECTOR(uint32_t) function_types;
  WS_VECTOR(ws_memory_t) memories;
  uint32_t table_count;
  uint32_t global_count;
  uint32_t tag_count;
  uint32_t imported_function_count;
  uint32_t start_function;  // Or WS_NONE.
  uint32_t code_offset;     // Of the code section's payload, where DWARF addresses start; or 0.
} ws_module_t;

// `bytes` must outlive the module. An error names the section and offset, but no file, and leaves
// nothing to release. A component is refused as one.
WS_MUST_USE ws_status_t ws_module_read(ws_bytes_t bytes, ws_module_t *out_module);
void ws_module_release(ws_module_t *module);

// Each of these gives the first match, or NULL.
const ws_section_t *ws_module_section(const ws_module_t *module, ws_section_id_t id);
const ws_section_t *ws_module_custom_section(const ws_module_t *module, const char *name);
const ws_export_t *ws_module_export(const ws_module_t *module, const char *name);
const ws_import_t *ws_module_function_import(const ws_module_t *module, uint32_t function);
const ws_body_t *ws_module_body(const ws_module_t *module, uint32_t function);

// These two are for a function that the module has, and for one of its bodies.
static inline const ws_type_t *ws_module_function_type(const ws_module_t *module,
                                                       uint32_t function) {
  return &module->types.items[module->function_types.items[function]];
}
static inline ws_bytes_t ws_module_code(const ws_module_t *module, ws_body_t body) {
  return (ws_bytes_t){module->bytes.data + body.offset, body.size};
}

// Reads the payload. A section that the module lacks reads as one with no entries.
ws_reader_t ws_module_section_reader(const ws_module_t *module, ws_section_id_t id);
// ws_hash of the code section's payload, which stripping leaves as it is.
uint64_t ws_module_code_hash(const ws_module_t *module);

// Reads a part of the name section, which is empty if the module lacks it.
ws_reader_t ws_module_names(const ws_module_t *module, ws_subsection_id_t id);
// What the name section calls the module. Empty if it does not.
ws_bytes_t ws_module_name(const ws_module_t *module);

// The function whose body holds `offset`, or WS_NONE.
uint32_t ws_module_function_at(const ws_module_t *module, uint32_t offset);

#endif
