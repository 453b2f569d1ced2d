#include "symbols/source_map.h"

#include <errno.h>
#include <jansson.h>

#include "base/base64.h"
#include "base/reader.h"
#include "symbols/paths.h"

enum { OFFSET, SOURCE, LINE, COLUMN, NAME, FIELD_COUNT };
enum { DIGIT_BITS = 5, MORE_DIGITS = 1 << DIGIT_BITS, NUMBER_BITS = 35 };
enum { FIELD_BITS = 40 };

// Each source repeats the root without paying for it.
enum { PATH_ALLOWANCE = 4 << 20, PATH_BYTES_PER_SOURCE_BYTE = 16 };

typedef struct parser_t {
  ws_source_map_t *map;
  ws_strings_t *strings;
  ws_writer_t folder;
  ws_source_finder_t finder;
  size_t path_room;
  WS_VECTOR(const char *) names;
  ws_named_offsets_t named;
  bool is_unsorted;
  ws_reader_t unreadable;  // The first "mappings" that could not be read to its end.
  // Of the section in hand. A plain map is one section.
  size_t first_file;
  size_t first_name;
  int64_t start;
  int64_t end;
} parser_t;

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

static ws_status_t add_text(ws_source_map_t *map, const char *file, ws_bytes_t text) {
  if (text.size == 0) return WS_OK;
  uint32_t id;
  WS_TRY(ws_key_set_add(&map->files_with_text, &file, sizeof file, &id));
  if (id < map->texts.count) return WS_OK;
  text.data = ws_arena_copy(&map->arena, text.data, text.size);
  return text.data ? WS_PUSH(&map->texts, text) : ws_out_of_memory();
}

static ws_status_t read_sources(parser_t *parser, const json_t *root, ws_writer_t *path) {
  ws_source_map_t *map = parser->map;
  const json_t *sources = json_object_get(root, "sources");
  const json_t *contents = json_object_get(root, "sourcesContent");
  ws_bytes_t source_root = string_bytes(json_object_get(root, "sourceRoot"));
  if (source_root.size > WS_PATH_LIMIT) return ws_error("\"sourceRoot\" is too long");
  parser->first_file = map->files.count;
  WS_TRY(WS_RESIZE(&map->files, parser->first_file + json_array_size(sources)));
  for (size_t i = 0; i < json_array_size(sources); i++) {
    ws_bytes_t source = string_bytes(json_array_get(sources, i));
    ws_bytes_t text = string_bytes(json_array_get(contents, i));
    if (source.size == 0) continue;
    path->size = 0;
    ws_write_bytes(path, ws_writer_bytes(&parser->folder));
    append_source(path, source_root);
    append_source(path, source);
    WS_TRY(ws_writer_status(path));
    // A root costs its time even where an absolute source replaces it.
    size_t cost = path->size > source_root.size ? path->size : source_root.size;
    parser->path_room += PATH_BYTES_PER_SOURCE_BYTE * source.size;
    if (cost > parser->path_room) return ws_error("its paths repeat beyond the limit");
    parser->path_room -= cost;
    WS_TRY(ws_find_source(&parser->finder, source, text, is_assemblyscript(source_root, source),
                          path));
    const char **file = &map->files.items[parser->first_file + i];
    WS_TRY(ws_strings_intern(parser->strings, ws_writer_bytes(path), file));
    WS_TRY(add_text(map, *file, text));
  }
  return WS_OK;
}

static ws_status_t read_names(parser_t *parser, const json_t *names) {
  parser->first_name = parser->names.count;
  WS_TRY(WS_RESIZE(&parser->names, parser->first_name + json_array_size(names)));
  for (size_t i = 0; i < json_array_size(names); i++) {
    ws_bytes_t name = string_bytes(json_array_get(names, i));
    if (name.size)
      WS_TRY(
          ws_strings_intern(parser->strings, name, &parser->names.items[parser->first_name + i]));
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

static ws_status_t has_several_lines(void) {
  return ws_error("it has more than one line, so is not made for a module");
}

// Producers write an unknown column as the first.
static ws_status_t add_clue(ws_source_map_t *map, ws_source_row_t row, int64_t column) {
  const char *file = map->files.items[row.file];
  if (ws_source_map_text(map, file).size) return WS_OK;
  bool is_known = column > 0 && column < UINT16_MAX;
  return ws_clues_add_landmark(&map->clues, file,
                               (ws_landmark_t){row.line, is_known ? (uint32_t)column + 1 : 0});
}

static ws_status_t read_mappings(parser_t *parser, ws_bytes_t mappings) {
  ws_source_map_t *map = parser->map;
  ws_reader_t reader = ws_reader_of(mappings, 0, "\"mappings\"");
  int64_t fields[FIELD_COUNT] = {[OFFSET] = parser->start};
  bool first_line = true, rising = true;
  while (ws_reader_remaining(&reader)) {
    if (at_separator(&reader)) {
      first_line &= ws_read_byte(&reader) != ';';
      continue;
    }
    if (!first_line) return has_several_lines();
    int64_t previous = fields[OFFSET];
    ws_bytes_t rest = ws_reader_rest(&reader);
    size_t count = read_segment(&reader, fields);
    if (reader.error) {
      if (!rising) return ws_reader_status(&reader);
      WS_TRY(lose_the_rest(rest, reader.error, previous, map));
      if (!parser->unreadable.error) parser->unreadable = reader;
      break;
    }
    rising &= fields[OFFSET] >= previous;
    const char *fault = fault_of(fields, count, map->files.count - parser->first_file);
    map->segment_count++;
    map->bad_segments += fault != NULL;
    if (!map->fault) map->fault = fault;
    if (!is_within(fields[OFFSET], 0)) continue;
    // A section may say where its last segment ends.
    if (fields[OFFSET] < parser->start || fields[OFFSET] + (count > 1) > parser->end)
      return ws_error("its sections overlap");
    ws_source_row_t row = {.offset = (uint32_t)fields[OFFSET], .file = WS_NONE};
    if (!fault && count > 1) {
      row.file = (uint32_t)(parser->first_file + (size_t)fields[SOURCE]);
      row.line = (uint32_t)(fields[LINE] + 1);
      WS_TRY(add_clue(map, row, fields[COLUMN]));
    }
    WS_TRY(WS_PUSH(&map->rows, row));
    if (fault || count != FIELD_COUNT || !is_within(fields[NAME], 0)) continue;
    size_t name = parser->first_name + (size_t)fields[NAME];
    WS_TRY(WS_PUSH(
        &parser->named,
        (ws_named_offset_t){row.offset, name < parser->names.count ? (uint32_t)name : WS_NONE}));
  }
  parser->is_unsorted |= !rising;
  return WS_OK;
}

static ws_status_t read_section(parser_t *parser, const json_t *root) {
  const json_t *mappings = json_object_get(root, "mappings");
  if (json_number_value(json_object_get(root, "version")) != 3 || !json_is_string(mappings)) {
    return ws_error("not a source map of version 3 with \"mappings\"");
  }
  ws_writer_t path = {0};
  ws_status_t status = read_sources(parser, root, &path);
  ws_writer_release(&path);
  WS_TRY(status);
  WS_TRY(read_names(parser, json_object_get(root, "names")));
  return read_mappings(parser, string_bytes(mappings));
}

// Past the last section, it is the end of any module.
static ws_status_t read_start(const json_t *section, int64_t *out_start) {
  *out_start = UINT32_MAX;
  if (!section) return WS_OK;
  const json_t *offset = json_object_get(section, "offset");
  if (json_number_value(json_object_get(offset, "line")) != 0) return has_several_lines();
  const json_t *column = json_object_get(offset, "column");
  double start = json_number_value(column);
  if (!json_is_number(column) || start < 0 || start >= UINT32_MAX)
    return ws_error("a section has no valid \"offset\"");
  *out_start = (int64_t)start;
  return WS_OK;
}

static ws_status_t read_sections(parser_t *parser, const json_t *sections) {
  for (size_t i = 0; i < json_array_size(sections); i++) {
    const json_t *section = json_array_get(sections, i);
    WS_TRY(read_start(section, &parser->start));
    WS_TRY(read_start(json_array_get(sections, i + 1), &parser->end));
    if (parser->end < parser->start) return ws_error("its sections overlap");
    // The last line of the section before ends here.
    ws_source_row_t gap = {.offset = (uint32_t)parser->start, .file = WS_NONE};
    if (i > 0) WS_TRY(WS_PUSH(&parser->map->rows, gap));
    WS_TRY(
        ws_status_prefix(read_section(parser, json_object_get(section, "map")), "section %zu", i));
  }
  return WS_OK;
}

static ws_status_t read_map(parser_t *parser, const json_t *root, const ws_module_t *module) {
  ws_source_map_t *map = parser->map;
  // An absolute folder keeps the paths right wherever the profile is opened.
  const char *path = parser->finder.map_path;
  char *absolute = realpath(path, NULL);
  ws_path_append(&parser->folder, ws_path_folder(ws_bytes_of(absolute ? absolute : path)));
  free(absolute);
  WS_TRY(ws_writer_status(&parser->folder));
  const json_t *sections = json_object_get(root, "sections");
  WS_TRY(json_is_array(sections) ? read_sections(parser, sections) : read_section(parser, root));
  if (parser->is_unsorted) WS_SORT(&map->rows, compare_rows);
  if (map->bad_segments * 2 > map->segment_count) {
    WS_TRY(ws_reader_status(&parser->unreadable));
    return ws_error("%zu of its %zu segments are bad: %s", map->bad_segments, map->segment_count,
                    map->fault);
  }
  WS_TRY(ws_source_map_check_fit(map, module));
  if (!parser->named.count || !parser->names.count) return WS_OK;
  return ws_source_map_name_functions(map, module, &parser->named, parser->names.items,
                                      parser->names.count);
}

ws_status_t ws_source_map_read(ws_bytes_t text, const char *path, const char *module_path,
                               const ws_module_t *module, ws_strings_t *strings,
                               ws_source_map_t *out_map) {
  *out_map = (ws_source_map_t){0};
  json_t *root = NULL;
  WS_TRY(parse_json(text, &root));
  parser_t parser = {.map = out_map,
                     .strings = strings,
                     .finder = {.map_path = path, .module_path = module_path},
                     .path_room = PATH_ALLOWANCE,
                     .end = UINT32_MAX};
  ws_status_t status = read_map(&parser, root, module);
  ws_writer_release(&parser.folder);
  ws_roots_destroy(parser.finder.roots);
  WS_RELEASE(&parser.names);
  WS_RELEASE(&parser.named);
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
  ws_clues_release(&map->clues);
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
