#include "symbols/position.h"

static uint64_t hash_position(ws_position_t position) {
  uint64_t key[] = {(uintptr_t)position.file, (uintptr_t)position.function,
                    (uintptr_t)position.inlined_at, position.line};
  return ws_hash(key, sizeof key);
}

ws_status_t ws_positions_intern(ws_positions_t *positions, ws_position_t position,
                                const ws_position_t **out_position) {
  uint64_t hash = hash_position(position);
  ws_probe_t probe = ws_index_probe(&positions->index, hash);
  for (uint32_t id; (id = ws_probe_next(&probe)) != WS_NONE;) {
    const ws_position_t *known = positions->all.items[id];
    if (known->file == position.file && known->function == position.function &&
        known->inlined_at == position.inlined_at && known->line == position.line) {
      *out_position = known;
      return WS_OK;
    }
  }
  ws_position_t *added = ws_arena_array(&positions->arena, 1, sizeof *added);
  if (!added) return ws_out_of_memory();
  *added = position;
  added->id = (uint32_t)positions->all.count;
  WS_TRY(WS_PUSH(&positions->all, added));
  *out_position = added;
  return ws_index_add(&positions->index, hash, added->id);
}

void ws_positions_release(ws_positions_t *positions) {
  ws_strings_release(&positions->strings);
  ws_arena_release(&positions->arena);
  WS_RELEASE(&positions->all);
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
