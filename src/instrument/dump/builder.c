#include "instrument/dump/builder.h"

#include "wasm/edit/emit.h"

static void emit_step(ws_builder_t *builder, ws_opcode_t opcode, int64_t operand) {
  ws_writer_t *code = &builder->code;
  switch (ws_opcodes[opcode].immediate) {
    case WS_IMMEDIATE_NONE:
      ws_emit(code, opcode);
      break;
    case WS_IMMEDIATE_BLOCK:
      ws_emit_block(code, opcode, WS_TYPE_EMPTY);
      break;
    case WS_IMMEDIATE_I32:
    case WS_IMMEDIATE_I64:
      ws_emit(code, opcode);
      ws_write_sleb(code, operand);
      break;
    case WS_IMMEDIATE_MEMARG:
      ws_emit_access(code, opcode, builder->memory, (uint64_t)operand);
      break;
    case WS_IMMEDIATE_MEMORY:
      ws_emit_indexed(code, opcode, builder->memory);
      break;
    default:
      ws_emit_indexed(code, opcode, (uint32_t)operand);
  }
}

void ws_builder_emit(ws_builder_t *builder, const ws_step_t *steps, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (steps[i].opcode != WS_STEP_WIDEN) {
      emit_step(builder, (ws_opcode_t)steps[i].opcode, steps[i].operand);
    } else if (builder->limits.is_64_bit) {
      ws_emit(&builder->code, WS_OP_I64_EXTEND_I32_U);
    }
  }
}

// A passive data segment would need bulk memory operations.
void ws_builder_emit_text(ws_builder_t *builder, uint32_t at, ws_bytes_t text) {
  ws_reader_t reader = ws_reader_of(text, 0, NULL);
  for (size_t left; (left = ws_reader_remaining(&reader)) > 0;) {
    size_t offset = WS_SCRATCH_BUFFER + ws_reader_offset(&reader);
    uint64_t word = ws_read_fixed(&reader, left < sizeof word ? left : sizeof word);
    EMIT(builder, AT(at), I64(word), WITH(I64_STORE, offset));
  }
  EMIT(builder, ADD_TO(at, I32(text.size)));
}

void ws_builder_begin(ws_builder_t *builder, uint32_t i32_count, uint32_t i64_count) {
  ws_writer_t *code = &builder->code;
  code->size = 0;
  ws_write_byte(code, (uint8_t)((i32_count > 0) + (i64_count > 0)));
  if (i32_count > 0) {
    ws_write_uleb(code, i32_count);
    ws_write_byte(code, WS_TYPE_I32);
  }
  if (i64_count > 0) {
    ws_write_uleb(code, i64_count);
    ws_write_byte(code, WS_TYPE_I64);
  }
}

uint32_t ws_builder_end_as(ws_builder_t *builder, uint32_t type) {
  ws_emit(&builder->code, WS_OP_END);
  return ws_editor_add_function(builder->editor, type, &builder->code) +
         builder->added_import_count;
}

uint32_t ws_builder_end(ws_builder_t *builder, size_t parameter_count, size_t result_count) {
  static const uint8_t types[] = {WS_TYPE_I32, WS_TYPE_I32};
  return ws_builder_end_as(builder,
                           ws_editor_add_type(builder->editor, (ws_bytes_t){types, parameter_count},
                                              (ws_bytes_t){types, result_count}));
}
