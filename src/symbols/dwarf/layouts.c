#include "symbols/dwarf/layouts.h"

#include <dwarf.h>

// A value whose size is its own affair.
typedef enum value_t { VALUE_NONE, VALUE_NUMBER, VALUE_SIZED, VALUE_TEXT, VALUE_UNKNOWN } value_t;

// So many bytes, and then a value. The last step of a layout has none.
typedef struct ws_dwarf_step_t {
  uint32_t size;
  value_t value;
} step_t;

typedef struct sizes_t {
  Dwarf_Half version;
  uint8_t address;
  uint8_t offset;
} sizes_t;

static step_t step_of(uint64_t form, sizes_t sizes) {
  switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
      return (step_t){0, VALUE_NONE};
    case DW_FORM_flag:
    case DW_FORM_data1:
    case DW_FORM_strx1:
      return (step_t){1, VALUE_NONE};
    case DW_FORM_data2:
    case DW_FORM_strx2:
      return (step_t){2, VALUE_NONE};
    case DW_FORM_strx3:
      return (step_t){3, VALUE_NONE};
    case DW_FORM_data4:
    case DW_FORM_strx4:
    case DW_FORM_ref4:
      return (step_t){4, VALUE_NONE};
    case DW_FORM_data8:
      return (step_t){8, VALUE_NONE};
    case DW_FORM_addr:
      return (step_t){sizes.address, VALUE_NONE};
    case DW_FORM_ref_addr:
      return (step_t){sizes.version == 2 ? sizes.address : sizes.offset, VALUE_NONE};
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_sec_offset:
      return (step_t){sizes.offset, VALUE_NONE};
    case DW_FORM_udata:
    case DW_FORM_sdata:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx:
      return (step_t){0, VALUE_NUMBER};
    case DW_FORM_exprloc:
    case DW_FORM_block:
      return (step_t){0, VALUE_SIZED};
    case DW_FORM_string:
      return (step_t){0, VALUE_TEXT};
    default:
      return (step_t){0, VALUE_UNKNOWN};
  }
}

static bool describes_function(uint64_t attribute) {
  return attribute == DW_AT_name || attribute == DW_AT_linkage_name ||
         attribute == DW_AT_MIPS_linkage_name || attribute == DW_AT_decl_file ||
         attribute == DW_AT_decl_line || attribute == DW_AT_external;
}

static ws_status_t add_layout(ws_dwarf_layouts_t *layouts, sizes_t sizes, ws_reader_t *reader) {
  uint64_t tag = ws_read_u64(reader);
  uint8_t children = ws_read_byte(reader);
  ws_dwarf_layout_t layout = {.tag = (int)(tag & DW_TAG_hi_user),
                              .has_children = children == DW_CHILDREN_yes,
                              .is_known = tag > 0 && tag <= DW_TAG_hi_user,
                              .first_step = (uint32_t)layouts->steps.count};
  uint32_t size = 0;
  for (bool is_first = true;; is_first = false) {
    uint64_t attribute = ws_read_u64(reader), form = ws_read_u64(reader);
    if (!attribute && !form) break;
    if (form == DW_FORM_implicit_const) ws_read_sleb(reader, 64);
    if (is_first) layout.only_refers = attribute == DW_AT_abstract_origin && form == DW_FORM_ref4;
    layout.only_refers &= !describes_function(attribute);
    layout.has_addresses |= attribute == DW_AT_low_pc || attribute == DW_AT_ranges;
    step_t step = step_of(form, sizes);
    // libdw follows a link to a sibling, wherever it leads.
    layout.is_known &= step.value != VALUE_UNKNOWN && attribute != DW_AT_sibling && attribute > 0 &&
                       attribute <= DW_AT_hi_user;
    size += step.size;
    if (step.value == VALUE_NONE) continue;
    WS_TRY(WS_PUSH(&layouts->steps, (step_t){size, step.value}));
    size = 0;
  }
  layout.is_known &= !reader->error;
  WS_TRY(WS_PUSH(&layouts->steps, (step_t){size, VALUE_NONE}));
  return WS_PUSH(&layouts->items, layout);
}

ws_status_t ws_dwarf_layouts_read(const ws_dwarf_image_t *image, Dwarf_Die *root,
                                  ws_dwarf_layouts_t *inout_layouts) {
  inout_layouts->items.count = inout_layouts->steps.count = 0;
  sizes_t sizes;
  Dwarf_Off offset;
  if (!dwarf_cu_die(root->cu, &(Dwarf_Die){0}, &sizes.version, &offset, &sizes.address,
                    &sizes.offset, NULL, NULL)) {
    return WS_OK;
  }
  ws_reader_t reader = image->abbreviations;
  ws_read_bytes(&reader, offset);
  // Compilers number them in order.
  while (ws_read_u64(&reader) == inout_layouts->items.count + 1) {
    WS_TRY(add_layout(inout_layouts, sizes, &reader));
  }
  return WS_OK;
}

void ws_dwarf_layouts_release(ws_dwarf_layouts_t *layouts) {
  WS_RELEASE(&layouts->items);
  WS_RELEASE(&layouts->steps);
}

// Signed or not, and as long as 64 bits can make it.
static void skip_number(ws_reader_t *reader) {
  enum { LONGEST = 10 };
  for (int size = 1; ws_read_byte(reader) & 0x80; size++) {
    if (size == LONGEST) ws_reader_fail(reader, "integer too long");
  }
}

void ws_skip_dwarf_attributes(const ws_dwarf_layouts_t *layouts, const ws_dwarf_layout_t *layout,
                              ws_reader_t *reader) {
  for (const step_t *step = &layouts->steps.items[layout->first_step];; step++) {
    if (step->size > ws_reader_remaining(reader)) {
      ws_reader_fail(reader, "unexpected end");
      return;
    }
    reader->at += step->size;
    if (step->value == VALUE_NONE) return;
    if (step->value == VALUE_NUMBER) skip_number(reader);
    if (step->value == VALUE_SIZED) ws_read_sized(reader);
    while (step->value == VALUE_TEXT && ws_read_byte(reader)) continue;
  }
}
