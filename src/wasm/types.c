#include "wasm/types.h"

enum {
  RECURSION_GROUP = 0x4e,
  FINAL_SUBTYPE = 0x4f,
  OPEN_SUBTYPE = 0x50,
  FIRST_HEAP_TYPE = 0x69,
  PACKED_I16 = 0x77,
  PACKED_I8 = 0x78,
};

enum {
  LIMITS_MAXIMUM = 1,
  LIMITS_SHARED = 2,
  LIMITS_64_BIT = 4,
  LIMITS_PAGE_SIZE = 8,
};

const ws_heap_names_t *ws_heap_names(uint8_t code) {
  static const ws_heap_names_t names[] = {
      {"exn", "exnref"},         {"array", "arrayref"},
      {"struct", "structref"},   {"i31", "i31ref"},
      {"eq", "eqref"},           {"any", "anyref"},
      {"extern", "externref"},   {"func", "funcref"},
      {"none", "nullref"},       {"noextern", "nullexternref"},
      {"nofunc", "nullfuncref"}, {"noexn", "nullexnref"},
  };
  size_t position = (size_t)code - FIRST_HEAP_TYPE;
  return position < WS_COUNT_OF(names) ? &names[position] : NULL;
}

static bool skip_if(ws_reader_t *reader, uint8_t byte) {
  if (ws_reader_remaining(reader) == 0 || *reader->at != byte) return false;
  reader->at++;
  return true;
}

static void reject_last_byte(ws_reader_t *reader, const char *cause) {
  ws_reader_fail_at(reader, ws_reader_offset(reader) - 1, cause);
}

// Types share an encoding with indices: they are the negative numbers that take one byte.
static bool index_follows(const ws_reader_t *reader) {
  return ws_reader_remaining(reader) > 0 && (*reader->at & 0xc0) != 0x40;
}

static uint32_t read_signed_index(ws_reader_t *reader) {
  size_t offset = ws_reader_offset(reader);
  int64_t index = ws_read_sleb(reader, 33);
  if (index >= 0) return (uint32_t)index;
  ws_reader_fail_at(reader, offset, "negative type index");
  return 0;
}

ws_value_type_t ws_read_heap_type(ws_reader_t *reader, bool is_nullable) {
  ws_value_type_t type = {.code = is_nullable ? WS_TYPE_REF_NULL : WS_TYPE_REF};
  if (index_follows(reader)) {
    type.index = read_signed_index(reader);
  } else {
    type.heap = ws_read_byte(reader);
    if (!ws_heap_names(type.heap)) reject_last_byte(reader, "unknown heap type");
  }
  return type;
}

ws_value_type_t ws_read_value_type(ws_reader_t *reader) {
  uint8_t code = ws_read_byte(reader);
  if (code >= WS_TYPE_V128 && code <= WS_TYPE_I32) return (ws_value_type_t){.code = code};
  if (code == WS_TYPE_REF || code == WS_TYPE_REF_NULL) {
    return ws_read_heap_type(reader, code == WS_TYPE_REF_NULL);
  }
  if (!ws_heap_names(code)) reject_last_byte(reader, "unknown value type");
  return (ws_value_type_t){.code = WS_TYPE_REF_NULL, .heap = code};
}

ws_value_type_t ws_read_block_type(ws_reader_t *reader) {
  if (skip_if(reader, WS_TYPE_EMPTY)) return (ws_value_type_t){.code = WS_TYPE_EMPTY};
  if (!index_follows(reader)) return ws_read_value_type(reader);
  return (ws_value_type_t){.code = WS_TYPE_INDEXED, .index = read_signed_index(reader)};
}

ws_list_t ws_read_value_types(ws_reader_t *reader) {
  uint32_t count = ws_read_count(reader, 1);
  const uint8_t *first = reader->at;
  for (uint32_t i = 0; i < count && !reader->error; i++) ws_read_value_type(reader);
  return (ws_list_t){ws_reader_since(reader, first), count};
}

static void skip_mutability(ws_reader_t *reader) {
  if (ws_read_byte(reader) > 1) reject_last_byte(reader, "unknown mutability");
}

static void skip_fields(ws_reader_t *reader, uint32_t count) {
  for (uint32_t i = 0; i < count && !reader->error; i++) {
    if (!skip_if(reader, PACKED_I8) && !skip_if(reader, PACKED_I16)) ws_read_value_type(reader);
    skip_mutability(reader);
  }
}

static bool has_reference(ws_list_t types) {
  ws_reader_t reader = ws_reader_of(types.bytes, 0, NULL);
  for (uint32_t i = 0; i < types.count; i++) {
    if (ws_is_reference(ws_read_value_type(&reader))) return true;
  }
  return false;
}

uint32_t ws_read_recursion_group(ws_reader_t *reader) {
  return skip_if(reader, RECURSION_GROUP) ? ws_read_count(reader, 2) : 1;
}

ws_type_t ws_read_type_definition(ws_reader_t *reader) {
  if (skip_if(reader, OPEN_SUBTYPE) || skip_if(reader, FINAL_SUBTYPE)) {
    for (uint32_t parents = ws_read_count(reader, 1); parents > 0; parents--) ws_read_u32(reader);
  }
  ws_type_t type = {.kind = (ws_type_code_t)ws_read_byte(reader)};
  switch (type.kind) {
    case WS_TYPE_FUNCTION:
      type.parameters = ws_read_value_types(reader);
      type.results = ws_read_value_types(reader);
      type.passes_references = has_reference(type.parameters) || has_reference(type.results);
      break;
    case WS_TYPE_STRUCT:
      skip_fields(reader, ws_read_count(reader, 2));
      break;
    case WS_TYPE_ARRAY:
      skip_fields(reader, 1);
      break;
    default:
      reject_last_byte(reader, "unknown kind of type");
  }
  return type;
}

ws_limits_t ws_read_limits(ws_reader_t *reader) {
  uint8_t flags = ws_read_byte(reader);
  if (flags >= 2 * LIMITS_PAGE_SIZE) reject_last_byte(reader, "unknown kind of limits");
  ws_limits_t limits = {.has_maximum = flags & LIMITS_MAXIMUM,
                        .is_shared = flags & LIMITS_SHARED,
                        .is_64_bit = flags & LIMITS_64_BIT,
                        .page_size_log2 = WS_USUAL_PAGE_SIZE_LOG2};
  limits.minimum = ws_read_u64(reader);
  if (limits.has_maximum) limits.maximum = ws_read_u64(reader);
  if (flags & LIMITS_PAGE_SIZE) {
    uint32_t log2 = ws_read_u32(reader);
    if (log2 > WS_USUAL_PAGE_SIZE_LOG2) reject_last_byte(reader, "page size over 64 KiB");
    limits.page_size_log2 = (uint8_t)log2;
  }
  return limits;
}

void ws_write_limits(ws_writer_t *writer, ws_limits_t limits) {
  bool has_page_size = limits.page_size_log2 != WS_USUAL_PAGE_SIZE_LOG2;
  ws_write_byte(writer,
                (uint8_t)(limits.has_maximum * LIMITS_MAXIMUM | limits.is_shared * LIMITS_SHARED |
                          limits.is_64_bit * LIMITS_64_BIT | has_page_size * LIMITS_PAGE_SIZE));
  ws_write_uleb(writer, limits.minimum);
  if (limits.has_maximum) ws_write_uleb(writer, limits.maximum);
  if (has_page_size) ws_write_uleb(writer, limits.page_size_log2);
}

ws_limits_t ws_fixed_memory(uint64_t size) {
  uint64_t pages = ws_pages_for(size, WS_USUAL_PAGE_SIZE_LOG2);
  return (ws_limits_t){.minimum = pages,
                       .maximum = pages,
                       .has_maximum = true,
                       .page_size_log2 = WS_USUAL_PAGE_SIZE_LOG2};
}

ws_value_type_t ws_read_global_type(ws_reader_t *reader) {
  ws_value_type_t type = ws_read_value_type(reader);
  skip_mutability(reader);
  return type;
}
