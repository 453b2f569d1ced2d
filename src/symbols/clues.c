#include "symbols/clues.h"

// In libiberty, which does not install its header.
void *md5_buffer(const char *buffer, size_t size, void *out_digest);

ws_status_t ws_clues_add_file(ws_clues_t *clues, const char *path, ws_file_clues_t **out_file) {
  uint32_t id;
  WS_TRY(WS_RESERVE(&clues->files, clues->files.count + 1));
  WS_TRY(ws_key_set_add(&clues->paths, &path, sizeof path, &id));
  if (id == clues->files.count) clues->files.items[clues->files.count++] = (ws_file_clues_t){0};
  *out_file = &clues->files.items[id];
  return WS_OK;
}

ws_status_t ws_clues_add_landmark(ws_clues_t *clues, const char *path, ws_landmark_t landmark) {
  if (!path || !landmark.line) return WS_OK;
  ws_file_clues_t *file;
  WS_TRY(ws_clues_add_file(clues, path, &file));
  return WS_PUSH(&file->landmarks, landmark);
}

const ws_file_clues_t *ws_clues_of(const ws_clues_t *clues, const char *path) {
  uint32_t id = ws_key_set_find(&clues->paths, &path, sizeof path);
  return id == WS_NONE ? NULL : &clues->files.items[id];
}

void ws_clues_release(ws_clues_t *clues) {
  for (size_t i = 0; i < clues->files.count; i++) WS_RELEASE(&clues->files.items[i].landmarks);
  WS_RELEASE(&clues->files);
  ws_key_set_release(&clues->paths);
}

bool ws_has_md5(ws_bytes_t text, const uint8_t md5[WS_MD5_SIZE]) {
  uint32_t digest[WS_MD5_SIZE / sizeof(uint32_t)];
  md5_buffer((const char *)text.data, text.size, digest);
  return memcmp(digest, md5, sizeof digest) == 0;
}
