#include "output/short_name.h"

#include <ctype.h>

#include "analysis/generic.h"

// Not in "<T as Trait>::f" or "(anonymous namespace)::f".
static bool opens_list(const char *name, const char *at, const char *after_operator) {
  if (at == name) return false;
  if (*at == '(') return at[-1] != ':' && at[-1] != ' ';
  if (*at != '<') return false;
  if (after_operator && at == after_operator + (*after_operator == ' ')) return true;
  return isalnum((uint8_t)at[-1]) || at[-1] == '_';
}

void ws_write_short_name(ws_writer_t *writer, const char *name) {
  const char *at = name;
  for (const char *after_operator = NULL; *at; at++) {
    size_t size = ws_operator_size(at);
    if (size) {
      ws_write_bytes(writer, (ws_bytes_t){(const uint8_t *)at, size});
      after_operator = at + size;
      at += size - 1;
      continue;
    }
    const char *end = opens_list(name, at, after_operator) ? ws_end_of_list(at) : at;
    if (!end) break;
    ws_write_byte(writer, (uint8_t)*at);
    if (end - at <= (int)strlen("<int")) continue;
    ws_write_format(writer, "..%c", *end);
    at = end;
  }
  ws_write_bytes(writer, ws_bytes_of(at));
}
