// Taking an input apart, and standing in for the files that it names.
#include <stdlib.h>

#include "support/fuzz.h"
#include "symbols/roots.h"

static const char *served_suffix;
static ws_bytes_t served_contents;

void fuzz_require(bool holds, const char *promise) {
  if (holds) return;
  fprintf(stderr, "broken promise: %s\n", promise);
  abort();
}

void fuzz_require_success(ws_status_t status, const char *promise) {
  if (status) fprintf(stderr, "%s\n", wasmscope_status_message(status));
  fuzz_require(!status, promise);
}

fuzz_input_t fuzz_split(ws_bytes_t input) {
  size_t size = strlen(FUZZ_SEPARATOR);
  const uint8_t *at = input.size ? memmem(input.data, input.size, FUZZ_SEPARATOR, size) : NULL;
  if (!at) return (fuzz_input_t){.file = input};
  size_t before = (size_t)(at - input.data);
  return (fuzz_input_t){{input.data, before}, {at + size, input.size - before - size}};
}

void fuzz_serve(const char *suffix, ws_bytes_t contents) {
  served_suffix = suffix;
  served_contents = contents;
}

static bool ends_with(const char *path, const char *suffix) {
  size_t size = strlen(path);
  return suffix && size >= strlen(suffix) && strcmp(path + size - strlen(suffix), suffix) == 0;
}

// The linker sends the library's calls here.
ws_status_t __wrap_ws_roots_read(ws_roots_t *roots, const char *path, size_t limit,
                                 ws_writer_t *contents, bool *out_is_left_out);
bool __wrap_ws_file_identity(const char *path, uint64_t out_identity[2]);
int __wrap_access(const char *path, int mode);

ws_status_t __wrap_ws_roots_read(ws_roots_t *roots, const char *path, size_t limit,
                                 ws_writer_t *contents, bool *out_is_left_out) {
  (void)roots;
  (void)limit;
  *out_is_left_out = false;
  if (ends_with(path, served_suffix)) {
    ws_write_bytes(contents, served_contents);
  } else if (ends_with(path, ".c")) {
    for (int i = 0; i < 8; i++) ws_write_format(contents, "\tx = \"<\xff\x1b%d\";\r\n}\r\n\n", i);
  } else {
    return ws_error("%s: no such file", path);
  }
  return ws_writer_status(contents);
}

bool __wrap_ws_file_identity(const char *path, uint64_t out_identity[2]) {
  out_identity[0] = out_identity[1] = 0;
  return ends_with(path, served_suffix);
}

int __wrap_access(const char *path, int mode) {
  (void)mode;
  return ends_with(path, served_suffix) ? 0 : -1;
}

ws_status_t fuzz_binary(ws_bytes_t module, ws_notices_t notices, ws_binary_t **out_binary) {
  ws_writer_t file = {0};
  ws_write_bytes(&file, module);
  return ws_binary_create("app.wasm", &file, notices, out_binary);
}

static void check_rows(ws_line_table_t table, ws_body_t body) {
  uint32_t least = body.offset;
  for (size_t i = 0; i < table.count; i++) {
    uint32_t offset = table.rows[i].offset;
    fuzz_require(offset >= least && offset < body.offset + body.size, "rows rise within the body");
    least = offset + 1;
  }
}

void fuzz_read_symbols(const ws_binary_t *binary) {
  const ws_module_t *module = &binary->module;
  if (module->bytes.size % 2) {
    fuzz_require_success(ws_symbols_expect_all(binary->symbols, true), "damage is no error");
  }
  for (uint32_t i = 0; i < module->function_types.count; i++) {
    ws_name_t name;
    ws_line_table_t table;
    fuzz_require_success(ws_symbols_name(binary->symbols, i, &name), "every function has a name");
    fuzz_require_success(ws_symbols_lines(binary->symbols, i, &table), "damage is no error");
    if (table.count) check_rows(table, *ws_module_body(module, i));
    const ws_position_t *first = table.count ? table.rows[0].position : NULL;
    const ws_file_clues_t *clues;
    if (!ws_has_line(first)) continue;
    fuzz_require_success(ws_symbols_clues(binary->symbols, i, first->file, &clues),
                         "damage is no error");
  }
}
