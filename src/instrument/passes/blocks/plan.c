// Places the counters of a module.
#include "instrument/passes/blocks/state.h"
#include "instrument/placement/guided_tree.h"
#include "wasm/markers.h"

ws_status_t ws_block_plan_place(const ws_block_plan_t *plan, uint32_t defined,
                                ws_block_placement_t *placement) {
  WS_TRY(ws_graph_build(&placement->graph, &plan->flow, defined));
  // Counting an arm of a br_table takes a local.
  bool spares_tables = ws_local_count(plan->module, defined) >= WS_LOCAL_LIMIT;
  WS_TRY((plan->version == 1 ? ws_tree_choose_version_1 : ws_tree_choose)(
      &placement->tree, &placement->graph, plan->module->bytes.data, spares_tables));
  return ws_choices_apply(&plan->choices, defined, &placement->graph, &placement->tree);
}

static void release_placement(void *scratch) {
  ws_block_placement_t *placement = scratch;
  ws_graph_release(&placement->graph);
  ws_tree_release(&placement->tree);
}

static ws_status_t add_probes(const ws_block_placement_t *placement, ws_probe_list_t *list) {
  const ws_graph_t *graph = &placement->graph;
  const uint8_t *roles = placement->tree.roles.items;
  size_t count = list->probes.count;
  uint32_t counter_count = list->counter_count;
  WS_TRY(WS_RESERVE(&list->probes, count + 2 * graph->edges.count));
  ws_edge_probe_t *probes = list->probes.items;
  // An entry whose counter lacks the calls has no probe.
  size_t first = placement->tree.entry_is_calls, end = graph->edges.count;
  counter_count += placement->tree.entry_is_calls;
  // Each probe is made, and kept if it is needed, since a branch could not be predicted.
  for (size_t i = first; i < end; i++) {
    const ws_edge_t *edge = &graph->edges.items[i];
    probes[count] = ws_arrival_probe_of(edge);
    count += ws_is_arrival(graph, edge);
    probes[count] = ws_probe_of(edge);
    count += roles[i] == WS_ROLE_COUNTED;
    counter_count += roles[i] == WS_ROLE_COUNTED;
  }
  list->probes.count = count;
  list->counter_count = counter_count;
  return WS_OK;
}

// Before the function's probes are added.
static ws_status_t add_exits(const ws_block_placement_t *placement, ws_probe_list_t *list) {
  const ws_graph_t *graph = &placement->graph;
  for (uint32_t i = 0, counter = list->counter_count; i < graph->edges.count; i++) {
    if (placement->tree.roles.items[i] != WS_ROLE_COUNTED) continue;
    bool leaves = graph->nodes.items[graph->edges.items[i].to].is_boundary;
    if (leaves) WS_TRY(WS_PUSH(&list->exits, counter));
    counter++;
  }
  return WS_OK;
}

static ws_status_t place_body(const void *context, void *placement, uint32_t defined,
                              ws_probe_list_t *list) {
  const ws_block_plan_t *plan = context;
  WS_TRY(ws_block_plan_place(plan, defined, placement));
  if (plan->keeps_exits) WS_TRY(add_exits(placement, list));
  return add_probes(placement, list);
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
  ws_placing_t placing = {place_body, release_placement, sizeof(ws_block_placement_t), plan,
                          plan->version == 1 ? 0 : WS_ARRIVAL_COUNTER + 1};
  return ws_probe_list_make(module, &placing, &plan->list);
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
  ws_probe_list_release(&plan->list);
  release_placement(&plan->solved);
  WS_RELEASE(&plan->solution.counts);
  WS_RELEASE(&plan->solution.balances);
  ws_resumption_release(&plan->resumption);
  free(plan);
}

uint32_t ws_block_plan_counter_count(const ws_block_plan_t *plan) {
  return plan->list.counter_count;
}

uint32_t ws_block_plan_most_counters(const ws_block_plan_t *plan) {
  return ws_probe_list_most_counters(&plan->list);
}

ws_probes_t ws_block_plan_probes(const ws_block_plan_t *plan, uint32_t defined,
                                 uint32_t *out_first_counter) {
  *out_first_counter = plan->list.starts.items[defined].counter;
  return ws_probe_list_of(&plan->list, defined);
}
