#include "wasm/module.h"

#include "wasm/header.h"

typedef struct parser_t {
  ws_module_t *module;
  ws_reader_t reader;  // Of the current section.
  unsigned last_rank;
  uint32_t promised_segment_count;
  uint32_t segment_count;
} parser_t;

// These return only a lack of memory. What is wrong with the bytes stays in the reader.
typedef ws_status_t read_t(parser_t *parser);

static ws_status_t read_each(parser_t *parser, read_t *read_item) {
  uint32_t count = ws_read_count(&parser->reader, 1);
  for (uint32_t i = 0; i < count && !parser->reader.error; i++) WS_TRY(read_item(parser));
  return WS_OK;
}

static uint32_t read_index(ws_reader_t *reader, size_t count, const char *out_of_range) {
  size_t offset = ws_reader_offset(reader);
  uint32_t index = ws_read_u32(reader);
  if (index >= count) ws_reader_fail_at(reader, offset, out_of_range);
  return index;
}

static uint32_t read_function_type_index(parser_t *parser) {
  ws_reader_t *reader = &parser->reader;
  size_t offset = ws_reader_offset(reader);
  uint32_t index = ws_read_u32(reader);
  if (index >= parser->module->types.count ||
      parser->module->types.items[index].kind != WS_TYPE_FUNCTION) {
    ws_reader_fail_at(reader, offset, "no function type has this index");
  }
  return index;
}

static ws_external_t read_external_kind(ws_reader_t *reader) {
  uint8_t kind = ws_read_byte(reader);
  if (kind <= WS_EXTERNAL_TAG) return (ws_external_t)kind;
  ws_reader_fail_at(reader, ws_reader_offset(reader) - 1, "unknown kind of import or export");
  return WS_EXTERNAL_FUNCTION;
}

static uint32_t index_space_size(const ws_module_t *module, ws_external_t kind) {
  const size_t sizes[] = {[WS_EXTERNAL_FUNCTION] = module->function_types.count,
                          [WS_EXTERNAL_TABLE] = module->table_count,
                          [WS_EXTERNAL_MEMORY] = module->memories.count,
                          [WS_EXTERNAL_GLOBAL] = module->global_count,
                          [WS_EXTERNAL_TAG] = module->tag_count};
  return (uint32_t)sizes[kind];
}

static ws_status_t read_type_group(parser_t *parser) {
  uint32_t count = ws_read_recursion_group(&parser->reader);
  for (uint32_t i = 0; i < count && !parser->reader.error; i++) {
    WS_TRY(WS_PUSH(&parser->module->types, ws_read_type_definition(&parser->reader)));
  }
  return WS_OK;
}

static ws_status_t read_function(parser_t *parser) {
  return WS_PUSH(&parser->module->function_types, read_function_type_index(parser));
}

static ws_status_t add_memory(parser_t *parser, bool is_imported) {
  ws_memory_t memory = {ws_read_limits(&parser->reader), is_imported};
  return WS_PUSH(&parser->module->memories, memory);
}

static ws_status_t read_memory(parser_t *parser) {
  return add_memory(parser, false);
}

static ws_status_t read_tag(parser_t *parser) {
  size_t offset = ws_reader_offset(&parser->reader);
  if (ws_read_byte(&parser->reader) != 0) {
    ws_reader_fail_at(&parser->reader, offset, "unknown kind of tag");
  }
  read_function_type_index(parser);
  parser->module->tag_count++;
  return WS_OK;
}

static ws_status_t read_import_type(parser_t *parser, ws_external_t kind) {
  switch (kind) {
    case WS_EXTERNAL_FUNCTION:
      parser->module->imported_function_count++;
      WS_TRY(WS_PUSH(&parser->module->function_imports, (uint32_t)parser->module->imports.count));
      return read_function(parser);
    case WS_EXTERNAL_TABLE:
      ws_read_value_type(&parser->reader);
      ws_read_limits(&parser->reader);
      parser->module->table_count++;
      break;
    case WS_EXTERNAL_MEMORY:
      return add_memory(parser, true);
    case WS_EXTERNAL_GLOBAL:
      ws_read_global_type(&parser->reader);
      parser->module->global_count++;
      break;
    case WS_EXTERNAL_TAG:
      return read_tag(parser);
  }
  return WS_OK;
}

// Reads the kind and the type of an import that has its names.
static ws_status_t add_import(parser_t *parser, ws_import_t import) {
  import.kind = read_external_kind(&parser->reader);
  import.index = index_space_size(parser->module, import.kind);
  const uint8_t *type = parser->reader.at;
  WS_TRY(read_import_type(parser, import.kind));
  import.type = ws_reader_since(&parser->reader, type);
  return WS_PUSH(&parser->module->imports, import);
}

static ws_status_t read_imports_of_module(parser_t *parser, ws_import_t import) {
  uint32_t count = ws_read_count(&parser->reader, 1);
  for (uint32_t i = 0; i < count && !parser->reader.error; i++) {
    import.name = ws_read_sized(&parser->reader);
    WS_TRY(add_import(parser, import));
  }
  return WS_OK;
}

// The type comes first, and there may be no name, so a module that is thrown away finds its end.
static ws_status_t skip_import_type(parser_t *parser) {
  ws_module_t scratch = {.types.items = parser->module->types.items,
                         .types.count = parser->module->types.count};
  parser_t trial = {.module = &scratch, .reader = parser->reader};
  ws_status_t status = add_import(&trial, (ws_import_t){0});
  parser->reader = trial.reader;
  scratch.types.items = NULL;
  ws_module_release(&scratch);
  return status;
}

static ws_status_t read_imports_of_type(parser_t *parser, ws_import_t import) {
  const ws_reader_t type = parser->reader;
  WS_TRY(skip_import_type(parser));
  ws_reader_t names = parser->reader;
  uint32_t count = ws_read_count(&names, 1);
  for (uint32_t i = 0; i < count && !names.error; i++) {
    import.name = ws_read_sized(&names);
    parser->reader = type;
    WS_TRY(add_import(parser, import));
  }
  parser->reader = names;
  return WS_OK;
}

// One import, or several in a compact encoding: an empty name, and a byte that is no kind.
static ws_status_t read_imports(parser_t *parser) {
  enum { SHARE_TYPE = 0x7e, SHARE_MODULE = 0x7f };
  ws_import_t import = {.module = ws_read_sized(&parser->reader)};
  import.name = ws_read_sized(&parser->reader);
  ws_reader_t after = parser->reader;
  uint8_t encoding = import.name.size ? 0 : ws_read_byte(&after);
  if (encoding != SHARE_TYPE && encoding != SHARE_MODULE) return add_import(parser, import);
  parser->reader = after;
  return (encoding == SHARE_TYPE ? read_imports_of_type : read_imports_of_module)(parser, import);
}

static ws_status_t read_export(parser_t *parser) {
  ws_export_t entry;
  entry.name = ws_read_sized(&parser->reader);
  entry.kind = read_external_kind(&parser->reader);
  entry.index = read_index(&parser->reader, index_space_size(parser->module, entry.kind),
                           "what is exported does not exist");
  return WS_PUSH(&parser->module->exports, entry);
}

static size_t declared_body_count(const ws_module_t *module) {
  return module->function_types.count - module->imported_function_count;
}

static ws_status_t read_code(parser_t *parser) {
  ws_module_t *module = parser->module;
  ws_reader_t *reader = &parser->reader;
  module->code_offset = (uint32_t)ws_reader_offset(reader);
  uint32_t count = ws_read_count(reader, 1);
  if (count != declared_body_count(module)) {
    ws_reader_fail_at(reader, module->code_offset,
                      "the number of bodies differs from the function section's");
    return WS_OK;
  }
  WS_TRY(WS_RESERVE(&module->bodies, count));
  for (uint32_t i = 0; i < count && !reader->error; i++) {
    ws_bytes_t body = ws_read_sized(reader);
    uint32_t offset = (uint32_t)(body.data - module->bytes.data);
    if (body.size == 0) ws_reader_fail(reader, "a function's body is empty");
    module->bodies.items[module->bodies.count++] = (ws_body_t){offset, (uint32_t)body.size};
  }
  return WS_OK;
}

// For a section of which only the number of entries matters.
static uint32_t skip_entries(ws_reader_t *reader) {
  uint32_t count = ws_read_count(reader, 1);
  if (count > 0) ws_read_bytes(reader, ws_reader_remaining(reader));
  return count;
}

static ws_status_t read_payload(parser_t *parser, ws_section_t *section) {
  ws_module_t *module = parser->module;
  ws_reader_t *reader = &parser->reader;
  switch (section->id) {
    case WS_SECTION_CUSTOM:
      section->name = ws_read_sized(reader);
      section->offset = (uint32_t)ws_reader_offset(reader);
      section->payload = ws_read_bytes(reader, ws_reader_remaining(reader));
      break;
    case WS_SECTION_TYPE:
      return read_each(parser, read_type_group);
    case WS_SECTION_IMPORT:
      return read_each(parser, read_imports);
    case WS_SECTION_FUNCTION:
      return read_each(parser, read_function);
    case WS_SECTION_TABLE:
      module->table_count += skip_entries(reader);
      break;
    case WS_SECTION_MEMORY:
      return read_each(parser, read_memory);
    case WS_SECTION_TAG:
      return read_each(parser, read_tag);
    case WS_SECTION_GLOBAL:
      module->global_count += skip_entries(reader);
      break;
    case WS_SECTION_EXPORT:
      return read_each(parser, read_export);
    case WS_SECTION_START:
      module->start_function =
          read_index(reader, module->function_types.count, "no function has this index");
      break;
    case WS_SECTION_ELEMENT:
      skip_entries(reader);
      break;
    case WS_SECTION_DATA_COUNT:
      parser->promised_segment_count = ws_read_u32(reader);
      break;
    case WS_SECTION_CODE:
      return read_code(parser);
    case WS_SECTION_DATA:
      parser->segment_count = skip_entries(reader);
      break;
  }
  return WS_OK;
}

static const struct {
  const char *name;
  unsigned rank;  // Its place in a file, which its id does not give.
} section_kinds[] = {
    [WS_SECTION_CUSTOM] = {"custom section", 0},
    [WS_SECTION_TYPE] = {"type section", 1},
    [WS_SECTION_IMPORT] = {"import section", 2},
    [WS_SECTION_FUNCTION] = {"function section", 3},
    [WS_SECTION_TABLE] = {"table section", 4},
    [WS_SECTION_MEMORY] = {"memory section", 5},
    [WS_SECTION_TAG] = {"tag section", 6},
    [WS_SECTION_GLOBAL] = {"global section", 7},
    [WS_SECTION_EXPORT] = {"export section", 8},
    [WS_SECTION_START] = {"start section", 9},
    [WS_SECTION_ELEMENT] = {"element section", 10},
    [WS_SECTION_DATA_COUNT] = {"data count section", 11},
    [WS_SECTION_CODE] = {"code section", 12},
    [WS_SECTION_DATA] = {"data section", 13},
};

ws_reader_t ws_module_section_reader(const ws_module_t *module, ws_section_id_t id) {
  static const uint8_t no_entries = 0;
  const ws_section_t *section = ws_module_section(module, id);
  if (!section) return ws_reader_of((ws_bytes_t){&no_entries, 1}, 0, section_kinds[id].name);
  return ws_reader_of(section->payload, section->offset, section_kinds[id].name);
}

static ws_status_t read_section_header(ws_reader_t *file, ws_section_t *out_section) {
  uint32_t start = (uint32_t)ws_reader_offset(file);
  uint8_t id = ws_read_byte(file);
  if (id >= WS_COUNT_OF(section_kinds)) {
    return ws_error("offset 0x%x: unknown section id %u", start, id);
  }
  file->what = section_kinds[id].name;
  uint32_t size = ws_read_u32(file);
  if (file->error && file->error_offset == ws_reader_offset(file)) {
    return ws_error("%s, offset 0x%x: the file is cut off inside the section's size", file->what,
                    start);
  }
  WS_TRY(ws_reader_status(file));
  if (size > ws_reader_remaining(file)) {
    return ws_error("%s, offset 0x%x: the file is cut off after %zu of the section's %u bytes",
                    file->what, start, ws_reader_remaining(file), size);
  }
  *out_section = (ws_section_t){
      .id = (ws_section_id_t)id, .start = start, .offset = (uint32_t)ws_reader_offset(file)};
  out_section->payload = ws_read_bytes(file, size);
  return WS_OK;
}

static ws_status_t read_section(parser_t *parser, ws_section_t section) {
  ws_reader_t *reader = &parser->reader;
  *reader = ws_reader_of(section.payload, section.offset, section_kinds[section.id].name);
  if (section.id != WS_SECTION_CUSTOM) {
    unsigned rank = section_kinds[section.id].rank;
    if (rank <= parser->last_rank) {
      ws_reader_fail_at(
          reader, section.start,
          rank == parser->last_rank ? "the section is repeated" : "the section is out of order");
    }
    parser->last_rank = rank;
  }
  WS_TRY(read_payload(parser, &section));
  if (ws_reader_remaining(reader) > 0) ws_reader_fail(reader, "bytes are left after the contents");
  WS_TRY(ws_reader_status(reader));
  return WS_PUSH(&parser->module->sections, section);
}

static ws_status_t check_complete(const parser_t *parser) {
  const ws_module_t *module = parser->module;
  if (module->bodies.count != declared_body_count(module)) {
    return ws_error("offset 0x%zx: the code section is missing; the file may be cut off",
                    module->bytes.size);
  }
  const ws_section_t *promise = ws_module_section(module, WS_SECTION_DATA_COUNT);
  if (promise && parser->promised_segment_count != parser->segment_count) {
    return ws_error("data count section, offset 0x%x: it counts %u segments, but the file has %u",
                    promise->offset, parser->promised_segment_count, parser->segment_count);
  }
  return WS_OK;
}

static ws_status_t read_module(ws_module_t *module) {
  WS_TRY(ws_module_check_header(module->bytes));
  if (module->bytes.size > WS_MODULE_SIZE_LIMIT) return ws_error("a module must be under 4 GiB");
  parser_t parser = {.module = module};
  ws_reader_t file = ws_reader_at(module->bytes, WS_MODULE_HEADER_SIZE);
  while (ws_reader_remaining(&file) > 0) {
    ws_section_t section;
    WS_TRY(read_section_header(&file, &section));
    WS_TRY(read_section(&parser, section));
  }
  return check_complete(&parser);
}

ws_status_t ws_module_read(ws_bytes_t bytes, ws_module_t *out_module) {
  *out_module = (ws_module_t){.bytes = bytes, .start_function = WS_NONE};
  ws_status_t status = read_module(out_module);
  if (status) ws_module_release(out_module);
  return status;
}

void ws_module_release(ws_module_t *module) {
  WS_RELEASE(&module->sections);
  WS_RELEASE(&module->imports);
  WS_RELEASE(&module->function_imports);
  WS_RELEASE(&module->exports);
  WS_RELEASE(&module->bodies);
  WS_RELEASE(&module->types);
  WS_RELEASE(&module->function_types);
  WS_RELEASE(&module->memories);
  *module = (ws_module_t){0};
}
