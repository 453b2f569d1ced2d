#include "host/wasmtime/image.h"

#include <gelf.h>

#include "base/reader.h"

#define TEXT_OF(number) #number
#define EXPANDED_TEXT_OF(number) TEXT_OF(number)
#define MAJOR_VERSION EXPANDED_TEXT_OF(WASMTIME_VERSION_MAJOR)

enum { ENTRIES_PER_BLOCK = 128, MAP_HEADER_SIZE = 8, BLOCK_HEADER_SIZE = 8 };

typedef struct sections_t {
  ws_bytes_t engine;
  ws_bytes_t names;
  Elf_Scn *symbols;
} sections_t;

static ws_status_t elf_failure(void) {
  return ws_error("cannot read Wasmtime's compiled code: %s", elf_errmsg(-1));
}

static ws_status_t find_sections(Elf *elf, const uint8_t *start, ws_image_t *image,
                                 sections_t *out_sections) {
  size_t section_names = 0;
  if (elf_getshdrstrndx(elf, &section_names) != 0) return elf_failure();
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header)) return elf_failure();
    const char *name = elf_strptr(elf, section_names, header.sh_name);
    if (!name) return elf_failure();
    ws_bytes_t bytes = {start + header.sh_offset, header.sh_size};
    if (strcmp(name, ".text") == 0) image->text = bytes;
    if (strcmp(name, ".wasmtime.addrmap") == 0) image->address_map = bytes;
    if (strcmp(name, ".wasmtime.engine") == 0) out_sections->engine = bytes;
    if (strcmp(name, ".strtab") == 0) out_sections->names = bytes;
    if (header.sh_type == SHT_SYMTAB) out_sections->symbols = section;
  }
  return WS_OK;
}

// The address map has no version of its own, and its layout has changed between releases.
static ws_status_t check_version(ws_bytes_t engine_section) {
  ws_reader_t reader = ws_reader_of(engine_section, 0, "Wasmtime's version");
  ws_read_byte(&reader);
  ws_bytes_t version = ws_read_bytes(&reader, ws_read_byte(&reader));
  WS_TRY(ws_reader_status(&reader));
  if (ws_bytes_are(version, MAJOR_VERSION)) return WS_OK;
  return ws_error("the Wasmtime library is version %.*s, but this build needs " MAJOR_VERSION,
                  WS_BYTES_ARGUMENTS(version));
}

// Whether `text` starts as `pattern` does. There M stands for the number of a module, F for the
// index of a function and N for any other number.
static bool matches(const char *text, const char *pattern, ws_code_t *inout_code) {
  ws_code_t code = *inout_code;
  for (; *pattern; pattern++) {
    if (*pattern != 'M' && *pattern != 'F' && *pattern != 'N') {
      if (*text++ != *pattern) return false;
      continue;
    }
    char *end = NULL;
    uint32_t number = (uint32_t)strtoul(text, &end, 10);
    text = end;
    if (*pattern == 'M') code.module = number;
    if (*pattern == 'F') code.index = number;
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
  return WS_COMPARE(((const ws_code_t *)a)->address, ((const ws_code_t *)b)->address);
}

static ws_status_t read_symbols(const sections_t *sections, ws_image_t *image) {
  Elf_Data *data = elf_getdata(sections->symbols, NULL);
  GElf_Sym symbol;
  for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
    if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_size == 0) continue;
    if (symbol.st_name >= sections->names.size) continue;
    ws_code_t code = {.address = (uintptr_t)image->text.data + symbol.st_value,
                      .size = (uint32_t)symbol.st_size,
                      .kind = WS_CODE_OTHER,
                      .index = WS_NONE,
                      .name = (const char *)sections->names.data + symbol.st_name,
                      .module = WS_NONE};
    WS_TRY(WS_PUSH(&image->codes, code));
  }
  // The names lie in another order than the symbols, so each is a cache miss.
  enum { LOOK_AHEAD = 16 };
  bool is_sorted = true;
  for (size_t i = 0; i < image->codes.count; i++) {
    ws_code_t *code = &image->codes.items[i];
    if (i + LOOK_AHEAD < image->codes.count) __builtin_prefetch(code[LOOK_AHEAD].name);
    classify(code);
    is_sorted &= i == 0 || code[-1].address <= code->address;
  }
  if (!is_sorted) WS_SORT(&image->codes, compare_codes);
  return WS_OK;
}

static ws_status_t read_elf(Elf *elf, const uint8_t *start, ws_image_t *image) {
  GElf_Ehdr header;
  if (!gelf_getehdr(elf, &header)) return elf_failure();
  if (header.e_machine == EM_X86_64) image->isa = WS_ISA_X86_64;
  if (header.e_machine == EM_AARCH64) image->isa = WS_ISA_AARCH64;
  if (!image->isa) return ws_error("the compiled code is for neither x86-64 nor AArch64");
  sections_t sections = {0};
  WS_TRY(find_sections(elf, start, image, &sections));
  WS_TRY(check_version(sections.engine));
  return read_symbols(&sections, image);
}

static ws_status_t read_image(ws_bytes_t bytes, ws_image_t *out_image) {
  *out_image = (ws_image_t){0};
  elf_version(EV_CURRENT);
  Elf *elf = elf_memory((char *)bytes.data, bytes.size);
  if (!elf) return elf_failure();
  ws_status_t status = read_elf(elf, bytes.data, out_image);
  elf_end(elf);
  if (status) ws_image_release(out_image);
  return status;
}

ws_status_t ws_image_read(const wasmtime_module_t *module, ws_image_t *out_image) {
  void *start = NULL;
  void *end = NULL;
  wasmtime_module_image_range(module, &start, &end);
  return read_image((ws_bytes_t){start, (size_t)((char *)end - (char *)start)}, out_image);
}

// Wasmtime's own adapter modules are numbered after those of the file.
static bool place_in_module(ws_code_t *code, const ws_program_t *program) {
  if (code->module >= program->modules.count) {
    if (code->kind == WS_CODE_FUNCTION) code->kind = WS_CODE_ADAPTER;
    code->module = code->index = WS_NONE;
    return true;
  }
  const ws_binary_t *binary = program->modules.items[code->module].binary;
  code->module_start = binary->component_offset;
  return code->kind != WS_CODE_FUNCTION || ws_module_body(&binary->module, code->index);
}

ws_status_t ws_image_read_component(ws_bytes_t elf, const ws_program_t *program,
                                    ws_image_t *out_image) {
  WS_TRY(read_image(elf, out_image));
  for (size_t i = 0; i < out_image->codes.count; i++) {
    if (place_in_module(&out_image->codes.items[i], program)) continue;
    ws_image_release(out_image);
    return ws_error("Wasmtime's compiled code does not fit the component's core modules");
  }
  return WS_OK;
}

void ws_image_release(ws_image_t *image) {
  WS_RELEASE(&image->codes);
}

static int compare_address_with_code(const void *key, const void *item) {
  uintptr_t address = *(const uintptr_t *)key;
  const ws_code_t *code = item;
  return address < code->address ? -1 : address - code->address >= code->size;
}

const ws_code_t *ws_image_code_at(const ws_image_t *image, uintptr_t address) {
  if (image->codes.count == 0) return NULL;
  return bsearch(&address, image->codes.items, image->codes.count, sizeof(ws_code_t),
                 compare_address_with_code);
}

// The address map has two counts, a header for each block, and the blocks' entries as differences.
typedef struct map_cursor_t {
  ws_bytes_t map;
  uint32_t entry_count;
  uint32_t block_count;
  uint32_t next_entry;
  ws_reader_t block;
  uint32_t last_known_offset;  // In this block, or WS_NONE.
  uint32_t text_offset;        // These two are the current entry.
  uint32_t offset;
} map_cursor_t;

static ws_reader_t map_reader_at(ws_bytes_t map, uint64_t position) {
  ws_reader_t reader = ws_reader_of(map, 0, "Wasmtime's address map");
  ws_read_bytes(&reader, position);
  return reader;
}

static ws_reader_t block_header(ws_bytes_t map, uint64_t block) {
  return map_reader_at(map, MAP_HEADER_SIZE + block * BLOCK_HEADER_SIZE);
}

// Stands before the last block that starts at or before `text_offset`.
static map_cursor_t map_seek(ws_bytes_t map, uint32_t text_offset) {
  ws_reader_t reader = map_reader_at(map, 0);
  map_cursor_t cursor = {.map = map};
  cursor.entry_count = (uint32_t)ws_read_fixed(&reader, 4);
  cursor.block_count = (uint32_t)ws_read_fixed(&reader, 4);
  uint32_t low = 0;
  for (uint32_t high = cursor.block_count; high - low > 1;) {
    uint32_t middle = low + (high - low) / 2;
    ws_reader_t header = block_header(map, middle);
    *(ws_read_fixed(&header, 4) <= text_offset ? &low : &high) = middle;
  }
  cursor.next_entry = low * ENTRIES_PER_BLOCK;
  return cursor;
}

static void map_open_block(map_cursor_t *cursor) {
  ws_reader_t header = block_header(cursor->map, cursor->next_entry / ENTRIES_PER_BLOCK);
  cursor->text_offset = (uint32_t)ws_read_fixed(&header, 4);
  uint64_t bodies = MAP_HEADER_SIZE + (uint64_t)cursor->block_count * BLOCK_HEADER_SIZE;
  cursor->block = map_reader_at(cursor->map, bodies + ws_read_fixed(&header, 4));
  cursor->last_known_offset = WS_NONE;
}

static bool map_next(map_cursor_t *cursor) {
  if (cursor->next_entry >= cursor->entry_count) return false;
  if (cursor->next_entry % ENTRIES_PER_BLOCK == 0) map_open_block(cursor);
  cursor->next_entry++;
  uint64_t token = ws_read_u64(&cursor->block);
  cursor->text_offset += (uint32_t)(token >> 1);
  if (token & 1) {
    cursor->offset = WS_NONE;
  } else {
    cursor->offset = cursor->last_known_offset == WS_NONE
                         ? ws_read_u32(&cursor->block)
                         : cursor->last_known_offset + (uint32_t)ws_read_sleb(&cursor->block, 64);
    cursor->last_known_offset = cursor->offset;
  }
  return !cursor->block.error;
}

static uint32_t text_offset_of(const ws_image_t *image, uintptr_t address) {
  return (uint32_t)(address - (uintptr_t)image->text.data);
}

static uint32_t offset_in_module(const ws_code_t *code, uint32_t offset_in_file) {
  return offset_in_file == WS_NONE ? WS_NONE : offset_in_file - code->module_start;
}

// Nothing in the map ends a function, so entries before the start of `code` are a neighbour's.
uint32_t ws_image_offset_at(const ws_image_t *image, const ws_code_t *code, uintptr_t address) {
  uint32_t start = text_offset_of(image, code->address);
  uint32_t wanted = text_offset_of(image, address);
  uint32_t offset = WS_NONE;
  map_cursor_t cursor = map_seek(image->address_map, wanted);
  while (map_next(&cursor) && cursor.text_offset <= wanted) {
    if (cursor.text_offset >= start) offset = cursor.offset;
  }
  return offset_in_module(code, offset);
}

ws_status_t ws_image_native_code(const ws_image_t *image, const ws_code_t *code,
                                 ws_address_rows_t *rows, ws_native_code_t *out_native) {
  uint32_t start = text_offset_of(image, code->address);
  rows->count = 0;
  WS_TRY(WS_PUSH(rows, (ws_address_row_t){0, WS_NONE}));
  map_cursor_t cursor = map_seek(image->address_map, start);
  while (map_next(&cursor) && cursor.text_offset < start + code->size) {
    if (cursor.text_offset < start) continue;
    ws_address_row_t row = {cursor.text_offset - start, offset_in_module(code, cursor.offset)};
    if (rows->items[rows->count - 1].native_offset == row.native_offset) rows->count--;
    if (rows->count > 0 && rows->items[rows->count - 1].offset == row.offset) continue;
    WS_TRY(WS_PUSH(rows, row));
  }
  *out_native = (ws_native_code_t){.isa = image->isa,
                                   .bytes = {image->text.data + start, code->size},
                                   .rows = rows->items,
                                   .row_count = rows->count};
  return ws_reader_status(&cursor.block);
}
