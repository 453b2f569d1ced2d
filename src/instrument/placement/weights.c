#include "instrument/placement/tree.h"

// Frequencies and odds are logarithms in fixed point, so that they are the same on every machine
// and survive any run of branches. Adding TWICE doubles one. The function's entry is 0.
enum {
  TWICE = 16,
  NEVER = -30000,
  LOOP_TURNS = 3 * TWICE,
  DEEPEST_LOOP = 500,
  FAILURE = -10 * TWICE,
};

// What follows runs for millions of edges whose kinds no processor could predict. So it computes
// with conditions where it could branch on them.

// What is guessed about a node.
typedef struct ws_guess_t {
  int16_t frequency;
  uint16_t depth;  // Of the innermost loop that can turn again from here.
  bool can_succeed;
  bool is_passed;  // By the pass that is under way.
} guess_t;

static int larger(int a, int b) {
  return a > b ? a : b;
}
static int smaller(int a, int b) {
  return a < b ? a : b;
}

static inline int sum(int a, int b) {
  // TWICE * log2(1 + 2^-(difference / TWICE)), for every fourth difference.
  static const uint8_t gains[] = {16, 14, 12, 11, 9, 8, 7, 6, 5, 4, 4, 3,
                                  3,  2,  2,  2,  1, 1, 1, 1, 1, 1, 1, 0};
  int step = (abs(a - b) + 2) >> 2;
  return larger(a, b) + gains[smaller(step, (int)WS_COUNT_OF(gains) - 1)];
}

// Code inside a `loop` that can only leave it is no part of the loop, and code that can only trap
// or throw hardly runs. Going backwards finds both.
static void look_ahead(const ws_graph_t *graph, guess_t *guesses) {
  const ws_graph_node_t *nodes = graph->nodes.items;
  const ws_edge_t *edges = graph->edges.items;
  guesses[WS_CALLER_NODE].can_succeed = true;
  for (size_t i = graph->edges.count; i-- > WS_ENTRY_EDGE + 1;) {
    const guess_t *to = &guesses[edges[i].to];
    int depth = to->depth, loop_depth = nodes[edges[i].to].loop_depth;
    bool can_succeed = to->can_succeed;
    if (loop_depth) {
      bool goes_back = !to->is_passed;
      depth = goes_back ? loop_depth : smaller(depth, loop_depth - 1);
      can_succeed |= goes_back;
    }
    guess_t *from = &guesses[edges[i].from];
    from->depth = (uint16_t)larger(from->depth, depth);
    from->can_succeed |= can_succeed & (edges[i].kind != WS_EDGE_NO_RETURN);
    from->is_passed = true;
  }
}

// The odds that the condition of an `if` or `br_if` holds, by the byte before it. That is nearly
// always the opcode that computes the condition.
static const int8_t odds_of_condition[256] = {
    [WS_OP_I32_EQ] = -TWICE, [WS_OP_I64_EQ] = -TWICE,      [WS_OP_I32_NE] = TWICE,
    [WS_OP_I64_NE] = TWICE,  [WS_OP_I32_EQZ] = -TWICE / 2,
};

static const struct {
  int8_t condition;  // 1 if the edge runs when the condition holds, and -1 if when it does not.
  int8_t odds;
  int8_t cost;               // Of what probes.c writes, against a plain increment on the edge.
  uint8_t cost_with_values;  // Against an increment at the edge's source.
} kinds[WS_EDGE_NO_RETURN + 1] = {
    [WS_EDGE_TAKEN] = {.condition = 1, .cost = TWICE / 4, .cost_with_values = TWICE},
    [WS_EDGE_TABLE_ARM] = {.cost = TWICE / 4, .cost_with_values = 2 * TWICE},
    // A then-branch is more often the special case.
    [WS_EDGE_FALSE] = {.condition = -1, .odds = TWICE / 2},
    [WS_EDGE_MISSING_ELSE] = {.cost = TWICE / 4},
};

// Against the other edges from the same node.
static inline int odds_of(const guess_t *guesses, const ws_edge_t *edge, const uint8_t *code) {
  const guess_t *to = &guesses[edge->to];
  if (edge->kind == WS_EDGE_NO_RETURN) return FAILURE;
  return !to->can_succeed * FAILURE - (to->depth < guesses[edge->from].depth) * LOOP_TURNS +
         kinds[edge->kind].odds +
         kinds[edge->kind].condition * odds_of_condition[code[edge->offset - 1]];
}

static inline int cost_of(const ws_edge_t *edge, int frequency, int source_frequency) {
  int with_values = kinds[edge->kind].cost_with_values;
  if (edge->carries_values && with_values) return source_frequency + with_values;
  return frequency + kinds[edge->kind].cost;
}

static int frequency_of(const ws_graph_t *graph, const guess_t *guesses, uint32_t node) {
  ws_graph_node_t facts = graph->nodes.items[node];
  int frequency = guesses[node].frequency;
  if (facts.kind == WS_NODE_OUTSIDE) return 0;
  if (facts.kind == WS_NODE_HANDLER) frequency = larger(frequency, FAILURE);
  frequency += (facts.loop_depth > 0) * LOOP_TURNS;
  // More would come from a loop with many ways out, each of which was given its share.
  return smaller(frequency, LOOP_TURNS * smaller(guesses[node].depth, DEEPEST_LOOP));
}

// Gives an edge its `share` of the frequency of its `source`.
static inline void weigh_edge(const ws_edge_t *edge, int source, int share, guess_t *guesses,
                              uint16_t *out_cost) {
  int frequency = larger(source + share, NEVER);
  guess_t *to = &guesses[edge->to];
  to->frequency = (int16_t)sum(to->frequency, frequency);
  *out_cost = (uint16_t)(cost_of(edge, frequency, source) - NEVER);
}

// Shares a node's frequency among its edges, from `first`. Gives the edge after them.
static size_t weigh_node(ws_weights_t *weights, const ws_graph_t *graph, const uint8_t *code,
                         size_t first) {
  const ws_edge_t *edges = graph->edges.items;
  guess_t *guesses = weights->guesses.items;
  uint32_t node = edges[first].from;
  uint16_t *costs = weights->costs.items;
  int source = frequency_of(graph, guesses, node);
  size_t end = first + 1, count = graph->edges.count;
  if (end == count || edges[end].from != node) {
    weigh_edge(&edges[first], source, 0, guesses, &costs[first]);
    return end;
  }
  // Only a br_table has more than two.
  int odds = odds_of(guesses, &edges[first], code), second = odds_of(guesses, &edges[end], code);
  int total = sum(odds, second);
  while (++end < count && edges[end].from == node) {
    total = sum(total, odds_of(guesses, &edges[end], code));
  }
  weigh_edge(&edges[first], source, odds - total, guesses, &costs[first]);
  weigh_edge(&edges[first + 1], source, second - total, guesses, &costs[first + 1]);
  for (size_t i = first + 2; i < end; i++) {
    weigh_edge(&edges[i], source, odds_of(guesses, &edges[i], code) - total, guesses, &costs[i]);
  }
  return end;
}

static ws_status_t weigh(ws_weights_t *weights, const ws_graph_t *graph, const uint8_t *code) {
  WS_TRY(WS_RESERVE(&weights->costs, graph->edges.count));
  WS_TRY(WS_RESERVE(&weights->guesses, graph->nodes.count));
  for (size_t i = 0; i < graph->nodes.count; i++) {
    weights->guesses.items[i] = (guess_t){.frequency = NEVER};
  }
  look_ahead(graph, weights->guesses.items);
  for (size_t i = 0; i < graph->edges.count;) i = weigh_node(weights, graph, code, i);
  return WS_OK;
}

// The table's arms also carry the jumps, and the way to the table carries all.
static void add_jumps_to_table(ws_weights_t *weights, const ws_graph_t *graph) {
  uint16_t *costs = weights->costs.items;
  for (size_t i = 0; i < graph->edges.count; i++) {
    uint32_t arm = weights->go.arms.items[i];
    if (arm == WS_NONE) continue;
    costs[arm] = (uint16_t)sum(costs[arm], costs[i] + TWICE / 4);
    costs[WS_ENTRY_EDGE + 1] = UINT16_MAX;
  }
}

ws_status_t ws_weigh_edges(ws_weights_t *weights, const ws_graph_t *graph, const uint8_t *code) {
  ws_bytes_t bytes = {code, graph->body_end};
  if (!ws_is_go_function(graph, bytes)) return weigh(weights, graph, code);
  WS_TRY(ws_go_flow_recover(&weights->go, graph, bytes));
  WS_TRY(weigh(weights, &weights->go.graph, code));
  add_jumps_to_table(weights, graph);
  return WS_OK;
}

// Straight between powers of two. Gives 0 for 0.
static int logarithm(uint64_t count) {
  int zeros = __builtin_clzll(count | 1);
  return TWICE * (63 - zeros) + (int)(count << zeros >> 59) % TWICE;
}

void ws_weigh_counted_edges(ws_weights_t *weights, const ws_graph_t *graph,
                            const uint64_t *counts) {
  enum { ABOVE_GUESSES = LOOP_TURNS * (DEEPEST_LOOP + 100) - NEVER };
  const ws_edge_t *edges = graph->edges.items;
  for (size_t first = 0, end; first < graph->edges.count; first = end) {
    uint64_t source = 0;
    for (end = first; end < graph->edges.count && edges[end].from == edges[first].from; end++) {
      source += counts[end];
    }
    for (size_t i = first; i < end; i++) {
      if (!(edges[i].carries_values ? source : counts[i])) continue;
      int cost = cost_of(&edges[i], logarithm(counts[i]), logarithm(source));
      // Counting an arm adds a jump and moves of registers, which Go would pay for each branch.
      if (edges[i].kind == WS_EDGE_TABLE_ARM) cost += 2 * TWICE;
      weights->costs.items[i] = (uint16_t)(ABOVE_GUESSES + cost);
    }
  }
}
