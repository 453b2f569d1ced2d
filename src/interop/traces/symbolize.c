#include "interop/traces/symbolize.h"

#include <ctype.h>
#include <inttypes.h>

#include "interop/traces/mention.h"
#include "profile/same_code.h"
#include "wasm/instruction.h"

enum { STARTS = 1, STOPS = 2, PLACE_BITS = 2, PLACES_IN_BYTE = 4 };
enum { HELD_TRACE_LIMIT = 1024 * 1024 };

ws_status_t ws_symbolizer_add(ws_symbolizer_t *symbolizer, ws_binary_t *binary, ws_bytes_t label) {
  ws_given_file_t file = {binary, ws_v8_hashes_of(binary->module.bytes), symbolizer->modules.count};
  ws_status_t status = WS_PUSH(&symbolizer->files, file);
  if (status) ws_binary_destroy(binary);
  WS_TRY(status);
  WS_TRY(ws_locator_start((ws_remaps_t){0}, &symbolizer->locator));
  WS_TRY(ws_locator_add_module(symbolizer->locator, binary->path));
  size_t size = binary->module.bytes.size;
  for (size_t i = 0; i < symbolizer->modules.count; i++) {
    ws_labelled_module_t *module = &symbolizer->modules.items[i];
    if (module->label.size && label.size) continue;
    if (!ws_find_same_code((ws_binaries_t){&binary, 1}, module->binary)) continue;
    symbolizer->files.items[symbolizer->files.count - 1].module = i;
    if (label.size) module->label = label;
    if (size < module->binary->module.bytes.size) module->binary = binary;
    if (size > module->described_by->module.bytes.size) module->described_by = binary;
    return WS_OK;
  }
  WS_TRY(WS_PUSH(&symbolizer->modules, (ws_labelled_module_t){binary, binary, .label = label}));
  return WS_RESIZE(&symbolizer->modules.items[symbolizer->modules.count - 1].places,
                   size / PLACES_IN_BYTE + 1);
}

static unsigned place_at(const ws_labelled_module_t *module, uint32_t offset) {
  unsigned byte = module->places.items[offset / PLACES_IN_BYTE];
  return byte >> offset % PLACES_IN_BYTE * PLACE_BITS & (STARTS | STOPS);
}

static void mark(ws_labelled_module_t *module, uint32_t offset, unsigned place) {
  module->places.items[offset / PLACES_IN_BYTE] |=
      (uint8_t)(place << offset % PLACES_IN_BYTE * PLACE_BITS);
}

// Whether it calls or can trap. A loop can be interrupted.
static bool can_stop(ws_opcode_t opcode) {
  static const char *const words[] = {"div_",   "rem_",        ".trunc_f", "memory.",
                                      "table.", "as_non_null", "loop"};
  const ws_opcode_info_t *info = &ws_opcodes[opcode];
  for (size_t i = 0; i < WS_COUNT_OF(words); i++) {
    if (strstr(info->text, words[i])) return true;
  }
  return info->flow == WS_FLOW_CALLS || info->flow >= WS_FLOW_TAIL_CALLS ||
         info->natural_alignment || ((int)opcode >= WS_SPACE_GC && (int)opcode < WS_SPACE_MISC);
}

// Engines also blame the start of a body, for a stack overflow.
static unsigned find_place(ws_labelled_module_t *module, const ws_body_t *body, uint32_t offset) {
  if (offset < body->offset || offset - body->offset >= body->size) return 0;
  if (!place_at(module, body->offset)) {
    mark(module, body->offset, STARTS | STOPS);
    ws_bytes_t code = ws_module_code(&module->binary->module, *body);
    ws_reader_t reader = ws_reader_of(code, body->offset, NULL);
    ws_read_locals(&reader);
    for (ws_instruction_t found; ws_read_instruction(&reader, &found);) {
      mark(module, found.offset, can_stop(found.opcode) ? STARTS | STOPS : STARTS);
    }
  }
  return place_at(module, offset);
}

// An offset alone fits another build too often, so it has more to show.
static bool has_only_offset(const ws_mention_t *mention) {
  return mention->number == WS_NONE && mention->name.size == 0;
}

// Wasmtime demangles Rust's names, and keeps their hashes.
static bool has_name(const ws_labelled_module_t *module, uint32_t function, ws_bytes_t text) {
  ws_name_t name;
  ws_status_t status = ws_symbols_name(module->described_by->symbols, function, &name);
  bool is_known = !status;
  wasmscope_status_destroy(status);
  if (!is_known) return false;
  if (ws_bytes_are(text, name.raw) || ws_bytes_are(text, name.text)) return true;
  size_t size = strlen(name.text);
  return ws_bytes_start_with(text, ws_bytes_of(name.text)) &&
         ws_bytes_start_with((ws_bytes_t){text.data + size, text.size - size}, ws_bytes_of("::h"));
}

// WS_NONE unless the module has that function, with an instruction at the offset.
static uint32_t function_in(ws_labelled_module_t *labelled, const ws_mention_t *mention) {
  const ws_module_t *module = &labelled->binary->module;
  uint64_t index =
      mention->number + (uint64_t)(mention->skips_imports ? module->imported_function_count : 0);
  if (mention->number == WS_NONE) index = ws_module_function_at(module, mention->offset);
  const ws_body_t *body = index < WS_NONE ? ws_module_body(module, (uint32_t)index) : NULL;
  if (!body) return WS_NONE;
  if (mention->name.size && !has_name(labelled, (uint32_t)index, mention->name)) return WS_NONE;
  if (mention->offset == WS_NONE) return (uint32_t)index;
  bool is_confirmed = !has_only_offset(mention) || (mention->says_zero && index == 0);
  unsigned needed = is_confirmed ? STARTS : STOPS;
  return find_place(labelled, body, mention->offset) & needed ? (uint32_t)index : WS_NONE;
}

// Whether the label is one that engines give to any module. Firefox's ends in how it was compiled.
static bool is_anonymous(ws_bytes_t label) {
  return label.size == 0 || ws_bytes_are(label, "<unknown>") || ws_bytes_are(label, "wasm[0]") ||
         ws_bytes_are(label, "<anonymous>") || ws_bytes_are(label, "<module>") ||
         ws_bytes_start_with(label, ws_bytes_of("WebAssembly."));
}

static ws_bytes_t without_ending(ws_bytes_t text, const char *ending) {
  size_t size = strlen(ending);
  if (text.size >= size && memcmp(text.data + text.size - size, ending, size) == 0) {
    text.size -= size;
  }
  return text;
}

static ws_bytes_t stem_of(ws_bytes_t name) {
  static const char *const endings[] = {".gz", ".br", ".wasm", ".aot"};
  for (size_t i = 0; i < WS_COUNT_OF(endings); i++) name = without_ending(name, endings[i]);
  return name;
}

static bool is_name_of_any(const ws_symbolizer_t *symbolizer, ws_bytes_t stem) {
  for (size_t i = 0; i < symbolizer->files.count; i++) {
    const ws_given_file_t *file = &symbolizer->files.items[i];
    if (!symbolizer->modules.items[file->module].label.size &&
        ws_bytes_equal(stem, stem_of(ws_bytes_of(file->binary->name)))) {
      return true;
    }
  }
  return false;
}

// app.wasm fits app.debug.wasm, unless a file has the very name. app.core2.wasm does not fit
// app.core.wasm.
static bool fits_name(const ws_symbolizer_t *symbolizer, ws_bytes_t label, ws_bytes_t name) {
  label = stem_of(label);
  name = stem_of(name);
  return label.size > 0 && ws_bytes_start_with(name, label) &&
         (name.size == label.size ||
          (name.data[label.size] == '.' && !is_name_of_any(symbolizer, label)));
}

// The file of this module that the mention's label names, or NULL. The text has that file's
// offsets.
static const ws_binary_t *find_called(const ws_symbolizer_t *symbolizer, size_t id,
                                      const ws_mention_t *mention) {
  const ws_labelled_module_t *module = &symbolizer->modules.items[id];
  bool is_called = module->label.size && ws_bytes_equal(module->label, mention->label);
  for (size_t i = 0; i < symbolizer->files.count; i++) {
    const ws_given_file_t *file = &symbolizer->files.items[i];
    if (file->module != id) continue;
    if (mention->has_v8_hash) {
      if (ws_v8_hashes_have(file->v8_hashes, mention->v8_hash) &&
          (is_called || !module->label.size))
        return file->binary;
    } else if (!module->label.size && !mention->is_tentative) {
      is_called |= fits_name(symbolizer, mention->label, ws_bytes_of(file->binary->name)) ||
                   fits_name(symbolizer, mention->label, ws_module_name(&file->binary->module));
    }
  }
  return is_called ? module->binary : NULL;
}

static bool fits_block(const ws_module_t *module, const ws_map_block_t *block) {
  return block->function_count == 0 || (block->first_function == module->imported_function_count &&
                                        block->function_count == module->bodies.count);
}

// `ran` may be NULL.
static ws_mention_t move_offset(ws_mention_t mention, const ws_labelled_module_t *module,
                                const ws_binary_t *ran) {
  if (ran && mention.offset != WS_NONE) {
    mention.offset += module->binary->module.code_offset - ran->module.code_offset;
  }
  return mention;
}

// NULL unless just one module can be meant. Moves the offset to that module's `binary`.
static ws_labelled_module_t *choose_module(ws_symbolizer_t *symbolizer,
                                           ws_mention_t *inout_mention) {
  const ws_mention_t mention = *inout_mention;
  bool any_is_called = false;
  for (size_t i = 0; i < symbolizer->modules.count; i++) {
    any_is_called |= find_called(symbolizer, i, &mention) != NULL;
  }
  if (!any_is_called && mention.is_tentative) return NULL;
  if (!any_is_called && !is_anonymous(mention.label) && symbolizer->foreign_label.size == 0) {
    ws_write_bytes(&symbolizer->foreign_label, mention.label);
  }
  ws_labelled_module_t *chosen = NULL;
  size_t count = 0;
  for (size_t i = 0; i < symbolizer->modules.count; i++) {
    ws_labelled_module_t *module = &symbolizer->modules.items[i];
    const ws_binary_t *ran = find_called(symbolizer, i, &mention);
    bool may_be_meant = module->label.size ? mention.label.size == 0 : is_anonymous(mention.label);
    if (any_is_called ? !ran : !may_be_meant) continue;
    if (!fits_block(&module->binary->module, &symbolizer->block)) continue;
    if (module->is_contradicted && has_only_offset(&mention)) continue;
    ws_mention_t moved = move_offset(mention, module, ran);
    if (function_in(module, &moved) == WS_NONE) continue;
    *inout_mention = moved;
    chosen = module;
    count++;
  }
  *(symbolizer->block.function_count ? &symbolizer->foreign_in_map : &symbolizer->foreign) +=
      count == 0;
  symbolizer->ambiguous += count > 1;
  return count == 1 ? chosen : NULL;
}

// A folded stack ends in a space and a count, and has semicolons between its frames.
static bool is_folded_stack(ws_bytes_t line) {
  size_t end = line.size;
  while (end > 0 && isspace(line.data[end - 1])) end--;
  size_t start = end;
  while (start > 0 && (isdigit(line.data[start - 1]) || line.data[start - 1] == '.')) start--;
  return start > 0 && start < end && line.data[start - 1] == ' ';
}

static bool has_any_line(const ws_position_t *position) {
  while (position && !ws_has_line(position)) position = position->inlined_at;
  return position != NULL;
}

static ws_status_t write_chain(ws_writer_t *output, ws_locator_t *locator, const char *module_path,
                               const char *name, const ws_position_t *position) {
  for (; position; position = position->inlined_at) {
    ws_write_printable(output, ws_source_name(position, name));
    if (ws_has_line(position)) {
      const char *file = position->file;
      WS_TRY(ws_anchor_path(locator, module_path, &file));
      WS_TRY(ws_locate(locator, file, &file));
      ws_write_format(output, " (");
      ws_write_printable(output, file);
      ws_write_format(output, ":%u)", position->line);
    }
    if (position->inlined_at) ws_write_format(output, ", inlined in ");
  }
  return WS_OK;
}

// Gives how far the line has been replaced.
static ws_status_t replace(ws_symbolizer_t *symbolizer, ws_mention_t *mention, ws_writer_t *output,
                           size_t *out_end) {
  *out_end = mention->start;
  uint32_t stated_offset = mention->offset;
  ws_labelled_module_t *module = choose_module(symbolizer, mention);
  if (!module) return WS_OK;
  uint32_t function = function_in(module, mention);
  ws_binary_t *binary = module->described_by;
  uint32_t shift = binary->module.code_offset - module->binary->module.code_offset;
  ws_name_t name;
  ws_line_table_t lines = {0};
  WS_TRY(ws_symbols_name(binary->symbols, function, &name));
  if (mention->offset != WS_NONE) WS_TRY(ws_symbols_lines(binary->symbols, function, &lines));
  const ws_position_t *position = ws_line_table_find(lines, mention->offset + shift);
  bool has_line = has_any_line(position);
  if (!has_line && mention->name.size) return WS_OK;
  if (mention->follows_label && (has_line || !name.made_up)) ws_write_byte(output, ':');
  if (has_line) {
    WS_TRY(write_chain(output, symbolizer->locator, binary->path, name.text, position));
    *out_end = mention->end_with_offset;
  } else if (!name.made_up) {
    ws_write_printable(output, name.text);
    if (mention->follows_label) ws_write_format(output, ":0x%x", stated_offset);
    *out_end = mention->end;
  }
  *(*out_end == mention->start ? &symbolizer->nameless : &symbolizer->named) += 1;
  return WS_OK;
}

static ws_status_t rewrite(ws_symbolizer_t *symbolizer, ws_bytes_t line, ws_writer_t *output) {
  bool is_folded = is_folded_stack(line);
  size_t copied = 0;
  ws_mention_t mention = {0};
  while (ws_find_mention(line, mention.end_with_offset, &mention)) {
    ws_write_bytes(output, (ws_bytes_t){line.data + copied, mention.start - copied});
    size_t first = output->size;
    WS_TRY(replace(symbolizer, &mention, output, &copied));
    for (size_t i = first; is_folded && i < output->size; i++) {
      if (output->data[i] == ';') output->data[i] = ',';
    }
  }
  ws_write_bytes(output, (ws_bytes_t){line.data + copied, line.size - copied});
  return ws_status_first(ws_writer_status(output), ws_writer_status(&symbolizer->foreign_label));
}

ws_status_t ws_symbolizer_flush(ws_symbolizer_t *symbolizer, ws_writer_t *output) {
  ws_map_block_t *block = &symbolizer->block;
  WS_TRY(ws_writer_status(&block->lines));
  for (size_t start = 0, end = 0; start < block->lines.size; start = end) {
    const uint8_t *line = block->lines.data + start;
    const uint8_t *line_end = memchr(line, '\n', block->lines.size - start);
    end = line_end ? (size_t)(line_end + 1 - block->lines.data) : block->lines.size;
    WS_TRY(rewrite(symbolizer, (ws_bytes_t){line, end - start}, output));
  }
  block->lines.size = 0;
  block->function_count = 0;
  return WS_OK;
}

static bool continues(const ws_map_block_t *block, const ws_mention_t *mention) {
  ws_mention_t first;
  return block->function_count > 0 &&
         mention->number == block->first_function + block->function_count &&
         ws_read_wasmtime_map_line(ws_writer_bytes(&block->lines), &first) &&
         ws_bytes_equal(first.label, mention->label);
}

// Gives whether the line has a frame of a given module that is known only by its offset.
static bool check_offsets(ws_symbolizer_t *symbolizer, ws_bytes_t line) {
  bool has_any = false;
  for (ws_mention_t mention = {0}; ws_find_mention(line, mention.end_with_offset, &mention);) {
    for (size_t i = 0; has_only_offset(&mention) && i < symbolizer->modules.count; i++) {
      ws_labelled_module_t *module = &symbolizer->modules.items[i];
      const ws_binary_t *ran = find_called(symbolizer, i, &mention);
      if (!ran) continue;
      has_any = true;
      ws_mention_t moved = move_offset(mention, module, ran);
      module->is_contradicted |= !mention.has_v8_hash && function_in(module, &moved) == WS_NONE;
    }
  }
  return has_any;
}

ws_status_t ws_symbolize_line(ws_symbolizer_t *symbolizer, ws_bytes_t line, ws_writer_t *output) {
  ws_map_block_t *block = &symbolizer->block;
  ws_mention_t mention = {0};
  bool is_mapped = ws_read_wasmtime_map_line(line, &mention);
  bool is_in_trace = !is_mapped && check_offsets(symbolizer, line);
  bool goes_on =
      is_mapped ? continues(block, &mention)
                : is_in_trace && block->function_count == 0 && block->lines.size < HELD_TRACE_LIMIT;
  if (!goes_on) WS_TRY(ws_symbolizer_flush(symbolizer, output));
  if (!is_mapped && !is_in_trace) return rewrite(symbolizer, line, output);
  if (is_mapped && block->function_count++ == 0) block->first_function = mention.number;
  ws_write_bytes(&block->lines, line);
  return ws_writer_status(&block->lines);
}

static void notice_left(const ws_symbolizer_t *symbolizer, uint64_t count, const char *reason) {
  if (count == 0) return;
  ws_notice(symbolizer->notices, "left %" PRIu64 " frame%s unchanged: %s", count,
            count == 1 ? "" : "s", reason);
}

void ws_symbolizer_conclude(const ws_symbolizer_t *symbolizer) {
  notice_left(symbolizer, symbolizer->nameless,
              "the module has no name there; pass the unstripped module too");
  notice_left(symbolizer, symbolizer->ambiguous,
              "several modules fit; pass just one, or say which with --module LABEL=FILE");
  notice_left(symbolizer, symbolizer->foreign,
              "no module fits. If the one that ran was stripped, pass it too, because stripping "
              "can move the code and changes V8's hash; "
              "if the text has another name for it, use --module LABEL=FILE");
  if (symbolizer->foreign_label.size) {
    ws_notice(symbolizer->notices, "no --module is the one that the text calls '%.*s'",
              WS_BYTES_ARGUMENTS(ws_writer_bytes(&symbolizer->foreign_label)));
  }
  notice_left(symbolizer, symbolizer->foreign_in_map,
              "no module defines just the functions that Wasmtime's map lists together there; "
              "pass the whole map, and each module that ran");
  uint64_t left = symbolizer->nameless + symbolizer->ambiguous + symbolizer->foreign +
                  symbolizer->foreign_in_map;
  if (symbolizer->named + left == 0) {
    ws_notice(symbolizer->notices,
              "found no numbered wasm function and no offset in one: the text has none, has names "
              "already, or is not "
              "ASCII or UTF-8");
  }
}

void ws_symbolizer_release(ws_symbolizer_t *symbolizer) {
  for (size_t i = 0; i < symbolizer->modules.count; i++)
    WS_RELEASE(&symbolizer->modules.items[i].places);
  for (size_t i = 0; i < symbolizer->files.count; i++)
    ws_binary_destroy(symbolizer->files.items[i].binary);
  WS_RELEASE(&symbolizer->files);
  ws_locator_destroy(symbolizer->locator);
  WS_RELEASE(&symbolizer->modules);
  ws_writer_release(&symbolizer->foreign_label);
  ws_writer_release(&symbolizer->block.lines);
}
