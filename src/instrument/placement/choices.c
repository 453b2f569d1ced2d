#include "instrument/placement/choices.h"

enum { PLAIN, ENTRY_IS_CALLS };  // What a choice starts with.

typedef struct ws_choice_t {
  uint32_t defined;
  uint8_t kind;
  ws_bytes_t changes;  // Steps between the edges that are counted in one tree and not the other.
} choice_t;

void ws_write_choice(ws_writer_t *bytes, uint32_t defined, const ws_graph_t *graph,
                     const uint8_t *usual, const ws_tree_t *chosen) {
  if (!chosen->entry_is_calls && !memcmp(usual, chosen->roles.items, graph->edges.count)) return;
  ws_write_byte(bytes, chosen->entry_is_calls ? ENTRY_IS_CALLS : PLAIN);
  ws_write_uleb(bytes, defined);
  size_t start = bytes->size;
  for (uint32_t edge = 0, last = 0; edge < graph->edges.count; edge++) {
    if (usual[edge] == chosen->roles.items[edge]) continue;
    ws_write_uleb(bytes, edge - last);
    last = edge;
  }
  ws_insert_size(bytes, start);
}

ws_status_t ws_choices_read(ws_bytes_t bytes, uint32_t function_count, ws_choices_t *out_choices) {
  *out_choices = (ws_choices_t){0};
  ws_reader_t reader = ws_reader_of(bytes, 0, "the guide's choices");
  for (uint32_t least = 0; ws_reader_remaining(&reader) > 0;) {
    choice_t choice = {.kind = ws_read_byte(&reader)};
    choice.defined = ws_read_u32(&reader);
    choice.changes = ws_read_sized(&reader);
    if (choice.kind > ENTRY_IS_CALLS || choice.defined < least ||
        choice.defined >= function_count) {
      ws_reader_fail(&reader, "impossible choice");
    }
    WS_TRY(ws_reader_status(&reader));
    WS_TRY(WS_PUSH(out_choices, choice));
    least = choice.defined + 1;
  }
  return WS_OK;
}

// The derived edges must join every node to the root in one way.
static bool is_tree(const ws_graph_t *graph, ws_tree_t *tree) {
  uint32_t *parents = tree->parents.items;
  for (uint32_t i = 0; i < graph->nodes.count; i++) parents[i] = ws_tree_node(graph, i);
  for (size_t i = 0; i < graph->edges.count; i++) {
    if (tree->roles.items[i] != WS_ROLE_DERIVED) continue;
    if (!ws_tree_join(parents, &graph->edges.items[i])) return false;
  }
  for (uint32_t i = 0; i < graph->nodes.count; i++) {
    if (ws_root_of(parents, i) != WS_CALLER_NODE) return false;
  }
  return true;
}

static const choice_t *find(const ws_choices_t *choices, uint32_t defined) {
  size_t at = WS_COUNT_BELOW(choices->items, choices->count, defined, defined);
  return at < choices->count && choices->items[at].defined == defined ? &choices->items[at] : NULL;
}

bool ws_choices_entry_is_calls(const ws_choices_t *choices, uint32_t defined) {
  const choice_t *choice = find(choices, defined);
  return choice && choice->kind == ENTRY_IS_CALLS;
}

ws_status_t ws_choices_apply(const ws_choices_t *choices, uint32_t defined, const ws_graph_t *graph,
                             ws_tree_t *tree) {
  const choice_t *choice = find(choices, defined);
  if (!choice) return WS_OK;
  tree->entry_is_calls = choice->kind == ENTRY_IS_CALLS;
  uint8_t *roles = tree->roles.items;
  ws_reader_t reader = ws_reader_of(choice->changes, 0, NULL);
  uint64_t edge = 0;
  while (ws_reader_remaining(&reader) > 0 && (edge += ws_read_u32(&reader)) < graph->edges.count) {
    roles[edge] = roles[edge] == WS_ROLE_DERIVED ? WS_ROLE_COUNTED : WS_ROLE_DERIVED;
  }
  bool has_entry_counter = roles[WS_ENTRY_EDGE] == WS_ROLE_COUNTED;
  if (!reader.error && edge < graph->edges.count && is_tree(graph, tree) &&
      (has_entry_counter || !tree->entry_is_calls)) {
    return WS_OK;
  }
  return ws_error("the guide's choices in the counters do not fit defined function %u", defined);
}
