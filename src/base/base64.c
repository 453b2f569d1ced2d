#include "base/base64.h"

void ws_write_base64(ws_writer_t *writer, ws_bytes_t bytes) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (size_t at = 0; at < bytes.size; at += 3) {
    size_t left = bytes.size - at;
    uint32_t group = 0;
    for (size_t i = 0; i < 3; i++) group = group << 8 | (i < left ? bytes.data[at + i] : 0);
    for (size_t i = 0; i < 4; i++) {
      ws_write_byte(writer, (uint8_t)(i <= left ? digits[group >> (18 - 6 * i) & 63] : '='));
    }
  }
}

bool ws_write_from_base64(ws_writer_t *writer, ws_bytes_t text) {
  unsigned bits = 0, count = 0;
  for (size_t at = 0; at < text.size && text.data[at] != '='; at++) {
    if (text.data[at] <= ' ') continue;
    int digit = ws_base64_digit(text.data[at]);
    if (digit < 0) return false;
    bits = (bits << 6 | (unsigned)digit) & UINT16_MAX;
    count += 6;
    if (count < 8) continue;
    count -= 8;
    ws_write_byte(writer, (uint8_t)(bits >> count));
  }
  return true;
}
