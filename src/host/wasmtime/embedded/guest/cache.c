// An entry is a hash of the code, the wasm, and the code. The wasm is there whole, so that a module
// whose hash is another's cannot get that one's code.
#include "host/wasmtime/embedded/guest/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/index.h"
#include "base/os/file.h"
#include "base/os/output.h"
#include "base/reader.h"
#include "host/wasmtime/embedded/guest/errors.h"
#include "wasm/edit/join_data.h"

#define SIZE_LIMIT (UINT64_C(2) << 30)
enum { ENTRY_LIMIT = 1000 };

typedef struct entry_t {
  ws_bytes_t wasm;
  bool is_unwanted;  // With -C cache=n.
  ws_writer_t path;  // Empty then, and if there is no home folder.
  size_t folder_size;
  ws_writer_t contents;
} entry_t;

static entry_t entry_of(const ws_guest_t *guest, ws_bytes_t wasm) {
  entry_t entry = {wasm, .is_unwanted = !ws_setting(&guest->program->settings, "cache", true)};
  if (entry.is_unwanted) return entry;
  const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
  if (caches && caches[0] == '/') {
    ws_write_format(&entry.path, "%s", caches);
  } else if (home && home[0] == '/') {
    ws_write_format(&entry.path, "%s/.cache", home);
  } else {
    return entry;
  }
  ws_write_format(&entry.path, "/wasmscope/compiled/");
  entry.folder_size = entry.path.size;
  ws_write_format(&entry.path, WASMTIME_VERSION "-%016" PRIx64 "-%016" PRIx64,
                  ws_settings_code_hash(&guest->program->settings), ws_hash(wasm.data, wasm.size));
  if (entry.path.failed) entry.path.size = 0;
  return entry;
}

// Empty unless the entry is there and whole.
static ws_bytes_t read_code(entry_t *entry) {
  const char *path = ws_writer_text(&entry->path);
  struct stat info;
  if (stat(path, &info) != 0 || info.st_uid != geteuid()) return (ws_bytes_t){0};
  wasmscope_status_destroy(ws_file_read_regular(path, SIZE_MAX / 2, &entry->contents));
  ws_reader_t reader = ws_reader_of(ws_writer_bytes(&entry->contents), 0, NULL);
  uint64_t hash = ws_read_fixed(&reader, sizeof hash);
  ws_bytes_t wasm = ws_read_bytes(&reader, entry->wasm.size);
  ws_bytes_t code = ws_read_bytes(&reader, ws_reader_remaining(&reader));
  if (reader.error || !ws_bytes_equal(wasm, entry->wasm) || hash != ws_hash(code.data, code.size)) {
    return (ws_bytes_t){0};
  }
  (void)utimensat(AT_FDCWD, path, NULL, 0);
  return code;
}

// Wasmtime refuses code for another processor, which is then compiled again.
static bool is_loaded(entry_t *entry, ws_bytes_t code, wasmtime_error_t *error) {
  ws_writer_release(&entry->contents);
  if (error) wasmtime_error_delete(error);
  return code.size && !error;
}

typedef struct stored_t {
  char name[NAME_MAX + 1];
  time_t used;
  uint64_t size;
} stored_t;

static int newest_first(const void *a, const void *b) {
  time_t first = ((const stored_t *)a)->used, second = ((const stored_t *)b)->used;
  return (first < second) - (first > second);
}

static ws_status_t remove_least_used(const char *path) {
  DIR *folder = opendir(path);
  if (!folder) return ws_system_error(errno, "%s", path);
  WS_VECTOR(stored_t) all = {0};
  ws_status_t status = WS_OK;
  for (const struct dirent *item; !status && (item = readdir(folder));) {
    struct stat info;
    if (fstatat(dirfd(folder), item->d_name, &info, 0) != 0 || !S_ISREG(info.st_mode)) continue;
    stored_t stored = {.used = info.st_mtime, .size = (uint64_t)info.st_size};
    (void)snprintf(stored.name, sizeof stored.name, "%s", item->d_name);
    status = WS_PUSH(&all, stored);
  }
  if (all.count) qsort(all.items, all.count, sizeof *all.items, newest_first);
  uint64_t size = 0;
  for (size_t i = 0; i < all.count; i++) {
    size += all.items[i].size;
    if (i >= ENTRY_LIMIT || size > SIZE_LIMIT) unlinkat(dirfd(folder), all.items[i].name, 0);
  }
  WS_RELEASE(&all);
  closedir(folder);
  return status;
}

static ws_status_t prepare_folder(const entry_t *entry) {
  if (!entry->path.size) return ws_error("neither XDG_CACHE_HOME nor HOME names a folder");
  char *folder = strndup((const char *)entry->path.data, entry->folder_size);
  if (!folder) return ws_out_of_memory();
  for (char *slash = folder; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    (void)mkdir(folder, S_IRWXU);
  }
  ws_status_t status = remove_least_used(folder);
  free(folder);
  return status;
}

static ws_status_t write_entry(entry_t *entry, const wasm_byte_vec_t *code) {
  ws_output_t output;
  WS_TRY(ws_output_open(ws_writer_text(&entry->path), &output));
  ws_write_fixed(&entry->contents, ws_hash(code->data, code->size), sizeof(uint64_t));
  (void)fwrite(entry->contents.data, 1, entry->contents.size, output.stream);
  (void)fwrite(entry->wasm.data, 1, entry->wasm.size, output.stream);
  (void)fwrite(code->data, 1, code->size, output.stream);
  return ws_output_close(&output, ws_writer_status(&entry->contents));
}

// Consumes the result of serializing.
static void store(entry_t *entry, wasmtime_error_t *error, wasm_byte_vec_t *code,
                  ws_notices_t notices) {
  ws_status_t status = error ? ws_engine_error(error) : prepare_folder(entry);
  if (!status) status = write_entry(entry, code);
  if (status) ws_notice(notices, "compiled without a cache: %s", wasmscope_status_message(status));
  wasmscope_status_destroy(status);
  if (!error) wasm_byte_vec_delete(code);
}

static void release(entry_t *entry) {
  ws_writer_release(&entry->path);
  ws_writer_release(&entry->contents);
}

ws_status_t ws_compile_module(const ws_guest_t *guest, ws_bytes_t wasm, ws_notices_t notices,
                              wasmtime_module_t **out_module) {
  entry_t entry = entry_of(guest, wasm);
  ws_bytes_t code = read_code(&entry);
  wasmtime_error_t *error =
      code.size ? wasmtime_module_deserialize(guest->engine, code.data, code.size, out_module)
                : NULL;
  ws_status_t status = WS_OK;
  if (!is_loaded(&entry, code, error)) {
    ws_writer_t joined = {0};
    wasm = ws_join_data_segments(wasm, &joined);
    status = ws_engine_error(wasmtime_module_new(guest->engine, wasm.data, wasm.size, out_module));
    ws_writer_release(&joined);
    wasm_byte_vec_t made = {0};
    if (!status && !entry.is_unwanted)
      store(&entry, wasmtime_module_serialize(*out_module, &made), &made, notices);
  }
  release(&entry);
  return status;
}

ws_status_t ws_compile_component(const ws_guest_t *guest, ws_bytes_t wasm, ws_notices_t notices,
                                 wasmtime_component_t **out_component) {
  entry_t entry = entry_of(guest, wasm);
  ws_bytes_t code = read_code(&entry);
  wasmtime_error_t *error =
      code.size ? wasmtime_component_deserialize(guest->engine, code.data, code.size, out_component)
                : NULL;
  ws_status_t status = WS_OK;
  if (!is_loaded(&entry, code, error)) {
    status =
        ws_engine_error(wasmtime_component_new(guest->engine, wasm.data, wasm.size, out_component));
    wasm_byte_vec_t made = {0};
    if (!status && !entry.is_unwanted)
      store(&entry, wasmtime_component_serialize(*out_component, &made), &made, notices);
  }
  release(&entry);
  return status;
}
