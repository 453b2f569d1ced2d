#include "symbols/source_map.h"

#include <errno.h>
#include <jansson.h>

#include "base/reader.h"
#include "symbols/paths.h"

enum { OFFSET, SOURCE, LINE, COLUMN, NAME, FIELD_COUNT };
enum { DIGIT_BITS = 5, MORE_DIGITS = 1 << DIGIT_BITS, NUMBER_BITS = 35 };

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

static ws_status_t read_sources(const json_t *root, ws_writer_t *base, ws_strings_t *strings,
                                ws_source_map_t *map) {
  const json_t *sources = json_object_get(root, "sources");
  append_source(base, string_bytes(json_object_get(root, "sourceRoot")));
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
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  int64_t value = 0;
  for (unsigned shift = 0; shift < NUMBER_BITS; shift += DIGIT_BITS) {
    const char *found = memchr(digits, ws_read_byte(reader), sizeof digits - 1);
    if (!found) break;
    int64_t digit = found - digits;
    value |= (digit % MORE_DIGITS) << shift;
    if (digit < MORE_DIGITS) return value % 2 ? -(value / 2) : value / 2;
  }
  ws_reader_fail(reader, "malformed number");
  return 0;
}

static bool at_separator(const ws_reader_t *reader) {
  return !ws_reader_remaining(reader) || *reader->at == ',' || *reader->at == ';';
}

static ws_source_row_t read_segment(ws_reader_t *reader, int64_t *fields, size_t file_count) {
  size_t count = 0;
  for (; count < FIELD_COUNT && !at_separator(reader); count++) {
    fields[count] += read_difference(reader);
    // Producers write a missing line or column, which DWARF calls 0, as -1.
    int64_t least = count == LINE || count == COLUMN ? -1 : 0;
    if (fields[count] < least || fields[count] >= UINT32_MAX) {
      ws_reader_fail(reader, "number out of range");
    }
  }
  if (!at_separator(reader) || (count > 1 && count <= COLUMN)) {
    ws_reader_fail(reader, "a segment must have 1, 4 or 5 numbers");
  }
  if (count == 1) return (ws_source_row_t){(uint32_t)fields[OFFSET], WS_NONE, 0, false};
  if ((uint64_t)fields[SOURCE] >= file_count) ws_reader_fail(reader, "unknown source");
  return (ws_source_row_t){(uint32_t)fields[OFFSET], (uint32_t)fields[SOURCE],
                           (uint32_t)(fields[LINE] + 1), false};
}

static int compare_rows(const void *left, const void *right) {
  const ws_source_row_t *a = left, *b = right;
  if (a->offset != b->offset) return WS_COMPARE(a->offset, b->offset);
  return a->file != b->file ? WS_COMPARE(b->file, a->file) : WS_COMPARE(a->line, b->line);
}

static ws_status_t read_mappings(ws_bytes_t mappings, ws_source_map_t *map) {
  ws_reader_t reader = ws_reader_of(mappings, 0, "\"mappings\"");
  int64_t fields[FIELD_COUNT] = {0};
  bool first_line = true, rising = true;
  while (ws_reader_remaining(&reader)) {
    if (at_separator(&reader)) {
      first_line &= ws_read_byte(&reader) != ';';
      continue;
    }
    if (!first_line) ws_reader_fail(&reader, "more than one line, so not made for a module");
    int64_t previous = fields[OFFSET];
    ws_source_row_t row = read_segment(&reader, fields, map->files.count);
    rising &= fields[OFFSET] >= previous;
    WS_TRY(WS_PUSH(&map->rows, row));
  }
  if (!rising) WS_SORT(&map->rows, compare_rows);
  return ws_reader_status(&reader);
}

static ws_status_t read_map(const json_t *root, const char *path, ws_strings_t *strings,
                            ws_source_map_t *map) {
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
  ws_status_t status = read_sources(root, &base, strings, map);
  ws_writer_release(&base);
  WS_TRY(status);
  WS_TRY(read_texts(root, map));
  return read_mappings(string_bytes(mappings), map);
}

ws_status_t ws_source_map_read(ws_bytes_t text, const char *path, const ws_module_t *module,
                               ws_strings_t *strings, ws_source_map_t *out_map) {
  *out_map = (ws_source_map_t){0};
  json_t *root = NULL;
  WS_TRY(parse_json(text, &root));
  ws_status_t status = read_map(root, path, strings, out_map);
  json_decref(root);
  if (!status) status = ws_source_map_check_fit(out_map, module);
  if (status) ws_source_map_release(out_map);
  return status;
}

void ws_source_map_release(ws_source_map_t *map) {
  WS_RELEASE(&map->files);
  WS_RELEASE(&map->rows);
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
