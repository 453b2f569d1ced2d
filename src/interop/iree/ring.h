// The ring buffer that IREE's instrumented dispatches write, and its records.
//
// In a ring that wrapped, an access whose workgroup was overwritten belongs to no site. A dispatch
// is counted by its workgroup 0,0,0, so it is lost with that, and an empty grid leaves no record.
// An access names its workgroup by offset alone: if that outlasts a whole lap and another starts at
// the same offset, the newer is charged.
#ifndef WS_INTEROP_IREE_RING_H
#define WS_INTEROP_IREE_RING_H

#include "base/reader.h"
#include "recording/dispatches.h"

// Chunks and records start at multiples of this.
enum { WS_IREE_SLOT_SIZE = 16 };

static inline size_t ws_iree_padding(uint64_t size) {
  return (size_t)(-size % WS_IREE_SLOT_SIZE);
}

typedef enum ws_iree_tag_t {
  WS_IREE_WORKGROUP = 0,
  WS_IREE_PRINT = 1,
  WS_IREE_VALUE = 2,
  WS_IREE_LOAD = 4,
  WS_IREE_STORE = 5,
} ws_iree_tag_t;

typedef enum ws_iree_family_t {
  WS_IREE_SIGNED,
  WS_IREE_UNSIGNED,
  WS_IREE_POINTER,
  WS_IREE_FLOAT,
} ws_iree_family_t;

typedef struct ws_iree_type_t {
  const char *name;
  ws_iree_family_t family;
  unsigned bits;
  unsigned fraction_bits;  // Of a float.
} ws_iree_type_t;

typedef struct ws_iree_record_t {
  ws_iree_tag_t tag;
  size_t offset;   // In the ring.
  size_t size;     // With its padding.
  uint64_t owner;  // The offset of its workgroup's record.
  uint32_t site;   // Of its workgroup; WS_NONE if that is not known.
  // A workgroup has these,
  ws_grid_t id;
  ws_grid_t grid;
  uint32_t processor;
  // a load or a store these,
  uint64_t address;
  uint32_t length;
  // a value these,
  const ws_iree_type_t *type;
  uint32_t ordinal;
  uint64_t bits;
  // and a print this.
  ws_bytes_t text;
} ws_iree_record_t;

// Fails the reader, whose offsets are the ring's, for what no dispatch can have written.
ws_iree_record_t ws_iree_read_record(ws_reader_t *reader, size_t ring_size, size_t site_count);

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

// Visits the records that are certain, oldest first.
// Fails only as the visitor does, or for lack of memory.
WS_MUST_USE ws_status_t ws_iree_ring_walk(const ws_iree_ring_t *ring, ws_iree_visitor_t visitor,
                                          ws_iree_outcome_t *out_outcome);

#endif
