// list_code wasm MODULE   lists every body
// list_code ISA FILE      lists the ranges "OFFSET SIZE" on standard input, as x86-64, aarch64,
//                         pulley or pulley-52
// Each line is offset, size, depth and text, between tabs. An empty line ends a function.
#include <stdio.h>

#include "base/os/file.h"
#include "disasm/listing.h"
#include "wasm/module.h"

// Samplers list code without its text, by a quicker way.
static ws_status_t check_without_text(ws_listing_request_t request, const ws_listing_t *full) {
  request.omit_text = true;
  ws_listing_t bare;
  WS_TRY(ws_listing_make(&request, &bare));
  bool is_same = bare.lines.count == full->lines.count;
  for (size_t i = 0; is_same && i < bare.lines.count; i++) {
    ws_listing_line_t a = bare.lines.items[i], b = full->lines.items[i];
    is_same = a.size == b.size && a.is_run_into == b.is_run_into && a.ends_flow == b.ends_flow &&
              a.has_target == b.has_target && a.target == b.target;
  }
  ws_listing_release(&bare);
  return is_same ? WS_OK : ws_error("the listing differs without its text");
}

static ws_status_t print_range(ws_isa_t isa, ws_bytes_t file, size_t offset, size_t size) {
  if (offset > file.size || size > file.size - offset) return ws_error("no such range");
  ws_listing_request_t request = {.isa = isa, .code = {file.data + offset, size}};
  if (isa == WS_ISA_WASM) request.offset = (uint32_t)offset;
  ws_listing_t listing;
  WS_TRY(ws_listing_make(&request, &listing));
  for (size_t i = 0; i < listing.lines.count; i++) {
    ws_listing_line_t line = listing.lines.items[i];
    printf("%u\t%u\t%u\t%s\n", line.offset, line.size, line.depth, line.text);
  }
  putchar('\n');
  ws_status_t status = isa == WS_ISA_X86_64 ? check_without_text(request, &listing) : WS_OK;
  ws_listing_release(&listing);
  return status;
}

static ws_status_t print_bodies(ws_bytes_t file) {
  ws_module_t module;
  WS_TRY(ws_module_read(file, &module));
  ws_status_t status = WS_OK;
  for (size_t i = 0; !status && i < module.bodies.count; i++) {
    ws_body_t body = module.bodies.items[i];
    status = print_range(WS_ISA_WASM, file, body.offset, body.size);
  }
  ws_module_release(&module);
  return status;
}

static ws_status_t print_ranges(ws_isa_t isa, ws_bytes_t file) {
  for (size_t offset, size; scanf("%zu %zu", &offset, &size) == 2;) {
    WS_TRY(print_range(isa, file, offset, size));
  }
  return WS_OK;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  ws_writer_t contents = {0};
  ws_status_t status = ws_file_read(argv[2], WS_MODULE_SIZE_LIMIT, &contents);
  if (!status) {
    ws_bytes_t file = ws_writer_bytes(&contents);
    bool is_wasm = strcmp(argv[1], "wasm") == 0;
    ws_isa_t machine = strcmp(argv[1], "aarch64") == 0 ? WS_ISA_AARCH64 : WS_ISA_X86_64;
    ws_isa_t other = strcmp(argv[1], "pulley") == 0 ? WS_ISA_PULLEY : machine;
    if (strcmp(argv[1], "pulley-52") == 0) other = WS_ISA_PULLEY_52;
    status = is_wasm ? print_bodies(file) : print_ranges(other, file);
  }
  ws_writer_release(&contents);
  if (!status) return 0;
  fprintf(stderr, "%s\n", wasmscope_status_message(status));
  wasmscope_status_destroy(status);
  return 1;
}
