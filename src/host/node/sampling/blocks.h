// The basic blocks and the loops of one function's machine code.
#ifndef WS_HOST_NODE_SAMPLING_BLOCKS_H
#define WS_HOST_NODE_SAMPLING_BLOCKS_H

#include "base/bytes.h"
#include "base/isa.h"
#include "base/vector.h"
#include "disasm/listing.h"

// Blocks refer to each other by index. WS_NONE stands for none.
typedef struct ws_machine_block_t {
  uint32_t start;
  uint32_t last;  // Where its last instruction starts.
  uint32_t end;
  uint32_t next;    // That it runs into.
  uint32_t target;  // That it jumps to.
  uint32_t predecessor_count;
  uint32_t dominator;   // The last block that every way to it passes.
  uint32_t loop;        // The header of the innermost loop that it is in, which may be itself.
  uint32_t outer_loop;  // For a header, that of the next loop around it.
} ws_machine_block_t;

typedef struct ws_machine_blocks_t {
  WS_VECTOR(ws_machine_block_t) all;  // By address, without gaps.
  WS_VECTOR(uint32_t) order;          // All of them, each after its dominator.
} ws_machine_blocks_t;

// Tables follow the instructions, and would decode as nonsense. So the first jump or return after
// `known_size` that no jump leads past is taken as the end. Release the blocks also on failure.
WS_MUST_USE ws_status_t ws_machine_blocks_find(ws_isa_t isa, ws_bytes_t code,
                                               const ws_listing_t *listing, uint32_t known_size,
                                               ws_machine_blocks_t *out_blocks);
void ws_machine_blocks_release(ws_machine_blocks_t *blocks);

#endif
