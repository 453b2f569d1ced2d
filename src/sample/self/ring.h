// Carries records from a signal handler to one reading thread, in a fixed amount of memory.
#ifndef WS_SAMPLE_SELF_RING_H
#define WS_SAMPLE_SELF_RING_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"

// The sizes of records must keep them aligned.
typedef struct ws_ring_t {
  uint8_t *bytes;
  size_t size;
  size_t largest;            // Of a record.
  _Atomic uint64_t written;  // These count bytes, and only grow.
  _Atomic uint64_t read;
  uint64_t origin;  // An empty ring starts over, so that most of it is never touched.
} ws_ring_t;

WS_MUST_USE ws_status_t ws_ring_open(ws_ring_t *ring, size_t size, size_t largest);
// Accepts a zeroed ring.
void ws_ring_close(ws_ring_t *ring);

// For the writer, and async-signal-safe: room for any one record, or NULL if the ring is full.
void *ws_ring_reserve(ws_ring_t *ring);
// True if what waits has just come to exceed the largest record.
bool ws_ring_commit(ws_ring_t *ring, size_t size);

// For the reader: the oldest record, or NULL if the ring is empty.
const void *ws_ring_peek(ws_ring_t *ring);
void ws_ring_consume(ws_ring_t *ring, size_t size);

#endif
