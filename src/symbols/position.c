#include "symbols/position.h"

// Most positions are one of a few within an inlined call, and are added soon after that call. The
// first few are found through its list, which is in the cache, and only the rest through the index.
enum { LONGEST_LIST = 8 };

// Ids, where 0 is none: a position in a list always has one before it.
typedef struct ws_position_links_t {
  uint32_t newest_inside;
  uint32_t next;
} links_t;

static uint64_t hash_position(ws_position_t position) {
  uint64_t key[] = {(uintptr_t)position.file, (uintptr_t)position.function,
                    (uintptr_t)position.inlined_at, position.line};
  return ws_hash(key, sizeof key);
}

static bool is_equal(const ws_position_t *a, const ws_position_t *b) {
  return a->line == b->line && a->file == b->file && a->function == b->function &&
         a->inlined_at == b->inlined_at;
}

static ws_status_t add(ws_positions_t *positions, ws_position_t position,
                       const ws_position_t **out_position) {
  ws_position_t *added = ws_arena_array(&positions->arena, 1, sizeof *added);
  if (!added) return ws_out_of_memory();
  if (positions->all.count == INT32_MAX) return ws_error("more than %d distinct items", INT32_MAX);
  *added = position;
  added->id = (uint32_t)positions->all.count;
  *out_position = added;
  WS_TRY(WS_RESERVE(&positions->links, positions->all.count + 1));
  positions->links.items[added->id] = (links_t){0};
  return WS_PUSH(&positions->all, added);
}

static ws_status_t intern_in_index(ws_positions_t *positions, ws_position_t position,
                                   const ws_position_t **out_position) {
  uint64_t hash = hash_position(position);
  ws_probe_t probe = ws_index_probe(&positions->index, hash);
  for (uint32_t id; (id = ws_probe_next(&probe)) != WS_NONE;) {
    *out_position = positions->all.items[id];
    if (is_equal(*out_position, &position)) return WS_OK;
  }
  WS_TRY(add(positions, position, out_position));
  return ws_index_add(&positions->index, hash, positions->all.count - 1);
}

ws_status_t ws_positions_intern(ws_positions_t *positions, ws_position_t position,
                                const ws_position_t **out_position) {
  if (!position.inlined_at) return intern_in_index(positions, position, out_position);
  uint32_t call = position.inlined_at->id, newest = positions->links.items[call].newest_inside;
  size_t length = 0;
  for (uint32_t id = newest; id; id = positions->links.items[id].next, length++) {
    *out_position = positions->all.items[id];
    if (is_equal(*out_position, &position)) return WS_OK;
  }
  if (length == LONGEST_LIST) return intern_in_index(positions, position, out_position);
  WS_TRY(add(positions, position, out_position));
  uint32_t added = (uint32_t)positions->all.count - 1;
  positions->links.items[added].next = newest;
  positions->links.items[call].newest_inside = added;
  return WS_OK;
}

void ws_positions_release(ws_positions_t *positions) {
  ws_strings_release(&positions->strings);
  ws_arena_release(&positions->arena);
  WS_RELEASE(&positions->all);
  WS_RELEASE(&positions->links);
  ws_index_release(&positions->index);
}

const ws_position_t *ws_line_table_find(ws_line_table_t table, uint32_t offset) {
  size_t count = WS_COUNT_BELOW(table.rows, table.count, offset, (uint64_t)offset + 1);
  return count ? table.rows[count - 1].position : NULL;
}

size_t ws_source_rows_before(const ws_source_rows_t *rows, uint32_t offset) {
  return WS_COUNT_BELOW(rows->items, rows->count, offset, offset);
}

ws_status_t ws_line_rows_add(ws_line_rows_t *rows, ws_positions_t *positions, uint32_t offset,
                             ws_position_t position) {
  const ws_position_t *interned = NULL;
  if (position.file || position.function) {
    WS_TRY(ws_positions_intern(positions, position, &interned));
  }
  if (rows->count && rows->items[rows->count - 1].offset == offset) rows->count--;
  const ws_position_t *current = rows->count ? rows->items[rows->count - 1].position : NULL;
  return interned == current
             ? WS_OK
             : WS_PUSH(rows, (ws_line_row_t){.offset = offset, .position = interned});
}
