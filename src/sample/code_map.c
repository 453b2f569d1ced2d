#include "sample/code_map.h"

#include <search.h>
#include <stdlib.h>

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
  }
}

ws_status_t ws_code_map_add(ws_code_map_t *map, const ws_region_t *region) {
  if (region->size == 0) return WS_OK;
  ws_code_map_remove(map, region->start, region->size);
  ws_region_t *copy = malloc(sizeof *copy);
  if (!copy) return ws_out_of_memory();
  *copy = *region;
  map->is_worth_scanning |= region->is_worth_scanning;
  map->has_wasm |= region->is_wasm;
  if (tsearch(copy, &map->tree, compare)) return WS_OK;
  free(copy);
  return ws_out_of_memory();
}

ws_region_t *ws_code_map_find(const ws_code_map_t *map, uint64_t address) {
  return find_overlap(map, address, 1);
}

void ws_code_map_release(ws_code_map_t *map) {
  tdestroy(map->tree, free);
  map->tree = NULL;
}
