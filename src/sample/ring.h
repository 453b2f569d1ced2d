// Carries samples from the signal handler to one reading thread, in a fixed amount of memory.
#ifndef WS_SAMPLE_RING_H
#define WS_SAMPLE_RING_H

#include <stdatomic.h>

#include "base/status.h"
#include "host/wasmtime/sampler/ticks.h"
#include "host/wasmtime/sampler/walk.h"

typedef struct ws_raw_sample_t {
  uint64_t time;
  ws_ticks_t ticks;
  bool is_retrying;     // As in ws_registers_t.
  uint32_t kept_count;  // How many words at the outer end are those of the sample before.
  uint32_t word_count;
  uintptr_t words[];  // The rest of the walk.
} ws_raw_sample_t;

typedef struct ws_ring_t {
  uint8_t *bytes;
  size_t size;
  _Atomic uint64_t written;  // These count bytes, and only grow.
  _Atomic uint64_t read;
} ws_ring_t;

// It holds at least `sample_count` samples of the greatest depth.
WS_MUST_USE ws_status_t ws_ring_open(ws_ring_t *ring, size_t sample_count);
// Accepts a zeroed ring.
void ws_ring_close(ws_ring_t *ring);

// For the writer, and async-signal-safe: room for any one sample, or NULL if the ring is full.
ws_raw_sample_t *ws_ring_reserve(ws_ring_t *ring);
void ws_ring_commit(ws_ring_t *ring, const ws_raw_sample_t *sample);

// For the reader: the oldest sample, or NULL if the ring is empty.
const ws_raw_sample_t *ws_ring_peek(ws_ring_t *ring);
void ws_ring_consume(ws_ring_t *ring, const ws_raw_sample_t *sample);

#endif
