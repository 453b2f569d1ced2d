// A host frees a module's bytes soon after compiling them, but the path often stays, as the bytes
// of a module do that is built into the program.
#include <stdio.h>
#include <unistd.h>

#include "base/reader.h"
#include "host/wasmtime/record/leads.h"
#include "sample/proc.h"
#include "wasm/header.h"
#include "wasm/module.h"

enum {
  // The smallest mappings come first, since large ones are mostly data.
  SCAN_LIMIT = 512 << 20,
  COPY_LIMIT = 512 << 20,
  PIECE_SIZE = 1 << 20,
  PIECE_OVERLAP = 4096,
  SHORTEST_PATH = 5,
};

typedef struct range_t {
  uint64_t start;
  uint64_t size;
} range_t;

typedef WS_VECTOR(range_t) ranges_t;

typedef struct scan_t {
  ws_leads_t *leads;
  const ws_process_t *process;
  int page_map;  // Or -1.
  uint8_t *buffer;
  uint64_t scanned;
  uint64_t copied;
} scan_t;

static ws_status_t add_range(ws_leads_t *leads, const char *line, ranges_t *ranges) {
  char *rest = NULL;
  range_t range = {.start = strtoull(line, &rest, 16)};
  range.size = strtoull(rest + (*rest == '-'), &rest, 16) - range.start;
  if (strlen(rest) < strlen(" rwx") || rest[1] != 'r') return WS_OK;
  const char *path = strchr(rest, '/');
  if (path)
    WS_TRY(ws_leads_add_path(leads, (ws_bytes_t){(const uint8_t *)path, strcspn(path, "\n")}));
  bool is_device = path && strncmp(path, "/dev/", 5) == 0;
  return rest[3] == 'x' || is_device ? WS_OK : WS_PUSH(ranges, range);
}

static ws_status_t list_ranges(const scan_t *scan, ranges_t *ranges) {
  char line[PIECE_OVERLAP];
  snprintf(line, sizeof line, "/proc/%d/maps", ws_readable_thread(scan->process));
  FILE *maps = fopen(line, "re");
  ws_status_t status = WS_OK;
  while (maps && !status && fgets(line, sizeof line, maps)) {
    status = add_range(scan->leads, line, ranges);
  }
  if (maps) (void)fclose(maps);
  return status;
}

// Nothing ends a module, so it reaches as far as sections follow one another. Gives 0 for no
// section.
static uint64_t section_size(const scan_t *scan, uint64_t address, bool is_component,
                             uint32_t *inout_seen) {
  uint8_t head[16];
  size_t head_size = ws_process_read(scan->process, address, head, sizeof head);
  ws_reader_t reader = ws_reader_of((ws_bytes_t){head, head_size}, 0, NULL);
  uint8_t id = ws_read_byte(&reader);
  uint32_t payload_size = ws_read_u32(&reader);
  uint64_t size = ws_reader_offset(&reader) + (uint64_t)payload_size;
  if (id > WS_SECTION_TAG || payload_size == 0) return 0;
  if (id == WS_SECTION_CUSTOM) {
    uint32_t name_size = ws_read_u32(&reader);
    uint8_t first = ws_read_byte(&reader);
    if (name_size == 0 || name_size >= payload_size || first < ' ' || first > '~') return 0;
  } else if (!is_component) {
    // Only data follows the code.
    if (*inout_seen >> id & 1 || (*inout_seen >> WS_SECTION_CODE & 1 && id != WS_SECTION_DATA))
      return 0;
    *inout_seen |= 1U << id;
  }
  uint8_t last = 0;
  bool is_there = !reader.error && ws_process_read(scan->process, address + size - 1, &last, 1);
  return is_there ? size : 0;
}

static ws_status_t add_copy(scan_t *scan, uint64_t address, bool is_component) {
  enum { SECTION_LIMIT = 100000 };
  uint64_t size = WS_MODULE_HEADER_SIZE;
  uint32_t seen = 0;
  for (int count = 0; count < SECTION_LIMIT; count++) {
    uint64_t more = section_size(scan, address + size, is_component, &seen);
    if (more == 0 || scan->copied + size + more > COPY_LIMIT) break;
    size += more;
  }
  if (is_component ? size == WS_MODULE_HEADER_SIZE : !(seen >> WS_SECTION_CODE & 1)) return WS_OK;
  scan->copied += size;
  ws_writer_t copy = {0};
  if (!ws_writer_reserve(&copy, size)) return ws_out_of_memory();
  copy.size = ws_process_read(scan->process, address, copy.data, size);
  bool is_new = false;
  ws_status_t status = ws_leads_claim(scan->leads, ws_hash(copy.data, copy.size), &is_new);
  if (!status && is_new) status = WS_PUSH(&scan->leads->copies, copy);
  if (status || !is_new) ws_writer_release(&copy);
  return status;
}

// As memmem, which is several times slower for so short a mark. Its byte at `rare` is looked for.
static const uint8_t *find_mark(const uint8_t *at, const uint8_t *end, ws_bytes_t mark,
                                size_t rare) {
  for (; (size_t)(end - at) >= mark.size; at++) {
    at = memchr(at + rare, mark.data[rare], (size_t)(end - at) - mark.size + 1);
    if (!at) break;
    at -= rare;
    if (*at == *mark.data && memcmp(at, mark.data, mark.size) == 0) return at;
  }
  return NULL;
}

static ws_status_t find_modules(scan_t *scan, uint64_t address, ws_bytes_t piece) {
  const uint8_t *end = piece.data + piece.size;
  ws_bytes_t magic = {(const uint8_t *)"\0asm", 4};
  for (const uint8_t *at = piece.data; (at = find_mark(at, end, magic, 3)); at++) {
    ws_bytes_t rest = {at, (size_t)(end - at)};
    bool is_module = ws_bytes_start_with(rest, (ws_bytes_t){(const uint8_t *)"\0asm\1\0\0\0", 8});
    if (!is_module && !ws_is_component(rest)) continue;
    WS_TRY(add_copy(scan, address + (uint64_t)(at - piece.data), !is_module));
  }
  return WS_OK;
}

static bool is_text(uint8_t byte) {
  return byte >= ' ' && byte != 0x7f && byte != 0xff;
}

// Looks at each string that holds `mark`, which is far quicker than looking at every string.
static ws_status_t find_paths(ws_leads_t *leads, ws_bytes_t piece, const char *mark) {
  const uint8_t *end = piece.data + piece.size;
  ws_bytes_t wanted = ws_bytes_of(mark);
  for (const uint8_t *at = piece.data; (at = find_mark(at, end, wanted, wanted.size / 2));) {
    const uint8_t *start = at;
    while (start > piece.data && is_text(start[-1])) start--;
    while (at < end && is_text(*at)) at++;
    ws_bytes_t text = {start, (size_t)(at - start)};
    if (text.size < SHORTEST_PATH) continue;
    if (*mark != '/') {
      WS_TRY(ws_leads_add_text(leads, text));
    } else if (at < end && *at == 0 && (*start == '/' || *start == '.') && start[1] < 0x80) {
      WS_TRY(ws_leads_add_path(leads, text));
    }
  }
  return WS_OK;
}

static ws_status_t scan_stretch(scan_t *scan, uint64_t start, uint64_t end) {
  for (; start < end && scan->scanned < SCAN_LIMIT; start += PIECE_SIZE - PIECE_OVERLAP) {
    size_t size = end - start < PIECE_SIZE ? (size_t)(end - start) : PIECE_SIZE;
    ws_bytes_t piece = {scan->buffer, ws_process_read(scan->process, start, scan->buffer, size)};
    scan->scanned += size;
    WS_TRY(find_modules(scan, start, piece));
    WS_TRY(find_paths(scan->leads, piece, ".wa"));
    WS_TRY(find_paths(scan->leads, piece, "/"));
  }
  return WS_OK;
}

// Most of an engine's memory has never been touched. Reading that is slow, and grows its page
// tables.
static ws_status_t scan_range(scan_t *scan, range_t range) {
  enum { BATCH = 4096, PRESENT_OR_SWAPPED_SHIFT = 62 };
  uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
  uint64_t entries[BATCH];
  uint64_t start = range.start;
  uint64_t end = range.start + range.size;
  for (uint64_t at = start; at < end && scan->scanned < SCAN_LIMIT;) {
    size_t wanted = (end - at) / page < BATCH ? (size_t)((end - at) / page) : BATCH;
    ssize_t size = pread(scan->page_map, entries, wanted * sizeof *entries,
                         (off_t)(at / page * sizeof *entries));
    if (size <= 0) break;
    scan->scanned += (uint64_t)size;
    for (size_t i = 0; i < (size_t)size / sizeof *entries; i++, at += page) {
      if (entries[i] >> PRESENT_OR_SWAPPED_SHIFT) continue;
      WS_TRY(scan_stretch(scan, start, at));
      start = at + page;
    }
  }
  return scan_stretch(scan, start, end);
}

static int compare_sizes(const void *a, const void *b) {
  return WS_COMPARE(((const range_t *)a)->size, ((const range_t *)b)->size);
}

ws_status_t ws_leads_add_memory(ws_leads_t *leads, const ws_process_t *process) {
  scan_t scan = {.leads = leads,
                 .process = process,
                 .page_map = ws_proc_open(ws_readable_thread(process), "pagemap"),
                 .buffer = malloc(PIECE_SIZE)};
  ranges_t ranges = {0};
  ws_status_t status = scan.buffer ? list_ranges(&scan, &ranges) : ws_out_of_memory();
  WS_SORT(&ranges, compare_sizes);
  for (size_t i = 0; !status && i < ranges.count; i++) status = scan_range(&scan, ranges.items[i]);
  WS_RELEASE(&ranges);
  free(scan.buffer);
  if (scan.page_map >= 0) close(scan.page_map);
  return status;
}
