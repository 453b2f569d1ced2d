// made_up_metric MODULE RECORDING (THREAD CALLER FUNCTION OFFSET VALUE)...
// Writes values of a metric that wasmscope has never heard of, through the writer alone.
#include <stdio.h>

#include "base/os/output.h"
#include "cli/messages.h"
#include "profile/same_code.h"
#include "recording/writer.h"
#include "support/binary_file.h"

enum { THREAD, CALLER, FUNCTION, OFFSET, VALUE, FIELD_COUNT };

static uint32_t number(const char *text) {
  return (uint32_t)strtoul(text, NULL, 0);
}

static uint32_t put_place(ws_chunk_writer_t *writer, uint32_t module, uint32_t index,
                          uint32_t offset) {
  ws_function_t function = {.kind = WS_FUNCTION_GUEST, .module = module, .index = index};
  return ws_put_frame(writer, ws_put_function(writer, &function, NULL), offset, WS_NONE);
}

static void put_all(ws_chunk_writer_t *writer, const ws_binary_t *binary, char **fields) {
  const ws_profile_module_t described = ws_profile_module_of(binary);
  const ws_metric_t declared = {.name = "sparks",
                                .unit = "joules",
                                .method = "meter",
                                .resolution = WS_RESOLUTION_INSTRUCTION,
                                .has_stacks = true};
  ws_put_header(writer);
  uint32_t metric = ws_put_metric(writer, &declared), module = ws_put_module(writer, &described);
  for (; *fields; fields += FIELD_COUNT) {
    uint32_t thread =
        ws_put_thread(writer, &(ws_thread_t){.process = "mill", .name = fields[THREAD]});
    uint32_t caller = put_place(writer, module, number(fields[CALLER]), WS_NONE);
    uint32_t callee = put_place(writer, module, number(fields[FUNCTION]), number(fields[OFFSET]));
    uint32_t stack =
        ws_put_stack(writer, ws_put_stack(writer, WS_NONE, caller, thread), callee, thread);
    ws_put_value(writer, (ws_event_t){WS_NO_TIME, number(fields[VALUE]), stack, metric});
  }
  ws_put_end(writer, &(ws_run_t){0});
}

int main(int argc, char **argv) {
  if (argc < 3 || (argc - 3) % FIELD_COUNT) return 2;
  ws_binary_t *binary;
  ws_chunk_writer_t writer = {0};
  ws_status_t status = load_binary(argv[1], ws_printed_notices(), &binary);
  if (!status) put_all(&writer, binary, argv + 3);
  if (!status) status = ws_writer_status(&writer.chunks);
  if (!status) status = ws_output_write_file(argv[2], ws_writer_bytes(&writer.chunks));
  ws_chunk_writer_release(&writer);
  ws_binary_destroy(binary);
  return ws_exit_code(status);
}
