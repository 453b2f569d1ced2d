#include "resolve/describer.h"

#include "resolve/excerpts.h"
#include "wasm/instruction.h"

// Strings and positions are known by their addresses, since symbols keep each one once.
struct ws_describer_t {
  bool without_sources;
  ws_excerpts_t excerpts;
  ws_key_set_t strings;
  ws_key_set_t positions;
  ws_key_set_t named;  // Module and function.
  ws_batch_t new_strings;
  ws_batch_t new_positions;
  ws_batch_t new_names;
  ws_writer_t rows;
  WS_VECTOR(const ws_position_t *) chain;
};

ws_status_t ws_describer_create(ws_remaps_t remaps, ws_roots_t *roots, ws_text_origins_t origins,
                                ws_describer_t **out_describer) {
  *out_describer = calloc(1, sizeof **out_describer);
  if (!*out_describer) return ws_out_of_memory();
  (*out_describer)->without_sources = origins == WS_TEXT_FROM_NOWHERE;
  (*out_describer)->excerpts.remaps = remaps;
  (*out_describer)->excerpts.roots = origins == WS_TEXT_FROM_DEBUG_DATA_OR_DISK ? roots : NULL;
  return WS_OK;
}

void ws_describer_destroy(ws_describer_t *describer) {
  if (!describer) return;
  ws_excerpts_release(&describer->excerpts);
  ws_key_set_release(&describer->strings);
  ws_key_set_release(&describer->positions);
  ws_key_set_release(&describer->named);
  ws_writer_release(&describer->new_strings.items);
  ws_writer_release(&describer->new_positions.items);
  ws_writer_release(&describer->new_names.items);
  ws_writer_release(&describer->rows);
  WS_RELEASE(&describer->chain);
  free(describer);
}

void ws_describe_module(const ws_subject_t *subject, ws_writer_t *chunks) {
  const ws_profile_module_t *module = &subject->module;
  size_t start = ws_chunk_begin(chunks, WS_CHUNK_MODULE);
  ws_write_uleb(chunks, subject->id);
  ws_write_fixed(chunks, module->hash, sizeof module->hash);
  ws_write_fixed(chunks, module->code_hash, sizeof module->code_hash);
  ws_write_uleb(chunks, module->code_offset);
  ws_write_uleb(chunks, module->imported_function_count);
  ws_write_uleb(chunks, module->defined_function_count);
  ws_chunk_write_text(chunks, module->name);
  ws_chunk_write_text(chunks, module->path);
  ws_chunk_end(chunks, start);
}

// NULL gives WS_NONE.
static ws_status_t add_string(ws_describer_t *describer, const char *text, uint32_t *out_id) {
  *out_id = WS_NONE;
  if (!text) return WS_OK;
  size_t known = describer->strings.count;
  WS_TRY(ws_key_set_add(&describer->strings, &text, sizeof text, out_id));
  if (*out_id < known) return WS_OK;
  ws_chunk_write_text(&describer->new_strings.items, text);
  describer->new_strings.count++;
  return WS_OK;
}

static ws_name_rank_t rank_name(const ws_name_t *name) {
  if (name->made_up) return WS_NAME_MADE_UP;
  return name->from_linkage ? WS_NAME_FROM_LINKAGE : WS_NAME_ORIGINAL;
}

static ws_status_t add_ranked_name(ws_describer_t *describer, ws_ranked_name_t name) {
  uint32_t text, raw;
  WS_TRY(add_string(describer, name.text, &text));
  WS_TRY(add_string(describer, name.raw, &raw));
  const uint32_t fields[] = {name.module, name.index, name.rank, text, raw};
  for (size_t i = 0; i < WS_COUNT_OF(fields); i++) {
    ws_write_uleb(&describer->new_names.items, fields[i]);
  }
  describer->new_names.count++;
  return WS_OK;
}

static ws_status_t add_name(ws_describer_t *describer, const ws_subject_t *subject,
                            uint32_t index) {
  const uint32_t key[] = {subject->id, index};
  size_t known = describer->named.count;
  uint32_t id;
  WS_TRY(ws_key_set_add(&describer->named, key, sizeof key, &id));
  if (id < known) return WS_OK;
  ws_name_t name;
  WS_TRY(ws_symbols_name(subject->described_by->symbols, index, &name));
  return add_ranked_name(
      describer, (ws_ranked_name_t){subject->id, index, rank_name(&name), name.text, name.raw});
}

// Code that does not decode is kept all the same: a listing of it will say what is wrong.
static ws_status_t add_callee_names(ws_describer_t *describer, const ws_subject_t *subject,
                                    ws_bytes_t code) {
  size_t function_count =
      (size_t)subject->module.imported_function_count + subject->module.defined_function_count;
  ws_reader_t reader = ws_reader_of(code, 0, NULL);
  ws_read_locals(&reader);
  for (ws_instruction_t instruction; ws_read_instruction(&reader, &instruction);) {
    if (ws_opcodes[instruction.opcode].immediate != WS_IMMEDIATE_FUNCTION) continue;
    if (instruction.index < function_count) WS_TRY(add_name(describer, subject, instruction.index));
  }
  return WS_OK;
}

static ws_status_t add_new_position(ws_describer_t *describer, const ws_subject_t *subject,
                                    const ws_position_t *position, uint32_t *inout_id) {
  uint32_t file, function;
  WS_TRY(add_string(describer, position->file, &file));
  WS_TRY(add_string(describer, position->function, &function));
  ws_writer_t *items = &describer->new_positions.items;
  ws_chunk_write_optional(items, file);
  ws_write_uleb(items, position->line);
  ws_chunk_write_optional(items, function);
  ws_chunk_write_optional(items, *inout_id);
  describer->new_positions.count++;
  WS_TRY(ws_key_set_add(&describer->positions, &position, sizeof position, inout_id));
  if (describer->without_sources || !position->file || position->line == 0) return WS_OK;
  const char *const module_paths[] = {subject->described_by->path, subject->module.path};
  ws_bytes_t text = ws_symbols_source_text(subject->described_by->symbols, position->file);
  return ws_excerpts_want(&describer->excerpts, position, file, text, module_paths,
                          subject->module.path ? 2 : 1);
}

// Adds what is new of an inline chain, from the outside in. NULL gives WS_NONE.
static ws_status_t add_position(ws_describer_t *describer, const ws_subject_t *subject,
                                const ws_position_t *position, uint32_t *out_id) {
  *out_id = WS_NONE;
  for (; position; position = position->inlined_at) {
    *out_id = ws_key_set_find(&describer->positions, &position, sizeof position);
    if (*out_id != WS_NONE) break;
    WS_TRY(WS_PUSH(&describer->chain, position));
  }
  while (describer->chain.count) {
    position = describer->chain.items[--describer->chain.count];
    WS_TRY(add_new_position(describer, subject, position, out_id));
  }
  return WS_OK;
}

// Rows count from the body's start, which makes them the same in every twin.
static ws_status_t encode_rows(ws_describer_t *describer, const ws_subject_t *subject,
                               const ws_function_t *function) {
  ws_line_table_t table = function->lines;
  uint32_t previous = function->code_offset;
  size_t end = previous + function->code.size;
  while (table.count && table.rows[table.count - 1].offset >= end) table.count--;
  while (table.count > 1 && table.rows[1].offset <= previous) table.rows++, table.count--;
  describer->rows.size = 0;
  ws_write_uleb(&describer->rows, table.count);
  for (size_t i = 0; i < table.count; i++) {
    uint32_t position;
    WS_TRY(add_position(describer, subject, table.rows[i].position, &position));
    uint32_t offset = table.rows[i].offset > previous ? table.rows[i].offset : previous;
    ws_write_uleb(&describer->rows, offset - previous);
    ws_chunk_write_optional(&describer->rows, position);
    previous = offset;
  }
  return ws_writer_status(&describer->rows);
}

static void write_batches(ws_describer_t *describer, ws_writer_t *chunks) {
  ws_chunk_write_batch(chunks, WS_CHUNK_STRINGS, &describer->new_strings);
  ws_chunk_write_batch(chunks, WS_CHUNK_POSITIONS, &describer->new_positions);
  ws_chunk_write_batch(chunks, WS_CHUNK_NAMES, &describer->new_names);
}

// `section_offset` is that of the code section in the module that `function` comes from.
static ws_status_t write_code(ws_describer_t *describer, const ws_subject_t *subject,
                              const ws_function_t *function, uint32_t section_offset,
                              ws_writer_t *chunks) {
  WS_TRY(encode_rows(describer, subject, function));
  write_batches(describer, chunks);
  ws_excerpts_write(&describer->excerpts, chunks);

  // The code comes last, so that a function which has it lacks nothing else.
  size_t start = ws_chunk_begin(chunks, WS_CHUNK_CODE);
  ws_write_uleb(chunks, subject->id);
  ws_write_uleb(chunks, function->index);
  ws_write_uleb(chunks, function->code_offset - section_offset);
  ws_write_sized(chunks, function->code);
  ws_write_bytes(chunks, ws_writer_bytes(&describer->rows));
  ws_chunk_end(chunks, start);
  return ws_writer_status(chunks);
}

ws_status_t ws_describe_function(ws_describer_t *describer, const ws_subject_t *subject,
                                 uint32_t index, ws_writer_t *chunks) {
  const ws_module_t *module = &subject->described_by->module;
  const ws_body_t *body = ws_module_body(module, index);
  if (!body) return ws_error("%s defines no function %u", subject->described_by->path, index);
  ws_function_t function = {
      .index = index, .code = ws_module_code(module, *body), .code_offset = body->offset};
  WS_TRY(add_name(describer, subject, index));
  WS_TRY(add_callee_names(describer, subject, function.code));
  WS_TRY(ws_symbols_lines(subject->described_by->symbols, index, &function.lines));
  return write_code(describer, subject, &function, module->code_offset, chunks);
}

ws_status_t ws_describe_dropped_list(ws_describer_t *describer, const ws_subject_t *subject,
                                     const ws_dropped_functions_t *dropped, ws_writer_t *chunks) {
  if (dropped->count == 0) return WS_OK;
  ws_writer_t *items = &describer->rows;
  items->size = 0;
  for (size_t i = 0; i < dropped->count; i++) {
    ws_line_table_t lines = dropped->items[i].lines;
    uint32_t id;
    WS_TRY(add_string(describer, dropped->items[i].raw_name, &id));
    ws_write_uleb(items, id);
    ws_write_uleb(items, lines.count);
    for (size_t row = 0; row < lines.count; row++) {
      WS_TRY(add_position(describer, subject, lines.rows[row].position, &id));
      ws_write_uleb(items, id);
    }
  }
  WS_TRY(ws_writer_status(items));
  write_batches(describer, chunks);
  ws_excerpts_write(&describer->excerpts, chunks);
  size_t start = ws_chunk_begin(chunks, WS_CHUNK_DROPPED);
  ws_write_uleb(chunks, subject->id);
  ws_write_uleb(chunks, dropped->count);
  ws_write_bytes(chunks, ws_writer_bytes(items));
  ws_chunk_end(chunks, start);
  return ws_writer_status(chunks);
}

ws_status_t ws_describe_dropped(ws_describer_t *describer, const ws_subject_t *subject,
                                ws_writer_t *chunks) {
  ws_dropped_functions_t dropped = {0};
  ws_status_t status = ws_symbols_dropped(subject->described_by->symbols, &dropped);
  if (!status) status = ws_describe_dropped_list(describer, subject, &dropped, chunks);
  WS_RELEASE(&dropped);
  return status;
}

ws_status_t ws_describe_names(ws_describer_t *describer, const ws_ranked_name_t *names,
                              size_t count, ws_writer_t *chunks) {
  for (size_t i = 0; i < count; i++) WS_TRY(add_ranked_name(describer, names[i]));
  write_batches(describer, chunks);
  return ws_writer_status(chunks);
}

ws_status_t ws_describe_code(ws_describer_t *describer, const ws_subject_t *subject,
                             const ws_function_t *function, ws_writer_t *chunks) {
  return write_code(describer, subject, function, subject->module.code_offset, chunks);
}

ws_status_t ws_describe_string(ws_describer_t *describer, const char *text, ws_writer_t *chunks,
                               uint32_t *out_id) {
  WS_TRY(add_string(describer, text, out_id));
  write_batches(describer, chunks);
  return ws_writer_status(chunks);
}
