// Instruction sets. Recordings store these numbers.
#ifndef WS_BASE_ISA_H
#define WS_BASE_ISA_H

typedef enum ws_isa_t {
  WS_ISA_NONE,
  WS_ISA_WASM,
  WS_ISA_X86_64,
  WS_ISA_AARCH64,
  WS_ISA_PULLEY,
  WS_ISA_PULLEY_52,  // Wasmtime 52 numbers its extended opcodes anew.
} ws_isa_t;

static inline const char *ws_isa_name(ws_isa_t isa) {
  static const char *const names[] = {"unknown", "wasm", "x86-64", "AArch64", "Pulley", "Pulley"};
  return names[isa];
}

// What listings call the code that an engine compiles wasm to.
static inline const char *ws_native_code_name(ws_isa_t isa) {
  return isa == WS_ISA_PULLEY || isa == WS_ISA_PULLEY_52 ? "Pulley bytecode" : "machine code";
}

#endif
