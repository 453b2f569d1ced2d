// The machine code of a compiled module or component, which Wasmtime keeps in memory as an ELF
// file. An image borrows those bytes, and does not trust them.
#ifndef WS_HOST_WASMTIME_CODE_IMAGE_H
#define WS_HOST_WASMTIME_CODE_IMAGE_H

#include "host/wasmtime/code/address_map.h"
#include "profile/profile.h"

typedef enum ws_code_kind_t {
  WS_CODE_FUNCTION,  // Defined by the module.
  WS_CODE_ENTRY,     // The trampoline through which the host calls in.
  WS_CODE_EXIT,  // The trampoline to all host functions of one signature, or to one of a component.
  WS_CODE_BUILTIN,   // The trampoline to one helper of the engine.
  WS_CODE_START_UP,  // Initialises an instance and calls its start function.
  WS_CODE_ADAPTER,   // Made by Wasmtime to carry a call from one component to another.
  WS_CODE_OTHER,
} ws_code_kind_t;

typedef struct ws_code_t {
  uint32_t start;  // In the text, within which it lies whole.
  uint32_t size;
  ws_code_kind_t kind;
  uint32_t index;    // Of a function, or of the one that an entry calls; otherwise WS_NONE.
  const char *name;  // Wasmtime's symbol; for a builtin, what follows "wasmtime_builtin_".
  uint32_t module;   // Its number in a component, and 0 outside one. WS_NONE if it is no module's.
  // By how much the address map's offsets exceed the module's own. WS_NONE if they say nothing.
  uint32_t module_start;
} ws_code_t;

typedef struct ws_image_t {
  ws_isa_t isa;
  bool is_component;
  ws_bytes_t version;  // Of Wasmtime, such as "25.0.0" or "48". Empty if unknown.
  ws_bytes_t text;
  ws_bytes_t metadata;  // In a private format, but with the names of imports and exports as text.
  ws_address_map_t address_map;
  WS_VECTOR(ws_code_t) codes;  // By address, with no overlap. None if there are no symbols.
} ws_image_t;

typedef WS_VECTOR(ws_address_row_t) ws_address_rows_t;

enum { WS_IMAGE_HEADER_SIZE = 64 };

// The size of the image that starts with these bytes, or 0 if none does.
uint32_t ws_image_size(ws_bytes_t header);

// Refuses Pulley's bytecode. An error leaves nothing to release.
WS_MUST_USE ws_status_t ws_image_read(ws_bytes_t elf, ws_image_t *out_image);
void ws_image_release(ws_image_t *image);

// The function or trampoline that holds `text_offset`, or NULL.
const ws_code_t *ws_image_code_at(const ws_image_t *image, uint64_t text_offset);

// Where the call that returns to `return_offset` went, or NULL if it was indirect.
const ws_code_t *ws_image_direct_callee(const ws_image_t *image, uint32_t return_offset);

// What the symbol of a function keeps of its name in the name section: the first 96 characters,
// with "?" for what is not visible ASCII. NULL if it has none.
const char *ws_code_function_name(const ws_code_t *function);

// The offset in the module of the instruction that `text_offset` in `code` came from, or WS_NONE.
uint32_t ws_image_offset_at(const ws_image_t *image, const ws_code_t *code, uint32_t text_offset);

// Replaces the contents of `rows`, from which the result borrows. The first row is at 0.
WS_MUST_USE ws_status_t ws_image_native_code(const ws_image_t *image, const ws_code_t *code,
                                             ws_address_rows_t *rows, ws_native_code_t *out_native);

#endif
