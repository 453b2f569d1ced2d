// Without libunistring, because the agent library, which needs only libc, has this file too.
#include "base/writer.h"

// The length of the well-formed UTF-8 sequence of several bytes at `text`, or 0.
static size_t decode(const uint8_t *text, uint32_t *out_character) {
  static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
  if (*text < 0xc0 || *text >= 0xf8) return 0;
  size_t size = *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
  uint32_t character = *text & (0x7fu >> size);
  for (size_t i = 1; i < size; i++) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    character = character << 6 | (text[i] & 0x3f);
  }
  bool is_surrogate = character >= 0xd800 && character <= 0xdfff;
  *out_character = character;
  return character < lowest[size] || character > 0x10ffff || is_surrogate ? 0 : size;
}

// C1 controls, line separators and direction overrides.
static bool steers(uint32_t character) {
  return character < 0xa0 || character == 0x61c || character == 0x200e || character == 0x200f ||
         (character >= 0x2028 && character <= 0x202e) ||
         (character >= 0x2066 && character <= 0x2069);
}

// Gives how many bytes it took.
static size_t write_unusual(ws_writer_t *writer, const uint8_t *text) {
  uint32_t character = 0;
  size_t size = decode(text, &character);
  if (size && steers(character)) {
    ws_write_format(writer, "\\u%04x", character);
  } else if (size) {
    ws_write_bytes(writer, (ws_bytes_t){text, size});
  } else if (*text == '\n' || *text == '\r' || *text == '\t') {
    ws_write_format(writer, "\\%c", *text == '\n' ? 'n' : *text == '\r' ? 'r' : 't');
  } else {
    ws_write_format(writer, "\\x%02x", *text);
  }
  return size ? size : 1;
}

void ws_write_printable(ws_writer_t *writer, const char *text) {
  for (const uint8_t *at = (const uint8_t *)text; *at;) {
    size_t plain = 0;
    while (at[plain] >= ' ' && at[plain] <= '~') plain++;
    ws_write_bytes(writer, (ws_bytes_t){at, plain});
    at += plain;
    if (*at) at += write_unusual(writer, at);
  }
}
