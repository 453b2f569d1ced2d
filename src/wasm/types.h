// The encodings of types, which sections and instructions share.
#ifndef WS_WASM_TYPES_H
#define WS_WASM_TYPES_H

#include "base/reader.h"
#include "base/writer.h"

typedef enum ws_type_code_t {
  WS_TYPE_INDEXED = 0,  // Not an encoding: a block or heap type that is given by its index.
  WS_TYPE_EMPTY = 0x40,
  WS_TYPE_ARRAY = 0x5e,
  WS_TYPE_STRUCT = 0x5f,
  WS_TYPE_FUNCTION = 0x60,
  WS_TYPE_REF_NULL = 0x63,
  WS_TYPE_REF = 0x64,
  WS_TYPE_V128 = 0x7b,
  WS_TYPE_F64 = 0x7c,
  WS_TYPE_F32 = 0x7d,
  WS_TYPE_I64 = 0x7e,
  WS_TYPE_I32 = 0x7f,
} ws_type_code_t;

// A value type or a block type. A short form such as funcref is read as (ref null func).
typedef struct ws_value_type_t {
  uint8_t code;    // A ws_type_code_t.
  uint8_t heap;    // Of a reference: an abstract heap type's encoding, or WS_TYPE_INDEXED.
  uint32_t index;  // Where `code` or `heap` is WS_TYPE_INDEXED.
} ws_value_type_t;

static inline bool ws_is_reference(ws_value_type_t type) {
  return type.code == WS_TYPE_REF || type.code == WS_TYPE_REF_NULL;
}

// A view of encoded items, already checked. Read them through a ws_reader_of(bytes, ...).
typedef struct ws_list_t {
  ws_bytes_t bytes;  // Without the count.
  uint32_t count;
} ws_list_t;

// A definition of the type section.
typedef struct ws_type_t {
  ws_type_code_t kind;     // Function, struct or array.
  bool passes_references;  // Whether it is a function that takes or gives one.
  ws_list_t parameters;    // Value types; empty unless it is a function.
  ws_list_t results;
} ws_type_t;

enum { WS_USUAL_PAGE_SIZE_LOG2 = 16 };

typedef struct ws_limits_t {
  uint64_t minimum;  // In pages, for a memory.
  uint64_t maximum;
  bool has_maximum;
  bool is_shared;
  bool is_64_bit;
  uint8_t page_size_log2;
} ws_limits_t;

static inline uint64_t ws_pages_for(uint64_t size, unsigned page_size_log2) {
  return (size + (UINT64_C(1) << page_size_log2) - 1) >> page_size_log2;
}

ws_value_type_t ws_read_value_type(ws_reader_t *reader);
ws_value_type_t ws_read_block_type(ws_reader_t *reader);
// Gives the reference to the heap type that it reads.
ws_value_type_t ws_read_heap_type(ws_reader_t *reader, bool is_nullable);
ws_list_t ws_read_value_types(ws_reader_t *reader);

// The start of an entry of the type section: gives how many definitions follow.
uint32_t ws_read_recursion_group(ws_reader_t *reader);
ws_type_t ws_read_type_definition(ws_reader_t *reader);

ws_limits_t ws_read_limits(ws_reader_t *reader);
void ws_write_limits(ws_writer_t *writer, ws_limits_t limits);
// The smallest memory of usual pages that holds `size` bytes. It cannot grow.
ws_limits_t ws_fixed_memory(uint64_t size);
ws_value_type_t ws_read_global_type(ws_reader_t *reader);

// What an abstract heap type is called ("func") and the nullable reference to it ("funcref").
typedef struct ws_heap_names_t {
  const char *heap;
  const char *reference;
} ws_heap_names_t;

// NULL if `code` is no abstract heap type.
const ws_heap_names_t *ws_heap_names(uint8_t code);

#endif
