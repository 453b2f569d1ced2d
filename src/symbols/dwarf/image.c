#include "symbols/dwarf/image.h"

#include <inttypes.h>

enum { STEPS_PER_BYTE = 8, SIZE_FIELD_LIMIT = 5 };

// Only these are copied. Without the sections that name supplementary files, libdw opens none.
static const char *const section_names[] = {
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

// libdw reads only ELF, so the sections are wrapped in the least that it accepts.
static ws_status_t write_elf(const ws_module_t *debug, ws_writer_t *elf) {
  headers_t headers = empty_headers();
  ws_write_bytes(elf, (ws_bytes_t){(const uint8_t *)&headers, sizeof headers});
  char *name = headers.names + 1;
  for (size_t i = 0; i < WS_COUNT_OF(section_names); i++) {
    const ws_section_t *section = ws_module_custom_section(debug, section_names[i]);
    if (!section) continue;
    headers.sections[headers.file.e_shnum++] = (Elf64_Shdr){
        .sh_name = (Elf64_Word)(name - headers.names),
        .sh_type = SHT_PROGBITS,
        .sh_offset = elf->size,
        .sh_size = section->payload.size,
    };
    name = stpcpy(name, section_names[i]) + 1;
    ws_write_bytes(elf, section->payload);
    ws_write_fixed(elf, 0, sizeof(uint64_t));  // Ends a string that the section leaves open.
  }
  WS_TRY(ws_writer_status(elf));
  memcpy(elf->data, &headers, sizeof headers);
  return WS_OK;
}

ws_status_t ws_dwarf_image_open(const ws_module_t *code, const ws_module_t *debug,
                                ws_dwarf_image_t *out_image) {
  *out_image = (ws_dwarf_image_t){
      .code = code,
      .debug = debug,
      .steps_left = STEPS_PER_BYTE * ((uint64_t)code->bytes.size + debug->bytes.size),
  };
  WS_TRY(write_elf(debug, &out_image->bytes));
  elf_version(EV_CURRENT);
  out_image->elf = elf_memory((char *)out_image->bytes.data, out_image->bytes.size);
  if (!out_image->elf) return ws_dwarf_error(out_image, 0, elf_errmsg(-1));
  out_image->dwarf = dwarf_begin_elf(out_image->elf, DWARF_C_READ, NULL);
  return out_image->dwarf ? WS_OK : ws_dwarf_error(out_image, 0, NULL);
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

ws_status_t ws_dwarf_spend(ws_dwarf_image_t *image, uint64_t steps) {
  if (steps <= image->steps_left) {
    image->steps_left -= steps;
    return WS_OK;
  }
  image->steps_left = 0;
  return ws_error("DWARF: its entries overlap or repeat beyond the limit");
}

ws_status_t ws_dwarf_error(const ws_dwarf_image_t *image, uint64_t offset, const char *cause) {
  const ws_section_t *info = ws_module_custom_section(image->debug, ".debug_info");
  return ws_error(".debug_info section, offset 0x%" PRIx64 ": %s", info->offset + offset,
                  cause ? cause : dwarf_errmsg(-1));
}
