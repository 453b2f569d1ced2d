// A flat hash index over items that its user keeps in an array. A zeroed index is empty.
//
//   ws_probe_t probe = ws_index_probe(&index, hash);
//   for (uint32_t id; (id = ws_probe_next(&probe)) != WS_NONE;) if (same(items[id])) return id;
#ifndef WS_BASE_INDEX_H
#define WS_BASE_INDEX_H

#include "base/bytes.h"
#include "base/status.h"

typedef struct ws_index_slot_t {
  uint32_t hash;
  uint32_t id_plus_one;
} ws_index_slot_t;

typedef struct ws_index_t {
  ws_index_slot_t *slots;
  size_t capacity;  // A power of two, or 0.
  size_t count;
} ws_index_t;

// Valid until the index changes.
typedef struct ws_probe_t {
  const ws_index_t *index;
  uint32_t hash;
  size_t slot;
} ws_probe_t;

// XXH3, 64 bits. Recordings store it as a module's identity, so it can never change.
uint64_t ws_hash(const void *data, size_t size);

static inline ws_probe_t ws_index_probe(const ws_index_t *index, uint64_t hash) {
  return (ws_probe_t){index, (uint32_t)hash, (uint32_t)hash};
}

// The next id that was added under this hash, or WS_NONE.
static inline uint32_t ws_probe_next(ws_probe_t *probe) {
  const ws_index_t *index = probe->index;
  if (index->capacity == 0) return WS_NONE;
  for (;;) {
    ws_index_slot_t slot = index->slots[probe->slot++ & (index->capacity - 1)];
    if (slot.id_plus_one == 0 || slot.hash == probe->hash) return slot.id_plus_one - 1;
  }
}

WS_MUST_USE ws_status_t ws_index_add(ws_index_t *index, uint64_t hash, size_t id);
void ws_index_release(ws_index_t *index);

// Numbers distinct keys from 0, in order of first sight. Zeroed, it is empty. All its keys have
// one size and compare as bytes, so they must have no padding.
typedef struct ws_key_set_t {
  void *keys;
  size_t count;
  size_t capacity;
  ws_index_t index;
} ws_key_set_t;

// The key is new if `*out_id` equals the count before the call.
WS_MUST_USE ws_status_t ws_key_set_add(ws_key_set_t *set, const void *key, size_t key_size,
                                       uint32_t *out_id);
// WS_NONE if it is not there.
uint32_t ws_key_set_find(const ws_key_set_t *set, const void *key, size_t key_size);
void ws_key_set_release(ws_key_set_t *set);

#endif
