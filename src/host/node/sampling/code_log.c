#include "host/node/sampling/code_log.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/reader.h"

// V8 compiles wasm on other threads, and may run it this long before it tells of it.
enum { LONGEST_DELAY = 50 * 1000 * 1000, MOST_EVENTS_AHEAD = 256 };

static ws_status_t damaged(void) {
  return ws_error("Node's log of its code is damaged");
}

static bool read_at(const ws_code_log_t *log, uint64_t offset, void *out_bytes, size_t size) {
  return pread(log->file, out_bytes, size, (off_t)offset) == (ssize_t)size;
}

static void write_path(const ws_node_folder_t *folder, const ws_process_t *process,
                       char out_path[PATH_MAX]) {
  snprintf(out_path, PATH_MAX, "%s/%d.code", folder->path, process->id);
}

// An earlier process with the same id may have left its own.
static void try_to_open(ws_code_log_t *log, const ws_node_folder_t *folder,
                        const ws_process_t *process) {
  char path[PATH_MAX];
  write_path(folder, process, path);
  log->file = open(path, O_RDONLY | O_CLOEXEC);
  if (log->file < 0) return;
  log->next = sizeof log->header;
  log->is_open = read_at(log, 0, &log->header, sizeof log->header) && log->header.size > 0 &&
                 log->header.start_time >= process->start_time;
  if (!log->is_open) close(log->file);
}

static ws_status_t read_event(const ws_code_log_t *log, uint64_t offset,
                              ws_log_event_t *out_event) {
  bool is_whole = read_at(log, offset, out_event, sizeof *out_event) &&
                  out_event->size >= sizeof *out_event &&
                  offset + out_event->size <= log->header.size;
  return is_whole ? WS_OK : damaged();
}

// V8 gives its wrappers names such as "JS:wasm-to-js:ii:-3-turbofan".
static bool is_wrapper(const ws_code_log_t *log, uint64_t offset, const ws_log_event_t *event) {
  static const char *const names[] = {"wasm-to-js", "wasm-to-capi", "WasmCapiCall", "jump table"};
  char name[24] = {0};
  size_t size = event->name_size < sizeof name ? event->name_size : sizeof name - 1;
  if (!read_at(log, offset + sizeof *event, name, size)) return false;
  for (size_t i = 0; i < WS_COUNT_OF(names); i++) {
    if (strstr(name, names[i])) return true;
  }
  return false;
}

static ws_status_t apply_event(const ws_code_log_t *log, uint64_t offset,
                               const ws_log_event_t *event, struct ws_host_t *host,
                               ws_code_map_t *map) {
  const ws_region_t *old = ws_code_map_find(map, event->start);
  if (event->kind != WS_LOG_MOVED_CODE && event->kind != WS_LOG_MOVED_BYTECODE) {
    if (old && old->host == host && old->id == offset) return WS_OK;
    bool is_wasm = event->kind == WS_LOG_WASM_CODE && !is_wrapper(log, offset, event);
    return ws_code_map_add(map, &(ws_region_t){.start = event->start,
                                               .size = event->code_size,
                                               .host = host,
                                               .is_wasm = is_wasm,
                                               .id = offset});
  }
  if (!old || old->host != host || old->start != event->start) {
    ws_code_map_remove(map, event->new_start, event->code_size);
    return WS_OK;
  }
  ws_region_t moved = *old;
  ws_code_map_remove(map, moved.start, moved.size);
  moved.start = event->new_start;
  return ws_code_map_add(map, &moved);
}

static ws_status_t apply_early(const ws_code_log_t *log, struct ws_host_t *host, ws_code_map_t *map,
                               uint64_t time, uint64_t pc) {
  ws_log_event_t event;
  uint64_t at = log->next;
  for (size_t i = 0; i < MOST_EVENTS_AHEAD && at < log->header.size; i++, at += event.size) {
    WS_TRY(read_event(log, at, &event));
    if (event.time > time + LONGEST_DELAY) break;
    if (event.kind == WS_LOG_WASM_CODE && pc - event.start < event.code_size) {
      return apply_event(log, at, &event, host, map);
    }
  }
  return WS_OK;
}

ws_status_t ws_code_log_apply(ws_code_log_t *log, const ws_node_folder_t *folder,
                              struct ws_host_t *host, ws_process_t *process, uint64_t time,
                              uint64_t pc) {
  if (!log->is_open) try_to_open(log, folder, process);
  if (!log->is_open) return WS_OK;
  // The last tick has no registers, and the time of the reader.
  log->is_own |= pc != 0 && log->header.start_time <= time;
  if (!read_at(log, 0, &log->header, sizeof log->header)) return damaged();
  for (ws_log_event_t event; log->next < log->header.size; log->next += event.size) {
    WS_TRY(read_event(log, log->next, &event));
    if (event.time <= time) {
      bool is_bytecode = event.kind == WS_LOG_BYTECODE || event.kind == WS_LOG_MOVED_BYTECODE;
      WS_TRY(
          apply_event(log, log->next, &event, host, is_bytecode ? &log->bytecode : &process->code));
      continue;
    }
    const ws_mapping_t *mapping = ws_process_mapping_at(process, pc);
    bool is_unknown = !(mapping && *mapping->path) && !ws_code_map_find(&process->code, pc);
    return is_unknown ? apply_early(log, host, &process->code, time, pc) : WS_OK;
  }
  return log->header.error ? ws_node_write_error(folder, (int)log->header.error) : WS_OK;
}

ws_status_t ws_code_log_read(const ws_code_log_t *log, const ws_region_t *region,
                             ws_writer_t *inout_buffer, ws_code_t *out_code) {
  *out_code = (ws_code_t){0};
  const ws_log_event_t *event = &out_code->event;
  WS_TRY(read_event(log, region->id, &out_code->event));
  size_t size = event->size - sizeof *event;
  inout_buffer->size = 0;
  if (!ws_writer_reserve(inout_buffer, size + 1)) return ws_out_of_memory();
  if (!read_at(log, region->id + sizeof *event, inout_buffer->data, size)) return damaged();
  inout_buffer->size = size;
  ws_reader_t reader = ws_reader_of(ws_writer_bytes(inout_buffer), 0, "Node's log of its code");
  out_code->name = ws_read_bytes(&reader, event->name_size);
  out_code->positions = ws_read_bytes(&reader, event->position_count * sizeof(ws_log_position_t));
  out_code->calls = ws_read_bytes(&reader, event->call_count * sizeof(ws_log_call_t));
  out_code->accesses = ws_read_bytes(&reader, event->accesses_size);
  if (event->kind == WS_LOG_WASM_CODE) {
    out_code->machine_code = ws_read_bytes(&reader, event->code_size);
  }
  return ws_reader_status(&reader);
}

void ws_code_log_close(ws_code_log_t *log, const ws_node_folder_t *folder,
                       const ws_process_t *process) {
  if (!log->is_open) return;
  // After an exec, the next program may have put its own in that place.
  struct stat facts;
  char path[PATH_MAX];
  write_path(folder, process, path);
  if (log->is_own && fstat(log->file, &facts) == 0 && facts.st_nlink > 0) unlink(path);
  close(log->file);
  ws_code_map_release(&log->bytecode);
  log->is_open = false;
}
