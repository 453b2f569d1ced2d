#include "host/wasmtime/code/origins.h"

#include <Zydis/Zydis.h>

static uint32_t x86_end_of_last_jump(ws_bytes_t code) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
  ZydisDecodedInstruction instruction;
  uint32_t end = 0;
  for (uint32_t at = 0; ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
           &decoder, NULL, code.data + at, code.size - at, &instruction));) {
    at += instruction.length;
    if (instruction.mnemonic == ZYDIS_MNEMONIC_JMP || instruction.mnemonic == ZYDIS_MNEMONIC_RET) {
      end = at;
    }
  }
  return end;
}

static uint32_t arm_end_of_last_jump(ws_bytes_t code) {
  uint32_t end = (uint32_t)code.size & ~UINT32_C(3);
  for (; end > 0; end -= 4) {
    uint32_t instruction;
    memcpy(&instruction, code.data + end - 4, sizeof instruction);
    if (instruction >> 26 == 0x05 || (instruction & 0xffbffc1f) == 0xd61f0000) break;  // b; br, ret
  }
  return end;
}

static ws_status_t add_row(ws_address_rows_t *rows, uint32_t native_offset, uint32_t offset) {
  if (rows->count > 0 && rows->items[rows->count - 1].offset == offset) return WS_OK;
  return WS_PUSH(rows, (ws_address_row_t){native_offset, offset});
}

// Values are computed and reloaded just before their use, so code that runs on into an instruction
// is that instruction's. Code that jumps away completes the branch before it.
static ws_status_t fill_gaps(const ws_native_code_t *native, uint32_t body_offset,
                             ws_address_rows_t *rows) {
  for (size_t i = 0; i < native->row_count; i++) {
    ws_address_row_t row = native->rows[i];
    if (row.offset != WS_NONE || i == 0) {
      WS_TRY(add_row(rows, row.native_offset, row.offset == WS_NONE ? body_offset : row.offset));
    } else if (i + 1 < native->row_count) {
      ws_address_row_t next = native->rows[i + 1];
      ws_bytes_t gap = {native->bytes.data + row.native_offset,
                        next.native_offset - row.native_offset};
      uint32_t skipped =
          native->isa == WS_ISA_X86_64 ? x86_end_of_last_jump(gap) : arm_end_of_last_jump(gap);
      WS_TRY(add_row(rows, row.native_offset + skipped, next.offset));
    }
  }
  return WS_OK;
}

ws_status_t ws_native_code_with_origins(const ws_image_t *image, const ws_code_t *code,
                                        uint32_t body_offset, ws_address_rows_t *rows,
                                        ws_native_code_t *out_native) {
  ws_address_rows_t given = {0};
  rows->count = 0;
  ws_status_t status = ws_image_native_code(image, code, &given, out_native);
  if (!status) status = fill_gaps(out_native, body_offset, rows);
  WS_RELEASE(&given);
  out_native->rows = rows->items;
  out_native->row_count = rows->count;
  return status;
}

uint32_t ws_origin_at(const ws_address_rows_t *rows, uint32_t native_offset) {
  size_t low = 0;
  for (size_t high = rows->count; high - low > 1;) {
    size_t middle = low + (high - low) / 2;
    *(rows->items[middle].native_offset <= native_offset ? &low : &high) = middle;
  }
  return rows->items[low].offset;
}
