#include "symbols/dwarf/entries.h"

#include <dwarf.h>

#include "symbols/dwarf/split_forms.h"

// To find a parent's sibling libdw would read all its descendants again, at every level. But after
// a last child it points at the null entry that ends the list, and the walk goes on from there.
static ws_status_t leave(ws_dwarf_walk_t *walk, uint64_t offset) {
  Dwarf_Die next = {0};
  if (dwarf_siblingof(&walk->entry, &next) < 0) return ws_dwarf_error(walk->image, offset, NULL);
  uint8_t *here = walk->entry.addr;
  uint8_t *end = here + (walk->unit_end - offset);
  uint8_t *at = next.addr;
  if (at <= here) return ws_dwarf_error(walk->image, offset, "entries run past their unit");
  for (; at < end && *at == 0 && walk->depth > 0; at++) walk->depth--;
  walk->done = walk->depth == 0 || at >= end;
  if (!walk->done) walk->entry = (Dwarf_Die){.addr = at, .cu = walk->entry.cu};
  return WS_OK;
}

// The same step as libdw would give. False, with nothing changed, if anything is unusual.
static bool step_by_layouts(ws_dwarf_walk_t *walk, uint64_t offset) {
  uint8_t *here = walk->entry.addr;
  ws_reader_t reader = {.start = here, .at = here, .end = here + (walk->unit_end - offset)};
  const ws_dwarf_layout_t *layout = ws_read_dwarf_layout(walk->layouts, &reader);
  if (!layout) return false;
  ws_skip_dwarf_attributes(walk->layouts, layout, &reader);
  uint32_t depth = walk->depth + layout->has_children;
  for (; depth > 0 && reader.at < reader.end && *reader.at == 0; reader.at++) depth--;
  uint8_t *next = here + (reader.at - here);
  layout = depth > 0 ? ws_read_dwarf_layout(walk->layouts, &reader) : NULL;
  if (!layout) return false;
  uint64_t origin = layout->only_refers ? ws_read_fixed(&reader, sizeof(uint32_t)) : 0;
  walk->entry = (Dwarf_Die){.addr = next, .cu = walk->entry.cu};
  walk->tag = layout->tag;
  walk->depth = depth;
  walk->origin = (uint32_t)origin;
  walk->lacks_addresses = !layout->has_addresses;
  return true;
}

ws_status_t ws_dwarf_walk_next(ws_dwarf_walk_t *walk) {
  uint64_t offset = dwarf_dieoffset(&walk->entry);
  if (offset >= walk->unit_end)
    return ws_dwarf_error(walk->image, offset, "entry outside its unit");
  if (walk->layouts && step_by_layouts(walk, offset)) return ws_dwarf_spend(walk->image, 1);
  walk->origin = 0;
  walk->lacks_addresses = false;
  Dwarf_Die child;
  int childless = dwarf_child(&walk->entry, &child);
  if (childless < 0) return ws_dwarf_error(walk->image, offset, NULL);
  if (!childless) {
    walk->entry = child;
    walk->depth++;
  } else if (walk->depth == 0) {
    walk->done = true;
  } else {
    WS_TRY(leave(walk, offset));
  }
  if (walk->done) return WS_OK;
  walk->tag = dwarf_tag(&walk->entry);
  if (walk->tag == DW_TAG_invalid) {
    return ws_dwarf_error(walk->image, dwarf_dieoffset(&walk->entry), "unknown abbreviation");
  }
  return ws_dwarf_spend(walk->image, 1);
}

bool ws_dwarf_bounds(const ws_dwarf_image_t *image, Dwarf_Die *entry, uint64_t *out_low,
                     uint64_t *out_high) {
  if (!image->skeletons) {
    if (dwarf_lowpc(entry, out_low) != 0) return false;
    if (dwarf_highpc(entry, out_high) != 0) *out_high = *out_low;
    return true;
  }
  if (!ws_split_address(image, entry, DW_AT_low_pc, out_low)) return false;
  if (!ws_split_address(image, entry, DW_AT_high_pc, out_high))
    *out_high = *out_low + ws_dwarf_number(entry, DW_AT_high_pc, 0);
  return true;
}

static ws_status_t add_range(ws_dwarf_image_t *image, uint64_t low, uint64_t high,
                             ws_dwarf_ranges_t *ranges) {
  WS_TRY(ws_dwarf_spend(image, 1));
  ws_code_range_t range;
  ws_range_fit_t fit = ws_dwarf_place(image, low, high, &range);
  if (fit != WS_RANGE_IMPOSSIBLE)
    return fit == WS_RANGE_PLACED ? WS_PUSH(&ranges->placed, range) : WS_OK;
  ranges->impossible_count++;
  uint64_t start = image->code->code_offset + low;
  if (start > ranges->last_impossible_start && ws_dwarf_starts_function(image, start))
    ranges->last_impossible_start = start;
  return WS_OK;
}

static ws_status_t add_split_ranges(ws_dwarf_image_t *image, Dwarf_Die *entry,
                                    ws_dwarf_ranges_t *ranges) {
  uint64_t low, high;
  if (!dwarf_hasattr(entry, DW_AT_ranges)) {
    if (ws_dwarf_bounds(image, entry, &low, &high)) return add_range(image, low, high, ranges);
    if (!dwarf_hasattr(entry, DW_AT_low_pc)) return WS_OK;
    return ws_dwarf_error(image, dwarf_dieoffset(entry), "unknown address");
  }
  ws_split_list_t list = ws_split_list_of(image, entry);
  while (ws_split_list_next(&list, &low, &high)) WS_TRY(add_range(image, low, high, ranges));
  if (!list.reader.error) return WS_OK;
  return ws_dwarf_error(image, dwarf_dieoffset(entry), "damaged list of ranges");
}

ws_status_t ws_dwarf_ranges(ws_dwarf_image_t *image, Dwarf_Die *entry,
                            ws_dwarf_ranges_t *inout_ranges) {
  inout_ranges->placed.count = inout_ranges->impossible_count = 0;
  inout_ranges->last_impossible_start = 0;
  if (image->skeletons) return add_split_ranges(image, entry, inout_ranges);
  Dwarf_Addr base, low, high;
  ptrdiff_t next = 0;
  while ((next = dwarf_ranges(entry, next, &base, &low, &high)) > 0) {
    WS_TRY(add_range(image, low, high, inout_ranges));
  }
  return next < 0 ? ws_dwarf_error(image, dwarf_dieoffset(entry), NULL) : WS_OK;
}

const char *ws_dwarf_name(const ws_dwarf_image_t *image, Dwarf_Die *entry) {
  static const unsigned attributes[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
  for (size_t i = 0; i < WS_COUNT_OF(attributes); i++) {
    Dwarf_Attribute attribute;
    if (!dwarf_attr_integrate(entry, attributes[i], &attribute)) continue;
    const char *name =
        image->skeletons ? ws_split_string(image, &attribute) : dwarf_formstring(&attribute);
    if (name && *name) return name;
  }
  return NULL;
}

uint64_t ws_dwarf_number(Dwarf_Die *entry, unsigned attribute, uint64_t absent) {
  Dwarf_Attribute found;
  Dwarf_Word number;
  return dwarf_formudata(dwarf_attr(entry, attribute, &found), &number) == 0 ? number : absent;
}

bool ws_dwarf_declaration(Dwarf_Die *entry, uint64_t *out_file, uint64_t *out_line) {
  Dwarf_Attribute file, line;
  return dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_decl_file, &file), out_file) == 0 &&
         dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_decl_line, &line), out_line) == 0 &&
         file.cu == entry->cu;
}
