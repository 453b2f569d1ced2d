#include "symbols/source_map.h"

#include <errno.h>
#include <jansson.h>

#include "base/reader.h"
#include "symbols/base64.h"
#include "symbols/paths.h"

enum { OFFSET, SOURCE, LINE, COLUMN, NAME, FIELD_COUNT };
enum { DIGIT_BITS = 5, MORE_DIGITS = 1 << DIGIT_BITS, NUMBER_BITS = 35 };
enum { FIELD_BITS = 40 };

// Each source repeats the root without paying for it.
enum { PATH_ALLOWANCE = 4 << 20, PATH_BYTES_PER_SOURCE_BYTE = 16 };

static ws_bytes_t string_bytes(const json_t *string) {
  return (ws_bytes_t){(const uint8_t *)json_string_value(string), json_string_length(string)};
}

static ws_status_t parse_json(ws_bytes_t text, json_t **out_root) {
  ws_bytes_t rest = ws_without_byte_order_mark(text);
  ws_reader_t reader = ws_reader_of(rest, text.size - rest.size, NULL);
  // Servers put this line first so that the map cannot be run as a script.
  if (ws_bytes_start_with(rest, ws_bytes_of(")]}'"))) {
    while (ws_reader_remaining(&reader) && *reader.at != '\n' && *reader.at != '\r') {
      ws_read_byte(&reader);
    }
  }
  if (!ws_reader_remaining(&reader)) return ws_error("the source map is empty");
  json_error_t error;
  errno = 0;
  *out_root = json_loadb((const char *)reader.at, ws_reader_remaining(&reader),
                         JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
  if (*out_root) return WS_OK;
  // Jansson takes a failed allocation for a fault in the text.
  if (errno == ENOMEM) return ws_error("the source map does not fit in memory");
  return ws_error("offset 0x%zx: not a source map: %s",
                  ws_reader_offset(&reader) + (size_t)error.position, error.text);
}

// Producers write plain paths, so only what calls itself a URL is decoded.
static void append_source(ws_writer_t *path, ws_bytes_t source) {
  if (!ws_is_url(source) || !ws_path_append_url(path, source)) ws_path_append(path, source);
}

// AssemblyScript's root is its output's name, which is no folder.
static bool is_assemblyscript(ws_bytes_t source_root, ws_bytes_t source) {
  return ws_bytes_start_with(source_root, ws_bytes_of("./")) && source.size > 3 &&
         memcmp(source.data + source.size - 3, ".ts", 3) == 0;
}

static ws_status_t read_sources(const json_t *root, ws_writer_t *base, ws_source_finder_t *finder,
                                ws_strings_t *strings, ws_source_map_t *map) {
  const json_t *sources = json_object_get(root, "sources");
  const json_t *contents = json_object_get(root, "sourcesContent");
  ws_bytes_t source_root = string_bytes(json_object_get(root, "sourceRoot"));
  append_source(base, source_root);
  ws_status_t status = ws_writer_status(base);
  if (!status && base->size > WS_PATH_LIMIT) status = ws_error("\"sourceRoot\" is too long");
  if (!status) status = WS_RESIZE(&map->files, json_array_size(sources));
  ws_writer_t path = {0};
  size_t room = PATH_ALLOWANCE;
  for (size_t i = 0; !status && i < map->files.count; i++) {
    ws_bytes_t source = string_bytes(json_array_get(sources, i));
    if (source.size == 0) continue;
    path.size = 0;
    ws_write_bytes(&path, ws_writer_bytes(base));
    append_source(&path, source);
    status = ws_writer_status(&path);
    room += PATH_BYTES_PER_SOURCE_BYTE * source.size;
    if (!status && path.size > room) status = ws_error("its paths repeat beyond the limit");
    room -= path.size;
    if (!status) {
      status = ws_find_source(finder, source, string_bytes(json_array_get(contents, i)),
                              is_assemblyscript(source_root, source), &path);
    }
    if (!status) status = ws_strings_intern(strings, ws_writer_bytes(&path), &map->files.items[i]);
  }
  ws_writer_release(&path);
  return status;
}

static ws_status_t read_texts(const json_t *root, ws_source_map_t *map) {
  const json_t *contents = json_object_get(root, "sourcesContent");
  for (size_t i = 0; i < map->files.count; i++) {
    const char *file = map->files.items[i];
    ws_bytes_t text = string_bytes(json_array_get(contents, i));
    if (!file || text.size == 0) continue;
    uint32_t id;
    WS_TRY(ws_key_set_add(&map->files_with_text, &file, sizeof file, &id));
    if (id < map->texts.count) continue;
    text.data = ws_arena_copy(&map->arena, text.data, text.size);
    if (!text.data) return ws_out_of_memory();
    WS_TRY(WS_PUSH(&map->texts, text));
  }
  return WS_OK;
}

// Base 64, five bits a digit, the sign lowest.
static int64_t read_difference(ws_reader_t *reader) {
  int64_t value = 0;
  for (unsigned shift = 0; shift < NUMBER_BITS; shift += DIGIT_BITS) {
    int64_t digit = ws_base64_digit(ws_read_byte(reader));
    if (digit < 0) break;
    value |= (digit % MORE_DIGITS) << shift;
    if (digit < MORE_DIGITS) return value % 2 ? -(value / 2) : value / 2;
  }
  ws_reader_fail(reader, "malformed number");
  return 0;
}

static bool at_separator(const ws_reader_t *reader) {
  return !ws_reader_remaining(reader) || *reader->at == ',' || *reader->at == ';';
}

// Adds to the fields, and gives the number of them that the segment has.
static size_t read_segment(ws_reader_t *reader, int64_t *fields) {
  size_t count = 0;
  for (; count < FIELD_COUNT && !at_separator(reader); count++) {
    fields[count] += read_difference(reader);
    if (llabs(fields[count]) >> FIELD_BITS) ws_reader_fail(reader, "number out of range");
  }
  if (!at_separator(reader) || (count > 1 && count <= COLUMN)) {
    ws_reader_fail(reader, "a segment must have 1, 4 or 5 numbers");
  }
  return count;
}

static bool is_within(int64_t value, int64_t least) {
  return value >= least && value < UINT32_MAX;
}

// What is wrong with a segment that does not spoil the ones after it, or NULL.
static const char *fault_of(const int64_t *fields, size_t count, size_t file_count) {
  // Producers write a missing line, which DWARF calls 0, as -1.
  if (!is_within(fields[OFFSET], 0) || (count > 1 && !is_within(fields[LINE], -1)))
    return "number out of range";
  return count > 1 && (uint64_t)fields[SOURCE] >= file_count ? "unknown source" : NULL;
}

static int compare_rows(const void *left, const void *right) {
  const ws_source_row_t *a = left, *b = right;
  if (a->offset != b->offset) return WS_COMPARE(a->offset, b->offset);
  return a->file != b->file ? WS_COMPARE(b->file, a->file) : WS_COMPARE(a->line, b->line);
}

// Numbers are differences, so nothing is known after a segment that cannot be read.
static ws_status_t lose_the_rest(ws_bytes_t rest, const char *fault, int64_t offset,
                                 ws_source_map_t *map) {
  size_t count = 1;
  for (size_t i = 0; i < rest.size; i++) count += rest.data[i] == ',';
  map->segment_count += count;
  map->bad_segments += count;
  if (!map->fault) map->fault = fault;
  // It is also unknown where the last good one ends.
  if (!is_within(offset, 0)) return WS_OK;
  return WS_PUSH(&map->rows, (ws_source_row_t){.offset = (uint32_t)offset, .file = WS_NONE});
}

static ws_status_t read_mappings(ws_bytes_t mappings, ws_named_offsets_t *named,
                                 ws_source_map_t *map) {
  ws_reader_t reader = ws_reader_of(mappings, 0, "\"mappings\"");
  int64_t fields[FIELD_COUNT] = {0};
  bool first_line = true, rising = true;
  while (ws_reader_remaining(&reader)) {
    if (at_separator(&reader)) {
      first_line &= ws_read_byte(&reader) != ';';
      continue;
    }
    if (!first_line) return ws_error("it has more than one line, so is not made for a module");
    int64_t previous = fields[OFFSET];
    ws_bytes_t rest = ws_reader_rest(&reader);
    size_t count = read_segment(&reader, fields);
    if (reader.error) {
      if (!rising) return ws_reader_status(&reader);
      WS_TRY(lose_the_rest(rest, reader.error, previous, map));
      break;
    }
    rising &= fields[OFFSET] >= previous;
    const char *fault = fault_of(fields, count, map->files.count);
    map->segment_count++;
    map->bad_segments += fault != NULL;
    if (!map->fault) map->fault = fault;
    if (!is_within(fields[OFFSET], 0)) continue;
    ws_source_row_t row = {.offset = (uint32_t)fields[OFFSET], .file = WS_NONE};
    if (!fault && count > 1) {
      row.file = (uint32_t)fields[SOURCE];
      row.line = (uint32_t)(fields[LINE] + 1);
    }
    WS_TRY(WS_PUSH(&map->rows, row));
    if (fault || count != FIELD_COUNT || !is_within(fields[NAME], 0)) continue;
    WS_TRY(WS_PUSH(named, (ws_named_offset_t){row.offset, (uint32_t)fields[NAME]}));
  }
  if (!rising) WS_SORT(&map->rows, compare_rows);
  if (map->bad_segments * 2 <= map->segment_count) return WS_OK;
  WS_TRY(ws_reader_status(&reader));
  return ws_error("%zu of its %zu segments are bad: %s", map->bad_segments, map->segment_count,
                  map->fault);
}

static ws_status_t read_code(const json_t *root, const ws_module_t *module, ws_strings_t *strings,
                             ws_named_offsets_t *named, ws_source_map_t *map) {
  WS_TRY(read_mappings(string_bytes(json_object_get(root, "mappings")), named, map));
  WS_TRY(ws_source_map_check_fit(map, module));
  const json_t *names = json_object_get(root, "names");
  if (!named->count || !json_array_size(names)) return WS_OK;
  WS_VECTOR(const char *) texts = {0};
  ws_status_t status = WS_RESIZE(&texts, json_array_size(names));
  for (size_t i = 0; !status && i < texts.count; i++) {
    ws_bytes_t name = string_bytes(json_array_get(names, i));
    if (name.size) status = ws_strings_intern(strings, name, &texts.items[i]);
  }
  if (!status) status = ws_source_map_name_functions(map, module, named, texts.items, texts.count);
  WS_RELEASE(&texts);
  return status;
}

static ws_status_t read_files(const json_t *root, const char *path, const char *module_path,
                              ws_strings_t *strings, ws_source_map_t *map) {
  if (json_object_get(root, "sections")) return ws_error("a map with \"sections\" is not read");
  const json_t *mappings = json_object_get(root, "mappings");
  if (json_number_value(json_object_get(root, "version")) != 3 || !json_is_string(mappings)) {
    return ws_error("not a source map of version 3 with \"mappings\"");
  }
  // An absolute folder keeps the paths right wherever the profile is opened.
  char *absolute = realpath(path, NULL);
  ws_writer_t base = {0};
  ws_path_append(&base, ws_path_folder(ws_bytes_of(absolute ? absolute : path)));
  free(absolute);
  ws_source_finder_t finder = {.map_path = path, .module_path = module_path};
  ws_status_t status = read_sources(root, &base, &finder, strings, map);
  ws_roots_destroy(finder.roots);
  ws_writer_release(&base);
  WS_TRY(status);
  return read_texts(root, map);
}

ws_status_t ws_source_map_read(ws_bytes_t text, const char *path, const char *module_path,
                               const ws_module_t *module, ws_strings_t *strings,
                               ws_source_map_t *out_map) {
  *out_map = (ws_source_map_t){0};
  json_t *root = NULL;
  WS_TRY(parse_json(text, &root));
  ws_named_offsets_t named = {0};
  ws_status_t status = read_files(root, path, module_path, strings, out_map);
  if (!status) status = read_code(root, module, strings, &named, out_map);
  WS_RELEASE(&named);
  json_decref(root);
  if (status) ws_source_map_release(out_map);
  return status;
}

void ws_source_map_release(ws_source_map_t *map) {
  WS_RELEASE(&map->files);
  WS_RELEASE(&map->rows);
  WS_RELEASE(&map->function_names);
  ws_key_set_release(&map->files_with_text);
  WS_RELEASE(&map->texts);
  ws_arena_release(&map->arena);
}

ws_bytes_t ws_source_map_text(const ws_source_map_t *map, const char *file) {
  uint32_t id = ws_key_set_find(&map->files_with_text, &file, sizeof file);
  return id == WS_NONE ? (ws_bytes_t){0} : map->texts.items[id];
}

ws_status_t ws_source_map_rows(const ws_source_map_t *map, ws_body_t body,
                               ws_positions_t *positions, ws_line_rows_t *inout_rows) {
  size_t end = ws_source_rows_before(&map->rows, body.offset + body.size);
  for (size_t i = ws_source_rows_before(&map->rows, body.offset); i < end; i++) {
    ws_source_row_t row = map->rows.items[i];
    ws_position_t position = {.file = row.file == WS_NONE ? NULL : map->files.items[row.file],
                              .line = row.line};
    WS_TRY(ws_line_rows_add(inout_rows, positions, row.offset, position));
  }
  return WS_OK;
}
