#include "instrument/blocks/plan.h"

#include "instrument/blocks/probes.h"
#include "instrument/blocks/solve.h"

// Graphs would take many times the module's size, so only the probes are kept. Solving a function
// builds its graph again.
struct ws_block_plan_t {
  const ws_module_t *module;
  ws_outline_t outline;
  ws_returns_t returns;
  WS_VECTOR(ws_probe_t) probes;        // One for each counter.
  WS_VECTOR(uint32_t) first_counters;  // For each body, and one past the last.
  // Of the function that was placed last.
  ws_graph_t graph;
  ws_tree_t tree;
  ws_solution_t solution;
};

static ws_status_t place(ws_block_plan_t *plan, uint32_t defined) {
  WS_TRY(ws_graph_build(&plan->graph, &plan->outline, &plan->returns, defined));
  // Counting an arm of a br_table takes a local.
  bool spares_tables = ws_local_count(plan->module, defined) >= WS_LOCAL_LIMIT;
  return ws_tree_choose(&plan->tree, &plan->graph, plan->module->bytes.data, spares_tables);
}

static ws_status_t keep_probes(ws_block_plan_t *plan) {
  size_t edge_count = plan->graph.edges.count;
  size_t count = plan->probes.count;
  WS_TRY(WS_RESERVE(&plan->probes, count + edge_count));
  for (size_t i = 0; i < edge_count; i++) {
    const ws_edge_t *edge = &plan->graph.edges.items[i];
    plan->probes.items[count] =
        (ws_probe_t){edge->offset, edge->label, edge->kind, edge->carries_values};
    count += plan->tree.roles.items[i] == WS_ROLE_COUNTED;
  }
  plan->probes.count = count;
  return WS_OK;
}

static ws_status_t place_all(ws_block_plan_t *plan) {
  const ws_module_t *module = plan->module;
  WS_TRY(ws_outline_make(module, &plan->outline));
  WS_TRY(ws_returns_find(&plan->outline, &plan->returns));
  WS_TRY(WS_RESIZE(&plan->first_counters, module->bodies.count + 1));
  for (uint32_t i = 0; i < module->bodies.count; i++) {
    WS_TRY(place(plan, i));
    WS_TRY(keep_probes(plan));
    plan->first_counters.items[i + 1] = (uint32_t)plan->probes.count;
  }
  return WS_OK;
}

ws_status_t ws_block_plan_create(const ws_module_t *module, ws_block_plan_t **out_plan) {
  *out_plan = NULL;
  ws_block_plan_t *plan = calloc(1, sizeof *plan);
  if (!plan) return ws_out_of_memory();
  plan->module = module;
  ws_status_t status = place_all(plan);
  if (status) {
    ws_block_plan_destroy(plan);
    return status;
  }
  *out_plan = plan;
  return WS_OK;
}

void ws_block_plan_destroy(ws_block_plan_t *plan) {
  if (!plan) return;
  ws_outline_release(&plan->outline);
  ws_returns_release(&plan->returns);
  WS_RELEASE(&plan->probes);
  WS_RELEASE(&plan->first_counters);
  ws_graph_release(&plan->graph);
  ws_tree_release(&plan->tree);
  ws_solution_release(&plan->solution);
  free(plan);
}

uint32_t ws_block_plan_counter_count(const ws_block_plan_t *plan) {
  return (uint32_t)plan->probes.count;
}

uint32_t ws_block_plan_most_counters(const ws_block_plan_t *plan) {
  const uint32_t *firsts = plan->first_counters.items;
  uint32_t most = 0;
  for (size_t i = 0; i < plan->module->bodies.count; i++) {
    if (firsts[i + 1] - firsts[i] > most) most = firsts[i + 1] - firsts[i];
  }
  return most;
}

ws_status_t ws_block_plan_write_body(const ws_block_plan_t *plan, uint32_t defined,
                                     const ws_storage_t *storage, ws_writer_t *code) {
  const uint32_t *first = &plan->first_counters.items[defined];
  ws_probes_t probes = {plan->probes.items + first[0], first[1] - first[0], first[0]};
  return ws_write_probed_body(plan->module, defined, probes, storage, code);
}

ws_status_t ws_block_plan_solve(ws_block_plan_t *plan, uint32_t defined, const uint64_t *counters,
                                ws_arena_t *arena, ws_counts_t *inout_counts,
                                bool *out_inconsistent) {
  plan->graph.maps_code = true;
  WS_TRY(place(plan, defined));
  WS_TRY(ws_solve_edges(&plan->solution, &plan->graph, &plan->tree, inout_counts->calls, counters,
                        plan->first_counters.items[defined]));
  if (plan->solution.is_inconsistent) *out_inconsistent = true;
  return ws_solution_counts(&plan->solution, &plan->graph, ws_body_reader(plan->module, defined),
                            arena, inout_counts);
}
