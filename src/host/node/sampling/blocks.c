#include "host/node/sampling/blocks.h"

typedef struct edge_t {
  uint32_t from;
  uint32_t next;  // The next edge to the same block.
  bool goes_back;
} edge_t;

typedef struct node_t {
  uint32_t first_edge;  // Of those that lead here.
  uint32_t cursor;      // How many of its successors the search has taken.
  uint32_t first_case;  // After an indirect jump, the blocks that nothing else leads to.
  uint32_t next_case;
  uint32_t group;  // The header of the outermost loop that it is known to be in, or itself.
  uint32_t rank;   // In `order`.
  enum { UNSEEN, OPEN, DONE } state;
} node_t;

typedef struct finder_t {
  ws_machine_blocks_t *blocks;
  WS_VECTOR(uint32_t) block_at;  // For each byte, WS_NONE or the block that starts there.
  WS_VECTOR(node_t) nodes;
  WS_VECTOR(edge_t) edges;
  WS_VECTOR(uint32_t) work;
} finder_t;

static size_t count_instructions(const ws_listing_t *listing, uint32_t known_size) {
  uint32_t furthest = known_size;
  for (size_t i = 0; i < listing->lines.count; i++) {
    const ws_listing_line_t *line = &listing->lines.items[i];
    if (line->has_target && line->target > furthest) furthest = line->target;
    if (line->ends_flow && line->offset >= furthest) return i + 1;
  }
  return listing->lines.count;
}

static ws_status_t divide(finder_t *finder, const ws_listing_line_t *lines, size_t count) {
  uint32_t *block_at = finder->block_at.items;
  ws_machine_blocks_t *blocks = finder->blocks;
  memset(block_at, 0xff, finder->block_at.count * sizeof *block_at);
  block_at[0] = 0;
  for (size_t i = 0; i < count; i++) {
    if (lines[i].has_target) block_at[lines[i].target] = 0;
    if (lines[i].has_target || lines[i].ends_flow) block_at[lines[i].offset + lines[i].size] = 0;
  }
  for (size_t i = 0; i < count; i++) {
    const ws_listing_line_t *line = &lines[i];
    if (block_at[line->offset] != WS_NONE) {
      block_at[line->offset] = (uint32_t)blocks->all.count;
      WS_TRY(WS_PUSH(&blocks->all, (ws_machine_block_t){.start = line->offset,
                                                        .dominator = WS_NONE,
                                                        .loop = WS_NONE,
                                                        .outer_loop = WS_NONE}));
    }
    ws_machine_block_t *block = &blocks->all.items[blocks->all.count - 1];
    block->last = line->offset;
    block->end = line->offset + line->size;
    block->next = line->ends_flow || i + 1 == count ? WS_NONE : (uint32_t)blocks->all.count;
    block->target = line->has_target ? line->target : WS_NONE;
  }
  return WS_OK;
}

static ws_status_t connect_blocks(finder_t *finder) {
  ws_machine_block_t *all = finder->blocks->all.items;
  uint32_t count = (uint32_t)finder->blocks->all.count;
  WS_TRY(WS_RESIZE(&finder->nodes, count));
  for (uint32_t i = 0; i < count; i++) {
    if (all[i].target != WS_NONE) {
      // A jump into the middle of an instruction leads to no block.
      uint32_t found = finder->block_at.items[all[i].target];
      all[i].target = all[found].start == all[i].target ? found : WS_NONE;
    }
    if (all[i].target != WS_NONE) all[all[i].target].predecessor_count++;
    if (all[i].next != WS_NONE) all[all[i].next].predecessor_count++;
    finder->nodes.items[i] =
        (node_t){.first_edge = WS_NONE, .first_case = WS_NONE, .next_case = WS_NONE, .group = i};
  }
  return WS_OK;
}

static bool is_indirect_jump(ws_isa_t isa, ws_bytes_t code, const ws_machine_block_t *block) {
  if (block->next != WS_NONE || block->target != WS_NONE) return false;
  const uint8_t *last = code.data + block->last;
  size_t size = block->end - block->last;
  if (isa == WS_ISA_AARCH64) return size == 4 && last[3] == 0xd6 && last[2] == 0x1f;
  return last[0] != 0xc2 && last[0] != 0xe9 && memchr(last, 0xff, size < 3 ? size : 3);
}

// The tables of indirect jumps are not read: the nearest one before a block is taken to lead there.
static void connect_cases(finder_t *finder, ws_isa_t isa, ws_bytes_t code) {
  const ws_machine_block_t *all = finder->blocks->all.items;
  node_t *nodes = finder->nodes.items;
  uint32_t jump = WS_NONE;
  for (uint32_t i = 0; i < finder->nodes.count; i++) {
    if (all[i].predecessor_count == 0 && jump != WS_NONE) {
      nodes[i].next_case = nodes[jump].first_case;
      nodes[jump].first_case = i;
    }
    if (is_indirect_jump(isa, code, &all[i])) jump = i;
  }
}

static uint32_t take_successor(finder_t *finder, uint32_t from) {
  const ws_machine_block_t *block = &finder->blocks->all.items[from];
  node_t *node = &finder->nodes.items[from];
  while (node->cursor < 2) {
    uint32_t to = node->cursor++ == 0 ? block->next : block->target;
    if (to != WS_NONE) return to;
  }
  uint32_t to = node->first_case;
  if (to != WS_NONE) node->first_case = finder->nodes.items[to].next_case;
  return to;
}

static ws_status_t open_block(finder_t *finder, uint32_t block) {
  finder->nodes.items[block].state = OPEN;
  return WS_PUSH(&finder->work, block);
}

// Puts the blocks from `first` on, which are in the order in which the search left them, in the
// order of the flow.
static void rank_blocks(finder_t *finder, size_t first) {
  uint32_t *order = finder->blocks->order.items;
  for (size_t low = first, high = finder->blocks->order.count; low < high--; low++) {
    uint32_t block = order[low];
    order[low] = order[high];
    order[high] = block;
    finder->nodes.items[order[low]].rank = (uint32_t)low;
    finder->nodes.items[order[high]].rank = (uint32_t)high;
  }
}

// Depth first. Wasm's loops have one way in, so an edge to a block that is still open closes one.
static ws_status_t search(finder_t *finder, uint32_t root) {
  node_t *nodes = finder->nodes.items;
  size_t first = finder->blocks->order.count;
  WS_TRY(open_block(finder, root));
  while (finder->work.count > 0) {
    uint32_t from = finder->work.items[finder->work.count - 1];
    uint32_t to = take_successor(finder, from);
    if (to == WS_NONE) {
      nodes[from].state = DONE;
      finder->work.count--;
      WS_TRY(WS_PUSH(&finder->blocks->order, from));
      continue;
    }
    WS_TRY(WS_PUSH(&finder->edges, (edge_t){from, nodes[to].first_edge, nodes[to].state == OPEN}));
    nodes[to].first_edge = (uint32_t)finder->edges.count - 1;
    if (nodes[to].state == UNSEEN) WS_TRY(open_block(finder, to));
  }
  rank_blocks(finder, first);
  return WS_OK;
}

// The limit keeps huge functions quick. Past it, the earlier of the two has to do.
static uint32_t common_dominator(const finder_t *finder, uint32_t a, uint32_t b) {
  enum { LONGEST_WAY = 512 };
  const ws_machine_block_t *all = finder->blocks->all.items;
  const node_t *nodes = finder->nodes.items;
  for (size_t i = 0; a != b && i < LONGEST_WAY; i++) {
    uint32_t *later = nodes[a].rank > nodes[b].rank ? &a : &b;
    if (all[*later].dominator == WS_NONE) break;
    *later = all[*later].dominator;
  }
  return nodes[a].rank < nodes[b].rank ? a : b;
}

static void find_dominator(finder_t *finder, uint32_t block) {
  const node_t *nodes = finder->nodes.items;
  uint32_t found = WS_NONE;
  for (uint32_t i = nodes[block].first_edge; i != WS_NONE; i = finder->edges.items[i].next) {
    uint32_t from = finder->edges.items[i].from;
    if (nodes[from].rank >= nodes[block].rank) continue;
    found = found == WS_NONE ? from : common_dominator(finder, found, from);
  }
  finder->blocks->all.items[block].dominator = found;
}

static uint32_t group_of(node_t *nodes, uint32_t block) {
  while (nodes[block].group != block) {
    nodes[block].group = nodes[nodes[block].group].group;
    block = nodes[block].group;
  }
  return block;
}

static ws_status_t push_predecessors(finder_t *finder, uint32_t block, bool go_back) {
  for (uint32_t i = finder->nodes.items[block].first_edge; i != WS_NONE;) {
    edge_t edge = finder->edges.items[i];
    if (edge.goes_back == go_back) WS_TRY(WS_PUSH(&finder->work, edge.from));
    i = edge.next;
  }
  return WS_OK;
}

// A loop is what leads to its back edges. Inner loops have been gathered, and count as one block.
static ws_status_t gather_loop(finder_t *finder, uint32_t header) {
  ws_machine_block_t *all = finder->blocks->all.items;
  node_t *nodes = finder->nodes.items;
  WS_TRY(push_predecessors(finder, header, true));
  if (finder->work.count > 0) all[header].loop = header;
  while (finder->work.count > 0) {
    uint32_t block = group_of(nodes, finder->work.items[--finder->work.count]);
    if (nodes[block].rank <= nodes[header].rank) continue;
    nodes[block].group = header;
    *(all[block].loop == block ? &all[block].outer_loop : &all[block].loop) = header;
    WS_TRY(push_predecessors(finder, block, false));
  }
  return WS_OK;
}

static ws_status_t find(finder_t *finder, const ws_listing_t *listing, ws_isa_t isa,
                        ws_bytes_t code, uint32_t known_size) {
  WS_TRY(WS_RESIZE(&finder->block_at, code.size + 1));
  WS_TRY(divide(finder, listing->lines.items, count_instructions(listing, known_size)));
  WS_TRY(connect_blocks(finder));
  connect_cases(finder, isa, code);
  for (uint32_t i = 0; i < finder->nodes.count; i++) {
    if (finder->nodes.items[i].state == UNSEEN) WS_TRY(search(finder, i));
  }
  for (size_t i = 0; i < finder->blocks->order.count; i++) {
    find_dominator(finder, finder->blocks->order.items[i]);
  }
  for (size_t i = finder->blocks->order.count; i-- > 0;) {
    WS_TRY(gather_loop(finder, finder->blocks->order.items[i]));
  }
  return WS_OK;
}

ws_status_t ws_machine_blocks_find(ws_isa_t isa, ws_bytes_t code, const ws_listing_t *listing,
                                   uint32_t known_size, ws_machine_blocks_t *out_blocks) {
  *out_blocks = (ws_machine_blocks_t){0};
  finder_t finder = {.blocks = out_blocks};
  ws_status_t status = find(&finder, listing, isa, code, known_size);
  WS_RELEASE(&finder.block_at);
  WS_RELEASE(&finder.nodes);
  WS_RELEASE(&finder.edges);
  WS_RELEASE(&finder.work);
  return status;
}

void ws_machine_blocks_release(ws_machine_blocks_t *blocks) {
  WS_RELEASE(&blocks->all);
  WS_RELEASE(&blocks->order);
}
