#include "base/index.h"
#include "wasm/flow/references.h"
#include "wasm/flow/steps.h"

typedef ws_return_search_t search_t;

// All references hash alike, which covers subtypes. A collision only costs counters.
static uint64_t hash_types(uint64_t hash, ws_list_t types) {
  const uint64_t multiplier = 0x100000001b3;
  ws_reader_t reader = ws_reader_of(types.bytes, 0, NULL);
  for (uint32_t i = 0; i < types.count; i++) {
    ws_value_type_t type = ws_read_value_type(&reader);
    hash = (hash ^ (ws_is_reference(type) ? WS_TYPE_REF : type.code)) * multiplier;
  }
  return (hash ^ 1) * multiplier;
}

static ws_status_t find_signatures(ws_returns_t *returns) {
  ws_key_set_t hashes = {0};
  ws_status_t status = WS_RESIZE(&returns->signatures, returns->module->types.count);
  for (size_t i = 0; !status && i < returns->signatures.count; i++) {
    const ws_type_t *type = &returns->module->types.items[i];
    uint64_t hash = hash_types(hash_types(0, type->parameters), type->results);
    status = ws_key_set_add(&hashes, &hash, sizeof hash, &returns->signatures.items[i]);
  }
  ws_key_set_release(&hashes);
  return status;
}

static uint32_t table_callee(const ws_returns_t *returns, uint32_t table) {
  return (uint32_t)returns->module->function_types.count + table;
}

static uint32_t indirect_callee(const ws_returns_t *returns, uint32_t type) {
  return table_callee(returns, returns->module->table_count) + returns->signatures.items[type];
}

static uint32_t reference_callee(const ws_returns_t *returns, uint32_t type) {
  return indirect_callee(returns, type) + (uint32_t)returns->signatures.count;
}

static void mark(search_t *search, uint32_t callee) {
  bool *may_not_return = &search->returns->may_not_return.items[callee];
  if (!*may_not_return) search->pending.items[search->pending.count++] = callee;
  *may_not_return = true;
}

static void add_call(search_t *search, uint32_t caller, uint32_t callee) {
  const bool *may_not_return = search->returns->may_not_return.items;
  if (may_not_return[callee]) mark(search, caller);
  if (may_not_return[caller]) return;
  uint32_t *first = &search->first_links.items[callee];
  if (*first && search->links.items[*first].caller == caller) return;
  search->failed |= !WS_VECTOR_HAS_ROOM(&search->links, search->links.count + 1);
  if (search->failed) return;
  search->links.items[search->links.count] = (ws_caller_link_t){caller, *first};
  *first = (uint32_t)search->links.count++;
}

static void add_table_entry(void *context, ws_reference_t entry) {
  search_t *search = context;
  const ws_returns_t *returns = search->returns;
  if (entry.table == WS_NONE) return;
  if (entry.function == WS_NONE) {
    mark(search, table_callee(returns, entry.table));
  } else {
    uint32_t type = returns->module->function_types.items[entry.function];
    add_call(search, indirect_callee(returns, type), entry.function);
  }
}

// Notes an import or an export. True if a reference to a foreign function might come in through it.
static bool add_crossing(search_t *search, ws_external_t kind, uint32_t index) {
  const ws_module_t *module = search->returns->module;
  if (kind == WS_EXTERNAL_TABLE) mark(search, table_callee(search->returns, index));
  if (kind != WS_EXTERNAL_FUNCTION) return kind != WS_EXTERNAL_MEMORY;
  if (index < module->imported_function_count) mark(search, index);
  return ws_module_function_type(module, index)->passes_references;
}

static void add_outside(search_t *search) {
  const ws_module_t *module = search->returns->module;
  bool takes_references = false;
  for (size_t i = 0; i < module->imports.count; i++) {
    const ws_import_t *import = &module->imports.items[i];
    takes_references |= add_crossing(search, import->kind, import->index);
  }
  for (size_t i = 0; i < module->exports.count; i++) {
    const ws_export_t *export = &module->exports.items[i];
    takes_references |= add_crossing(search, export->kind, export->index);
  }
  for (uint32_t type = 0; takes_references && type < module->types.count; type++) {
    mark(search, reference_callee(search->returns, type));
  }
  for (uint32_t i = 0; i < module->function_types.count; i++) {
    add_call(search, reference_callee(search->returns, module->function_types.items[i]), i);
  }
}

// Gives the cause of an error, or NULL. Making the outline has checked all indices but of tables.
static const char *add_instruction(search_t *search, uint32_t function,
                                   const ws_instruction_t *instruction) {
  const ws_returns_t *returns = search->returns;
  const ws_module_t *module = returns->module;
  const ws_opcode_info_t *info = &ws_opcodes[instruction->opcode];
  if (instruction->opcode == WS_OP_REF_FUNC) return NULL;
  if (info->flow == WS_FLOW_CONTINUES) {
    uint32_t changed =
        instruction->opcode == WS_OP_TABLE_INIT ? instruction->second : instruction->index;
    if (changed >= module->table_count) return "unknown table";
    mark(search, table_callee(returns, changed));
  } else if (info->immediate == WS_IMMEDIATE_FUNCTION) {
    add_call(search, function, instruction->index);
  } else if (info->flow == WS_FLOW_CALLS || info->flow == WS_FLOW_TAIL_CALLS) {
    if (info->immediate == WS_IMMEDIATE_INDIRECT) {
      if (instruction->second >= module->table_count) return "unknown table";
      add_call(search, function, table_callee(returns, instruction->second));
      add_call(search, function, indirect_callee(returns, instruction->index));
    } else {
      add_call(search, function, reference_callee(returns, instruction->index));
    }
  }
  return NULL;
}

static ws_status_t add_instructions(search_t *search, const ws_outlined_body_t *body,
                                    unsigned wanted) {
  enum { PICKED_AT_ONCE = 256 };
  const ws_module_t *module = body->module;
  ws_reader_t reader = ws_body_reader(module, body->defined);
  for (size_t next = 0; next < body->count && !reader.error;) {
    // Picking first leaves the processor fewer branches to guess.
    uint32_t picked[PICKED_AT_ONCE];
    size_t count = 0;
    for (; next < body->count && count < PICKED_AT_ONCE; next++) {
      uint32_t offset = picked[count] = body->offsets[next];
      count += (body->opcode_sorts[module->bytes.data[offset]] & wanted) != 0;
    }
    ws_instruction_t instruction = {0};
    for (size_t i = 0; i < count && !reader.error; i++) {
      // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it loses track of `count`.
      ws_read_outlined(&reader, picked[i], &instruction);
      const char *cause =
          add_instruction(search, module->imported_function_count + body->defined, &instruction);
      if (cause) ws_reader_fail_at(&reader, picked[i], cause);
    }
  }
  return ws_body_status(module, body->defined, &reader);
}

static bool can_return(const ws_instruction_t *instruction, uint32_t depth) {
  ws_flow_t flow = (ws_flow_t)ws_opcodes[instruction->opcode].flow;
  if (flow == WS_FLOW_BRANCHES || instruction->opcode == WS_OP_BR)
    return instruction->index == depth;
  // Tables and catch clauses are too rare in such a function to be worth looking into.
  return flow == WS_FLOW_RETURNS || flow == WS_FLOW_TAIL_CALLS || flow == WS_FLOW_JUMPS ||
         instruction->opcode == WS_OP_TRY_TABLE;
}

// Compilers end such a function, as abort or a panic, with `unreachable`.
static bool never_returns(const ws_outlined_body_t *body) {
  const uint8_t *file = body->module->bytes.data;
  if (body->count < 2 || file[body->offsets[body->count - 2]] != WS_OP_UNREACHABLE ||
      body->sorts & WS_SORT_OF_FLOW(RETURNS)) {
    return false;
  }
  ws_reader_t reader = ws_body_reader(body->module, body->defined);
  ws_instruction_t instruction = {0};
  for (uint32_t i = 0, depth = 0; i < body->count; i++) {
    ws_read_outlined(&reader, body->offsets[i], &instruction);
    if (can_return(&instruction, depth)) return false;
    unsigned flow = ws_opcodes[instruction.opcode].flow;
    depth += (uint32_t)((flow == WS_FLOW_OPENS) - (flow == WS_FLOW_CLOSES));
  }
  return true;
}

ws_status_t ws_return_search_start(search_t *search) {
  ws_returns_t *returns = search->returns;
  const ws_module_t *module = returns->module;
  size_t count = module->function_types.count + module->table_count + 2 * module->types.count;
  WS_TRY(find_signatures(returns));
  WS_TRY(WS_RESIZE(&returns->may_not_return, count));
  WS_TRY(WS_RESIZE(&returns->never_returns, module->function_types.count));
  WS_TRY(WS_RESIZE(&search->first_links, count));
  WS_TRY(WS_RESERVE(&search->pending, count));
  WS_TRY(WS_RESIZE(&search->links, 1));
  add_outside(search);
  return WS_OK;
}

ws_status_t ws_return_search_add(search_t *search, const ws_outlined_body_t *body) {
  uint32_t function = body->module->imported_function_count + body->defined;
  unsigned failing = WS_SORT_OF_FLOW(THROWS);
  if (!search->ignores_unreachable) {
    failing |= WS_SORT_OF_FLOW(TRAPS);
    search->returns->never_returns.items[function] = never_returns(body);
  }
  unsigned wanted =
      WS_SORT_OF_FLOW(CONTINUES) | WS_SORT_OF_FLOW(CALLS) | WS_SORT_OF_FLOW(TAIL_CALLS);
  if (body->sorts & failing) {
    mark(search, function);  // Then its callees do not matter.
  } else {
    wanted |= WS_SORT_DIRECT_CALL;
  }
  return body->sorts & wanted ? add_instructions(search, body, wanted) : WS_OK;
}

ws_status_t ws_return_search_finish(search_t *search) {
  WS_TRY(ws_visit_references(search->returns->module, add_table_entry, search));
  while (search->pending.count > 0) {
    uint32_t link = search->first_links.items[search->pending.items[--search->pending.count]];
    for (; link; link = search->links.items[link].next) {
      mark(search, search->links.items[link].caller);
    }
  }
  return search->failed ? ws_out_of_memory() : WS_OK;
}

void ws_return_search_release(search_t *search) {
  WS_RELEASE(&search->first_links);
  WS_RELEASE(&search->links);
  WS_RELEASE(&search->pending);
}

bool ws_call_always_returns(const ws_returns_t *returns, const ws_instruction_t *call) {
  const bool *may_not_return = returns->may_not_return.items;
  switch (ws_opcodes[call->opcode].immediate) {
    case WS_IMMEDIATE_FUNCTION:
      return !may_not_return[call->index];
    case WS_IMMEDIATE_INDIRECT:
      return !may_not_return[table_callee(returns, call->second)] &&
             !may_not_return[indirect_callee(returns, call->index)];
    default:
      return !may_not_return[reference_callee(returns, call->index)];
  }
}

bool ws_call_never_returns(const ws_returns_t *returns, const ws_instruction_t *call) {
  return ws_opcodes[call->opcode].immediate == WS_IMMEDIATE_FUNCTION &&
         returns->never_returns.items[call->index];
}
