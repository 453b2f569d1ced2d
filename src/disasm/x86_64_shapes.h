// The size and the flow of x86-64 instructions. Both follow from the bytes before the first
// constant, and generated code has few different ones, so those are remembered.
#ifndef WS_DISASM_X86_64_SHAPES_H
#define WS_DISASM_X86_64_SHAPES_H

#include <Zydis/Zydis.h>
#include <stdbool.h>

#include "base/bytes.h"

typedef struct ws_x86_shape_t {
  uint16_t size : 4;           // 0 if it is no instruction.
  uint16_t distance_size : 3;  // Of a relative target, which is the instruction's last bytes.
  uint16_t jumps : 1;          // To that target, at least at times.
  uint16_t runs_on : 1;        // The next instruction may follow at once.
  uint16_t ends_flow : 1;      // The next instruction never follows, not even after a call.
  uint16_t has_relative_address : 1;
} ws_x86_shape_t;

// Of the instruction that `code` starts with. Threads may call it at the same time.
ws_x86_shape_t ws_x86_shape_find(const ZydisDecoder *decoder, ws_bytes_t code);

#endif
