#include "instrument/rewrite.h"

#include "base/index.h"
#include "instrument/counters/layout.h"
#include "instrument/passes/blocks/plan.h"
#include "instrument/passes/stacks/body.h"
#include "wasm/edit/emit.h"

typedef struct rewriter_t {
  const ws_module_t *module;
  const ws_rewrite_options_t *options;
  ws_editor_t *editor;
  ws_block_plan_t *plan;  // For blocks only.
  ws_envelope_t envelope;
  ws_storage_t storage;  // For all but stacks.
  ws_sites_t sites;      // The rest is for stacks only.
  ws_slot_map_t slots;
  ws_context_table_t table;
  ws_callers_t callers;
} rewriter_t;

static bool counts_stacks(const rewriter_t *rewriter) {
  return rewriter->options->kind == WS_COUNT_STACKS;
}

static bool shares_memory(const ws_module_t *module) {
  for (size_t i = 0; i < module->memories.count; i++) {
    if (module->memories.items[i].limits.is_shared) return true;
  }
  return false;
}

static ws_status_t create_envelope(rewriter_t *rewriter) {
  const ws_module_t *module = rewriter->module;
  ws_counters_t identity = {
      .kind = rewriter->options->kind,
      .placement_version = rewriter->options->kind >= WS_COUNT_BLOCKS ? WS_PLACEMENT_VERSION : 0,
      .hash = ws_hash(module->bytes.data, module->bytes.size),
      .code_hash = ws_module_code_hash(module),
      .code_offset = module->code_offset,
      .imported_function_count = module->imported_function_count,
      .shares_memory = shares_memory(module),
  };
  uint32_t block_counters = rewriter->plan ? ws_block_plan_counter_count(rewriter->plan) : 0;
  return ws_envelope_create(&identity, (uint32_t)module->bodies.count, block_counters,
                            &rewriter->envelope);
}

static ws_status_t plan_imports(rewriter_t *rewriter, ws_imported_t *imported) {
  WS_TRY(ws_imported_plan(rewriter->module, &rewriter->envelope, counts_stacks(rewriter),
                          rewriter->options->imports, imported));
  if (imported->form == WS_IMPORTS_MEMORY) {
    ws_editor_import_memories(rewriter->editor, WS_IMPORTS_MODULE, &imported->data);
  }
  return WS_OK;
}

static ws_status_t add_storage(rewriter_t *rewriter, const ws_imported_t *imported) {
  const ws_rewrite_options_t *options = rewriter->options;
  bool needs_memory = options->for_host || imported->form == WS_IMPORTS_MEMORY;
  wasmscope_storage_t wanted = needs_memory ? WASMSCOPE_STORAGE_MEMORY : options->storage;
  ws_medium_t medium;
  WS_TRY(ws_medium_choose(rewriter->module, &rewriter->envelope, wanted, &medium));
  rewriter->storage = ws_storage_add(rewriter->editor, rewriter->module, options->kind,
                                     &rewriter->envelope, medium, imported->address);
  return WS_OK;
}

static ws_status_t add_context_table(rewriter_t *rewriter) {
  const ws_module_t *module = rewriter->module;
  if (rewriter->options->storage == WASMSCOPE_STORAGE_GLOBALS) {
    return ws_error("stacks need a memory, and cannot be kept in globals");
  }
  if (module->bodies.count > WS_DEFINITION_LIMIT) {
    return ws_error("the module has more than the %d functions that engines allow",
                    WS_DEFINITION_LIMIT);
  }
  ws_editor_t *editor = rewriter->editor;
  const ws_boundary_t *boundary = &rewriter->sites.flow.boundary;
  bool runs_alone = rewriter->options->runs_alone;
  ws_editor_skip_code_check(editor);
  WS_TRY(ws_sites_start(module, &rewriter->sites));
  WS_TRY(ws_slot_map_find(boundary, &rewriter->slots));
  rewriter->table =
      ws_context_table_add(editor, &rewriter->envelope, ws_slot_map_size(&rewriter->slots));
  rewriter->callers =
      ws_callers_add(editor, boundary, &rewriter->slots, &rewriter->table, runs_alone);
  ws_context_lookup_add(editor, &rewriter->table, rewriter->callers.outer);
  char name[WS_EXPORT_NAME_SIZE];
  WS_TRY(ws_free_export_name(module, WS_CALLERS_EXPORT, name, sizeof name));
  ws_editor_add_export(editor, name, WS_EXTERNAL_FUNCTION, rewriter->callers.host_function);
  return WS_OK;
}

static ws_status_t export_query(rewriter_t *rewriter, ws_rewritten_t *rewritten) {
  char *name = rewritten->query_export;
  WS_TRY(ws_free_export_name(rewriter->module, WS_QUERY_EXPORT, name, WS_EXPORT_NAME_SIZE));
  uint32_t function =
      counts_stacks(rewriter)
          ? ws_context_query_add(rewriter->editor, &rewriter->table, &rewriter->envelope)
          : ws_query_add(rewriter->editor, &rewriter->storage, &rewriter->envelope);
  ws_editor_add_export(rewriter->editor, name, WS_EXTERNAL_FUNCTION, function);
  return WS_OK;
}

static ws_status_t export_start(rewriter_t *rewriter, char *name) {
  const ws_module_t *module = rewriter->module;
  const ws_type_t *type = ws_module_function_type(module, module->start_function);
  if (type->parameters.count > 0 || type->results.count > 0) {
    return ws_error("the start function has parameters or results");
  }
  WS_TRY(ws_free_export_name(module, "__wasmscope_start", name, WS_EXPORT_NAME_SIZE));
  // Exporting the function itself would declare it for ref.func, and so make invalid code valid.
  ws_writer_t body = {0};
  ws_write_uleb(&body, 0);  // No locals.
  ws_emit_indexed(&body, WS_OP_CALL, module->start_function);
  ws_emit(&body, WS_OP_END);
  uint32_t caller = ws_editor_add_function(
      rewriter->editor, module->function_types.items[module->start_function], &body);
  ws_writer_release(&body);
  ws_editor_add_export(rewriter->editor, name, WS_EXTERNAL_FUNCTION, caller);
  ws_editor_replace_section(rewriter->editor, WS_SECTION_START, (ws_bytes_t){0});
  return WS_OK;
}

static ws_status_t export_for_host(rewriter_t *rewriter, ws_rewritten_t *rewritten) {
  char *name = rewritten->memory_export;
  WS_TRY(ws_free_export_name(rewriter->module, "__wasmscope_counters", name, WS_EXPORT_NAME_SIZE));
  uint32_t memory = counts_stacks(rewriter) ? rewriter->table.memory : rewriter->storage.memory;
  ws_editor_add_export(rewriter->editor, name, WS_EXTERNAL_MEMORY, memory);
  rewritten->data_size =
      counts_stacks(rewriter) ? rewriter->table.size : ws_envelope_size(&rewriter->envelope);
  if (rewriter->module->start_function == WS_NONE) return WS_OK;
  return export_start(rewriter, rewritten->start_export);
}

static ws_status_t write_body(void *context, uint32_t defined, ws_writer_t *code) {
  rewriter_t *rewriter = context;
  if (counts_stacks(rewriter)) {
    return ws_write_stacks_body(&rewriter->sites, &rewriter->table, &rewriter->callers, defined,
                                code);
  }
  if (rewriter->plan) {
    return ws_block_plan_write_body(rewriter->plan, defined, &rewriter->storage, code);
  }
  ws_bytes_t instructions;
  WS_TRY(ws_copy_locals(rewriter->module, defined, code, &instructions));
  ws_emit_entry(&rewriter->storage, defined, code);
  ws_write_bytes(code, instructions);
  return WS_OK;
}

// Cranelift's alias analysis tracks each global apart, and goes over all that a function uses on
// every visit to one of its blocks.
static void announce_slow_compiling(const rewriter_t *rewriter) {
  enum { SLOW_COUNTER_COUNT = 1000 };
  if (!rewriter->plan || rewriter->storage.medium == WS_MEDIUM_MEMORY) return;
  uint32_t most = ws_block_plan_most_counters(rewriter->plan);
  if (most < SLOW_COUNTER_COUNT) return;
  ws_notice(rewriter->options->notices,
            "a function has %u counters in globals, which Wasmtime is slow to compile; for it, or "
            "any engine with multiple memories, use --storage memory",
            most);
}

static void announce(const rewriter_t *rewriter, const ws_rewritten_t *rewritten) {
  enum { OLD_EXPORT_LIMIT = 100000 };
  ws_notices_t notices = rewriter->options->notices;
  wasmscope_storage_t wanted = rewriter->options->storage;
  if (wanted != WASMSCOPE_STORAGE_MEMORY) {
    if (counts_stacks(rewriter)) {
      ws_context_table_announce(&rewriter->table, notices);
    } else {
      ws_storage_announce(&rewriter->storage, rewriter->envelope.slot_count, notices);
    }
  }
  if (wanted == WASMSCOPE_STORAGE_AUTO) announce_slow_compiling(rewriter);
  if (strcmp(rewritten->query_export, WS_QUERY_EXPORT) != 0) {
    ws_notice(notices, "the module exports %s itself, so its counts are behind the export %s",
              WS_QUERY_EXPORT, rewritten->query_export);
  }
  if (rewriter->module->exports.count == OLD_EXPORT_LIMIT) {
    ws_notice(notices, "the added export takes the module past the %d that Node 20 accepts",
              OLD_EXPORT_LIMIT);
  }
  if (shares_memory(rewriter->module)) {
    ws_notice(notices,
              "the module has a shared memory, and each thread's instance counts for itself: "
              "collect from every instance, and merge the files");
  }
}

ws_status_t ws_refuse_instrumented(const ws_module_t *module) {
  if (!ws_module_custom_section(module, WS_INSTRUMENTED_SECTION)) return WS_OK;
  return ws_error("the module is instrumented already; use the original");
}

static ws_status_t rewrite(rewriter_t *rewriter, ws_rewritten_t *rewritten) {
  const ws_module_t *module = rewriter->module;
  const ws_rewrite_options_t *options = rewriter->options;
  WS_TRY(ws_refuse_instrumented(module));
  WS_TRY(ws_editor_create(module, options->notices, &rewriter->editor));
  if (options->kind == WS_COUNT_BLOCKS) {
    WS_TRY(ws_block_plan_create(module, WS_PLACEMENT_VERSION, &rewriter->plan));
    ws_block_plan_shrink(rewriter->plan);
    ws_editor_skip_code_check(rewriter->editor);
    ws_editor_allow_threads(rewriter->editor);
  } else if (!counts_stacks(rewriter)) {
    ws_editor_check_code_aside(rewriter->editor);
  }
  WS_TRY(create_envelope(rewriter));
  ws_imported_t *imported = &rewritten->imported;
  if (options->imports) WS_TRY(plan_imports(rewriter, imported));
  WS_TRY(counts_stacks(rewriter) ? add_context_table(rewriter) : add_storage(rewriter, imported));
  if (counts_stacks(rewriter)) imported->size = rewriter->table.size;
  if (imported->form == WS_IMPORTS_NOTHING) WS_TRY(export_query(rewriter, rewritten));
  if (options->for_host) WS_TRY(export_for_host(rewriter, rewritten));
  uint8_t kind = (uint8_t)options->kind;
  ws_editor_add_custom_section(rewriter->editor, WS_INSTRUMENTED_SECTION, (ws_bytes_t){&kind, 1});
  WS_TRY(ws_editor_write(rewriter->editor, write_body, rewriter, &rewritten->bytes));
  if (imported->form == WS_IMPORTS_GLOBALS) {
    WS_TRY(ws_import_globals(rewriter->storage.clock_global, imported->size, &rewritten->bytes));
  }
  if (!options->for_host && !options->imports) announce(rewriter, rewritten);
  return ws_writer_status(&imported->data);
}

ws_status_t ws_rewrite(const ws_module_t *module, const ws_rewrite_options_t *options,
                       ws_rewritten_t *out_rewritten) {
  *out_rewritten = (ws_rewritten_t){0};
  rewriter_t rewriter = {.module = module, .options = options};
  ws_status_t status = rewrite(&rewriter, out_rewritten);
  ws_envelope_release(&rewriter.envelope);
  ws_block_plan_destroy(rewriter.plan);
  ws_sites_release(&rewriter.sites);
  ws_slot_map_release(&rewriter.slots);
  ws_editor_destroy(rewriter.editor);
  return status;
}

void ws_rewritten_release(ws_rewritten_t *rewritten) {
  ws_writer_release(&rewritten->bytes);
  ws_writer_release(&rewritten->imported.data);
}
