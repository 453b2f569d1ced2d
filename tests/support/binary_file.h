// A module for a driver, with notices of the driver's choice.
#ifndef WS_TESTS_BINARY_FILE_H
#define WS_TESTS_BINARY_FILE_H

#include "base/os/file.h"
#include "symbols/binary.h"

static inline ws_status_t load_binary(const char *path, ws_notices_t notices,
                                      ws_binary_t **out_binary) {
  *out_binary = NULL;
  ws_writer_t file = {0};
  ws_status_t status = ws_file_read(path, WS_MODULE_SIZE_LIMIT, &file);
  if (!status) status = ws_binary_create(path, &file, notices, out_binary);
  ws_writer_release(&file);
  return status;
}

#endif
