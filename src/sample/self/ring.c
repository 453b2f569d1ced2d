#include "sample/self/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

// A record is never split: one that starts near the end runs on into spare room. The pages in
// common use are touched now, so that the handler seldom takes a fault.
ws_status_t ws_ring_open(ws_ring_t *ring, size_t size, size_t largest) {
  void *bytes = mmap(NULL, size + largest, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (bytes == MAP_FAILED) return ws_system_error(errno, "cannot set memory aside for samples");
  memset(bytes, 0, largest);
  ring->bytes = bytes;
  ring->size = size;
  ring->largest = largest;
  return WS_OK;
}

void ws_ring_close(ws_ring_t *ring) {
  if (ring->bytes) munmap(ring->bytes, ring->size + ring->largest);
  ring->bytes = NULL;
}

void *ws_ring_reserve(ws_ring_t *ring) {
  uint64_t written = atomic_load_explicit(&ring->written, memory_order_relaxed);
  uint64_t read = atomic_load_explicit(&ring->read, memory_order_acquire);
  if (written - read + ring->largest > ring->size) return NULL;
  if (written == read) ring->origin = written;
  return ring->bytes + (written - ring->origin) % ring->size;
}

bool ws_ring_commit(ws_ring_t *ring, size_t size) {
  uint64_t read = atomic_load_explicit(&ring->read, memory_order_relaxed);
  uint64_t used = atomic_fetch_add_explicit(&ring->written, size, memory_order_release) - read;
  return used < ring->largest && used + size >= ring->largest;
}

const void *ws_ring_peek(ws_ring_t *ring) {
  uint64_t read = atomic_load_explicit(&ring->read, memory_order_relaxed);
  if (read == atomic_load_explicit(&ring->written, memory_order_acquire)) return NULL;
  return ring->bytes + (read - ring->origin) % ring->size;
}

void ws_ring_consume(ws_ring_t *ring, size_t size) {
  atomic_fetch_add_explicit(&ring->read, size, memory_order_release);
}
