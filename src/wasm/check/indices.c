#include "wasm/check/indices.h"
#include "wasm/entries.h"

static const char *const undefined[WS_INDEX_SPACE_COUNT] = {
    [WS_INDEX_TYPE] = "no type has this index",
    [WS_INDEX_FUNCTION] = "no function has this index",
    [WS_INDEX_GLOBAL] = "no global has this index",
    [WS_INDEX_MEMORY] = "no memory has this index",
    [WS_INDEX_SEGMENT] = "no data segment has this index",
    [WS_INDEX_LOCAL] = "no local has this index",
};

// What `index` and `second` refer to, where the kind of immediate does not say it.
static const uint8_t operand_spaces[WS_OPCODE_LIMIT][2] = {
    [WS_OP_CALL] = {WS_INDEX_FUNCTION},
    [WS_OP_RETURN_CALL] = {WS_INDEX_FUNCTION},
    [WS_OP_REF_FUNC] = {WS_INDEX_FUNCTION},
    [WS_OP_CALL_INDIRECT] = {WS_INDEX_TYPE},
    [WS_OP_RETURN_CALL_INDIRECT] = {WS_INDEX_TYPE},
    [WS_OP_CALL_REF] = {WS_INDEX_TYPE},
    [WS_OP_RETURN_CALL_REF] = {WS_INDEX_TYPE},
    [WS_OP_LOCAL_GET] = {WS_INDEX_LOCAL},
    [WS_OP_LOCAL_SET] = {WS_INDEX_LOCAL},
    [WS_OP_LOCAL_TEE] = {WS_INDEX_LOCAL},
    [WS_OP_GLOBAL_GET] = {WS_INDEX_GLOBAL},
    [WS_OP_GLOBAL_SET] = {WS_INDEX_GLOBAL},
    [WS_OP_MEMORY_SIZE] = {WS_INDEX_MEMORY},
    [WS_OP_MEMORY_GROW] = {WS_INDEX_MEMORY},
    [WS_OP_MEMORY_FILL] = {WS_INDEX_MEMORY},
    [WS_OP_MEMORY_COPY] = {WS_INDEX_MEMORY, WS_INDEX_MEMORY},
    [WS_OP_MEMORY_INIT] = {WS_INDEX_SEGMENT, WS_INDEX_MEMORY},
    [WS_OP_DATA_DROP] = {WS_INDEX_SEGMENT},
    // Only function types are added, so the struct or array type of these stays invalid by itself.
    [WS_OP_ARRAY_NEW_DATA] = {WS_INDEX_UNCHECKED, WS_INDEX_SEGMENT},
    [WS_OP_ARRAY_INIT_DATA] = {WS_INDEX_UNCHECKED, WS_INDEX_SEGMENT},
};

typedef struct checker_t {
  ws_reader_t *reader;
  const uint64_t *sizes;  // Of each space.
  size_t offset;          // Of the instruction or entry, for an error.
} checker_t;

static void check_index(checker_t *checker, ws_index_space_t space, uint32_t index) {
  if (index >= checker->sizes[space]) {
    ws_reader_fail_at(checker->reader, checker->offset, undefined[space]);
  }
}

static void check_type(checker_t *checker, ws_value_type_t type) {
  if (type.code == WS_TYPE_INDEXED || (ws_is_reference(type) && type.heap == WS_TYPE_INDEXED)) {
    check_index(checker, WS_INDEX_TYPE, type.index);
  }
}

static void check_instruction(checker_t *checker, const ws_instruction_t *instruction) {
  checker->offset = instruction->offset;
  const uint8_t *spaces = operand_spaces[instruction->opcode];
  if (spaces[0]) check_index(checker, spaces[0], instruction->index);
  if (spaces[1]) check_index(checker, spaces[1], instruction->second);
  switch (ws_opcodes[instruction->opcode].immediate) {
    case WS_IMMEDIATE_MEMARG:
    case WS_IMMEDIATE_MEMARG_LANE:
      check_index(checker, WS_INDEX_MEMORY, instruction->index);
      break;
    case WS_IMMEDIATE_CAST:
      check_type(checker, instruction->type);
      check_type(checker, instruction->cast_type);
      break;
    case WS_IMMEDIATE_BLOCK:
    case WS_IMMEDIATE_TRY_TABLE:
    case WS_IMMEDIATE_HEAP_TYPE:
    case WS_IMMEDIATE_REF:
    case WS_IMMEDIATE_REF_NULL:
      check_type(checker, instruction->type);
      break;
    case WS_IMMEDIATE_TYPES: {
      ws_reader_t types = ws_reader_of(instruction->list.bytes, 0, NULL);
      while (ws_reader_remaining(&types) > 0) check_type(checker, ws_read_value_type(&types));
      break;
    }
    default:
      break;
  }
}

static void check_expression(checker_t *checker) {
  for (ws_instruction_t instruction; ws_read_any_instruction(checker->reader, &instruction);) {
    if (instruction.opcode == WS_OP_END) return;
    check_instruction(checker, &instruction);
  }
  ws_reader_fail(checker->reader, "unexpected end");
}

static void check_table(checker_t *checker) {
  ws_table_head_t head = ws_read_table_head(checker->reader);
  check_type(checker, head.type);
  if (head.has_value) check_expression(checker);
}

static void check_global(checker_t *checker) {
  check_type(checker, ws_read_global_type(checker->reader));
  check_expression(checker);
}

static void check_address(checker_t *checker, ws_destination_t *destination) {
  if (!destination->is_active || destination->is_constant) return;
  for (ws_instruction_t next; ws_read_any_instruction(&destination->address, &next);) {
    check_instruction(checker, &next);
  }
}

static void check_element_segment(checker_t *checker) {
  ws_reader_t *reader = checker->reader;
  ws_element_head_t head = ws_read_element_head(reader);
  check_type(checker, head.type);
  check_address(checker, &head.destination);
  for (uint32_t left = head.count; left > 0 && !reader->error; left--) {
    checker->offset = ws_reader_offset(reader);
    if (head.has_expressions) {
      check_expression(checker);
    } else {
      check_index(checker, WS_INDEX_FUNCTION, ws_read_u32(reader));
    }
  }
}

static void check_data_segment(checker_t *checker) {
  ws_data_segment_t segment = ws_read_data_segment(checker->reader);
  ws_destination_t *destination = &segment.destination;
  if (destination->is_active) check_index(checker, WS_INDEX_MEMORY, destination->index);
  check_address(checker, destination);
}

// Reading the module has checked all other indices of imports.
static ws_status_t check_imports(const ws_module_t *module, const ws_index_spaces_t *spaces) {
  ws_reader_t reader = ws_module_section_reader(module, WS_SECTION_IMPORT);
  for (size_t i = 0; i < module->imports.count; i++) {
    const ws_import_t *import = &module->imports.items[i];
    if (import->kind != WS_EXTERNAL_TABLE && import->kind != WS_EXTERNAL_GLOBAL) continue;
    ws_reader_t type = ws_reader_of(import->type, 0, NULL);
    checker_t checker = {&reader, spaces->sizes, (size_t)(import->type.data - module->bytes.data)};
    check_type(&checker, ws_read_value_type(&type));
  }
  return ws_reader_status(&reader);
}

ws_status_t ws_check_section_indices(const ws_module_t *module) {
  static const struct {
    ws_section_id_t id;
    void (*check_entry)(checker_t *checker);
  } kinds[] = {
      {WS_SECTION_TABLE, check_table},
      {WS_SECTION_GLOBAL, check_global},
      {WS_SECTION_ELEMENT, check_element_segment},
      {WS_SECTION_DATA, check_data_segment},
  };
  ws_index_spaces_t spaces = ws_index_spaces_of(module);
  WS_TRY(check_imports(module, &spaces));
  for (size_t i = 0; i < WS_COUNT_OF(kinds); i++) {
    ws_reader_t reader = ws_module_section_reader(module, kinds[i].id);
    for (uint32_t left = ws_read_count(&reader, 1); left > 0 && !reader.error; left--) {
      kinds[i].check_entry(&(checker_t){&reader, spaces.sizes, ws_reader_offset(&reader)});
    }
    if (ws_reader_remaining(&reader) > 0) {
      ws_reader_fail(&reader, "bytes are left after the contents");
    }
    WS_TRY(ws_reader_status(&reader));
  }
  return WS_OK;
}

ws_index_spaces_t ws_index_spaces_of(const ws_module_t *module) {
  ws_reader_t segments = ws_module_section_reader(module, WS_SECTION_DATA);
  return (ws_index_spaces_t){{[WS_INDEX_TYPE] = module->types.count,
                              [WS_INDEX_FUNCTION] = module->function_types.count,
                              [WS_INDEX_GLOBAL] = module->global_count,
                              [WS_INDEX_MEMORY] = module->memories.count,
                              [WS_INDEX_SEGMENT] = ws_read_u32(&segments)}};
}

uint64_t ws_read_checked_locals(const ws_index_spaces_t *spaces, ws_reader_t *reader) {
  size_t offset = ws_reader_offset(reader);
  checker_t checker = {.reader = reader, .sizes = spaces->sizes};
  uint64_t total = 0;
  for (uint32_t left = ws_read_count(reader, 2); left > 0 && !reader->error; left--) {
    checker.offset = ws_reader_offset(reader);
    ws_local_group_t group = ws_read_local_group(reader);
    check_type(&checker, group.type);
    total += group.count;
  }
  if (total > UINT32_MAX) ws_reader_fail_at(reader, offset, "too many locals");
  return total;
}

bool ws_read_checked_instruction(const ws_index_spaces_t *spaces, ws_reader_t *reader,
                                 ws_instruction_t *out_instruction) {
  if (!ws_read_any_instruction(reader, out_instruction)) return false;
  check_instruction(&(checker_t){.reader = reader, .sizes = spaces->sizes}, out_instruction);
  return !reader->error;
}
