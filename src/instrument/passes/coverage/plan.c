#include "instrument/passes/coverage/plan.h"

#include "instrument/passes/blocks/solve.h"
#include "wasm/batches.h"

// Of the function that was studied last.
typedef struct study_t {
  ws_graph_t graph;
  ws_evidence_t evidence;
} study_t;

// Where a body's probes and slots start or end.
typedef struct extent_t {
  uint32_t probe;
  uint32_t slot;
} extent_t;

// Those of some bodies.
typedef struct probe_list_t {
  WS_VECTOR(ws_edge_probe_t) probes;
  WS_VECTOR(uint8_t) actions;
  WS_VECTOR(extent_t) ends;  // For each body.
} probe_list_t;

// One thread's state.
typedef struct placer_t {
  study_t study;
  probe_list_t list;  // Of its batch.
} placer_t;

// Graphs would take many times the module's size, so solving a function builds its graph again.
struct ws_coverage_plan_t {
  const ws_module_t *module;
  ws_module_flow_t flow;
  probe_list_t list;
  study_t solved;
  ws_solution_t solution;
  bool was_interrupted;
};

static extent_t start_of(const probe_list_t *list, size_t body) {
  return body ? list->ends.items[body - 1] : (extent_t){0};
}

static void release_list(probe_list_t *list) {
  WS_RELEASE(&list->probes);
  WS_RELEASE(&list->actions);
  WS_RELEASE(&list->ends);
}

static ws_status_t study_body(const ws_coverage_plan_t *plan, uint32_t defined, study_t *study) {
  WS_TRY(ws_graph_build(&study->graph, &plan->flow, defined));
  // A probe on an arm of a br_table takes a local.
  bool spares_tables = ws_local_count(plan->module, defined) >= WS_LOCAL_LIMIT;
  return ws_evidence_choose(&study->evidence, &study->graph, plan->module, spares_tables);
}

static void release_study(study_t *study) {
  ws_graph_release(&study->graph);
  ws_evidence_release(&study->evidence);
}

static ws_status_t make_room(probe_list_t *list, size_t extra) {
  WS_TRY(WS_RESERVE(&list->probes, list->probes.count + extra));
  return WS_RESERVE(&list->actions, list->actions.count + extra);
}

static void add_probe(probe_list_t *list, ws_edge_probe_t probe, unsigned actions) {
  if (!actions) return;
  list->probes.items[list->probes.count++] = probe;
  list->actions.items[list->actions.count++] = (uint8_t)actions;
}

static ws_status_t add_probes(probe_list_t *list, const study_t *study) {
  const ws_graph_t *graph = &study->graph;
  const ws_graph_node_t *nodes = graph->nodes.items;
  uint32_t slot_count = start_of(list, list->ends.count).slot;
  WS_TRY(make_room(list, 2 * graph->edges.count));
  for (size_t i = 0; i < graph->edges.count; i++) {
    const ws_edge_t *edge = &graph->edges.items[i];
    ws_edge_evidence_t evidence = study->evidence.edges.items[i];
    unsigned record =
        evidence.needs_count || nodes[edge->to].is_boundary ? WS_COUNTS : WS_SETS_FLAG;
    if (evidence.source != WS_FROM_PROBE) record = 0;
    add_probe(list, ws_arrival_probe_of(edge), nodes[edge->from].is_boundary ? WS_ENTERS : 0);
    add_probe(list, ws_probe_of(edge), record | (nodes[edge->to].is_boundary ? WS_LEAVES : 0U));
    slot_count += record != 0;
  }
  return WS_PUSH(&list->ends, (extent_t){(uint32_t)list->probes.count, slot_count});
}

static ws_status_t place_batch(const void *plan, void *scratch, ws_body_batch_t batch) {
  placer_t *placer = scratch;
  placer->list.probes.count = placer->list.actions.count = placer->list.ends.count = 0;
  for (uint32_t defined = batch.first; defined < batch.end; defined++) {
    WS_TRY(study_body(plan, defined, &placer->study));
    WS_TRY(add_probes(&placer->list, &placer->study));
  }
  return WS_OK;
}

static ws_status_t keep_batch(void *plan, void *scratch, ws_body_batch_t batch) {
  probe_list_t *all = &((ws_coverage_plan_t *)plan)->list;
  const probe_list_t *part = &((const placer_t *)scratch)->list;
  extent_t start = start_of(all, batch.first);
  WS_TRY(make_room(all, part->probes.count));
  for (size_t i = 0; i < part->probes.count; i++) {
    add_probe(all, part->probes.items[i], part->actions.items[i]);
  }
  for (size_t i = 0; i < part->ends.count; i++) {
    extent_t end = part->ends.items[i];
    WS_TRY(WS_PUSH(&all->ends, (extent_t){start.probe + end.probe, start.slot + end.slot}));
  }
  return WS_OK;
}

static void release_placer(void *scratch) {
  placer_t *placer = scratch;
  release_study(&placer->study);
  release_list(&placer->list);
}

static ws_status_t place_all(ws_coverage_plan_t *plan) {
  WS_TRY(ws_module_flow_find(plan->module, false, &plan->flow));
  WS_TRY(make_room(&plan->list, 1));  // So that no pointer is NULL.
  return ws_run_batches(plan->module, (ws_batch_job_t){.work = place_batch,
                                                       .keep = keep_batch,
                                                       .release = release_placer,
                                                       .scratch_size = sizeof(placer_t),
                                                       .context = plan});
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
  release_list(&plan->list);
  release_study(&plan->solved);
  WS_RELEASE(&plan->solution.counts);
  free(plan);
}

uint32_t ws_coverage_plan_slot_count(const ws_coverage_plan_t *plan) {
  return WS_FIRST_PROBE_SLOT + start_of(&plan->list, plan->list.ends.count).slot;
}

uint32_t ws_coverage_plan_most_slots(const ws_coverage_plan_t *plan) {
  uint32_t most = 0;
  for (size_t i = 0; i < plan->list.ends.count; i++) {
    uint32_t count = plan->list.ends.items[i].slot - start_of(&plan->list, i).slot;
    if (count > most) most = count;
  }
  return most;
}

ws_coverage_probes_t ws_coverage_plan_probes(const ws_coverage_plan_t *plan, uint32_t defined) {
  const probe_list_t *list = &plan->list;
  extent_t start = start_of(list, defined), end = list->ends.items[defined];
  return (ws_coverage_probes_t){{list->probes.items + start.probe, end.probe - start.probe},
                                list->actions.items + start.probe,
                                WS_FIRST_PROBE_SLOT + start.slot};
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
  uint64_t net_entries = slots[WS_NET_ENTRIES_SLOT];
  for (size_t i = 0, slot = WS_FIRST_PROBE_SLOT; i < plan->list.actions.count; i++) {
    unsigned actions = plan->list.actions.items[i];
    if (actions == (WS_COUNTS | WS_LEAVES)) net_entries -= slots[slot];
    slot += (actions & (WS_SETS_FLAG | WS_COUNTS)) != 0;
  }
  plan->solution.trap_count = net_entries;
  plan->was_interrupted = was_interrupted;
  return net_entries != 0;
}
