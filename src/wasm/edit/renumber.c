// Changes every use of an index that an added import has moved, or that has been redirected.
#include "wasm/edit/emit.h"
#include "wasm/edit/state.h"
#include "wasm/entries.h"
#include "wasm/instruction.h"

// Copies what it reads, but for what it replaces.
typedef struct copier_t {
  const ws_editor_t *editor;
  ws_reader_t reader;
  const uint8_t *copied;  // The end of what has been copied or replaced.
  ws_writer_t *output;
} copier_t;

uint32_t ws_editor_moved(const ws_editor_t *editor, ws_external_t kind, uint32_t index) {
  return index < editor->own_imports[kind] ? index : index + editor->added_imports[kind];
}

void ws_editor_redirect_import(ws_editor_t *editor, uint32_t function, uint32_t target) {
  editor->renumbered_kinds |= 1U << WS_EXTERNAL_FUNCTION;
  ws_status_t status = WS_RESIZE(&editor->import_targets, editor->module->imported_function_count);
  if (status) editor->failed = true;
  if (!status) editor->import_targets.items[function] = target;
}

void ws_editor_redirect_export(ws_editor_t *editor, const ws_export_t *export, uint32_t target) {
  editor->renumbered_kinds |= 1U << WS_EXTERNAL_FUNCTION;
  editor->redirected_export = export;
  editor->export_target = target;
}

static bool renumbers(const ws_editor_t *editor, ws_external_t kind) {
  return editor->renumbered_kinds >> kind & 1;
}

static inline void write_index(copier_t *copier, ws_external_t kind, uint32_t index) {
  const ws_editor_t *editor = copier->editor;
  bool may_be_redirected = kind == WS_EXTERNAL_FUNCTION && index < editor->import_targets.count;
  uint32_t target = may_be_redirected ? editor->import_targets.items[index] : 0;
  ws_write_uleb(copier->output, target ? target : ws_editor_moved(editor, kind, index));
}

// Copies up to `start`, and leaves out the bytes from there to `end`.
static void skip(copier_t *copier, const uint8_t *start, const uint8_t *end) {
  ws_write_bytes(copier->output, (ws_bytes_t){copier->copied, (size_t)(start - copier->copied)});
  copier->copied = end;
}

static void write_memory_operands(copier_t *copier, const ws_instruction_t *instruction) {
  ws_writer_t *code = copier->output;
  unsigned immediate = ws_opcodes[instruction->opcode].immediate;
  if (immediate == WS_IMMEDIATE_SEGMENT) {
    ws_write_uleb(code, instruction->index);
    write_index(copier, WS_EXTERNAL_MEMORY, instruction->second);
  } else if (immediate == WS_IMMEDIATE_COPY) {
    write_index(copier, WS_EXTERNAL_MEMORY, instruction->index);
    write_index(copier, WS_EXTERNAL_MEMORY, instruction->second);
  } else {
    unsigned flags = WS_MEMARG_HAS_MEMORY | (instruction->ordering ? WS_MEMARG_HAS_ORDERING : 0);
    ws_write_uleb(code, instruction->alignment_log2 | flags);
    write_index(copier, WS_EXTERNAL_MEMORY, instruction->index);
    if (instruction->ordering) ws_write_byte(code, instruction->ordering);
    ws_write_uleb(code, instruction->bits);
    if (immediate == WS_IMMEDIATE_MEMARG_LANE) ws_write_byte(code, instruction->lane);
  }
}

// What an opcode refers to. Tables never move, so that kind also stands for none.
static ws_external_t kind_used_by(ws_opcode_t opcode) {
  unsigned immediate = ws_opcodes[opcode].immediate;
  if (immediate == WS_IMMEDIATE_FUNCTION) return WS_EXTERNAL_FUNCTION;
  if (opcode == WS_OP_GLOBAL_GET || opcode == WS_OP_GLOBAL_SET) return WS_EXTERNAL_GLOBAL;
  bool uses_memory = immediate == WS_IMMEDIATE_MEMARG || immediate == WS_IMMEDIATE_MEMARG_LANE ||
                     immediate == WS_IMMEDIATE_MEMORY || opcode == WS_OP_MEMORY_INIT ||
                     opcode == WS_OP_MEMORY_COPY;
  return uses_memory ? WS_EXTERNAL_MEMORY : WS_EXTERNAL_TABLE;
}

// Goes to the reader's end or, in a constant expression, to the first `end`.
static inline void renumber_instructions(copier_t *copier, ws_reader_t *reader, bool is_constant) {
  const bool *is_renumbered = copier->editor->renumbered_opcodes;
  for (ws_instruction_t next = {0}; ws_read_instruction(reader, &next);) {
    if (is_constant && next.opcode == WS_OP_END) return;
    if (!is_renumbered[next.opcode]) continue;
    skip(copier, reader->at - next.size, reader->at);
    ws_emit(copier->output, next.opcode);
    if (ws_opcodes[next.opcode].immediate <= WS_IMMEDIATE_MEMORY) {
      write_index(copier, kind_used_by(next.opcode), next.index);
    } else {
      write_memory_operands(copier, &next);
    }
  }
}

void ws_editor_copy_code(const ws_editor_t *editor, ws_bytes_t instructions, ws_writer_t *code) {
  if (!editor->renumbered_kinds) {
    ws_write_bytes(code, instructions);
    return;
  }
  // What cannot be decoded is copied, and the check of the code refuses it.
  copier_t copier = {editor, ws_reader_of(instructions, 0, NULL), instructions.data, code};
  renumber_instructions(&copier, &copier.reader, false);
  skip(&copier, copier.reader.end, copier.reader.end);
}

static void renumber_index(copier_t *copier, ws_external_t kind) {
  const uint8_t *start = copier->reader.at;
  uint32_t index = ws_read_u32(&copier->reader);
  if (!renumbers(copier->editor, kind)) return;
  skip(copier, start, copier->reader.at);
  write_index(copier, kind, index);
}

static void renumber_table(copier_t *copier) {
  if (ws_read_table_head(&copier->reader).has_value) {
    renumber_instructions(copier, &copier->reader, true);
  }
}

static void renumber_global(copier_t *copier) {
  ws_read_global_type(&copier->reader);
  renumber_instructions(copier, &copier->reader, true);
}

static void renumber_export(copier_t *copier) {
  const ws_export_t *redirected = copier->editor->redirected_export;
  ws_bytes_t name = ws_read_sized(&copier->reader);
  ws_external_t kind = ws_read_byte(&copier->reader);
  if (!redirected || !ws_bytes_equal(name, redirected->name)) {
    renumber_index(copier, kind);
    return;
  }
  const uint8_t *start = copier->reader.at;
  ws_read_u32(&copier->reader);
  skip(copier, start, copier->reader.at);
  ws_write_uleb(copier->output, copier->editor->export_target);
}

static void renumber_function(copier_t *copier) {
  renumber_index(copier, WS_EXTERNAL_FUNCTION);
}

static void renumber_element_segment(copier_t *copier) {
  ws_element_head_t head = ws_read_element_head(&copier->reader);
  if (head.destination.is_active) renumber_instructions(copier, &head.destination.address, true);
  for (uint32_t left = head.count; left > 0; left--) {
    if (head.has_expressions) {
      renumber_instructions(copier, &copier->reader, true);
    } else {
      renumber_function(copier);
    }
  }
}

static void renumber_data_segment(copier_t *copier) {
  const uint8_t *start = copier->reader.at;
  ws_destination_t destination = ws_read_data_segment(&copier->reader).destination;
  if (!destination.is_active) return;
  if (ws_editor_moved(copier->editor, WS_EXTERNAL_MEMORY, destination.index) != destination.index) {
    skip(copier, start, destination.address.at);
    ws_write_byte(copier->output, WS_DATA_IN_GIVEN_MEMORY);
    write_index(copier, WS_EXTERNAL_MEMORY, destination.index);
  }
  renumber_instructions(copier, &destination.address, true);
}

static void renumber_section(ws_editor_t *editor, ws_section_id_t id,
                             void (*renumber_entry)(copier_t *copier)) {
  ws_bytes_t payload = ws_current_payload(editor, id);
  if (payload.size == 0) return;
  ws_writer_t output = {0};
  copier_t copier = {editor, ws_reader_of(payload, 0, NULL), payload.data, &output};
  uint32_t left = id == WS_SECTION_START ? 1 : ws_read_count(&copier.reader, 1);
  for (; left > 0; left--) renumber_entry(&copier);
  if (copier.copied == payload.data) return;
  skip(&copier, copier.reader.end, copier.reader.end);
  ws_writer_t *replacement = ws_editor_replace_section(editor, id);
  output.failed |= replacement->failed;
  ws_writer_release(replacement);
  *replacement = output;
}

void ws_renumber_sections(ws_editor_t *editor) {
  if (!editor->renumbered_kinds) return;
  for (unsigned opcode = 0; opcode < WS_OPCODE_LIMIT; opcode++) {
    editor->renumbered_opcodes[opcode] = renumbers(editor, kind_used_by(opcode));
  }
  renumber_section(editor, WS_SECTION_TABLE, renumber_table);
  renumber_section(editor, WS_SECTION_GLOBAL, renumber_global);
  renumber_section(editor, WS_SECTION_EXPORT, renumber_export);
  renumber_section(editor, WS_SECTION_START, renumber_function);
  renumber_section(editor, WS_SECTION_ELEMENT, renumber_element_segment);
  renumber_section(editor, WS_SECTION_DATA, renumber_data_segment);
}
