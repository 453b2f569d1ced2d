#include "wasm/header.h"

#include <ctype.h>

#include "base/file_kind.h"
#include "base/reader.h"

enum { CORE_VERSION = 1, COMPONENT_LAYER = 1 };

static const ws_bytes_t magic = {(const uint8_t *)"\0asm", 4};

static ws_bytes_t without_leading_space(ws_bytes_t text) {
  text = ws_without_byte_order_mark(text);
  size_t at = 0;
  while (at < text.size && isspace(text.data[at])) at++;
  return (ws_bytes_t){text.data + at, text.size - at};
}

static bool is_text_format(ws_bytes_t bytes) {
  ws_bytes_t text = without_leading_space(bytes);
  return ws_bytes_start_with(text, ws_bytes_of("(")) ||
         ws_bytes_start_with(text, ws_bytes_of(";;"));
}

bool ws_may_be_wasm(ws_bytes_t start) {
  return ws_bytes_start_with(start, magic) || is_text_format(start) ||
         without_leading_space(start).size < sizeof ";;";
}

static ws_status_t refuse_other_file(ws_bytes_t bytes) {
  if (is_text_format(bytes)) {
    return ws_error("this is the text format, not a binary module; convert it with wat2wasm");
  }
  return ws_error("not a WebAssembly module: it is %s", ws_describe_file(bytes));
}

bool ws_is_component(ws_bytes_t bytes) {
  ws_reader_t reader = ws_reader_of(bytes, 0, NULL);
  return ws_bytes_equal(ws_read_bytes(&reader, magic.size), magic) &&
         ws_read_fixed(&reader, 4) >> 16 == COMPONENT_LAYER;
}

ws_status_t ws_module_check_header(ws_bytes_t bytes) {
  if (bytes.size == 0) return ws_error("not a WebAssembly module: the file is empty");
  if (!ws_bytes_start_with(bytes, magic) && !ws_bytes_start_with(magic, bytes)) {
    return refuse_other_file(bytes);
  }
  if (bytes.size < WS_MODULE_HEADER_SIZE) {
    return ws_error("offset 0x%zx: the file is cut off inside its header", bytes.size);
  }
  ws_reader_t reader = ws_reader_at(bytes, magic.size);
  uint32_t version = (uint32_t)ws_read_fixed(&reader, 4);
  if (ws_is_component(bytes)) {
    return ws_error("this is a WebAssembly component; only core modules are supported here");
  }
  if (version != CORE_VERSION) return ws_error("offset 0x4: unknown binary version %u", version);
  return WS_OK;
}
