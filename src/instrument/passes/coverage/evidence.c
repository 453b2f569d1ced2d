#include "instrument/passes/coverage/evidence.h"

#include "instrument/placement/probes.h"
#include "wasm/executed.h"

// What is known of a node. It gives at most one edge, from the others around it.
typedef struct ws_junction_t {
  uint32_t first_way_in;  // The others follow in `next_ways_in`.
  uint32_t first_way_out;
  uint32_t ways_in;
  uint32_t ways_out;
  uint32_t given;  // Or WS_NONE.
  uint32_t unknown_count;
  bool follows_early_count;
  bool counts;  // It takes the counts of all edges around it.
} junction_t;

static bool is_between(ws_opcode_t opcode, ws_opcode_t first, ws_opcode_t last) {
  return opcode >= first && opcode <= last;
}

// It errs towards no.
static bool always_goes_on(ws_opcode_t opcode) {
  if (is_between(opcode, WS_OP_I32_CONST, WS_OP_I64_EXTEND32_S)) {
    return !is_between(opcode, WS_OP_I32_DIV_S, WS_OP_I32_REM_U) &&
           !is_between(opcode, WS_OP_I64_DIV_S, WS_OP_I64_REM_U) &&
           !is_between(opcode, WS_OP_I32_TRUNC_F32_S, WS_OP_I32_TRUNC_F64_U) &&
           !is_between(opcode, WS_OP_I64_TRUNC_F32_S, WS_OP_I64_TRUNC_F64_U);
  }
  return is_between(opcode, WS_OP_LOCAL_GET, WS_OP_GLOBAL_SET) || opcode == WS_OP_DROP ||
         opcode == WS_OP_SELECT || opcode == WS_OP_NOP || !ws_counts_as_instruction(opcode);
}

// Whether all instructions of an edge before its last are of a kind.
static bool leads_through(const ws_module_t *module, const ws_edge_t *edge,
                          bool (*fits)(ws_opcode_t)) {
  ws_bytes_t code = {module->bytes.data + edge->offset, edge->end - edge->offset};
  ws_reader_t reader = ws_reader_of(code, edge->offset, NULL);
  for (ws_instruction_t instruction; ws_read_instruction(&reader, &instruction);) {
    if (!fits(instruction.opcode)) return false;
  }
  return true;
}

static bool is_marker(ws_opcode_t opcode) {
  return !ws_counts_as_instruction(opcode);
}

static bool has_only_markers(const ws_module_t *module, const ws_edge_t *edge) {
  return is_marker(module->bytes.data[edge->end]) && leads_through(module, edge, is_marker);
}

static void link_edges(ws_evidence_t *evidence, const ws_graph_t *graph) {
  junction_t *junctions = evidence->junctions.items;
  for (size_t i = 0; i < graph->nodes.count; i++) {
    junctions[i] = (junction_t){.first_way_in = WS_NONE, .given = WS_NONE};
  }
  for (uint32_t i = (uint32_t)graph->edges.count; i-- > 0;) {
    junction_t *from = &junctions[graph->edges.items[i].from];
    junction_t *to = &junctions[graph->edges.items[i].to];
    evidence->next_ways_in.items[i] = to->first_way_in;
    to->first_way_in = from->first_way_out = i;
    to->ways_in++;
    from->ways_out++;
  }
}

// It only pays after a join. An engine can stop a program at the top of a loop.
static bool can_follow_origin(const ws_evidence_t *evidence, const ws_graph_t *graph,
                              const ws_module_t *module, const ws_edge_t *edge) {
  ws_graph_node_t node = graph->nodes.items[edge->from];
  const junction_t *origin = &evidence->junctions.items[edge->from];
  return node.kind == WS_NODE_BALANCED && !node.loop_depth && origin->ways_out == 1 &&
         !origin->follows_early_count &&
         (origin->ways_in > 1 || evidence->edges.items[origin->first_way_in].can_follow_origin) &&
         leads_through(module, edge, always_goes_on);
}

// Whether all ways to its target lead through it. Later edges to the top of a loop come from
// within.
static bool dominates(const ws_evidence_t *evidence, const ws_graph_t *graph, uint32_t edge) {
  uint32_t node = graph->edges.items[edge].to;
  const junction_t *target = &evidence->junctions.items[node];
  return target->first_way_in == edge &&
         (target->ways_in == 1 || graph->nodes.items[node].loop_depth);
}

// Later edges have theirs already. Taking a node from the tree can put a probe on a table's arm.
static ws_source_t source_of(const ws_evidence_t *evidence, const ws_graph_t *graph,
                             const ws_module_t *module, uint32_t index, bool spares_tables) {
  const ws_edge_t *edge = &graph->edges.items[index];
  bool is_needed = evidence->junctions.items[edge->to].given != WS_NONE;
  if (!is_needed && evidence->tree.roles.items[index] == WS_ROLE_DERIVED) return WS_FROM_TARGET;
  if (evidence->edges.items[index].can_follow_origin && !spares_tables) return WS_FROM_ORIGIN;
  bool is_empty = graph->nodes.items[edge->from].kind == WS_NODE_CALL && !is_needed &&
                  has_only_markers(module, edge);
  return is_empty ? WS_FROM_NOTHING : WS_FROM_PROBE;
}

static void start_counting(ws_evidence_t *evidence, uint32_t node) {
  if (evidence->junctions.items[node].counts) return;
  evidence->junctions.items[node].counts = true;
  evidence->pending.items[evidence->pending.count++] = node;
}

static void need_count(ws_evidence_t *evidence, const ws_graph_t *graph, uint32_t index) {
  ws_edge_evidence_t *edge = &evidence->edges.items[index];
  edge->needs_count = true;
  if (edge->source == WS_FROM_TARGET) start_counting(evidence, graph->edges.items[index].to);
  if (edge->source == WS_FROM_ORIGIN) start_counting(evidence, graph->edges.items[index].from);
  if (edge->source == WS_FROM_NOTHING) edge->source = WS_FROM_PROBE;
}

static void choose_counters(ws_evidence_t *evidence, const ws_graph_t *graph) {
  for (uint32_t i = 0; i < graph->edges.count; i++) {
    const ws_edge_t *edge = &graph->edges.items[i];
    ws_source_t source = evidence->edges.items[i].source;
    if (source == WS_FROM_TARGET && !dominates(evidence, graph, i)) {
      start_counting(evidence, edge->to);
    }
    if (source == WS_FROM_PROBE && evidence->edges.items[i].counts_early) {
      evidence->edges.items[i].needs_count = true;
    }
  }
  while (evidence->pending.count > 0) {
    const junction_t *at =
        &evidence->junctions.items[evidence->pending.items[--evidence->pending.count]];
    for (uint32_t i = at->first_way_in; i != WS_NONE; i = evidence->next_ways_in.items[i]) {
      if (i != at->given) need_count(evidence, graph, i);
    }
    for (uint32_t i = at->first_way_out; i < at->first_way_out + at->ways_out; i++) {
      if (i != at->given) need_count(evidence, graph, i);
    }
  }
}

ws_status_t ws_evidence_choose(ws_evidence_t *evidence, const ws_graph_t *graph,
                               const ws_module_t *module, bool spares_tables) {
  WS_TRY(ws_tree_choose(&evidence->tree, graph, module->bytes.data, spares_tables));
  WS_TRY(WS_RESERVE(&evidence->junctions, graph->nodes.count));
  WS_TRY(WS_RESERVE(&evidence->pending, graph->nodes.count));
  WS_TRY(WS_RESERVE(&evidence->edges, graph->edges.count));
  WS_TRY(WS_RESERVE(&evidence->next_ways_in, graph->edges.count));
  link_edges(evidence, graph);
  const ws_edge_t *edges = graph->edges.items;
  for (uint32_t i = 0; i < graph->edges.count; i++) {
    bool counts_early = ws_counts_early(&edges[i], module->bytes.data, !spares_tables);
    evidence->junctions.items[edges[i].to].follows_early_count |= counts_early;
    evidence->edges.items[i] = (ws_edge_evidence_t){
        .can_follow_origin = can_follow_origin(evidence, graph, module, &edges[i]),
        .counts_early = counts_early};
  }
  for (uint32_t i = (uint32_t)graph->edges.count; i-- > 0;) {
    ws_source_t source = source_of(evidence, graph, module, i, spares_tables);
    evidence->edges.items[i].source = (uint8_t)source;
    if (source == WS_FROM_TARGET) evidence->junctions.items[edges[i].to].given = i;
    if (source == WS_FROM_ORIGIN) evidence->junctions.items[edges[i].from].given = i;
  }
  choose_counters(evidence, graph);
  return WS_OK;
}

// Whether the edge that its target gives follows from it too.
static bool tells_target(const ws_evidence_t *evidence, const ws_graph_t *graph, uint32_t edge) {
  const junction_t *target = &evidence->junctions.items[graph->edges.items[edge].to];
  return target->given != WS_NONE && target->given != edge &&
         (target->counts || evidence->edges.items[target->given].source == WS_FROM_ORIGIN);
}

static bool tells_origin(const ws_evidence_t *evidence, const ws_graph_t *graph, uint32_t edge) {
  uint32_t given = evidence->junctions.items[graph->edges.items[edge].from].given;
  return given != WS_NONE && given != edge;
}

static void learn(ws_evidence_t *evidence, uint32_t node) {
  if (--evidence->junctions.items[node].unknown_count > 0) return;
  evidence->pending.items[evidence->pending.count++] = node;
}

static void pass_on(ws_evidence_t *evidence, const ws_graph_t *graph, uint32_t edge) {
  if (tells_target(evidence, graph, edge)) learn(evidence, graph->edges.items[edge].to);
  if (tells_origin(evidence, graph, edge)) learn(evidence, graph->edges.items[edge].from);
}

// How often the edge that a node gives ran at least. Unless the node counts, only 0 has a meaning.
static uint64_t give(const ws_evidence_t *evidence, const ws_graph_t *graph, const junction_t *at,
                     const uint64_t *counts) {
  uint64_t in = 0, out = 0;
  for (uint32_t i = at->first_way_in; i != WS_NONE; i = evidence->next_ways_in.items[i]) {
    if (tells_target(evidence, graph, i)) in += counts[i];
  }
  if (evidence->edges.items[at->given].source == WS_FROM_ORIGIN) return in;
  for (uint32_t i = 0; i < at->ways_out; i++) out += counts[at->first_way_out + i];
  // After a trap, less may have left than came.
  return out > in ? out - in : out && dominates(evidence, graph, at->given);
}

void ws_evidence_weigh(ws_evidence_t *evidence, const ws_graph_t *graph, const uint64_t *probes,
                       uint64_t traps, bool was_interrupted, uint64_t *out_ran) {
  junction_t *junctions = evidence->junctions.items;
  for (uint32_t i = 0; i < graph->edges.count; i++) {
    junctions[graph->edges.items[i].to].unknown_count += tells_target(evidence, graph, i);
    junctions[graph->edges.items[i].from].unknown_count += tells_origin(evidence, graph, i);
  }
  for (uint32_t i = 0; i < graph->edges.count; i++) {
    bool has_probe = evidence->edges.items[i].source == WS_FROM_PROBE;
    out_ran[i] = has_probe ? *probes++ : 0;
    if (has_probe) pass_on(evidence, graph, i);
  }
  while (evidence->pending.count > 0) {
    const junction_t *at = &junctions[evidence->pending.items[--evidence->pending.count]];
    out_ran[at->given] = give(evidence, graph, at, out_ran);
    pass_on(evidence, graph, at->given);
  }
  for (size_t i = 0; i < graph->edges.count; i++) {
    ws_edge_evidence_t edge = evidence->edges.items[i];
    if (edge.source == WS_FROM_PROBE && edge.counts_early) {
      out_ran[i] =
          ws_certain_count(graph, &graph->edges.items[i], out_ran[i], traps, was_interrupted);
    }
    out_ran[i] = out_ran[i] != 0;
  }
}

void ws_evidence_release(ws_evidence_t *evidence) {
  WS_RELEASE(&evidence->edges);
  ws_tree_release(&evidence->tree);
  WS_RELEASE(&evidence->junctions);
  WS_RELEASE(&evidence->next_ways_in);
  WS_RELEASE(&evidence->pending);
}
