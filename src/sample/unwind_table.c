#include "sample/unwind_table.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

enum { STACK_LIMIT = 8 };

typedef struct expression_t {
  const Dwarf_Op *operations;
  size_t count;
} expression_t;

// An empty expression for a register means that it keeps its value.
typedef struct ws_unwind_rule_t {
  expression_t frame_address;  // The caller's stack pointer.
  expression_t return_address;
  expression_t fp;
  bool is_outermost;
  bool is_signal;
} rule_t;

// DWARF's numbers.
typedef struct numbers_t {
  uint64_t fp, sp, pc, link;
} numbers_t;

static numbers_t numbers_of(ws_isa_t isa) {
  return isa == WS_ISA_X86_64 ? (numbers_t){6, 7, 16, UINT64_MAX} : (numbers_t){29, 31, 32, 30};
}

static bool keep(ws_arena_t *arena, const Dwarf_Op *operations, size_t count, expression_t *out) {
  if (count == 0) return true;
  Dwarf_Op *copy = ws_arena_array(arena, count, sizeof *copy);
  if (copy) memcpy(copy, operations, count * sizeof *copy);
  *out = (expression_t){copy, count};
  return copy != NULL;
}

static bool read_rule(ws_arena_t *arena, Dwarf_Frame *frame, ws_isa_t isa, rule_t *rule) {
  Dwarf_Op room[3];
  Dwarf_Op *operations = NULL;
  size_t count = 0;
  int column = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal);
  if (dwarf_frame_cfa(frame, &operations, &count) != 0 ||
      !keep(arena, operations, count, &rule->frame_address) ||
      dwarf_frame_register(frame, column, room, &operations, &count) != 0) {
    return false;
  }
  rule->is_outermost = count == 0 && operations != NULL;
  return keep(arena, operations, count, &rule->return_address) &&
         dwarf_frame_register(frame, (int)numbers_of(isa).fp, room, &operations, &count) == 0 &&
         keep(arena, operations, count, &rule->fp);
}

static ws_status_t find_rule(ws_unwind_table_t *table, uint64_t address, ws_isa_t isa,
                             const rule_t **out_rule) {
  uint32_t id = 0;
  WS_TRY(WS_RESERVE(&table->rules, table->rules.count + 1));
  WS_TRY(ws_key_set_add(&table->addresses, &address, sizeof address, &id));
  if (id == table->rules.count) {
    Dwarf_Frame *frame = NULL;
    rule_t *rule = NULL;
    if (dwarf_cfi_addrframe(table->cfi, address, &frame) == 0) {
      rule = ws_arena_array(&table->arena, 1, sizeof *rule);
      if (rule && !read_rule(&table->arena, frame, isa, rule)) rule = NULL;
      free(frame);
    }
    table->rules.items[table->rules.count++] = rule;
  }
  *out_rule = table->rules.items[id];
  return WS_OK;
}

typedef struct machine_t {
  const ws_tick_t *tick;
  const ws_registers_t *registers;
  uintptr_t frame_address;
  uintptr_t stack[STACK_LIMIT];
  size_t depth;
  bool is_past_copy;
} machine_t;

static bool push(machine_t *machine, uintptr_t value) {
  if (machine->depth == STACK_LIMIT) return false;
  machine->stack[machine->depth++] = value;
  return true;
}

// Only these few are known in every frame.
static bool push_register(machine_t *machine, uint64_t number, uint64_t offset) {
  const ws_registers_t *registers = machine->registers;
  numbers_t numbers = numbers_of(registers->isa);
  if (number == numbers.sp) return push(machine, registers->sp + offset);
  if (number == numbers.fp) return push(machine, registers->fp + offset);
  if (number == numbers.link) return push(machine, registers->link + offset);
  return number == numbers.pc && push(machine, registers->pc + offset);
}

static bool load(machine_t *machine) {
  uintptr_t *top = &machine->stack[machine->depth - 1];
  if (ws_tick_word(machine->tick, *top, top)) return true;
  machine->is_past_copy = *top >= machine->tick->registers.sp;
  return false;
}

static bool combine(machine_t *machine, uint8_t atom) {
  if (machine->depth < 2) return false;
  uintptr_t right = machine->stack[--machine->depth];
  uintptr_t left = machine->stack[--machine->depth];
  switch (atom) {
    case DW_OP_plus:
      return push(machine, left + right);
    case DW_OP_minus:
      return push(machine, left - right);
    case DW_OP_and:
      return push(machine, left & right);
    case DW_OP_shl:
      return right < 64 && push(machine, left << right);
    case DW_OP_ge:
      return push(machine, (intptr_t)left >= (intptr_t)right);
    default:
      return false;
  }
}

// What compilers, linkers' stubs and signal frames use.
static bool execute(machine_t *machine, const Dwarf_Op *operation) {
  uint8_t atom = operation->atom;
  if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) return push(machine, atom - (unsigned)DW_OP_lit0);
  if (atom >= DW_OP_const1u && atom <= DW_OP_consts) return push(machine, operation->number);
  if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
    return push_register(machine, atom - (unsigned)DW_OP_breg0, operation->number);
  }
  switch (atom) {
    case DW_OP_call_frame_cfa:
      return push(machine, machine->frame_address);
    case DW_OP_regx:
      return push_register(machine, operation->number, 0);
    case DW_OP_bregx:
      return push_register(machine, operation->number, operation->number2);
    case DW_OP_plus_uconst:
      return push(machine, operation->number) && combine(machine, DW_OP_plus);
    case DW_OP_deref:
      return machine->depth > 0 && load(machine);
    case DW_OP_stack_value:
      return true;
    default:
      return combine(machine, atom);
  }
}

// An expression for a register gives its address, unless it says otherwise.
static bool evaluate(machine_t *machine, expression_t expression, bool is_register,
                     uintptr_t *out_value) {
  machine->depth = 0;
  for (size_t i = 0; i < expression.count; i++) {
    if (!execute(machine, &expression.operations[i])) return false;
  }
  if (machine->depth == 0) return false;
  uint8_t last = expression.operations[expression.count - 1].atom;
  if (is_register && last != DW_OP_stack_value && last != DW_OP_regx && !load(machine))
    return false;
  *out_value = machine->stack[machine->depth - 1];
  return true;
}

static ws_unwound_t apply(const rule_t *rule, const ws_tick_t *tick, ws_registers_t *registers) {
  if (rule->is_outermost) return WS_UNWOUND_OUTERMOST;
  machine_t machine = {.tick = tick, .registers = registers};
  if (!evaluate(&machine, rule->frame_address, false, &machine.frame_address)) {
    return machine.is_past_copy ? WS_UNWOUND_PAST_COPY : WS_UNWOUND_FAILED;
  }
  uintptr_t return_address = registers->link;
  if (rule->return_address.count &&
      !evaluate(&machine, rule->return_address, true, &return_address)) {
    // The first frame of a fiber points at the stack that resumed it.
    bool is_loaded = rule->frame_address.count > 1;
    if (is_loaded && machine.frame_address - registers->sp > WS_FRAME_SIZE_LIMIT) {
      return WS_UNWOUND_OUTERMOST;
    }
    return machine.is_past_copy ? WS_UNWOUND_PAST_COPY : WS_UNWOUND_FAILED;
  }
  // In an epilogue, the place where it was saved is below the stack pointer, and it is restored.
  uintptr_t fp = 0;
  if (evaluate(&machine, rule->fp, true, &fp)) registers->fp = fp;
  registers->pc = return_address;
  registers->sp = machine.frame_address;
  return rule->is_signal ? WS_UNWOUND_INTERRUPTED : WS_UNWOUND_CALLER;
}

ws_status_t ws_unwind_by_table(ws_unwind_table_t *table, uint64_t address, bool is_call,
                               const ws_tick_t *tick, ws_registers_t *inout_registers,
                               ws_unwound_t *out_result) {
  const rule_t *rule = NULL;
  if (table->cfi) WS_TRY(find_rule(table, address, inout_registers->isa, &rule));
  *out_result = rule ? apply(rule, tick, inout_registers) : WS_UNWOUND_NO_RULE;
  if (rule || !table->cfi || !is_call) return WS_OK;
  // No call returns to the start of a function, but the first frame of makecontext's fibers does.
  WS_TRY(find_rule(table, address + 1, inout_registers->isa, &rule));
  if (rule) *out_result = WS_UNWOUND_OUTERMOST;
  return WS_OK;
}

void ws_unwind_table_release(ws_unwind_table_t *table) {
  if (table->cfi) dwarf_cfi_end(table->cfi);
  ws_key_set_release(&table->addresses);
  WS_RELEASE(&table->rules);
  ws_arena_release(&table->arena);
}
