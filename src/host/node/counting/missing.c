#include "host/node/counting/missing.h"

#include <dirent.h>
#include <limits.h>
#include <unistd.h>

#include "sample/proc.h"

// `deno task NAME` and `bun run NAME` start a script of package.json, as npm does. One that has
// ended shows no arguments, but lived long enough to be seen before, if it ran any.
static bool starts_script(ws_bytes_t stem, pid_t id, ws_writer_t *text) {
  bool is_deno = ws_bytes_are(stem, "deno");
  if (!is_deno && !ws_bytes_are(stem, "bun")) return false;
  const char *words[3] = {ws_proc_read(id, "cmdline", text)}, *end = words[0] + text->size;
  if (!*words[0]) return true;
  for (size_t i = 1; i < WS_COUNT_OF(words); i++) {
    words[i] = words[i - 1] + strlen(words[i - 1]) + 1;
    if (words[i] >= end) return false;
  }
  if (is_deno) return strcmp(words[1], "task") == 0;
  return strcmp(words[1], "run") == 0 && *words[2] != '-' && !strpbrk(words[2], "./");
}

const char *ws_other_engine_at(const char *path, pid_t id, ws_writer_t *text) {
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
    if (ws_bytes_are(stem, engines[i].file))
      return starts_script(stem, id, text) ? NULL : engines[i].name;
  }
  return NULL;
}

bool ws_process_is_node(pid_t id) {
  char path[PATH_MAX];
  return ws_node_is_own_file(ws_proc_link(id, "exe", path, sizeof path));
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
