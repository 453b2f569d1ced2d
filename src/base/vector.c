#include "base/vector.h"

#include <string.h>

enum { SMALLEST_CAPACITY = 8 };

bool ws_vector_grow(void *inout_items, size_t *inout_capacity, size_t total, size_t item_size) {
  size_t capacity = *inout_capacity < SMALLEST_CAPACITY ? SMALLEST_CAPACITY : *inout_capacity * 2;
  if (capacity < total) capacity = total;
  void *items;
  memcpy(&items, inout_items, sizeof items);
  items = reallocarray(items, capacity, item_size);
  if (!items) return false;
  memcpy(inout_items, &items, sizeof items);
  *inout_capacity = capacity;
  return true;
}

ws_status_t ws_vector_resize(void *inout_items, size_t *inout_count, size_t *inout_capacity,
                             size_t total, size_t item_size) {
  if (total > *inout_capacity && !ws_vector_grow(inout_items, inout_capacity, total, item_size)) {
    return ws_out_of_memory();
  }
  if (total > *inout_count) {
    uint8_t *items;
    memcpy(&items, inout_items, sizeof items);
    memset(items + *inout_count * item_size, 0, (total - *inout_count) * item_size);
  }
  *inout_count = total;
  return WS_OK;
}
