#include "output/html/places.h"

#include "output/short_name.h"

ws_status_t ws_places_add(ws_places_t *places, const ws_position_t *position, uint32_t *out_id) {
  *out_id = WS_NONE;
  for (; position; position = position->inlined_at) {
    size_t known = places->keys.count;
    uintptr_t key = (uintptr_t)position;
    uint32_t id;
    WS_TRY(ws_key_set_add(&places->keys, &key, sizeof key, &id));
    if (*out_id == WS_NONE) *out_id = id;
    if (id < known) break;
  }
  return WS_OK;
}

uint32_t ws_file_id(const ws_names_t *names, const char *file) {
  return ws_key_set_find(&names->files, &file, sizeof file);
}

json_t *ws_short_name_value(const char *name) {
  if (!name) return json_null();
  ws_writer_t text = {0};
  ws_write_short_name(&text, name);
  json_t *value = text.size < strlen(name) ? json_string(ws_writer_text(&text)) : json_null();
  ws_writer_release(&text);
  return value;
}

json_t *ws_places_value(const ws_places_t *places, const ws_names_t *names) {
  json_t *list = json_array();
  for (size_t id = 0; id < places->keys.count; id++) {
    const ws_position_t *position = ws_place_at(places, id);
    uintptr_t call = (uintptr_t)position->inlined_at;
    const char *inlined = call ? ws_source_name(position, NULL) : NULL;
    ws_value_push(&list, json_pack("[oIos?o]", ws_id_value(ws_file_id(names, position->file)),
                                   (json_int_t)position->line,
                                   ws_id_value(ws_key_set_find(&places->keys, &call, sizeof call)),
                                   inlined, ws_short_name_value(inlined)));
  }
  return list;
}

json_t *ws_files_value(const ws_names_t *names) {
  json_t *list = json_array();
  const char *const *paths = names->files.keys;
  for (size_t id = 0; id < names->files.count; id++) {
    ws_value_push(&list,
                  json_pack("{s:s, s:s}", "path", paths[id], "name", names->short_files.items[id]));
  }
  return list;
}
