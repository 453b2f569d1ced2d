// Instruction sets. Recordings store these numbers.
#ifndef WS_BASE_ISA_H
#define WS_BASE_ISA_H

typedef enum ws_isa_t {
  WS_ISA_NONE,
  WS_ISA_WASM,
  WS_ISA_X86_64,
  WS_ISA_AARCH64,
  WS_ISA_PULLEY,
} ws_isa_t;

#endif
