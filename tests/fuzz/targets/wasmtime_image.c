// An image as it lies in another process, and a module to check against it.
#include "host/wasmtime/code/exits.h"
#include "host/wasmtime/code/frames.h"
#include "host/wasmtime/code/inlining.h"
#include "host/wasmtime/code/match.h"
#include "host/wasmtime/code/origins.h"
#include "support/fuzz.h"

static void read_code(const ws_image_t *image, const ws_code_t *code, ws_address_rows_t *rows) {
  uint32_t last = code->start + code->size - 1;
  fuzz_require(ws_image_code_at(image, last) == code, "each code is found by its address");
  if (code->kind == WS_CODE_FUNCTION) ws_code_function_name(code);
  ws_image_direct_callee(image, last + 1);
  ws_native_code_t native;
  fuzz_require_success(ws_image_native_code(image, code, rows, &native), "code can be read");
  fuzz_require(ws_origin_at(rows, code->size - 1) == ws_image_offset_at(image, code, last),
               "the rows agree with a look-up");
  fuzz_require_success(ws_native_code_with_origins(image, code, 0, rows, &native), "and filled in");
  for (size_t i = 0; i < native.row_count; i++) {
    fuzz_require(native.rows[i].native_offset < code->size, "rows lie within their code");
  }
}

// With the text itself as a stack of junk.
static void look_for_exits(const ws_image_t *image) {
  ws_image_frames_t frames = {.image = *image};
  ws_process_t process = {0};
  ws_region_t region = ws_image_region(&frames, NULL, 1);
  fuzz_require_success(ws_code_map_add(&process.code, &region), "an image is a region");
  ws_tick_t tick = {.stack = image->text};
  ws_trace_t trace = {.process = &process, .tick = &tick};
  for (size_t i = 0; i < image->codes.count; i++) {
    const ws_code_t *code = &image->codes.items[i];
    ws_find_live_exit(&trace, &region,
                      &(ws_registers_t){.pc = region.start + code->start + code->size});
  }
  ws_process_release(&process);
}

static void look_for_inlining(const ws_image_t *image, const ws_module_t *module) {
  ws_address_rows_t rows = {0};
  for (size_t i = 0; i < image->codes.count; i++) {
    const ws_code_t *code = &image->codes.items[i];
    if (code->kind != WS_CODE_FUNCTION) continue;
    ws_native_code_t native;
    bool has = false;
    fuzz_require_success(ws_image_native_code(image, code, &rows, &native), "code can be read");
    fuzz_require_success(ws_has_inlined_calls(image, code, &native, module, &has), "and checked");
  }
  WS_RELEASE(&rows);
}

static ws_status_t check_module(ws_image_t *image, ws_bytes_t module) {
  if (image->address_map.layout <= WS_MAP_UNKNOWN) return ws_error("its layout is unknown");
  ws_binary_t *binary = NULL;
  WS_TRY(fuzz_binary(module, (ws_notices_t){0}, &binary));
  binary->component_offset = image->is_component;
  ws_binaries_t modules = {&binary, 1};
  ws_match_t match;
  fuzz_require_success(ws_image_match(image, modules, true, &match), "any module can be checked");
  fuzz_require(match.difference || ws_image_bind(image, modules, match.starts.items),
               "a module that matches has every function");
  if (!match.difference) look_for_inlining(image, &binary->module);
  WS_RELEASE(&match.starts);
  ws_binary_destroy(binary);
  return match.difference ? ws_error("%s", match.difference) : WS_OK;
}

ws_status_t fuzz_target(ws_bytes_t input) {
  fuzz_input_t parts = fuzz_split(input);
  ws_image_t image;
  WS_TRY(ws_image_read(parts.file, &image));
  ws_address_rows_t rows = {0};
  for (size_t i = 0; i < image.codes.count; i++) read_code(&image, &image.codes.items[i], &rows);
  WS_RELEASE(&rows);
  look_for_exits(&image);
  ws_status_t status = check_module(&image, parts.module);
  ws_image_release(&image);
  return status;
}
