// Reads the code log that the addon writes in one process.
#ifndef WS_HOST_NODE_SAMPLING_CODE_LOG_H
#define WS_HOST_NODE_SAMPLING_CODE_LOG_H

#include "host/node/addon/formats.h"
#include "host/node/folder.h"
#include "sample/process.h"

// Starts zeroed.
typedef struct ws_code_log_t {
  bool is_open;
  bool is_own;  // It began before a tick, so it is not that of the program after an exec.
  int file;
  ws_log_header_t header;  // As last read.
  uint64_t next;           // Where the first event starts that has not been applied.
  ws_code_map_t bytecode;  // Of JavaScript functions. It lies in V8's heap, where no pc leads.
} ws_code_log_t;

// An event, and what follows it. The parts are as formats.h describes them, but not aligned.
typedef struct ws_code_t {
  ws_log_event_t event;
  ws_bytes_t name;
  ws_bytes_t positions;
  ws_bytes_t calls;
  ws_bytes_t accesses;
  ws_bytes_t machine_code;
} ws_code_t;

// Brings the process's map of code up to `time`, if it has a log by now. A region's `id` says where
// its event is, and its `data` starts as NULL. Fails once the addon could write no more.
WS_MUST_USE ws_status_t ws_code_log_apply(ws_code_log_t *log, const ws_node_folder_t *folder,
                                          struct ws_host_t *host, ws_process_t *process,
                                          uint64_t time, uint64_t pc);

// The code points into the buffer.
WS_MUST_USE ws_status_t ws_code_log_read(const ws_code_log_t *log, const ws_region_t *region,
                                         ws_writer_t *inout_buffer, ws_code_t *out_code);

// Also removes its file.
void ws_code_log_close(ws_code_log_t *log, const ws_node_folder_t *folder,
                       const ws_process_t *process);

#endif
