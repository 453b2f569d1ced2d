#include "cli/overwrite.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/os/file.h"
#include "base/os/gzip.h"
#include "base/os/output.h"
#include "instrument/counters/query.h"
#include "recording/chunk.h"
#include "wasm/component.h"
#include "wasm/header.h"
#include "wasm/module.h"

enum { START_SIZE = 4096 };

static const ws_bytes_t wasm_magic = {(const uint8_t *)"\0asm", 4};

static bool is_regular(const char *path) {
  uint64_t identity[2];
  return strcmp(path, "-") != 0 && ws_file_identity(path, identity);
}

// Empty unless it is a regular file that can be read.
static ws_writer_t start_of(const char *path) {
  ws_writer_t start = {0};
  int descriptor = -1;
  if (is_regular(path)) wasmscope_status_destroy(ws_file_open(path, &descriptor));
  if (descriptor < 0) return start;
  wasmscope_status_destroy(ws_file_read_some(descriptor, path, START_SIZE, &start));
  close(descriptor);
  return start;
}

static bool starts_with(const char *path, ws_bytes_t magic) {
  ws_writer_t start = start_of(path);
  bool result = ws_bytes_start_with(ws_writer_bytes(&start), magic);
  ws_writer_release(&start);
  return result;
}

static bool is_source_map(const char *path) {
  ws_writer_t start = start_of(path);
  ws_bytes_t bytes = ws_without_byte_order_mark(ws_writer_bytes(&start));
  char text[START_SIZE + 1] = "";
  for (size_t i = 0, size = 0; i < bytes.size; i++) {
    if (!isspace(bytes.data[i])) text[size++] = (char)bytes.data[i];
  }
  ws_writer_release(&start);
  return text[0] == '{' && (strstr(text, "\"sources\":[") || strstr(text, "\"mappings\":\""));
}

// Whether the file exists, and has such a name or is a link to one that has.
static bool is_named(const char *path, const char *pattern) {
  char *real = realpath(path, NULL);
  bool fits = real && (fnmatch(pattern, real, FNM_EXTMATCH) == 0 ||
                       fnmatch(pattern, path, FNM_EXTMATCH) == 0);
  free(real);
  return fits;
}

// By the names under which they are looked for.
static bool is_symbol_map(const char *path) {
  return is_named(path, "*js.symbols") || is_named(path, "*.@(wasm|html).symbols");
}

// A profile names only the sources of what it saw, and some commands read no profile.
static bool is_source(const char *path) {
  return is_named(path, "*.@(c|h|cc|cpp|cxx|hh|hpp|rs|go|zig|ts|swift|kt|dart|cs)");
}

static bool is_recording(const char *path) {
  return starts_with(path, ws_bytes_of(ws_chunk_info[WS_CHUNK_HEADER].tag));
}

static ws_status_t refuse(const char *output, const char *what) {
  return ws_error("%s: it is %s, and the output would replace it", output, what);
}

static ws_status_t protect_sources_and_maps(const char *output) {
  if (is_source(output)) return refuse(output, "a source file");
  if (is_source_map(output)) return refuse(output, "a source map");
  return is_symbol_map(output) ? refuse(output, "a symbol map") : WS_OK;
}

static bool wants_no_more(ws_bytes_t start) {
  (void)start;
  return false;
}

bool ws_is_compressed_wasm(const char *path) {
  ws_writer_t start = start_of(path);
  bool is_compressed = ws_is_gzip(ws_writer_bytes(&start));
  start.size = 0;
  if (is_compressed) {
    wasmscope_status_destroy(
        ws_file_read_expanded(path, WS_MODULE_SIZE_LIMIT, wants_no_more, &start));
  }
  bool result = ws_bytes_start_with(ws_writer_bytes(&start), wasm_magic);
  ws_writer_release(&start);
  return result;
}

ws_status_t ws_protect_program_files(const char *output) {
  bool is_wasm = starts_with(output, wasm_magic) || ws_is_compressed_wasm(output);
  return is_wasm ? refuse(output, "a WebAssembly file") : protect_sources_and_maps(output);
}

ws_status_t ws_protect_recording(const char *output) {
  return is_recording(output) ? refuse(output, "a recording") : WS_OK;
}

static const char *as_path(const char *input) {
  return strcmp(input, "-") == 0 ? "/dev/stdin" : input;
}

ws_status_t ws_protect_foreign_profile(const char *input, const char *output) {
  if (!ws_is_same_file(as_path(input), output) || is_recording(output)) return WS_OK;
  return refuse(output, "an input in another tool's format");
}

bool ws_is_other_recording(const char *output, const char *const *inputs, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (ws_is_same_file(as_path(inputs[i]), output)) return false;
  }
  return is_recording(output);
}

// It steps from section to section, since reading a large module takes milliseconds.
static bool has_section(ws_bytes_t file, const char *name) {
  if (!ws_bytes_start_with(file, wasm_magic) || ws_is_component(file)) return false;
  for (ws_reader_t reader = ws_reader_at(file, WS_MODULE_HEADER_SIZE);
       ws_reader_remaining(&reader) > 0;) {
    uint8_t id = ws_read_byte(&reader);
    ws_reader_t section = ws_read_part(&reader, ws_read_u32(&reader), NULL);
    if (id == WS_SECTION_CUSTOM && ws_bytes_are(ws_read_sized(&section), name)) return true;
  }
  return false;
}

// It reads only the start of each section, for the same reason.
bool ws_is_instrumented_copy(const char *path) {
  enum { SECTION_LIMIT = 256, HEAD_SIZE = 64 };
  int descriptor = -1;
  if (starts_with(path, wasm_magic)) wasmscope_status_destroy(ws_file_open(path, &descriptor));
  if (descriptor < 0) return false;
  bool found = false;
  off_t offset = WS_MODULE_HEADER_SIZE;
  for (int i = 0; !found && i < SECTION_LIMIT; i++) {
    uint8_t head[HEAD_SIZE];
    ssize_t size = pread(descriptor, head, sizeof head, offset);
    if (size <= 0) break;
    ws_reader_t reader = ws_reader_at((ws_bytes_t){head, (size_t)size}, 0);
    uint8_t id = ws_read_byte(&reader);
    offset += ws_read_u32(&reader);
    offset += (off_t)ws_reader_offset(&reader);
    found =
        id == WS_SECTION_CUSTOM && ws_bytes_are(ws_read_sized(&reader), WS_INSTRUMENTED_SECTION);
  }
  close(descriptor);
  return found;
}

static bool links_to_debug_file(ws_bytes_t file) {
  static const char link[] = "external_debug_info";
  if (!ws_is_component(file)) return has_section(file, link);
  ws_core_modules_t modules;
  wasmscope_status_destroy(ws_component_read(file, &modules));
  bool found = false;
  for (size_t i = 0; i < modules.count; i++) found |= has_section(modules.items[i].bytes, link);
  WS_RELEASE(&modules);
  return found;
}

static bool holds(const char *path, ws_bytes_t bytes) {
  ws_writer_t file = {0};
  wasmscope_status_destroy(ws_file_read_regular(path, WS_MODULE_SIZE_LIMIT, &file));
  bool is_equal = ws_bytes_equal(ws_writer_bytes(&file), bytes);
  ws_writer_release(&file);
  return is_equal;
}

static ws_status_t keep(ws_bytes_t original, const char *output_path, ws_writer_t *path) {
  ws_write_format(path, "%s.orig", output_path);
  const char *name = ws_writer_text(path);
  WS_TRY(ws_writer_status(path));
  if (ws_is_same_file(name, output_path)) {
    return ws_error("%s: it is a link to %s, so the original cannot be kept", name, output_path);
  }
  if (holds(name, original)) return WS_OK;
  ws_output_t output;
  WS_TRY(ws_output_open(name, &output));
  output.old_suffix = WS_OLD_SUFFIX;
  (void)fwrite(original.data, 1, original.size, output.stream);
  return ws_output_close(&output, ws_output_sync(&output));
}

ws_status_t ws_protect_original(const char *input, ws_bytes_t original, const char *output,
                                ws_writer_t *inout_kept_path) {
  if (!is_regular(output)) return WS_OK;
  WS_TRY(protect_sources_and_maps(output));
  WS_TRY(ws_protect_recording(output));
  if (ws_is_compressed_wasm(output)) {
    return ws_error("%s: it is a compressed module, and the output is not compressed", output);
  }
  bool is_input = ws_is_same_file(as_path(input), output);
  bool is_piped = !is_regular(as_path(input));
  bool has_debug_file = links_to_debug_file(original);
  if (!is_input && !is_piped && !has_debug_file) return WS_OK;
  ws_writer_t file = {0};
  ws_status_t status = ws_file_read_regular(output, WS_MODULE_SIZE_LIMIT, &file);
  ws_bytes_t bytes = ws_writer_bytes(&file);
  if (!status && (is_input || (is_piped && ws_bytes_equal(bytes, original)))) {
    status = keep(bytes, output, inout_kept_path);
  } else if (!status && has_debug_file && has_section(bytes, ".debug_info")) {
    status = refuse(output, "a debug file");
  }
  ws_writer_release(&file);
  return status;
}
