#include "instrument/passes/blocks/solve.h"

#include "wasm/executed.h"

// Sums wrap, so a count with its top bit set stands for one below zero.
typedef struct ws_balance_t {
  uint64_t surplus;  // What the edges that are solved bring in, less what they take out.
  uint32_t unsolved_count;
  uint32_t unsolved;    // All those edges, XORed: with one left, that one.
  uint32_t first_edge;  // Of those that lead here.
  bool has_run;
} balance_t;

static bool is_negative(uint64_t count) {
  return count > INT64_MAX;
}

// Of `count`, as many as `doubtful` may be calls that were cut short before the edge's end.
static void set_count(ws_solution_t *solution, const ws_graph_t *graph, uint32_t edge,
                      uint64_t count, uint64_t doubtful) {
  uint64_t certain = is_negative(count) ? count : count > doubtful ? count - doubtful : 0;
  solution->counts.items[edge] = certain;
  solution->balances.items[graph->edges.items[edge].from].surplus -= count;
  solution->balances.items[graph->edges.items[edge].from].has_run |= certain > 0;
  solution->balances.items[graph->edges.items[edge].to].surplus += count;
}

// `change` is 1 or -1.
static void note_unsolved(ws_solution_t *solution, const ws_graph_t *graph, uint32_t edge,
                          int change) {
  uint32_t ends[] = {graph->edges.items[edge].from, graph->edges.items[edge].to};
  for (size_t i = 0; i < WS_COUNT_OF(ends); i++) {
    solution->balances.items[ends[i]].unsolved_count += (uint32_t)change;
    solution->balances.items[ends[i]].unsolved ^= edge;
  }
}

// After a trap, the least that the edge to a node can have run. A loop that ran was entered.
static uint64_t raise_to_certain(ws_solution_t *solution, const ws_graph_t *graph, uint32_t index,
                                 uint64_t count) {
  const ws_edge_t *edge = &graph->edges.items[index];
  const balance_t *to = &solution->balances.items[edge->to];
  bool enters_loop = graph->nodes.items[edge->to].loop_depth && to->first_edge == index;
  uint64_t least = enters_loop && to->has_run;
  if (!is_negative(count) && count >= least) return count;
  solution->is_inconsistent = true;
  return least;
}

// Solves the edge of a leaf of the tree, and goes on while that makes a new leaf.
static void solve_from(ws_solution_t *solution, const ws_graph_t *graph, uint32_t node,
                       bool gives_lower_bounds) {
  const balance_t *balances = solution->balances.items;
  while (ws_tree_node(graph, node) != WS_CALLER_NODE && balances[node].unsolved_count == 1) {
    uint32_t index = balances[node].unsolved;
    const ws_edge_t *edge = &graph->edges.items[index];
    bool leaves = edge->from == node;
    uint64_t count = leaves ? balances[node].surplus : -balances[node].surplus;
    if (gives_lower_bounds && !leaves) count = raise_to_certain(solution, graph, index, count);
    set_count(solution, graph, index, count, leaves ? solution->trap_count : 0);
    note_unsolved(solution, graph, index, -1);
    node = leaves ? edge->to : edge->from;
  }
}

static bool is_possible(ws_node_kind_t kind, uint64_t surplus) {
  switch (kind) {
    case WS_NODE_BALANCED:
      return surplus == 0;
    case WS_NODE_CALL:
      return !is_negative(surplus);
    case WS_NODE_HANDLER:
      return !is_negative(-surplus);
    default:
      return true;
  }
}

ws_status_t ws_solve_edges(ws_solution_t *solution, const ws_graph_t *graph, const ws_tree_t *tree,
                           uint64_t calls, const uint64_t *counters, uint32_t first_counter) {
  solution->counts.count = solution->balances.count = 0;
  WS_TRY(WS_RESIZE(&solution->counts, graph->edges.count));
  WS_TRY(WS_RESIZE(&solution->balances, graph->nodes.count));
  bool is_version_1 = tree->roles.items[WS_ENTRY_EDGE] == WS_ROLE_KNOWN;
  if (is_version_1) set_count(solution, graph, WS_ENTRY_EDGE, calls, 0);
  for (uint32_t i = 0, counter = first_counter; i < graph->edges.count; i++) {
    if (i == WS_ENTRY_EDGE && tree->entry_is_calls) {
      set_count(solution, graph, i, calls + counters[counter++], solution->trap_count);
    } else if (tree->roles.items[i] == WS_ROLE_COUNTED) {
      set_count(solution, graph, i, counters[counter++], 0);
    }
    if (tree->roles.items[i] == WS_ROLE_DERIVED) note_unsolved(solution, graph, i, 1);
  }
  for (uint32_t i = (uint32_t)graph->edges.count; i-- > 0;) {
    solution->balances.items[graph->edges.items[i].to].first_edge = i;
  }
  for (uint32_t i = 0; i < graph->nodes.count; i++) solve_from(solution, graph, i, !is_version_1);

  // Whether it may have more is for the plan to say.
  solution->is_inconsistent |= solution->counts.items[WS_ENTRY_EDGE] < calls;
  for (size_t i = 0; i < graph->nodes.count; i++) {
    solution->is_inconsistent |=
        !is_possible(graph->nodes.items[i].kind, solution->balances.items[i].surplus);
  }
  for (size_t i = 0; i < graph->edges.count; i++) {
    if (!is_negative(solution->counts.items[i])) continue;
    solution->counts.items[i] = 0;
    solution->is_inconsistent = true;
  }
  return WS_OK;
}

static uint64_t count_of(const ws_solution_t *solution, uint32_t edge) {
  return edge == WS_NONE ? 0 : solution->counts.items[edge];
}

static bool has_only_markers(ws_reader_t code) {
  for (ws_instruction_t instruction; ws_read_instruction(&code, &instruction);) {
    if (ws_counts_as_instruction(instruction.opcode)) return false;
  }
  return true;
}

// Markers alone make no block. They join the one before, so an `end` after a `br` is no dead code.
static size_t fill_blocks(const ws_solution_t *solution, const ws_graph_t *graph, ws_reader_t body,
                          ws_block_count_t *blocks) {
  const ws_stretch_t *stretches = graph->stretches.items;
  uint32_t body_end = (uint32_t)(ws_reader_offset(&body) + ws_reader_remaining(&body));
  ws_read_locals(&body);
  size_t count = 0;
  for (size_t i = 0; i < graph->stretches.count; i++) {
    uint32_t offset = stretches[i].offset;
    uint32_t end = i + 1 < graph->stretches.count ? stretches[i + 1].offset : body_end;
    if (has_only_markers(ws_read_part(&body, end - offset, NULL)) && count > 0) {
      blocks[count - 1].end = end;
    } else {
      blocks[count++] = (ws_block_count_t){offset, end, count_of(solution, stretches[i].edge)};
    }
  }
  return count;
}

ws_status_t ws_solution_counts(const ws_solution_t *solution, const ws_graph_t *graph,
                               ws_reader_t body, ws_arena_t *arena, ws_counts_t *inout_counts) {
  ws_block_count_t *blocks = ws_arena_array(arena, graph->stretches.count, sizeof *blocks);
  ws_branch_count_t *branches = ws_arena_array(arena, graph->arms.count, sizeof *branches);
  if (!blocks || !branches) return ws_out_of_memory();
  for (size_t i = 0; i < graph->arms.count; i++) {
    ws_arm_t arm = graph->arms.items[i];
    branches[i] = (ws_branch_count_t){arm.offset, arm.arm, count_of(solution, arm.edge)};
  }
  inout_counts->blocks = blocks;
  inout_counts->block_count = fill_blocks(solution, graph, body, blocks);
  inout_counts->branches = branches;
  inout_counts->branch_count = graph->arms.count;
  return WS_OK;
}
