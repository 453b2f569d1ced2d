// Counts what each stack allocates, and what of it is live.
#include "instrument/passes/heap/heap.h"

#include "instrument/passes/heap/plan.h"
#include "instrument/passes/pass.h"
#include "instrument/passes/stacks/callers.h"

const char *ws_allocator_fault(const char *text) {
  ws_bytes_t name;
  ws_entry_t entry;
  return ws_entry_parse(text, &name, &entry);
}

static bool are_alike(ws_entry_t a, ws_entry_t b) {
  return memcmp(&a, &b, sizeof a) == 0;
}

// Whether it does nothing but pass its parameters to a closed entry point of its own kind.
static bool only_forwards(const ws_heap_plan_t *plan, uint32_t function) {
  const ws_module_t *module = plan->graph.module;
  const ws_heap_function_t *functions = plan->allocator.functions.items;
  ws_reader_t reader = ws_body_reader(module, function - module->imported_function_count);
  ws_read_locals(&reader);
  ws_instruction_t next = {0};
  uint32_t count = 0;
  while (ws_read_instruction(&reader, &next) && next.opcode == WS_OP_LOCAL_GET &&
         next.index == count) {
    count++;
  }
  return next.opcode == WS_OP_CALL && ws_reader_remaining(&reader) == 1 &&
         count == functions[function].entry.parameter_count &&
         are_alike(functions[function].entry, functions[next.index].entry) &&
         !ws_function_is_open(&plan->graph.flow.boundary, next.index) &&
         !ws_function_is_open(&plan->graph.flow.boundary, function);
}

// Most allocators have layers, and it is enough to probe one of them on each way in.
static ws_status_t spare_entry_points(ws_heap_plan_t *plan) {
  const ws_call_graph_t *graph = &plan->graph;
  ws_heap_function_t *functions = plan->allocator.functions.items;
  ws_node_set_t *reached = &plan->matters, *counts = &plan->allocates;  // Both are free for now.
  WS_TRY(ws_node_set_clear(graph, &plan->only_forwards));
  WS_TRY(ws_node_set_clear(graph, reached));
  WS_TRY(ws_node_set_clear(graph, counts));
  for (uint32_t i = 0; i < plan->allocator.functions.count; i++) {
    bool is_entry = ws_is_entry_point(functions[i].entry);
    plan->only_forwards.items[i] = is_entry && only_forwards(plan, i);
    counts->items[i] = is_entry && !plan->only_forwards.items[i];
    reached->items[i] = ws_is_root(graph, i);
  }
  WS_TRY(ws_node_set_spread(graph, WS_TO_DIRECT_CALLEES, counts, reached));
  for (uint32_t i = 0; i < plan->allocator.functions.count; i++) {
    if (ws_is_entry_point(functions[i].entry) && !(counts->items[i] && reached->items[i])) {
      functions[i].entry = (ws_entry_t){.role = WS_ROLE_WRAPS};
    }
  }
  return WS_OK;
}

static ws_status_t find_what_matters(ws_heap_plan_t *plan, bool runs_alone) {
  const ws_call_graph_t *graph = &plan->graph;
  const ws_module_t *module = graph->module;
  WS_TRY(ws_node_set_clear(graph, &plan->allocates));
  WS_TRY(ws_node_set_clear(graph, &plan->matters));
  WS_TRY(ws_node_set_clear(graph, &plan->is_inside));
  for (size_t i = 0; i < module->function_types.count; i++) {
    ws_entry_t entry = plan->allocator.functions.items[i].entry;
    const ws_call_node_t *node = &graph->nodes.items[i];
    plan->is_inside.items[i] = ws_gives_block(entry);
    plan->allocates.items[i] = ws_gives_block(entry) || node->makes_objects;
    plan->matters.items[i] = ws_is_entry_point(entry) || node->makes_objects ||
                             node->grows_memory ||
                             (i < module->imported_function_count && !runs_alone);
  }
  for (size_t i = module->function_types.count; i < graph->nodes.count; i++) {
    plan->matters.items[i] = graph->flow.boundary.shares_references && !runs_alone;
  }
  WS_TRY(ws_node_set_spread(graph, WS_TO_ALL_CALLERS, NULL, &plan->allocates));
  WS_TRY(ws_node_set_spread(graph, WS_TO_ALL_CALLERS, NULL, &plan->matters));
  return ws_node_set_spread(graph, WS_TO_DIRECT_CALLEES, NULL, &plan->is_inside);
}

static void note_entry_points(const ws_heap_plan_t *plan, ws_heap_runtime_t *runtime) {
  for (uint32_t i = 0; i < plan->allocator.functions.count; i++) {
    ws_entry_t entry = plan->allocator.functions.items[i].entry;
    if (!ws_is_entry_point(entry)) continue;
    const ws_type_t *type = ws_module_function_type(runtime->module, i);
    runtime->has_arenas |= entry.role == WS_ROLE_RELEASES;
    runtime->is_wide |= ws_type_at(type->results, 0) == WS_TYPE_I64 ||
                        (type->parameters.count && memchr(type->parameters.bytes.data, WS_TYPE_I64,
                                                          type->parameters.bytes.size));
  }
  runtime->has_arenas &= (plan->allocator.traits & WS_HEAP_HAS_FREES) != 0;
  runtime->is_wide |=
      runtime->has_arenas || runtime->sharing == WS_APART ||
      (runtime->module->memories.count && runtime->module->memories.items[0].limits.is_64_bit);
}

// Only an imported memory can reach another thread's instance, and `run` has one thread.
static ws_sharing_t choose_sharing(const ws_storage_t *storage, uint32_t traits) {
  const ws_module_t *module = storage->module;
  if (!(traits & WS_HEAP_HAS_FREES) || !module->memories.count || storage->options->for_host ||
      !module->memories.items[0].is_imported || !module->memories.items[0].limits.is_shared) {
    return WS_ALONE;
  }
  return storage->options->imports ? WS_TOGETHER : WS_APART;
}

static uint32_t go_places(const ws_heap_plan_t *plan) {
  return WS_AT_SLOTS + ws_slot_map_size(&plan->slots);
}

static ws_status_t read_go_table(ws_heap_plan_t *plan) {
  for (size_t i = 0; i < plan->allocator.functions.count; i++) {
    if (plan->allocator.functions.items[i].entry.role != WS_ROLE_ALLOCATES_IN_GO) continue;
    return ws_go_table_read(plan->graph.module, &plan->go);
  }
  return WS_OK;
}

static ws_status_t add_memory(ws_storage_t *storage, ws_heap_plan_t *plan) {
  ws_heap_runtime_t *runtime = &plan->runtime;
  storage->traits = plan->allocator.traits | (runtime->sharing == WS_APART ? WS_HEAP_WAS_APART : 0);
  WS_TRY(ws_storage_start(storage, WS_HEAP_FILE_VERSION, 0));
  runtime->blocks = ((go_places(plan) + ws_go_places_size(plan)) / WS_HEAP_PAGE + 1) * WS_HEAP_PAGE;
  storage->record_size = WS_RECORD_SIZE;
  storage->can_grow = true;
  bool is_shared = runtime->sharing == WS_TOGETHER;
  uint32_t size = runtime->blocks + (is_shared ? 2U * WS_SHARED_CAPACITY : WS_HEAP_PAGE);
  const ws_import_options_t *imports = storage->options->imports;
  if (imports) {
    bool is_outside = !imports->has_multiple_memories && storage->module->memories.count > 0;
    storage->imported->heap =
        (ws_imported_heap_t){size, WS_AT_OWN, runtime->blocks, is_shared, is_outside};
  }
  ws_storage_add_memory(storage, size, imports != NULL);
  runtime->memory = storage->memory;
  storage->size = WS_AT_FILE_END;
  if (imports) storage->imported->size = WS_AT_FILE_END;
  return WS_OK;
}

static ws_status_t check_options(const ws_storage_t *storage) {
  const ws_rewrite_options_t *options = storage->options;
  if (options->storage == WASMSCOPE_STORAGE_GLOBALS) {
    return ws_error("a heap's counters need a memory, and cannot be kept in globals");
  }
  if (storage->module->bytes.size >= WS_SITE_IN_GO - (1U << WS_GO_PC_BITS) ||
      storage->module->memories.count >= WS_MEMORY_LIMIT) {
    return ws_error("the module is larger, or has more memories, than engines allow");
  }
  return WS_OK;
}

static ws_status_t prepare(ws_rewriter_t *rewriter) {
  ws_heap_plan_t *plan = rewriter->state;
  ws_storage_t *storage = &rewriter->storage;
  const ws_rewrite_options_t *options = storage->options;
  WS_TRY(check_options(storage));
  ws_editor_skip_code_check(storage->editor);
  ws_editor_allow_threads(storage->editor);
  WS_TRY(ws_call_graph_build(storage->module, &plan->graph));
  WS_TRY(ws_allocator_find(&plan->graph, &options->heap, &plan->allocator));
  WS_TRY(spare_entry_points(plan));
  WS_TRY(find_what_matters(plan, options->runs_alone));
  WS_TRY(read_go_table(plan));
  WS_TRY(ws_slot_map_find(&plan->graph.flow.boundary, &plan->slots));

  ws_heap_runtime_t *runtime = &plan->runtime;
  *runtime = (ws_heap_runtime_t){.editor = storage->editor,
                                 .module = storage->module,
                                 .sharing = choose_sharing(storage, plan->allocator.traits),
                                 .runs_alone = options->runs_alone,
                                 .asks_host = options->imports != NULL,
                                 .memory_limit = options->heap.memory_limit};
  note_entry_points(plan, runtime);
  if (runtime->has_arenas && runtime->sharing == WS_APART) {
    return ws_error(
        "threads that count apart cannot release each other's arenas; use `wasmscope record`");
  }
  if (options->is_dumped && runtime->sharing == WS_APART) {
    return ws_error(
        "a dump at exit has the counts of one thread, in which the blocks that others freed would "
        "be leaks; use `wasmscope record`, or collect from every thread");
  }
  WS_TRY(add_memory(storage, plan));
  ws_add_records(runtime);
  WS_TRY(ws_add_visits(runtime, &plan->graph.flow.boundary, &plan->slots));
  ws_add_books(runtime, plan->allocator.traits & WS_HEAP_HAS_FREES);
  if (plan->go.functions.count) ws_add_go_walk(plan, go_places(plan));
  return WS_OK;
}

static ws_status_t write_body(void *rewriter, uint32_t defined, ws_writer_t *code) {
  return ws_write_heap_body(((const ws_rewriter_t *)rewriter)->state, defined, code);
}

static uint32_t add_query(const ws_rewriter_t *rewriter) {
  const ws_heap_runtime_t *runtime = &((const ws_heap_plan_t *)rewriter->state)->runtime;
  uint32_t query = ws_query_add(&rewriter->storage);
  return runtime->sharing == WS_APART ? ws_add_blocks_query(runtime, query) : query;
}

static void announce(const ws_rewriter_t *rewriter) {
  const ws_storage_t *storage = &rewriter->storage;
  if (storage->memory != 1 || storage->options->storage == WASMSCOPE_STORAGE_MEMORY) return;
  ws_notice(storage->options->notices,
            "the heap's counters are kept in a second memory; the engine must support multiple "
            "memories (Node 22 or later)");
}

static void release(void *state) {
  ws_heap_plan_t *plan = state;
  ws_allocator_release(&plan->allocator);
  ws_go_table_release(&plan->go);
  ws_call_graph_release(&plan->graph);
  WS_RELEASE(&plan->allocates);
  WS_RELEASE(&plan->matters);
  WS_RELEASE(&plan->is_inside);
  WS_RELEASE(&plan->only_forwards);
  WS_RELEASE(&plan->slots.functions);
}

const ws_pass_t ws_heap_pass = {
    sizeof(ws_heap_plan_t), prepare, write_body, announce, release, add_query};
