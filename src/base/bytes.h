// A borrowed view of bytes.
#ifndef WS_BASE_BYTES_H
#define WS_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// An index, id or offset that is absent.
#define WS_NONE UINT32_MAX

// Arguments for "%.*s".
#define WS_BYTES_ARGUMENTS(bytes) (int)(bytes).size, (bytes).size ? (const char *)(bytes).data : ""

typedef struct ws_bytes_t {
  const uint8_t *data;
  size_t size;
} ws_bytes_t;

static inline ws_bytes_t ws_bytes_of(const char *text) {
  return (ws_bytes_t){(const uint8_t *)text, strlen(text)};
}

static inline bool ws_bytes_start_with(ws_bytes_t bytes, ws_bytes_t prefix) {
  return bytes.size >= prefix.size &&
         (prefix.size == 0 || memcmp(bytes.data, prefix.data, prefix.size) == 0);
}

static inline bool ws_bytes_equal(ws_bytes_t a, ws_bytes_t b) {
  return a.size == b.size && ws_bytes_start_with(a, b);
}

static inline bool ws_bytes_are(ws_bytes_t bytes, const char *text) {
  return ws_bytes_equal(bytes, ws_bytes_of(text));
}

static inline ws_bytes_t ws_without_byte_order_mark(ws_bytes_t text) {
  ws_bytes_t mark = ws_bytes_of("\xef\xbb\xbf");
  if (!ws_bytes_start_with(text, mark)) return text;
  return (ws_bytes_t){text.data + mark.size, text.size - mark.size};
}

#endif
