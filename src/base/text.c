#include "base/text.h"

#include <ctype.h>
#include <unistr.h>
#include <uniwidth.h>

enum { REPLACEMENT_CHARACTER = 0xfffd };

static bool is_ascii(ws_bytes_t bytes) {
  uint64_t bits = 0;
  size_t at = 0;
  for (uint64_t word; at + sizeof word <= bytes.size; at += sizeof word) {
    memcpy(&word, bytes.data + at, sizeof word);
    bits |= word;
  }
  for (; at < bytes.size; at++) bits |= bytes.data[at];
  return !(bits & UINT64_C(0x8080808080808080));
}

static bool is_text(ws_bytes_t bytes) {
  return bytes.size == 0 || ((is_ascii(bytes) || !u8_check(bytes.data, bytes.size)) &&
                             !memchr(bytes.data, 0, bytes.size));
}

void ws_write_utf8(ws_writer_t *writer, ws_bytes_t bytes) {
  if (is_text(bytes)) {
    ws_write_bytes(writer, bytes);
    return;
  }
  for (size_t at = 0; at < bytes.size;) {
    ucs4_t character;
    at += (size_t)u8_mbtouc(&character, bytes.data + at, bytes.size - at);
    uint8_t encoded[4];
    int size = u8_uctomb(encoded, character ? character : REPLACEMENT_CHARACTER, sizeof encoded);
    ws_write_bytes(writer, (ws_bytes_t){encoded, (size_t)size});
  }
}

size_t ws_text_columns(const char *printable) {
  return (size_t)u8_strwidth((const uint8_t *)printable, "UTF-8");
}

uint32_t ws_number_between(const char *name, const char *before, const char *after) {
  size_t start = strlen(before);
  if (strncmp(name, before, start) != 0 || !isdigit((uint8_t)name[start])) return WS_NONE;
  char *end;
  uint64_t index = strtoull(name + start, &end, 10);
  return index < WS_NONE && strcmp(end, after) == 0 ? (uint32_t)index : WS_NONE;
}

static ws_status_t intern_hashed(ws_strings_t *strings, ws_bytes_t bytes, uint64_t hash,
                                 const char **out_text) {
  ws_probe_t probe = ws_index_probe(&strings->index, hash);
  for (uint32_t id; (id = ws_probe_next(&probe)) != WS_NONE;) {
    *out_text = strings->all.items[id];
    if (ws_bytes_are(bytes, *out_text)) return WS_OK;
  }
  *out_text = ws_arena_copy(&strings->arena, bytes.data, bytes.size);
  if (!*out_text) return ws_out_of_memory();
  WS_TRY(WS_PUSH(&strings->all, *out_text));
  return ws_index_add(&strings->index, hash, strings->all.count - 1);
}

static ws_status_t intern_utf8(ws_strings_t *strings, ws_bytes_t bytes, const char **out_text) {
  uint64_t hash = ws_hash(bytes.data, bytes.size);
  ws_strings_lock(strings);
  ws_status_t status = intern_hashed(strings, bytes, hash, out_text);
  ws_strings_unlock(strings);
  return status;
}

ws_status_t ws_strings_intern(ws_strings_t *strings, ws_bytes_t bytes, const char **out_text) {
  if (is_text(bytes)) return intern_utf8(strings, bytes, out_text);
  ws_writer_t repaired = {0};
  ws_write_utf8(&repaired, bytes);
  ws_status_t status = ws_writer_status(&repaired);
  if (!status) status = intern_utf8(strings, ws_writer_bytes(&repaired), out_text);
  ws_writer_release(&repaired);
  return status;
}

void ws_strings_release(ws_strings_t *strings) {
  ws_arena_release(&strings->arena);
  WS_RELEASE(&strings->all);
  ws_index_release(&strings->index);
}
