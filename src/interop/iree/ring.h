// Finds the records of a ring buffer that are certain, oldest first.
//
// In a ring that wrapped, an access whose workgroup was overwritten belongs to no site. A dispatch
// is counted by its workgroup 0,0,0, so it is lost with that, and an empty grid leaves no record.
// An access names its workgroup by offset alone: if that outlasts a whole lap and another starts at
// the same offset, the newer is charged.
#ifndef WS_INTEROP_IREE_RING_H
#define WS_INTEROP_IREE_RING_H

#include "interop/iree/record.h"

// After the ring: room for a record that crosses its end, and last of all the head.
enum { WS_IREE_RING_TRAILER_SIZE = 4096 };

typedef struct ws_iree_ring_t {
  ws_bytes_t bytes;  // With the trailer, or as much as a cut-off file has.
  size_t size;       // Without the trailer. A power of two, and at least a slot.
  size_t site_count;
} ws_iree_ring_t;

typedef struct ws_iree_visitor_t {
  ws_status_t (*visit)(void *context, const ws_iree_record_t *record);
  void *context;
} ws_iree_visitor_t;

// Amounts are bytes of records.
typedef struct ws_iree_outcome_t {
  bool has_head;  // A cut-off ring has none, so nothing is known but what was read.
  bool head_is_impossible;
  uint64_t head;  // All that was ever written.
  uint64_t overwritten;
  size_t skipped;  // The oldest that survive, where records cannot be told apart.
  size_t read;
  const char *damage;  // What is wrong with the record after those that were read, or NULL.
} ws_iree_outcome_t;

// Fails only as the visitor does, or for lack of memory.
WS_MUST_USE ws_status_t ws_iree_ring_walk(const ws_iree_ring_t *ring, ws_iree_visitor_t visitor,
                                          ws_iree_outcome_t *out_outcome);

#endif
