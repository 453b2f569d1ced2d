#include "host/node/sampling/modules.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/same_code.h"

// In pieces, since filling fresh memory would take twice as long.
static bool holds(const char *path, ws_bytes_t bytes) {
  struct stat facts;
  if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode) || (uint64_t)facts.st_size != bytes.size) {
    return false;
  }
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return false;
  uint8_t piece[64 * 1024];
  size_t same = 0;
  for (ssize_t size; (size = read(file, piece, sizeof piece)) > 0; same += (size_t)size) {
    if ((size_t)size > bytes.size - same || memcmp(piece, bytes.data + same, (size_t)size) != 0)
      break;
  }
  close(file);
  return same == bytes.size;
}

// V8 has only the bytes, so the file is found among those that the program read.
static const char *find_path(ws_bytes_t list, ws_bytes_t bytes) {
  for (const uint8_t *end; list.size > 0 && (end = memchr(list.data, 0, list.size));) {
    if (holds((const char *)list.data, bytes)) return (const char *)list.data;
    list = (ws_bytes_t){end + 1, list.size - (size_t)(end + 1 - list.data)};
  }
  return NULL;
}

static ws_status_t read_binary(const ws_node_modules_t *modules, uint64_t hash,
                               ws_binary_t **out_binary) {
  char name[32];
  snprintf(name, sizeof name, "%016" PRIx64 ".wasm", hash);
  ws_writer_t file = {0}, list = {0};
  ws_status_t status = ws_node_folder_read(modules->folder, name, &file);
  if (!status) status = ws_node_folder_read(modules->folder, "files", &list);
  if (!status) {
    const char *path = find_path(ws_writer_bytes(&list), ws_writer_bytes(&file));
    snprintf(name, sizeof name, "module-%08" PRIx64 ".wasm", hash >> 32);
    status = ws_binary_create(path ? path : name, &file, modules->options->notices, out_binary);
  }
  ws_writer_release(&file);
  ws_writer_release(&list);
  return status;
}

// Node may accept a module that wasmscope cannot read, and that must not cost the others.
static ws_status_t add_module(ws_node_modules_t *modules, uint64_t hash, ws_node_module_t *module) {
  ws_recorder_t *recorder = modules->options->recorder;
  ws_status_t failure = read_binary(modules, hash, &module->binary);
  if (!failure) {
    ws_binary_t *unstripped = ws_find_same_code(modules->options->modules, module->binary);
    return ws_recorder_add_module(recorder, module->binary,
                                  unstripped ? unstripped : module->binary, &module->id);
  }
  ws_writer_t note = {0};
  ws_write_format(&note, "A module could not be read, so its functions have only V8's names: %s.",
                  wasmscope_status_message(failure));
  wasmscope_status_destroy(failure);
  ws_status_t status = ws_recorder_add_note(recorder, ws_writer_text(&note));
  ws_writer_release(&note);
  return status;
}

ws_status_t ws_node_modules_find(ws_node_modules_t *modules, uint64_t hash,
                                 ws_node_module_t *out_module) {
  *out_module = (ws_node_module_t){0};
  if (hash == 0) return WS_OK;
  uint32_t index;
  WS_TRY(WS_RESERVE(&modules->all, modules->hashes.count + 1));
  WS_TRY(ws_key_set_add(&modules->hashes, &hash, sizeof hash, &index));
  if (index == modules->all.count) {
    modules->all.items[modules->all.count++] = (ws_node_module_t){0};
    WS_TRY(add_module(modules, hash, &modules->all.items[index]));
  }
  *out_module = modules->all.items[index];
  return WS_OK;
}

void ws_node_modules_release(ws_node_modules_t *modules) {
  for (size_t i = 0; i < modules->all.count; i++) ws_binary_destroy(modules->all.items[i].binary);
  WS_RELEASE(&modules->all);
  ws_key_set_release(&modules->hashes);
}
