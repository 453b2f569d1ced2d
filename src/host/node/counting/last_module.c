#include "host/node/counting/last_module.h"

#include "wasm/split_hash.h"

void ws_last_module_put(ws_last_module_t *last, const char *id, bool needs_split_hash,
                        ws_writer_t *inout_file) {
  pthread_mutex_lock(&last->lock);
  ws_writer_release(&last->file);
  memcpy(last->id, id, sizeof last->id);
  last->file = *inout_file;
  *inout_file = (ws_writer_t){0};
  last->split_hash = needs_split_hash ? ws_split_hash(ws_writer_bytes(&last->file)) : 0;
  pthread_mutex_unlock(&last->lock);
}

bool ws_last_module_take(ws_last_module_t *last, ws_bytes_t id, ws_writer_t *out_file,
                         uint64_t *out_split_hash) {
  pthread_mutex_lock(&last->lock);
  bool is_there = last->file.size > 0 &&
                  ws_bytes_equal(id, (ws_bytes_t){(const uint8_t *)last->id, sizeof last->id});
  if (is_there) {
    *out_file = last->file;
    *out_split_hash = last->split_hash;
    last->file = (ws_writer_t){0};
  }
  pthread_mutex_unlock(&last->lock);
  return is_there;
}

void ws_last_module_release(ws_last_module_t *last) {
  ws_writer_release(&last->file);
  pthread_mutex_destroy(&last->lock);
}
