#include "resolve/sources.h"

#include "resolve/source_file.h"

// Each module's folder is tried for each file, so their number is bounded.
enum { SEARCHED_MODULE_LIMIT = 64 };

typedef enum origin_t { NOT_LOOKED_FOR, RECORDED, RECORDED_IN_TWO_VERSIONS, ON_DISK } origin_t;

typedef struct file_t {
  origin_t origin;
  uint64_t hash;  // Of a recorded one.
  uint64_t second_hash;
  ws_source_file_t disk;
} file_t;

struct ws_sources_t {
  ws_roots_t *roots;
  ws_strings_t strings;
  ws_key_set_t file_keys;  // Paths, interned in `strings`.
  WS_VECTOR(file_t) files;
  ws_key_set_t line_keys;  // File and line.
  WS_VECTOR(const char *) lines;
  WS_VECTOR(const char *) module_paths;
  size_t bytes_read;
  bool warned_of_newer_file;
};

static bool is_separator(char character) {
  return character == '/' || character == '\\';
}

static ws_bytes_t without_last_separators(ws_bytes_t folder) {
  while (folder.size && is_separator((char)folder.data[folder.size - 1])) folder.size--;
  return folder;
}

// What follows `folder` in `path`, or NULL. The empty folder holds the relative paths.
static const char *path_within(ws_bytes_t folder, const char *path) {
  if (folder.size == 0) return is_separator(path[0]) ? NULL : path;
  folder = without_last_separators(folder);
  if (!ws_bytes_start_with(ws_bytes_of(path), folder)) return NULL;
  const char *rest = path + folder.size;
  if (*rest && !is_separator(*rest)) return NULL;
  while (is_separator(*rest)) rest++;
  return rest;
}

void ws_write_remapped(ws_writer_t *writer, ws_remaps_t remaps, const char *path) {
  for (size_t i = 0; i < remaps.count; i++) {
    ws_remap_t rule = remaps.items[i];
    const char *rest = path_within(rule.from, path);
    if (!rest) continue;
    ws_write_bytes(writer, without_last_separators(rule.to));
    if (rule.to.size && *rest) ws_write_byte(writer, '/');
    // A module built on Windows names its files with backslashes.
    bool from_windows = rest > path && rest[-1] == '\\';
    for (; *rest; rest++) {
      ws_write_byte(writer, (uint8_t)(from_windows && *rest == '\\' ? '/' : *rest));
    }
    return;
  }
  ws_write_bytes(writer, ws_bytes_of(path));
}

ws_status_t ws_roots_add_remaps(ws_roots_t *roots, ws_remaps_t remaps) {
  for (size_t i = 0; i < remaps.count; i++) WS_TRY(ws_roots_add_folder(roots, remaps.items[i].to));
  return WS_OK;
}

ws_roots_t *ws_profile_roots(const ws_profile_t *profile) {
  return profile->sources->roots;
}

ws_status_t ws_sources_create(ws_sources_t **out_sources) {
  *out_sources = calloc(1, sizeof **out_sources);
  return *out_sources ? ws_roots_create(&(*out_sources)->roots) : ws_out_of_memory();
}

void ws_sources_destroy(ws_sources_t *sources) {
  if (!sources) return;
  for (size_t i = 0; i < sources->files.count; i++) {
    ws_source_file_release(&sources->files.items[i].disk);
  }
  ws_roots_destroy(sources->roots);
  ws_strings_release(&sources->strings);
  ws_key_set_release(&sources->file_keys);
  ws_key_set_release(&sources->line_keys);
  WS_RELEASE(&sources->files);
  WS_RELEASE(&sources->lines);
  WS_RELEASE(&sources->module_paths);
  free(sources);
}

ws_status_t ws_profile_search_beside(ws_profile_t *profile, const char *module_path) {
  ws_sources_t *sources = profile->sources;
  if (sources->module_paths.count == SEARCHED_MODULE_LIMIT) return WS_OK;
  WS_TRY(ws_strings_intern(&sources->strings, ws_bytes_of(module_path), &module_path));
  return WS_PUSH(&sources->module_paths, module_path);
}

static ws_status_t add_file(ws_sources_t *sources, const char *path, uint32_t *out_id) {
  WS_TRY(ws_strings_intern(&sources->strings, ws_bytes_of(path), &path));
  WS_TRY(ws_key_set_add(&sources->file_keys, &path, sizeof path, out_id));
  return WS_RESIZE(&sources->files, sources->file_keys.count);
}

static ws_status_t add_line(ws_sources_t *sources, uint32_t file, uint32_t line, ws_bytes_t text,
                            const char **out_text) {
  const uint32_t key[] = {file, line};
  uint32_t id;
  WS_TRY(ws_strings_intern(&sources->strings, text, out_text));
  WS_TRY(WS_RESERVE(&sources->lines, sources->line_keys.count + 1));
  WS_TRY(ws_key_set_add(&sources->line_keys, key, sizeof key, &id));
  sources->lines.count = sources->line_keys.count;
  sources->lines.items[id] = *out_text;
  return WS_OK;
}

ws_status_t ws_profile_add_source_line(ws_profile_t *profile, const char *file, uint64_t hash,
                                       uint32_t line, ws_bytes_t text) {
  uint32_t id;
  WS_TRY(add_file(profile->sources, file, &id));
  file_t *known = &profile->sources->files.items[id];
  if (known->origin == NOT_LOOKED_FOR) *known = (file_t){.origin = RECORDED, .hash = hash};
  if (known->origin != RECORDED) return WS_OK;
  if (known->hash != hash) {
    known->origin = RECORDED_IN_TWO_VERSIONS;
    known->second_hash = hash;
    return ws_profile_add_note(
        profile, "%s was recorded in more than one version, so its text is not shown.", file);
  }
  const char *kept;
  return add_line(profile->sources, id, line, text, &kept);
}

bool ws_profile_next_recorded_line(const ws_profile_t *profile, size_t *inout_cursor,
                                   ws_recorded_line_t *out_line) {
  const ws_sources_t *sources = profile->sources;
  const char *const *paths = sources->file_keys.keys;
  const uint32_t *keys = sources->line_keys.keys;
  while (*inout_cursor < sources->lines.count) {
    size_t id = (*inout_cursor)++;
    uint32_t file = keys[2 * id];
    if (sources->files.items[file].origin == ON_DISK) continue;
    *out_line = (ws_recorded_line_t){paths[file], sources->files.items[file].hash, keys[2 * id + 1],
                                     sources->lines.items[id]};
    return true;
  }
  while (*inout_cursor - sources->lines.count < sources->files.count) {
    size_t file = (*inout_cursor)++ - sources->lines.count;
    if (sources->files.items[file].origin != RECORDED_IN_TWO_VERSIONS) continue;
    *out_line = (ws_recorded_line_t){paths[file], sources->files.items[file].second_hash, 1, ""};
    return true;
  }
  return false;
}

static ws_status_t add_line_from_disk(ws_sources_t *sources, uint32_t file, uint32_t line,
                                      const char **out_text) {
  const ws_source_file_t *disk = &sources->files.items[file].disk;
  if (line == 0 || line > disk->line_starts.count) return WS_OK;
  ws_writer_t text = {0};
  ws_write_source_line(&text, disk, line);
  ws_status_t status = ws_writer_status(&text);
  if (!status) status = add_line(sources, file, line, ws_writer_bytes(&text), out_text);
  ws_writer_release(&text);
  return status;
}

ws_status_t ws_profile_source_line(const ws_profile_t *profile, const char *file, uint32_t line,
                                   const char **out_text) {
  *out_text = NULL;
  if (!file) return WS_OK;
  ws_sources_t *sources = profile->sources;
  uint32_t id;
  WS_TRY(add_file(sources, file, &id));
  file_t *known = &sources->files.items[id];
  if (known->origin == RECORDED_IN_TWO_VERSIONS) return WS_OK;
  if (known->origin == NOT_LOOKED_FOR) {
    WS_TRY(ws_source_file_read(sources->roots, file, sources->module_paths.items,
                               sources->module_paths.count, &sources->bytes_read, &known->disk));
    known->origin = ON_DISK;
  }
  if (known->disk.is_newer_than_module && !sources->warned_of_newer_file) {
    sources->warned_of_newer_file = true;
    ws_notice(profile->notices, "%s is newer than the module, so its text may not match the lines",
              file);
  }
  const uint32_t key[] = {id, line};
  uint32_t line_id = ws_key_set_find(&sources->line_keys, key, sizeof key);
  if (line_id == WS_NONE) return add_line_from_disk(sources, id, line, out_text);
  *out_text = sources->lines.items[line_id];
  return WS_OK;
}

ws_status_t ws_profile_recorded_line(const ws_profile_t *profile, const char *file, uint32_t line,
                                     const char **out_text) {
  *out_text = NULL;
  uint32_t id;
  WS_TRY(add_file(profile->sources, file, &id));
  if (profile->sources->files.items[id].origin != RECORDED) return WS_OK;
  return ws_profile_source_line(profile, file, line, out_text);
}
