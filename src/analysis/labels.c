#include "analysis/labels.h"

#include "analysis/generic.h"

// Gives NULL, and empties the text, if the label is still to be made.
static ws_status_t look_up(ws_labeller_t *labeller, const char *name, const char *file,
                           const char **out_label) {
  const char *const key[] = {name, file};
  uint32_t id;
  WS_TRY(ws_key_set_add(&labeller->keys, key, sizeof key, &id));
  *out_label = id < labeller->labels.count ? labeller->labels.items[id] : NULL;
  labeller->text.size = 0;
  return WS_OK;
}

static ws_status_t keep_text(ws_labeller_t *labeller, const char **out_label) {
  WS_TRY(ws_writer_status(&labeller->text));
  WS_TRY(ws_strings_intern(labeller->strings, ws_writer_bytes(&labeller->text), out_label));
  return WS_PUSH(&labeller->labels, *out_label);
}

ws_status_t ws_label_package(ws_labeller_t *labeller, const char *name, const char *file,
                             const char **out_label) {
  if (!labeller->keys.count) WS_TRY(ws_package_finder_make(labeller->profile, &labeller->packages));
  WS_TRY(look_up(labeller, name, file, out_label));
  if (*out_label) return WS_OK;
  ws_write_package(&labeller->text, &labeller->packages, name, file);
  if (!labeller->text.size) ws_write_bytes(&labeller->text, ws_bytes_of(WS_NO_PACKAGE));
  return keep_text(labeller, out_label);
}

ws_status_t ws_label_generic(ws_labeller_t *labeller, const char *name, const char **out_label) {
  WS_TRY(look_up(labeller, name, NULL, out_label));
  if (*out_label) return WS_OK;
  ws_write_generic_name(&labeller->text, name);
  return keep_text(labeller, out_label);
}

void ws_labeller_release(ws_labeller_t *labeller) {
  ws_package_finder_release(&labeller->packages);
  ws_key_set_release(&labeller->keys);
  WS_RELEASE(&labeller->labels);
  ws_writer_release(&labeller->text);
}
