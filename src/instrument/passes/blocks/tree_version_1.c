// The placement of version 1, which data that was collected with it needs: the spanning tree with
// the most costly edges, whichever way they point.
#include "instrument/passes/blocks/tree.h"

// A candidate is an edge in the low half, and its cheapness above that.
enum { KEY_SHIFT = 32, DIGIT_BITS = 8, DIGIT_COUNT = 1 << DIGIT_BITS, FEW_CANDIDATES = 24 };

static void sort_by_insertion(uint64_t *items, size_t count) {
  for (size_t i = 1; i < count; i++) {
    uint64_t item = items[i];
    size_t place = i;
    for (; place > 0 && items[place - 1] > item; place--) items[place] = items[place - 1];
    items[place] = item;
  }
}

static void sort_by_digit(const uint64_t *from, uint64_t *to, size_t count, unsigned shift) {
  uint32_t places[DIGIT_COUNT] = {0};
  for (size_t i = 0; i < count; i++) places[from[i] >> shift & (DIGIT_COUNT - 1)]++;
  for (uint32_t digit = 0, total = 0; digit < DIGIT_COUNT; digit++) {
    uint32_t size = places[digit];
    places[digit] = total;
    total += size;
  }
  for (size_t i = 0; i < count; i++) to[places[from[i] >> shift & (DIGIT_COUNT - 1)]++] = from[i];
}

// `items` has room for twice `count`.
static void sort_candidates(uint64_t *items, size_t count) {
  if (count <= FEW_CANDIDATES) {
    sort_by_insertion(items, count);
  } else {
    sort_by_digit(items, items + count, count, KEY_SHIFT);
    sort_by_digit(items + count, items, count, KEY_SHIFT + DIGIT_BITS);
  }
}

// Adds an edge to the tree, unless it would close a cycle.
static ws_edge_role_t offer(uint32_t *parents, const ws_edge_t *edge) {
  uint32_t a = ws_root_of(parents, edge->from);
  uint32_t b = ws_root_of(parents, edge->to);
  parents[a > b ? a : b] = a > b ? b : a;
  return a == b ? WS_ROLE_COUNTED : WS_ROLE_DERIVED;
}

ws_status_t ws_tree_choose_version_1(ws_tree_t *tree, const ws_graph_t *graph, const uint8_t *code,
                                     bool spares_tables) {
  WS_TRY(ws_weigh_edges(&tree->weights, graph, code));
  WS_TRY(WS_RESERVE(&tree->roles, graph->edges.count));
  WS_TRY(WS_RESERVE(&tree->parents, graph->nodes.count));
  WS_TRY(WS_RESERVE(&tree->candidates, 2 * graph->edges.count));
  const ws_edge_t *edges = graph->edges.items;
  uint8_t *roles = tree->roles.items;
  uint32_t *parents = tree->parents.items;
  uint64_t *candidates = tree->candidates.items;
  for (uint32_t i = 0; i < graph->nodes.count; i++) parents[i] = ws_tree_node(graph, i);
  size_t count = 0;
  for (size_t i = 0; i < graph->edges.count; i++) {
    ws_edge_kind_t kind = edges[i].kind;
    if (i == WS_ENTRY_EDGE || kind == WS_EDGE_NO_RETURN) {
      roles[i] = WS_ROLE_KNOWN;
    } else if (kind == WS_EDGE_FALSE || (spares_tables && kind == WS_EDGE_TABLE_ARM)) {
      // The first kind leads to a node of its own, so it never closes a cycle.
      roles[i] = (uint8_t)offer(parents, &edges[i]);
    } else {
      candidates[count++] = (uint64_t)(UINT16_MAX - tree->weights.costs.items[i]) << KEY_SHIFT | i;
    }
  }
  sort_candidates(candidates, count);
  for (size_t i = 0; i < count; i++) {
    uint32_t edge = (uint32_t)candidates[i];
    roles[edge] = (uint8_t)offer(parents, &edges[edge]);
  }
  return WS_OK;
}
