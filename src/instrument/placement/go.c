#include "instrument/placement/go.h"

static bool comes_before(ws_bytes_t code, uint32_t offset, ws_opcode_t opcode, uint8_t index) {
  return code.data[offset - 2] == opcode && code.data[offset - 1] == index;
}

// A function without jumps has no loop around its table.
static uint32_t first_arm_of(const ws_graph_t *graph) {
  return WS_ENTRY_EDGE + 1 +
         (graph->nodes.items[graph->edges.items[WS_ENTRY_EDGE].to].loop_depth > 0);
}

bool ws_is_go_function(const ws_graph_t *graph, ws_bytes_t code) {
  static const uint8_t prologue[] = {WS_OP_GLOBAL_GET, 0, WS_OP_LOCAL_SET, 1};
  uint32_t arm = first_arm_of(graph);
  if (arm >= graph->edges.count || graph->edges.items[arm].kind != WS_EDGE_TABLE_ARM) return false;
  uint32_t start = graph->edges.items[WS_ENTRY_EDGE].offset;
  return comes_before(code, graph->edges.items[arm].offset, WS_OP_LOCAL_GET, 0) &&
         ws_bytes_start_with((ws_bytes_t){code.data + start, code.size - start},
                             (ws_bytes_t){prologue, sizeof prologue});
}

// A call starts with the value 0. Any other arm runs for a jump, or else for a rare resumption.
static ws_status_t read_table(ws_go_flow_t *flow, ws_bytes_t code) {
  ws_edge_t *edges = flow->graph.edges.items;
  uint32_t first = first_arm_of(&flow->graph);
  uint32_t end = first;
  while (end < flow->graph.edges.count && edges[end].from == edges[first].from) end++;
  // The arms are sorted by label, and the table has no other label.
  WS_TRY(WS_RESERVE(&flow->arms_by_label, edges[end - 1].label + 1));
  flow->arms_by_value.count = 0;
  for (uint32_t i = first; i < end; i++) {
    flow->arms_by_label.items[edges[i].label] = i;
    edges[i].kind = WS_EDGE_NO_RETURN;
  }
  ws_reader_t reader = ws_reader_at(code, edges[first].offset + 1);
  for (uint64_t left = (uint64_t)ws_read_u32(&reader) + 1; left > 0; left--) {
    WS_TRY(WS_PUSH(&flow->arms_by_value, flow->arms_by_label.items[ws_read_u32(&reader)]));
  }
  edges[flow->arms_by_value.items[0]].kind = WS_EDGE_TABLE_ARM;
  return WS_OK;
}

// The value in "i32.const VALUE; local.set 0" before the `br` at `offset`, or WS_NONE.
static uint32_t value_of_jump(ws_bytes_t code, uint32_t offset) {
  if (!offset || !comes_before(code, offset, WS_OP_LOCAL_SET, 0)) return WS_NONE;
  const uint8_t *last = code.data + offset - 3;
  if (last[-1] == WS_OP_I32_CONST) return last[0];
  return last[-2] == WS_OP_I32_CONST ? (last[-1] & 0x7fu) | (uint32_t)last[0] << 7 : WS_NONE;
}

static void thread_jumps(ws_go_flow_t *flow, ws_bytes_t code) {
  ws_edge_t *edges = flow->graph.edges.items;
  uint32_t top = edges[WS_ENTRY_EDGE].to;
  for (uint32_t i = 0; i < flow->graph.edges.count; i++) {
    bool jumps = edges[i].kind == WS_EDGE_CODE && edges[i].to == top;
    uint32_t value = jumps ? value_of_jump(code, edges[i].jump_offset) : WS_NONE;
    uint32_t arm = value < flow->arms_by_value.count ? flow->arms_by_value.items[value] : WS_NONE;
    flow->arms.items[i] = arm;
    if (arm != WS_NONE) {
      edges[i].to = edges[arm].to;
      flow->last_jumps.items[edges[i].to] = i;
    }
    // A br_if unwinds the stack. An `if` that is no jump grows the stack or panics.
    bool is_then = i > 0 && edges[i - 1].kind == WS_EDGE_FALSE;
    if (edges[i].kind == WS_EDGE_TAKEN || (is_then && !jumps)) edges[i].kind = WS_EDGE_NO_RETURN;
  }
  flow->graph.nodes.items[top].loop_depth = 0;
}

// A loop runs from a block to the last jump back to it.
static ws_status_t find_loops(ws_go_flow_t *flow) {
  const ws_edge_t *edges = flow->graph.edges.items;
  flow->loop_ends.count = 0;
  for (uint32_t i = WS_ENTRY_EDGE + 1; i < flow->graph.edges.count; i++) {
    uint32_t node = edges[i].from;
    if (flow->last_jumps.items[node] < i || node == edges[i - 1].from) continue;
    while (flow->loop_ends.count > 0 && flow->loop_ends.items[flow->loop_ends.count - 1] < i) {
      flow->loop_ends.count--;
    }
    WS_TRY(WS_PUSH(&flow->loop_ends, flow->last_jumps.items[node]));
    size_t depth = flow->loop_ends.count;
    flow->graph.nodes.items[node].loop_depth = (uint16_t)(depth < UINT16_MAX ? depth : UINT16_MAX);
  }
  return WS_OK;
}

ws_status_t ws_go_flow_recover(ws_go_flow_t *flow, const ws_graph_t *graph, ws_bytes_t code) {
  ws_graph_t *copy = &flow->graph;
  WS_TRY(WS_RESERVE(&copy->nodes, graph->nodes.count));
  WS_TRY(WS_RESERVE(&copy->edges, graph->edges.count));
  copy->nodes.count = graph->nodes.count;
  copy->edges.count = graph->edges.count;
  memcpy(copy->nodes.items, graph->nodes.items, graph->nodes.count * sizeof(ws_graph_node_t));
  memcpy(copy->edges.items, graph->edges.items, graph->edges.count * sizeof(ws_edge_t));
  WS_TRY(WS_RESERVE(&flow->arms, graph->edges.count));
  flow->last_jumps.count = 0;
  WS_TRY(WS_RESIZE(&flow->last_jumps, graph->nodes.count));
  WS_TRY(read_table(flow, code));
  thread_jumps(flow, code);
  return find_loops(flow);
}

void ws_go_flow_release(ws_go_flow_t *flow) {
  ws_graph_release(&flow->graph);
  WS_RELEASE(&flow->arms);
  WS_RELEASE(&flow->arms_by_label);
  WS_RELEASE(&flow->arms_by_value);
  WS_RELEASE(&flow->last_jumps);
  WS_RELEASE(&flow->loop_ends);
}
