// Bytes as text.
#ifndef WS_BASE_BASE64_H
#define WS_BASE_BASE64_H

#include "base/writer.h"

// Its value, or -1 if it is no digit.
static inline int ws_base64_digit(uint8_t byte) {
  if (byte >= 'A' && byte <= 'Z') return byte - 'A';
  if (byte >= 'a' && byte <= 'z') return byte - 'a' + 26;
  if (byte >= '0' && byte <= '9') return byte - '0' + 52;
  return byte == '+' ? 62 : byte == '/' ? 63 : -1;
}

void ws_write_base64(ws_writer_t *writer, ws_bytes_t bytes);

// Appends the bytes that `text` stands for, or gives false. As in browsers, white space is skipped,
// and padding is not needed.
bool ws_write_from_base64(ws_writer_t *writer, ws_bytes_t text);

#endif
