// An image lies in anonymous memory: its ELF header is read-only, its code executable, and the rest
// read-only again. Loading it from a file would make it easier to find, but perf would then ignore
// the map for it.
#include "host/wasmtime/component_image.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MAPS_PATH "/proc/self/maps"

// The code is the first section, aligned to the largest page that the processor can have.
enum { WASMTIME_OS_ABI = 200, COMPONENT_FLAG = 2, TEXT_OFFSET_LIMIT = 1 << 16 };

typedef struct mapping_t {
  uintptr_t start;
  uintptr_t end;
  bool is_constant;  // Each of these two is also anonymous.
  bool is_code;
} mapping_t;

static mapping_t parse_mapping(const char *line) {
  char *rest = NULL;
  mapping_t mapping = {.start = strtoull(line, &rest, 16)};
  mapping.end = strtoull(rest + (*rest == '-'), &rest, 16);
  bool is_anonymous = strstr(rest, " 00:00 0 ") && !strchr(rest, '[');
  mapping.is_constant = is_anonymous && strncmp(rest, " r--p", 5) == 0;
  mapping.is_code = is_anonymous && strncmp(rest, " r-xp", 5) == 0;
  return mapping;
}

// Empty unless the three mappings hold a component's image.
static ws_bytes_t image_in(mapping_t head, mapping_t text, mapping_t tail) {
  if (!head.is_constant || !text.is_code || !tail.is_constant) return (ws_bytes_t){0};
  if (head.end != text.start || text.end != tail.start) return (ws_bytes_t){0};
  uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
  for (uintptr_t back = page; back <= TEXT_OFFSET_LIMIT && back <= head.end - head.start;
       back += page) {
    uintptr_t start = text.start - back;
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)start;  // NOLINT(performance-no-int-to-ptr)
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0) continue;
    // The table of sections comes last.
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    bool fits = header->e_ident[EI_OSABI] == WASMTIME_OS_ABI &&
                (header->e_flags & COMPONENT_FLAG) && size <= tail.end - start;
    return (ws_bytes_t){header->e_ident, fits ? size : 0};
  }
  return (ws_bytes_t){0};
}

ws_status_t ws_find_component_image(ws_bytes_t *out_elf) {
  FILE *maps = fopen(MAPS_PATH, "re");
  if (!maps) return ws_system_error(errno, "cannot look for the compiled code in " MAPS_PATH);
  mapping_t head = {0};
  mapping_t text = {0};
  char *line = NULL;
  size_t capacity = 0;
  *out_elf = (ws_bytes_t){0};
  while (out_elf->size == 0 && getline(&line, &capacity, maps) > 0) {
    mapping_t tail = parse_mapping(line);
    // The kernel may repeat a mapping if another thread changes the list while it is read.
    if (tail.end <= text.end) continue;
    *out_elf = image_in(head, text, tail);
    head = text;
    text = tail;
  }
  free(line);
  (void)fclose(maps);
  return out_elf->size ? WS_OK : ws_error("cannot find the code that Wasmtime compiled for it");
}
