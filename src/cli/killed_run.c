#include "cli/killed_run.h"

#include "base/os/file.h"

typedef struct named_module_t {
  uint64_t hash;
  const char *path;
} named_module_t;

typedef struct head_t {
  WS_VECTOR(named_module_t) modules;
  ws_arena_t paths;
  bool has_counters;
} head_t;

static ws_status_t read_module(ws_reader_t *payload, head_t *head) {
  enum { NUMBERS_BEFORE_NAME = 3 };
  ws_read_u32(payload);
  uint64_t hash = ws_read_fixed(payload, sizeof hash);
  ws_read_fixed(payload, sizeof hash);
  for (int i = 0; i < NUMBERS_BEFORE_NAME; i++) ws_read_u32(payload);
  ws_read_sized(payload);
  ws_bytes_t path = ws_read_sized(payload);
  WS_TRY(ws_reader_status(payload));
  named_module_t module = {hash, ws_arena_copy(&head->paths, path.data, path.size)};
  return module.path ? WS_PUSH(&head->modules, module) : ws_out_of_memory();
}

// See ws_recorder_publish_counters.
static ws_status_t read_head(ws_stream_t *stream, head_t *head) {
  for (;;) {
    ws_chunk_t chunk;
    WS_TRY(ws_stream_next(stream, &chunk));
    if (chunk.event != WS_STREAM_CHUNK) return WS_OK;
    head->has_counters = chunk.type == WS_CHUNK_TRAP;
    if (chunk.type == WS_CHUNK_MODULE) {
      WS_TRY(read_module(&chunk.payload, head));
    } else if (chunk.type != WS_CHUNK_HEADER && chunk.type != WS_CHUNK_RUN) {
      return WS_OK;
    }
  }
}

static ws_status_t add_module(const char *path, named_module_t module, ws_binary_list_t *list) {
  for (size_t i = 0; i < list->count; i++) {
    if (list->items[i]->hash == module.hash) return WS_OK;
  }
  WS_TRY(WS_RESERVE(list, list->count + 1));
  uint64_t identity[2];
  ws_binary_t *binary = NULL;
  if (ws_file_identity(module.path, identity)) {
    wasmscope_status_destroy(ws_load_module(module.path, &binary));
  }
  if (binary && binary->hash == module.hash) {
    list->items[list->count++] = binary;
    return WS_OK;
  }
  ws_binary_destroy(binary);
  return ws_error(
      "%s: the run did not end, so its counts need the module %s, which has changed or is gone: "
      "pass that build with --module",
      path, module.path);
}

ws_status_t ws_add_modules_of_killed_run(const char *path, ws_inputs_t *inputs) {
  uint64_t identity[2];
  if (!ws_file_identity(path, identity)) return WS_OK;  // A pipe cannot be read twice.
  head_t head = {0};
  ws_stream_t stream;
  ws_status_t status = ws_stream_open(path, &stream);
  if (!status) status = read_head(&stream, &head);
  ws_stream_close(&stream);
  // The file may be of another format, and if it is damaged the loader will say so.
  wasmscope_status_destroy(status);
  status = WS_OK;
  for (size_t i = 0; !status && head.has_counters && i < head.modules.count; i++) {
    status = add_module(path, head.modules.items[i], &inputs->modules);
  }
  inputs->load.modules = (ws_binaries_t){inputs->modules.items, inputs->modules.count};
  WS_RELEASE(&head.modules);
  ws_arena_release(&head.paths);
  return status;
}
