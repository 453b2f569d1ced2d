#include "symbols/source_rows.h"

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
  return interned == current ? WS_OK : WS_PUSH(rows, (ws_line_row_t){offset, interned});
}
