#include "resolve/disk.h"

#include "resolve/late_check.h"

typedef struct disk_t {
  ws_roots_t *roots;
  ws_notices_t notices;
  const char *module_path;  // The first, or NULL.
  ws_key_set_t file_keys;
  WS_VECTOR(ws_source_file_t) files;
  ws_key_set_t line_keys;  // File and line.
  WS_VECTOR(const char *) lines;
  ws_arena_t text;
  size_t bytes_read;
  ws_late_check_t check;
  size_t contradicted_count;
  bool has_warned;
} disk_t;

static ws_status_t read_file(disk_t *disk, const ws_profile_t *profile, const char *path,
                             ws_source_file_t *file) {
  WS_TRY(ws_source_file_read(disk->roots, path, disk->module_path, &disk->bytes_read, file));
  ws_text_verdict_t verdict;
  WS_TRY(ws_check_late(&disk->check, profile, path, file, &verdict));
  if (verdict == WS_TEXT_CONTRADICTED) {
    ws_source_file_release(file);
    size_t before = disk->contradicted_count++;
    if (before < WS_NAMED_CONTRADICTIONS) ws_notice(disk->notices, WS_CONTRADICTED_FORMAT, path);
    if (before == WS_NAMED_CONTRADICTIONS) ws_notice(disk->notices, WS_MORE_CONTRADICTED);
  } else if (verdict == WS_TEXT_PLAUSIBLE && file->is_newer_than_module && !disk->has_warned) {
    disk->has_warned = true;
    ws_notice(disk->notices, WS_NEWER_SOURCE_FORMAT, path);
  }
  return WS_OK;
}

static ws_status_t read_line(void *context, const ws_profile_t *profile, const char *path,
                             uint32_t line, const char **out_text) {
  disk_t *disk = context;
  uint32_t key[] = {0, line}, id;
  WS_TRY(ws_key_set_add(&disk->file_keys, &path, sizeof path, &key[0]));
  if (key[0] == disk->files.count) {
    WS_TRY(WS_RESIZE(&disk->files, disk->file_keys.count));
    WS_TRY(read_file(disk, profile, path, &disk->files.items[key[0]]));
  }
  const ws_source_file_t *file = &disk->files.items[key[0]];
  if (line == 0 || line > file->line_starts.count) return WS_OK;
  WS_TRY(ws_key_set_add(&disk->line_keys, key, sizeof key, &id));
  WS_TRY(WS_RESIZE(&disk->lines, disk->line_keys.count));
  const char **text = &disk->lines.items[id];
  if (!*text) WS_TRY(ws_source_file_line(file, line, &disk->text, text));
  *out_text = *text;
  return WS_OK;
}

static void destroy(void *context) {
  disk_t *disk = context;
  for (size_t i = 0; i < disk->files.count; i++) ws_source_file_release(&disk->files.items[i]);
  ws_late_check_release(&disk->check);
  ws_roots_destroy(disk->roots);
  ws_key_set_release(&disk->file_keys);
  WS_RELEASE(&disk->files);
  ws_key_set_release(&disk->line_keys);
  WS_RELEASE(&disk->lines);
  ws_arena_release(&disk->text);
  free(disk);
}

ws_status_t ws_add_disk(ws_profile_t *profile, ws_roots_t *roots, ws_binaries_t modules,
                        ws_notices_t notices) {
  disk_t *disk = malloc(sizeof *disk);
  if (!disk) {
    ws_roots_destroy(roots);
    return ws_out_of_memory();
  }
  *disk = (disk_t){.roots = roots, .notices = notices};
  profile->sources.disk = (ws_disk_t){disk, read_line, destroy};
  for (size_t i = 0; i < profile->modules.count && !disk->module_path; i++) {
    disk->module_path = profile->modules.items[i].path;
  }
  for (size_t i = 0; i < modules.count; i++) {
    const char *path = modules.items[i]->path;
    WS_TRY(ws_profile_keep_text(profile, &path));
    WS_TRY(WS_PUSH(&disk->check.given, path));
  }
  if (!disk->module_path && modules.count) disk->module_path = modules.items[0]->path;
  return ws_profile_keep_text(profile, &disk->module_path);
}

void ws_announce_left_out(const ws_profile_t *profile) {
  const disk_t *disk = profile->sources.disk.context;
  if (disk) ws_roots_announce(disk->roots, disk->notices);
}
