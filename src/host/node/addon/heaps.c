#include "host/node/addon/heaps.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "host/node/addon/counters.h"
#include "host/node/addon/formats.h"

enum { WASM_PAGE = 65536, HEAD_LIMIT = 256 };

typedef struct shared_heap_t {
  struct shared_heap_t *next;
  ws_heap_key_t key;
  uint64_t slice;
} shared_heap_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static shared_heap_t *shared_heaps;

// A memory's first bytes are the head of a counters file, and the rest of these is zero.
static uint64_t take_start(const char *path, uint8_t *data, size_t size) {
  uint64_t slice = ws_slice_take(path);
  if (!slice || !data || (uintptr_t)data % (size_t)getpagesize() != 0) return 0;
  uint8_t head[HEAD_LIMIT];
  memcpy(head, data, sizeof head);
  if (!ws_slice_map(path, slice, 0, data, size)) return 0;
  memcpy(data, head, sizeof head);
  return slice;
}

int64_t ws_heap_take(const char *path, uint8_t *data, size_t size, size_t used) {
  size_t taken = (used + sizeof(ws_counters_tail_t) + WASM_PAGE - 1) / WASM_PAGE * WASM_PAGE;
  return taken <= size ? (int64_t)take_start(path, data, taken) : 0;
}

static int64_t share(const char *path, uint8_t *data, size_t size, size_t own_start, size_t own_end,
                     ws_heap_key_t key) {
  shared_heap_t *heap = shared_heaps;
  while (heap && (heap->key.guest != key.guest || heap->key.module != key.module))
    heap = heap->next;
  uint64_t slice = heap ? heap->slice : take_start(path, data, own_start);
  if (!slice || (heap && !ws_slice_map(path, slice, 0, data, own_start)) ||
      !ws_slice_map(path, slice, own_end, data + own_end, size - own_end)) {
    return 0;
  }
  if (heap) return -1;
  heap = malloc(sizeof *heap);
  if (!heap) return 0;
  *heap = (shared_heap_t){shared_heaps, key, slice};
  shared_heaps = heap;
  return (int64_t)slice;
}

int64_t ws_heap_share(const char *path, uint8_t *data, size_t size, size_t own_start,
                      size_t own_end, ws_heap_key_t key) {
  if (!data || !key.guest || own_start < HEAD_LIMIT || own_start > own_end || own_end >= size)
    return 0;
  pthread_mutex_lock(&lock);
  int64_t slice = share(path, data, size, own_start, own_end, key);
  pthread_mutex_unlock(&lock);
  return slice;
}

void ws_heaps_forget(const void *guest) {
  pthread_mutex_lock(&lock);
  for (shared_heap_t **link = &shared_heaps, *heap; (heap = *link);) {
    if (heap->key.guest != guest) {
      link = &heap->next;
      continue;
    }
    *link = heap->next;
    free(heap);
  }
  pthread_mutex_unlock(&lock);
}
