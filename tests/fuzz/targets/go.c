// Go's table in a module: its lines, the counting that depends on it, and walks of a goroutine's
// stack, of which the file is a copy.
#include "instrument/rewrite.h"
#include "sample/go/walk.h"
#include "support/fuzz.h"

static void count(const ws_module_t *module, ws_count_kind_t kind) {
  if (!fuzz_takes(4)) return;
  ws_rewritten_t rewritten;
  wasmscope_status_destroy(ws_rewrite(module, &(ws_rewrite_options_t){.kind = kind}, &rewritten));
  ws_rewritten_release(&rewritten);
}

// From each function alone, and with the next as the callee of its last call.
static ws_status_t walk(ws_go_walker_t *walker, ws_bytes_t copy) {
  ws_go_frames_t callers = {0};
  ws_go_code_t code = {0};
  bool has_walked = false;
  const ws_go_function_t *before = NULL;
  for (uint32_t i = 0; i < walker->table.places.count; i++) {
    const ws_go_function_t *function = ws_go_function(&walker->table, i);
    if (!function) continue;
    fuzz_require_success(ws_go_code_read(&code, &walker->table, function), "damage is no error");
    uint32_t call = code.calls.count ? code.calls.items[code.calls.count - 1].offset : WS_NONE;
    const ws_go_frame_t frames[] = {{function, call}, {before, WS_NONE}};
    for (size_t size = 1; size <= WS_COUNT_OF(frames); size++) {
      ws_go_walk_t result;
      fuzz_require_success(ws_go_walk(walker, frames, size, true, copy, &callers, &result),
                           "a wrong stack is no error");
      has_walked |= result == WS_GO_WALK_WHOLE && callers.count > 1;
    }
    before = function;
  }
  ws_go_code_release(&code);
  WS_RELEASE(&callers);
  return has_walked ? WS_OK : ws_error("no function has callers on that stack");
}

ws_status_t fuzz_target(ws_bytes_t bytes) {
  fuzz_input_t input = fuzz_split(bytes);
  ws_binary_t *binary;
  WS_TRY(fuzz_binary(input.module, (ws_notices_t){0}, &binary));
  fuzz_read_symbols(binary);
  count(&binary->module, WS_COUNT_CALLS);
  count(&binary->module, WS_COUNT_BLOCKS);
  count(&binary->module, WS_COUNT_STACKS);
  ws_go_walker_t walker = {0};
  fuzz_require_success(ws_go_table_read(&binary->module, &walker.table), "damage is no error");
  if (walker.table.functions.count) ws_go_layout_of(&walker.table, &(ws_go_layout_t){0});
  ws_status_t status = walk(&walker, input.file);
  ws_go_walker_release(&walker);
  ws_binary_destroy(binary);
  return status;
}
