#include "interop/wasm_split/instrument.h"

#include <inttypes.h>

#include "instrument/rewrite.h"
#include "interop/wasm_split/limits.h"
#include "interop/wasm_split/low_memory.h"
#include "interop/wasm_split/name_section.h"
#include "interop/wasm_split/probes.h"
#include "interop/wasm_split/renumber.h"

static const char memory_export[] = "profile-memory";

typedef struct job_t {
  const ws_module_t *module;
  const ws_split_options_t *options;
  ws_editor_t *editor;
  ws_split_layout_t layout;
  uint32_t first_moved;  // The index that the secondary memory takes, or WS_NONE.
} job_t;

static ws_status_t store_in_globals(job_t *job) {
  uint32_t count = job->layout.function_count + 1;
  if ((uint64_t)job->module->global_count + count > WS_DEFINITION_LIMIT) {
    return ws_error(
        "a global for each function would pass the engines' limit of %d; use "
        "--in-secondary-memory",
        WS_DEFINITION_LIMIT);
  }
  job->layout.counter = ws_editor_add_globals(job->editor, WS_TYPE_I32, count);
  return WS_OK;
}

static ws_status_t store_in_main_memory(job_t *job) {
  ws_editor_use_feature(job->editor, "atomics");
  uint32_t size = job->layout.function_count;
  if (job->module->memories.count == 0) {
    // The added memory is the host's to write the profile in, so the flags get pages after it.
    job->layout.flags_address = ws_fixed_memory(ws_split_profile_size(&job->layout)).minimum
                                << WS_USUAL_PAGE_SIZE_LOG2;
    return WS_OK;
  }
  ws_memory_t memory = job->module->memories.items[0];
  if (memory.is_imported &&
      memory.limits.minimum < ws_pages_for(size, memory.limits.page_size_log2)) {
    return ws_error("--in-memory takes the first %" PRIu32
                    " bytes, and the imported memory may be smaller; use --in-secondary-memory",
                    size);
  }
  job->layout.flags.is_64_bit = memory.limits.is_64_bit;
  return ws_split_check_low_memory(job->module, size, job->options->notices);
}

static ws_status_t store_in_secondary_memory(job_t *job) {
  ws_bytes_t import_namespace = ws_bytes_of(job->options->import_namespace);
  ws_bytes_t name = ws_bytes_of(job->options->secondary_memory_name);
  job->first_moved = 0;
  for (size_t i = 0; i < job->module->imports.count; i++) {
    const ws_import_t *import = &job->module->imports.items[i];
    job->first_moved += import->kind == WS_EXTERNAL_MEMORY;
    if (ws_bytes_equal(import->module, import_namespace) && ws_bytes_equal(import->name, name)) {
      return ws_error("it already imports %s.%s; choose another name with --secondary-memory-name",
                      job->options->import_namespace, job->options->secondary_memory_name);
    }
  }
  job->layout.flags.index = job->first_moved;

  ws_limits_t limits = ws_fixed_memory(job->layout.function_count);
  limits.is_shared = true;
  ws_writer_t *entry = ws_editor_add_entry(job->editor, WS_SECTION_IMPORT);
  ws_write_sized(entry, import_namespace);
  ws_write_sized(entry, name);
  ws_write_byte(entry, WS_EXTERNAL_MEMORY);
  ws_write_limits(entry, limits);
  ws_editor_use_feature(job->editor, "atomics");
  ws_editor_use_feature(job->editor, "multimemory");
  return ws_renumber_sections(job->module, job->first_moved, job->editor);
}

static ws_status_t add_storage(job_t *job) {
  if (job->options->storage == WS_SPLIT_IN_GLOBALS) return store_in_globals(job);
  if (job->options->storage == WS_SPLIT_IN_MEMORY) return store_in_main_memory(job);
  return store_in_secondary_memory(job);
}

static ws_status_t make_room_for_profile(job_t *job) {
  uint32_t size = ws_split_profile_size(&job->layout);
  job->layout.main.index = ws_renumbered_memory(0, job->first_moved);
  if (job->module->memories.count == 0) {
    uint64_t flags_address = job->layout.flags_address;
    ws_editor_add_memory(
        job->editor,
        ws_fixed_memory(flags_address ? flags_address + job->layout.function_count : size));
    return WS_OK;
  }
  ws_memory_t memory = job->module->memories.items[0];
  job->layout.main.is_64_bit = memory.limits.is_64_bit;
  uint64_t pages = ws_pages_for(size, memory.limits.page_size_log2);
  if (memory.limits.minimum >= pages) return WS_OK;
  if (memory.is_imported) {
    ws_notice(job->options->notices,
              "the profile takes %" PRIu32
              " bytes, more than the imported memory must have; the host has to provide them",
              size);
    return WS_OK;
  }
  ws_notice(job->options->notices,
            "the memory now starts larger, to hold the %" PRIu32 " bytes of the profile", size);
  return ws_split_enlarge_memory(job->module, pages, job->editor);
}

static ws_status_t export_main_memory(job_t *job) {
  const ws_module_t *module = job->module;
  if (module->memories.count > 0 && module->memories.items[0].is_imported) return WS_OK;
  bool exports_another = false;
  for (size_t i = 0; i < module->exports.count; i++) {
    if (module->exports.items[i].kind != WS_EXTERNAL_MEMORY) continue;
    if (module->exports.items[i].index == 0) return WS_OK;
    exports_another = true;
  }
  char name[64];
  WS_TRY(ws_free_export_name(module, memory_export, name, sizeof name));
  if (strcmp(name, job->options->profile_export) == 0) {
    return ws_error("the memory is exported as %s; choose another name with --profile-export",
                    name);
  }
  if (exports_another || strcmp(name, memory_export) != 0) {
    ws_notice(job->options->notices,
              "the profile is written to the first memory, which is now exported as %s", name);
  }
  ws_editor_add_export(job->editor, name, WS_EXTERNAL_MEMORY, job->layout.main.index);
  return WS_OK;
}

static ws_status_t write_body(void *context, uint32_t defined, ws_writer_t *code) {
  const job_t *job = context;
  ws_bytes_t instructions;
  WS_TRY(ws_copy_locals(job->module, defined, code, &instructions));
  ws_split_emit_entry(&job->layout, defined, code);
  if (job->first_moved < job->module->memories.count) {
    return ws_renumber_code(job->module, job->first_moved, instructions, code);
  }
  ws_write_bytes(code, instructions);
  return WS_OK;
}

static ws_status_t edit(job_t *job, ws_writer_t *output) {
  const ws_split_options_t *options = job->options;
  if (options->initial_table != WS_NONE) {
    WS_TRY(ws_split_resize_table(job->module, options->initial_table, job->editor));
  }
  WS_TRY(add_storage(job));
  WS_TRY(make_room_for_profile(job));
  uint32_t writer = ws_split_add_writer(&job->layout, job->editor);
  ws_editor_add_export(job->editor, options->profile_export, WS_EXTERNAL_FUNCTION, writer);
  WS_TRY(export_main_memory(job));
  WS_TRY(ws_split_edit_names(job->module, options, writer, job->first_moved, job->editor));
  return ws_editor_write(job->editor, write_body, job, output);
}

ws_status_t ws_split_instrument(const ws_module_t *module, const ws_split_options_t *options,
                                ws_writer_t *output) {
  WS_TRY(ws_refuse_instrumented(module));
  if (ws_module_export(module, options->profile_export)) {
    return ws_error(
        "it already exports %s; if it is not instrumented yet, choose another name with "
        "--profile-export",
        options->profile_export);
  }
  if (module->bodies.count >= WS_DEFINITION_LIMIT) {
    return ws_error("one more function would pass the engines' limit of %d", WS_DEFINITION_LIMIT);
  }
  job_t job = {
      .module = module,
      .options = options,
      .layout = {.hash = options->hash,
                 .function_count = (uint32_t)module->bodies.count,
                 .counter = WS_NONE},
      .first_moved = WS_NONE,
  };
  WS_TRY(ws_editor_create(module, options->notices, &job.editor));
  ws_status_t status = edit(&job, output);
  ws_editor_destroy(job.editor);
  return status;
}
