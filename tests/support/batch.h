// Drivers that handle thousands of items in one process. Input and output are files of sized
// fields; tests/support/spec/batch.mjs is the other end.
#ifndef WS_TESTS_BATCH_H
#define WS_TESTS_BATCH_H

#include <stdio.h>

#include "base/os/file.h"
#include "base/os/output.h"
#include "base/reader.h"

// Reads the fields of one item and writes those of its answer. An error ends the batch.
typedef ws_status_t (*batch_step_t)(void *context, ws_reader_t *input, ws_writer_t *output);

// A field in decimal.
static inline size_t batch_read_number(ws_reader_t *input) {
  ws_bytes_t digits = ws_read_sized(input);
  size_t number = 0;
  for (size_t i = 0; i < digits.size; i++) number = number * 10 + (size_t)(digits.data[i] - '0');
  return number;
}

// Consumes `status`, and writes its message as a field: empty for success.
static inline void batch_write_status(ws_writer_t *output, ws_status_t status) {
  ws_write_sized(output, ws_bytes_of(wasmscope_status_message(status)));
  wasmscope_status_destroy(status);
}

// Gives the exit status.
static inline int batch_run(const char *input_path, const char *output_path, batch_step_t step,
                            void *context) {
  ws_writer_t file = {0};
  ws_writer_t output = {0};
  ws_status_t status = ws_file_read(input_path, UINT32_MAX, &file);
  ws_reader_t input = ws_reader_of(ws_writer_bytes(&file), 0, input_path);
  while (!status && ws_reader_remaining(&input) > 0) {
    status = step(context, &input, &output);
    status = ws_status_first(status, ws_reader_status(&input));
  }
  if (!status) status = ws_writer_status(&output);
  if (!status) status = ws_output_write_file(output_path, ws_writer_bytes(&output));
  ws_writer_release(&file);
  ws_writer_release(&output);
  if (!status) return 0;
  fprintf(stderr, "%s\n", wasmscope_status_message(status));
  wasmscope_status_destroy(status);
  return 1;
}

#endif
