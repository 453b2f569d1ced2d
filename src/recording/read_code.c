// The chunks that describe modules and functions. What is described twice keeps the better of each.
#include "recording/reader.h"
#include "symbols/paths.h"

// A few bytes can refer to a long name, which views then copy. So all references together may stand
// for an allowance, and so much more for each byte.
enum { NAME_ALLOWANCE = 64 << 20, REPEAT_LIMIT = 64 };

// The kinds that version 1 had for the foreign functions of two tools.
enum { STORED_PULLEY = 4, STORED_V8 = 5 };

ws_status_t ws_read_module_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_read_next_number(reader, file->part.modules.count);
  ws_profile_module_t module = {0};
  module.hash = ws_read_fixed(reader, sizeof module.hash);
  module.code_hash = ws_read_fixed(reader, sizeof module.code_hash);
  module.code_offset = ws_read_u32(reader);
  uint32_t imported = module.imported_function_count = ws_read_u32(reader);
  module.defined_function_count = ws_read_step(reader, imported, WS_NONE) - imported;
  ws_bytes_t name = ws_read_sized(reader);
  if (name.size > WS_PATH_LIMIT) name.size = WS_PATH_LIMIT;  // Views repeat it for each function.
  WS_TRY(ws_strings_intern(&file->profile->positions.strings, name, &module.name));
  WS_TRY(ws_read_optional_text(file, reader, &module.path));
  if (module.path && strlen(module.path) > WS_PATH_LIMIT) module.path = NULL;
  uint32_t id;
  WS_TRY(ws_recording_add_module(file->recording, module, &id));
  return WS_PUSH(&file->part.modules, id);
}

// Reads a module and the index of a function that it defines, and gives the profile's function.
static ws_status_t read_guest_function(ws_file_reader_t *file, ws_reader_t *reader,
                                       uint32_t *out_id) {
  ws_function_t function = {.kind = WS_FUNCTION_GUEST, .module = ws_read_module_id(file, reader)};
  size_t offset = ws_reader_offset(reader);
  function.index = ws_read_u32(reader);
  WS_TRY(ws_reader_status(reader));
  const ws_profile_module_t *module = &file->profile->modules.items[function.module];
  if (function.index < module->imported_function_count ||
      function.index - module->imported_function_count >= module->defined_function_count) {
    ws_reader_fail_at(reader, offset, "a function that the module does not define");
  }
  WS_TRY(ws_reader_status(reader));
  return ws_profile_add_function(file->profile, function, out_id);
}

// Code of an unknown instruction set keeps only its label.
static ws_status_t read_body(ws_file_reader_t *file, ws_reader_t *reader,
                             ws_stored_function_t *function) {
  ws_native_code_t body = {.isa = ws_read_u32(reader)};
  body.bytes = ws_read_sized(reader);
  body.row_count = ws_read_count(reader, 2);
  WS_TRY(WS_RESERVE(&file->addresses, body.row_count));
  body.rows = file->addresses.items;
  for (uint32_t i = 0, offset = 0; i < body.row_count; i++) {
    offset = ws_read_step(reader, offset, WS_NONE);
    file->addresses.items[i] = (ws_address_row_t){offset, ws_read_optional(reader)};
  }
  // wasmscope 0.1 wrote no label.
  if (ws_reader_remaining(reader)) WS_TRY(ws_read_optional_text(file, reader, &body.label));
  if (body.isa < WS_ISA_X86_64 || body.isa > WS_ISA_PULLEY_52) {
    if (!body.label) return WS_OK;
    body = (ws_native_code_t){.label = body.label};
  }
  return ws_profile_add_body(file->profile, function->id, body, &function->body);
}

// A kind that is newer than this reader still has a name.
static ws_status_t read_named_function(ws_file_reader_t *file, ws_reader_t *reader, uint32_t kind,
                                       uint32_t *out_id) {
  ws_function_t function = {.kind = kind < WS_FUNCTION_MARKER ? kind : WS_FUNCTION_MARKER};
  WS_TRY(ws_read_text(file, reader, &function.name));
  if (kind == STORED_PULLEY) function.origin = "pulley";
  if (kind == STORED_V8) function.origin = WS_WASM_ORIGIN;
  if (kind == WS_FUNCTION_FOREIGN) WS_TRY(ws_read_text(file, reader, &function.origin));
  if (function.origin) function.kind = WS_FUNCTION_FOREIGN;
  return ws_profile_add_function(file->profile, function, out_id);
}

ws_status_t ws_read_function_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_read_next_number(reader, file->part.functions.count);
  uint32_t kind = ws_read_u32(reader);
  ws_stored_function_t stored = {.body = WS_NONE};
  WS_TRY(kind == WS_FUNCTION_GUEST ? read_guest_function(file, reader, &stored.id)
                                   : read_named_function(file, reader, kind, &stored.id));
  if (kind == WS_FUNCTION_GUEST || kind == WS_FUNCTION_FOREIGN || kind == STORED_PULLEY) {
    WS_TRY(read_body(file, reader, &stored));
  }
  return WS_PUSH(&file->part.functions, stored);
}

ws_status_t ws_read_strings_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_read_next_number(reader, file->part.strings.count);
  for (uint32_t count = ws_read_count(reader, 1); count > 0 && !reader->error; count--) {
    ws_stored_string_t string = {0};
    WS_TRY(ws_read_text(file, reader, &string.text));
    WS_TRY(WS_PUSH(&file->part.strings, string));
  }
  return WS_OK;
}

// An id below `count`, or WS_NONE.
static uint32_t read_optional_id(ws_reader_t *reader, size_t count) {
  uint32_t id_plus_one = ws_read_id(reader, count + 1);
  return reader->error || id_plus_one == 0 ? WS_NONE : id_plus_one - 1;
}

static const char *string_at(const ws_file_reader_t *file, uint32_t id) {
  return id == WS_NONE ? NULL : file->part.strings.items[id].text;
}

static const ws_position_t *position_at(const ws_file_reader_t *file, uint32_t id) {
  return id == WS_NONE ? NULL : file->part.positions.items[id];
}

static ws_status_t path_at(ws_file_reader_t *file, uint32_t id, const char **out_path) {
  *out_path = NULL;
  if (id == WS_NONE) return WS_OK;
  ws_stored_string_t *string = &file->part.strings.items[id];
  if (!string->remapped) {
    string->remapped = string->text;
    WS_TRY(ws_recording_keep_path(file->recording, &string->remapped));
  }
  *out_path = string->remapped;
  return WS_OK;
}

ws_status_t ws_read_positions_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_part_t *part = &file->part;
  ws_read_next_number(reader, part->positions.count);
  for (uint32_t count = ws_read_count(reader, 4); count > 0 && !reader->error; count--) {
    ws_position_t position = {0};
    WS_TRY(path_at(file, read_optional_id(reader, part->strings.count), &position.file));
    position.line = ws_read_u32(reader);
    position.function = string_at(file, read_optional_id(reader, part->strings.count));
    uint32_t call = read_optional_id(reader, part->positions.count);
    position.inlined_at = position_at(file, call);
    uint16_t length = call == WS_NONE ? 1 : part->chain_lengths.items[call] + 1;
    if (length > WS_CHAIN_LIMIT) ws_reader_fail(reader, "inlining deeper than the limit of 1024");
    const ws_position_t *kept;
    WS_TRY(ws_positions_intern(&file->profile->positions, position, &kept));
    WS_TRY(WS_PUSH(&part->chain_lengths, length));
    WS_TRY(WS_PUSH(&part->positions, kept));
  }
  return WS_OK;
}

static void count_name(ws_file_reader_t *file, ws_reader_t *reader, const char *text,
                       const char *raw) {
  file->name_bytes += strlen(text) + strlen(raw);
  if (file->name_bytes > NAME_ALLOWANCE + REPEAT_LIMIT * file->payload_bytes) {
    ws_reader_fail(reader, "its names repeat beyond the limit");
  }
}

ws_status_t ws_read_names_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_part_t *part = &file->part;
  ws_read_next_number(reader, part->name_count);
  for (uint32_t count = ws_read_count(reader, 5); count > 0; count--) {
    ws_function_name_t name = {.module = ws_read_module_id(file, reader)};
    name.index = ws_read_u32(reader);
    name.rank = ws_read_u32(reader);
    name.text = string_at(file, ws_read_id(reader, part->strings.count));
    name.raw = string_at(file, ws_read_id(reader, part->strings.count));
    if (reader->error) break;
    count_name(file, reader, name.text, name.raw);
    WS_TRY(ws_profile_offer_name(file->profile, name));
    part->name_count++;
  }
  return WS_OK;
}

ws_status_t ws_read_code_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  size_t start = ws_reader_offset(reader);
  uint32_t id;
  WS_TRY(read_guest_function(file, reader, &id));
  uint32_t module = file->profile->functions.items[id].module;
  uint32_t offset =
      ws_read_step(reader, file->profile->modules.items[module].code_offset, WS_MODULE_SIZE_LIMIT);
  ws_function_t described = {.code_offset = offset, .code = ws_read_sized(reader)};
  if (described.code.size > WS_MODULE_SIZE_LIMIT - offset) {
    ws_reader_fail_at(reader, start, "a place is out of range");
  }
  described.lines.count = ws_read_count(reader, 2);
  WS_TRY(WS_RESERVE(&file->lines, described.lines.count));
  described.lines.rows = file->lines.items;
  for (size_t i = 0; i < described.lines.count; i++) {
    offset = ws_read_step(reader, offset, described.code_offset + described.code.size);
    uint32_t position = read_optional_id(reader, file->part.positions.count);
    file->lines.items[i] =
        (ws_line_row_t){.offset = offset, .position = position_at(file, position)};
  }
  // wasmscope 0.1 wrote nothing more.
  bool has_reaches = ws_reader_remaining(reader) && ws_read_u32(reader);
  for (size_t i = 0; has_reaches && i < described.lines.count; i++) {
    file->lines.items[i].reach = ws_read_id(reader, WS_REACHES_NONE + 1);
  }
  WS_TRY(ws_reader_status(reader));
  return ws_profile_offer_code(file->profile, id, &described);
}

ws_status_t ws_read_source_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_recording_t *recording = file->recording;
  recording->files_with_text += recording->files_with_text + 1 == recording->paths.count;
  ws_source_line_t line = {0};
  WS_TRY(path_at(file, ws_read_id(reader, file->part.strings.count), &line.file));
  line.hash = ws_read_fixed(reader, sizeof line.hash);
  for (uint32_t count = ws_read_count(reader, 2); count > 0; count--) {
    line.line = ws_read_step(reader, line.line, WS_NONE - 1);
    file->text.size = 0;
    ws_write_utf8(&file->text, ws_read_sized(reader));
    line.text = ws_writer_text(&file->text);
    if (reader->error) break;
    WS_TRY(ws_writer_status(&file->text));
    WS_TRY(ws_profile_add_source_line(file->profile, line));
  }
  return WS_OK;
}

static ws_status_t read_dropped_function(ws_file_reader_t *file, ws_reader_t *reader,
                                         uint32_t module) {
  ws_dropped_function_t dropped = {0};
  dropped.raw_name = string_at(file, ws_read_id(reader, file->part.strings.count));
  dropped.lines.count = ws_read_count(reader, 1);
  if (dropped.lines.count == 0) ws_reader_fail(reader, "a function without lines");
  WS_TRY(WS_RESERVE(&file->lines, dropped.lines.count));
  dropped.lines.rows = file->lines.items;
  for (size_t i = 0; i < dropped.lines.count; i++) {
    const ws_position_t *position =
        position_at(file, ws_read_id(reader, file->part.positions.count));
    if (!ws_has_line(position) || !position->function || position->inlined_at) {
      ws_reader_fail(reader, "a position that is no line of a named function");
    }
    file->lines.items[i] = (ws_line_row_t){.offset = 0, .position = position};
  }
  WS_TRY(ws_reader_status(reader));
  count_name(file, reader, dropped.lines.rows[0].position->function, dropped.raw_name);
  return ws_profile_add_dropped(file->profile, module, dropped);
}

// A list is whole, so a module keeps the first that it gets.
ws_status_t ws_read_dropped_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  uint32_t module = ws_read_module_id(file, reader);
  if (reader->error || file->profile->modules.items[module].has_dropped_functions) return WS_OK;
  size_t first = file->profile->functions.count;
  uint32_t count = ws_read_count(reader, 3);
  for (uint32_t i = 0; i < count && !reader->error; i++) {
    WS_TRY(read_dropped_function(file, reader, module));
  }
  while (!reader->error && ws_reader_remaining(reader)) {
    uint32_t place = ws_read_id(reader, count);
    if (!reader->error) file->profile->functions.items[first + place].lacks_lines = true;
  }
  return WS_OK;
}
