#include "instrument/dump/dump.h"

#include <unistr.h>

#include "base/text.h"
#include "wasm/body.h"
#include "wasm/instruction.h"

enum { PATH_SIZE_LIMIT = 4095 };
enum { RUNNING_GLOBAL, DIRECTORY_GLOBAL, GLOBAL_COUNT };

typedef struct dumper_t {
  const ws_module_t *original;
  ws_module_t counting;
  ws_notices_t notices;
  ws_dump_names_t names;
  ws_writer_t added_imports;  // Their names.
  const char *memory_change;  // For a notice, or NULL.
  uint32_t added_import_count;
  ws_scratch_t scratch;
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

ws_status_t ws_dump_names_create(const char *path, ws_dump_names_t *out_names) {
  *out_names = (ws_dump_names_t){0};
  write_plain_path(&out_names->path, path);
  ws_write_printable(&out_names->shown_path, path);
  out_names->file =
      (ws_dump_file_t){ws_writer_bytes(&out_names->path), ws_writer_bytes(&out_names->shown_path)};
  WS_TRY(ws_writer_status(&out_names->path));
  return ws_writer_status(&out_names->shown_path);
}

void ws_dump_names_release(ws_dump_names_t *names) {
  ws_writer_release(&names->path);
  ws_writer_release(&names->shown_path);
}

// WASI works on the memory that is exported as "memory". One that holds counters will not do,
// because they are read while it is borrowed.
static ws_status_t choose_memory(dumper_t *dumper) {
  ws_scratch_t *scratch = &dumper->scratch;
  const ws_export_t *export = ws_module_export(&dumper->counting, "memory");
  if (export && export->kind != WS_EXTERNAL_MEMORY) {
    return ws_error("the export 'memory' is not a memory");
  }
  if (dumper->original->memories.count == 0) {
    scratch->limits = (ws_limits_t){.minimum = 1, .page_size_log2 = WS_USUAL_PAGE_SIZE_LOG2};
    scratch->memory = ws_editor_add_memory(scratch->editor, scratch->limits);
    if (scratch->memory > 0) ws_editor_use_feature(scratch->editor, "multimemory");
    dumper->memory_change = scratch->memory > 0 ? "another memory" : "a memory";
  } else {
    scratch->memory = export ? export->index : 0;
    scratch->limits = dumper->counting.memories.items[scratch->memory].limits;
    if (!export) dumper->memory_change = "an export of its memory";
  }
  if (!export) ws_editor_add_export(scratch->editor, "memory", WS_EXTERNAL_MEMORY, scratch->memory);
  if (scratch->limits.has_maximum && scratch->limits.maximum < ws_saving_page_count(scratch)) {
    return ws_error("the memory can never hold the %u bytes that calling WASI takes",
                    WS_SCRATCH_BUFFER + scratch->buffer_size);
  }
  return WS_OK;
}

// A wrapper has its import's own type, so that it passes the same checks in a table.
static void wrap_exits(const ws_module_t *module, ws_editor_t *editor, ws_saving_t saving) {
  for (uint32_t function = 0; function < module->imported_function_count; function++) {
    if (!ws_wasi_is_exit(module, function)) continue;
    EMIT(ws_editor_begin_function(editor, 0, 0), CALL(saving.save), GET(0), CALL(function));
    uint32_t wrapper = ws_editor_end_function_as(editor, module->function_types.items[function]);
    ws_editor_redirect_import(editor, function, wrapper);
  }
}

static bool code_refers_to(const ws_module_t *module, uint32_t function) {
  for (uint32_t defined = 0; defined < module->bodies.count; defined++) {
    ws_reader_t reader = ws_body_reader(module, defined);
    ws_read_locals(&reader);
    for (ws_instruction_t next = {0}; ws_read_instruction(&reader, &next);) {
      if (next.opcode == WS_OP_REF_FUNC && next.index == function) return true;
    }
  }
  return false;
}

static void declare_for_references(ws_editor_t *editor, uint32_t function) {
  enum { DECLARATIVE = 3, OF_FUNCTIONS = 0 };
  ws_writer_t *entry = ws_editor_add_entry(editor, WS_SECTION_ELEMENT);
  ws_write_byte(entry, DECLARATIVE);
  ws_write_byte(entry, OF_FUNCTIONS);
  ws_write_uleb(entry, 1);
  ws_write_uleb(entry, function);
}

void ws_redirect_entry(const ws_module_t *module, ws_editor_t *editor, const ws_export_t *export,
                       uint32_t wrapper) {
  ws_editor_redirect_export(editor, export, wrapper);
  // The export may have been all that declared the function for ref.func. An engine without
  // references would refuse the segment, so only a module that needs it gets it.
  if (!code_refers_to(module, export->index)) return;
  declare_for_references(editor, ws_editor_moved(editor, WS_EXTERNAL_FUNCTION, export->index));
}

// The guest's own calls go past the wrapper, so only a host can enter it again. Each call notes
// whether it is nested, because an exception would leave a count of depth wrong.
static void wrap_start(const ws_module_t *module, ws_editor_t *editor, ws_saving_t saving,
                       uint32_t running) {
  enum { IS_NESTED };
  const ws_export_t *export = ws_module_export(module, "_start");
  uint32_t start = ws_editor_moved(editor, WS_EXTERNAL_FUNCTION, export->index);
  ws_writer_t *code = ws_editor_begin_function(editor, 1, 0);
  EMIT(code, WITH(GLOBAL_GET, running), TEE(IS_NESTED), OP(I32_EQZ));
  EMIT(code, IF, I32(true), WITH(GLOBAL_SET, running), CALL(saving.prepare), OP(END));
  EMIT(code, CALL(start), GET(IS_NESTED), WITH(BR_IF, 0));
  EMIT(code, I32(false), WITH(GLOBAL_SET, running), CALL(saving.save));
  uint32_t wrapper = ws_editor_end_function_as(editor, module->function_types.items[export->index]);
  ws_redirect_entry(module, editor, export, wrapper);
}

static ws_status_t add_functions(dumper_t *dumper, const char *query_export) {
  const ws_module_t *module = &dumper->counting;
  ws_scratch_t *scratch = &dumper->scratch;
  ws_editor_t *editor = scratch->editor;
  ws_dump_file_t file = dumper->names.file;
  scratch->buffer_size = ws_saving_buffer_size(file);
  WS_TRY(choose_memory(dumper));
  dumper->added_import_count =
      ws_wasi_import(module, editor, scratch->wasi, &dumper->added_imports);
  uint32_t globals = ws_editor_add_globals(editor, WS_TYPE_I32, GLOBAL_COUNT);
  uint32_t query =
      ws_editor_moved(editor, WS_EXTERNAL_FUNCTION, ws_module_export(module, query_export)->index);
  ws_saving_t saving = ws_saving_add(scratch, file, query, globals + DIRECTORY_GLOBAL);
  wrap_exits(module, editor, saving);
  wrap_start(module, editor, saving, globals + RUNNING_GLOBAL);
  return WS_OK;
}

static void announce(dumper_t *dumper) {
  if (dumper->added_import_count > 0) {
    ws_notice(dumper->notices,
              "to write its counts, the copy also imports from WASI:%s; the indices of its own "
              "functions are higher by %u, but not in reports",
              ws_writer_text(&dumper->added_imports), dumper->added_import_count);
  }
  if (dumper->memory_change) {
    ws_notice(dumper->notices, "WASI needs the export 'memory', so the copy gains %s",
              dumper->memory_change);
  }
  if (dumper->scratch.limits.is_shared) {
    ws_notice(dumper->notices,
              "the file is written by the thread that ends the program, and "
              "holds only the counts of that thread's instance");
  }
}

static ws_status_t add_dump(dumper_t *dumper, const char *path, const ws_rewritten_t *rewritten,
                            ws_writer_t *output) {
  WS_TRY(ws_dump_names_create(path, &dumper->names));
  WS_TRY(ws_module_read(ws_writer_bytes(&rewritten->bytes), &dumper->counting));
  WS_TRY(ws_editor_create(&dumper->counting, dumper->notices, &dumper->scratch.editor));
  WS_TRY(add_functions(dumper, rewritten->query_export));
  WS_TRY(ws_editor_write_same_code(dumper->scratch.editor, output));
  announce(dumper);
  return WS_OK;
}

static void release(dumper_t *dumper) {
  ws_editor_destroy(dumper->scratch.editor);
  ws_writer_release(&dumper->added_imports);
  ws_dump_names_release(&dumper->names);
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
  ws_rewrite_options_t dumped = *options;
  dumped.is_dumped = true;
  WS_TRY(ws_rewrite(module, &dumped, out_rewritten));
  dumper_t dumper = {.original = module, .notices = options->notices};
  ws_writer_t output = {0};
  ws_status_t status = add_dump(&dumper, path, out_rewritten, &output);
  release(&dumper);
  ws_writer_release(&out_rewritten->bytes);
  out_rewritten->bytes = output;
  return ws_status_prefix(status, "cannot dump at exit");
}
