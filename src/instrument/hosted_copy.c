#include "instrument/hosted_copy.h"

#include "instrument/mark_hook.h"
#include "instrument/outside_memory.h"
#include "instrument/rewrite.h"
#include "wasm/markers.h"

// Each table is a memory, for which V8 reserves up to 10 GiB of addresses. With more of them, the
// program would have none left for its own.
enum { STACK_TABLE_LIMIT = 8192 };

static void write_hex(ws_writer_t *json, const char *key, ws_bytes_t bytes) {
  static const char digits[] = "0123456789abcdef";
  ws_write_format(json, ",\"%s\":\"", key);
  for (size_t i = 0; i < bytes.size; i++) {
    ws_write_byte(json, (uint8_t)digits[bytes.data[i] >> 4]);
    ws_write_byte(json, (uint8_t)digits[bytes.data[i] & 15]);
  }
  ws_write_byte(json, '"');
}

static ws_status_t append_origin(const char *id, const ws_module_t *module, bool has_markers,
                                 ws_rewritten_t *copy) {
  static const char *const forms[] = {[WS_IMPORTS_NOTHING] = "own",
                                      [WS_IMPORTS_MEMORY] = "memory",
                                      [WS_IMPORTS_GLOBALS] = "globals",
                                      [WS_IMPORTS_HELPER] = "helper"};
  ws_imported_t *imported = &copy->imported;
  const ws_section_t *memories = ws_module_section(module, WS_SECTION_MEMORY);
  ws_reader_t memory_reader = ws_module_section_reader(module, WS_SECTION_MEMORY);
  ws_writer_t section = {0};
  ws_write_sized(&section, ws_bytes_of("wasmscope.origin"));
  ws_write_format(&section,
                  "{\"id\":\"%s\",\"exportCount\":%zu,\"memoryCount\":%u,"
                  "\"form\":\"%s\",\"address\":%u,\"size\":%u",
                  id, module->exports.count, ws_read_u32(&memory_reader), forms[imported->form],
                  imported->address, imported->size);
  write_hex(&section, "memories", memories ? memories->payload : (ws_bytes_t){0});
  write_hex(&section, "data", ws_writer_bytes(&imported->data));
  ws_imported_heap_t heap = imported->heap;
  if (heap.memory_size) {
    ws_write_format(
        &section, ",\"heap\":{\"memorySize\":%u,\"ownStart\":%u,\"ownEnd\":%u,\"isShared\":%s}",
        heap.memory_size, heap.own_start, heap.own_end, heap.is_shared ? "true" : "false");
  }
  ws_status_t status = heap.is_outside ? ws_write_accessors(&imported->helper) : WS_OK;
  write_hex(&section, "helper", ws_writer_bytes(&imported->helper));
  ws_write_format(&section, ",\"hasMarkers\":%s}", has_markers ? "true" : "false");
  ws_write_byte(&copy->bytes, WS_SECTION_CUSTOM);
  ws_write_sized(&copy->bytes, ws_writer_bytes(&section));
  status = ws_status_first(status, ws_writer_status(&section));
  ws_writer_release(&section);
  return status ? status : ws_writer_status(&copy->bytes);
}

static ws_status_t hook_marks(const ws_module_t *original, ws_writer_t *inout_copy) {
  ws_writer_t hooked = {0};
  ws_mark_hook_t hook;
  ws_status_t status = ws_add_mark_hook(original, ws_writer_bytes(inout_copy), &hooked, &hook);
  ws_mark_hook_release(&hook);
  ws_writer_release(inout_copy);
  *inout_copy = hooked;
  return status;
}

static ws_status_t move_memory(ws_writer_t *inout_copy) {
  ws_writer_t moved = {0};
  ws_status_t status = ws_move_memory_outside(ws_writer_bytes(inout_copy), &moved);
  ws_writer_release(inout_copy);
  *inout_copy = moved;
  return status;
}

static bool imports_shared_memory(const ws_module_t *module) {
  const ws_memory_t *first = module->memories.items;
  return module->memories.count > 0 && first->is_imported && first->limits.is_shared;
}

ws_status_t ws_make_hosted_copy(ws_copier_t *copier, const char *id, bool has_multiple_memories,
                                ws_bytes_t original, ws_writer_t *out_copy) {
  bool counts_stacks = copier->kind == WS_COUNT_STACKS, counts_heap = copier->kind == WS_COUNT_HEAP;
  if (counts_stacks && copier->copy_count == STACK_TABLE_LIMIT) {
    return ws_error("stacks are counted in at most %d modules", STACK_TABLE_LIMIT);
  }
  ws_module_t module;
  WS_TRY(ws_module_read(original, &module));
  ws_import_options_t imports = {has_multiple_memories, copier->free_address};
  bool counts_apart = counts_heap && !copier->shares_heaps && imports_shared_memory(&module);
  ws_rewrite_options_t options = {copier->kind, .imports = counts_apart ? NULL : &imports,
                                  .heap = copier->heap, .guide = copier->guide};
  ws_rewritten_t copy;
  ws_status_t status = ws_rewrite(&module, &options, &copy);
  if (!status && copy.imported.heap.is_outside) status = move_memory(&copy.bytes);
  bool has_markers = ws_has_markers(&module);
  if (!status && has_markers) status = hook_marks(&module, &copy.bytes);
  if (!status) status = append_origin(id, &module, has_markers, &copy);
  if (!status) copier->copy_count++;
  if (!status && !counts_stacks && !counts_heap && copy.imported.form != WS_IMPORTS_GLOBALS) {
    copier->free_address += copy.imported.size + WS_HOST_TAIL_SIZE;
  }
  *out_copy = copy.bytes;
  copy.bytes = (ws_writer_t){0};
  ws_rewritten_release(&copy);
  ws_module_release(&module);
  return status;
}
