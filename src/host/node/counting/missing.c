#include "host/node/counting/missing.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "sample/proc.h"

const char *ws_other_engine_at(const char *path) {
  static const struct {
    const char *file;
    const char *name;
  } engines[] = {
      {"deno", "Deno"},
      {"bun", "Bun"},
      {"wasmtime", "Wasmtime"},
      {"libwasmtime", "Wasmtime"},
      {"_libwasmtime", "Wasmtime"},
      {"wasmer", "Wasmer"},
      {"wasmedge", "WasmEdge"},
      {"iwasm", "WAMR"},
      {"workerd", "workerd"},
      {"chrome", "Chrome"},
      {"chromium", "Chromium"},
      {"headless_shell", "Chromium"},
      {"firefox", "Firefox"},
  };
  const char *slash = strrchr(path, '/');
  if (!slash) return NULL;
  ws_bytes_t stem = {(const uint8_t *)slash + 1, strcspn(slash + 1, "-.")};
  for (size_t i = 0; i < WS_COUNT_OF(engines); i++) {
    if (ws_bytes_are(stem, engines[i].file)) return engines[i].name;
  }
  return NULL;
}

bool ws_process_is_node(pid_t id) {
  char path[PATH_MAX];
  return ws_node_is_own_file(ws_proc_program(id, path, sizeof path));
}

bool ws_process_has_preload(const ws_node_folder_t *folder, pid_t id, ws_writer_t *text) {
  static const char variable[] = "NODE_OPTIONS=";
  const char *folder_name = strrchr(folder->path, '/');
  const char *entry = ws_proc_read(id, "environ", text);
  for (const char *end = entry + text->size; !text->failed && entry < end;
       entry += strlen(entry) + 1) {
    if (strncmp(entry, variable, strlen(variable)) == 0) return strstr(entry, folder_name);
  }
  return false;
}

// The preload maps the addon, and the file of counters, at the first module.
static bool has_loaded_wasm(const ws_node_folder_t *folder, pid_t id, ws_writer_t *text) {
  const char *maps = ws_proc_read(id, "maps", text);
  return strstr(maps, strrchr(folder->path, '/')) || strstr(maps, "/memfd:wasmscope");
}

static void count_survivors(const ws_node_folder_t *folder, ws_node_missing_t *missing) {
  ws_writer_t text = {0};
  missing->idle_count = missing->busy_count = 0;
  DIR *processes = opendir("/proc");
  for (const struct dirent *entry; processes && (entry = readdir(processes));) {
    pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
    if (id <= 0 || !ws_process_is_node(id) || !ws_process_has_preload(folder, id, &text)) continue;
    *(has_loaded_wasm(folder, id, &text) ? &missing->busy_count : &missing->idle_count) += 1;
  }
  if (processes) closedir(processes);
  ws_writer_release(&text);
}

// A test runner may end just before its workers do, so those get a second.
void ws_node_find_survivors(const ws_node_folder_t *folder, ws_node_missing_t *missing) {
  enum { LOOKS = 50, MICROSECONDS_APART = 20000 };
  count_survivors(folder, missing);
  for (int i = 0; i < LOOKS && missing->busy_count > 0; i++) {
    usleep(MICROSECONDS_APART);
    count_survivors(folder, missing);
  }
}
