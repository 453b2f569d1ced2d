#include "sample/ring.h"

#include <errno.h>
#include <sys/mman.h>

// A sample is never split: one that starts near the end runs on into this much spare room.
#define LARGEST_SAMPLE (sizeof(ws_raw_sample_t) + WS_WALK_LIMIT * sizeof(uintptr_t))

static size_t size_of(const ws_raw_sample_t *sample) {
  return sizeof *sample + sample->word_count * sizeof(uintptr_t);
}

// The pages are touched now, so that the handler takes no faults.
ws_status_t ws_ring_open(ws_ring_t *ring, size_t sample_count) {
  size_t size = sample_count * LARGEST_SAMPLE;
  void *bytes = mmap(NULL, size + LARGEST_SAMPLE, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (bytes == MAP_FAILED) return ws_system_error(errno, "cannot set memory aside for samples");
  ring->bytes = bytes;
  ring->size = size;
  return WS_OK;
}

void ws_ring_close(ws_ring_t *ring) {
  if (ring->bytes) munmap(ring->bytes, ring->size + LARGEST_SAMPLE);
  ring->bytes = NULL;
}

ws_raw_sample_t *ws_ring_reserve(ws_ring_t *ring) {
  uint64_t written = atomic_load_explicit(&ring->written, memory_order_relaxed);
  uint64_t read = atomic_load_explicit(&ring->read, memory_order_acquire);
  if (written - read + LARGEST_SAMPLE > ring->size) return NULL;
  return (ws_raw_sample_t *)(ring->bytes + written % ring->size);
}

void ws_ring_commit(ws_ring_t *ring, const ws_raw_sample_t *sample) {
  atomic_fetch_add_explicit(&ring->written, size_of(sample), memory_order_release);
}

const ws_raw_sample_t *ws_ring_peek(ws_ring_t *ring) {
  uint64_t read = atomic_load_explicit(&ring->read, memory_order_relaxed);
  if (read == atomic_load_explicit(&ring->written, memory_order_acquire)) return NULL;
  return (const ws_raw_sample_t *)(ring->bytes + read % ring->size);
}

void ws_ring_consume(ws_ring_t *ring, const ws_raw_sample_t *sample) {
  atomic_fetch_add_explicit(&ring->read, size_of(sample), memory_order_release);
}
