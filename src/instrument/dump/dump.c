#include "instrument/dump/dump.h"

#include <unistr.h>

#include "base/text.h"
#include "instrument/dump/renumber.h"
#include "instrument/dump/saving.h"

enum { PATH_SIZE_LIMIT = 4095 };
enum { RUNNING_GLOBAL, DIRECTORY_GLOBAL, GLOBAL_COUNT };

typedef struct dumper_t {
  const ws_module_t *original;
  ws_module_t counting;
  ws_notices_t notices;
  ws_writer_t path;
  ws_writer_t shown_path;
  ws_writer_t added_imports;  // Their names.
  const char *memory_change;  // For a notice, or NULL.
  WS_VECTOR(uint32_t) import_targets;
  ws_builder_t builder;
  ws_function_map_t map;
} dumper_t;

const char *ws_dump_path_fault(const char *path) {
  const char *slash = strrchr(path, '/');
  const char *name = slash ? slash + 1 : path;
  if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || strcmp(path, "-") == 0) {
    return "must name a file";
  }
  size_t size = strlen(path);
  if (size > PATH_SIZE_LIMIT) return "must be shorter than 4096 bytes";
  return u8_check((const uint8_t *)path, size) ? "must be UTF-8, as WASI requires" : NULL;
}

// A guest starts in its root, so absolute and relative paths are the same.
static void write_plain_path(ws_writer_t *output, const char *path) {
  while (*path) {
    ws_bytes_t component = {(const uint8_t *)path, strcspn(path, "/")};
    path += component.size + (path[component.size] == '/');
    if (component.size == 0 || ws_bytes_are(component, ".")) continue;
    if (output->size > 0) ws_write_byte(output, '/');
    ws_write_bytes(output, component);
  }
}

// WASI works on the memory that is exported as "memory". One that holds counters will not do,
// because they are read while it is borrowed.
static ws_status_t choose_memory(dumper_t *dumper) {
  ws_builder_t *builder = &dumper->builder;
  const ws_export_t *export = ws_module_export(&dumper->counting, "memory");
  if (export && export->kind != WS_EXTERNAL_MEMORY) {
    return ws_error("the export 'memory' is not a memory");
  }
  if (dumper->original->memories.count == 0) {
    builder->limits = (ws_limits_t){.minimum = 1, .page_size_log2 = WS_USUAL_PAGE_SIZE_LOG2};
    builder->memory = ws_editor_add_memory(builder->editor, builder->limits);
    if (builder->memory > 0) ws_editor_use_feature(builder->editor, "multimemory");
    dumper->memory_change = builder->memory > 0 ? "another memory" : "a memory";
  } else {
    builder->memory = export ? export->index : 0;
    builder->limits = dumper->counting.memories.items[builder->memory].limits;
    if (!export) dumper->memory_change = "an export of its memory";
  }
  if (!export) ws_editor_add_export(builder->editor, "memory", WS_EXTERNAL_MEMORY, builder->memory);
  if (builder->limits.has_maximum && builder->limits.maximum < ws_saving_page_count(builder)) {
    return ws_error("the memory can never hold the %u bytes that calling WASI takes",
                    WS_SCRATCH_BUFFER + builder->buffer_size);
  }
  return WS_OK;
}

// A wrapper has its import's own type, so that it passes the same checks in a table.
static ws_status_t wrap_exits(dumper_t *dumper, ws_saving_t saving) {
  const ws_module_t *module = &dumper->counting;
  ws_builder_t *builder = &dumper->builder;
  for (uint32_t function = 0; function < module->imported_function_count; function++) {
    uint32_t target = function;
    if (ws_wasi_is_exit(module, function)) {
      ws_builder_begin(builder, 0, 0);
      EMIT(builder, CALL(saving.save), GET(0), CALL(function));
      target = ws_builder_end_as(builder, module->function_types.items[function]);
    }
    WS_TRY(WS_PUSH(&dumper->import_targets, target));
  }
  dumper->map.import_targets = dumper->import_targets.items;
  return WS_OK;
}

// The guest's own calls go past the wrapper, so only a host can enter it again. Each call notes
// whether it is nested, because an exception would leave a count of depth wrong.
static void wrap_start(dumper_t *dumper, ws_saving_t saving, uint32_t running) {
  enum { IS_NESTED };
  ws_builder_t *builder = &dumper->builder;
  uint32_t start = ws_module_export(&dumper->counting, "_start")->index;
  ws_builder_begin(builder, 1, 0);
  EMIT(builder, WITH(GLOBAL_GET, running), TEE(IS_NESTED), OP(I32_EQZ));
  EMIT(builder, OP(IF), I32(true), WITH(GLOBAL_SET, running), CALL(saving.prepare), OP(END));
  EMIT(builder, CALL(ws_moved_function(&dumper->map, start)));
  EMIT(builder, GET(IS_NESTED), WITH(BR_IF, 0));
  EMIT(builder, I32(false), WITH(GLOBAL_SET, running), CALL(saving.save));
  dumper->map.start_wrapper =
      ws_builder_end_as(builder, dumper->counting.function_types.items[start]);
}

static ws_status_t add_functions(dumper_t *dumper, const char *query_export) {
  const ws_module_t *module = &dumper->counting;
  ws_builder_t *builder = &dumper->builder;
  ws_dump_file_t file = {ws_writer_bytes(&dumper->path), ws_writer_bytes(&dumper->shown_path)};
  builder->buffer_size = ws_saving_buffer_size(file);
  WS_TRY(choose_memory(dumper));
  builder->added_import_count =
      ws_wasi_import(module, builder->editor, builder->wasi, &dumper->added_imports);
  ws_editor_move_functions(builder->editor, builder->added_import_count);
  dumper->map =
      (ws_function_map_t){.module = module, .added_import_count = builder->added_import_count};

  uint32_t globals = ws_editor_add_globals(builder->editor, WS_TYPE_I32, GLOBAL_COUNT);
  uint32_t query = ws_moved_function(&dumper->map, ws_module_export(module, query_export)->index);
  ws_saving_t saving = ws_saving_add(builder, file, query, globals + DIRECTORY_GLOBAL);
  WS_TRY(wrap_exits(dumper, saving));
  wrap_start(dumper, saving, globals + RUNNING_GLOBAL);
  // The editor does not count added imports among the functions.
  uint32_t total = dumper->map.start_wrapper + 1;
  if (total > WS_DEFINITION_LIMIT && module->function_types.count <= WS_DEFINITION_LIMIT) {
    return ws_error("the module would have %u functions, and engines accept at most %d", total,
                    WS_DEFINITION_LIMIT);
  }
  return WS_OK;
}

static void announce(dumper_t *dumper) {
  if (dumper->builder.added_import_count > 0) {
    ws_notice(dumper->notices,
              "to write its counts, the copy also imports from WASI:%s; the indices of its own "
              "functions are higher by %u, but not in reports",
              ws_writer_text(&dumper->added_imports), dumper->builder.added_import_count);
  }
  if (dumper->memory_change) {
    ws_notice(dumper->notices, "WASI needs the export 'memory', so the copy gains %s",
              dumper->memory_change);
  }
  if (dumper->builder.limits.is_shared) {
    ws_notice(dumper->notices,
              "the file is written by the thread that ends the program, and "
              "holds only what that thread's instance hands over");
  }
}

static ws_status_t add_dump(dumper_t *dumper, const char *path, const ws_rewritten_t *rewritten,
                            ws_writer_t *output) {
  write_plain_path(&dumper->path, path);
  ws_write_printable(&dumper->shown_path, path);
  WS_TRY(ws_writer_status(&dumper->path));
  WS_TRY(ws_writer_status(&dumper->shown_path));
  WS_TRY(ws_module_read(ws_writer_bytes(&rewritten->bytes), &dumper->counting));
  WS_TRY(ws_editor_create(&dumper->counting, dumper->notices, &dumper->builder.editor));
  ws_editor_allow_threads(dumper->builder.editor);
  WS_TRY(add_functions(dumper, rewritten->query_export));
  WS_TRY(ws_map_sections(&dumper->map, dumper->builder.editor, dumper->notices));
  WS_TRY(ws_editor_write(dumper->builder.editor, ws_map_body, &dumper->map, output));
  announce(dumper);
  return WS_OK;
}

static void release(dumper_t *dumper) {
  ws_editor_destroy(dumper->builder.editor);
  ws_writer_release(&dumper->builder.code);
  WS_RELEASE(&dumper->import_targets);
  ws_writer_release(&dumper->added_imports);
  ws_writer_release(&dumper->shown_path);
  ws_writer_release(&dumper->path);
  ws_module_release(&dumper->counting);
}

ws_status_t ws_rewrite_with_dump(const ws_module_t *module, const ws_rewrite_options_t *options,
                                 const char *path, ws_rewritten_t *out_rewritten) {
  if (!path) return ws_rewrite(module, options, out_rewritten);
  *out_rewritten = (ws_rewritten_t){0};
  const char *fault = ws_dump_path_fault(path);
  if (fault) return ws_error("the path to dump to %s", fault);
  WS_TRY(ws_status_prefix(ws_wasi_check_command(module),
                          "only a WASI preview 1 command can dump at exit"));
  WS_TRY(ws_rewrite(module, options, out_rewritten));
  dumper_t dumper = {.original = module, .notices = options->notices};
  ws_writer_t output = {0};
  ws_status_t status = add_dump(&dumper, path, out_rewritten, &output);
  release(&dumper);
  ws_writer_release(&out_rewritten->bytes);
  out_rewritten->bytes = output;
  return ws_status_prefix(status, "cannot dump at exit");
}
