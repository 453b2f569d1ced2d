#include "instrument/passes/coverage/plan.h"

#include "instrument/passes/blocks/solve.h"
#include "instrument/placement/probe_list.h"

// Of the function that was studied last.
typedef struct study_t {
  ws_graph_t graph;
  ws_evidence_t evidence;
} study_t;

struct ws_coverage_plan_t {
  const ws_module_t *module;
  ws_module_flow_t flow;
  ws_probe_list_t list;  // Its counters are the slots.
  study_t solved;
  ws_solution_t solution;
  bool was_interrupted;
};

static ws_status_t study_body(const ws_coverage_plan_t *plan, uint32_t defined, study_t *study) {
  WS_TRY(ws_graph_build(&study->graph, &plan->flow, defined));
  // A probe on an arm of a br_table takes a local.
  bool spares_tables = ws_local_count(plan->module, defined) >= WS_LOCAL_LIMIT;
  return ws_evidence_choose(&study->evidence, &study->graph, plan->module, spares_tables);
}

static void release_study(void *scratch) {
  study_t *study = scratch;
  ws_graph_release(&study->graph);
  ws_evidence_release(&study->evidence);
}

static void add_probe(ws_probe_list_t *list, ws_edge_probe_t probe, unsigned actions) {
  if (!actions) return;
  list->probes.items[list->probes.count++] = probe;
  list->actions.items[list->actions.count++] = (uint8_t)actions;
}

static ws_status_t add_probes(const void *plan, void *scratch, uint32_t defined,
                              ws_probe_list_t *list) {
  study_t *study = scratch;
  WS_TRY(study_body(plan, defined, study));
  const ws_graph_t *graph = &study->graph;
  const ws_graph_node_t *nodes = graph->nodes.items;
  WS_TRY(WS_RESERVE(&list->probes, list->probes.count + 2 * graph->edges.count));
  WS_TRY(WS_RESERVE(&list->actions, list->actions.count + 2 * graph->edges.count));
  for (size_t i = 0; i < graph->edges.count; i++) {
    const ws_edge_t *edge = &graph->edges.items[i];
    ws_edge_evidence_t evidence = study->evidence.edges.items[i];
    bool leaves = nodes[edge->to].is_boundary;
    unsigned record = evidence.needs_count || leaves ? WS_COUNTS : WS_SETS_FLAG;
    if (evidence.source != WS_FROM_PROBE) record = 0;
    add_probe(list, ws_arrival_probe_of(edge), nodes[edge->from].is_boundary ? WS_ENTERS : 0);
    add_probe(list, ws_probe_of(edge), record | (leaves ? WS_LEAVES : 0U));
    if (record && leaves) WS_TRY(WS_PUSH(&list->exits, list->counter_count));
    list->counter_count += record != 0;
  }
  return WS_OK;
}

static ws_status_t place_all(ws_coverage_plan_t *plan) {
  WS_TRY(ws_module_flow_find(plan->module, false, &plan->flow));
  ws_placing_t placing = {add_probes, release_study, sizeof(study_t), plan, WS_FIRST_PROBE_SLOT};
  return ws_probe_list_make(plan->module, &placing, &plan->list);
}

ws_status_t ws_coverage_plan_create(const ws_module_t *module, ws_coverage_plan_t **out_plan) {
  *out_plan = NULL;
  ws_coverage_plan_t *plan = calloc(1, sizeof *plan);
  if (!plan) return ws_out_of_memory();
  plan->module = module;
  ws_status_t status = place_all(plan);
  if (status) {
    ws_coverage_plan_destroy(plan);
    return status;
  }
  *out_plan = plan;
  return WS_OK;
}

void ws_coverage_plan_shrink(ws_coverage_plan_t *plan) {
  ws_module_flow_release(&plan->flow);
}

void ws_coverage_plan_destroy(ws_coverage_plan_t *plan) {
  if (!plan) return;
  ws_coverage_plan_shrink(plan);
  ws_probe_list_release(&plan->list);
  release_study(&plan->solved);
  WS_RELEASE(&plan->solution.counts);
  free(plan);
}

uint32_t ws_coverage_plan_slot_count(const ws_coverage_plan_t *plan) {
  return plan->list.counter_count;
}

uint32_t ws_coverage_plan_most_slots(const ws_coverage_plan_t *plan) {
  return ws_probe_list_most_counters(&plan->list);
}

ws_coverage_probes_t ws_coverage_plan_probes(const ws_coverage_plan_t *plan, uint32_t defined) {
  ws_probe_start_t start = plan->list.starts.items[defined];
  return (ws_coverage_probes_t){ws_probe_list_of(&plan->list, defined),
                                plan->list.actions.items + start.probe, start.counter};
}

ws_status_t ws_coverage_plan_solve(ws_coverage_plan_t *plan, uint32_t defined,
                                   const uint64_t *slots, ws_arena_t *arena,
                                   ws_counts_t *out_counts) {
  study_t *solved = &plan->solved;
  solved->graph.maps_code = true;
  WS_TRY(study_body(plan, defined, solved));
  WS_TRY(WS_RESIZE(&plan->solution.counts, solved->graph.edges.count));
  ws_evidence_weigh(&solved->evidence, &solved->graph,
                    slots + ws_coverage_plan_probes(plan, defined).first_slot,
                    plan->solution.trap_count, plan->was_interrupted, plan->solution.counts.items);
  *out_counts = (ws_counts_t){.first_call = (uint32_t)plan->solution.counts.items[WS_ENTRY_EDGE]};
  return ws_solution_counts(&plan->solution, &solved->graph, ws_body_reader(plan->module, defined),
                            arena, out_counts);
}

bool ws_coverage_plan_find_traps(ws_coverage_plan_t *plan, const uint64_t *slots,
                                 bool was_interrupted) {
  uint64_t net_entries = slots[WS_NET_ENTRIES_SLOT] - ws_probe_list_count_exits(&plan->list, slots);
  plan->solution.trap_count = net_entries;
  plan->was_interrupted = was_interrupted;
  return net_entries != 0;
}
