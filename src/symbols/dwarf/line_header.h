// The header of a line program, in DWARF 2 to 5.
#ifndef WS_SYMBOLS_DWARF_LINE_HEADER_H
#define WS_SYMBOLS_DWARF_LINE_HEADER_H

#include "base/reader.h"
#include "base/text.h"
#include "symbols/dwarf/image.h"

typedef struct ws_dwarf_file_t {
  ws_bytes_t name;
  uint64_t folder;
  const char *path;  // Once it was asked for.
} ws_dwarf_file_t;

typedef WS_VECTOR(ws_dwarf_file_t) ws_dwarf_files_t;

typedef struct ws_line_header_t {
  uint8_t address_step;
  int8_t line_base;
  uint8_t line_range;
  uint8_t opcode_base;
  ws_bytes_t operand_counts;  // Of the standard opcodes, from 1.
  // Both are numbered as the unit refers to them. Folder 0 is where the compiler ran.
  ws_dwarf_files_t folders;
  ws_dwarf_files_t files;
  ws_reader_t program;
  size_t size;  // Of the header and the program.
} ws_line_header_t;

// `offset` is in .debug_line. The caller passes a zeroed header, and releases it also on failure.
WS_MUST_USE ws_status_t ws_line_header_read(const ws_module_t *debug, uint64_t offset,
                                            const char *compilation_folder,
                                            ws_line_header_t *inout_header);
void ws_line_header_release(ws_line_header_t *header);

// The interned path of a file, or NULL if there is none of that number.
WS_MUST_USE ws_status_t ws_line_header_path(ws_dwarf_image_t *image, ws_line_header_t *header,
                                            uint64_t file, ws_strings_t *strings,
                                            const char **out_path);

#endif
