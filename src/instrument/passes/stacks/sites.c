#include "instrument/passes/stacks/sites.h"

#include "wasm/executed.h"

typedef struct survey_t {
  ws_sites_t *sites;
  ws_reader_t reader;
  uint32_t depth;  // Of the constructs that are open.
  ws_instruction_t instruction;
} survey_t;

static ws_status_t add_site(ws_sites_t *sites, uint32_t offset, ws_site_kind_t kind) {
  return WS_PUSH(&sites->items, (ws_context_site_t){offset, kind});
}

static ws_status_t add_call(ws_sites_t *sites, const ws_instruction_t *call) {
  WS_TRY(add_site(sites, call->offset, WS_SITE_CALL));
  if (!ws_call_is_open(&sites->flow.boundary, call)) return WS_OK;
  return add_site(
      sites, call->offset + call->size,
      ws_call_always_returns(&sites->flow.returns, call) ? WS_SITE_RETURNED : WS_SITE_ARRIVAL);
}

static ws_status_t note_flow(survey_t *survey, const ws_instruction_t *instruction, bool is_live) {
  ws_flow_t flow = (ws_flow_t)ws_opcodes[instruction->opcode].flow;
  if (instruction->opcode == WS_OP_TRY_TABLE && ws_catches_at(instruction->list, survey->depth)) {
    survey->sites->catches_at_end = true;
  }
  if (flow == WS_FLOW_OPENS) survey->depth++;
  if (flow == WS_FLOW_CLOSES) survey->depth--;
  if (is_live && flow == WS_FLOW_CALLS) return add_call(survey->sites, instruction);
  if (!is_live || flow != WS_FLOW_TAIL_CALLS) return WS_OK;
  return add_site(survey->sites, instruction->offset, WS_SITE_TAIL_CALL);
}

static ws_status_t survey_stretch(survey_t *survey, ws_stretch_t stretch, size_t end) {
  ws_sites_t *sites = survey->sites;
  bool is_live = stretch.edge != WS_NONE;
  if (is_live) {
    const ws_edge_t *edge = &sites->graph.edges.items[stretch.edge];
    if (edge->offset == stretch.offset &&
        sites->graph.nodes.items[edge->from].kind == WS_NODE_HANDLER) {
      WS_TRY(add_site(sites, stretch.offset, WS_SITE_ARRIVAL));
    }
  }
  int64_t length = 0;
  ws_instruction_t *instruction = &survey->instruction;
  while (ws_reader_offset(&survey->reader) < end &&
         ws_read_instruction(&survey->reader, instruction)) {
    length += ws_counts_as_instruction(instruction->opcode);
    if (ws_opcodes[instruction->opcode].flow != WS_FLOW_CONTINUES) {
      WS_TRY(note_flow(survey, instruction, is_live));
    }
  }
  if (is_live) sites->amounts.of_edge.items[stretch.edge] += length;
  return WS_OK;
}

static ws_status_t survey_code(ws_sites_t *sites, uint32_t defined) {
  const ws_module_t *module = sites->flow.outline.module;
  const ws_graph_t *graph = &sites->graph;
  survey_t survey = {.sites = sites, .reader = ws_body_reader(module, defined)};
  ws_read_locals(&survey.reader);
  sites->amounts.of_edge.count = 0;
  WS_TRY(WS_RESIZE(&sites->amounts.of_edge, graph->edges.count));
  for (size_t i = 0; i < graph->stretches.count; i++) {
    size_t end = i + 1 < graph->stretches.count ? graph->stretches.items[i + 1].offset : SIZE_MAX;
    WS_TRY(survey_stretch(&survey, graph->stretches.items[i], end));
  }
  return ws_body_status(module, defined, &survey.reader);
}

static bool ends_in_tail_call(const ws_sites_t *sites, const ws_edge_t *edge) {
  return edge->to == WS_CALLER_NODE && edge->kind == WS_EDGE_CODE &&
         ws_opcodes[sites->flow.outline.module->bytes.data[edge->end]].flow == WS_FLOW_TAIL_CALLS;
}

// Edges come in the order of the code, so one that leads to a node that was left goes back.
static ws_status_t keep_probes(ws_sites_t *sites) {
  enum { WAS_LEFT = 1, HAS_PENDING = 2 };
  const ws_graph_t *graph = &sites->graph;
  sites->states.count = 0;
  WS_TRY(WS_RESIZE(&sites->states, graph->nodes.count));
  uint8_t *states = sites->states.items;
  for (size_t i = 0; i < graph->edges.count; i++) {
    const ws_edge_t *edge = &graph->edges.items[i];
    ws_graph_node_t to = graph->nodes.items[edge->to];
    ws_probe_effect_t effect = {sites->amounts.of_edge.items[i], WS_ADDS_TO_PENDING, to.is_boundary,
                                to.is_boundary && edge->to == WS_CALLER_NODE,
                                ends_in_tail_call(sites, edge)};
    bool has_pending = (states[edge->from] |= WAS_LEFT) & HAS_PENDING;
    if (to.kind != WS_NODE_BALANCED || states[edge->to] & WAS_LEFT) {
      effect.adding = has_pending ? WS_ADDS_WITH_PENDING : WS_ADDS_TO_RECORD;
    } else if (has_pending || effect.amount) {
      states[edge->to] |= HAS_PENDING;
      sites->has_pending = true;
    }
    if (!effect.amount && !effect.leaves && effect.adding != WS_ADDS_WITH_PENDING) continue;
    WS_TRY(WS_PUSH(&sites->probes, ws_probe_of(edge)));
    WS_TRY(WS_PUSH(&sites->effects, effect));
  }
  return WS_OK;
}

ws_status_t ws_sites_survey(ws_sites_t *sites, uint32_t defined) {
  sites->items.count = sites->probes.count = sites->effects.count = 0;
  sites->catches_at_end = sites->has_pending = false;
  WS_TRY(ws_graph_build(&sites->graph, &sites->flow, defined));
  WS_TRY(
      ws_tree_choose(&sites->tree, &sites->graph, sites->flow.outline.module->bytes.data, false));
  if (sites->guide && sites->guide[defined].first_call) {
    WS_TRY(
        ws_tree_follow(&sites->tree, &sites->graph, &sites->guide[defined], &sites->guided_counts));
  }
  WS_TRY(survey_code(sites, defined));
  WS_TRY(ws_amounts_shift(&sites->amounts, &sites->graph, &sites->tree));
  return keep_probes(sites);
}

ws_status_t ws_sites_start(const ws_module_t *module, ws_sites_t *out_sites) {
  *out_sites = (ws_sites_t){.graph.maps_code = true};
  return ws_module_flow_find(module, false, &out_sites->flow);
}

void ws_sites_release(ws_sites_t *sites) {
  WS_RELEASE(&sites->items);
  WS_RELEASE(&sites->probes);
  WS_RELEASE(&sites->effects);
  WS_RELEASE(&sites->guided_counts);
  WS_RELEASE(&sites->states);
  ws_module_flow_release(&sites->flow);
  ws_graph_release(&sites->graph);
  ws_tree_release(&sites->tree);
  WS_RELEASE(&sites->amounts.of_edge);
  WS_RELEASE(&sites->amounts.levels);
  WS_RELEASE(&sites->amounts.leaves);
}
