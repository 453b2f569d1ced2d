#include "symbols/dwarf/units.h"

#include <dwarf.h>

// How the units' ranges compare with the functions.
typedef struct fit_t {
  size_t good;
  size_t bad;
  size_t partial;  // Of the good ones.
  // Where the last ranges start that are whole functions, and that only start as one does.
  uint64_t last_whole;
  uint64_t last_resized;
} fit_t;

static ws_status_t claim_functions(ws_dwarf_t *dwarf, ws_code_range_t range) {
  WS_TRY(ws_dwarf_spend(&dwarf->image, range.last_function - range.first_function));
  for (uint32_t i = range.first_function; i <= range.last_function; i++) {
    ws_dwarf_function_t *function = &dwarf->functions.items[i];
    if (!function->unit_plus_one) function->unit_plus_one = (uint32_t)dwarf->units.count;
  }
  dwarf->describes_code = true;
  return WS_OK;
}

static void raise_to(uint64_t *highest, uint64_t value) {
  if (value > *highest) *highest = value;
}

static void tally(const ws_dwarf_image_t *image, const ws_dwarf_ranges_t *ranges, fit_t *fit) {
  fit->good += ranges->placed.count;
  fit->bad += ranges->impossible_count;
  raise_to(&fit->last_resized, ranges->last_impossible_start);
  for (size_t i = 0; i < ranges->placed.count; i++) {
    ws_code_range_t range = ranges->placed.items[i];
    bool is_whole = ws_dwarf_is_whole(image, range);
    fit->partial += !is_whole;
    if (ws_dwarf_starts_function(image, range.start))
      raise_to(is_whole ? &fit->last_whole : &fit->last_resized, range.start);
  }
}

static bool is_assembly(Dwarf_Die *root) {
  Dwarf_Attribute attribute;
  Dwarf_Word language = 0;
  return dwarf_formudata(dwarf_attr(root, DW_AT_language, &attribute), &language) == 0 &&
         language == DW_LANG_Mips_Assembler;
}

static ws_status_t add_unit(ws_dwarf_t *dwarf, Dwarf_Die root, uint64_t end, fit_t *fit) {
  if (dwarf_tag(&root) == DW_TAG_invalid) {
    return ws_dwarf_error(&dwarf->image, dwarf_dieoffset(&root), "unknown abbreviation");
  }
  ws_dwarf_ranges_t *ranges = &dwarf->ranges;
  WS_TRY(ws_dwarf_ranges(&dwarf->image, &root, ranges));
  // wasm-opt does not move the ranges that the assembler writes, so they are no evidence.
  if (!is_assembly(&root)) tally(&dwarf->image, ranges, fit);
  WS_TRY(WS_PUSH(&dwarf->units, (ws_dwarf_unit_t){.root = root, .end = end}));
  for (size_t i = 0; i < ranges->placed.count; i++) {
    WS_TRY(claim_functions(dwarf, ranges->placed.items[i]));
  }
  return WS_OK;
}

// Asking libdw for a skeleton unit's other half would make it open whatever path the unit names,
// so this uses only calls that never do.
static ws_status_t list_units(ws_dwarf_t *dwarf, fit_t *fit) {
  ws_dwarf_image_t *image = &dwarf->image;
  uint64_t size = ws_module_custom_section(image->debug, ".debug_info")->payload.size;
  for (Dwarf_Off offset = 0, end = 0; offset < size; offset = end) {
    size_t header_size;
    Dwarf_Off abbreviations;
    int result = dwarf_next_unit(image->dwarf, offset, &end, &header_size, NULL, &abbreviations,
                                 NULL, NULL, NULL, NULL);
    if (result < 0) return ws_dwarf_error(image, offset, NULL);
    if (result > 0 || end > size || end <= offset + header_size) {
      return ws_dwarf_error(image, offset, "unit of an impossible size");
    }
    WS_TRY(ws_dwarf_check_abbreviations(image, abbreviations));
    Dwarf_Die root;
    if (!dwarf_offdie(image->dwarf, offset + header_size, &root)) {
      return ws_dwarf_error(image, offset, NULL);
    }
    WS_TRY(add_unit(dwarf, root, end, fit));
  }
  return WS_OK;
}

// A unit's ranges are its functions. Optimisers spoil a few; a tool that moves code and leaves the
// DWARF alone spoils them from its first change on, and so does an edit.
static ws_status_t check_fit(const ws_dwarf_image_t *image, fit_t fit) {
  bool is_known_build = ws_module_section(image->debug, WS_SECTION_CODE) ||
                        (ws_module_custom_section(image->code, "build_id") &&
                         ws_module_custom_section(image->debug, "build_id"));
  if (!is_known_build) {
    fit.bad += fit.partial;
    fit.good -= fit.partial;
  }
  if (fit.bad <= fit.good / 8 && (is_known_build || fit.last_resized <= fit.last_whole))
    return WS_OK;
  return ws_error("its DWARF does not fit the code (%zu of %zu ranges miss their function), as %s",
                  fit.bad, fit.bad + fit.good,
                  is_known_build ? "after wasm-opt without -g" : "in another build");
}

ws_status_t ws_dwarf_open(const ws_module_t *code, const ws_module_t *debug,
                          ws_positions_t *positions, ws_dwarf_t *out_dwarf) {
  *out_dwarf = (ws_dwarf_t){.positions = positions, .strings = &positions->strings};
  WS_TRY(ws_dwarf_image_open(code, debug, &out_dwarf->image));
  WS_TRY(WS_RESIZE(&out_dwarf->functions, code->imported_function_count + code->bodies.count));
  fit_t fit = {0};
  ws_status_t status = list_units(out_dwarf, &fit);
  ws_status_t misfit = check_fit(&out_dwarf->image, fit);
  if (misfit) {
    out_dwarf->functions.count = 0;
    out_dwarf->describes_code = false;
  }
  return ws_status_first(status, misfit);
}

void ws_dwarf_unit_release(ws_dwarf_unit_t *unit) {
  ws_split_unit_close(&unit->entries);
  WS_RELEASE(&unit->header.folders);
  WS_RELEASE(&unit->header.files);
  WS_RELEASE(&unit->rows);
  WS_RELEASE(&unit->dropped_rows);
}

void ws_dwarf_forget_names(ws_dwarf_t *dwarf) {
  ws_key_set_release(&dwarf->name_keys);
  WS_RELEASE(&dwarf->readable_names);
}

void ws_dwarf_close(ws_dwarf_t *dwarf) {
  for (size_t i = 0; i < dwarf->units.count; i++) ws_dwarf_unit_release(&dwarf->units.items[i]);
  WS_RELEASE(&dwarf->units);
  ws_dwarf_forget_names(dwarf);
  WS_RELEASE(&dwarf->functions);
  WS_RELEASE(&dwarf->ranges.placed);
  ws_dwarf_image_close(&dwarf->image);
}

static ws_dwarf_unit_t *unit_of(ws_dwarf_t *dwarf, uint32_t function) {
  if (function >= dwarf->functions.count) return NULL;
  uint32_t number = dwarf->functions.items[function].unit_plus_one;
  return number ? &dwarf->units.items[number - 1] : NULL;
}

static ws_status_t find_function_entries(ws_dwarf_t *dwarf, const ws_dwarf_unit_t *unit) {
  for (ws_dwarf_walk_t walk = unit->entries;;) {
    WS_TRY(ws_dwarf_walk_next(&walk));
    if (walk.done) return WS_OK;
    if (walk.tag != DW_TAG_subprogram || walk.lacks_addresses) continue;
    WS_TRY(ws_dwarf_ranges(walk.image, &walk.entry, &dwarf->ranges));
    for (size_t i = 0; i < dwarf->ranges.placed.count; i++) {
      ws_code_range_t range = dwarf->ranges.placed.items[i];
      uint32_t function = range.first_function;
      if (function != range.last_function || unit_of(dwarf, function) != unit) continue;
      dwarf->functions.items[function].entry = (uint32_t)dwarf_dieoffset(&walk.entry);
    }
  }
}

void ws_dwarf_start_entries(ws_dwarf_t *dwarf, ws_dwarf_unit_t *unit) {
  unit->entries_read = true;
  unit->entries = (ws_dwarf_walk_t){.entry = unit->root,
                                    .image = &dwarf->image,
                                    .unit_end = unit->end,
                                    .layouts = dwarf->layouts};
}

ws_status_t ws_dwarf_read_entries(ws_dwarf_t *dwarf, ws_dwarf_unit_t *unit) {
  if (unit->entries_read) return WS_OK;
  ws_dwarf_start_entries(dwarf, unit);
  ws_status_t status = WS_OK;
  if (dwarf->split_files && ws_is_skeleton(&unit->root)) {
    status = ws_dwarf_read_lines(dwarf, unit);
    if (!unit->damaged)
      status = ws_split_unit_open(dwarf->split_files, &unit->rows, &unit->entries);
  }
  if (!status) status = find_function_entries(dwarf, unit);
  unit->damaged |= status != WS_OK;
  return status;
}

ws_status_t ws_dwarf_entry(ws_dwarf_t *dwarf, uint32_t function, Dwarf_Die *out_entry) {
  *out_entry = (Dwarf_Die){0};
  ws_dwarf_unit_t *unit = unit_of(dwarf, function);
  if (!unit) return WS_OK;
  WS_TRY(ws_dwarf_read_entries(dwarf, unit));
  uint32_t offset = dwarf->functions.items[function].entry;
  if (unit->damaged || !offset) return WS_OK;
  return dwarf_offdie(unit->entries.image->dwarf, offset, out_entry)
             ? WS_OK
             : ws_dwarf_error(unit->entries.image, offset, NULL);
}

ws_status_t ws_dwarf_function_name(ws_dwarf_t *dwarf, uint32_t function, const char **out_name) {
  *out_name = NULL;
  Dwarf_Die entry;
  WS_TRY(ws_dwarf_entry(dwarf, function, &entry));
  const char *name =
      entry.addr ? ws_dwarf_name(unit_of(dwarf, function)->entries.image, &entry) : NULL;
  if (name) WS_TRY(ws_dwarf_spend_on_text(&dwarf->image, name));
  *out_name = name;
  return WS_OK;
}

ws_status_t ws_dwarf_read_line_header(ws_dwarf_image_t *image, ws_dwarf_unit_t *unit) {
  if (!dwarf_hasattr(&unit->root, DW_AT_stmt_list)) return WS_OK;
  // libdw would check this offset against .debug_line, which it is not given.
  Dwarf_Attribute attribute;
  if (!dwarf_attr(&unit->root, DW_AT_stmt_list, &attribute)) {
    return ws_dwarf_error(image, dwarf_dieoffset(&unit->root), NULL);
  }
  uint8_t offset_size = 4;
  dwarf_diecu(&unit->root, &(Dwarf_Die){0}, NULL, &offset_size);
  const uint8_t *end = (uint8_t *)unit->root.addr + (unit->end - dwarf_dieoffset(&unit->root));
  ws_bytes_t value = {attribute.valp, attribute.valp < end ? (size_t)(end - attribute.valp) : 0};
  ws_reader_t reader = ws_reader_of(value, 0, NULL);
  uint64_t offset = ws_read_fixed(&reader, offset_size);

  const char *folder = dwarf_formstring(dwarf_attr(&unit->root, DW_AT_comp_dir, &attribute));
  WS_TRY(ws_dwarf_spend(image, 1));
  ws_status_t status = ws_line_header_read(image->debug, offset, folder, &unit->header);
  return ws_status_first(status, ws_dwarf_spend(image, unit->header.size));
}

static ws_status_t read_lines(ws_dwarf_image_t *image, ws_dwarf_unit_t *unit) {
  WS_TRY(ws_dwarf_read_line_header(image, unit));
  if (!unit->header.size) return WS_OK;
  return ws_line_program_run(image, &unit->header, &unit->rows, &unit->dropped_rows);
}

ws_status_t ws_dwarf_read_lines(ws_dwarf_t *dwarf, ws_dwarf_unit_t *unit) {
  if (unit->lines_read || unit->damaged) return WS_OK;
  unit->lines_read = true;
  ws_status_t status = read_lines(&dwarf->image, unit);
  unit->damaged = status != WS_OK;
  return status;
}

ws_status_t ws_dwarf_unit(ws_dwarf_t *dwarf, uint32_t function, ws_dwarf_unit_t **out_unit) {
  *out_unit = NULL;
  ws_dwarf_unit_t *unit = unit_of(dwarf, function);
  if (!unit || unit->damaged) return WS_OK;
  WS_TRY(ws_dwarf_read_lines(dwarf, unit));
  *out_unit = unit;
  return WS_OK;
}
