#include "interop/wasm_split/instrument.h"

#include <inttypes.h>

#include "wasm/entries.h"
#include "wasm/instruction.h"

enum { MOST_CONSTANTS = 16 };

// The operands on top of the stack, as far down as they are constants.
typedef struct constants_t {
  uint64_t values[MOST_CONSTANTS];
  size_t count;
} constants_t;

typedef struct findings_t {
  uint64_t lowest;  // Of the addresses that get data.
  bool has_unknown;
} findings_t;

static void push(constants_t *stack, uint64_t value) {
  if (stack->count == MOST_CONSTANTS) stack->count = 0;
  stack->values[stack->count++] = value;
}

static void calculate(constants_t *stack, ws_opcode_t opcode) {
  if (stack->count < 2) {
    stack->count = 0;
    return;
  }
  uint64_t right = stack->values[--stack->count];
  uint64_t *left = &stack->values[stack->count - 1];
  if (opcode == WS_OP_I32_ADD || opcode == WS_OP_I64_ADD) *left += right;
  if (opcode == WS_OP_I32_SUB || opcode == WS_OP_I64_SUB) *left -= right;
  if (opcode == WS_OP_I32_MUL || opcode == WS_OP_I64_MUL) *left *= right;
  if (opcode == WS_OP_I32_ADD || opcode == WS_OP_I32_SUB || opcode == WS_OP_I32_MUL) {
    *left = (uint32_t)*left;
  }
}

static void evaluate(constants_t *stack, const ws_instruction_t *instruction) {
  switch (instruction->opcode) {
    case WS_OP_I32_CONST:
      push(stack, (uint32_t)instruction->integer);
      break;
    case WS_OP_I64_CONST:
      push(stack, (uint64_t)instruction->integer);
      break;
    case WS_OP_I32_ADD:
    case WS_OP_I32_SUB:
    case WS_OP_I32_MUL:
    case WS_OP_I64_ADD:
    case WS_OP_I64_SUB:
    case WS_OP_I64_MUL:
      calculate(stack, instruction->opcode);
      break;
    case WS_OP_GLOBAL_SET:  // wasm-ld sets __tls_base between the operands of a memory.init.
      if (stack->count > 0) stack->count--;
      break;
    default:
      stack->count = 0;
  }
}

// Notes data whose address is `depth` operands down.
static void note_address(findings_t *findings, const constants_t *stack, size_t depth) {
  if (stack->count < depth) {
    findings->has_unknown = true;
  } else if (stack->values[stack->count - depth] < findings->lowest) {
    findings->lowest = stack->values[stack->count - depth];
  }
}

static void search_segment(findings_t *findings, ws_data_segment_t segment) {
  ws_destination_t destination = segment.destination;
  if (!destination.is_active || destination.index != 0 || segment.bytes.size == 0) return;
  constants_t stack = {0};
  for (ws_instruction_t next = {0};
       ws_read_instruction(&destination.address, &next) && next.opcode != WS_OP_END;) {
    evaluate(&stack, &next);
  }
  note_address(findings, &stack, 1);
}

// With a shared memory the segments are passive, and the start function copies them into place.
static ws_status_t search_start_function(findings_t *findings, const ws_module_t *module) {
  const ws_body_t *body = ws_module_body(module, module->start_function);
  if (!body) return WS_OK;
  ws_reader_t reader = ws_reader_of(ws_module_code(module, *body), body->offset, "start function");
  ws_read_locals(&reader);
  constants_t stack = {0};
  for (ws_instruction_t next = {0}; ws_read_instruction(&reader, &next);) {
    bool writes = (next.opcode == WS_OP_MEMORY_INIT && next.second == 0) ||
                  (next.opcode == WS_OP_MEMORY_FILL && next.index == 0);
    bool is_empty = stack.count > 0 && stack.values[stack.count - 1] == 0;
    if (writes && !is_empty) note_address(findings, &stack, 3);
    evaluate(&stack, &next);
  }
  return ws_reader_status(&reader);
}

ws_status_t ws_split_check_low_memory(const ws_module_t *module, uint32_t size,
                                      ws_notices_t notices) {
  findings_t findings = {.lowest = UINT64_MAX};
  ws_reader_t segments = ws_module_section_reader(module, WS_SECTION_DATA);
  for (uint32_t left = ws_read_count(&segments, 2); left > 0 && !segments.error; left--) {
    search_segment(&findings, ws_read_data_segment(&segments));
  }
  WS_TRY(ws_reader_status(&segments));
  WS_TRY(search_start_function(&findings, module));

  if (findings.lowest < size) {
    return ws_error("--in-memory would overwrite the program's data at address %" PRIu64
                    ", as it takes the first %" PRIu32
                    " bytes; use --in-secondary-memory, or link with -sGLOBAL_BASE or "
                    "--global-base of at least that",
                    findings.lowest, size);
  }
  if (findings.has_unknown) {
    ws_notice(notices,
              "the program's data is placed at run time; keep it out of the first %" PRIu32
              " bytes, which --in-memory takes",
              size);
  }
  return WS_OK;
}
