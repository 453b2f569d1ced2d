#include "instrument/passes/stacks/slots.h"

#include "wasm/edit/emit.h"
#include "wasm/references.h"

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

void ws_slot_map_release(ws_slot_map_t *map) {
  WS_RELEASE(&map->functions);
}

// One more item, of 0, stands for all other slots.
uint32_t ws_slot_map_size(const ws_slot_map_t *map) {
  return ((uint32_t)map->functions.count + 1) * ITEM_SIZE;
}

// The parameter, and a local that holds the slot and then its item.
enum { INDEX, SLOT };

static void write_check_for_empty_slot(const ws_slot_map_t *map, uint32_t global,
                                       ws_writer_t *code) {
  ws_emit_block(code, WS_OP_BLOCK, WS_TYPE_EMPTY);
  ws_emit_indexed(code, WS_OP_LOCAL_GET, SLOT);
  ws_emit_indexed(code, WS_OP_BR_IF, 0);
  ws_emit_indexed(code, WS_OP_LOCAL_GET, INDEX);
  ws_emit_indexed(code, WS_OP_TABLE_SIZE, map->table);
  ws_emit(code, map->is_64_bit ? WS_OP_I64_LT_U : WS_OP_I32_LT_U);
  ws_emit_block(code, WS_OP_IF, WS_TYPE_EMPTY);
  ws_emit_indexed(code, WS_OP_LOCAL_GET, INDEX);
  ws_emit_indexed(code, WS_OP_TABLE_GET, map->table);
  ws_emit(code, WS_OP_REF_IS_NULL);
  ws_emit(code, WS_OP_I32_EQZ);
  ws_emit_indexed(code, WS_OP_BR_IF, 1);
  ws_emit(code, WS_OP_END);
  ws_emit_i32(code, 0);
  ws_emit_indexed(code, WS_OP_GLOBAL_SET, global);
  ws_emit(code, WS_OP_END);
}

uint32_t ws_slot_map_add(ws_editor_t *editor, const ws_slot_map_t *map, uint32_t memory,
                         uint32_t address, uint32_t global) {
  static const uint8_t locals[] = {1, 1, WS_TYPE_I32};
  uint32_t count = (uint32_t)map->functions.count;
  ws_writer_t items = {0};
  for (uint32_t i = 0; i < count; i++) ws_write_fixed(&items, map->functions.items[i], ITEM_SIZE);
  ws_editor_add_data(editor, memory, address, ws_writer_bytes(&items));

  ws_writer_t code = {.failed = items.failed};
  ws_write_bytes(&code, (ws_bytes_t){locals, sizeof locals});
  ws_emit_indexed(&code, WS_OP_LOCAL_GET, INDEX);
  if (map->base != WS_NONE) {
    ws_emit_indexed(&code, WS_OP_GLOBAL_GET, map->base);
    ws_emit(&code, map->is_64_bit ? WS_OP_I64_SUB : WS_OP_I32_SUB);
  }
  if (map->is_64_bit) ws_emit(&code, WS_OP_I32_WRAP_I64);
  ws_emit_indexed(&code, WS_OP_LOCAL_TEE, SLOT);
  ws_emit_i32(&code, count);
  ws_emit_indexed(&code, WS_OP_LOCAL_GET, SLOT);
  ws_emit_i32(&code, count);
  ws_emit(&code, WS_OP_I32_LT_U);
  ws_emit(&code, WS_OP_SELECT);
  ws_emit_i32(&code, ITEM_SIZE);
  ws_emit(&code, WS_OP_I32_MUL);
  ws_emit_access(&code, WS_OP_I32_LOAD, memory, address);
  ws_emit_indexed(&code, WS_OP_LOCAL_TEE, SLOT);
  ws_emit_i32(&code, (uint32_t)WS_MAY_LEAVE);
  ws_emit(&code, WS_OP_I32_OR);
  ws_emit_indexed(&code, WS_OP_GLOBAL_SET, global);
  write_check_for_empty_slot(map, global, &code);
  ws_emit_indexed(&code, WS_OP_LOCAL_GET, INDEX);
  ws_emit(&code, WS_OP_END);

  uint8_t index_type = map->is_64_bit ? WS_TYPE_I64 : WS_TYPE_I32;
  ws_bytes_t types = {&index_type, 1};
  uint32_t function =
      ws_editor_add_function(editor, ws_editor_add_type(editor, types, types), &code);
  ws_writer_release(&items);
  ws_writer_release(&code);
  return function;
}
