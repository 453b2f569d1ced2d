// The digits that source maps and data: URLs share.
#ifndef WS_SYMBOLS_BASE64_H
#define WS_SYMBOLS_BASE64_H

#include <stdint.h>

// Its value, or -1 if it is no digit.
static inline int ws_base64_digit(uint8_t byte) {
  if (byte >= 'A' && byte <= 'Z') return byte - 'A';
  if (byte >= 'a' && byte <= 'z') return byte - 'a' + 26;
  if (byte >= '0' && byte <= '9') return byte - '0' + 52;
  return byte == '+' ? 62 : byte == '/' ? 63 : -1;
}

#endif
