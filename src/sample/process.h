// A process that is being sampled, from its fork or exec until its next exec or its end.
#ifndef WS_SAMPLE_PROCESS_H
#define WS_SAMPLE_PROCESS_H

#include <sys/types.h>

#include "base/vector.h"
#include "sample/code_map.h"
#include "sample/proc.h"

enum { WS_HOST_LIMIT = 4 };

typedef struct ws_process_t {
  pid_t id;
  pid_t parent;                      // 0 for the command itself.
  bool is_fork;                      // It runs its parent's program, on a copy of its memory.
  uint64_t start_time;               // On CLOCK_MONOTONIC.
  pid_t living_thread;               // The last that was seen.
  ws_code_map_t code;                // Hosts fill it. A fork starts with none.
  void *host_data[WS_HOST_LIMIT];    // By ws_host_t's `slot`. NULL at first.
  WS_VECTOR(ws_mapping_t) mappings;  // By address.
  bool is_told_of_mappings;  // If not, memory that is replaced in the same place goes unnoticed.
  struct ws_native_files_t *files;  // Those of all processes.
} ws_process_t;

// Copies from the process as it is now, which is later than any tick, and gives how many bytes
// there were: fewer at a hole, and none once the process has ended.
size_t ws_process_read(const ws_process_t *process, uint64_t address, void *out_bytes, size_t size);
size_t ws_read_memory(pid_t thread, uint64_t address, void *out_bytes, size_t size);

// NULL if there is none. It is valid until the mappings change.
const ws_mapping_t *ws_process_mapping_at(const ws_process_t *process, uint64_t address);

// Cuts what it overlaps out of the others. The path must outlive the process.
WS_MUST_USE ws_status_t ws_process_add_mapping(ws_process_t *process, const ws_mapping_t *mapping);

// The one that holds `address`, if one does.
void ws_process_remove_mapping(ws_process_t *process, uint64_t address);

void ws_process_release(ws_process_t *process);

#endif
