// There are two modules, because WASI's functions need a memory before their importer exists. The
// guest's own memories are never touched.
#include "instrument/component/gatherer.h"

#include "instrument/component/layout.h"
#include "instrument/counters/query.h"
#include "instrument/dump/dump.h"
#include "wasm/edit/component_types.h"

enum { WORD = WS_QUERY_WORD_SIZE };

static const ws_limits_t heap_limits = {.minimum = 1, .page_size_log2 = WS_USUAL_PAGE_SIZE_LOG2};

// The gatherer imports from the counting instances, then from these.
enum { FROM_HEAP, FROM_WASI };

typedef struct gatherer_t {
  const ws_counting_instances_t *instances;
  const char *dump_path;
  WS_VECTOR(uint32_t) arguments;
} gatherer_t;

typedef ws_status_t module_maker_t(const gatherer_t *gatherer, ws_editor_t *editor);

// `realloc(old, old_size, alignment, size)` frees nothing, and is never asked to resize.
static ws_status_t make_heap(const gatherer_t *gatherer, ws_editor_t *editor) {
  (void)gatherer;
  enum { SIZE = 3, START };
  ws_editor_add_export(editor, "memory", WS_EXTERNAL_MEMORY,
                       ws_editor_add_memory(editor, heap_limits));
  uint32_t top = ws_editor_add_i32_global(editor, WS_GATHERER_HEAP);
  ws_writer_t *code = ws_editor_begin_function(editor, 1, 0);
  EMIT(code, WITH(GLOBAL_GET, top), TEE(START), GET(SIZE), OP(I32_ADD), I32(WORD), OP(I32_ADD));
  EMIT(code, I32(-WORD), OP(I32_AND), WITH(GLOBAL_SET, top));
  EMIT(code, WITH(GLOBAL_GET, top), GET(START), OP(I32_LE_U), IF, OP(UNREACHABLE), OP(END));
  EMIT(code, WITH(GLOBAL_GET, top), I32(WS_USUAL_PAGE_SIZE_LOG2), OP(I32_SHR_U), I32(1),
       OP(I32_ADD));
  EMIT(code, WITH(MEMORY_SIZE, 0), OP(I32_SUB), WITH(MEMORY_GROW, 0), I32(-1), OP(I32_EQ));
  EMIT(code, IF, OP(UNREACHABLE), OP(END), GET(START));
  uint32_t allocate = ws_editor_end_function(editor, WS_I32 WS_I32 WS_I32 WS_I32, WS_I32);
  ws_editor_add_export(editor, "realloc", WS_EXTERNAL_FUNCTION, allocate);
  return WS_OK;
}

static uint32_t import_function(ws_editor_t *editor, const char *from, const char *name,
                                uint32_t type) {
  ws_writer_t *entry = NULL;
  uint32_t function = ws_editor_add_import(editor, from, name, WS_EXTERNAL_FUNCTION, &entry);
  ws_write_uleb(entry, type);
  return function;
}

#define SIZE_FROM(query) \
  I32(0), CALL(query), I64(WS_QUERY_FORM_BITS), OP(I64_SHR_U), OP(I32_WRAP_I64)
#define LIST_FIELD(name, access) ACCESS(access, 0, WS_GATHERER_COUNTS + WS_LIST_##name)

// `gather() -> address` of a list of bytes. The query functions are the first `count`.
static uint32_t add_gather(ws_editor_t *editor, uint32_t count, uint32_t allocate) {
  enum { TOTAL, NEXT, END, INDEX, LOCAL_COUNT };
  uint32_t capacity = ws_editor_add_i32_global(editor, 0);
  ws_writer_t *code = ws_editor_begin_function(editor, LOCAL_COUNT, 0);
  for (uint32_t query = 0; query < count; query++) EMIT(code, ADD_TO(TOTAL, (SIZE_FROM(query))));
  // Counted stacks grow from one call to the next.
  EMIT(code, GET(TOTAL), WITH(GLOBAL_GET, capacity), OP(I32_GT_U), IF);
  EMIT(code, GET(TOTAL), GET(TOTAL), I32(1), OP(I32_SHR_U), OP(I32_ADD),
       WITH(GLOBAL_SET, capacity));
  EMIT(code, I32(0), I32(0), I32(0), I32(WORD), WITH(GLOBAL_GET, capacity), I32(WORD), OP(I32_ADD));
  EMIT(code, CALL(allocate), LIST_FIELD(ADDRESS, I32_STORE), OP(END));
  EMIT(code, I32(0), GET(TOTAL), LIST_FIELD(LENGTH, I32_STORE));
  EMIT(code, I32(0), LIST_FIELD(ADDRESS, I32_LOAD), SET(END));
  for (uint32_t query = 0; query < count; query++) {
    EMIT(code, GET(END), SET(NEXT), ADD_TO(END, (SIZE_FROM(query))), I32(0), SET(INDEX), LOOP);
    EMIT(code, ADD_TO(INDEX, I32(1)), GET(NEXT), GET(INDEX), CALL(query), ACCESS(I64_STORE, 0, 0));
    EMIT(code, ADD_TO(NEXT, I32(WORD)), GET(NEXT), GET(END), OP(I32_LT_U), WITH(BR_IF, 0), OP(END));
  }
  EMIT(code, I32(WS_GATHERER_COUNTS));
  return ws_editor_end_function(editor, "", WS_I32);
}

// As query.h says, for a caller that asks for word 0 first, and for none past the end.
static uint32_t add_query(ws_editor_t *editor, uint32_t gather) {
  enum { INDEX };
  ws_writer_t *code = ws_editor_begin_function(editor, 0, 0);
  EMIT(code, GET(INDEX), OP(I32_EQZ), IF, CALL(gather), ACCESS(I64_LOAD32_U, 0, WS_LIST_LENGTH));
  EMIT(code, I64(WS_QUERY_FORM_BITS), OP(I64_SHL), I64(WS_QUERY_BYTES), OP(I64_OR));
  EMIT(code, OP(RETURN), OP(END), I32(0), LIST_FIELD(ADDRESS, I32_LOAD));
  EMIT(code, GET(INDEX), I32(1), OP(I32_SUB), I32(WORD), OP(I32_MUL), OP(I32_ADD));
  EMIT(code, ACCESS(I64_LOAD, 0, 0));
  return ws_editor_end_function(editor, WS_I32, WS_I64);
}

static void fill_hooks(const ws_counting_instances_t *instances, ws_editor_t *editor,
                       ws_saving_t saving) {
  enum { ACTIVE_IN_GIVEN_TABLE = 2, OF_FUNCTIONS = 0 };
  const uint32_t hooks[] = {[WS_HOOK_START] = saving.prepare, [WS_HOOK_END] = saving.save};
  for (size_t i = 0; i < instances->count; i++) {
    const char *name = instances->items[i].exports.hooks.table_export;
    if (!*name) continue;
    char from[WS_ARGUMENT_NAME_SIZE];
    ws_writer_t *entry = NULL;
    uint32_t table =
        ws_editor_add_import(editor, ws_argument_name(i, from), name, WS_EXTERNAL_TABLE, &entry);
    ws_write_hook_table_type(entry);
    entry = ws_editor_add_entry(editor, WS_SECTION_ELEMENT);
    ws_write_byte(entry, ACTIVE_IN_GIVEN_TABLE);
    ws_write_uleb(entry, table);
    EMIT(entry, I32(0), OP(END));
    ws_write_byte(entry, OF_FUNCTIONS);
    ws_write_uleb(entry, WS_HOOK_COUNT);
    for (size_t hook = 0; hook < WS_HOOK_COUNT; hook++) ws_write_uleb(entry, hooks[hook]);
  }
}

static ws_status_t add_dump(const gatherer_t *gatherer, ws_editor_t *editor, uint32_t first_import,
                            uint32_t gather) {
  ws_dump_names_t names;
  ws_status_t status = ws_dump_names_create(gatherer->dump_path, &names);
  if (!status) {
    ws_scratch_t scratch = {
        .editor = editor, .limits = heap_limits, .buffer_size = ws_saving_buffer_size(names.file)};
    ws_preview1_add(editor, first_import, scratch.wasi);
    uint32_t query = add_query(editor, gather);
    uint32_t directory = ws_editor_add_i32_global(editor, 0);
    fill_hooks(gatherer->instances, editor, ws_saving_add(&scratch, names.file, query, directory));
  }
  ws_dump_names_release(&names);
  return status;
}

static ws_status_t make_gatherer(const gatherer_t *gatherer, ws_editor_t *editor) {
  const ws_counting_instances_t *instances = gatherer->instances;
  uint32_t count = (uint32_t)instances->count;
  char from[WS_ARGUMENT_NAME_SIZE];
  uint32_t type = ws_editor_add_type(editor, WS_I32, WS_I64);
  for (uint32_t i = 0; i < count; i++) {
    import_function(editor, ws_argument_name(i, from), instances->items[i].exports.query, type);
  }
  ws_argument_name(count + FROM_HEAP, from);
  ws_writer_t *entry = NULL;
  ws_editor_add_import(editor, from, "memory", WS_EXTERNAL_MEMORY, &entry);
  ws_write_limits(entry, heap_limits);
  type = ws_editor_add_type(editor, WS_I32 WS_I32 WS_I32 WS_I32, WS_I32);
  uint32_t allocate = import_function(editor, from, "realloc", type);
  ws_argument_name(count + FROM_WASI, from);
  for (size_t i = 0; gatherer->dump_path && i < WS_PREVIEW2_FUNCTION_COUNT; i++) {
    const ws_preview2_function_t *function = &ws_preview2_functions[i];
    import_function(editor, from, function->name,
                    ws_editor_add_type(editor, function->parameters, function->results));
  }
  uint32_t gather = add_gather(editor, count, allocate);
  ws_editor_add_export(editor, "gather", WS_EXTERNAL_FUNCTION, gather);
  return gatherer->dump_path ? add_dump(gatherer, editor, allocate + 1, gather) : WS_OK;
}

// Makes a module from nothing, and instantiates it with the first `argument_count` arguments.
static ws_status_t append_instance(ws_appender_t *appender, const gatherer_t *gatherer,
                                   module_maker_t *make, size_t argument_count,
                                   uint32_t *out_instance) {
  static const uint8_t header[] = {0, 'a', 's', 'm', 1, 0, 0, 0};
  ws_module_t empty;
  WS_TRY(ws_module_read((ws_bytes_t){header, sizeof header}, &empty));
  ws_editor_t *editor = NULL;
  ws_writer_t module = {0};
  ws_status_t status = ws_editor_create(&empty, (ws_notices_t){0}, &editor);
  if (!status) status = make(gatherer, editor);
  if (!status) status = ws_editor_write_same_code(editor, &module);
  *out_instance = ws_append_core_instance(appender, ws_writer_bytes(&module),
                                          gatherer->arguments.items, argument_count);
  ws_writer_release(&module);
  ws_editor_destroy(editor);
  ws_module_release(&empty);
  return status;
}

static ws_status_t append(ws_appender_t *appender, gatherer_t *gatherer,
                          ws_preview2_versions_t versions, uint32_t *out_function) {
  size_t run_count = 0;
  for (size_t i = 0; i < gatherer->instances->count; i++) {
    WS_TRY(WS_PUSH(&gatherer->arguments, gatherer->instances->items[i].index));
    run_count += gatherer->instances->items[i].exports.hooks.has_run;
  }
  if (gatherer->dump_path && run_count != 1) {
    return ws_error(
        "only a WASI 0.2 command can dump at exit, in which one core instance exports "
        "wasi:cli/run@0.2.N#run");
  }
  uint32_t instance = 0;
  WS_TRY(append_instance(appender, gatherer, make_heap, 0, &instance));
  WS_TRY(WS_PUSH(&gatherer->arguments, instance));
  uint32_t memory = ws_append_alias(appender, WS_ITEM_CORE_MEMORY, instance, "memory");
  if (gatherer->dump_path) {
    uint32_t allocate = ws_append_alias(appender, WS_ITEM_CORE_FUNCTION, instance, "realloc");
    WS_TRY(ws_preview2_append(appender, versions, memory, allocate, &instance));
    WS_TRY(WS_PUSH(&gatherer->arguments, instance));
  }
  WS_TRY(append_instance(appender, gatherer, make_gatherer, gatherer->arguments.count, &instance));
  uint32_t gather = ws_append_alias(appender, WS_ITEM_CORE_FUNCTION, instance, "gather");
  *out_function = ws_append_lift(appender, gather, memory, ws_append_bytes_getter_type(appender));
  return WS_OK;
}

ws_status_t ws_append_gatherer(ws_appender_t *appender, const ws_counting_instances_t *instances,
                               const char *dump_path, ws_preview2_versions_t versions,
                               uint32_t *out_function) {
  gatherer_t gatherer = {.instances = instances, .dump_path = dump_path};
  ws_status_t status = append(appender, &gatherer, versions, out_function);
  WS_RELEASE(&gatherer.arguments);
  return status;
}
