#include "host/node/sampling/spread.h"

#include "host/node/sampling/blocks.h"

// A stub that saves registers, calls the engine, and restores them.
enum { LARGEST_STUB = 256 };

typedef struct block_facts_t {
  uint32_t first;  // Its positions, in `moved`.
  uint32_t count;
  ws_v8_place_t entry;              // Of its first instruction.
  ws_v8_place_t exit;               // Of its last.
  const ws_v8_position_t *of_loop;  // For a header: what stands for the loop as a whole.
} block_facts_t;

typedef struct spreader_t {
  ws_machine_blocks_t blocks;
  ws_v8_positions_t moved;
  WS_VECTOR(block_facts_t) facts;
} spreader_t;

// The position of the check whose rare path this block is, or NULL.
static const ws_v8_position_t *stub_position(const spreader_t *spreader,
                                             const ws_v8_positions_t *known, uint32_t index) {
  const ws_machine_block_t *block = &spreader->blocks.all.items[index];
  const ws_v8_position_t *position = ws_v8_position_at(known, block->start);
  if (!position) position = known->items;
  const ws_v8_position_t *end = known->items + known->count;
  while (position < end && position->native_offset < block->start) position++;
  if (position == end || position->native_offset >= block->end) return NULL;
  bool is_near = position->native_offset - block->start < LARGEST_STUB;
  return position->is_check && is_near && block->predecessor_count <= 2 ? position : NULL;
}

// Gives each block its own positions, and to the branch at its end that of the stub it leads to.
static ws_status_t gather(spreader_t *spreader, const ws_v8_positions_t *known) {
  size_t next = 0;
  for (uint32_t i = 0; i < spreader->blocks.all.count; i++) {
    const ws_machine_block_t *block = &spreader->blocks.all.items[i];
    block_facts_t *facts = &spreader->facts.items[i];
    facts->first = (uint32_t)spreader->moved.count;
    for (; next < known->count && known->items[next].native_offset < block->end; next++) {
      WS_TRY(WS_PUSH(&spreader->moved, known->items[next]));
    }
    bool is_test =
        known->count > 0 && block->next != WS_NONE && block->target != WS_NONE && block->target > i;
    const ws_v8_position_t *stub = is_test ? stub_position(spreader, known, block->target) : NULL;
    if (stub) {
      WS_TRY(WS_PUSH(&spreader->moved, *stub));
      spreader->moved.items[spreader->moved.count - 1].native_offset = block->last;
    }
    facts->count = (uint32_t)spreader->moved.count - facts->first;
  }
  return WS_OK;
}

// A loop's check for interrupts is at its `loop` instruction. Failing that, its first position
// stands for it, and failing that an inner loop's.
static void place_loops(spreader_t *spreader) {
  const ws_machine_block_t *all = spreader->blocks.all.items;
  block_facts_t *facts = spreader->facts.items;
  for (size_t i = 0; i < spreader->blocks.all.count; i++) {
    if (all[i].loop == WS_NONE) continue;
    const ws_v8_position_t **best = &facts[all[i].loop].of_loop;
    for (uint32_t j = 0; j < facts[i].count; j++) {
      const ws_v8_position_t *position = &spreader->moved.items[facts[i].first + j];
      if (!*best || (position->is_loop && !(*best)->is_loop)) *best = position;
    }
  }
  for (size_t i = spreader->blocks.order.count; i-- > 0;) {
    uint32_t block = spreader->blocks.order.items[i], outer = all[block].outer_loop;
    if (outer != WS_NONE && !facts[outer].of_loop) facts[outer].of_loop = facts[block].of_loop;
  }
}

// A block without positions goes on with the last place that surely ran before it, but never across
// the edge of a loop.
static ws_v8_place_t inherit(const spreader_t *spreader, uint32_t index, ws_v8_place_t start) {
  enum { LONGEST_WAY = 256 };
  const ws_machine_block_t *all = spreader->blocks.all.items;
  const block_facts_t *facts = spreader->facts.items;
  uint32_t loop = all[index].loop;
  uint32_t from = loop == index ? WS_NONE : all[index].dominator;
  for (size_t i = 0; from != WS_NONE && i < LONGEST_WAY; i++) {
    if (all[from].loop == loop) return facts[from].exit;
    from = all[all[from].loop == WS_NONE ? from : all[from].loop].dominator;
  }
  if (loop != WS_NONE && facts[loop].of_loop) return facts[loop].of_loop->place;
  return index == 0 ? start : (ws_v8_place_t){0, WS_NONE};
}

static ws_status_t add(ws_v8_positions_t *positions, uint32_t native_offset, ws_v8_place_t place) {
  ws_v8_position_t *last = positions->count ? &positions->items[positions->count - 1] : NULL;
  if (last && last->place.call == place.call && last->place.offset == place.offset) return WS_OK;
  if (last && last->native_offset >= native_offset) {
    last->place = place;
    return WS_OK;
  }
  return WS_PUSH(positions, (ws_v8_position_t){.native_offset = native_offset, .place = place});
}

static ws_status_t spread(spreader_t *spreader, const ws_v8_positions_t *known, ws_v8_place_t start,
                          ws_v8_positions_t *positions) {
  WS_TRY(WS_RESIZE(&spreader->facts, spreader->blocks.all.count));
  WS_TRY(gather(spreader, known));
  place_loops(spreader);
  for (size_t i = 0; i < spreader->blocks.order.count; i++) {
    uint32_t index = spreader->blocks.order.items[i];
    block_facts_t *facts = &spreader->facts.items[index];
    if (facts->count == 0) {
      facts->entry = facts->exit = inherit(spreader, index, start);
    } else {
      facts->entry = index == 0 ? start : spreader->moved.items[facts->first].place;
      facts->exit = spreader->moved.items[facts->first + facts->count - 1].place;
    }
  }
  for (size_t i = 0; i < spreader->blocks.all.count; i++) {
    const block_facts_t *facts = &spreader->facts.items[i];
    WS_TRY(add(positions, spreader->blocks.all.items[i].start, facts->entry));
    for (uint32_t j = 0; j < facts->count; j++) {
      const ws_v8_position_t *position = &spreader->moved.items[facts->first + j];
      WS_TRY(add(positions, position->native_offset, position->place));
    }
  }
  return WS_OK;
}

ws_status_t ws_v8_spread_positions(ws_isa_t isa, ws_bytes_t code, const ws_listing_t *listing,
                                   const ws_v8_positions_t *known, ws_v8_place_t start,
                                   ws_v8_positions_t *out_positions) {
  *out_positions = (ws_v8_positions_t){0};
  spreader_t spreader = {0};
  uint32_t known_size = known->count ? known->items[known->count - 1].native_offset : 0;
  ws_status_t status = ws_machine_blocks_find(isa, code, listing, known_size, &spreader.blocks);
  if (!status) status = spread(&spreader, known, start, out_positions);
  ws_machine_blocks_release(&spreader.blocks);
  WS_RELEASE(&spreader.moved);
  WS_RELEASE(&spreader.facts);
  return status;
}
