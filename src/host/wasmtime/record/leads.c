#include "host/wasmtime/record/leads.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/os/file.h"
#include "sample/proc.h"

enum { PATH_COUNT_LIMIT = 50000, ARGUMENTS_LIMIT = 1 << 22, PROC_PATH_SIZE = 64 };

ws_status_t ws_leads_claim(ws_leads_t *leads, uint64_t hash, bool *out_is_new) {
  size_t known = leads->hashes.count;
  uint32_t id = 0;
  WS_TRY(ws_key_set_add(&leads->hashes, &hash, sizeof hash, &id));
  *out_is_new = id == known;
  return WS_OK;
}

// Opening or reading these can have effects.
static bool is_of_kernel(const char *path) {
  return strncmp(path, "/proc/", 6) == 0 || strncmp(path, "/sys/", 5) == 0;
}

ws_status_t ws_leads_add_path(ws_leads_t *leads, ws_bytes_t path) {
  if (path.size == 0 || path.size >= PATH_MAX || leads->paths.count >= PATH_COUNT_LIMIT)
    return WS_OK;
  bool is_relative = path.data[0] != '/' && leads->folder;
  char whole[2 * PATH_MAX + 1];
  int size = snprintf(whole, sizeof whole, "%s%s%.*s", is_relative ? leads->folder : "",
                      is_relative ? "/" : "", WS_BYTES_ARGUMENTS(path));
  bool is_new = false;
  WS_TRY(ws_leads_claim(leads, ws_hash(whole, (size_t)size), &is_new));
  if (!is_new || is_of_kernel(whole)) return WS_OK;
  const char *copy = ws_arena_copy(&leads->arena, whole, (size_t)size);
  return copy ? WS_PUSH(&leads->paths, copy) : ws_out_of_memory();
}

// Such a path may be part of an option, a list or a message, so try each place where it may start.
static ws_status_t add_paths_ending_at(ws_leads_t *leads, ws_bytes_t text, size_t end) {
  enum { START_LIMIT = 16 };
  size_t first = end > PATH_MAX ? end - PATH_MAX : 0;
  size_t outermost_slash = end;
  for (size_t start = end, tried = 0; start-- > first && tried < START_LIMIT;) {
    if (text.data[start] == '/') outermost_slash = start;
    if (start > 0 && !strchr(" =:,;\"'(", text.data[start - 1])) continue;
    tried++;
    WS_TRY(ws_leads_add_path(leads, (ws_bytes_t){text.data + start, end - start}));
  }
  return ws_leads_add_path(leads, (ws_bytes_t){text.data + outermost_slash, end - outermost_slash});
}

ws_status_t ws_leads_add_text(ws_leads_t *leads, ws_bytes_t text) {
  const uint8_t *end = text.data + text.size;
  for (const uint8_t *at = text.data; (at = memmem(at, (size_t)(end - at), ".wa", 3)); at++) {
    ws_bytes_t rest = {at, (size_t)(end - at)};
    size_t size = ws_bytes_start_with(rest, ws_bytes_of(".wasm"))  ? strlen(".wasm")
                  : ws_bytes_start_with(rest, ws_bytes_of(".wat")) ? strlen(".wat")
                                                                   : 0;
    if (size) WS_TRY(add_paths_ending_at(leads, text, (size_t)(at - text.data) + size));
  }
  return WS_OK;
}

static ws_status_t add_words(ws_leads_t *leads, ws_bytes_t words) {
  for (size_t at = 0; at < words.size;) {
    ws_bytes_t word = {words.data + at, strnlen((const char *)words.data + at, words.size - at)};
    at += word.size + 1;
    const uint8_t *equals = memchr(word.data, '=', word.size);
    size_t skipped = equals ? (size_t)(equals + 1 - word.data) : 0;
    WS_TRY(ws_leads_add_path(leads, word));
    WS_TRY(ws_leads_add_path(leads, (ws_bytes_t){word.data + skipped, word.size - skipped}));
    WS_TRY(ws_leads_add_text(leads, word));
  }
  return WS_OK;
}

// Empty if there is none.
static ws_bytes_t read_link(int folder, const char *name, char target[PATH_MAX]) {
  ssize_t size = readlinkat(folder, name, target, PATH_MAX - 1);
  return (ws_bytes_t){(const uint8_t *)target, size > 0 ? (size_t)size : 0};
}

static ws_status_t add_open_files(ws_leads_t *leads, pid_t thread) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "/proc/%d/fd", thread);
  DIR *folder = opendir(path);
  ws_status_t status = WS_OK;
  for (const struct dirent *entry; folder && !status && (entry = readdir(folder));) {
    ws_bytes_t target = read_link(dirfd(folder), entry->d_name, path);
    if (target.size > 0 && path[0] == '/') status = ws_leads_add_path(leads, target);
  }
  if (folder) closedir(folder);
  return status;
}

pid_t ws_readable_thread(const ws_process_t *process) {
  char target[PATH_MAX];
  return *ws_proc_link(process->id, "exe", target, sizeof target) ? process->id
                                                                  : process->living_thread;
}

void ws_write_command_words(pid_t thread, ws_writer_t *words) {
  static const char *const links[] = {"cwd", "exe"};
  char target[PATH_MAX];
  for (size_t i = 0; i < WS_COUNT_OF(links); i++) {
    ws_bytes_t path = ws_bytes_of(ws_proc_link(thread, links[i], target, sizeof target));
    if (path.size == 0) return;
    ws_write_bytes(words, path);
    ws_write_byte(words, 0);
  }
  snprintf(target, sizeof target, "/proc/%d/cmdline", thread);
  wasmscope_status_destroy(ws_file_read(target, ARGUMENTS_LIMIT, words));
}

ws_status_t ws_leads_add_process(ws_leads_t *leads, const ws_process_t *process,
                                 ws_bytes_t earlier_words) {
  pid_t thread = ws_readable_thread(process);
  ws_writer_t words = {0};
  ws_write_command_words(thread, &words);
  if (words.size == 0) ws_write_bytes(&words, earlier_words);
  const char *folder = ws_writer_text(&words);
  if (*folder) leads->folder = ws_arena_copy(&leads->arena, folder, strlen(folder));
  ws_status_t status = add_words(leads, ws_writer_bytes(&words));
  ws_writer_release(&words);
  return status ? status : add_open_files(leads, thread);
}

void ws_leads_release(ws_leads_t *leads) {
  for (size_t i = 0; i < leads->copies.count; i++) ws_writer_release(&leads->copies.items[i]);
  WS_RELEASE(&leads->copies);
  WS_RELEASE(&leads->paths);
  ws_key_set_release(&leads->hashes);
  ws_arena_release(&leads->arena);
  leads->folder = NULL;
}
