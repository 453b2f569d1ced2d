#include "interop/wasm_split/instrument.h"

#include <inttypes.h>

#include "instrument/rewrite.h"
#include "interop/wasm_split/probes.h"
#include "wasm/entries.h"

static const char memory_export[] = "profile-memory";

typedef struct job_t {
  const ws_module_t *module;
  const ws_split_options_t *options;
  ws_editor_t *editor;
  ws_split_layout_t layout;
} job_t;

// Replaces the limits that `reader`, which is in the section `id`, has just read from `start` on.
static void replace_limits(ws_editor_t *editor, ws_section_id_t id, const ws_reader_t *reader,
                           const uint8_t *start, ws_limits_t limits) {
  ws_writer_t *payload = ws_editor_replace_section(editor, id);
  ws_write_bytes(payload, (ws_bytes_t){reader->start, (size_t)(start - reader->start)});
  ws_write_limits(payload, limits);
  ws_write_bytes(payload, ws_reader_rest(reader));
}

// The module must define its first memory. The maximum rises too if it has to.
static void enlarge_memory(const ws_module_t *module, uint64_t pages, ws_editor_t *editor) {
  ws_reader_t reader = ws_module_section_reader(module, WS_SECTION_MEMORY);
  ws_read_u32(&reader);
  const uint8_t *start = reader.at;
  ws_limits_t limits = ws_read_limits(&reader);
  limits.minimum = pages;
  if (limits.maximum < pages) limits.maximum = pages;
  replace_limits(editor, WS_SECTION_MEMORY, &reader, start, limits);
}

// Gives the first table's section, and a reader of it that is at the table's type.
static ws_section_id_t find_first_table(const ws_module_t *module, ws_reader_t *out_reader) {
  for (size_t i = 0; i < module->imports.count; i++) {
    if (module->imports.items[i].kind != WS_EXTERNAL_TABLE) continue;
    *out_reader = ws_module_section_reader(module, WS_SECTION_IMPORT);
    ws_read_bytes(out_reader, (size_t)(module->imports.items[i].type.data - out_reader->at));
    return WS_SECTION_IMPORT;
  }
  *out_reader = ws_module_section_reader(module, WS_SECTION_TABLE);
  ws_read_u32(out_reader);
  return WS_SECTION_TABLE;
}

static bool first_table_shares_type(const ws_module_t *module) {
  const ws_import_t *imports = module->imports.items;
  for (size_t i = 0; i + 1 < module->imports.count; i++) {
    if (imports[i].kind == WS_EXTERNAL_TABLE)
      return imports[i].type.data == imports[i + 1].type.data;
  }
  return false;
}

static ws_status_t resize_table(const ws_module_t *module, uint32_t size, ws_editor_t *editor) {
  if (module->table_count == 0) return ws_error("--initial-table needs a table, and it has none");
  if (first_table_shares_type(module)) {
    return ws_error("--initial-table would resize every table of a compact import, not the first");
  }
  ws_reader_t reader;
  ws_section_id_t id = find_first_table(module, &reader);
  ws_table_head_t table = ws_read_table_head(&reader);
  WS_TRY(ws_reader_status(&reader));
  if (size < table.limits.minimum) {
    return ws_error("--initial-table must be at least the table's size, %" PRIu64,
                    table.limits.minimum);
  }
  if (table.limits.has_maximum && size > table.limits.maximum) {
    return ws_error("--initial-table must be at most the table's maximum, %" PRIu64,
                    table.limits.maximum);
  }
  table.limits.minimum = size;
  replace_limits(editor, id, &reader, table.limits_start, table.limits);
  return WS_OK;
}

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
  const char *from = job->options->import_namespace, *name = job->options->secondary_memory_name;
  for (size_t i = 0; i < job->module->imports.count; i++) {
    const ws_import_t *import = &job->module->imports.items[i];
    if (!ws_bytes_are(import->module, from) || !ws_bytes_are(import->name, name)) continue;
    return ws_error("it already imports %s.%s; choose another name with --secondary-memory-name",
                    from, name);
  }
  ws_limits_t limits = ws_fixed_memory(job->layout.function_count);
  limits.is_shared = true;
  ws_writer_t *type = NULL;
  job->layout.flags.index =
      ws_editor_add_import(job->editor, from, name, WS_EXTERNAL_MEMORY, &type);
  ws_write_limits(type, limits);
  ws_editor_use_feature(job->editor, "atomics");
  ws_editor_use_feature(job->editor, "multimemory");
  return WS_OK;
}

static ws_status_t add_storage(job_t *job) {
  if (job->options->storage == WS_SPLIT_IN_GLOBALS) return store_in_globals(job);
  if (job->options->storage == WS_SPLIT_IN_MEMORY) return store_in_main_memory(job);
  return store_in_secondary_memory(job);
}

static void make_room_for_profile(job_t *job) {
  uint32_t size = ws_split_profile_size(&job->layout);
  job->layout.main.index = ws_editor_moved(job->editor, WS_EXTERNAL_MEMORY, 0);
  if (job->module->memories.count == 0) {
    uint64_t flags_address = job->layout.flags_address;
    ws_editor_add_memory(
        job->editor,
        ws_fixed_memory(flags_address ? flags_address + job->layout.function_count : size));
    return;
  }
  ws_memory_t memory = job->module->memories.items[0];
  job->layout.main.is_64_bit = memory.limits.is_64_bit;
  uint64_t pages = ws_pages_for(size, memory.limits.page_size_log2);
  if (memory.limits.minimum >= pages) return;
  if (memory.is_imported) {
    ws_notice(job->options->notices,
              "the profile takes %" PRIu32
              " bytes, more than the imported memory must have; the host has to provide them",
              size);
    return;
  }
  ws_notice(job->options->notices,
            "the memory now starts larger, to hold the %" PRIu32 " bytes of the profile", size);
  enlarge_memory(job->module, pages, job->editor);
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
  char name[WS_EXPORT_NAME_SIZE];
  WS_TRY(ws_editor_export_as_free_name(job->editor, memory_export, WS_EXTERNAL_MEMORY,
                                       job->layout.main.index, name));
  if (strcmp(name, job->options->profile_export) == 0) {
    return ws_error("the memory is exported as %s; choose another name with --profile-export",
                    name);
  }
  if (exports_another || strcmp(name, memory_export) != 0) {
    ws_notice(job->options->notices,
              "the profile is written to the first memory, which is now exported as %s", name);
  }
  return WS_OK;
}

static ws_status_t write_body(void *context, uint32_t defined, ws_writer_t *code) {
  const job_t *job = context;
  ws_bytes_t instructions = ws_editor_copy_locals(job->editor, defined, code);
  ws_split_emit_entry(&job->layout, defined, code);
  ws_editor_copy_code(job->editor, instructions, code);
  return WS_OK;
}

static uint32_t kept_names(const ws_split_options_t *options) {
  if (!options->keeps_names) return options->keeps_module_name ? 1U << WS_SUBSECTION_MODULE : 0;
  // Labels are numbered as they appear, and the probe for globals has one.
  return options->storage == WS_SPLIT_IN_GLOBALS ? ~(1U << WS_SUBSECTION_LABELS) : UINT32_MAX;
}

static ws_status_t edit(job_t *job, ws_writer_t *output) {
  const ws_split_options_t *options = job->options;
  if (options->initial_table != WS_NONE) {
    WS_TRY(resize_table(job->module, options->initial_table, job->editor));
  }
  WS_TRY(add_storage(job));
  make_room_for_profile(job);
  uint32_t writer = ws_split_add_writer(&job->layout, job->editor);
  ws_editor_add_export(job->editor, options->profile_export, WS_EXTERNAL_FUNCTION, writer);
  WS_TRY(export_main_memory(job));
  ws_editor_keep_names(job->editor, kept_names(options));
  ws_editor_name_last_function(job->editor, options->profile_export);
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
  };
  WS_TRY(ws_editor_create(module, options->notices, &job.editor));
  ws_status_t status = edit(&job, output);
  ws_editor_destroy(job.editor);
  return status;
}
