// Finds a module's DWARF or source map, and turns whatever is wrong with it into one notice.
// These functions fail only when memory runs out.
#ifndef WS_SYMBOLS_DEBUG_DATA_H
#define WS_SYMBOLS_DEBUG_DATA_H

#include "base/notices.h"
#include "symbols/dwarf/clues.h"
#include "symbols/dwarf/whole.h"
#include "symbols/linked_file.h"
#include "symbols/source_map.h"

// Its user sets the first four fields, which are borrowed, and zeroes the rest.
typedef struct ws_debug_data_t {
  const ws_module_t *module;
  const char *path;
  ws_notices_t notices;
  ws_positions_t *positions;

  bool has_complained;
  bool dwarf_tried;
  ws_linked_file_t external_file;
  ws_module_t external;    // Empty unless the DWARF is in another file, of the same build.
  const char *dwarf_path;  // Of the file that holds the DWARF.
  ws_dwarf_t dwarf;
  ws_split_files_t split_files;
  bool whole_tried;
  ws_whole_dwarf_t whole;
  ws_clue_units_t clue_units;
  ws_clues_t clues;  // Of the DWARF.
  bool map_tried;
  ws_source_map_t map;
} ws_debug_data_t;

void ws_debug_data_release(ws_debug_data_t *data);

// Sets `whole`, once.
WS_MUST_USE ws_status_t ws_debug_data_read_whole(ws_debug_data_t *data, bool with_dropped);

// As DWARF has it, or NULL. The first call also sets `external`.
WS_MUST_USE ws_status_t ws_debug_data_name(ws_debug_data_t *data, uint32_t function,
                                           const char **out_name);

// As the source map has it, or NULL.
WS_MUST_USE ws_status_t ws_debug_data_mapped_name(ws_debug_data_t *data, uint32_t function,
                                                  const char **out_name);

// Fills the empty `inout_rows` for a function that has a body.
WS_MUST_USE ws_status_t ws_debug_data_rows(ws_debug_data_t *data, uint32_t function,
                                           ws_line_rows_t *inout_rows);

// As ws_dropped_list, but it leaves `inout_dropped` empty without DWARF that can be trusted.
WS_MUST_USE ws_status_t ws_debug_data_dropped(ws_debug_data_t *data,
                                              const ws_key_set_t *undescribed,
                                              ws_dropped_functions_t *inout_dropped);

// As ws_symbols_clues.
WS_MUST_USE ws_status_t ws_debug_data_clues(ws_debug_data_t *data, uint32_t function,
                                            const char *file, const ws_file_clues_t **out_clues);

#endif
