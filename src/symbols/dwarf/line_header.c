#include "symbols/dwarf/lines.h"

#include <dwarf.h>

#include "symbols/paths.h"

typedef struct parser_t {
  ws_reader_t reader;
  size_t offset_size;
  const ws_section_t *strings;
  const ws_section_t *line_strings;
} parser_t;

// The string at the start of `size` bytes.
static ws_bytes_t terminated(ws_reader_t *reader, const uint8_t *data, size_t size) {
  const uint8_t *end = size ? memchr(data, 0, size < WS_PATH_LIMIT ? size : WS_PATH_LIMIT) : NULL;
  if (end) return (ws_bytes_t){data, (size_t)(end - data)};
  ws_reader_fail(reader, "path without an end");
  return (ws_bytes_t){0};
}

static ws_bytes_t read_string(ws_reader_t *reader) {
  ws_bytes_t text = terminated(reader, reader->at, ws_reader_remaining(reader));
  ws_read_bytes(reader, text.size + 1);
  return text;
}

static ws_bytes_t read_string_offset(parser_t *parser, const ws_section_t *section) {
  uint64_t offset = ws_read_fixed(&parser->reader, parser->offset_size);
  if (section && offset < section->payload.size) {
    return terminated(&parser->reader, section->payload.data + offset,
                      section->payload.size - offset);
  }
  ws_reader_fail(&parser->reader, "path outside the string section");
  return (ws_bytes_t){0};
}

static ws_bytes_t read_path(parser_t *parser, uint64_t form) {
  if (form == DW_FORM_line_strp) return read_string_offset(parser, parser->line_strings);
  if (form == DW_FORM_strp) return read_string_offset(parser, parser->strings);
  if (form != DW_FORM_string) ws_reader_fail(&parser->reader, "unknown form of a path");
  return read_string(&parser->reader);
}

// Skips a value that is no number.
static uint64_t read_number(parser_t *parser, uint64_t form) {
  ws_reader_t *reader = &parser->reader;
  switch (form) {
    case DW_FORM_udata:
      return ws_read_u64(reader);
    case DW_FORM_data1:
      return ws_read_fixed(reader, 1);
    case DW_FORM_data2:
      return ws_read_fixed(reader, 2);
    case DW_FORM_data4:
      return ws_read_fixed(reader, 4);
    case DW_FORM_data8:
      return ws_read_fixed(reader, 8);
    case DW_FORM_data16:
      ws_read_bytes(reader, WS_MD5_SIZE);
      break;
    case DW_FORM_block:
      ws_read_sized(reader);
      break;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
      ws_read_bytes(reader, parser->offset_size);
      break;
    case DW_FORM_string:
      while (ws_read_byte(reader)) continue;
      break;
    default:
      ws_reader_fail(reader, "unknown form in the file table");
  }
  return 0;
}

static ws_status_t read_version_5_table(parser_t *parser, ws_dwarf_files_t *table) {
  ws_reader_t *reader = &parser->reader;
  struct {
    uint64_t content, form;
  } fields[UINT8_MAX];
  uint8_t field_count = ws_read_byte(reader);
  for (size_t i = 0; i < field_count; i++) {
    fields[i].content = ws_read_u64(reader);
    fields[i].form = ws_read_u64(reader);
  }
  for (uint32_t count = ws_read_count(reader, 1); count > 0 && !reader->error; count--) {
    ws_dwarf_file_t file = {0};
    for (size_t i = 0; i < field_count; i++) {
      if (fields[i].content == DW_LNCT_path) {
        file.name = read_path(parser, fields[i].form);
        continue;
      }
      if (fields[i].content == DW_LNCT_MD5 && fields[i].form == DW_FORM_data16)
        file.md5 = reader->at;
      uint64_t number = read_number(parser, fields[i].form);
      if (fields[i].content == DW_LNCT_directory_index) file.folder = number;
    }
    WS_TRY(WS_PUSH(table, file));
  }
  return WS_OK;
}

// Before version 5, the tables leave out their entry 0.
static ws_status_t read_older_tables(ws_reader_t *reader, const char *compilation_folder,
                                     ws_line_header_t *header) {
  ws_dwarf_file_t entry = {0};
  WS_TRY(WS_PUSH(&header->files, entry));
  if (compilation_folder) {
    entry.name = terminated(reader, (const uint8_t *)compilation_folder,
                            strnlen(compilation_folder, WS_PATH_LIMIT) + 1);
  }
  do {
    WS_TRY(WS_PUSH(&header->folders, entry));
    entry.name = read_string(reader);
  } while (entry.name.size);
  while ((entry.name = read_string(reader)).size) {
    entry.folder = ws_read_u64(reader);
    ws_read_u64(reader);  // Time of the last change.
    ws_read_u64(reader);  // Size.
    WS_TRY(WS_PUSH(&header->files, entry));
  }
  return WS_OK;
}

static void read_parameters(ws_reader_t *reader, uint64_t version, ws_line_header_t *header) {
  header->address_step = ws_read_byte(reader);
  if (version >= 4) ws_read_byte(reader);  // Operations per instruction.
  ws_read_byte(reader);                    // Whether rows start as statements.
  header->line_base = (int8_t)ws_read_byte(reader);
  header->line_range = ws_read_byte(reader);
  header->opcode_base = ws_read_byte(reader);
  if (!header->line_range || !header->opcode_base) ws_reader_fail(reader, "impossible parameters");
  header->operand_counts = ws_read_bytes(reader, header->opcode_base - 1U);
}

ws_status_t ws_line_header_read(const ws_module_t *debug, uint64_t offset,
                                const char *compilation_folder, ws_line_header_t *inout_header) {
  const ws_section_t *section = ws_module_custom_section(debug, ".debug_line");
  if (!section) return ws_error("the .debug_line section is missing");
  parser_t parser = {.offset_size = 4,
                     .strings = ws_module_custom_section(debug, ".debug_str"),
                     .line_strings = ws_module_custom_section(debug, ".debug_line_str")};
  ws_reader_t all = ws_reader_of(section->payload, section->offset, ".debug_line section");
  ws_read_bytes(&all, offset);
  uint64_t size = ws_read_fixed(&all, parser.offset_size);
  if (size == UINT32_MAX) {
    parser.offset_size = 8;
    size = ws_read_fixed(&all, parser.offset_size);
  }
  ws_reader_t unit = ws_read_part(&all, size, all.what);
  WS_TRY(ws_reader_status(&all));

  inout_header->size = ws_reader_remaining(&unit);
  uint64_t version = ws_read_fixed(&unit, 2);
  if (version < 2 || version > 5) ws_reader_fail(&unit, "unknown version");
  if (version == 5) ws_read_bytes(&unit, 2);  // The sizes of an address and of a segment.
  parser.reader = ws_read_part(&unit, ws_read_fixed(&unit, parser.offset_size), unit.what);
  WS_TRY(ws_reader_status(&unit));
  inout_header->program = unit;

  read_parameters(&parser.reader, version, inout_header);
  if (version == 5) {
    WS_TRY(read_version_5_table(&parser, &inout_header->folders));
    WS_TRY(read_version_5_table(&parser, &inout_header->files));
  } else {
    WS_TRY(read_older_tables(&parser.reader, compilation_folder, inout_header));
  }
  return ws_reader_status(&parser.reader);
}

static ws_status_t join_path(ws_dwarf_image_t *image, const ws_dwarf_files_t *folders,
                             ws_dwarf_file_t *file, ws_strings_t *strings) {
  ws_writer_t path = {0};
  if (file->folder < folders->count) {
    if (file->folder > 0) ws_path_append(&path, folders->items[0].name);
    ws_path_append(&path, folders->items[file->folder].name);
  }
  ws_path_append(&path, file->name);
  ws_status_t status = ws_writer_status(&path);
  if (!status) status = ws_dwarf_spend(image, path.size);
  if (!status) status = ws_strings_intern(strings, ws_writer_bytes(&path), &file->path);
  ws_writer_release(&path);
  return status;
}

ws_status_t ws_line_header_path(ws_dwarf_image_t *image, ws_line_header_t *header, uint64_t file,
                                ws_strings_t *strings, const char **out_path) {
  *out_path = NULL;
  if (file >= header->files.count) return WS_OK;
  ws_dwarf_file_t *entry = &header->files.items[file];
  if (!entry->path && entry->name.size) WS_TRY(join_path(image, &header->folders, entry, strings));
  *out_path = entry->path;
  return WS_OK;
}
