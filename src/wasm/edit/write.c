// Writes the edited module in one pass over the original.
#include "base/os/output.h"
#include "wasm/batches.h"
#include "wasm/body.h"
#include "wasm/check/indices.h"
#include "wasm/edit/emit.h"
#include "wasm/edit/state.h"
#include "wasm/header.h"

// A size that is known only afterwards is written as a padded LEB128.
enum { PADDED_SIZE = 5 };

static const ws_section_id_t section_order[] = {
    WS_SECTION_TYPE,   WS_SECTION_IMPORT,  WS_SECTION_FUNCTION,   WS_SECTION_TABLE,
    WS_SECTION_MEMORY, WS_SECTION_TAG,     WS_SECTION_GLOBAL,     WS_SECTION_EXPORT,
    WS_SECTION_START,  WS_SECTION_ELEMENT, WS_SECTION_DATA_COUNT, WS_SECTION_CODE,
    WS_SECTION_DATA,
};

typedef struct writing_t {
  const ws_editor_t *editor;
  ws_body_writer_t *write_body;
  void *context;
  ws_writer_t *output;
  ws_output_t *file;  // If not NULL, `output` holds only what follows the file's `sent` bytes.
  size_t sent;
  size_t next_in_order;
} writing_t;

// One thread's buffers.
typedef struct bodies_t {
  ws_writer_t one;
  ws_writer_t batch;
} bodies_t;

// The check of the code refuses damaged locals.
ws_bytes_t ws_editor_copy_locals(const ws_editor_t *editor, uint32_t defined, ws_writer_t *code) {
  ws_reader_t reader = ws_body_reader(editor->module, defined);
  ws_read_locals(&reader);
  ws_write_bytes(code, ws_reader_since(&reader, reader.start));
  return ws_reader_rest(&reader);
}

// Only the function's own type is sure to exist for it, and that takes the parameters too.
void ws_emit_outer_block(const ws_module_t *module, uint32_t defined, ws_writer_t *code) {
  uint32_t type = module->function_types.items[module->imported_function_count + defined];
  uint32_t count = module->types.items[type].parameters.count;
  for (uint32_t i = 0; i < count; i++) EMIT(code, GET(i));
  ws_emit_constant(code, WS_OP_BLOCK, type);
  for (uint32_t i = 0; i < count; i++) EMIT(code, OP(DROP));
}

// A module that was past a limit already is meant for an engine without it.
static ws_status_t check_body_limits(const ws_module_t *module, uint32_t defined, ws_bytes_t body) {
  uint32_t function = module->imported_function_count + defined;
  uint32_t old_size = module->bodies.items[defined].size;
  if (body.size > WS_BODY_SIZE_LIMIT && old_size <= WS_BODY_SIZE_LIMIT) {
    return ws_error("function %u would grow from %u to %zu bytes, and engines accept at most %d",
                    function, old_size, body.size, WS_BODY_SIZE_LIMIT);
  }
  uint64_t parameters = ws_module_function_type(module, function)->parameters.count;
  if (parameters + ws_count_declared_locals(ws_reader_of(body, 0, NULL)) > WS_LOCAL_LIMIT &&
      ws_local_count(module, defined) <= WS_LOCAL_LIMIT) {
    return ws_error("function %u would need more than the %d locals that engines accept", function,
                    WS_LOCAL_LIMIT);
  }
  return WS_OK;
}

static ws_status_t check_module_limits(const ws_editor_t *editor) {
  const ws_module_t *module = editor->module;
  const uint32_t *imports = editor->added_imports;
  const struct {
    const char *what;
    size_t own;
    uint32_t added_imports;
    ws_section_id_t id;
    uint32_t limit;
  } rows[] = {
      {"types", module->types.count, 0, WS_SECTION_TYPE, WS_DEFINITION_LIMIT},
      {"functions", module->function_types.count, imports[WS_EXTERNAL_FUNCTION],
       WS_SECTION_FUNCTION, WS_DEFINITION_LIMIT},
      {"globals", module->global_count, imports[WS_EXTERNAL_GLOBAL], WS_SECTION_GLOBAL,
       WS_DEFINITION_LIMIT},
      {"exports", module->exports.count, 0, WS_SECTION_EXPORT, WS_DEFINITION_LIMIT},
      {"memories", module->memories.count, imports[WS_EXTERNAL_MEMORY], WS_SECTION_MEMORY,
       WS_MEMORY_LIMIT},
      {"data segments", ws_index_spaces_of(module).sizes[WS_INDEX_SEGMENT], 0, WS_SECTION_DATA,
       WS_SEGMENT_LIMIT},
  };
  for (size_t i = 0; i < WS_COUNT_OF(rows); i++) {
    size_t total = rows[i].own + rows[i].added_imports + editor->sections[rows[i].id].added_count;
    if (total > rows[i].limit && rows[i].own <= rows[i].limit) {
      return ws_error("the module would have %zu %s, and engines accept at most %u", total,
                      rows[i].what, rows[i].limit);
    }
  }
  return WS_OK;
}

static size_t size_so_far(const writing_t *writing) {
  return writing->sent + writing->output->size;
}

static void send(writing_t *writing, ws_bytes_t bytes) {
  ws_output_write_at(writing->file, writing->sent, bytes);
  writing->sent += bytes.size;
}

// For bytes that may be many.
static void append(writing_t *writing, ws_bytes_t bytes) {
  if (!writing->file) {
    ws_write_bytes(writing->output, bytes);
    return;
  }
  send(writing, ws_writer_bytes(writing->output));
  writing->output->size = 0;
  send(writing, bytes);
}

static ws_status_t write_batch(const void *context, void *scratch, ws_body_batch_t batch) {
  const writing_t *writing = context;
  bodies_t *bodies = scratch;
  bodies->batch.size = 0;
  for (uint32_t defined = batch.first; defined < batch.end; defined++) {
    bodies->one.size = 0;
    WS_TRY(ws_hints_follow(&writing->editor->hints, writing->editor->module, writing->write_body,
                           writing->context, defined, &bodies->one));
    WS_TRY(ws_writer_status(&bodies->one));
    WS_TRY(check_body_limits(writing->editor->module, defined, ws_writer_bytes(&bodies->one)));
    ws_write_sized(&bodies->batch, ws_writer_bytes(&bodies->one));
  }
  return ws_writer_status(&bodies->batch);
}

static ws_status_t write_late_batch(const void *context, void *scratch, ws_batch_t batch) {
  const ws_editor_t *editor = ((const writing_t *)context)->editor;
  bodies_t *bodies = scratch;
  bodies->batch.size = 0;
  for (uint32_t number = batch.first; number < batch.end; number++) {
    bodies->one.size = 0;
    editor->late.write(editor->late.context, editor->late.first, number, &bodies->one);
    WS_TRY(ws_writer_status(&bodies->one));
    ws_write_sized(&bodies->batch, ws_writer_bytes(&bodies->one));
  }
  return ws_writer_status(&bodies->batch);
}

static ws_status_t keep_batch(void *context, void *scratch, ws_body_batch_t batch) {
  (void)batch;
  writing_t *writing = context;
  const bodies_t *bodies = scratch;
  append(writing, ws_writer_bytes(&bodies->batch));
  return ws_writer_status(writing->output);
}

static void release_bodies(void *scratch) {
  bodies_t *bodies = scratch;
  ws_writer_release(&bodies->one);
  ws_writer_release(&bodies->batch);
}

// For bytes that have been appended.
static void overwrite(writing_t *writing, size_t position, ws_bytes_t bytes) {
  if (writing->file) {
    ws_output_write_at(writing->file, position, bytes);
  } else if (bytes.size > 0) {
    memcpy(writing->output->data + position, bytes.data, bytes.size);
  }
}

static ws_batch_job_t job_of(writing_t *writing,
                             ws_status_t (*work)(const void *, void *, ws_batch_t)) {
  return (ws_batch_job_t){work, keep_batch, release_bodies, sizeof(bodies_t), .context = writing};
}

static ws_status_t write_added_bodies(writing_t *writing) {
  enum { LATE_BATCH_SIZE = 128, LATE_WORTH_A_THREAD = 4 * LATE_BATCH_SIZE };
  const ws_editor_t *editor = writing->editor;
  ws_reader_t added =
      ws_reader_of(ws_writer_bytes(&editor->sections[WS_SECTION_CODE].added), 0, NULL);
  append(writing, ws_read_bytes(&added, editor->late.position));
  ws_items_t late = {editor->late.count, .batch_size = LATE_BATCH_SIZE,
                     .thread_count = ws_thread_count(editor->late.count, LATE_WORTH_A_THREAD)};
  WS_TRY(ws_run_in_batches(late, job_of(writing, write_late_batch)));
  append(writing, ws_reader_rest(&added));
  return ws_writer_status(writing->output);
}

static ws_status_t write_code(writing_t *writing) {
  const ws_module_t *module = writing->editor->module;
  const ws_section_edit_t *edit = &writing->editor->sections[WS_SECTION_CODE];
  ws_writer_t *output = writing->output;
  ws_write_byte(output, WS_SECTION_CODE);
  ws_write_fixed(output, 0, PADDED_SIZE);
  size_t start = size_so_far(writing);
  ws_write_uleb(output, module->bodies.count + edit->added_count);
  ws_batch_job_t job = job_of(writing, write_batch);
  job.needs_one_thread = !writing->editor->writes_in_threads;
  WS_TRY(ws_run_batches(module, job));
  WS_TRY(write_added_bodies(writing));
  size_t size = size_so_far(writing) - start;
  uint8_t padded[PADDED_SIZE];
  for (size_t i = 0; i < PADDED_SIZE; i++, size >>= 7) {
    padded[i] = (uint8_t)(i + 1 < PADDED_SIZE ? size | 0x80 : size);
  }
  overwrite(writing, start - PADDED_SIZE, (ws_bytes_t){padded, PADDED_SIZE});
  return WS_OK;
}

// The hints are known only after the code, so they first keep their place.
static ws_status_t write_hinted_code(writing_t *writing) {
  size_t position = size_so_far(writing);
  ws_write_rare_ifs(writing->editor, writing->output);
  WS_TRY(write_code(writing));
  ws_writer_t hints = {0};
  ws_write_rare_ifs(writing->editor, &hints);
  ws_status_t status = ws_writer_status(&hints);
  if (!status) overwrite(writing, position, ws_writer_bytes(&hints));
  ws_writer_release(&hints);
  return status;
}

static size_t uleb_size(uint64_t value) {
  size_t size = 1;
  for (; value >= 0x80; value >>= 7) size++;
  return size;
}

static ws_status_t write_section(writing_t *writing, ws_section_id_t id) {
  const ws_section_edit_t *edit = &writing->editor->sections[id];
  ws_bytes_t payload = ws_current_payload(writing->editor, id);
  if (payload.size == 0 && edit->added_count == 0) return WS_OK;
  if (id == WS_SECTION_CODE) return write_hinted_code(writing);

  uint64_t count = edit->added_count;
  if (payload.size > 0) {
    ws_reader_t reader = ws_reader_of(payload, 0, NULL);
    count += ws_read_u32(&reader);
    payload = ws_reader_rest(&reader);
  }
  ws_write_byte(writing->output, (uint8_t)id);
  ws_write_uleb(writing->output, uleb_size(count) + payload.size + edit->added.size);
  ws_write_uleb(writing->output, count);
  append(writing, payload);
  append(writing, ws_writer_bytes(&edit->added));
  return WS_OK;
}

// Creates the sections that are due before the next one that the module has. They come as early as
// they can, because a name section must follow all of them.
static ws_status_t write_missing_sections(writing_t *writing) {
  while (writing->next_in_order < WS_COUNT_OF(section_order)) {
    ws_section_id_t id = section_order[writing->next_in_order++];
    if (ws_module_section(writing->editor->module, id)) break;
    WS_TRY(write_section(writing, id));
  }
  return WS_OK;
}

static bool must_come_first(const ws_section_t *section) {
  return ws_bytes_are(section->name, "dylink.0") || ws_bytes_are(section->name, "dylink");
}

static ws_status_t write_sections(writing_t *writing) {
  const ws_module_t *module = writing->editor->module;
  size_t i = 0;
  if (module->sections.count > 0 && must_come_first(&module->sections.items[0])) {
    ws_write_own_custom_section(writing->editor, &module->sections.items[i++], writing->output);
  }
  WS_TRY(write_missing_sections(writing));
  for (; i < module->sections.count; i++) {
    const ws_section_t *section = &module->sections.items[i];
    if (section->id == WS_SECTION_CUSTOM) {
      ws_write_own_custom_section(writing->editor, section, writing->output);
    } else {
      WS_TRY(write_section(writing, section->id));
      WS_TRY(write_missing_sections(writing));
    }
  }
  ws_write_bytes(writing->output,
                 ws_writer_bytes(&writing->editor->sections[WS_SECTION_CUSTOM].added));
  return ws_writer_status(writing->output);
}

// Room that is never written costs nothing, so this is generous.
static ws_status_t reserve_output(const writing_t *writing) {
  enum { TYPICAL_PROBE_SIZE = 40 };
  const ws_editor_t *editor = writing->editor;
  const ws_module_t *module = editor->module;
  size_t size = 2 * module->bytes.size + TYPICAL_PROBE_SIZE * module->bodies.count;
  bool failed = editor->failed;
  for (size_t id = 0; id < WS_SECTION_ID_COUNT; id++) {
    size += editor->sections[id].added.size;
    failed |= editor->sections[id].added.failed || editor->sections[id].replacement.failed;
  }
  failed |= !writing->file && !ws_writer_reserve(writing->output, size);
  return failed ? ws_out_of_memory() : WS_OK;
}

ws_status_t ws_editor_write(ws_editor_t *editor, ws_body_writer_t *write_body, void *context,
                            ws_writer_t *output) {
  WS_TRY(ws_aside_finish(&editor->section_checker));
  ws_renumber_sections(editor);
  ws_add_storing_start(editor);
  WS_TRY(check_module_limits(editor));
  if (!editor->code_is_checked) WS_TRY(ws_skim_bodies(editor->module, NULL, NULL));
  WS_TRY(ws_hints_read(editor->module, &editor->hints));
  // Some tools read only one kind of hint.
  if (editor->hints.count) WS_RELEASE(&editor->rare_ifs);
  // Hints go before the code, and are known only after it.
  writing_t writing = {editor, write_body, context, output,
                       .file = editor->hints.count ? NULL : editor->file};
  WS_TRY(reserve_output(&writing));
  size_t start = output->size;
  ws_write_bytes(output, (ws_bytes_t){editor->module->bytes.data, WS_MODULE_HEADER_SIZE});
  ws_status_t status = write_sections(&writing);
  WS_TRY(ws_status_first(ws_aside_finish(&editor->checker), status));
  WS_TRY(ws_hints_insert(&editor->hints, editor, output));
  if (size_so_far(&writing) - start > WS_MODULE_SIZE_LIMIT) {
    return ws_error("the module would pass 4 GiB");
  }
  writing.file = editor->file;
  append(&writing, (ws_bytes_t){0});
  ws_announce_dropped_sections(editor);
  return WS_OK;
}

static ws_status_t copy_body(void *editor, uint32_t defined, ws_writer_t *code) {
  ws_editor_copy_code(editor, ws_editor_copy_locals(editor, defined, code), code);
  return WS_OK;
}

ws_status_t ws_editor_write_same_code(ws_editor_t *editor, ws_writer_t *output) {
  ws_editor_allow_threads(editor);
  return ws_editor_write(editor, copy_body, editor, output);
}
