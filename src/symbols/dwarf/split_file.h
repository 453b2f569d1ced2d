// A .dwo file, or a .dwp package of many with its index, as in DWARF 5 and in GNU's extension of 4.
#ifndef WS_SYMBOLS_DWARF_SPLIT_FILE_H
#define WS_SYMBOLS_DWARF_SPLIT_FILE_H

#include "symbols/dwarf/image.h"

typedef enum ws_split_part_t {
  WS_SPLIT_INFO,
  WS_SPLIT_ABBREVIATIONS,
  WS_SPLIT_STRING_OFFSETS,
  WS_SPLIT_RANGE_LISTS,
  WS_SPLIT_STRINGS,  // From here on, the units of a package share them.
  WS_SPLIT_INDEX,
  WS_SPLIT_PART_COUNT,
} ws_split_part_t;

// Views into a file. Its strings end with a NUL.
typedef struct ws_split_file_t {
  ws_bytes_t bytes;
  ws_bytes_t parts[WS_SPLIT_PART_COUNT];
} ws_split_file_t;

// Errors name no file.
WS_MUST_USE ws_status_t ws_split_file_read(ws_bytes_t bytes, ws_split_file_t *out_file);

// Narrows a package to the parts of one unit, and leaves any other file as it is. `image` pays.
WS_MUST_USE ws_status_t ws_split_file_select(ws_split_file_t *inout_file, uint64_t unit_id,
                                             ws_dwarf_image_t *image);

#endif
