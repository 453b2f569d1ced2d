#include "instrument/passes/stacks/slots.h"

#include "wasm/edit/emit.h"
#include "wasm/flow/references.h"

enum { ITEM_SIZE = 4 };
// Linkers fill a table from its start, so a map this much longer than the module has functions
// would be nearly empty.
enum { SPARE_SLOTS = 1 << 16 };

typedef struct search_t {
  const ws_boundary_t *boundary;
  ws_slot_map_t *map;
  ws_status_t status;
} search_t;

static void add_entry(void *context, ws_reference_t entry) {
  search_t *search = context;
  ws_slot_map_t *map = search->map;
  const ws_module_t *module = search->boundary->returns->module;
  if (search->status || entry.function == WS_NONE ||
      entry.slot >= module->function_types.count + SPARE_SLOTS ||
      !ws_function_is_open(search->boundary, entry.function)) {
    return;
  }
  if (map->table == WS_NONE) {
    map->table = entry.table;
    map->base = entry.base;
    map->is_64_bit = ws_table_is_64_bit(module, entry.table);
  }
  if (entry.table != map->table || entry.base != map->base) return;
  if (entry.slot >= map->functions.count) {
    search->status = WS_RESIZE(&map->functions, entry.slot + 1);
  }
  if (!search->status) map->functions.items[entry.slot] = entry.function + 1;
}

ws_status_t ws_slot_map_find(const ws_boundary_t *boundary, ws_slot_map_t *out_map) {
  *out_map = (ws_slot_map_t){.table = WS_NONE};
  search_t search = {boundary, out_map, WS_OK};
  ws_status_t status = ws_visit_references(boundary->returns->module, add_entry, &search);
  return ws_status_first(status, search.status);
}

// One more item, of 0, stands for all other slots.
uint32_t ws_slot_map_size(const ws_slot_map_t *map) {
  return ((uint32_t)map->functions.count + 1) * ITEM_SIZE;
}

uint32_t ws_slot_map_add(ws_editor_t *editor, const ws_slot_map_t *map, uint32_t memory,
                         uint32_t address, uint32_t global) {
  enum { INDEX, SLOT };  // The parameter, and a local that holds the slot and then its item.
  uint32_t count = (uint32_t)map->functions.count;
  ws_writer_t items = {0};
  for (uint32_t i = 0; i < count; i++) ws_write_fixed(&items, map->functions.items[i], ITEM_SIZE);
  ws_editor_add_data(editor, memory, address, ws_writer_bytes(&items));
  ws_writer_t *code = ws_editor_begin_function(editor, 1, 0);
  code->failed |= items.failed;
  ws_writer_release(&items);

  EMIT(code, GET(INDEX));
  if (map->base != WS_NONE)
    EMIT(code, WITH(GLOBAL_GET, map->base), ADDRESS_OP(map->is_64_bit, SUB));
  if (map->is_64_bit) EMIT(code, OP(I32_WRAP_I64));
  EMIT(code, TEE(SLOT), I32(count), GET(SLOT), I32(count), OP(I32_LT_U), OP(SELECT));
  EMIT(code, I32(ITEM_SIZE), OP(I32_MUL), ACCESS(I32_LOAD, memory, address), TEE(SLOT));
  EMIT(code, I32(WS_MAY_LEAVE), OP(I32_OR), WITH(GLOBAL_SET, global));

  // A slot that the map lacks may be empty or past the table's end.
  EMIT(code, BLOCK, GET(SLOT), WITH(BR_IF, 0));
  EMIT(code, GET(INDEX), WITH(TABLE_SIZE, map->table), ADDRESS_OP(map->is_64_bit, LT_U), IF);
  EMIT(code, GET(INDEX), WITH(TABLE_GET, map->table), OP(REF_IS_NULL), OP(I32_EQZ), WITH(BR_IF, 1));
  EMIT(code, OP(END), I32(0), WITH(GLOBAL_SET, global), OP(END), GET(INDEX));
  const char *type = map->is_64_bit ? WS_I64 : WS_I32;
  return ws_editor_end_function(editor, type, type);
}
