// The file that `iree-run-module --instrument_file` writes: each module's metadata, then its ring.
//
// Damage within a ring costs a part of that ring, and an unknown chunk is skipped, each with a
// note. A wrong magic, version or ring length, or damaged or missing metadata, is an error.
#ifndef WS_INTEROP_IREE_FILE_H
#define WS_INTEROP_IREE_FILE_H

#include <stdio.h>

#include "base/text.h"
#include "interop/iree/ring.h"

#define WS_IREE_MAGIC "0IDB"

// The FlatBuffer in which an IREE module lists its functions and dispatch sites.
typedef struct ws_iree_metadata_t {
  WS_VECTOR(const char *) function_names;  // Empty text where a function has none.
  WS_VECTOR(uint32_t) site_functions;
} ws_iree_metadata_t;

// The names live in `strings`. Release its lists also after a failure.
WS_MUST_USE ws_status_t ws_iree_metadata_read(ws_reader_t buffer, ws_strings_t *strings,
                                              ws_iree_metadata_t *out_metadata);

typedef struct ws_iree_module_t {
  const char *name;  // The file has none, so it is made from the module's number.
  uint64_t hash;     // Of the metadata. Modules are equal by it.
  ws_iree_metadata_t metadata;
  ws_dispatches_t dispatches;  // Empty until an import adds up the records.
} ws_iree_module_t;

typedef struct ws_iree_module_ring_t {
  uint32_t module;
  size_t offset;  // In the file.
  ws_iree_ring_t ring;
} ws_iree_module_ring_t;

typedef struct ws_iree_file_t {
  WS_VECTOR(ws_iree_module_t) modules;
  WS_VECTOR(ws_iree_module_ring_t) rings;
  WS_VECTOR(const char *) notes;  // What could not be read, one sentence each.
  bool has_gaps;                  // Records are missing, of the rings that were walked.
  ws_key_set_t hashes;
  ws_strings_t strings;
  ws_arena_t arena;
} ws_iree_file_t;

static inline bool ws_iree_has_magic(ws_bytes_t start) {
  return ws_bytes_start_with(start, ws_bytes_of(WS_IREE_MAGIC));
}

// `bytes` must outlive the file. Errors leave out its path. Release it also after a failure.
WS_MUST_USE ws_status_t ws_iree_file_read(ws_bytes_t bytes, ws_iree_file_t *out_file);
void ws_iree_file_release(ws_iree_file_t *file);

// Visits the records of one of the file's rings, and notes what it lacks.
WS_MUST_USE ws_status_t ws_iree_file_walk(ws_iree_file_t *file, const ws_iree_module_ring_t *ring,
                                          ws_iree_visitor_t visitor,
                                          ws_iree_outcome_t *out_outcome);

// Lists at most `limit` records, oldest first in each ring.
// A failed write is left in the stream's error state.
WS_MUST_USE ws_status_t ws_list_iree_records(ws_iree_file_t *file, bool as_json, size_t limit,
                                             FILE *stream);

#endif
