// A unit's line program and its header, in DWARF 2 to 5. libdw can run one too, but it sorts all
// sequences into one list, where rows of removed code look like those of the code now there.
#ifndef WS_SYMBOLS_DWARF_LINES_H
#define WS_SYMBOLS_DWARF_LINES_H

#include "base/reader.h"
#include "symbols/clues.h"
#include "symbols/dwarf/image.h"
#include "symbols/position.h"

typedef struct ws_dwarf_file_t {
  ws_bytes_t name;
  uint64_t folder;
  const uint8_t *md5;  // NULL if there is none.
  const char *path;    // Once it was asked for.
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

// `offset` is in .debug_line. The header starts zeroed. Release its lists also after a failure.
WS_MUST_USE ws_status_t ws_line_header_read(const ws_module_t *debug, uint64_t offset,
                                            const char *compilation_folder,
                                            ws_line_header_t *inout_header);

// The interned path of a file, or NULL if there is none of that number.
WS_MUST_USE ws_status_t ws_line_header_path(ws_dwarf_image_t *image, ws_line_header_t *header,
                                            uint64_t file, ws_strings_t *strings,
                                            const char **out_path);

// Fills the empty `inout_rows`, by rising offset, from the sequences that fit the code.
// `inout_dropped` gets the sequences of dropped code, one after another. Each ends in a row without
// a file, whose offset is the size of the code.
WS_MUST_USE ws_status_t ws_line_program_run(const ws_dwarf_image_t *image,
                                            const ws_line_header_t *header,
                                            ws_source_rows_t *inout_rows,
                                            ws_source_rows_t *inout_dropped);

typedef struct ws_column_row_t {
  uint32_t file;
  ws_landmark_t landmark;
} ws_column_row_t;

typedef WS_VECTOR(ws_column_row_t) ws_column_rows_t;

// Fills the empty `inout_rows` with every row that has a line, also those of dropped code.
WS_MUST_USE ws_status_t ws_line_program_columns(const ws_dwarf_image_t *image,
                                                const ws_line_header_t *header,
                                                ws_column_rows_t *inout_rows);

#endif
