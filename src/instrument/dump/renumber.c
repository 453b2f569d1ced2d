#include "instrument/dump/renumber.h"

#include "wasm/body.h"
#include "wasm/entries.h"
#include "wasm/instruction.h"

// Copies what it reads, but for the indices that it replaces.
typedef struct copier_t {
  const ws_function_map_t *map;
  ws_reader_t reader;
  const uint8_t *copied;  // The end of what has been copied.
  ws_writer_t *output;
} copier_t;

static uint32_t target_of(const ws_function_map_t *map, uint32_t function) {
  bool is_import = function < map->module->imported_function_count;
  return is_import ? map->import_targets[function] : ws_moved_function(map, function);
}

static void copy_up_to(copier_t *copier, const uint8_t *end) {
  ws_write_bytes(copier->output, (ws_bytes_t){copier->copied, (size_t)(end - copier->copied)});
  copier->copied = end;
}

// For the index that starts at `start` and has just been read.
static void replace_index(copier_t *copier, const uint8_t *start, uint32_t index) {
  if (copier->reader.error) return;
  copy_up_to(copier, start);
  ws_write_uleb(copier->output, index);
  copier->copied = copier->reader.at;
}

static void map_index(copier_t *copier) {
  const uint8_t *start = copier->reader.at;
  replace_index(copier, start, target_of(copier->map, ws_read_u32(&copier->reader)));
}

static void map_instruction(copier_t *copier, const ws_instruction_t *instruction) {
  ws_opcode_t opcode = instruction->opcode;
  if (opcode != WS_OP_CALL && opcode != WS_OP_RETURN_CALL && opcode != WS_OP_REF_FUNC) return;
  replace_index(copier, copier->reader.at - instruction->size + 1,
                target_of(copier->map, instruction->index));
}

static void map_expression(copier_t *copier) {
  for (ws_instruction_t next = {0};
       ws_read_instruction(&copier->reader, &next) && next.opcode != WS_OP_END;) {
    map_instruction(copier, &next);
  }
}

static void map_table(copier_t *copier) {
  ws_reader_t *reader = &copier->reader;
  bool has_initializer = ws_read_table_start(reader);
  ws_read_value_type(reader);
  ws_read_limits(reader);
  if (has_initializer) map_expression(copier);
}

static void map_global(copier_t *copier) {
  ws_read_global_type(&copier->reader);
  map_expression(copier);
}

static void map_export(copier_t *copier) {
  ws_reader_t *reader = &copier->reader;
  bool is_start = ws_bytes_are(ws_read_sized(reader), "_start");
  bool is_function = ws_read_byte(reader) == WS_EXTERNAL_FUNCTION;
  const uint8_t *start = reader->at;
  uint32_t index = ws_read_u32(reader);
  if (!is_function) return;
  replace_index(copier, start,
                is_start ? copier->map->start_wrapper : target_of(copier->map, index));
}

static void map_element_segment(copier_t *copier) {
  ws_element_head_t head = ws_read_element_head(&copier->reader);
  for (uint32_t left = head.count; left > 0 && !copier->reader.error; left--) {
    (head.has_expressions ? map_expression : map_index)(copier);
  }
}

static copier_t copier_of(const ws_function_map_t *map, ws_reader_t reader, ws_writer_t *output) {
  return (copier_t){map, reader, reader.at, output};
}

static ws_status_t finish(copier_t *copier) {
  WS_TRY(ws_reader_status(&copier->reader));
  copy_up_to(copier, copier->reader.end);
  return ws_writer_status(copier->output);
}

static ws_status_t map_section(const ws_function_map_t *map, ws_editor_t *editor,
                               ws_section_id_t id, void (*map_entry)(copier_t *copier)) {
  if (!ws_module_section(map->module, id)) return WS_OK;
  ws_writer_t payload = {0};
  copier_t copier = copier_of(map, ws_module_section_reader(map->module, id), &payload);
  uint32_t left = id == WS_SECTION_START ? 1 : ws_read_count(&copier.reader, 1);
  for (; left > 0 && !copier.reader.error; left--) map_entry(&copier);
  ws_status_t status = finish(&copier);
  if (!status) ws_editor_replace_section(editor, id, ws_writer_bytes(&payload));
  ws_writer_release(&payload);
  return status;
}

// A name stays with its function, not with what stands in for it.
static void map_names_by_function(copier_t *copier, bool has_inner_lists) {
  ws_reader_t *reader = &copier->reader;
  for (uint32_t left = ws_read_count(reader, 2); left > 0 && !reader->error; left--) {
    const uint8_t *start = reader->at;
    replace_index(copier, start, ws_moved_function(copier->map, ws_read_u32(reader)));
    uint32_t inner = has_inner_lists ? ws_read_count(reader, 2) : 1;
    for (; inner > 0 && !reader->error; inner--) {
      if (has_inner_lists) ws_read_u32(reader);
      ws_read_sized(reader);
    }
  }
}

// False if the section is damaged.
static bool write_names(const ws_function_map_t *map, const ws_section_t *section,
                        ws_writer_t *payload) {
  ws_reader_t reader = ws_reader_of(section->payload, 0, NULL);
  ws_writer_t part = {0};
  bool is_whole = true;
  while (is_whole && ws_reader_remaining(&reader) > 0) {
    uint8_t id = ws_read_byte(&reader);
    copier_t copier = copier_of(map, ws_read_part(&reader, ws_read_u32(&reader), NULL), &part);
    part.size = 0;
    if (id >= WS_SUBSECTION_FUNCTIONS && id <= WS_SUBSECTION_LABELS) {
      map_names_by_function(&copier, id != WS_SUBSECTION_FUNCTIONS);
    }
    is_whole = !reader.error && !copier.reader.error;
    if (is_whole) copy_up_to(&copier, copier.reader.end);
    ws_write_byte(payload, id);
    ws_write_sized(payload, ws_writer_bytes(&part));
  }
  payload->failed |= part.failed;
  ws_writer_release(&part);
  return is_whole;
}

static ws_status_t map_names(const ws_function_map_t *map, ws_editor_t *editor,
                             ws_notices_t notices) {
  const ws_section_t *section = ws_module_custom_section(map->module, "name");
  if (!section || map->added_import_count == 0) return WS_OK;
  ws_editor_drop_custom_section(editor, "name");
  ws_writer_t payload = {0};
  if (write_names(map, section, &payload)) {
    ws_editor_replace_custom_section(editor, section, ws_writer_bytes(&payload));
  } else {
    ws_notice(notices,
              "the name section is damaged and cannot be renumbered, so the copy lacks it");
  }
  ws_status_t status = ws_writer_status(&payload);
  ws_writer_release(&payload);
  return status;
}

static bool code_refers_to(const ws_module_t *module, uint32_t function) {
  for (uint32_t defined = 0; defined < module->bodies.count; defined++) {
    ws_reader_t reader = ws_body_reader(module, defined);
    ws_read_locals(&reader);
    for (ws_instruction_t next = {0}; ws_read_instruction(&reader, &next);) {
      if (next.opcode == WS_OP_REF_FUNC && next.index == function) return true;
    }
  }
  return false;
}

// Its export may have been all that declared _start for ref.func. An engine without references
// would refuse the segment, so only a module that needs it gets it.
static void keep_start_declared(const ws_function_map_t *map, ws_editor_t *editor) {
  enum { DECLARATIVE = 3, OF_FUNCTIONS = 0 };
  uint32_t start = ws_module_export(map->module, "_start")->index;
  if (!code_refers_to(map->module, start)) return;
  ws_writer_t *entry = ws_editor_add_entry(editor, WS_SECTION_ELEMENT);
  ws_write_byte(entry, DECLARATIVE);
  ws_write_byte(entry, OF_FUNCTIONS);
  ws_write_uleb(entry, 1);
  ws_write_uleb(entry, target_of(map, start));
}

ws_status_t ws_map_sections(const ws_function_map_t *map, ws_editor_t *editor,
                            ws_notices_t notices) {
  WS_TRY(map_section(map, editor, WS_SECTION_TABLE, map_table));
  WS_TRY(map_section(map, editor, WS_SECTION_GLOBAL, map_global));
  WS_TRY(map_section(map, editor, WS_SECTION_EXPORT, map_export));
  WS_TRY(map_section(map, editor, WS_SECTION_START, map_index));
  WS_TRY(map_section(map, editor, WS_SECTION_ELEMENT, map_element_segment));
  keep_start_declared(map, editor);
  return map_names(map, editor, notices);
}

ws_status_t ws_map_body(void *map, uint32_t defined, ws_writer_t *code) {
  const ws_module_t *module = ((const ws_function_map_t *)map)->module;
  copier_t copier = copier_of(map, ws_body_reader(module, defined), code);
  ws_read_locals(&copier.reader);
  for (ws_instruction_t next = {0}; ws_read_instruction(&copier.reader, &next);) {
    map_instruction(&copier, &next);
  }
  return finish(&copier);
}
