// Growable arrays. A zeroed vector is empty. The macros evaluate `vector` more than once.
#ifndef WS_BASE_VECTOR_H
#define WS_BASE_VECTOR_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/status.h"

#define WS_VECTOR(type) \
  struct {              \
    type *items;        \
    size_t count;       \
    size_t capacity;    \
  }

// Each of these yields a status, and leaves the vector as it was on failure.
#define WS_RESERVE(vector, total) (WS_VECTOR_HAS_ROOM(vector, total) ? WS_OK : ws_out_of_memory())
#define WS_PUSH(vector, ...)                                                          \
  (WS_VECTOR_HAS_ROOM(vector, (vector)->count + 1)                                    \
       ? ((vector)->items[(vector)->count] = (__VA_ARGS__), (vector)->count++, WS_OK) \
       : ws_out_of_memory())
// Items that this adds are zero.
#define WS_RESIZE(vector, total)                                                     \
  ws_vector_resize(&(vector)->items, &(vector)->count, &(vector)->capacity, (total), \
                   sizeof *(vector)->items)

#define WS_SORT(vector, compare) \
  ws_sort((vector)->items, (vector)->count, sizeof *(vector)->items, (compare))
#define WS_RELEASE(vector) \
  (free((void *)(vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

// For comparison functions: -1, 0 or 1.
#define WS_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define WS_VECTOR_HAS_ROOM(vector, total) \
  ((total) <= (vector)->capacity ||       \
   ws_vector_grow(&(vector)->items, &(vector)->capacity, (total), sizeof *(vector)->items))

bool ws_vector_grow(void *inout_items, size_t *inout_capacity, size_t total, size_t item_size);
WS_MUST_USE ws_status_t ws_vector_resize(void *inout_items, size_t *inout_count,
                                         size_t *inout_capacity, size_t total, size_t item_size);

// qsort, but `items` may be NULL when there are none.
static inline void ws_sort(void *items, size_t count, size_t item_size,
                           int (*compare)(const void *, const void *)) {
  if (count > 1) qsort(items, count, item_size, compare);
}

static inline int ws_compare_u32(const void *a, const void *b) {
  return WS_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static inline int ws_compare_u64(const void *a, const void *b) {
  return WS_COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

// How many of the items, which rise by their uint32_t `field`, have it below `key`.
#define WS_COUNT_BELOW(items, count, field, key) \
  ws_count_below(items, count, sizeof *(items), offsetof(__typeof__(*(items)), field), key)

static inline size_t ws_count_below(const void *items, size_t count, size_t item_size,
                                    size_t field_offset, uint64_t key) {
  size_t low = 0;
  for (size_t high = count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (*(const uint32_t *)((const char *)items + middle * item_size + field_offset) < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// Of disjoint sets, each a tree whose root is its own parent. It shortens the path as it goes.
static inline uint32_t ws_root_of(uint32_t *parents, uint32_t node) {
  while (parents[node] != node) node = parents[node] = parents[parents[node]];
  return node;
}

// Adds item by item. Gives the bits of all sums and values, for one test of overflow at the end.
static inline uint64_t ws_add_values(uint64_t *sums, const uint64_t *values, size_t count) {
  uint64_t bits = 0;
  for (size_t i = 0; i < count; i++) bits |= (sums[i] += values[i]) | values[i];
  return bits;
}

#endif
