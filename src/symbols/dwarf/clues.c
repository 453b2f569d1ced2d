#include "symbols/dwarf/clues.h"

static ws_status_t add_rows(ws_dwarf_image_t *image, ws_line_header_t *header,
                            const ws_column_rows_t *rows, ws_strings_t *strings,
                            ws_clues_t *clues) {
  static const uint8_t no_md5[WS_MD5_SIZE];
  ws_file_clues_t *file = NULL;
  for (size_t i = 0; i < rows->count; i++) {
    const ws_column_row_t *row = &rows->items[i];
    if (i == 0 || row->file != row[-1].file) {
      const char *path;
      WS_TRY(ws_line_header_path(image, header, row->file, strings, &path));
      file = NULL;
      if (path) WS_TRY(ws_clues_add_file(clues, path, &file));
      const uint8_t *md5 = path ? header->files.items[row->file].md5 : NULL;
      if (md5 && memcmp(md5, no_md5, WS_MD5_SIZE) != 0) file->md5 = md5;
    }
    if (file) WS_TRY(WS_PUSH(&file->landmarks, row->landmark));
  }
  return WS_OK;
}

static ws_status_t add_unit(const ws_dwarf_t *dwarf, size_t number, ws_clue_units_t *units,
                            ws_clues_t *clues) {
  if (units->is_read.items[number]) return WS_OK;
  units->is_read.items[number] = true;
  ws_dwarf_image_t image = dwarf->image;
  image.steps_left = units->steps_left;
  ws_dwarf_unit_t unit = {.root = dwarf->units.items[number].root,
                          .end = dwarf->units.items[number].end};
  ws_column_rows_t rows = {0};
  ws_status_t status = ws_dwarf_read_line_header(&image, &unit);
  if (!status) status = ws_line_program_columns(&image, &unit.header, &rows);
  if (!status) status = add_rows(&image, &unit.header, &rows, dwarf->strings, clues);
  units->steps_left = image.steps_left;
  WS_RELEASE(&rows);
  ws_dwarf_unit_release(&unit);
  if (status == ws_out_of_memory()) return status;
  wasmscope_status_destroy(status);
  return WS_OK;
}

ws_status_t ws_dwarf_add_clues(const ws_dwarf_t *dwarf, uint32_t function, ws_clue_units_t *units,
                               ws_clues_t *clues) {
  if (units->is_read.count == 0) units->steps_left = dwarf->image.steps_left;
  WS_TRY(WS_RESIZE(&units->is_read, dwarf->units.count));
  if (function < dwarf->functions.count) {
    uint32_t unit_plus_one = dwarf->functions.items[function].unit_plus_one;
    return unit_plus_one ? add_unit(dwarf, unit_plus_one - 1, units, clues) : WS_OK;
  }
  for (size_t i = 0; !units->are_all_read && i < dwarf->units.count; i++) {
    WS_TRY(add_unit(dwarf, i, units, clues));
  }
  units->are_all_read = true;
  return WS_OK;
}
