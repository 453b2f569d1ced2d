#include "sample/code_map.h"

#include <search.h>
#include <stdlib.h>

enum { ANSWER_BITS = 10 };

// Stacks repeat their addresses, and a walk down the tree is slow.
typedef struct ws_code_answer_t {
  uint64_t address;
  uint64_t version;
  ws_region_t *region;
} answer_t;

// Regions that overlap are equal.
static int compare(const void *left, const void *right) {
  const ws_region_t *a = left;
  const ws_region_t *b = right;
  if (a->start < b->start) return b->start - a->start >= a->size ? -1 : 0;
  return a->start - b->start >= b->size ? 1 : 0;
}

static ws_region_t *find_overlap(const ws_code_map_t *map, uint64_t start, uint64_t size) {
  ws_region_t **found = tfind(&(ws_region_t){.start = start, .size = size}, &map->tree, compare);
  return found ? *found : NULL;
}

void ws_code_map_remove(ws_code_map_t *map, uint64_t start, uint64_t size) {
  for (ws_region_t *old; size > 0 && (old = find_overlap(map, start, size));) {
    tdelete(old, &map->tree, compare);
    free(old);
    map->version++;
  }
}

ws_status_t ws_code_map_add(ws_code_map_t *map, const ws_region_t *region) {
  if (region->size == 0) return WS_OK;
  ws_code_map_remove(map, region->start, region->size);
  if (!map->answers) map->answers = calloc(1 << ANSWER_BITS, sizeof *map->answers);
  ws_region_t *copy = map->answers ? malloc(sizeof *copy) : NULL;
  if (!copy) return ws_out_of_memory();
  map->version++;
  *copy = *region;
  map->is_worth_scanning |= region->is_worth_scanning;
  map->has_wasm |= region->is_wasm;
  if (tsearch(copy, &map->tree, compare)) return WS_OK;
  free(copy);
  return ws_out_of_memory();
}

ws_region_t *ws_code_map_find(const ws_code_map_t *map, uint64_t address) {
  if (!map->tree) return NULL;
  answer_t *answer = &map->answers[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - ANSWER_BITS)];
  if (answer->address != address || answer->version != map->version) {
    *answer = (answer_t){address, map->version, find_overlap(map, address, 1)};
  }
  return answer->region;
}

void ws_code_map_release(ws_code_map_t *map) {
  tdestroy(map->tree, free);
  free(map->answers);
  map->tree = map->answers = NULL;
}
