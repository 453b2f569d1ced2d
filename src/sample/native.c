#include "sample/native.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sample/machine.h"
#include "symbols/demangle.h"

typedef struct symbol_t {
  uint64_t address;
  uint64_t size;
  const char *raw_name;
  const char *name;  // NULL until it is needed.
} symbol_t;

struct ws_native_file_t {
  const char *name;
  bool without_names;
  Elf *elf;        // NULL if it cannot be read.
  Elf *debug_elf;  // The distribution's separate file of symbols, or NULL.
  ws_writer_t image;
  WS_VECTOR(GElf_Phdr) segments;
  WS_VECTOR(symbol_t) symbols;  // By address.
  ws_unwind_table_t table;
};

static int compare_symbols(const void *left, const void *right) {
  const symbol_t *a = left;
  const symbol_t *b = right;
  if (a->address != b->address) return WS_COMPARE(a->address, b->address);
  // Of aliases the last is used, and the shortest is most likely the public name.
  size_t a_size = strlen(a->raw_name);
  size_t b_size = strlen(b->raw_name);
  return a_size != b_size ? WS_COMPARE(b_size, a_size) : strcmp(b->raw_name, a->raw_name);
}

static ws_status_t read_symbols(ws_native_file_t *file, Elf *elf, GElf_Word type) {
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
    if (!gelf_getshdr(section, &header) || header.sh_type != type) continue;
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
      const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
      if (!name || !*name || symbol.st_size == 0) continue;
      WS_TRY(WS_PUSH(&file->symbols, (symbol_t){symbol.st_value, symbol.st_size, name, NULL}));
    }
  }
  WS_SORT(&file->symbols, compare_symbols);
  return WS_OK;
}

// Files are read, not mapped, because a rebuild during a run would raise SIGBUS.
static Elf *begin_reading(int descriptor) {
  return descriptor < 0 ? NULL : elf_begin(descriptor, ELF_C_READ, NULL);
}

static void end_reading(Elf *elf, int descriptor) {
  if (elf) elf_cntl(elf, ELF_C_FDDONE);
  if (descriptor >= 0) close(descriptor);
}

static ws_status_t read_separate_symbols(ws_native_file_t *file) {
  const void *id = NULL;
  ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);
  if (size < 2) return WS_OK;
  ws_writer_t path = {0};
  ws_write_format(&path, "/usr/lib/debug/.build-id/");
  for (ssize_t i = 0; i < size; i++) {
    ws_write_format(&path, "%02x%s", ((const uint8_t *)id)[i], i == 0 ? "/" : "");
  }
  ws_write_format(&path, ".debug");
  int descriptor = open(ws_writer_text(&path), O_RDONLY | O_CLOEXEC);
  ws_writer_release(&path);
  file->debug_elf = begin_reading(descriptor);
  ws_status_t status = read_symbols(file, file->debug_elf, SHT_SYMTAB);
  end_reading(file->debug_elf, descriptor);
  return status;
}

// Bun strips the table but not its index, which libdw would follow.
static bool may_have_unwind_table(Elf *elf) {
  size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0 || !elf_nextscn(elf, NULL)) return true;
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : "";
    if (name && strcmp(name, ".eh_frame") == 0) return true;
  }
  return false;
}

static ws_status_t read_elf(ws_native_file_t *file) {
  if (!file->elf || elf_kind(file->elf) != ELF_K_ELF) return WS_OK;
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
    if (segment.p_type == PT_LOAD) WS_TRY(WS_PUSH(&file->segments, segment));
  }
  if (file->segments.count == 0) return WS_OK;
  if (may_have_unwind_table(file->elf)) file->table.cfi = dwarf_getcfi_elf(file->elf);
  if (file->without_names) return WS_OK;
  WS_TRY(read_symbols(file, file->elf, SHT_SYMTAB));
  if (file->symbols.count == 0) WS_TRY(read_separate_symbols(file));
  return file->symbols.count ? WS_OK : read_symbols(file, file->elf, SHT_DYNSYM);
}

// An overlay file system may add high bits to the number of an inode.
static int open_if_mapped(const char *path, const ws_mapping_t *mapping) {
  struct stat facts;
  if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode)) return -1;
  return (uint32_t)facts.st_ino == (uint32_t)mapping->inode ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

static ws_status_t read_file(ws_native_file_t *file, pid_t process, const ws_mapping_t *mapping) {
  int descriptor = open_if_mapped(mapping->path, mapping);
  if (descriptor < 0) {
    ws_writer_t path = {0};
    ws_write_format(&path, "/proc/%d/root%s", process, mapping->path);
    descriptor = open_if_mapped(ws_writer_text(&path), mapping);
    ws_writer_release(&path);
  }
  file->elf = begin_reading(descriptor);
  ws_status_t status = read_elf(file);
  end_reading(file->elf, descriptor);
  return status;
}

// The kernel gives the same one to this process.
static ws_status_t read_vdso(ws_native_file_t *file) {
  const Elf64_Ehdr *header = (const void *)ws_memory_at(getauxval(AT_SYSINFO_EHDR));
  if (!header) return WS_OK;
  size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
  ws_write_bytes(&file->image, (ws_bytes_t){(const uint8_t *)header, size});
  WS_TRY(ws_writer_status(&file->image));
  file->elf = elf_memory((char *)file->image.data, size);
  return read_elf(file);
}

static ws_status_t add_file(ws_native_files_t *files, pid_t process, const ws_mapping_t *mapping) {
  ws_native_file_t *file = calloc(1, sizeof *file);
  files->files.items[files->files.count++] = file;
  if (!file) return ws_out_of_memory();
  file->without_names = files->without_names;
  elf_version(EV_CURRENT);
  if (mapping->path[0] != '/') {
    file->name = mapping->path;
    return read_vdso(file);
  }
  file->name = ws_arena_format(&files->names.arena, "[%s]", strrchr(mapping->path, '/') + 1);
  return file->name ? read_file(file, process, mapping) : ws_out_of_memory();
}

ws_status_t ws_native_place(ws_native_files_t *files, pid_t process, const ws_mapping_t *mapping,
                            uint64_t address, ws_native_place_t *out_place) {
  *out_place = (ws_native_place_t){0};
  if (mapping->path[0] != '/' && strcmp(mapping->path, "[vdso]") != 0) return WS_OK;
  uint64_t key[] = {(uintptr_t)mapping->path, mapping->inode};
  uint32_t id = 0;
  WS_TRY(WS_RESERVE(&files->files, files->files.count + 1));
  WS_TRY(ws_key_set_add(&files->keys, key, sizeof key, &id));
  if (id == files->files.count) WS_TRY(add_file(files, process, mapping));
  ws_native_file_t *file = out_place->file = files->files.items[id];
  uint64_t offset = address - mapping->start + mapping->file_offset;
  for (size_t i = 0; i < file->segments.count; i++) {
    const GElf_Phdr *segment = &file->segments.items[i];
    if (offset - segment->p_offset >= segment->p_filesz) continue;
    out_place->address = offset - segment->p_offset + segment->p_vaddr;
  }
  return WS_OK;
}

ws_unwind_table_t *ws_native_unwind_table(ws_native_file_t *file) {
  return &file->table;
}

static symbol_t *symbol_at(const ws_native_file_t *file, uint64_t address) {
  size_t low = 0;
  for (size_t high = file->symbols.count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (file->symbols.items[middle].address > address) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  symbol_t *symbol = low ? &file->symbols.items[low - 1] : NULL;
  return symbol && address - symbol->address < symbol->size ? symbol : NULL;
}

ws_status_t ws_native_name(ws_native_files_t *files, ws_native_place_t place,
                           const char **out_name) {
  symbol_t *symbol = symbol_at(place.file, place.address);
  if (symbol && !symbol->name) {
    WS_TRY(ws_demangle_briefly(&files->names, symbol->raw_name, &symbol->name));
  }
  *out_name = symbol ? symbol->name : place.file->name;
  return WS_OK;
}

void ws_native_files_release(ws_native_files_t *files) {
  for (size_t i = 0; i < files->files.count; i++) {
    ws_native_file_t *file = files->files.items[i];
    if (!file) continue;
    ws_unwind_table_release(&file->table);
    elf_end(file->elf);
    elf_end(file->debug_elf);
    ws_writer_release(&file->image);
    WS_RELEASE(&file->segments);
    WS_RELEASE(&file->symbols);
    free(file);
  }
  WS_RELEASE(&files->files);
  ws_key_set_release(&files->keys);
  ws_strings_release(&files->names);
}
