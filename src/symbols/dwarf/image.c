#include "symbols/dwarf/image.h"

#include <dwarf.h>
#include <inttypes.h>

enum { STEPS_PER_BYTE = 8, SIZE_FIELD_LIMIT = 5, ATTRIBUTE_LIMIT = 256 };

// Only these are passed on. Without the sections that name supplementary files, libdw opens none.
static const char *const section_names[WS_DWARF_SECTION_COUNT] = {
    ".debug_info", ".debug_abbrev", ".debug_str",      ".debug_str_offsets",
    ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_line_str",
};

// The null section comes first, then the table of names.
enum { NAMES_INDEX = 1, NAMES_SIZE = 256, HEADER_COUNT = WS_COUNT_OF(section_names) + 2 };

typedef struct headers_t {
  Elf64_Ehdr file;
  Elf64_Shdr sections[HEADER_COUNT];
  char names[NAMES_SIZE];
} headers_t;

static headers_t empty_headers(void) {
  return (headers_t){
      .file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
               .e_type = ET_EXEC,
               .e_version = EV_CURRENT,
               .e_shoff = offsetof(headers_t, sections),
               .e_ehsize = sizeof(Elf64_Ehdr),
               .e_shentsize = sizeof(Elf64_Shdr),
               .e_shnum = NAMES_INDEX + 1,
               .e_shstrndx = NAMES_INDEX},
      .sections[NAMES_INDEX] = {.sh_type = SHT_STRTAB,
                                .sh_offset = offsetof(headers_t, names),
                                .sh_size = NAMES_SIZE},
  };
}

// libdw can read a number or a string that runs past the end of its section.
enum { PADDING = sizeof(uint64_t) };

static bool is_safe_in_place(ws_bytes_t file, ws_bytes_t section) {
  const uint8_t *end = section.data + section.size;
  return section.size > 0 && file.data + file.size - end >= PADDING && end[-1] == 0 && end[0] == 0;
}

// libdw reads only ELF, so the sections are wrapped in the least that it accepts.
static ws_status_t write_elf(const ws_bytes_t *sections, ws_dwarf_image_t *image) {
  ws_writer_t *elf = &image->bytes;
  headers_t headers = empty_headers();
  ws_write_bytes(elf, (ws_bytes_t){(const uint8_t *)&headers, sizeof headers});
  char *name = headers.names + 1;
  for (size_t i = 0; i < WS_COUNT_OF(section_names); i++) {
    if (!sections[i].data) continue;
    ws_bytes_t copied = sections[i];
    if (!image->skeletons && is_safe_in_place(image->debug->bytes, copied)) {
      image->borrowed[headers.file.e_shnum - NAMES_INDEX - 1] = copied;
      copied.size = 1;
    }
    headers.sections[headers.file.e_shnum++] = (Elf64_Shdr){
        .sh_name = (Elf64_Word)(name - headers.names),
        .sh_type = SHT_PROGBITS,
        .sh_offset = elf->size,
        .sh_size = copied.size,
    };
    name = stpcpy(name, section_names[i]) + 1;
    ws_write_bytes(elf, copied);
    ws_write_fixed(elf, 0, PADDING);
  }
  WS_TRY(ws_writer_status(elf));
  memcpy(elf->data, &headers, sizeof headers);
  return WS_OK;
}

// Opens the bytes of `owner`, which may be the image itself.
static ws_status_t open_elf(ws_dwarf_image_t *image, const ws_dwarf_image_t *owner) {
  image->elf = elf_memory((char *)owner->bytes.data, owner->bytes.size);
  if (!image->elf) return ws_dwarf_error(image, 0, elf_errmsg(-1));
  for (size_t i = 0; i < WS_DWARF_SECTION_COUNT; i++) {
    if (!owner->borrowed[i].data) continue;
    Elf_Data *data = elf_getdata(elf_getscn(image->elf, NAMES_INDEX + 1 + i), NULL);
    if (!data) return ws_dwarf_error(image, 0, elf_errmsg(-1));
    data->d_buf = (void *)owner->borrowed[i].data;
    data->d_size = owner->borrowed[i].size;
  }
  image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
  return image->dwarf ? WS_OK : ws_dwarf_error(image, 0, NULL);
}

// `sections` is in the order of `section_names`.
static ws_status_t open_sections(ws_dwarf_image_t *image, const ws_bytes_t *sections) {
  WS_TRY(write_elf(sections, image));
  elf_version(EV_CURRENT);
  return open_elf(image, image);
}

ws_status_t ws_dwarf_image_open(const ws_module_t *code, const ws_module_t *debug,
                                ws_dwarf_image_t *out_image) {
  *out_image = (ws_dwarf_image_t){
      .code = code,
      .debug = debug,
      .info_offset = ws_module_custom_section(debug, ".debug_info")->offset,
      .steps_left = STEPS_PER_BYTE * ((uint64_t)code->bytes.size + debug->bytes.size),
  };
  const ws_section_t *section = ws_module_custom_section(debug, ".debug_abbrev");
  if (!section) return ws_error("the .debug_abbrev section is missing");
  out_image->abbreviations =
      ws_reader_of(section->payload, section->offset, ".debug_abbrev section");
  ws_bytes_t sections[WS_COUNT_OF(section_names)] = {0};
  for (size_t i = 0; i < WS_COUNT_OF(section_names); i++) {
    section = ws_module_custom_section(debug, section_names[i]);
    if (section) sections[i] = section->payload;
  }
  return open_sections(out_image, sections);
}

ws_status_t ws_dwarf_image_open_split(ws_dwarf_image_t *skeletons, ws_bytes_t file, ws_bytes_t info,
                                      ws_bytes_t abbreviations, ws_dwarf_image_t *out_image) {
  *out_image = (ws_dwarf_image_t){
      .code = skeletons->code,
      .debug = skeletons->debug,
      .abbreviations = ws_reader_of(abbreviations, (size_t)(abbreviations.data - file.data),
                                    ".debug_abbrev.dwo section"),
      .info_offset = (size_t)(info.data - file.data),
      .skeletons = skeletons,
  };
  WS_TRY(ws_dwarf_spend(skeletons, info.size + abbreviations.size));
  return open_sections(out_image, (ws_bytes_t[WS_COUNT_OF(section_names)]){info, abbreviations});
}

ws_status_t ws_dwarf_image_open_again(const ws_dwarf_image_t *image, ws_dwarf_image_t *out_image) {
  *out_image = (ws_dwarf_image_t){.code = image->code,
                                  .debug = image->debug,
                                  .abbreviations = image->abbreviations,
                                  .info_offset = image->info_offset};
  return open_elf(out_image, image);
}

void ws_dwarf_image_close(ws_dwarf_image_t *image) {
  dwarf_end(image->dwarf);
  elf_end(image->elf);
  ws_writer_release(&image->bytes);
}

// A range may start at a body's size field instead of at its locals.
static uint32_t function_starting_near(const ws_module_t *code, uint32_t *inout_start,
                                       uint32_t end) {
  for (uint32_t at = *inout_start; at < end && at - *inout_start <= SIZE_FIELD_LIMIT; at++) {
    uint32_t function = ws_module_function_at(code, at);
    if (function == WS_NONE) continue;
    *inout_start = at;
    return function;
  }
  return WS_NONE;
}

ws_range_fit_t ws_dwarf_place(const ws_dwarf_image_t *image, uint64_t low, uint64_t high,
                              ws_code_range_t *out_range) {
  const ws_module_t *code = image->code;
  if (ws_is_tombstone(low) || low == high) return WS_RANGE_REMOVED;
  if (high < low || high > code->bytes.size - code->code_offset) return WS_RANGE_IMPOSSIBLE;
  ws_code_range_t range = {.start = code->code_offset + (uint32_t)low,
                           .end = code->code_offset + (uint32_t)high};
  range.first_function = function_starting_near(code, &range.start, range.end);
  range.last_function = ws_module_function_at(code, range.end - 1);
  if (range.first_function == WS_NONE || range.last_function == WS_NONE) return WS_RANGE_IMPOSSIBLE;
  *out_range = range;
  const ws_body_t *last = ws_module_body(code, range.last_function);
  bool fits = range.first_function == range.last_function || range.end == last->offset + last->size;
  return fits ? WS_RANGE_PLACED : WS_RANGE_IMPOSSIBLE;
}

bool ws_dwarf_starts_function(const ws_dwarf_image_t *image, uint64_t offset) {
  uint32_t function =
      offset < WS_NONE ? ws_module_function_at(image->code, (uint32_t)offset) : WS_NONE;
  return function != WS_NONE && ws_module_body(image->code, function)->offset == offset;
}

bool ws_dwarf_is_whole(const ws_dwarf_image_t *image, ws_code_range_t range) {
  const ws_body_t *last = ws_module_body(image->code, range.last_function);
  return range.start == ws_module_body(image->code, range.first_function)->offset &&
         range.end == last->offset + last->size;
}

ws_status_t ws_dwarf_spend(ws_dwarf_image_t *image, uint64_t steps) {
  if (image->skeletons) image = image->skeletons;
  if (steps <= image->steps_left) {
    image->steps_left -= steps;
    return WS_OK;
  }
  image->steps_left = 0;
  return ws_error("DWARF: its entries overlap or repeat beyond the limit");
}

ws_status_t ws_dwarf_spend_on_text(ws_dwarf_image_t *image, const char *text) {
  if (image->skeletons) image = image->skeletons;
  return ws_dwarf_spend(image, strnlen(text, image->steps_left + 1));
}

void ws_dwarf_allow_for(ws_dwarf_image_t *image, size_t file_size) {
  image->steps_left += STEPS_PER_BYTE * (uint64_t)file_size;
}

// libdw keeps a copy of a table for each unit that uses it, and goes through all the attributes of
// an abbreviation for each entry, even those that take no bytes.
ws_status_t ws_dwarf_check_abbreviations(ws_dwarf_image_t *image, uint64_t offset) {
  ws_reader_t reader = image->abbreviations;
  ws_read_bytes(&reader, offset);
  size_t start = ws_reader_offset(&reader);
  while (ws_reader_remaining(&reader) && ws_read_u64(&reader)) {
    ws_read_u64(&reader);   // The tag.
    ws_read_byte(&reader);  // Whether it has children.
    for (size_t count = 0;; count++) {
      uint64_t attribute = ws_read_u64(&reader);
      uint64_t form = ws_read_u64(&reader);
      if (!attribute && !form) break;
      if (form == DW_FORM_implicit_const) ws_read_sleb(&reader, 64);
      if (count == ATTRIBUTE_LIMIT) ws_reader_fail(&reader, "too many attributes");
    }
  }
  WS_TRY(ws_reader_status(&reader));
  // Each unit looks up a few sections by name.
  return ws_dwarf_spend(image, ws_reader_offset(&reader) - start + image->debug->sections.count);
}

ws_status_t ws_dwarf_error(const ws_dwarf_image_t *image, uint64_t offset, const char *cause) {
  return ws_error("%s%s.debug_info%s section, offset 0x%" PRIx64 ": %s",
                  image->path ? image->path : "", image->path ? ": " : "",
                  image->skeletons ? ".dwo" : "", image->info_offset + offset,
                  cause ? cause : dwarf_errmsg(-1));
}
