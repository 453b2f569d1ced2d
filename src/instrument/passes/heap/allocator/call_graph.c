#include "instrument/passes/heap/allocator/call_graph.h"

static uint32_t signature_node(const ws_call_graph_t *graph, uint32_t type) {
  return (uint32_t)graph->module->function_types.count + graph->flow.returns.signatures.items[type];
}

uint32_t ws_callee_node(const ws_call_graph_t *graph, const ws_instruction_t *call) {
  bool is_direct = ws_opcodes[call->opcode].immediate == WS_IMMEDIATE_FUNCTION;
  return is_direct ? call->index : signature_node(graph, call->index);
}

// All edges of one caller are added together, so a repeated one is its callee's latest.
static ws_status_t add_edge(ws_call_graph_t *graph, uint32_t caller, uint32_t callee) {
  uint32_t *callees = &graph->nodes.items[caller].first_callee;
  uint32_t *callers = &graph->nodes.items[callee].first_caller;
  if (*callers && graph->edges.items[*callers - 1].caller == caller) return WS_OK;
  WS_TRY(WS_PUSH(&graph->edges, (ws_call_edge_t){caller, callee, *callees, *callers}));
  *callees = *callers = (uint32_t)graph->edges.count;
  return WS_OK;
}

static ws_status_t add_body(ws_call_graph_t *graph, uint32_t defined) {
  uint32_t function = graph->module->imported_function_count + defined;
  ws_call_node_t *node = &graph->nodes.items[function];
  ws_reader_t reader = ws_body_reader(graph->module, defined);
  ws_read_locals(&reader);
  for (ws_instruction_t instruction; ws_read_instruction(&reader, &instruction);) {
    unsigned flow = ws_opcodes[instruction.opcode].flow;
    if (flow == WS_FLOW_CALLS || flow == WS_FLOW_TAIL_CALLS) {
      WS_TRY(add_edge(graph, function, ws_callee_node(graph, &instruction)));
    }
    node->grows_memory |= instruction.opcode == WS_OP_MEMORY_GROW;
    node->makes_objects |= ws_makes_object(instruction.opcode);
  }
  return ws_body_status(graph->module, defined, &reader);
}

ws_status_t ws_call_graph_build(const ws_module_t *module, ws_call_graph_t *out_graph) {
  *out_graph = (ws_call_graph_t){.module = module};
  WS_TRY(ws_module_flow_find(module, false, &out_graph->flow));
  WS_TRY(WS_RESIZE(&out_graph->nodes, module->function_types.count + module->types.count));
  for (uint32_t i = 0; i < module->bodies.count; i++) WS_TRY(add_body(out_graph, i));
  for (uint32_t i = 0; i < module->function_types.count; i++) {
    if (!out_graph->flow.boundary.is_referenced.items[i]) continue;
    WS_TRY(add_edge(out_graph, signature_node(out_graph, module->function_types.items[i]), i));
  }
  for (size_t i = 0; i < module->exports.count; i++) {
    const ws_export_t *export = &module->exports.items[i];
    if (export->kind == WS_EXTERNAL_FUNCTION)
      out_graph->nodes.items[export->index].is_exported = true;
  }
  return WS_OK;
}

void ws_call_graph_release(ws_call_graph_t *graph) {
  ws_module_flow_release(&graph->flow);
  WS_RELEASE(&graph->nodes);
  WS_RELEASE(&graph->edges);
}

ws_status_t ws_node_set_clear(const ws_call_graph_t *graph, ws_node_set_t *set) {
  set->count = 0;
  return WS_RESIZE(set, graph->nodes.count);
}

ws_status_t ws_node_set_spread(const ws_call_graph_t *graph, ws_spread_t way,
                               const ws_node_set_t *stops, ws_node_set_t *set) {
  WS_VECTOR(uint32_t) pending = {0};
  WS_TRY(WS_RESERVE(&pending, set->count));
  for (uint32_t node = 0; node < set->count; node++) {
    if (set->items[node]) pending.items[pending.count++] = node;
  }
  bool goes_down = way == WS_TO_DIRECT_CALLEES;
  size_t end = way == WS_TO_ALL_CALLERS ? set->count : graph->module->function_types.count;
  while (pending.count > 0) {
    uint32_t node = pending.items[--pending.count];
    if (stops && stops->items[node]) continue;
    const ws_call_node_t *from = &graph->nodes.items[node];
    for (uint32_t link = goes_down ? from->first_callee : from->first_caller; link;) {
      const ws_call_edge_t *edge = &graph->edges.items[link - 1];
      uint32_t next = goes_down ? edge->callee : edge->caller;
      link = goes_down ? edge->next_callee : edge->next_caller;
      if (next >= end || set->items[next]) continue;
      set->items[next] = true;
      pending.items[pending.count++] = next;
    }
  }
  WS_RELEASE(&pending);
  return WS_OK;
}
