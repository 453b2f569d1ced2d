#include "host/wasmtime/embedded/text_format.h"

#include <ctype.h>

#include "host/wasmtime/embedded/guest/errors.h"

ws_status_t ws_assemble_if_text(ws_writer_t *inout_file) {
  ws_bytes_t file = ws_writer_bytes(inout_file);
  if (ws_bytes_start_with(file, ws_bytes_of("\xff\xfe")) ||
      ws_bytes_start_with(file, ws_bytes_of("\xfe\xff"))) {
    return ws_error("this is UTF-16 text; a module in the text format must be saved as UTF-8");
  }
  size_t start = file.size - ws_without_byte_order_mark(file).size;
  size_t first = start;
  while (first < file.size && isspace(file.data[first])) first++;
  if (first == file.size || (file.data[first] != '(' && file.data[first] != ';')) return WS_OK;

  wasm_byte_vec_t binary;
  WS_TRY(ws_engine_error(
      wasmtime_wat2wasm((const char *)file.data + start, file.size - start, &binary)));
  inout_file->size = 0;
  ws_write_bytes(inout_file, (ws_bytes_t){(const uint8_t *)binary.data, binary.size});
  wasm_byte_vec_delete(&binary);
  return ws_writer_status(inout_file);
}
