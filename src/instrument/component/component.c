// Each core module is rewritten in its place. All else is added at the end of the component that
// makes the core instances, so the component's own sections are only copied and counted.
#include "instrument/component/component.h"

#include <stdio.h>

#include "base/index.h"
#include "instrument/component/gatherer.h"
#include "instrument/component/preview2.h"
#include "instrument/dump/dump.h"
#include "instrument/passes/heap/heap.h"
#include "wasm/edit/component_copy.h"
#include "wasm/header.h"

typedef struct job_t {
  ws_rewrite_options_t options;  // For each core module.
  const char *dump_path;
  ws_notices_t notices;
  // The notices about core modules, each once and with its NUL, until all have been rewritten.
  ws_key_set_t seen;
  ws_writer_t held;
  uint32_t export_count;
  bool has_allocator;
} job_t;

// A core module or a nested component, unless it comes from elsewhere.
typedef struct definition_t {
  bool is_known;
  bool is_instantiated;
  size_t offset;
  ws_core_exports_t exports;  // Of a core module.
  uint32_t counts_exports;    // How many a component has.
} definition_t;

typedef WS_VECTOR(definition_t) definitions_t;

typedef struct nested_instance_t {
  uint32_t index;
  uint32_t counts_exports;
} nested_instance_t;

// One component, while its sections are copied.
typedef struct scope_t {
  job_t *job;
  ws_appender_t appender;
  definitions_t modules;
  definitions_t components;
  ws_counting_instances_t core_instances;
  WS_VECTOR(nested_instance_t) instances;  // Those that count.
  ws_preview2_versions_t versions;
  uint32_t counts_exports;
} scope_t;

static void hold_notice(void *context, const char *message) {
  job_t *job = context;
  ws_bytes_t text = {(const uint8_t *)message, strlen(message) + 1};
  size_t known = job->seen.count;
  uint32_t id = 0;
  ws_status_t status = ws_key_set_add(&job->seen, text.data, text.size, &id);
  if (status || id == known) ws_write_bytes(&job->held, text);
  wasmscope_status_destroy(status);
}

static ws_status_t define(scope_t *scope, ws_item_sort_t sort, definition_t definition) {
  scope->appender.counts[sort]++;
  if (sort == WS_ITEM_CORE_MODULE) return WS_PUSH(&scope->modules, definition);
  return sort == WS_ITEM_COMPONENT ? WS_PUSH(&scope->components, definition) : WS_OK;
}

static ws_status_t write_module(job_t *job, ws_bytes_t bytes, ws_core_exports_t *out_exports,
                                ws_writer_t *output) {
  ws_module_t module;
  WS_TRY(ws_module_read(bytes, &module));
  ws_rewritten_t rewritten;
  ws_status_t status = ws_rewrite(&module, &job->options, &rewritten);
  ws_module_release(&module);
  job->has_allocator |= rewritten.has_allocator;
  memcpy(out_exports->query, rewritten.query_export, sizeof out_exports->query);
  if (!status && job->dump_path) {
    status = ws_add_hooks(ws_writer_bytes(&rewritten.bytes), &out_exports->hooks, output);
  } else if (!status) {
    ws_write_bytes(output, ws_writer_bytes(&rewritten.bytes));
  }
  ws_rewritten_release(&rewritten);
  return status;
}

static ws_status_t note_instance(scope_t *scope, ws_component_item_t item, size_t offset) {
  bool is_core = item.sort == WS_ITEM_CORE_INSTANCE;
  definitions_t *definitions = is_core ? &scope->modules : &scope->components;
  if (item.instantiated >= definitions->count || !definitions->items[item.instantiated].is_known) {
    return ws_error(
        "offset 0x%zx: a component instantiates a %s that it does not define itself, whose counts "
        "it could not export",
        offset, is_core ? "core module" : "component");
  }
  definition_t *definition = &definitions->items[item.instantiated];
  definition->is_instantiated = true;
  uint32_t index = scope->appender.counts[item.sort];
  if (is_core) {
    return WS_PUSH(&scope->core_instances, (ws_counting_instance_t){index, definition->exports});
  }
  if (definition->counts_exports == 0) return WS_OK;
  return WS_PUSH(&scope->instances, (nested_instance_t){index, definition->counts_exports});
}

static ws_status_t note_items(scope_t *scope, ws_component_section_t id, ws_reader_t section) {
  static ws_item_reader_t *const readers[] = {
      [WS_COMPONENT_CORE_INSTANCES] = ws_read_core_instance,
      [WS_COMPONENT_INSTANCES] = ws_read_component_instance,
      [WS_COMPONENT_ALIASES] = ws_read_alias,
      [WS_COMPONENT_CANONS] = ws_read_canon,
      [WS_COMPONENT_IMPORTS] = ws_read_component_import,
      [WS_COMPONENT_EXPORTS] = ws_read_component_export,
  };
  if (id == WS_COMPONENT_TYPES) scope->appender.counts[WS_ITEM_TYPE] += ws_read_count(&section, 1);
  if ((size_t)id >= WS_COUNT_OF(readers) || !readers[id]) return ws_reader_status(&section);
  for (uint32_t count = ws_read_count(&section, 1); count > 0; count--) {
    size_t offset = ws_reader_offset(&section);
    ws_component_item_t item = readers[id](&section);
    WS_TRY(ws_reader_status(&section));
    if (id == WS_COMPONENT_IMPORTS) ws_preview2_note_import(&scope->versions, item.name);
    if (id == WS_COMPONENT_EXPORTS &&
        ws_bytes_start_with(item.name, ws_bytes_of(WS_COUNTS_EXPORT))) {
      return ws_error("the name of an export starts with '%s', as that of its counts must",
                      WS_COUNTS_EXPORT);
    }
    if (item.instantiates) WS_TRY(note_instance(scope, item, offset));
    WS_TRY(define(scope, item.sort, (definition_t){0}));
  }
  return ws_reader_status(&section);
}

static ws_status_t write_component(job_t *job, ws_reader_t component, bool is_outermost,
                                   uint32_t *out_counts_exports, ws_writer_t *output);

static ws_status_t write_payload(void *context, ws_component_section_t id, ws_reader_t payload,
                                 ws_writer_t *output) {
  scope_t *scope = context;
  definition_t definition = {.is_known = true, .offset = ws_reader_offset(&payload)};
  if (id == WS_COMPONENT_NESTED) {
    WS_TRY(write_component(scope->job, payload, false, &definition.counts_exports, output));
    return define(scope, WS_ITEM_COMPONENT, definition);
  }
  if (id == WS_COMPONENT_CORE_MODULE) {
    ws_status_t status =
        write_module(scope->job, ws_reader_rest(&payload), &definition.exports, output);
    WS_TRY(ws_status_prefix(status, "the core module at offset 0x%zx", definition.offset));
    return define(scope, WS_ITEM_CORE_MODULE, definition);
  }
  ws_write_bytes(output, ws_reader_rest(&payload));
  return note_items(scope, id, payload);
}

// It is for a host or another component to instantiate, and its counts would be missing.
static ws_status_t refuse_unused(const definitions_t *definitions, bool are_modules) {
  for (size_t i = 0; i < definitions->count; i++) {
    const definition_t *definition = &definitions->items[i];
    if (!definition->is_known || definition->is_instantiated) continue;
    if (!are_modules && definition->counts_exports == 0) continue;
    return ws_error(
        "offset 0x%zx: a component defines a %s that it does not instantiate itself, whose counts "
        "it could not export",
        definition->offset, are_modules ? "core module" : "component");
  }
  return WS_OK;
}

static const char *counts_export(uint32_t number, char out_name[WS_EXPORT_NAME_SIZE]) {
  (void)snprintf(out_name, WS_EXPORT_NAME_SIZE, WS_COUNTS_EXPORT "-n%u", number + 1);
  return number ? out_name : WS_COUNTS_EXPORT;
}

static ws_status_t export_counts(scope_t *scope, uint32_t function) {
  if (scope->job->export_count++ == WS_COUNTS_EXPORT_LIMIT) {
    return ws_error("its nested instances need more than the limit of %d exports for their counts",
                    WS_COUNTS_EXPORT_LIMIT);
  }
  char name[WS_EXPORT_NAME_SIZE];
  ws_append_export(&scope->appender, WS_ITEM_FUNCTION, function,
                   counts_export(scope->counts_exports++, name));
  return WS_OK;
}

// Engines let no component call one that is nested in it, so those exports are only passed on.
static ws_status_t append_exports(scope_t *scope, const char *dump_path) {
  WS_TRY(refuse_unused(&scope->modules, true));
  WS_TRY(refuse_unused(&scope->components, false));
  if (dump_path && scope->instances.count > 0) {
    return ws_error(
        "a composed component cannot dump at exit, since one part may not call another that is "
        "running");
  }
  if (scope->core_instances.count > 0 || dump_path) {
    uint32_t function = 0;
    WS_TRY(ws_append_gatherer(&scope->appender, &scope->core_instances, dump_path, scope->versions,
                              &function));
    WS_TRY(export_counts(scope, function));
  }
  for (size_t i = 0; i < scope->instances.count; i++) {
    nested_instance_t instance = scope->instances.items[i];
    for (uint32_t number = 0; number < instance.counts_exports; number++) {
      char name[WS_EXPORT_NAME_SIZE];
      WS_TRY(export_counts(scope, ws_append_alias(&scope->appender, WS_ITEM_FUNCTION,
                                                  instance.index, counts_export(number, name))));
    }
  }
  return ws_writer_status(scope->appender.output);
}

static ws_status_t write_component(job_t *job, ws_reader_t component, bool is_outermost,
                                   uint32_t *out_counts_exports, ws_writer_t *output) {
  scope_t scope = {.job = job, .appender.output = output};
  ws_status_t status = ws_component_copy(component, write_payload, &scope, output);
  if (!status) status = append_exports(&scope, is_outermost ? job->dump_path : NULL);
  *out_counts_exports = scope.counts_exports;
  WS_RELEASE(&scope.modules);
  WS_RELEASE(&scope.components);
  WS_RELEASE(&scope.core_instances);
  WS_RELEASE(&scope.instances);
  return status;
}

static void announce(const job_t *job, uint32_t count) {
  const char *held = (const char *)job->held.data;
  for (size_t at = 0; at < job->held.size; at += strlen(held + at) + 1) {
    ws_notice(job->notices, "%s", held + at);
  }
  if (count > 1) {
    ws_notice(job->notices,
              "the component counts in %u parts: join what all its exports return whose names "
              "start with %s",
              count, WS_COUNTS_EXPORT);
  }
  if (job->dump_path) {
    ws_notice(job->notices,
              "to write its counts, the copy also imports from wasi:filesystem, wasi:io and "
              "wasi:cli/stderr");
  }
}

static ws_status_t rewrite_component(job_t *job, ws_bytes_t bytes, ws_rewritten_t *rewritten) {
  const char *fault = job->dump_path ? ws_dump_path_fault(job->dump_path) : NULL;
  if (fault) return ws_error("the path to dump to %s", fault);
  ws_core_modules_t modules;
  WS_TRY(ws_component_read(bytes, &modules));
  WS_RELEASE(&modules);
  uint32_t count = 0;
  WS_TRY(write_component(job, ws_reader_of(bytes, 0, "a component's section"), true, &count,
                         &rewritten->bytes));
  if (count == 0) return ws_error("the component holds no core module");
  if (job->options.kind == WS_COUNT_HEAP && !job->has_allocator)
    return ws_no_allocator(&job->options.heap);
  WS_TRY(ws_status_prefix(ws_component_read(ws_writer_bytes(&rewritten->bytes), &modules),
                          "its counting copy would pass a limit"));
  WS_RELEASE(&modules);
  (void)snprintf(rewritten->query_export, sizeof rewritten->query_export, WS_COUNTS_EXPORT);
  announce(job, count);
  return WS_OK;
}

ws_status_t ws_rewrite_file(ws_bytes_t bytes, const ws_rewrite_options_t *options,
                            const char *dump_path, ws_rewritten_t *out_rewritten) {
  *out_rewritten = (ws_rewritten_t){0};
  if (ws_is_component(bytes)) {
    job_t job = {.options = *options, .dump_path = dump_path, .notices = options->notices};
    job.options.notices = (ws_notices_t){hold_notice, &job};
    job.options.heap.may_lack_allocator = job.options.is_in_component = true;
    ws_status_t status = rewrite_component(&job, bytes, out_rewritten);
    ws_key_set_release(&job.seen);
    ws_writer_release(&job.held);
    return status;
  }
  ws_module_t module;
  WS_TRY(ws_module_read(bytes, &module));
  ws_status_t status = ws_rewrite_with_dump(&module, options, dump_path, out_rewritten);
  ws_module_release(&module);
  return status;
}
