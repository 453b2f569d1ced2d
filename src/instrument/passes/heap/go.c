// Go resumes a goroutine at its innermost function, so the wasm stack lacks that one's callers.
// They are on the goroutine's own stack, as return addresses a known distance apart.
#include "instrument/passes/heap/plan.h"
#include "instrument/passes/heap/runtime/steps.h"

// What the module knows of each function, by its place in Go's table.
enum { FIRST_SITE = 0, FRAME_SIZE = 4, PLACE_SIZE = 8 };
enum { ENDS_WALK = 0, ENDS_GOROUTINE = 1 };  // In place of the site of its pc 0.
enum { WRAPS = 1 };                          // Beside the size of its frame.

enum { STACK_END = WS_GO_WORD_SIZE };  // In the runtime's record of a goroutine.

uint32_t ws_go_places_size(const ws_heap_plan_t *plan) {
  return (uint32_t)plan->go.functions.count * PLACE_SIZE;
}

static void write_place(const ws_heap_plan_t *plan, const ws_go_function_t *function,
                        ws_writer_t *places) {
  const ws_module_t *module = plan->graph.module;
  const ws_body_t *body =
      function->index == WS_NONE ? NULL : ws_module_body(module, function->index);
  uint32_t site = function->role == WS_GO_EXIT ? ENDS_GOROUTINE : ENDS_WALK;
  if (body && function->role == WS_GO_PLAIN)
    site = (body->offset - module->code_offset) | WS_SITE_IN_GO;
  bool wraps = body && plan->allocator.functions.items[function->index].entry.role != WS_ROLE_NONE;
  ws_write_fixed(places, site, sizeof site);
  ws_write_fixed(places, (function->frame_size & ~(uint32_t)WRAPS) | wraps, sizeof site);
}

enum { SIZE, TOP, AT, END, FRAME, LAST, PLACE, ROOT, ADDRESS };

// Writes a frame for each caller, downwards from LAST. It stands within two blocks: it leaves the
// inner one when it is done, and the outer one if this is no goroutine's stack.
static void walk(const ws_heap_plan_t *plan, uint32_t places, ws_writer_t *code) {
  const ws_heap_runtime_t *runtime = &plan->runtime;
  enum { AGAIN, DONE, FAILED };
  EMIT(code, LOOP, GET(AT), GET(END), OP(I32_GE_U), WITH(BR_IF, FAILED));
  EMIT(code, GET(AT), ACCESS(I64_LOAD, 0, 0), TEE(ADDRESS),
       I64(plan->go.functions.items[0].address));
  EMIT(code, OP(I64_SUB), TEE(ADDRESS), I64((uint64_t)plan->go.functions.count << WS_GO_PC_BITS));
  EMIT(code, OP(I64_GE_U), WITH(BR_IF, FAILED), GET(ADDRESS), I64(WS_GO_PC_BITS), OP(I64_SHR_U));
  EMIT(code, OP(I32_WRAP_I64), I32(PLACE_SIZE), OP(I32_MUL), PLUS(places), TEE(PLACE));
  EMIT(code, LOAD(FIRST_SITE), I32(ENDS_WALK), OP(I32_EQ), WITH(BR_IF, FAILED));
  EMIT(code, FIELD(PLACE, FIRST_SITE), I32(ENDS_GOROUTINE), OP(I32_EQ));
  EMIT(code, IF, I32(WS_AT_HOST), SET(ROOT), WITH(BR, DONE + 1), OP(END));
  EMIT(code, GET(AT), FIELD(PLACE, FRAME_SIZE), MASKED(~WRAPS), OP(I32_ADD), PLUS(WS_GO_WORD_SIZE),
       SET(AT));
  EMIT(code, GET(FRAME), GET(LAST), OP(I32_EQ), FIELD(PLACE, FRAME_SIZE), OP(I32_AND),
       WITH(BR_IF, AGAIN));
  EMIT(code, GET(FRAME), PLUS(-WS_FRAME_SIZE), TEE(FRAME), FIELD(PLACE, FIRST_SITE), GET(ADDRESS));
  EMIT(code, OP(I32_WRAP_I64), MASKED((1 << WS_GO_PC_BITS) - 1), OP(I32_ADD), OP(I64_EXTEND_I32_U),
       STORE64(0));
  EMIT(code, GET(LAST), GET(FRAME), OP(I32_SUB), I32(WS_GO_DEPTH_LIMIT * WS_FRAME_SIZE),
       OP(I32_LT_U));
  EMIT(code, WITH(BR_IF, AGAIN), OP(END));
}

void ws_add_go_walk(ws_heap_plan_t *plan, uint32_t places) {
  ws_heap_runtime_t *runtime = &plan->runtime;
  ws_writer_t data = {0};
  for (size_t i = 0; i < plan->go.functions.count; i++)
    write_place(plan, &plan->go.functions.items[i], &data);
  ws_editor_add_data(runtime->editor, runtime->memory, places, ws_writer_bytes(&data));
  ws_writer_t *code = ws_editor_begin_function(runtime->editor, ADDRESS - AT, 1);
  code->failed |= data.failed;
  ws_writer_release(&data);

  EMIT(code, WITH(GLOBAL_GET, WS_GO_SP_GLOBAL), SET(AT), I32(WS_AT_RESUMED), SET(ROOT));
  EMIT(code, WITH(GLOBAL_GET, WS_GO_GOROUTINE_GLOBAL), OP(I32_WRAP_I64),
       ACCESS(I32_LOAD, 0, STACK_END), SET(END));
  EMIT(code, GET(TOP), MASKED(-WS_FRAME_SIZE), PLUS((WS_GO_DEPTH_LIMIT + 2) * WS_FRAME_SIZE),
       TEE(LAST));
  EMIT(code, SET(FRAME), BLOCK, BLOCK, walk(plan, places, code), OP(END));
  EMIT(code, GET(FRAME), PLUS(WS_FRAME_RECORD - WS_FRAME_SIZE), GET(ROOT), STORE(0), GET(LAST),
       SET(TOP), OP(END));
  EMIT(code, GET(SIZE), GET(TOP), CALL(runtime->counted));
  runtime->counted_in_go = ws_editor_end_function(runtime->editor, WS_I64 WS_I32, "");
}

// The size is the first argument, above the return address. An empty object takes no block. The
// allocator calls itself only for blocks of its own, which count too.
void ws_emit_go_allocation(const ws_heap_plan_t *plan, ws_entry_locals_t locals,
                           ws_writer_t *code) {
  const ws_heap_runtime_t *runtime = &plan->runtime;
  EMIT(code, WITH(GLOBAL_GET, WS_GO_SP_GLOBAL), ACCESS(I64_LOAD, 0, WS_GO_WORD_SIZE),
       TEE(locals.size));
  EMIT(code, I64(0), OP(I64_NE), IF, GET(locals.size), GET(locals.top));
  EMIT(code, CALL(plan->go.functions.count ? runtime->counted_in_go : runtime->counted), OP(END));
}
