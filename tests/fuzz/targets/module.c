// Modules and components: their names, DWARF and listing, and every way to instrument them.
#include "disasm/listing.h"
#include "instrument/component/component.h"
#include "instrument/dump/dump.h"
#include "interop/traces/symbolize.h"
#include "interop/wasm_split/instrument.h"
#include "support/fuzz.h"
#include "symbols/core_binaries.h"
#include "wasm/component.h"
#include "wasm/header.h"

enum { STEP_ODDS = 12 };

static void ignore(void *context, const char *message) {
  (void)context;
  (void)message;
}

static const ws_notices_t notices = {ignore, NULL};

// Consumes the status of what wrote the module.
static void check_output(ws_status_t status, const ws_writer_t *output) {
  if (!status) {
    ws_module_t module;
    fuzz_require_success(ws_module_read(ws_writer_bytes(output), &module),
                         "the output is a module");
    ws_module_release(&module);
  }
  wasmscope_status_destroy(status);
}

static void instrument(const ws_module_t *module, ws_rewrite_options_t options, const char *dump) {
  if (!fuzz_takes(STEP_ODDS)) return;
  options.notices = notices;
  ws_rewritten_t rewritten = {0};
  check_output(ws_rewrite_with_dump(module, &options, dump, &rewritten), &rewritten.bytes);
  ws_rewritten_release(&rewritten);
}

static void instrument_as_wasm_split(const ws_module_t *module, ws_split_storage_t storage) {
  if (!fuzz_takes(STEP_ODDS)) return;
  ws_split_options_t options = {.storage = storage,
                                .profile_export = "__write_profile",
                                .import_namespace = "env",
                                .secondary_memory_name = "profile-data",
                                .initial_table = fuzz_takes(2) ? WS_NONE : 8,
                                .keeps_names = fuzz_takes(2),
                                .keeps_module_name = fuzz_takes(2),
                                .notices = notices};
  ws_writer_t output = {0};
  check_output(ws_split_instrument(module, &options, &output), &output);
  ws_writer_release(&output);
}

static void list_code(const ws_module_t *module) {
  for (size_t i = 0; i < module->bodies.count; i++) {
    ws_body_t body = module->bodies.items[i];
    ws_listing_request_t request = {.isa = WS_ISA_WASM,
                                    .code = {module->bytes.data + body.offset, body.size},
                                    .offset = body.offset};
    ws_listing_t listing;
    ws_status_t status = ws_listing_make(&request, &listing);
    if (!status) ws_listing_release(&listing);
    wasmscope_status_destroy(status);
  }
}

static void use_binary(const ws_binary_t *binary) {
  const ws_module_t *module = &binary->module;
  if (fuzz_takes(2)) fuzz_read_symbols(binary);
  if (fuzz_takes(STEP_ODDS)) list_code(module);
  for (ws_count_kind_t kind = WS_COUNT_ORDER; kind <= WS_COUNT_HEAP; kind++) {
    ws_rewrite_options_t options = {.kind = kind, .heap.may_lack_allocator = true};
    instrument(module, options, NULL);
    instrument(module, options, "/data/counts");
    instrument(module, (ws_rewrite_options_t){.kind = kind, .for_host = true}, NULL);
    options.storage = fuzz_takes(2) ? WASMSCOPE_STORAGE_MEMORY : WASMSCOPE_STORAGE_GLOBALS;
    instrument(module, options, NULL);
  }
  static const char *const custom[] = {"malloc(size)", "free(arena)"};
  ws_import_options_t imports = {.has_multiple_memories = true};
  instrument(module, (ws_rewrite_options_t){WS_COUNT_HEAP, .imports = &imports}, NULL);
  instrument(module, (ws_rewrite_options_t){WS_COUNT_HEAP, .heap = {custom, .allocator_count = 2}},
             NULL);
  instrument_as_wasm_split(module, WS_SPLIT_IN_GLOBALS);
  instrument_as_wasm_split(module, WS_SPLIT_IN_MEMORY);
  instrument_as_wasm_split(module, WS_SPLIT_IN_SECONDARY_MEMORY);
}

// Takes the binary.
static void symbolize(ws_binary_t *binary, ws_bytes_t text) {
  ws_symbolizer_t symbolizer = {.notices = notices};
  ws_writer_t output = {0};
  ws_status_t status = ws_symbolizer_add(&symbolizer, binary, (ws_bytes_t){0});
  while (!status && text.size) {
    const uint8_t *end = memchr(text.data, '\n', text.size);
    size_t size = end ? (size_t)(end + 1 - text.data) : text.size;
    status = ws_symbolize_line(&symbolizer, (ws_bytes_t){text.data, size}, &output);
    text = (ws_bytes_t){text.data + size, text.size - size};
  }
  if (!status) status = ws_symbolizer_flush(&symbolizer, &output);
  fuzz_require_success(status, "any text can be symbolized");
  ws_symbolizer_conclude(&symbolizer);
  ws_symbolizer_release(&symbolizer);
  ws_writer_release(&output);
}

static void instrument_component(ws_bytes_t component, const char *dump) {
  ws_rewrite_options_t options = {.kind = WS_COUNT_CALLS, .notices = notices};
  ws_rewritten_t rewritten;
  ws_status_t status = ws_rewrite_file(component, &options, dump, &rewritten);
  if (!status) {
    ws_core_modules_t modules;
    fuzz_require_success(ws_component_read(ws_writer_bytes(&rewritten.bytes), &modules),
                         "the output is a component");
    WS_RELEASE(&modules);
  }
  wasmscope_status_destroy(status);
  ws_rewritten_release(&rewritten);
}

static ws_status_t use_component(ws_bytes_t component) {
  instrument_component(component, fuzz_takes(2) ? "/data/counts" : NULL);
  ws_binary_list_t list = {0};
  ws_status_t status = ws_add_core_binaries("app.wasm", component, notices, &list);
  for (size_t i = 0; !status && i < list.count; i++) use_binary(list.items[i]);
  ws_binary_list_release(&list);
  return status;
}

ws_status_t fuzz_target(ws_bytes_t bytes) {
  if (fuzz_takes(STEP_ODDS)) fuzz_size(bytes);
  if (ws_is_component(bytes)) return use_component(bytes);
  fuzz_input_t input = fuzz_split(bytes);
  ws_binary_t *binary;
  WS_TRY(fuzz_binary(input.module.size ? input.module : bytes, notices, &binary));
  if (input.module.size) {
    symbolize(binary, input.file);
  } else {
    use_binary(binary);
    ws_binary_destroy(binary);
  }
  return WS_OK;
}
