// The chunks that describe modules and functions. What is described twice keeps the better of each.
#include "recording/loader.h"
#include "symbols/paths.h"

// A few bytes can refer to a long name or inline chain, which views then copy. So all references
// together may stand for an allowance, and so much more for each byte or each frame.
enum { NAME_ALLOWANCE = 64 << 20, CHAIN_ALLOWANCE = 1 << 20, REPEAT_LIMIT = 64 };

static bool same_layout(const ws_profile_module_t *a, const ws_profile_module_t *b) {
  return a->code_hash == b->code_hash && a->code_offset == b->code_offset &&
         a->imported_function_count == b->imported_function_count &&
         a->defined_function_count == b->defined_function_count;
}

ws_status_t ws_loader_add_module(ws_loader_t *loader, ws_reader_t *reader, size_t offset,
                                 ws_profile_module_t module, uint32_t *out_id) {
  WS_TRY(ws_profile_add_module(loader->profile, module, out_id));
  if (!same_layout(&module, &loader->profile->modules.items[*out_id])) {
    ws_reader_fail_at(reader, offset, "it contradicts an earlier chunk about the same module");
  }
  ws_module_use_t use = {(uint32_t)loader->paths.count - 1, *out_id};
  uint32_t use_id;
  return ws_key_set_add(&loader->module_uses, &use, sizeof use, &use_id);
}

ws_status_t ws_load_module_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  size_t offset = ws_reader_offset(reader);
  ws_read_next_number(reader, loader->part.modules.count);
  ws_profile_module_t module = {0};
  module.hash = ws_read_fixed(reader, sizeof module.hash);
  module.code_hash = ws_read_fixed(reader, sizeof module.code_hash);
  module.code_offset = ws_read_u32(reader);
  module.imported_function_count = ws_read_u32(reader);
  uint32_t imported = module.imported_function_count;
  module.defined_function_count = ws_read_step(reader, imported, WS_NONE) - imported;
  ws_bytes_t name = ws_read_sized(reader);
  if (name.size > WS_PATH_LIMIT) name.size = WS_PATH_LIMIT;  // Views repeat it for each function.
  WS_TRY(ws_strings_intern(&loader->profile->positions.strings, name, &module.name));
  WS_TRY(ws_loader_text(loader, reader, &module.path));
  if (!module.path[0] || strlen(module.path) > WS_PATH_LIMIT) module.path = NULL;
  uint32_t id;
  WS_TRY(ws_loader_add_module(loader, reader, offset, module, &id));
  return WS_PUSH(&loader->part.modules, id);
}

// Reads a module and the index of a function that it defines, and gives the profile's function.
static ws_status_t read_guest_function(ws_loader_t *loader, ws_reader_t *reader, uint32_t *out_id) {
  uint32_t module_id = ws_read_id(reader, loader->part.modules.count);
  size_t offset = ws_reader_offset(reader);
  ws_function_t function = {.kind = WS_FUNCTION_GUEST, .index = ws_read_u32(reader), .name = ""};
  WS_TRY(ws_reader_status(reader));
  function.module = loader->part.modules.items[module_id];
  const ws_profile_module_t *module = &loader->profile->modules.items[function.module];
  if (function.index < module->imported_function_count ||
      function.index - module->imported_function_count >= module->defined_function_count) {
    ws_reader_fail_at(reader, offset, "a function that the module does not define");
  }
  WS_TRY(ws_reader_status(reader));
  return ws_profile_add_function(loader->profile, function, out_id);
}

static ws_status_t keep_bytes(ws_loader_t *loader, ws_bytes_t *inout_bytes) {
  inout_bytes->data = ws_arena_copy(&loader->profile->arena, inout_bytes->data, inout_bytes->size);
  return inout_bytes->data ? WS_OK : ws_out_of_memory();
}

static ws_status_t read_address_rows(ws_loader_t *loader, ws_reader_t *reader,
                                     ws_native_code_t *native) {
  native->row_count = ws_read_count(reader, 2);
  ws_address_row_t *rows = ws_arena_array(&loader->profile->arena, native->row_count, sizeof *rows);
  if (!rows) return ws_out_of_memory();
  uint32_t native_offset = 0;
  for (size_t i = 0; i < native->row_count; i++) {
    native_offset = ws_read_step(reader, native_offset, WS_NONE);
    rows[i] = (ws_address_row_t){native_offset, ws_read_optional(reader)};
  }
  native->rows = rows;
  return WS_OK;
}

static ws_status_t read_native_code(ws_loader_t *loader, ws_reader_t *reader,
                                    ws_loaded_function_t *loaded) {
  uint32_t isa = ws_read_u32(reader);
  ws_native_code_t native = {.isa = (ws_isa_t)isa, .bytes = ws_read_sized(reader)};
  ws_native_code_t *known = &loader->profile->functions.items[loaded->id].native;
  if (isa != WS_ISA_X86_64 && isa != WS_ISA_AARCH64 && isa != WS_ISA_PULLEY) {
    loaded->has_other_native_code = true;
    return WS_OK;
  }
  if (known->isa == WS_ISA_NONE) {
    WS_TRY(keep_bytes(loader, &native.bytes));
    WS_TRY(read_address_rows(loader, reader, &native));
    *known = native;
  }
  if (known->isa == native.isa && ws_bytes_equal(known->bytes, native.bytes)) return WS_OK;
  loaded->has_other_native_code = true;
  return ws_profile_add_note(loader->profile,
                             "The joined runs compiled some functions differently, so machine "
                             "code shows only the samples of runs that had the first version.");
}

ws_status_t ws_load_function_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  ws_read_next_number(reader, loader->part.functions.count);
  uint32_t kind = ws_read_u32(reader);
  ws_loaded_function_t loaded = {0};
  if (kind == WS_FUNCTION_GUEST) {
    WS_TRY(read_guest_function(loader, reader, &loaded.id));
    WS_TRY(read_native_code(loader, reader, &loaded));
  } else {
    // A kind that is newer than this reader still has a name.
    ws_function_t function = {.kind = kind <= WS_FUNCTION_UNMATCHED ? kind : WS_FUNCTION_MARKER};
    WS_TRY(ws_loader_text(loader, reader, &function.name));
    WS_TRY(ws_profile_add_function(loader->profile, function, &loaded.id));
    if (kind == WS_FUNCTION_PULLEY) WS_TRY(read_native_code(loader, reader, &loaded));
  }
  return WS_PUSH(&loader->part.functions, loaded);
}

ws_status_t ws_load_strings_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  ws_read_next_number(reader, loader->part.strings.count);
  for (uint32_t count = ws_read_count(reader, 1); count > 0 && !reader->error; count--) {
    ws_loaded_string_t string = {0};
    WS_TRY(ws_loader_text(loader, reader, &string.text));
    WS_TRY(WS_PUSH(&loader->part.strings, string));
  }
  return WS_OK;
}

// An id below `count`, or WS_NONE.
static uint32_t read_optional_id(ws_reader_t *reader, size_t count) {
  uint32_t id_plus_one = ws_read_id(reader, count + 1);
  return reader->error || id_plus_one == 0 ? WS_NONE : id_plus_one - 1;
}

static const char *string_at(const ws_loader_t *loader, uint32_t id) {
  return id == WS_NONE ? NULL : loader->part.strings.items[id].text;
}

static ws_status_t path_at(ws_loader_t *loader, uint32_t id, const char **out_path) {
  *out_path = NULL;
  if (id == WS_NONE) return WS_OK;
  ws_loaded_string_t *string = &loader->part.strings.items[id];
  ws_status_t status = WS_OK;
  if (!string->remapped) {
    ws_writer_t path = {0};
    ws_write_remapped(&path, loader->options->remaps, string->text);
    status = ws_writer_status(&path);
    if (!status) {
      status = ws_strings_intern(&loader->profile->positions.strings, ws_writer_bytes(&path),
                                 &string->remapped);
    }
    ws_writer_release(&path);
  }
  *out_path = string->remapped;
  return status;
}

static const ws_position_t *read_position(const ws_loader_t *loader, ws_reader_t *reader) {
  uint32_t id = read_optional_id(reader, loader->part.positions.count);
  return id == WS_NONE ? NULL : loader->part.positions.items[id];
}

static size_t chain_length(const ws_loader_t *loader, const ws_position_t *position) {
  return position ? loader->chain_lengths.items[position->id] : 0;
}

ws_status_t ws_loader_check_chains(const ws_loader_t *loader) {
  const ws_profile_t *profile = loader->profile;
  const ws_frame_t *frames = profile->frames.items;
  uint64_t sum = 0, count = profile->frames.count + profile->nodes.count;
  for (size_t i = 0; i < profile->frames.count; i++)
    sum += chain_length(loader, frames[i].position);
  for (size_t i = 0; i < profile->nodes.count; i++) {
    sum += chain_length(loader, frames[profile->nodes.items[i].frame].position);
  }
  if (sum <= CHAIN_ALLOWANCE + REPEAT_LIMIT * count) return WS_OK;
  return ws_error("%s: its inline chains repeat beyond the limit", loader->path);
}

ws_status_t ws_load_positions_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  ws_part_t *part = &loader->part;
  ws_read_next_number(reader, part->positions.count);
  for (uint32_t count = ws_read_count(reader, 4); count > 0 && !reader->error; count--) {
    ws_position_t position = {0};
    WS_TRY(path_at(loader, read_optional_id(reader, part->strings.count), &position.file));
    position.line = ws_read_u32(reader);
    position.function = string_at(loader, read_optional_id(reader, part->strings.count));
    position.inlined_at = read_position(loader, reader);
    size_t length = chain_length(loader, position.inlined_at) + 1;
    if (length > WS_CHAIN_LIMIT) ws_reader_fail(reader, "inlining deeper than the limit of 1024");
    const ws_position_t *kept;
    WS_TRY(ws_positions_intern(&loader->profile->positions, position, &kept));
    WS_TRY(WS_RESIZE(&loader->chain_lengths, loader->profile->positions.all.count));
    loader->chain_lengths.items[kept->id] = (uint16_t)length;
    WS_TRY(WS_PUSH(&part->positions, kept));
  }
  return WS_OK;
}

const ws_ranked_name_t *ws_loader_name(const ws_loader_t *loader, uint32_t module, uint32_t index) {
  const uint32_t key[] = {module, index};
  uint32_t id = ws_key_set_find(&loader->name_keys, key, sizeof key);
  return id == WS_NONE ? NULL : &loader->names.items[id];
}

static ws_status_t offer_name(ws_loader_t *loader, ws_ranked_name_t name) {
  const uint32_t key[] = {name.module, name.index};
  uint32_t id;
  WS_TRY(ws_key_set_add(&loader->name_keys, key, sizeof key, &id));
  if (id == loader->names.count) return WS_PUSH(&loader->names, name);
  if (name.rank > loader->names.items[id].rank) loader->names.items[id] = name;
  return WS_OK;
}

void ws_loader_count_name(ws_loader_t *loader, ws_reader_t *reader, const char *text,
                          const char *raw) {
  loader->name_bytes += strlen(text) + strlen(raw);
  if (loader->name_bytes > NAME_ALLOWANCE + REPEAT_LIMIT * loader->payload_bytes) {
    ws_reader_fail(reader, "its names repeat beyond the limit");
  }
}

ws_status_t ws_load_names_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  ws_part_t *part = &loader->part;
  ws_read_next_number(reader, part->name_count);
  for (uint32_t count = ws_read_count(reader, 5); count > 0; count--) {
    uint32_t module = ws_read_id(reader, part->modules.count);
    ws_ranked_name_t name = {.index = ws_read_u32(reader)};
    name.rank = ws_read_u32(reader);
    name.text = string_at(loader, ws_read_id(reader, part->strings.count));
    name.raw = string_at(loader, ws_read_id(reader, part->strings.count));
    if (reader->error) break;
    ws_loader_count_name(loader, reader, name.text, name.raw);
    name.module = part->modules.items[module];
    WS_TRY(offer_name(loader, name));
    part->name_count++;
  }
  return WS_OK;
}

// 0 without lines, 1 with lines alone, as source maps give them, and 2 with functions too.
static int rank_lines(ws_line_table_t table) {
  for (size_t i = 0; i < table.count; i++) {
    if (table.rows[i].position && table.rows[i].position->function) return 2;
  }
  return table.count > 0;
}

static ws_status_t read_line_rows(ws_loader_t *loader, ws_reader_t *reader,
                                  ws_function_t *function) {
  size_t count = ws_read_count(reader, 2);
  if (count == 0) return WS_OK;
  ws_line_row_t *rows = ws_arena_array(&loader->profile->arena, count, sizeof *rows);
  if (!rows) return ws_out_of_memory();
  uint32_t offset = function->code_offset;
  bool has_position = false;
  for (size_t i = 0; i < count; i++) {
    offset = ws_read_step(reader, offset, function->code_offset + function->code.size);
    rows[i] = (ws_line_row_t){offset, read_position(loader, reader)};
    if (rows[i].position) has_position = true;
  }
  ws_line_table_t table = {rows, count};
  if (has_position && rank_lines(table) > rank_lines(function->lines)) function->lines = table;
  return WS_OK;
}

ws_status_t ws_load_code_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  size_t offset = ws_reader_offset(reader);
  uint32_t id;
  WS_TRY(read_guest_function(loader, reader, &id));
  ws_function_t *function = &loader->profile->functions.items[id];
  uint32_t section_offset = loader->profile->modules.items[function->module].code_offset;
  uint32_t code_offset = ws_read_step(reader, section_offset, WS_MODULE_SIZE_LIMIT);
  ws_bytes_t code = ws_read_sized(reader);
  if (code.size > WS_MODULE_SIZE_LIMIT - code_offset) {
    ws_reader_fail_at(reader, offset, "a place is out of range");
  }
  WS_TRY(ws_reader_status(reader));
  if (function->isa == WS_ISA_NONE) {
    WS_TRY(keep_bytes(loader, &code));
    function->isa = WS_ISA_WASM;
    function->code = code;
    function->code_offset = code_offset;
  } else if (function->code_offset != code_offset || !ws_bytes_equal(function->code, code)) {
    ws_reader_fail_at(reader, offset, "it contradicts an earlier chunk about the same function");
  }
  return read_line_rows(loader, reader, function);
}

ws_status_t ws_load_source_chunk(ws_loader_t *loader, ws_reader_t *reader) {
  const char *file;
  WS_TRY(path_at(loader, ws_read_id(reader, loader->part.strings.count), &file));
  uint64_t hash = ws_read_fixed(reader, sizeof hash);
  uint32_t line = 0;
  for (uint32_t count = ws_read_count(reader, 2); count > 0; count--) {
    line = ws_read_step(reader, line, UINT32_MAX);
    ws_bytes_t text = ws_read_sized(reader);
    if (reader->error) break;
    WS_TRY(ws_profile_add_source_line(loader->profile, file, hash, line, text));
  }
  return WS_OK;
}
