#include "instrument/passes/blocks/plan.h"

#include "instrument/passes/blocks/solve.h"
#include "instrument/placement/choices.h"
#include "instrument/placement/guided_tree.h"
#include "instrument/resumption.h"
#include "wasm/batches.h"
#include "wasm/markers.h"

// Of the function that was placed last.
typedef struct placement_t {
  ws_graph_t graph;
  ws_tree_t tree;
} placement_t;

// Where a body's probes and counters start or end.
typedef struct extent_t {
  uint32_t probe;
  uint32_t counter;
} extent_t;

// One thread's state. Probes and counters are numbered from the start of its batch.
typedef struct placer_t {
  placement_t placement;
  WS_VECTOR(ws_edge_probe_t) probes;
  uint32_t counter_count;
  WS_VECTOR(extent_t) ends;  // For each body.
  WS_VECTOR(uint32_t) exits;
} placer_t;

// Graphs would take many times the module's size, so only the probes are kept. Solving a function
// builds its graph again.
struct ws_block_plan_t {
  const ws_module_t *module;
  uint32_t version;
  ws_writer_t choice_bytes;
  ws_choices_t choices;
  ws_module_flow_t flow;
  WS_VECTOR(ws_edge_probe_t) probes;
  WS_VECTOR(extent_t) starts;  // For each body, and one past the last.
  WS_VECTOR(uint32_t) exits;   // The counters at which control leaves the module.
  bool keeps_exits;
  bool was_interrupted;
  placement_t solved;
  ws_solution_t solution;
  bool knows_resumption;
  ws_resumption_t resumption;
};

static ws_status_t place(const ws_block_plan_t *plan, uint32_t defined, placement_t *placement) {
  WS_TRY(ws_graph_build(&placement->graph, &plan->flow, defined));
  // Counting an arm of a br_table takes a local.
  bool spares_tables = ws_local_count(plan->module, defined) >= WS_LOCAL_LIMIT;
  WS_TRY((plan->version == 1 ? ws_tree_choose_version_1 : ws_tree_choose)(
      &placement->tree, &placement->graph, plan->module->bytes.data, spares_tables));
  return ws_choices_apply(&plan->choices, defined, &placement->graph, &placement->tree);
}

static void release_placement(placement_t *placement) {
  ws_graph_release(&placement->graph);
  ws_tree_release(&placement->tree);
}

static ws_status_t add_probes(placer_t *placer) {
  const ws_graph_t *graph = &placer->placement.graph;
  const uint8_t *roles = placer->placement.tree.roles.items;
  size_t count = placer->probes.count;
  WS_TRY(WS_RESERVE(&placer->probes, count + 2 * graph->edges.count));
  ws_edge_probe_t *probes = placer->probes.items;
  for (size_t i = 0; i < graph->edges.count; i++) {
    const ws_edge_t *edge = &graph->edges.items[i];
    if (ws_is_arrival(graph, edge)) probes[count++] = ws_arrival_probe_of(edge);
    probes[count] = ws_probe_of(edge);
    bool is_calls = i == WS_ENTRY_EDGE && placer->placement.tree.entry_is_calls;
    count += roles[i] == WS_ROLE_COUNTED && !is_calls;
    placer->counter_count += roles[i] == WS_ROLE_COUNTED;
  }
  placer->probes.count = count;
  return WS_PUSH(&placer->ends, (extent_t){(uint32_t)count, placer->counter_count});
}

// Before the function's probes are added.
static ws_status_t add_exits(placer_t *placer) {
  const ws_graph_t *graph = &placer->placement.graph;
  for (uint32_t i = 0, counter = placer->counter_count; i < graph->edges.count; i++) {
    if (placer->placement.tree.roles.items[i] != WS_ROLE_COUNTED) continue;
    bool leaves = graph->nodes.items[graph->edges.items[i].to].is_boundary;
    if (leaves) WS_TRY(WS_PUSH(&placer->exits, counter));
    counter++;
  }
  return WS_OK;
}

static ws_status_t place_batch(const void *context, void *scratch, ws_body_batch_t batch) {
  const ws_block_plan_t *plan = context;
  placer_t *placer = scratch;
  placer->probes.count = placer->ends.count = placer->exits.count = placer->counter_count = 0;
  for (uint32_t defined = batch.first; defined < batch.end; defined++) {
    WS_TRY(place(plan, defined, &placer->placement));
    if (plan->keeps_exits) WS_TRY(add_exits(placer));
    WS_TRY(add_probes(placer));
  }
  return WS_OK;
}

static ws_status_t keep_batch(void *context, void *scratch, ws_body_batch_t batch) {
  ws_block_plan_t *plan = context;
  const placer_t *placer = scratch;
  extent_t start = plan->starts.items[batch.first];
  WS_TRY(WS_RESERVE(&plan->probes, start.probe + placer->probes.count + 1));
  memcpy(plan->probes.items + start.probe, placer->probes.items,
         placer->probes.count * sizeof(ws_edge_probe_t));
  plan->probes.count += placer->probes.count;
  for (size_t i = 0; i < placer->ends.count; i++) {
    extent_t end = placer->ends.items[i];
    plan->starts.items[batch.first + i + 1] =
        (extent_t){start.probe + end.probe, start.counter + end.counter};
  }
  for (size_t i = 0; i < placer->exits.count; i++) {
    WS_TRY(WS_PUSH(&plan->exits, start.counter + placer->exits.items[i]));
  }
  return WS_OK;
}

static void release_placer(void *scratch) {
  placer_t *placer = scratch;
  release_placement(&placer->placement);
  WS_RELEASE(&placer->probes);
  WS_RELEASE(&placer->ends);
  WS_RELEASE(&placer->exits);
}

static ws_status_t make_choices(ws_block_plan_t *plan, ws_block_rules_t rules) {
  if (rules.choices.size && rules.version == 1) return ws_error("version 1 had no guides");
  ws_write_bytes(&plan->choice_bytes, rules.choices);
  if (rules.guide) WS_TRY(ws_choose_by_guide(&plan->flow, rules.guide, &plan->choice_bytes));
  WS_TRY(ws_writer_status(&plan->choice_bytes));
  return ws_choices_read(ws_block_plan_choices(plan), (uint32_t)plan->module->bodies.count,
                         &plan->choices);
}

static ws_status_t place_all(ws_block_plan_t *plan, ws_block_rules_t rules) {
  const ws_module_t *module = plan->module;
  WS_TRY(ws_module_flow_find(module, plan->version == 1, &plan->flow));
  WS_TRY(make_choices(plan, rules));
  WS_TRY(WS_RESIZE(&plan->starts, module->bodies.count + 1));
  plan->starts.items[0].counter = plan->version == 1 ? 0 : WS_ARRIVAL_COUNTER + 1;
  return ws_run_batches(module, (ws_batch_job_t){.work = place_batch,
                                                 .keep = keep_batch,
                                                 .release = release_placer,
                                                 .scratch_size = sizeof(placer_t),
                                                 .context = plan});
}

ws_status_t ws_block_plan_create(const ws_module_t *module, ws_block_rules_t rules,
                                 ws_block_plan_t **out_plan) {
  *out_plan = NULL;
  ws_block_plan_t *plan = calloc(1, sizeof *plan);
  if (!plan) return ws_out_of_memory();
  plan->module = module;
  plan->version = rules.version;
  plan->keeps_exits = rules.version > 1 && !rules.only_places;
  ws_status_t status = place_all(plan, rules);
  if (status) {
    ws_block_plan_destroy(plan);
    return status;
  }
  *out_plan = plan;
  return WS_OK;
}

ws_bytes_t ws_block_plan_choices(const ws_block_plan_t *plan) {
  return ws_writer_bytes(&plan->choice_bytes);
}

bool ws_block_plan_entry_is_calls(const ws_block_plan_t *plan, uint32_t defined) {
  return ws_choices_entry_is_calls(&plan->choices, defined);
}

bool ws_block_plan_is_open(const ws_block_plan_t *plan, uint32_t defined) {
  return ws_function_is_open(&plan->flow.boundary, plan->module->imported_function_count + defined);
}

bool ws_block_plan_is_closed_marker(const ws_block_plan_t *plan, uint32_t defined) {
  return !ws_block_plan_is_open(plan, defined) && ws_is_marker(plan->module, defined);
}

void ws_block_plan_shrink(ws_block_plan_t *plan) {
  ws_module_flow_release(&plan->flow);
}

void ws_block_plan_destroy(ws_block_plan_t *plan) {
  if (!plan) return;
  ws_block_plan_shrink(plan);
  ws_writer_release(&plan->choice_bytes);
  WS_RELEASE(&plan->choices);
  WS_RELEASE(&plan->probes);
  WS_RELEASE(&plan->starts);
  WS_RELEASE(&plan->exits);
  release_placement(&plan->solved);
  WS_RELEASE(&plan->solution.counts);
  WS_RELEASE(&plan->solution.balances);
  ws_resumption_release(&plan->resumption);
  free(plan);
}

uint32_t ws_block_plan_counter_count(const ws_block_plan_t *plan) {
  return plan->starts.items[plan->module->bodies.count].counter;
}

uint32_t ws_block_plan_most_counters(const ws_block_plan_t *plan) {
  const extent_t *starts = plan->starts.items;
  uint32_t most = 0;
  for (size_t i = 0; i < plan->module->bodies.count; i++) {
    uint32_t count = starts[i + 1].counter - starts[i].counter;
    if (count > most) most = count;
  }
  return most;
}

ws_probes_t ws_block_plan_probes(const ws_block_plan_t *plan, uint32_t defined,
                                 uint32_t *out_first_counter) {
  const extent_t *start = &plan->starts.items[defined];
  *out_first_counter = start->counter;
  return (ws_probes_t){plan->probes.items + start->probe, start[1].probe - start->probe};
}

// Only a function that is resumed has more entries than calls.
static ws_status_t check_entries(ws_block_plan_t *plan, uint32_t defined, uint64_t calls) {
  if (plan->solution.counts.items[WS_ENTRY_EDGE] <= calls) return WS_OK;
  if (!plan->knows_resumption) {
    plan->knows_resumption = true;
    WS_TRY(ws_resumption_find(plan->module, &plan->resumption));
  }
  plan->solution.is_inconsistent |= !ws_resumable(&plan->resumption, defined).can_resume;
  return WS_OK;
}

uint64_t ws_block_plan_net_entries(const ws_block_plan_t *plan, const uint64_t *calls,
                                   const uint64_t *counters) {
  if (!plan->keeps_exits) return 0;
  uint64_t net_entries = counters[WS_ARRIVAL_COUNTER];
  for (uint32_t i = 0; i < plan->module->bodies.count; i++) {
    if (calls[i] && ws_block_plan_is_open(plan, i)) net_entries += calls[i];
  }
  for (size_t i = 0; i < plan->exits.count; i++) net_entries -= counters[plan->exits.items[i]];
  return net_entries;
}

void ws_block_plan_allow_for_traps(ws_block_plan_t *plan, uint64_t count) {
  plan->solution.trap_count = count;
}

void ws_block_plan_allow_for_interruption(ws_block_plan_t *plan) {
  plan->was_interrupted = true;
}

// Only the branch itself can be too high: what follows from it is no higher for that.
static void doubt_early_counts(ws_block_plan_t *plan, uint32_t defined) {
  uint64_t traps = plan->solution.trap_count;
  if (plan->version == 1 || !(traps || plan->was_interrupted)) return;
  const ws_graph_t *graph = &plan->solved.graph;
  bool has_spare_local = ws_local_count(plan->module, defined) < WS_LOCAL_LIMIT;
  for (size_t i = 0; i < graph->edges.count; i++) {
    const ws_edge_t *edge = &graph->edges.items[i];
    if (plan->solved.tree.roles.items[i] != WS_ROLE_COUNTED ||
        !ws_counts_early(edge, plan->module->bytes.data, has_spare_local)) {
      continue;
    }
    uint64_t *count = &plan->solution.counts.items[i];
    *count = ws_certain_count(graph, edge, *count, traps, plan->was_interrupted);
  }
}

ws_status_t ws_block_plan_solve(ws_block_plan_t *plan, uint32_t defined, const uint64_t *counters,
                                ws_arena_t *arena, ws_counts_t *inout_counts) {
  placement_t *solved = &plan->solved;
  solved->graph.maps_code = true;
  WS_TRY(place(plan, defined, solved));
  WS_TRY(ws_solve_edges(&plan->solution, &solved->graph, &solved->tree, inout_counts->calls,
                        counters, plan->starts.items[defined].counter));
  WS_TRY(check_entries(plan, defined, inout_counts->calls));
  doubt_early_counts(plan, defined);
  return ws_solution_counts(&plan->solution, &solved->graph, ws_body_reader(plan->module, defined),
                            arena, inout_counts);
}

// Control that came into the module and never left it was stopped there.
bool ws_block_plan_found_trap(const ws_block_plan_t *plan, const uint64_t *counters) {
  return plan->solution.is_inconsistent ||
         (plan->version > 1 && plan->solution.net_entries + counters[WS_ARRIVAL_COUNTER] != 0);
}
