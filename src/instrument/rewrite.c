#include "instrument/rewrite.h"

#include "base/index.h"
#include "instrument/passes/pass.h"
#include "wasm/batches.h"

static const ws_pass_t *const passes[] = {
    [WS_COUNT_ORDER] = &ws_order_pass,   [WS_COUNT_CALLS] = &ws_calls_pass,
    [WS_COUNT_BLOCKS] = &ws_blocks_pass, [WS_COUNT_STACKS] = &ws_stacks_pass,
    [WS_COUNT_HEAP] = &ws_heap_pass,     [WS_COUNT_COVERAGE] = &ws_coverage_pass,
};

static ws_status_t export_for_host(const ws_storage_t *storage, ws_rewritten_t *rewritten) {
  const ws_module_t *module = storage->module;
  ws_editor_t *editor = storage->editor;
  WS_TRY(ws_editor_export_as_free_name(editor, "__wasmscope_counters", WS_EXTERNAL_MEMORY,
                                       storage->memory, rewritten->memory_export));
  uint32_t start = module->start_function;
  if (start == WS_NONE) return WS_OK;
  const ws_type_t *type = ws_module_function_type(module, start);
  if (type->parameters.count > 0 || type->results.count > 0) {
    return ws_error("the start function has parameters or results");
  }
  ws_editor_replace_section(editor, WS_SECTION_START);
  // Exporting the function itself would declare it for ref.func, and so make invalid code valid.
  EMIT(ws_editor_begin_function(editor, 0, 0), CALL(start));
  uint32_t caller = ws_editor_end_function_as(editor, module->function_types.items[start]);
  return ws_editor_export_as_free_name(editor, "__wasmscope_start", WS_EXTERNAL_FUNCTION, caller,
                                       rewritten->start_export);
}

static void announce(const ws_pass_t *pass, const ws_rewriter_t *rewriter, const char *query) {
  enum { OLD_EXPORT_LIMIT = 100000 };
  const ws_storage_t *storage = &rewriter->storage;
  ws_notices_t notices = storage->options->notices;
  ws_storage_announce(storage);
  if (pass->announce) pass->announce(rewriter);
  if (strcmp(query, WS_QUERY_EXPORT) != 0) {
    ws_notice(notices, "the module exports %s itself, so its counts are behind the export %s",
              WS_QUERY_EXPORT, query);
  }
  if (storage->module->exports.count == OLD_EXPORT_LIMIT) {
    ws_notice(notices, "the added export takes the module past the %d that Node 20 accepts",
              OLD_EXPORT_LIMIT);
  }
  if (ws_shares_memory(storage->module)) {
    ws_notice(notices,
              "the module has a shared memory, and each thread's instance counts for itself: "
              "save the counters of every instance, and merge the files");
  }
}

ws_status_t ws_refuse_instrumented(const ws_module_t *module) {
  if (!ws_module_custom_section(module, WS_INSTRUMENTED_SECTION)) return WS_OK;
  return ws_error("the module is instrumented already; use the original");
}

static ws_status_t hash_module(void *context) {
  ws_storage_t *storage = context;
  storage->hash = ws_hash(storage->module->bytes.data, storage->module->bytes.size);
  storage->code_hash = ws_module_code_hash(storage->module);
  return WS_OK;
}

static ws_status_t rewrite(const ws_pass_t *pass, ws_rewriter_t *rewriter,
                           ws_rewritten_t *rewritten) {
  ws_storage_t *storage = &rewriter->storage;
  const ws_rewrite_options_t *options = storage->options;
  WS_TRY(ws_refuse_instrumented(storage->module));
  WS_TRY(ws_editor_create(storage->module, options->notices, &storage->editor));
  ws_editor_write_to_file(storage->editor, options->file);
  storage->hashing = (ws_aside_t){.work = hash_module, .context = storage};
  ws_aside_start(&storage->hashing, ws_batch_thread_count(storage->module) > 1);
  WS_TRY(pass->prepare(rewriter));
  if (rewritten->imported.form == WS_IMPORTS_NOTHING) {
    uint32_t query = pass->add_query ? pass->add_query(rewriter) : ws_query_add(storage);
    WS_TRY(ws_editor_export_as_free_name(storage->editor, WS_QUERY_EXPORT, WS_EXTERNAL_FUNCTION,
                                         query, rewritten->query_export));
  }
  if (options->for_host) WS_TRY(export_for_host(storage, rewritten));
  uint8_t kind = (uint8_t)options->kind;
  ws_editor_add_custom_section(storage->editor, WS_INSTRUMENTED_SECTION, (ws_bytes_t){&kind, 1});
  WS_TRY(ws_editor_write(storage->editor, pass->write_body, rewriter, &rewritten->bytes));
  if (!options->for_host && !options->imports) announce(pass, rewriter, rewritten->query_export);
  rewritten->has_allocator = storage->traits != 0;
  rewritten->data_size = storage->size;
  rewritten->head = storage->envelope.head;
  storage->envelope.head = (ws_writer_t){0};
  return ws_writer_status(&rewritten->imported.data);
}

ws_status_t ws_rewrite(const ws_module_t *module, const ws_rewrite_options_t *options,
                       ws_rewritten_t *out_rewritten) {
  *out_rewritten = (ws_rewritten_t){0};
  const ws_pass_t *pass = passes[options->kind];
  ws_rewriter_t rewriter = {
      .storage = {.module = module, .options = options, .imported = &out_rewritten->imported},
      .state = calloc(1, pass->state_size + 1)};  // A size of 0 could give NULL.
  if (!rewriter.state) return ws_out_of_memory();
  ws_status_t status = rewrite(pass, &rewriter, out_rewritten);
  status = ws_status_first(status, ws_aside_finish(&rewriter.storage.hashing));
  if (pass->release) pass->release(rewriter.state);
  free(rewriter.state);
  ws_envelope_release(&rewriter.storage.envelope);
  ws_editor_destroy(rewriter.storage.editor);
  return status;
}

void ws_rewritten_release(ws_rewritten_t *rewritten) {
  ws_writer_release(&rewritten->bytes);
  ws_writer_release(&rewritten->head);
  ws_writer_release(&rewritten->imported.data);
  ws_writer_release(&rewritten->imported.helper);
}
