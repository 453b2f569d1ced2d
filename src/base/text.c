#include "base/text.h"

#include <unictype.h>
#include <unistr.h>
#include <uniwidth.h>

enum { REPLACEMENT_CHARACTER = 0xfffd };

void ws_write_utf8(ws_writer_t *writer, ws_bytes_t bytes) {
  for (size_t at = 0; at < bytes.size;) {
    ucs4_t character;
    at += (size_t)u8_mbtouc(&character, bytes.data + at, bytes.size - at);
    uint8_t encoded[4];
    int size = u8_uctomb(encoded, character ? character : REPLACEMENT_CHARACTER, sizeof encoded);
    ws_write_bytes(writer, (ws_bytes_t){encoded, (size_t)size});
  }
}

static bool steers_terminal(ucs4_t character) {
  return uc_is_cntrl(character) || uc_is_property_bidi_control(character) ||
         (character >= 0x2066 && character <= 0x2069);  // Isolates, which older tables lack.
}

void ws_write_printable(ws_writer_t *writer, const char *text) {
  ws_bytes_t bytes = ws_bytes_of(text);
  for (size_t at = 0; at < bytes.size;) {
    ucs4_t character;
    int size = u8_mbtoucr(&character, bytes.data + at, bytes.size - at);
    if (size < 0) {
      ws_write_format(writer, "\\x%02x", bytes.data[at++]);
      continue;
    }
    if (!steers_terminal(character)) {
      ws_write_bytes(writer, (ws_bytes_t){bytes.data + at, (size_t)size});
    } else if (character == '\n' || character == '\r' || character == '\t') {
      ws_write_format(writer, "\\%c", character == '\n' ? 'n' : character == '\r' ? 'r' : 't');
    } else {
      ws_write_format(writer, character < 0x80 ? "\\x%02x" : "\\u%04x", character);
    }
    at += (size_t)size;
  }
}

size_t ws_text_columns(const char *printable) {
  return (size_t)u8_strwidth((const uint8_t *)printable, "UTF-8");
}

static ws_status_t intern_utf8(ws_strings_t *strings, ws_bytes_t bytes, const char **out_text) {
  uint64_t hash = ws_hash(bytes.data, bytes.size);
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

ws_status_t ws_strings_intern(ws_strings_t *strings, ws_bytes_t bytes, const char **out_text) {
  if (bytes.size == 0 ||
      (!u8_check(bytes.data, bytes.size) && !memchr(bytes.data, 0, bytes.size))) {
    return intern_utf8(strings, bytes, out_text);
  }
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
