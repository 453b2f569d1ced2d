#include "symbols/remap.h"

#include <ctype.h>

static bool is_separator(char character) {
  return character == '/' || character == '\\';
}

static ws_bytes_t without_last_separators(ws_bytes_t folder) {
  while (folder.size && is_separator((char)folder.data[folder.size - 1])) folder.size--;
  return folder;
}

static bool has_drive(const char *path) {
  return isalpha((uint8_t)path[0]) && path[1] == ':';
}

// What follows `folder` in `path`, or NULL. The empty folder holds the relative paths.
static const char *path_within(ws_bytes_t folder, const char *path) {
  if (folder.size == 0) return is_separator(path[0]) || has_drive(path) ? NULL : path;
  folder = without_last_separators(folder);
  const char *rest = path, *wanted = (const char *)folder.data;
  for (size_t i = 0; i < folder.size; i++) {
    if (wanted[i] == '*' && (i == 0 || is_separator(wanted[i - 1])) &&
        (i + 1 == folder.size || is_separator(wanted[i + 1]))) {
      rest += strcspn(rest, "/\\");
    } else if (*rest &&
               (wanted[i] == *rest || (is_separator(wanted[i]) && is_separator(*rest)) ||
                (has_drive(path) && tolower((uint8_t)wanted[i]) == tolower((uint8_t)*rest)))) {
      rest++;
    } else {
      return NULL;
    }
  }
  if (*rest && !is_separator(*rest)) return NULL;
  while (is_separator(*rest)) rest++;
  return rest;
}

bool ws_apply_remap(ws_writer_t *writer, ws_remap_t rule, const char *path) {
  const char *rest = path_within(rule.from, path);
  if (!rest) return false;
  ws_write_bytes(writer, without_last_separators(rule.to));
  if (rule.to.size && *rest) ws_write_byte(writer, '/');
  // A module built on Windows names its files with backslashes.
  bool from_windows = has_drive(path) || (rest > path && rest[-1] == '\\');
  for (; *rest; rest++) {
    ws_write_byte(writer, (uint8_t)(from_windows && *rest == '\\' ? '/' : *rest));
  }
  return true;
}

void ws_write_remapped(ws_writer_t *writer, ws_remaps_t remaps, const char *path) {
  for (size_t i = 0; i < remaps.count; i++) {
    if (ws_apply_remap(writer, remaps.items[i], path)) return;
  }
  ws_write_bytes(writer, ws_bytes_of(path));
}

ws_status_t ws_roots_add_remaps(ws_roots_t *roots, ws_remaps_t remaps) {
  for (size_t i = 0; i < remaps.count; i++) WS_TRY(ws_roots_add_folder(roots, remaps.items[i].to));
  return WS_OK;
}

ws_status_t ws_intern_remapped(ws_strings_t *strings, ws_remaps_t remaps, const char **inout_path) {
  if (!*inout_path) return WS_OK;
  ws_writer_t path = {0};
  ws_write_remapped(&path, remaps, *inout_path);
  ws_status_t status = ws_writer_status(&path);
  if (!status) status = ws_strings_intern(strings, ws_writer_bytes(&path), inout_path);
  ws_writer_release(&path);
  return status;
}
