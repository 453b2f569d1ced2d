// The guest's code that sets an earlier file aside, writes the new one, or says why it cannot.
#ifndef WS_INSTRUMENT_DUMP_SAVING_H
#define WS_INSTRUMENT_DUMP_SAVING_H

#include "instrument/dump/scratch.h"

typedef struct ws_dump_file_t {
  ws_bytes_t path;   // As ws_opening_add takes it.
  ws_bytes_t shown;  // As the user wrote it, made printable.
} ws_dump_file_t;

// Functions without parameters or results, which leave the guest's memory as they found it.
typedef struct ws_saving_t {
  uint32_t prepare;  // Renames an earlier file, so that it cannot pass for this run's.
  uint32_t save;     // It grows a memory that is too small to borrow from.
} ws_saving_t;

// What the scratch area's `buffer_size` must be.
uint32_t ws_saving_buffer_size(ws_dump_file_t file);

// How many pages the scratch area's memory must be able to have.
uint64_t ws_saving_page_count(const ws_scratch_t *scratch);

// `directory_global` is as for ws_opening_add.
ws_saving_t ws_saving_add(const ws_scratch_t *scratch, ws_dump_file_t file, uint32_t query,
                          uint32_t directory_global);

#endif
