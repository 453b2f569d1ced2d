#include "symbols/dwarf/split_forms.h"

#include <dwarf.h>

static ws_reader_t reader_of(const ws_dwarf_image_t *image, const Dwarf_Attribute *attribute) {
  // The first section is .debug_info.
  ws_bytes_t bytes = image->borrowed[0].data ? image->borrowed[0] : ws_writer_bytes(&image->bytes);
  return ws_reader_at(bytes, (uint64_t)(attribute->valp - bytes.data));
}

// Tables are below 4 GiB, so a larger index may as well be this one.
static uint64_t read_item(ws_bytes_t table, uint64_t index, size_t size, ws_reader_t *failing) {
  ws_reader_t reader = ws_reader_at(table, (index < UINT32_MAX ? index : UINT32_MAX) * size);
  uint64_t item = ws_read_fixed(&reader, size);
  if (reader.error) ws_reader_fail(failing, "index outside its table");
  return item;
}

uint64_t ws_split_offset(const ws_dwarf_image_t *image, Dwarf_Die *entry, unsigned name,
                         uint8_t offset_size) {
  Dwarf_Attribute attribute;
  if (!dwarf_attr(entry, name, &attribute)) return 0;
  ws_reader_t reader = reader_of(image, &attribute);
  return ws_read_fixed(&reader, offset_size);
}

const char *ws_split_string(const ws_dwarf_image_t *image, Dwarf_Attribute *attribute) {
  const ws_split_tables_t *tables = &image->tables;
  ws_reader_t reader = reader_of(image, attribute);
  unsigned form = attribute->form;
  uint64_t index;
  if (form == DW_FORM_strx || form == DW_FORM_GNU_str_index) {
    index = ws_read_u64(&reader);
  } else if (form >= DW_FORM_strx1 && form <= DW_FORM_strx4) {
    index = ws_read_fixed(&reader, form - DW_FORM_strx1 + 1);
  } else {
    return form == DW_FORM_string ? dwarf_formstring(attribute) : NULL;
  }
  uint64_t offset = read_item(tables->string_offsets, index, tables->offset_size, &reader);
  return reader.error || offset >= tables->strings.size
             ? NULL
             : (const char *)tables->strings.data + offset;
}

bool ws_split_address(const ws_dwarf_image_t *image, Dwarf_Die *entry, unsigned name,
                      uint64_t *out_address) {
  Dwarf_Attribute attribute;
  if (!dwarf_attr(entry, name, &attribute)) return false;
  ws_reader_t reader = reader_of(image, &attribute);
  uint64_t index;
  if (attribute.form == DW_FORM_addrx || attribute.form == DW_FORM_GNU_addr_index) {
    index = ws_read_u64(&reader);
  } else if (attribute.form >= DW_FORM_addrx1 && attribute.form <= DW_FORM_addrx4) {
    index = ws_read_fixed(&reader, attribute.form - DW_FORM_addrx1 + 1);
  } else {
    return false;
  }
  *out_address = read_item(image->tables.addresses, index, image->tables.address_size, &reader);
  return !reader.error;
}

ws_split_list_t ws_split_list_of(const ws_dwarf_image_t *image, Dwarf_Die *entry) {
  const ws_split_tables_t *tables = &image->tables;
  ws_split_list_t list = {tables, ws_reader_of(tables->range_lists, 0, NULL), tables->base_address};
  Dwarf_Attribute attribute;
  if (!dwarf_attr(entry, DW_AT_ranges, &attribute) ||
      attribute.form != (tables->version < 5 ? DW_FORM_sec_offset : DW_FORM_rnglistx)) {
    ws_reader_fail(&list.reader, "unknown form");
    return list;
  }
  ws_reader_t value = reader_of(image, &attribute);
  ws_read_bytes(&list.reader, tables->version < 5
                                  ? ws_read_fixed(&value, tables->offset_size)
                                  : read_item(tables->range_lists, ws_read_u64(&value),
                                              tables->offset_size, &list.reader));
  return list;
}

// The base of dropped code must not wrap around to live code.
static uint64_t from_base(const ws_split_list_t *list, uint64_t offset) {
  return list->base >= UINT32_MAX - 1 ? list->base : list->base + offset;
}

static bool read_pair(ws_split_list_t *list, uint64_t *out_low, uint64_t *out_high) {
  size_t size = list->tables->address_size;
  uint64_t first = ws_read_fixed(&list->reader, size), second = ws_read_fixed(&list->reader, size);
  if (first == (size == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX)) {
    list->base = second;
  } else {
    *out_low = from_base(list, first);
    *out_high = from_base(list, second);
  }
  return first || second;
}

static uint64_t read_address(ws_split_list_t *list) {
  return read_item(list->tables->addresses, ws_read_u64(&list->reader), list->tables->address_size,
                   &list->reader);
}

// The kinds that hold an address itself need a linker, which a split unit never meets.
static bool read_kind(ws_split_list_t *list, uint64_t *out_low, uint64_t *out_high) {
  ws_reader_t *reader = &list->reader;
  switch (ws_read_byte(reader)) {
    case DW_RLE_end_of_list:
      return false;
    case DW_RLE_base_addressx:
      list->base = read_address(list);
      break;
    case DW_RLE_startx_endx:
      *out_low = read_address(list);
      *out_high = read_address(list);
      break;
    case DW_RLE_startx_length:
      *out_low = read_address(list);
      *out_high = *out_low + ws_read_u64(reader);
      break;
    case DW_RLE_offset_pair:
      *out_low = from_base(list, ws_read_u64(reader));
      *out_high = from_base(list, ws_read_u64(reader));
      break;
    default:
      ws_reader_fail(reader, "unknown kind of range");
  }
  return true;
}

bool ws_split_list_next(ws_split_list_t *list, uint64_t *out_low, uint64_t *out_high) {
  *out_low = *out_high = 0;
  bool has_item = (list->tables->version < 5 ? read_pair : read_kind)(list, out_low, out_high);
  return has_item && !list->reader.error;
}
