// The machine code of a compiled module or component: Wasmtime keeps it as an ELF image in memory.
// An image borrows from its module and never changes, so threads may share it.
#ifndef WS_HOST_WASMTIME_IMAGE_H
#define WS_HOST_WASMTIME_IMAGE_H

#include <wasmtime.h>

#include "host/wasmtime/program.h"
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
  uintptr_t address;
  uint32_t size;
  ws_code_kind_t kind;
  uint32_t index;    // Of a function, or of the one that an entry calls; otherwise WS_NONE.
  const char *name;  // Wasmtime's symbol; for a builtin, what follows "wasmtime_builtin_".
  uint32_t module;   // Its number in a component, and 0 outside one. WS_NONE if it is no module's.
  uint32_t module_start;  // In the file, from which the address map counts.
} ws_code_t;

typedef struct ws_image_t {
  ws_isa_t isa;
  ws_bytes_t text;
  ws_bytes_t address_map;
  WS_VECTOR(ws_code_t) codes;  // By address.
} ws_image_t;

typedef WS_VECTOR(ws_address_row_t) ws_address_rows_t;

// Refuses the image of another major version than that of the headers, and Pulley's bytecode.
// An error leaves nothing to release.
WS_MUST_USE ws_status_t ws_image_read(const wasmtime_module_t *module, ws_image_t *out_image);
// `elf` is the image of the program's component.
WS_MUST_USE ws_status_t ws_image_read_component(ws_bytes_t elf, const ws_program_t *program,
                                                ws_image_t *out_image);
void ws_image_release(ws_image_t *image);

// The function or trampoline that holds `address`, or NULL.
const ws_code_t *ws_image_code_at(const ws_image_t *image, uintptr_t address);

// The offset in the module of the instruction that `address` in `code` came from, or WS_NONE.
uint32_t ws_image_offset_at(const ws_image_t *image, const ws_code_t *code, uintptr_t address);

// Replaces the contents of `rows`, from which the result borrows. The first row is at 0.
WS_MUST_USE ws_status_t ws_image_native_code(const ws_image_t *image, const ws_code_t *code,
                                             ws_address_rows_t *rows, ws_native_code_t *out_native);

#endif
