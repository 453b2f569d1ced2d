#include "wasm/flow/references.h"
#include "wasm/flow/steps.h"

static uint32_t signature_member(const ws_boundary_t *boundary, uint32_t type) {
  const ws_returns_t *returns = boundary->returns;
  return (uint32_t)returns->module->function_types.count + returns->signatures.items[type];
}

static uint32_t outside_member(const ws_boundary_t *boundary) {
  return (uint32_t)boundary->groups.count - 1;
}

static uint32_t callee_member(const ws_boundary_t *boundary, const ws_instruction_t *call) {
  bool is_direct = ws_opcodes[call->opcode].immediate == WS_IMMEDIATE_FUNCTION;
  return is_direct ? call->index : signature_member(boundary, call->index);
}

// A group is known by its highest member.
static void join(ws_boundary_t *boundary, uint32_t first, uint32_t second) {
  uint32_t a = ws_root_of(boundary->groups.items, first);
  uint32_t b = ws_root_of(boundary->groups.items, second);
  boundary->groups.items[a < b ? a : b] = a < b ? b : a;
}

static void add_reference(void *context, ws_reference_t reference) {
  ws_boundary_t *boundary = context;
  if (reference.function == WS_NONE) return;
  boundary->is_referenced.items[reference.function] = true;
  uint32_t type = boundary->returns->module->function_types.items[reference.function];
  join(boundary, reference.function, signature_member(boundary, type));
}

// Notes an import or an export.
static void add_crossing(ws_boundary_t *boundary, ws_external_t kind, uint32_t index) {
  const ws_module_t *module = boundary->returns->module;
  boundary->shares_references |= kind == WS_EXTERNAL_TABLE || kind == WS_EXTERNAL_TAG;
  if (kind != WS_EXTERNAL_FUNCTION) return;
  join(boundary, index, outside_member(boundary));
  boundary->shares_references |= ws_module_function_type(module, index)->passes_references;
}

static ws_status_t add_outside(ws_boundary_t *boundary) {
  const ws_module_t *module = boundary->returns->module;
  WS_TRY(ws_shares_reference_global(module, &boundary->shares_references));
  for (size_t i = 0; i < module->imports.count; i++) {
    add_crossing(boundary, module->imports.items[i].kind, module->imports.items[i].index);
  }
  for (size_t i = 0; i < module->exports.count; i++) {
    add_crossing(boundary, module->exports.items[i].kind, module->exports.items[i].index);
  }
  if (module->start_function != WS_NONE) {
    join(boundary, module->start_function, outside_member(boundary));
  }
  for (uint32_t type = 0; boundary->shares_references && type < module->types.count; type++) {
    join(boundary, signature_member(boundary, type), outside_member(boundary));
  }
  return WS_OK;
}

// A tail callee returns in its caller's place. A catch clause with the function's own label lets an
// exception in and returns at once, which for an open function amounts to no crossing at all.
void ws_boundary_add(ws_boundary_t *boundary, const ws_outlined_body_t *body) {
  const unsigned wanted =
      WS_SORT_OF_FLOW(TAIL_CALLS) | WS_SORT_OF_FLOW(CONTINUES) | WS_SORT_TRY_TABLE;
  if (!(body->sorts & wanted)) return;
  const ws_module_t *module = body->module;
  uint32_t function = module->imported_function_count + body->defined;
  ws_reader_t reader = ws_body_reader(module, body->defined);
  uint32_t depth = 0;
  for (size_t i = 0; i < body->count; i++) {
    uint32_t offset = body->offsets[i];
    uint8_t opcode = module->bytes.data[offset];
    unsigned flow = ws_opcodes[opcode].flow;
    if (flow == WS_FLOW_TAIL_CALLS || opcode == WS_OP_REF_FUNC || opcode == WS_OP_TRY_TABLE) {
      ws_instruction_t instruction = {0};
      ws_read_outlined(&reader, offset, &instruction);
      if (flow == WS_FLOW_TAIL_CALLS) {
        join(boundary, function, callee_member(boundary, &instruction));
      } else if (opcode == WS_OP_REF_FUNC) {
        add_reference(boundary, (ws_reference_t){.function = instruction.index});
      } else if (ws_catches_at(instruction.list, depth)) {
        join(boundary, function, outside_member(boundary));
      }
    }
    depth += (uint32_t)((flow == WS_FLOW_OPENS) - (flow == WS_FLOW_CLOSES));
  }
}

ws_status_t ws_boundary_start(const ws_returns_t *returns, ws_boundary_t *out_boundary) {
  const ws_module_t *module = returns->module;
  *out_boundary = (ws_boundary_t){.returns = returns};
  WS_TRY(WS_RESIZE(&out_boundary->groups, module->function_types.count + module->types.count + 1));
  for (uint32_t i = 0; i < out_boundary->groups.count; i++) out_boundary->groups.items[i] = i;
  return WS_RESIZE(&out_boundary->is_referenced, module->function_types.count);
}

ws_status_t ws_boundary_finish(ws_boundary_t *boundary) {
  WS_TRY(ws_visit_references(boundary->returns->module, add_reference, boundary));
  WS_TRY(add_outside(boundary));
  uint32_t *groups = boundary->groups.items;
  for (uint32_t i = 0; i < boundary->groups.count; i++) groups[i] = ws_root_of(groups, i);
  return WS_OK;
}

bool ws_function_is_open(const ws_boundary_t *boundary, uint32_t function) {
  return boundary->groups.items[function] == outside_member(boundary);
}

bool ws_call_is_open(const ws_boundary_t *boundary, const ws_instruction_t *call) {
  return boundary->groups.items[callee_member(boundary, call)] == outside_member(boundary);
}
