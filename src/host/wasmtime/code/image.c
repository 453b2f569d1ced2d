#include "host/wasmtime/code/image.h"

#include <ctype.h>
#include <elf.h>

#include "sample/machine.h"

#define IMAGE_NAME "Wasmtime's compiled code"

enum { WASMTIME_OS_ABI = 200, COMPONENT_FLAG = 2 };

static void read_struct(ws_reader_t *reader, void *out_struct, size_t size) {
  ws_bytes_t bytes = ws_read_bytes(reader, size);
  memset(out_struct, 0, size);
  if (bytes.size == size) memcpy(out_struct, bytes.data, size);
}

static Elf64_Ehdr read_header(ws_bytes_t elf) {
  ws_reader_t reader = ws_reader_of(elf, 0, NULL);
  Elf64_Ehdr header;
  read_struct(&reader, &header, sizeof header);
  return header;
}

// The table of sections comes last.
uint32_t ws_image_size(ws_bytes_t header) {
  Elf64_Ehdr fields = read_header(header);
  if (memcmp(fields.e_ident, ELFMAG, SELFMAG) != 0 || fields.e_ident[EI_CLASS] != ELFCLASS64 ||
      fields.e_ident[EI_OSABI] != WASMTIME_OS_ABI || fields.e_shentsize != sizeof(Elf64_Shdr) ||
      fields.e_shoff < sizeof fields || fields.e_shoff > INT32_MAX) {
    return 0;
  }
  return (uint32_t)(fields.e_shoff + fields.e_shnum * sizeof(Elf64_Shdr));
}

typedef struct sections_t {
  ws_bytes_t address_map;
  ws_bytes_t symbols;
  ws_bytes_t symbol_names;
} sections_t;

static ws_status_t read_section(ws_bytes_t elf, uint64_t table, uint64_t index, uint32_t *out_name,
                                ws_bytes_t *out_contents) {
  ws_reader_t reader = ws_reader_of(elf, 0, IMAGE_NAME);
  ws_read_bytes(&reader, table + index * sizeof(Elf64_Shdr));
  Elf64_Shdr header;
  read_struct(&reader, &header, sizeof header);
  WS_TRY(ws_reader_status(&reader));
  reader = ws_reader_of(elf, 0, IMAGE_NAME);
  ws_read_bytes(&reader, header.sh_offset);
  *out_name = header.sh_name;
  *out_contents = ws_read_bytes(&reader, header.sh_size);
  return ws_reader_status(&reader);
}

static const char *string_at(ws_bytes_t table, uint32_t offset) {
  if (offset >= table.size || table.data[table.size - 1] != 0) return "";
  return (const char *)table.data + offset;
}

static ws_bytes_t read_version(ws_bytes_t engine_section) {
  ws_reader_t reader = ws_reader_of(engine_section, 0, NULL);
  ws_read_byte(&reader);
  ws_bytes_t version = ws_read_bytes(&reader, ws_read_byte(&reader));
  for (size_t i = 0; i < version.size; i++) {
    if (!isgraph(version.data[i])) return (ws_bytes_t){0};
  }
  return version;
}

static ws_status_t find_sections(ws_bytes_t elf, const Elf64_Ehdr *header, ws_image_t *image,
                                 sections_t *sections) {
  uint32_t name_offset = 0;
  ws_bytes_t names = {0};
  WS_TRY(read_section(elf, header->e_shoff, header->e_shstrndx, &name_offset, &names));
  for (uint32_t i = 0; i < header->e_shnum; i++) {
    ws_bytes_t bytes = {0};
    WS_TRY(read_section(elf, header->e_shoff, i, &name_offset, &bytes));
    const char *name = string_at(names, name_offset);
    if (strcmp(name, ".text") == 0) image->text = bytes;
    if (strcmp(name, ".wasmtime.engine") == 0) image->version = read_version(bytes);
    if (strcmp(name, ".wasmtime.info") == 0) image->metadata = bytes;
    if (strcmp(name, ".wasmtime.addrmap") == 0) sections->address_map = bytes;
    if (strcmp(name, ".symtab") == 0) sections->symbols = bytes;
    if (strcmp(name, ".strtab") == 0) sections->symbol_names = bytes;
  }
  return WS_OK;
}

// Whether `text` starts as `pattern` does. There M stands for the number of a module, F for the
// index of a function, N for any other number and * for words with hyphens.
static bool matches(const char *text, const char *pattern, ws_code_t *inout_code) {
  enum { DIGIT_LIMIT = 9, WORDS_LIMIT = 64 };
  ws_code_t code = *inout_code;
  for (; *pattern; pattern++) {
    const char *start = text;
    if (*pattern == '*') {
      while (text - start < WORDS_LIMIT && (isalnum((unsigned char)*text) || *text == '-')) text++;
    } else if (*pattern == 'M' || *pattern == 'F' || *pattern == 'N') {
      uint32_t number = 0;
      while (text - start < DIGIT_LIMIT && isdigit((unsigned char)*text)) {
        number = 10 * number + (uint32_t)(*text++ - '0');
      }
      if (*pattern == 'M') code.module = number;
      if (*pattern == 'F') code.index = number;
    } else if (*text == *pattern) {
      text++;
    }
    if (text == start) return false;
  }
  *inout_code = code;
  return true;
}

static void classify(ws_code_t *code) {
  static const struct {
    const char *pattern;
    ws_code_kind_t kind;
  } patterns[] = {
      {"wasm[M]::function[F]", WS_CODE_FUNCTION},
      {"wasm[M]::array_to_wasm_trampoline[F]", WS_CODE_ENTRY},
      {"signatures[", WS_CODE_EXIT},
      {"wasmtime_builtin_", WS_CODE_BUILTIN},
      {"module_start[M]::Array", WS_CODE_ENTRY},
      {"module_start[M]::Wasm", WS_CODE_START_UP},
      {"component-trampolines[N]-wasm-call", WS_CODE_EXIT},
      {"component-trampolines[N]-array-call", WS_CODE_ENTRY},
      {"component-*[N]_wasm_call", WS_CODE_EXIT},
      {"component-*[N]_array_call", WS_CODE_ENTRY},
      {"component-*_wasm_call", WS_CODE_EXIT},
      {"resource_drop_trampoline", WS_CODE_EXIT},
  };
  for (size_t i = 0; i < WS_COUNT_OF(patterns); i++) {
    if (!matches(code->name, patterns[i].pattern, code)) continue;
    code->kind = patterns[i].kind;
    if (code->kind == WS_CODE_BUILTIN) code->name += strlen(patterns[i].pattern);
    return;
  }
}

static int compare_codes(const void *a, const void *b) {
  return WS_COMPARE(((const ws_code_t *)a)->start, ((const ws_code_t *)b)->start);
}

static ws_status_t read_symbols(const sections_t *sections, ws_image_t *image) {
  ws_reader_t reader = ws_reader_of(sections->symbols, 0, NULL);
  bool is_sorted = true;
  for (uint64_t previous = 0; ws_reader_remaining(&reader) >= sizeof(Elf64_Sym);) {
    Elf64_Sym symbol;
    read_struct(&reader, &symbol, sizeof symbol);
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0) continue;
    if (symbol.st_value > image->text.size || symbol.st_size > image->text.size - symbol.st_value) {
      return ws_error(IMAGE_NAME " has a symbol outside its text");
    }
    is_sorted &= previous <= symbol.st_value;
    previous = symbol.st_value;
    ws_code_t code = {.start = (uint32_t)symbol.st_value,
                      .size = (uint32_t)symbol.st_size,
                      .kind = WS_CODE_OTHER,
                      .index = WS_NONE,
                      .name = string_at(sections->symbol_names, symbol.st_name),
                      .module = WS_NONE};
    WS_TRY(WS_PUSH(&image->codes, code));
  }
  if (!is_sorted) WS_SORT(&image->codes, compare_codes);
  // The names lie in another order than the symbols, so each is a cache miss.
  enum { LOOK_AHEAD = 16 };
  for (size_t i = 0; i < image->codes.count; i++) {
    ws_code_t *code = &image->codes.items[i];
    if (i + LOOK_AHEAD < image->codes.count) __builtin_prefetch(code[LOOK_AHEAD].name);
    classify(code);
    if (i > 0 && code[-1].start + code[-1].size > code->start) {
      return ws_error(IMAGE_NAME " has symbols that overlap");
    }
  }
  return WS_OK;
}

static ws_status_t read_image(ws_bytes_t elf, ws_image_t *image) {
  uint32_t size = ws_image_size(elf);
  if (size == 0) return ws_error("this is not " IMAGE_NAME);
  if (size < elf.size) elf.size = size;
  Elf64_Ehdr header = read_header(elf);
  if (header.e_machine == EM_X86_64) image->isa = WS_ISA_X86_64;
  if (header.e_machine == EM_AARCH64) image->isa = WS_ISA_AARCH64;
  if (!image->isa) return ws_error("the compiled code is for neither x86-64 nor AArch64");
  image->is_component = header.e_flags & COMPONENT_FLAG;
  sections_t sections = {0};
  WS_TRY(find_sections(elf, &header, image, &sections));
  if (sections.address_map.data) {
    image->address_map = ws_address_map_of(sections.address_map, image->text.size);
  }
  return read_symbols(&sections, image);
}

ws_status_t ws_image_read(ws_bytes_t elf, ws_image_t *out_image) {
  *out_image = (ws_image_t){0};
  ws_status_t status = read_image(elf, out_image);
  if (status) ws_image_release(out_image);
  return status;
}

void ws_image_release(ws_image_t *image) {
  WS_RELEASE(&image->codes);
}

static int compare_offset_with_code(const void *key, const void *item) {
  uint64_t offset = *(const uint64_t *)key;
  const ws_code_t *code = item;
  return offset < code->start ? -1 : offset - code->start >= code->size;
}

const ws_code_t *ws_image_code_at(const ws_image_t *image, uint64_t text_offset) {
  if (image->codes.count == 0) return NULL;
  return bsearch(&text_offset, image->codes.items, image->codes.count, sizeof(ws_code_t),
                 compare_offset_with_code);
}

const ws_code_t *ws_image_direct_callee(const ws_image_t *image, uint32_t return_offset) {
  enum { LONGEST_CALL = 5 };
  if (return_offset < LONGEST_CALL || return_offset > image->text.size) return NULL;
  uintptr_t text = (uintptr_t)image->text.data;
  uint64_t target = ws_direct_callee(image->isa, text + return_offset) - text;
  const ws_code_t *callee = ws_image_code_at(image, target);
  return callee && callee->start == target ? callee : NULL;
}

const char *ws_code_function_name(const ws_code_t *function) {
  const char *rest = strchr(strchr(function->name, ']') + 1, ']') + 1;
  return strncmp(rest, "::", 2) == 0 && rest[2] ? rest + 2 : NULL;
}

static uint32_t offset_in_module(const ws_code_t *code, uint32_t offset_in_file) {
  if (offset_in_file == WS_NONE || code->module_start == WS_NONE) return WS_NONE;
  return offset_in_file - code->module_start;
}

// Nothing in the map ends a function, so entries before the start of `code` are a neighbour's.
uint32_t ws_image_offset_at(const ws_image_t *image, const ws_code_t *code, uint32_t text_offset) {
  uint32_t offset = WS_NONE;
  ws_map_cursor_t cursor = ws_address_map_seek(&image->address_map, text_offset);
  while (ws_address_map_next(&cursor) && cursor.text_offset <= text_offset) {
    if (cursor.text_offset >= code->start) offset = cursor.offset;
  }
  return offset_in_module(code, offset);
}

ws_status_t ws_image_native_code(const ws_image_t *image, const ws_code_t *code,
                                 ws_address_rows_t *rows, ws_native_code_t *out_native) {
  rows->count = 0;
  WS_TRY(WS_PUSH(rows, (ws_address_row_t){0, WS_NONE}));
  ws_map_cursor_t cursor = ws_address_map_seek(&image->address_map, code->start);
  while (ws_address_map_next(&cursor) && cursor.text_offset < code->start + code->size) {
    if (cursor.text_offset < code->start) continue;
    ws_address_row_t row = {cursor.text_offset - code->start,
                            offset_in_module(code, cursor.offset)};
    if (rows->items[rows->count - 1].native_offset == row.native_offset) rows->count--;
    if (rows->count > 0 && rows->items[rows->count - 1].offset == row.offset) continue;
    WS_TRY(WS_PUSH(rows, row));
  }
  *out_native = (ws_native_code_t){.isa = image->isa,
                                   .bytes = {image->text.data + code->start, code->size},
                                   .rows = rows->items,
                                   .row_count = rows->count};
  return WS_OK;
}
