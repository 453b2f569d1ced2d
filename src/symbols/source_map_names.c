// Function names from a map whose segments name the function that their code is from, as Dart's do.
#include "symbols/source_map.h"

static int compare_offsets(const void *first, const void *second) {
  const ws_named_offset_t *a = first, *b = second;
  return a->offset != b->offset ? WS_COMPARE(a->offset, b->offset) : WS_COMPARE(a->name, b->name);
}

// In JavaScript's maps a name is that of any identifier, and only some segments have one.
static bool names_functions(const ws_source_map_t *map, const ws_named_offsets_t *named) {
  size_t with_source = 0;
  for (size_t i = 0; i < map->rows.count; i++) with_source += map->rows.items[i].file != WS_NONE;
  return named->count > with_source / 2;
}

static bool has_source_at(const ws_source_map_t *map, uint32_t offset) {
  return map->rows.items[ws_source_rows_before(&map->rows, offset + 1) - 1].file != WS_NONE;
}

// Inlined code keeps its own name, and can come first or last. But it is seldom both, and the
// final `end` is never part of it.
static uint32_t name_of(const ws_source_map_t *map, const ws_named_offsets_t *named,
                        ws_body_t body) {
  uint32_t end = body.offset + body.size;
  size_t from = WS_COUNT_BELOW(named->items, named->count, offset, body.offset);
  size_t to = WS_COUNT_BELOW(named->items, named->count, offset, end);
  if (from == to) return WS_NONE;
  ws_named_offset_t first = named->items[from], last = named->items[to - 1];
  bool is_own = last.offset == end - 1 || last.name == first.name;
  return is_own && has_source_at(map, last.offset) ? last.name : WS_NONE;
}

ws_status_t ws_source_map_name_functions(ws_source_map_t *map, const ws_module_t *module,
                                         ws_named_offsets_t *named, const char *const *names,
                                         size_t name_count) {
  if (!names_functions(map, named)) return WS_OK;
  WS_SORT(named, compare_offsets);
  WS_TRY(WS_RESIZE(&map->function_names, module->bodies.count));
  for (size_t i = 0; i < module->bodies.count; i++) {
    uint32_t name = name_of(map, named, module->bodies.items[i]);
    if (name < name_count) map->function_names.items[i] = names[name];
  }
  return WS_OK;
}
