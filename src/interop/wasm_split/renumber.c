#include "interop/wasm_split/renumber.h"

#include "wasm/edit/emit.h"
#include "wasm/entries.h"
#include "wasm/instruction.h"

typedef struct renumbering_t {
  ws_reader_t reader;
  size_t memory_count;
  uint32_t first_moved;
  ws_writer_t *code;
} renumbering_t;

static bool names_a_memory(ws_opcode_t opcode) {
  unsigned immediate = ws_opcodes[opcode].immediate;
  return immediate == WS_IMMEDIATE_MEMARG || immediate == WS_IMMEDIATE_MEMARG_LANE ||
         immediate == WS_IMMEDIATE_MEMORY || opcode == WS_OP_MEMORY_INIT ||
         opcode == WS_OP_MEMORY_COPY;
}

static void write_memory(renumbering_t *renumbering, const ws_instruction_t *instruction,
                         uint32_t memory) {
  if (memory >= renumbering->memory_count) {
    ws_reader_fail_at(&renumbering->reader, instruction->offset, "unknown memory");
  }
  ws_write_uleb(renumbering->code, ws_renumbered_memory(memory, renumbering->first_moved));
}

static void write_instruction(renumbering_t *renumbering, const ws_instruction_t *instruction) {
  ws_writer_t *code = renumbering->code;
  unsigned immediate = ws_opcodes[instruction->opcode].immediate;
  ws_emit(code, instruction->opcode);
  if (immediate == WS_IMMEDIATE_MEMORY) {
    write_memory(renumbering, instruction, instruction->index);
  } else if (immediate == WS_IMMEDIATE_SEGMENT) {
    ws_write_uleb(code, instruction->index);
    write_memory(renumbering, instruction, instruction->second);
  } else if (immediate == WS_IMMEDIATE_COPY) {
    write_memory(renumbering, instruction, instruction->index);
    write_memory(renumbering, instruction, instruction->second);
  } else {
    unsigned flags = WS_MEMARG_HAS_MEMORY | (instruction->ordering ? WS_MEMARG_HAS_ORDERING : 0);
    ws_write_uleb(code, instruction->alignment_log2 | flags);
    write_memory(renumbering, instruction, instruction->index);
    if (instruction->ordering) ws_write_byte(code, instruction->ordering);
    ws_write_uleb(code, instruction->bits);
    if (immediate == WS_IMMEDIATE_MEMARG_LANE) ws_write_byte(code, instruction->lane);
  }
}

ws_status_t ws_renumber_code(const ws_module_t *module, uint32_t first_moved,
                             ws_bytes_t instructions, ws_writer_t *code) {
  size_t copied = (size_t)(instructions.data - module->bytes.data);
  size_t end = copied + instructions.size;
  renumbering_t renumbering = {ws_reader_of(instructions, copied, "code section"),
                               module->memories.count, first_moved, code};
  for (ws_instruction_t next = {0}; ws_read_instruction(&renumbering.reader, &next);) {
    if (!names_a_memory(next.opcode)) continue;
    ws_write_bytes(code, (ws_bytes_t){module->bytes.data + copied, next.offset - copied});
    write_instruction(&renumbering, &next);
    copied = next.offset + next.size;
  }
  ws_write_bytes(code, (ws_bytes_t){module->bytes.data + copied, end - copied});
  return ws_reader_status(&renumbering.reader);
}

static ws_status_t replace_section(ws_editor_t *editor, ws_section_id_t id, ws_writer_t *payload) {
  ws_status_t status = ws_writer_status(payload);
  if (!status) ws_editor_replace_section(editor, id, ws_writer_bytes(payload));
  ws_writer_release(payload);
  return status;
}

static ws_status_t renumber_exports(const ws_module_t *module, uint32_t first_moved,
                                    ws_editor_t *editor) {
  if (module->exports.count == 0) return WS_OK;
  ws_writer_t payload = {0};
  ws_write_uleb(&payload, module->exports.count);
  for (size_t i = 0; i < module->exports.count; i++) {
    ws_export_t export = module->exports.items[i];
    if (export.kind == WS_EXTERNAL_MEMORY) {
      export.index = ws_renumbered_memory(export.index, first_moved);
    }
    ws_write_sized(&payload, export.name);
    ws_write_byte(&payload, (uint8_t) export.kind);
    ws_write_uleb(&payload, export.index);
  }
  return replace_section(editor, WS_SECTION_EXPORT, &payload);
}

static void write_segment(ws_writer_t *payload, ws_data_segment_t segment, uint32_t first_moved) {
  ws_destination_t destination = segment.destination;
  if (destination.is_active) {
    uint32_t memory = ws_renumbered_memory(destination.index, first_moved);
    ws_write_byte(payload, memory ? WS_DATA_IN_GIVEN_MEMORY : WS_DATA_IN_FIRST_MEMORY);
    if (memory) ws_write_uleb(payload, memory);
    ws_reader_t *address = &destination.address;
    ws_write_bytes(payload, ws_read_bytes(address, ws_reader_remaining(address)));
  } else {
    ws_write_byte(payload, WS_DATA_PASSIVE);
  }
  ws_write_sized(payload, segment.bytes);
}

// The editor checks the module's own section, and refuses a memory that it does not define.
static ws_status_t renumber_segments(const ws_module_t *module, uint32_t first_moved,
                                     ws_editor_t *editor) {
  ws_reader_t reader = ws_module_section_reader(module, WS_SECTION_DATA);
  uint32_t count = ws_read_count(&reader, 2);
  if (count == 0) return ws_reader_status(&reader);
  ws_writer_t payload = {0};
  for (ws_write_uleb(&payload, count); count > 0 && !reader.error; count--) {
    write_segment(&payload, ws_read_data_segment(&reader), first_moved);
  }
  return ws_status_first(ws_reader_status(&reader),
                         replace_section(editor, WS_SECTION_DATA, &payload));
}

ws_status_t ws_renumber_sections(const ws_module_t *module, uint32_t first_moved,
                                 ws_editor_t *editor) {
  WS_TRY(renumber_exports(module, first_moved, editor));
  return renumber_segments(module, first_moved, editor);
}
