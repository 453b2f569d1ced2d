#include "instrument/blocks/plan.h"

#include "instrument/blocks/probes.h"
#include "instrument/blocks/solve.h"
#include "wasm/batches.h"

// Of the function that was placed last.
typedef struct placement_t {
  ws_graph_t graph;
  ws_tree_t tree;
} placement_t;

// One thread's state. Counters are numbered from the start of its batch.
typedef struct placer_t {
  placement_t placement;
  WS_VECTOR(ws_edge_probe_t) probes;
  WS_VECTOR(uint32_t) counter_ends;  // For each body.
} placer_t;

// Graphs would take many times the module's size, so only the probes are kept. Solving a function
// builds its graph again.
struct ws_block_plan_t {
  const ws_module_t *module;
  ws_outline_t outline;
  ws_returns_t returns;
  WS_VECTOR(ws_edge_probe_t) probes;   // One for each counter.
  WS_VECTOR(uint32_t) first_counters;  // For each body, and one past the last.
  placement_t solved;
  ws_solution_t solution;
};

static ws_status_t place(const ws_block_plan_t *plan, uint32_t defined, placement_t *placement) {
  WS_TRY(ws_graph_build(&placement->graph, &plan->outline, &plan->returns, defined));
  // Counting an arm of a br_table takes a local.
  bool spares_tables = ws_local_count(plan->module, defined) >= WS_LOCAL_LIMIT;
  return ws_tree_choose(&placement->tree, &placement->graph, plan->module->bytes.data,
                        spares_tables);
}

static void release_placement(placement_t *placement) {
  ws_graph_release(&placement->graph);
  ws_tree_release(&placement->tree);
}

static ws_status_t add_probes(placer_t *placer) {
  const ws_edge_t *edges = placer->placement.graph.edges.items;
  const uint8_t *roles = placer->placement.tree.roles.items;
  size_t edge_count = placer->placement.graph.edges.count;
  size_t count = placer->probes.count;
  WS_TRY(WS_RESERVE(&placer->probes, count + edge_count));
  ws_edge_probe_t *probes = placer->probes.items;
  for (size_t i = 0; i < edge_count; i++) {
    probes[count] = ws_probe_of(&edges[i]);
    count += roles[i] == WS_ROLE_COUNTED;
  }
  placer->probes.count = count;
  return WS_PUSH(&placer->counter_ends, (uint32_t)count);
}

static ws_status_t place_batch(const void *plan, void *scratch, ws_body_batch_t batch) {
  placer_t *placer = scratch;
  placer->probes.count = placer->counter_ends.count = 0;
  for (uint32_t defined = batch.first; defined < batch.end; defined++) {
    WS_TRY(place(plan, defined, &placer->placement));
    WS_TRY(add_probes(placer));
  }
  return WS_OK;
}

static ws_status_t keep_batch(void *context, void *scratch, ws_body_batch_t batch) {
  ws_block_plan_t *plan = context;
  const placer_t *placer = scratch;
  size_t before = plan->probes.count;
  WS_TRY(WS_RESERVE(&plan->probes, before + placer->probes.count + 1));
  memcpy(plan->probes.items + before, placer->probes.items,
         placer->probes.count * sizeof(ws_edge_probe_t));
  plan->probes.count += placer->probes.count;
  for (size_t i = 0; i < placer->counter_ends.count; i++) {
    plan->first_counters.items[batch.first + i + 1] =
        (uint32_t)before + placer->counter_ends.items[i];
  }
  return WS_OK;
}

static void release_placer(void *scratch) {
  placer_t *placer = scratch;
  release_placement(&placer->placement);
  WS_RELEASE(&placer->probes);
  WS_RELEASE(&placer->counter_ends);
}

static ws_status_t place_all(ws_block_plan_t *plan) {
  const ws_module_t *module = plan->module;
  WS_TRY(ws_outline_make(module, &plan->outline));
  WS_TRY(ws_returns_find(&plan->outline, &plan->returns));
  WS_TRY(WS_RESIZE(&plan->first_counters, module->bodies.count + 1));
  return ws_run_batches(module, (ws_batch_job_t){.work = place_batch,
                                                 .keep = keep_batch,
                                                 .release = release_placer,
                                                 .scratch_size = sizeof(placer_t),
                                                 .context = plan});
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

void ws_block_plan_shrink(ws_block_plan_t *plan) {
  ws_outline_release(&plan->outline);
  ws_returns_release(&plan->returns);
}

void ws_block_plan_destroy(ws_block_plan_t *plan) {
  if (!plan) return;
  ws_block_plan_shrink(plan);
  WS_RELEASE(&plan->probes);
  WS_RELEASE(&plan->first_counters);
  release_placement(&plan->solved);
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
  placement_t *solved = &plan->solved;
  solved->graph.maps_code = true;
  WS_TRY(place(plan, defined, solved));
  WS_TRY(ws_solve_edges(&plan->solution, &solved->graph, &solved->tree, inout_counts->calls,
                        counters, plan->first_counters.items[defined]));
  if (plan->solution.is_inconsistent) *out_inconsistent = true;
  return ws_solution_counts(&plan->solution, &solved->graph, ws_body_reader(plan->module, defined),
                            arena, inout_counts);
}
