#include "resolve/description.h"

#include "resolve/text_fit.h"
#include "wasm/instruction.h"

enum { CONTEXT_LINES = 3 };

// A file is read once and kept, so that all its lines come from one version.
typedef struct ws_excerpted_file_t {
  uint64_t hash;
  ws_source_file_t source;
  const char *stated;  // Its name in the debug data, if it is from disk.
  ws_text_fit_t fit;
  WS_VECTOR(bool) is_taken;  // By line.
} file_t;

// What one binary's symbols have given so far.
typedef struct ws_seen_positions_t {
  WS_VECTOR(const ws_position_t *) anchored;  // By the id of the stated position.
  ws_key_set_t stated_files;
  WS_VECTOR(const char *) anchored_files;
} seen_t;

// Later units know more of a header, so lines that were given may have to be taken back.
static ws_status_t check_text(ws_description_t *description, const char *path,
                              const ws_described_module_t *module, file_t *file) {
  if (!file->stated || !file->source.contents.size || file->fit.verdict != WS_TEXT_PLAUSIBLE)
    return WS_OK;
  const ws_file_clues_t *clues;
  WS_TRY(ws_symbols_clues(module->binary->symbols, description->index, file->stated, &clues));
  WS_TRY(ws_check_text(&file->source, path, clues, &file->fit));
  if (file->fit.verdict != WS_TEXT_CONTRADICTED) return WS_OK;
  return WS_PUSH(&description->lines, (ws_source_line_t){path, file->hash, 0, ""});
}

static ws_status_t note_doubt(ws_description_t *description, const char *path, const char *located,
                              const file_t *file) {
  if (file->fit.verdict != WS_TEXT_PLAUSIBLE) return WS_OK;
  bool is_guessed = file->source.contents.size && ws_is_guessed(description->locator, located);
  bool *has_noted = is_guessed ? &description->has_noted_guess : &description->has_noted_age;
  if (!(is_guessed || file->source.is_newer_than_module) || *has_noted) return WS_OK;
  *has_noted = true;
  ws_arena_t *text = &description->text;
  const char *note = is_guessed ? ws_arena_format(text, WS_GUESSED_SOURCE_FORMAT, located, path)
                                : ws_arena_format(text, WS_NEWER_SOURCE_FORMAT ".", path);
  if (note && description->note) note = ws_arena_format(text, "%s %s", description->note, note);
  description->note = note;
  return note ? WS_OK : ws_out_of_memory();
}

static ws_status_t read_from_disk(ws_description_t *description, const char *path,
                                  const ws_described_module_t *module, file_t *file) {
  WS_TRY(ws_locator_add_module(description->locator, module->binary->path));
  WS_TRY(ws_locator_add_module(description->locator, module->module.path));
  const char *located;
  WS_TRY(ws_locate(description->locator, path, &located));
  WS_TRY(ws_source_file_read(description->roots, located, module->binary->path,
                             &description->bytes_read, &file->source));
  file->hash = ws_hash(file->source.contents.data, file->source.contents.size);
  WS_TRY(check_text(description, path, module, file));
  return note_doubt(description, path, located, file);
}

// Adds a position's line and its context. `text` is its file as the debug data holds it under the
// name `stated`; if that is empty, the file is looked for on disk.
static ws_status_t add_excerpt(ws_description_t *description, const ws_position_t *position,
                               const char *stated, ws_bytes_t text,
                               const ws_described_module_t *module) {
  uint32_t id;
  WS_TRY(ws_key_set_add(&description->file_keys, &position->file, sizeof position->file, &id));
  WS_TRY(WS_RESIZE(&description->files, description->file_keys.count));
  file_t *file = &description->files.items[id];
  if (file->is_taken.count) {
    WS_TRY(check_text(description, position->file, module, file));
  } else if (text.size) {
    WS_TRY(ws_source_file_of(position->file, text, &file->source));
    file->hash = ws_hash(file->source.contents.data, file->source.contents.size);
  } else {
    file->stated = stated;
    WS_TRY(read_from_disk(description, position->file, module, file));
  }
  if (file->is_taken.count == 0)
    WS_TRY(WS_RESIZE(&file->is_taken, file->source.line_starts.count + 1));
  if (file->fit.verdict == WS_TEXT_CONTRADICTED) return WS_OK;
  uint32_t first = position->line > CONTEXT_LINES ? position->line - CONTEXT_LINES : 1;
  size_t last = (size_t)position->line + CONTEXT_LINES;
  for (uint32_t number = first; number <= last && number < file->is_taken.count; number++) {
    if (file->is_taken.items[number]) continue;
    file->is_taken.items[number] = true;
    ws_source_line_t line = {position->file, file->hash, number, NULL};
    WS_TRY(ws_source_file_line(&file->source, number, &description->text, &line.text));
    WS_TRY(WS_PUSH(&description->lines, line));
  }
  return WS_OK;
}

static int compare_lines(const void *first, const void *second) {
  const ws_source_line_t *a = first, *b = second;
  return a->file == b->file ? WS_COMPARE(a->line, b->line) : strcmp(a->file, b->file);
}

static void clear(ws_description_t *description) {
  ws_arena_release(&description->text);
  description->note = NULL;
  description->lines.count = description->names.count = description->dropped.count = 0;
  description->function = (ws_function_t){0};
  description->index = WS_NONE;
}

void ws_description_release(ws_description_t *description) {
  for (size_t i = 0; i < description->files.count; i++) {
    ws_source_file_release(&description->files.items[i].source);
    WS_RELEASE(&description->files.items[i].is_taken);
  }
  ws_key_set_release(&description->file_keys);
  WS_RELEASE(&description->files);
  WS_RELEASE(&description->lines);
  ws_arena_release(&description->text);
  WS_RELEASE(&description->names);
  WS_RELEASE(&description->dropped);
  ws_key_set_release(&description->seen_names);
  for (size_t i = 0; i < description->seen.count; i++) {
    WS_RELEASE(&description->seen.items[i].anchored);
    ws_key_set_release(&description->seen.items[i].stated_files);
    WS_RELEASE(&description->seen.items[i].anchored_files);
  }
  WS_RELEASE(&description->seen);
  ws_key_set_release(&description->binaries);
  WS_RELEASE(&description->rows);
}

static ws_status_t add_name(ws_description_t *description, const ws_described_module_t *module,
                            uint32_t index) {
  const uint32_t key[] = {module->id, index};
  size_t known = description->seen_names.count;
  uint32_t id;
  WS_TRY(ws_key_set_add(&description->seen_names, key, sizeof key, &id));
  if (id < known) return WS_OK;
  ws_name_t name;
  WS_TRY(ws_symbols_name(module->binary->symbols, index, &name));
  ws_name_rank_t rank = name.from_linkage ? WS_NAME_FROM_LINKAGE : WS_NAME_ORIGINAL;
  return WS_PUSH(&description->names,
                 (ws_function_name_t){module->id, index, name.made_up ? WS_NAME_MADE_UP : rank,
                                      name.text, name.raw});
}

// Code that does not decode is kept all the same: a listing of it will say what is wrong.
static ws_status_t add_callee_names(ws_description_t *description,
                                    const ws_described_module_t *module) {
  size_t function_count = module->binary->module.function_types.count;
  ws_reader_t reader = ws_reader_of(description->function.code, 0, NULL);
  ws_read_locals(&reader);
  for (ws_instruction_t instruction; ws_read_instruction(&reader, &instruction);) {
    if (ws_opcodes[instruction.opcode].immediate != WS_IMMEDIATE_FUNCTION) continue;
    if (instruction.index < function_count)
      WS_TRY(add_name(description, module, instruction.index));
  }
  return WS_OK;
}

// Instead of the callees: the other defined functions get their names in turn.
static ws_status_t add_import_names(ws_description_t *description,
                                    const ws_described_module_t *module) {
  const uint32_t key[] = {module->id, WS_NONE};
  size_t known = description->seen_names.count;
  uint32_t id;
  WS_TRY(ws_key_set_add(&description->seen_names, key, sizeof key, &id));
  for (uint32_t i = 0; id == known && i < module->binary->module.imported_function_count; i++) {
    WS_TRY(add_name(description, module, i));
  }
  return WS_OK;
}

static ws_status_t anchor_file(ws_description_t *description, const ws_described_module_t *module,
                               seen_t *seen, const char **inout_file) {
  uint32_t id;
  WS_TRY(ws_key_set_add(&seen->stated_files, inout_file, sizeof *inout_file, &id));
  if (id == seen->anchored_files.count) {
    WS_TRY(ws_anchor_path(description->locator, module->binary->path, inout_file));
    return WS_PUSH(&seen->anchored_files, *inout_file);
  }
  *inout_file = seen->anchored_files.items[id];
  return WS_OK;
}

// Gives it a file that cannot be taken for another module's, and adds its text.
static ws_status_t add_position(ws_description_t *description, const ws_described_module_t *module,
                                seen_t *seen, const ws_position_t **inout_position) {
  const ws_position_t *stated = *inout_position, *anchored = stated;
  if (!stated) return WS_OK;
  if (stated->id >= seen->anchored.count) WS_TRY(WS_RESIZE(&seen->anchored, stated->id + 1));
  if (!seen->anchored.items[stated->id]) {
    ws_symbols_t *symbols = module->binary->symbols;
    ws_position_t position = *stated;
    WS_TRY(add_position(description, module, seen, &position.inlined_at));
    WS_TRY(anchor_file(description, module, seen, &position.file));
    if (position.file != stated->file || position.inlined_at != stated->inlined_at)
      WS_TRY(ws_symbols_add_position(symbols, position, &anchored));
    if (ws_has_line(anchored) && !description->without_sources) {
      ws_bytes_t text = ws_symbols_source_text(symbols, stated->file);
      if (text.size || description->roots)
        WS_TRY(add_excerpt(description, anchored, stated->file, text, module));
    }
    seen->anchored.items[stated->id] = anchored;
  }
  *inout_position = seen->anchored.items[stated->id];
  return WS_OK;
}

static ws_status_t add_positions(ws_description_t *description, const ws_described_module_t *module,
                                 ws_line_row_t *rows, size_t count) {
  uint32_t id;
  WS_TRY(ws_key_set_add(&description->binaries, &module->binary, sizeof(ws_binary_t *), &id));
  WS_TRY(WS_RESIZE(&description->seen, description->binaries.count));
  for (size_t i = 0; i < count; i++) {
    WS_TRY(add_position(description, module, &description->seen.items[id], &rows[i].position));
  }
  return WS_OK;
}

// Keeps the rows within the body, and moves them to where the profiled module has it.
static ws_status_t set_rows(ws_description_t *description, ws_line_table_t table, ws_body_t body) {
  while (table.count && table.rows[table.count - 1].offset >= body.offset + body.size)
    table.count--;
  while (table.count > 1 && table.rows[1].offset <= body.offset) table.rows++, table.count--;
  WS_TRY(WS_RESERVE(&description->rows, table.count));
  for (size_t i = 0; i < table.count; i++) {
    uint32_t within = table.rows[i].offset > body.offset ? table.rows[i].offset - body.offset : 0;
    description->rows.items[i] = table.rows[i];
    description->rows.items[i].offset = description->function.code_offset + within;
  }
  description->function.lines = (ws_line_table_t){description->rows.items, table.count};
  return WS_OK;
}

ws_status_t ws_describe_function(ws_description_t *description, const ws_described_module_t *module,
                                 uint32_t index, bool is_one_of_all) {
  clear(description);
  description->index = index;
  const ws_module_t *file = &module->binary->module;
  const ws_body_t *body = ws_module_body(file, index);
  if (!body) return ws_error("%s defines no function %u", module->binary->path, index);
  uint64_t offset = (uint64_t)module->module.code_offset + body->offset - file->code_offset;
  if (offset + body->size > WS_MODULE_SIZE_LIMIT) return ws_error("a place is out of range");
  description->function = (ws_function_t){.module = module->id,
                                          .index = index,
                                          .isa = WS_ISA_WASM,
                                          .code = ws_module_code(file, *body),
                                          .code_offset = (uint32_t)offset};
  WS_TRY(add_name(description, module, index));
  WS_TRY(is_one_of_all ? add_import_names(description, module)
                       : add_callee_names(description, module));
  ws_line_table_t lines;
  WS_TRY(ws_symbols_lines(module->binary->symbols, index, &lines));
  WS_TRY(set_rows(description, lines, *body));
  WS_TRY(add_positions(description, module, description->rows.items,
                       description->function.lines.count));
  WS_SORT(&description->lines, compare_lines);
  return WS_OK;
}

ws_status_t ws_describe_dropped(ws_description_t *description,
                                const ws_described_module_t *module) {
  clear(description);
  WS_TRY(ws_symbols_dropped(module->binary->symbols, &description->dropped));
  for (size_t i = 0; i < description->dropped.count; i++) {
    ws_line_table_t *lines = &description->dropped.items[i].lines;
    ws_line_row_t *rows =
        ws_arena_copy(&description->text, lines->rows, lines->count * sizeof *rows);
    if (!rows) return ws_out_of_memory();
    lines->rows = rows;
    WS_TRY(add_positions(description, module, rows, lines->count));
  }
  WS_SORT(&description->lines, compare_lines);
  return WS_OK;
}
