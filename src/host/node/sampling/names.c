#include "host/node/sampling/names.h"

#include <ctype.h>

static bool take_prefix(ws_bytes_t *text, const char *prefix) {
  if (!ws_bytes_start_with(*text, ws_bytes_of(prefix))) return false;
  *text = (ws_bytes_t){text->data + strlen(prefix), text->size - strlen(prefix)};
  return true;
}

static bool take_suffix(ws_bytes_t *text, const char *suffix) {
  size_t size = strlen(suffix);
  if (text->size < size || memcmp(text->data + text->size - size, suffix, size) != 0) return false;
  text->size -= size;
  return true;
}

ws_wasm_name_t ws_v8_wasm_name(ws_bytes_t name) {
  (void)take_prefix(&name, "JS:");
  ws_wasm_name_t parts = {name, WS_NONE, NULL};
  if (take_suffix(&name, "-liftoff")) {
    parts.tier = WS_V8_LIFTOFF;
  } else if (take_suffix(&name, "-turbofan")) {
    parts.tier = WS_V8_TURBOFAN;
  } else {
    return parts;
  }
  uint32_t index = 0, scale = 1;
  for (; name.size > 0 && isdigit(name.data[name.size - 1]); scale *= 10) {
    index += scale * (uint32_t)(name.data[--name.size] - '0');
  }
  if (take_suffix(&name, "-")) parts = (ws_wasm_name_t){name, index, parts.tier};
  return parts;
}

static bool take_any_prefix(ws_bytes_t *text, const char *const *prefixes) {
  while (*prefixes && !take_prefix(text, *prefixes)) prefixes++;
  return *prefixes != NULL;
}

bool ws_v8_write_name(ws_bytes_t name, ws_writer_t *text) {
  static const char *const scripts[] = {"JS:", "Script:", "Eval:", NULL};
  static const char *const tiers[] = {"~",   "^",   "+'", "*'", "+", "*",
                                      "o+'", "o*'", "o+", "o*", NULL};
  if (take_prefix(&name, "BytecodeHandler:")) {
    ws_write_format(text, "(interpreter)");
    return false;
  }
  if (ws_bytes_start_with(name, ws_bytes_of("RegExp"))) {
    ws_write_format(text, "(regular expression)");
    return false;
  }
  if (!take_any_prefix(&name, scripts)) {
    (void)take_prefix(&name, "Builtin:");
    ws_write_bytes(text, name);
    return false;
  }
  // Wrappers have neither a tier nor a place.
  if (!take_any_prefix(&name, tiers) && !(name.size > 0 && memchr(name.data, ' ', name.size))) {
    const uint8_t *signature = name.size > 0 ? memchr(name.data, ':', name.size) : NULL;
    if (signature) name.size = (size_t)(signature - name.data);
    (void)take_suffix(&name, "-<anonymous>-none");
    ws_write_bytes(text, name);
    return false;
  }
  if (name.size == 0 || name.data[0] == ' ') ws_write_format(text, "(anonymous)");
  static const char scheme[] = " file://";
  const uint8_t *url = name.size > 0 ? memmem(name.data, name.size, scheme, strlen(scheme)) : NULL;
  if (url) {
    size_t before = (size_t)(url - name.data);
    ws_write_bytes(text, (ws_bytes_t){name.data, before + 1});
    name = (ws_bytes_t){url + strlen(scheme), name.size - before - strlen(scheme)};
  }
  ws_write_bytes(text, name);
  return true;
}
