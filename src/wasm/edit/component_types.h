// Appends types to a component, and imports of interfaces.
#ifndef WS_WASM_EDIT_COMPONENT_TYPES_H
#define WS_WASM_EDIT_COMPONENT_TYPES_H

#include "wasm/edit/component_append.h"

// The index of a type, or one of these.
typedef int64_t ws_wit_t;
enum { WS_WIT_U8 = -3, WS_WIT_U32 = -7, WS_WIT_U64 = -9, WS_WIT_STRING = -13, WS_WIT_NONE = -64 };

typedef enum ws_wit_form_t {
  WS_WIT_BORROW = 0x68,
  WS_WIT_OWN = 0x69,
  WS_WIT_OPTION = 0x6b,
  WS_WIT_ENUM = 0x6d,
  WS_WIT_FLAGS = 0x6e,
  WS_WIT_TUPLE = 0x6f,
  WS_WIT_LIST = 0x70,
  WS_WIT_VARIANT = 0x71,
  WS_WIT_RECORD = 0x72,
} ws_wit_form_t;

typedef struct ws_wit_field_t {
  const char *name;  // NULL in a tuple.
  ws_wit_t type;     // It has no meaning in an enum or in flags.
} ws_wit_field_t;

typedef struct ws_wit_fields_t {
  const ws_wit_field_t *items;
  size_t count;
} ws_wit_fields_t;

#define WS_WIT_FIELDS(...)                            \
  ((ws_wit_fields_t){(ws_wit_field_t[]){__VA_ARGS__}, \
                     sizeof((ws_wit_field_t[]){__VA_ARGS__}) / sizeof(ws_wit_field_t)})

// The type of a function without parameters that returns a list of bytes.
uint32_t ws_append_bytes_getter_type(ws_appender_t *appender);

// The type of an instance, while it is being written. Nothing else may be appended meanwhile.
typedef struct ws_interface_t {
  ws_appender_t *appender;
  size_t start;
  uint32_t declaration_count;
  uint32_t type_count;
} ws_interface_t;

ws_interface_t ws_begin_interface(ws_appender_t *appender);
// Ends it, and gives the index of the imported instance.
uint32_t ws_import_interface(ws_interface_t *interface, const char *name);

// For a borrow, an own, an option or a list.
ws_wit_t ws_wit_of(ws_interface_t *interface, ws_wit_form_t form, ws_wit_t type);
ws_wit_t ws_wit_result(ws_interface_t *interface, ws_wit_t ok, ws_wit_t error);
// For the other forms. Each but a tuple has a name, and is exported.
ws_wit_t ws_wit_compound(ws_interface_t *interface, ws_wit_form_t form, const char *name,
                         ws_wit_fields_t fields);
// Exports a new resource.
ws_wit_t ws_wit_resource(ws_interface_t *interface, const char *name);
// Exports the type with that index in the component.
ws_wit_t ws_wit_use(ws_interface_t *interface, const char *name, uint32_t type);
void ws_wit_function(ws_interface_t *interface, const char *name, ws_wit_fields_t parameters,
                     ws_wit_t result);

#endif
