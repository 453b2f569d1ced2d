#include "instrument/placement/guide.h"

const ws_counts_t *ws_guide_find(ws_guide_t *guide, const ws_module_t *module) {
  if (!guide) return NULL;
  const ws_recording_t *recording = &guide->recording;
  uint64_t code_hash = ws_module_code_hash(module);
  for (size_t i = 0; i < recording->counts.count; i++) {
    const ws_module_counts_t *counts = &recording->counts.items[i];
    if (counts->kind == WS_COUNT_BLOCKS && counts->functions.count == module->bodies.count &&
        recording->profile->modules.items[counts->module].code_hash == code_hash) {
      guide->is_used = true;
      return counts->functions.items;
    }
  }
  return NULL;
}

// Stands for a count that no block or branch gives.
#define UNKNOWN UINT64_MAX

// A stripped build has the same code at other offsets.
static void read_blocks(const ws_graph_t *graph, const ws_counts_t *counts, uint64_t *edges) {
  uint32_t shift = counts->blocks[0].offset - graph->stretches.items[0].offset;
  for (size_t i = 0, block = 0; i < graph->stretches.count && block < counts->block_count; i++) {
    ws_stretch_t stretch = graph->stretches.items[i];
    if (counts->blocks[block].offset != stretch.offset + shift) continue;
    if (stretch.edge != WS_NONE) edges[stretch.edge] = counts->blocks[block].count;
    block++;
  }
}

// An edge of markers alone is in no block, and is the only one from its node. `entering` starts as
// zeros. Those that go back to a loop are added late, which only makes a guess worse.
static void fill_gaps(const ws_graph_t *graph, uint64_t *edges, uint64_t *entering) {
  for (size_t i = 0; i < graph->edges.count; i++) {
    if (edges[i] != UNKNOWN) entering[graph->edges.items[i].to] += edges[i];
  }
  for (size_t i = 0; i < graph->edges.count; i++) {
    if (edges[i] != UNKNOWN) continue;
    edges[i] = entering[graph->edges.items[i].from];
    entering[graph->edges.items[i].to] += edges[i];
  }
}

ws_status_t ws_count_edges(const ws_graph_t *graph, const ws_counts_t *counts,
                           ws_edge_counts_t *inout_edges) {
  inout_edges->count = 0;
  WS_TRY(WS_RESIZE(inout_edges, graph->edges.count + graph->nodes.count));
  inout_edges->count = graph->edges.count;
  if (counts->block_count == 0 || counts->branch_count != graph->arms.count) return WS_OK;
  uint64_t *edges = inout_edges->items;
  for (size_t i = 0; i < graph->edges.count; i++) edges[i] = UNKNOWN;
  read_blocks(graph, counts, edges);
  for (size_t i = 0; i < graph->arms.count; i++) {
    uint32_t edge = graph->arms.items[i].edge;
    if (edge != WS_NONE) edges[edge] = counts->branches[i].count;
  }
  fill_gaps(graph, edges, edges + graph->edges.count);
  return WS_OK;
}
