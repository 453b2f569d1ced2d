// An optimiser can inline an entry point into its caller, and `realloc` then grows a block in place
// with no call to see. Code that the program reaches without passing an entry point gives that away
// in one of four ways: it is a private part by name, it updates a variable of the allocator, it is
// what an entry point that stands for an unknown allocator does its work with, or it grows Rust's
// vectors without any entry point.
#include "instrument/passes/heap/allocator/allocator.h"

// `sbrk` is smaller, and programs may call it.
enum { LEAST_WORKER_SIZE = 256 };

typedef struct search_t {
  const ws_allocator_t *allocator;
  const ws_call_graph_t *graph;
  ws_node_set_t stops;    // Entry points and upkeep.
  ws_node_set_t exposed;  // What the program reaches before any of those.
  ws_node_set_t wraps;    // What leads to an entry point other than Rust's shims.
  ws_node_set_t takes_memory;
  ws_key_set_t state;  // Addresses.
  WS_VECTOR(uint64_t) read;
  WS_VECTOR(uint64_t) updated;
} search_t;

static bool is_load(ws_opcode_t opcode) {
  return opcode == WS_OP_I32_LOAD || opcode == WS_OP_I64_LOAD;
}

static ws_status_t note_access(search_t *search, const ws_instruction_t *before,
                               const ws_instruction_t *instruction) {
  bool follows_constant = before->opcode == WS_OP_I32_CONST || before->opcode == WS_OP_I64_CONST;
  uint64_t constant = (uint64_t)before->integer;
  if (follows_constant && is_load(instruction->opcode)) {
    return WS_PUSH(&search->read, constant + instruction->bits);
  }
  // Compilers put the address of a store in its offset, and Binaryen in a constant.
  if (follows_constant) WS_TRY(WS_PUSH(&search->updated, constant));
  bool is_store = instruction->opcode == WS_OP_I32_STORE || instruction->opcode == WS_OP_I64_STORE;
  return is_store ? WS_PUSH(&search->updated, instruction->bits) : WS_OK;
}

// Leaves in `updated` the fixed addresses that a function reads and seems to write.
static ws_status_t find_updates(search_t *search, uint32_t function) {
  enum { LEAST_ADDRESS = 1024 };  // Linkers put no data below it.
  const ws_module_t *module = search->graph->module;
  search->read.count = search->updated.count = 0;
  ws_reader_t reader = ws_body_reader(module, function - module->imported_function_count);
  ws_read_locals(&reader);
  for (ws_instruction_t before = {0}, next = {0}; ws_read_instruction(&reader, &next);) {
    // Code that can be loaded anywhere adds its base to such an address.
    if (before.opcode == WS_OP_I32_CONST && next.opcode == WS_OP_I32_ADD) continue;
    WS_TRY(note_access(search, &before, &next));
    before = next;
  }
  WS_SORT(&search->read, ws_compare_u64);
  size_t kept = 0;
  for (size_t i = 0; search->read.count && i < search->updated.count; i++) {
    uint64_t address = search->updated.items[i];
    if (address >= LEAST_ADDRESS &&
        bsearch(&address, search->read.items, search->read.count, sizeof address, ws_compare_u64)) {
      search->updated.items[kept++] = address;
    }
  }
  search->updated.count = kept;
  return WS_OK;
}

// A shim that only wraps may keep books of its own, which the program is free to touch.
static ws_status_t add_state_of(search_t *search, ws_role_t role, bool only_shims) {
  for (uint32_t i = 0; i < search->allocator->functions.count; i++) {
    const ws_heap_function_t *function = &search->allocator->functions.items[i];
    bool is_shim = function->family == WS_FAMILY_RUST;
    if (function->entry.role != role || function->family == WS_FAMILY_COLLECTED ||
        function->family == WS_FAMILY_MIMALLOC || (is_shim ? search->wraps.items[i] : only_shims)) {
      continue;
    }
    WS_TRY(find_updates(search, i));
    for (size_t j = 0; j < search->updated.count; j++) {
      uint32_t id;
      WS_TRY(ws_key_set_add(&search->state, &search->updated.items[j], sizeof(uint64_t), &id));
    }
  }
  return WS_OK;
}

static bool has_direct_caller(const ws_call_graph_t *graph, uint32_t function) {
  for (uint32_t link = graph->nodes.items[function].first_caller; link;) {
    if (graph->edges.items[link - 1].caller < graph->module->function_types.count) return true;
    link = graph->edges.items[link - 1].next_caller;
  }
  return false;
}

static ws_status_t find_sets(search_t *search) {
  const ws_call_graph_t *graph = search->graph;
  ws_node_set_t *sets[] = {&search->stops, &search->exposed, &search->wraps, &search->takes_memory};
  for (size_t i = 0; i < WS_COUNT_OF(sets); i++) WS_TRY(ws_node_set_clear(graph, sets[i]));
  for (uint32_t i = 0; i < search->allocator->functions.count; i++) {
    const ws_heap_function_t *function = &search->allocator->functions.items[i];
    const ws_call_node_t *node = &graph->nodes.items[i];
    bool is_entry = ws_is_entry_point(function->entry);
    search->stops.items[i] = is_entry || function->family == WS_FAMILY_UPKEEP ||
                             (function->family == WS_FAMILY_BULK && !has_direct_caller(graph, i));
    search->exposed.items[i] = ws_is_root(graph, i);
    search->wraps.items[i] = is_entry && function->family != WS_FAMILY_RUST;
    search->takes_memory.items[i] =
        node->grows_memory || i < graph->module->imported_function_count;
  }
  WS_TRY(ws_node_set_spread(graph, WS_TO_DIRECT_CALLEES, &search->stops, &search->exposed));
  WS_TRY(ws_node_set_spread(graph, WS_TO_DIRECT_CALLERS, NULL, &search->wraps));
  return ws_node_set_spread(graph, WS_TO_DIRECT_CALLERS, NULL, &search->takes_memory);
}

static bool is_outside(const search_t *search, uint32_t node) {
  return ws_module_body(search->graph->module, node) && search->exposed.items[node] &&
         !search->stops.items[node];
}

// Whether an entry point is all that is known of its allocator.
static bool is_opaque(const search_t *search, uint32_t node) {
  if (node >= search->allocator->functions.count) return false;
  const ws_heap_function_t *function = &search->allocator->functions.items[node];
  if (function->entry.role != WS_ROLE_ALLOCATES) return false;
  return function->family == WS_FAMILY_RUST ? !search->wraps.items[node]
                                            : function->is_named_by_export;
}

static bool is_private(const search_t *search, uint32_t function) {
  const ws_call_graph_t *graph = search->graph;
  const ws_heap_function_t *known = &search->allocator->functions.items[function];
  if (known->family == WS_FAMILY_PRIVATE) return true;
  // A global allocator of Rust whose shims are gone.
  if (graph->nodes.items[function].grows_memory && known->name && strstr(known->name, "alloc::")) {
    return true;
  }
  if (!search->takes_memory.items[function] || graph->flow.returns.never_returns.items[function] ||
      ws_module_body(graph->module, function)->size < LEAST_WORKER_SIZE) {
    return false;
  }
  for (uint32_t link = graph->nodes.items[function].first_caller; link;) {
    if (is_opaque(search, graph->edges.items[link - 1].caller)) return true;
    link = graph->edges.items[link - 1].next_caller;
  }
  return false;
}

// The caller that a private part was left to, which tells a user more.
static uint32_t holder_of(const search_t *search, uint32_t function) {
  const ws_call_graph_t *graph = search->graph;
  for (uint32_t link = graph->nodes.items[function].first_caller; link;) {
    const ws_call_edge_t *edge = &graph->edges.items[link - 1];
    if (is_outside(search, edge->caller) && !is_private(search, edge->caller)) return edge->caller;
    link = edge->next_caller;
  }
  return function;
}

static bool grows_vectors(const char *name) {
  const char *start = "alloc::raw_vec::";
  return name && !strncmp(name + (*name == '<'), start, strlen(start)) &&
         strstr(name, "::finish_grow");
}

// LTO can leave nothing of a global allocator by name, while libc's is there for libc alone.
static ws_status_t find_vectors_apart(const search_t *search, uint32_t *out_function) {
  const ws_call_graph_t *graph = search->graph;
  const ws_heap_function_t *functions = search->allocator->functions.items;
  ws_node_set_t leads_in = {0}, panics = {0};
  ws_status_t status = ws_node_set_clear(graph, &leads_in);
  if (!status) status = ws_node_set_clear(graph, &panics);
  bool has_entry = false, any_leads_in = false;
  for (uint32_t i = 0; !status && i < search->allocator->functions.count; i++) {
    has_entry |= leads_in.items[i] = ws_gives_block(functions[i].entry);
    panics.items[i] = !leads_in.items[i] && graph->flow.returns.never_returns.items[i];
  }
  if (!status) status = ws_node_set_spread(graph, WS_TO_DIRECT_CALLERS, &panics, &leads_in);
  uint32_t apart = WS_NONE;
  for (uint32_t i = 0; !status && i < search->allocator->functions.count; i++) {
    if (!grows_vectors(functions[i].name)) continue;
    any_leads_in |= leads_in.items[i];
    apart = i;
  }
  // A vector with an allocator of its own has a copy of that function.
  if (has_entry && !any_leads_in) *out_function = apart;
  WS_RELEASE(&leads_in);
  WS_RELEASE(&panics);
  return status;
}

static ws_status_t find_stray(search_t *search, uint32_t *out_function) {
  WS_TRY(find_sets(search));
  WS_TRY(add_state_of(search, WS_ROLE_FREES, false));
  // Without any, it may be `free` that was inlined. A global allocator's may well do nothing.
  WS_TRY(add_state_of(search, WS_ROLE_ALLOCATES, search->state.count > 0));
  for (uint32_t i = 0; i < search->allocator->functions.count; i++) {
    if (!is_outside(search, i)) continue;
    if (is_private(search, i)) {
      *out_function = holder_of(search, i);
      return WS_OK;
    }
    if (search->state.count) WS_TRY(find_updates(search, i));
    for (size_t j = 0; search->state.count && j < search->updated.count; j++) {
      if (ws_key_set_find(&search->state, &search->updated.items[j], sizeof(uint64_t)) == WS_NONE) {
        continue;
      }
      *out_function = i;
      return WS_OK;
    }
  }
  return find_vectors_apart(search, out_function);
}

ws_status_t ws_find_stray_part(const ws_allocator_t *allocator, uint32_t *out_function) {
  *out_function = WS_NONE;
  search_t search = {.allocator = allocator, .graph = allocator->graph};
  ws_status_t status = find_stray(&search, out_function);
  WS_RELEASE(&search.stops);
  WS_RELEASE(&search.exposed);
  WS_RELEASE(&search.wraps);
  WS_RELEASE(&search.takes_memory);
  ws_key_set_release(&search.state);
  WS_RELEASE(&search.read);
  WS_RELEASE(&search.updated);
  return status;
}
