// Reads a perf map or a jitdump file while an engine is still writing it.
#ifndef WS_HOST_PERF_FILES_ENTRIES_H
#define WS_HOST_PERF_FILES_ENTRIES_H

#include "base/writer.h"

typedef struct ws_code_entry_t {
  uint64_t start;
  uint64_t size;
  ws_bytes_t name;
} ws_code_entry_t;

// Set the first two fields and leave the rest zero.
typedef struct ws_entry_reader_t {
  int descriptor;
  bool is_jitdump;
  bool has_header;
  bool is_malformed;  // Nothing more is read then.
  ws_writer_t buffer;
  size_t used;
} ws_entry_reader_t;

// False if there is no whole entry for now. Its name is valid until the next call.
bool ws_read_code_entry(ws_entry_reader_t *reader, ws_code_entry_t *out_entry);

// Closes the descriptor, unless it is -1.
void ws_entry_reader_close(ws_entry_reader_t *reader);

#endif
