// From a module's counters back to its counts, with what traps and interruptions leave certain.
#include "instrument/passes/blocks/state.h"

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
  return net_entries - ws_probe_list_count_exits(&plan->list, counters);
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
  ws_block_placement_t *solved = &plan->solved;
  solved->graph.maps_code = true;
  WS_TRY(ws_block_plan_place(plan, defined, solved));
  WS_TRY(ws_solve_edges(&plan->solution, &solved->graph, &solved->tree, inout_counts->calls,
                        counters, plan->list.starts.items[defined].counter));
  WS_TRY(check_entries(plan, defined, inout_counts->calls));
  doubt_early_counts(plan, defined);
  return ws_solution_counts(&plan->solution, &solved->graph, ws_body_reader(plan->module, defined),
                            arena, inout_counts);
}

// Control that came into the module and never left it was stopped there.
bool ws_block_plan_found_trap(const ws_block_plan_t *plan, const uint64_t *calls,
                              const uint64_t *counters) {
  return plan->solution.is_inconsistent || ws_block_plan_net_entries(plan, calls, counters) != 0;
}
