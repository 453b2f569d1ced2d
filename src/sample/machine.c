#include "sample/machine.h"

#include <errno.h>
#include <ucontext.h>

enum { SMALLEST_PAGE = 4096 };

ws_registers_t ws_registers_of(const void *context) {
  const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
  return (ws_registers_t){.isa = WS_ISA_X86_64,
                          .pc = (uintptr_t)machine->gregs[REG_RIP],
                          .sp = (uintptr_t)machine->gregs[REG_RSP],
                          .fp = (uintptr_t)machine->gregs[REG_RBP],
                          .result = (intptr_t)machine->gregs[REG_RAX],
                          .is_retrying = machine->gregs[REG_EFL] & WS_X86_RESUME_FLAG};
#elif defined(__aarch64__)
  return (ws_registers_t){.isa = WS_ISA_AARCH64,
                          .pc = machine->pc,
                          .sp = machine->sp,
                          .fp = machine->regs[29],
                          .link = machine->regs[30],
                          .result = (intptr_t)machine->regs[0]};
#else
#error "The sampler needs x86-64 or AArch64. Build with -DWASMSCOPE_ENGINE=OFF."
#endif
}

static uint32_t word_at(uintptr_t address) {
  uint32_t word;
  memcpy(&word, ws_memory_at(address), sizeof word);
  return word;
}

// x86-64. Code cannot be decoded backwards, so each rule matches a whole sequence around the pc.

#define X86_PROLOGUE UINT32_C(0xe5894855)          // push rbp; mov rbp, rsp
#define X86_EPILOGUE UINT32_C(0x5dec8948)          // mov rsp, rbp; pop rbp
#define X86_SET_FP_THEN_LOAD UINT32_C(0x4ce58948)  // mov rbp, rsp; and the first byte of a load

enum {
  X86_LOAD = 0x8b,
  X86_STORE = 0x89,
  X86_LONGEST_RETURN = 19,     // From after pop rbp to a tail call's jump.
  X86_LONGEST_FRAME_MOVE = 20  // From after mov rbp, rsp to the last store.
};

// Steps over `mov r11, [rsp + N]` or `mov [rsp + N], r11`, if that is what stands at `*at`.
static bool x86_skip_move(uintptr_t *at, uint8_t opcode, uint32_t *out_displacement) {
  const uint8_t *code = ws_memory_at(*at);
  if (code[0] != 0x4c || code[1] != opcode || code[3] != 0x24) return false;
  if (code[2] != 0x1c && code[2] != 0x5c && code[2] != 0x9c) return false;
  *out_displacement = code[2] == 0x1c ? 0 : code[2] == 0x5c ? code[4] : word_at(*at + 4);
  *at += code[2] == 0x1c ? 4 : code[2] == 0x5c ? 5 : 8;
  return true;
}

// Steps over `add rsp, N`.
static bool x86_skip_release(uintptr_t *at) {
  const uint8_t *code = ws_memory_at(*at);
  if (code[0] != 0x48 || (code[1] != 0x83 && code[1] != 0x81) || code[2] != 0xc4) return false;
  *at += code[1] == 0x83 ? 4 : 7;
  return true;
}

// ret, ret N, jmp or jmp REGISTER.
static bool x86_leaves(uintptr_t at) {
  const uint8_t *code = ws_memory_at(at);
  if (code[0] == 0xc3 || code[0] == 0xc2 || code[0] == 0xe9) return true;
  if (code[0] == 0x41) code++;
  return code[0] == 0xff && (code[1] & 0xf8) == 0xe0;
}

// After pop rbp, a tail call may move the return address up over unused arguments.
static bool x86_is_returning(uintptr_t pc) {
  for (uintptr_t start = pc; start >= pc - X86_LONGEST_RETURN; start--) {
    if (word_at(start - 4) != X86_EPILOGUE) continue;
    uintptr_t end = start;
    uint32_t distance;
    if (x86_skip_move(&end, X86_LOAD, &distance) &&
        !(x86_skip_move(&end, X86_STORE, &distance) && x86_skip_release(&end))) {
      continue;
    }
    if (pc <= end && x86_leaves(end)) return true;
  }
  return false;
}

// To make room for a tail call's arguments, a prologue lowers rbp and only then copies the record
// there. Gives how far above rbp the record still is, or 0.
static uint32_t x86_pending_frame_move(uintptr_t pc) {
  for (uintptr_t start = pc; start >= pc - X86_LONGEST_FRAME_MOVE; start--) {
    if (word_at(start - 3) != X86_SET_FP_THEN_LOAD) continue;
    uintptr_t end = start;
    uint32_t distance;
    uint32_t other;
    if (x86_skip_move(&end, X86_LOAD, &distance) && x86_skip_move(&end, X86_STORE, &other) &&
        x86_skip_move(&end, X86_LOAD, &other) && x86_skip_move(&end, X86_STORE, &other) &&
        pc < end) {
      return distance;
    }
  }
  return 0;
}

static ws_caller_t x86_find_caller(const ws_registers_t *registers) {
  uintptr_t pc = registers->pc;
  if (word_at(pc) == X86_PROLOGUE || x86_is_returning(pc)) {
    return (ws_caller_t){WS_CALLER_ON_STACK, registers->sp};
  }
  if (word_at(pc - 1) == X86_PROLOGUE) return (ws_caller_t){WS_CALLER_IN_RECORD, registers->sp};
  return (ws_caller_t){WS_CALLER_IN_RECORD, registers->fp + x86_pending_frame_move(pc)};
}

static uintptr_t x86_direct_callee(uintptr_t return_address) {
  if (*ws_memory_at(return_address - 5) != 0xe8) return 0;
  return return_address + (uintptr_t)(intptr_t)(int32_t)word_at(return_address - 4);
}

// AArch64.

#define ARM_PUSH_RECORD UINT32_C(0xa9bf7bfd)   // stp x29, x30, [sp, #-16]!
#define ARM_STORE_RECORD UINT32_C(0xa9007bfd)  // stp x29, x30, [sp], when a prologue moves it
#define ARM_SET_FP UINT32_C(0x910003fd)        // mov x29, sp
#define ARM_POP_RECORD UINT32_C(0xa8c17bfd)    // ldp x29, x30, [sp], #16
#define ARM_SYSTEM_CALL UINT32_C(0xd4000001)   // svc #0

// add sp, sp, #N; or for a large N, mov x16, #N and add sp, sp, x16.
static bool arm_releases_arguments(uint32_t instruction) {
  return (instruction & 0xff8003ff) == 0x910003ff || (instruction & 0x7f80001f) == 0x52800010 ||
         instruction == 0x8b3063ff;
}

static ws_caller_t arm_find_caller(const ws_registers_t *registers) {
  uint32_t next = word_at(registers->pc);
  uintptr_t previous = registers->pc - 4;
  while (arm_releases_arguments(word_at(previous))) previous -= 4;
  if (next == ARM_PUSH_RECORD || next == ARM_STORE_RECORD || next == ARM_SET_FP ||
      word_at(previous) == ARM_POP_RECORD) {
    return (ws_caller_t){WS_CALLER_IN_LINK, registers->sp};
  }
  return (ws_caller_t){WS_CALLER_IN_RECORD, registers->fp};
}

static uintptr_t arm_direct_callee(uintptr_t return_address) {
  uint32_t instruction = word_at(return_address - 4);
  if (instruction >> 26 != 0x25) return 0;  // bl
  return return_address - 4 + (uintptr_t)(intptr_t)((int32_t)(instruction << 6) / 16);
}

// Both.

ws_caller_t ws_find_caller(const ws_registers_t *registers) {
  return registers->isa == WS_ISA_X86_64 ? x86_find_caller(registers) : arm_find_caller(registers);
}

uintptr_t ws_direct_callee(ws_isa_t isa, uintptr_t return_address) {
  return isa == WS_ISA_X86_64 ? x86_direct_callee(return_address)
                              : arm_direct_callee(return_address);
}

static bool is_system_call(ws_isa_t isa, uintptr_t address) {
  if (isa == WS_ISA_AARCH64) return word_at(address) == ARM_SYSTEM_CALL;
  return ws_memory_at(address)[0] == 0x0f && ws_memory_at(address)[1] == 0x05;
}

// The kernel either steps back to repeat an interrupted call, or fails it with EINTR.
ws_system_call_t ws_interrupted_system_call(const ws_registers_t *registers) {
  if (is_system_call(registers->isa, registers->pc)) return WS_SYSTEM_CALL_BLOCKED;
  uintptr_t size = registers->isa == WS_ISA_X86_64 ? 2 : 4;
  bool can_look_back = registers->pc % SMALLEST_PAGE >= size;
  if (!can_look_back || !is_system_call(registers->isa, registers->pc - size)) {
    return WS_SYSTEM_CALL_NONE;
  }
  return registers->result == -EINTR ? WS_SYSTEM_CALL_BLOCKED : WS_SYSTEM_CALL_RETURNED;
}
