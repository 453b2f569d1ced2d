#include "wasm/edit/component_copy.h"

#include "wasm/header.h"
#include "wasm/module.h"

ws_status_t ws_component_copy(ws_reader_t component, ws_payload_writer_t *write_payload,
                              void *context, ws_writer_t *output) {
  ws_write_bytes(output, ws_read_bytes(&component, WS_MODULE_HEADER_SIZE));
  while (ws_reader_remaining(&component)) {
    uint8_t id = ws_read_byte(&component);
    ws_reader_t payload = ws_read_part(&component, ws_read_u32(&component), component.what);
    WS_TRY(ws_reader_status(&component));
    ws_write_byte(output, id);
    size_t start = output->size;
    WS_TRY(write_payload(context, (ws_component_section_t)id, payload, output));
    ws_insert_size(output, start);
    if (output->size > WS_MODULE_SIZE_LIMIT) return ws_error("the component would pass 4 GiB");
  }
  return ws_writer_status(output);
}

typedef struct replacing_t {
  ws_core_module_writer_t *write_module;
  void *context;
  size_t next_number;
} replacing_t;

static ws_status_t replace_in(void *context, ws_component_section_t id, ws_reader_t payload,
                              ws_writer_t *output) {
  replacing_t *replacing = context;
  if (id == WS_COMPONENT_NESTED) return ws_component_copy(payload, replace_in, context, output);
  if (id == WS_COMPONENT_CORE_MODULE) {
    return replacing->write_module(replacing->context, replacing->next_number++, output);
  }
  ws_write_bytes(output, ws_reader_rest(&payload));
  return WS_OK;
}

ws_status_t ws_component_replace_modules(ws_bytes_t component,
                                         ws_core_module_writer_t *write_module, void *context,
                                         ws_writer_t *output) {
  replacing_t replacing = {write_module, context, 0};
  return ws_component_copy(ws_reader_of(component, 0, NULL), replace_in, &replacing, output);
}
