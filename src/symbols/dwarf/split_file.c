#include "symbols/dwarf/split_file.h"

#include <dwarf.h>

enum { COLUMN_LIMIT = 16, ID_SIZE = 8, NUMBER_SIZE = 4 };

static const struct {
  const char *name;
  uint32_t column;
} kinds[WS_SPLIT_PART_COUNT] = {
    [WS_SPLIT_INFO] = {".debug_info.dwo", DW_SECT_INFO},
    [WS_SPLIT_ABBREVIATIONS] = {".debug_abbrev.dwo", DW_SECT_ABBREV},
    [WS_SPLIT_STRING_OFFSETS] = {".debug_str_offsets.dwo", DW_SECT_STR_OFFSETS},
    [WS_SPLIT_RANGE_LISTS] = {".debug_rnglists.dwo", DW_SECT_RNGLISTS},
    [WS_SPLIT_STRINGS] = {".debug_str.dwo", 0},
    [WS_SPLIT_INDEX] = {".debug_cu_index", 0},
};

ws_status_t ws_split_file_read(ws_bytes_t bytes, ws_split_file_t *out_file) {
  *out_file = (ws_split_file_t){.bytes = bytes};
  ws_module_t module;
  WS_TRY(ws_module_read(bytes, &module));
  for (size_t i = 0; i < WS_SPLIT_PART_COUNT; i++) {
    const ws_section_t *section = ws_module_custom_section(&module, kinds[i].name);
    if (section) out_file->parts[i] = section->payload;
  }
  ws_module_release(&module);
  ws_bytes_t *strings = &out_file->parts[WS_SPLIT_STRINGS];
  while (strings->size && strings->data[strings->size - 1]) strings->size--;
  if (out_file->parts[WS_SPLIT_INFO].size && out_file->parts[WS_SPLIT_ABBREVIATIONS].size)
    return WS_OK;
  return ws_error("it holds no split DWARF");
}

static uint64_t item_of(ws_bytes_t table, uint64_t index, size_t size) {
  ws_reader_t reader = ws_reader_at(table, index * size);
  return ws_read_fixed(&reader, size);
}

// From 1, or 0 if there is none.
static ws_status_t find_row(ws_bytes_t ids, ws_bytes_t rows, uint64_t unit_id,
                            ws_dwarf_image_t *image, uint64_t *out_row) {
  uint64_t count = rows.size / NUMBER_SIZE, slot = unit_id, step = unit_id >> 32 | 1;
  for (uint64_t i = 0; i < count; i++, slot += step) {
    WS_TRY(ws_dwarf_spend(image, 1));
    slot &= count - 1;
    *out_row = item_of(rows, slot, NUMBER_SIZE);
    if (!*out_row || item_of(ids, slot, ID_SIZE) == unit_id) return WS_OK;
  }
  *out_row = 0;
  return WS_OK;
}

ws_status_t ws_split_file_select(ws_split_file_t *inout_file, uint64_t unit_id,
                                 ws_dwarf_image_t *image) {
  ws_bytes_t index = inout_file->parts[WS_SPLIT_INDEX];
  if (!index.size) return WS_OK;
  ws_reader_t reader =
      ws_reader_of(index, (size_t)(index.data - inout_file->bytes.data), ".debug_cu_index section");
  uint64_t version = ws_read_fixed(&reader, NUMBER_SIZE);
  if (version != 2 && version != 5) ws_reader_fail(&reader, "unknown version");
  uint64_t column_count = ws_read_fixed(&reader, NUMBER_SIZE);
  if (column_count > COLUMN_LIMIT) ws_reader_fail(&reader, "more than 16 columns");
  uint64_t unit_count = ws_read_fixed(&reader, NUMBER_SIZE);
  uint64_t slot_count = ws_read_fixed(&reader, NUMBER_SIZE);
  ws_bytes_t ids = ws_read_bytes(&reader, slot_count * ID_SIZE);
  ws_bytes_t rows = ws_read_bytes(&reader, slot_count * NUMBER_SIZE);
  // The first row says what each column is.
  ws_bytes_t offsets = ws_read_bytes(&reader, (unit_count + 1) * column_count * NUMBER_SIZE);
  ws_bytes_t sizes = ws_read_bytes(&reader, unit_count * column_count * NUMBER_SIZE);
  WS_TRY(ws_reader_status(&reader));
  uint64_t row = 0;
  WS_TRY(find_row(ids, rows, unit_id, image, &row));
  for (size_t part = 0; part < WS_SPLIT_STRINGS; part++) {
    ws_bytes_t whole = inout_file->parts[part];
    inout_file->parts[part].size = 0;
    for (size_t column = 0; row && column < column_count; column++) {
      if (item_of(offsets, column, NUMBER_SIZE) != kinds[part].column) continue;
      if (part == WS_SPLIT_RANGE_LISTS && version == 2) continue;  // That number meant macros.
      ws_reader_t own =
          ws_reader_at(whole, item_of(offsets, row * column_count + column, NUMBER_SIZE));
      inout_file->parts[part] =
          ws_read_bytes(&own, item_of(sizes, (row - 1) * column_count + column, NUMBER_SIZE));
      if (own.error || row > unit_count)
        return ws_error("its index leads outside %s", kinds[part].name);
    }
  }
  return WS_OK;
}
