#include "base/index.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/vector.h"

uint64_t ws_hash(const void *data, size_t size) {
  return XXH3_64bits(data, size);
}

static void place(ws_index_slot_t *slots, size_t capacity, ws_index_slot_t slot) {
  size_t at = slot.hash & (capacity - 1);
  while (slots[at].id_plus_one) at = (at + 1) & (capacity - 1);
  slots[at] = slot;
}

ws_status_t ws_index_add(ws_index_t *index, uint64_t hash, size_t id) {
  if (id >= INT32_MAX) return ws_error("more than %d distinct items", INT32_MAX);
  if (index->count * 2 >= index->capacity) {
    size_t capacity = index->capacity ? index->capacity * 2 : 16;
    ws_index_slot_t *slots = calloc(capacity, sizeof *slots);
    if (!slots) return ws_out_of_memory();
    for (size_t i = 0; i < index->capacity; i++) {
      if (index->slots[i].id_plus_one) place(slots, capacity, index->slots[i]);
    }
    free(index->slots);
    index->slots = slots;
    index->capacity = capacity;
  }
  place(index->slots, index->capacity, (ws_index_slot_t){(uint32_t)hash, (uint32_t)id + 1});
  index->count++;
  return WS_OK;
}

void ws_index_release(ws_index_t *index) {
  free(index->slots);
  *index = (ws_index_t){0};
}

// Most keys are one address, which needs neither of the general functions.
static uint64_t hash_key(const void *key, size_t key_size) {
  return key_size == sizeof(uint64_t) ? XXH3_64bits(key, sizeof(uint64_t)) : ws_hash(key, key_size);
}

static bool is_same_key(const void *a, const void *b, size_t key_size) {
  return (key_size == sizeof(uint64_t) ? memcmp(a, b, sizeof(uint64_t)) : memcmp(a, b, key_size)) ==
         0;
}

static uint32_t find_key(const ws_key_set_t *set, const void *key, size_t key_size, uint64_t hash) {
  ws_probe_t probe = ws_index_probe(&set->index, hash);
  uint32_t id;
  do {
    id = ws_probe_next(&probe);
  } while (id != WS_NONE && !is_same_key((uint8_t *)set->keys + id * key_size, key, key_size));
  return id;
}

uint32_t ws_key_set_find(const ws_key_set_t *set, const void *key, size_t key_size) {
  return find_key(set, key, key_size, hash_key(key, key_size));
}

ws_status_t ws_key_set_add(ws_key_set_t *set, const void *key, size_t key_size, uint32_t *out_id) {
  uint64_t hash = hash_key(key, key_size);
  *out_id = find_key(set, key, key_size, hash);
  if (*out_id != WS_NONE) return WS_OK;
  if (set->count == set->capacity &&
      !ws_vector_grow(&set->keys, &set->capacity, set->count + 1, key_size)) {
    return ws_out_of_memory();
  }
  WS_TRY(ws_index_add(&set->index, hash, set->count));
  memcpy((uint8_t *)set->keys + set->count * key_size, key, key_size);
  *out_id = (uint32_t)set->count++;
  return WS_OK;
}

void ws_key_set_release(ws_key_set_t *set) {
  free(set->keys);
  ws_index_release(&set->index);
  *set = (ws_key_set_t){0};
}
