#include "output/short_name.h"

#include <ctype.h>

// Not in "<T as Trait>::f", "(anonymous namespace)::f" or "operator<".
static bool opens_list(const char *name, const char *at) {
  if (at == name) return false;
  if (*at == '(') return at[-1] != ':' && at[-1] != ' ';
  if (*at != '<') return false;
  size_t word = strlen("operator");
  if ((size_t)(at - name) >= word && memcmp(at - word, "operator", word) == 0) return false;
  return isalnum((uint8_t)at[-1]) || at[-1] == '_';
}

// NULL if the list does not end.
static const char *end_of_list(const char *start) {
  int closer = *start == '<' ? '>' : ')';
  size_t depth = 0;
  for (const char *at = start; *at; at++) {
    bool is_arrow = *at == '>' && at[-1] == '-';
    if (*at == *start) depth++;
    if (*at == closer && !is_arrow && --depth == 0) return at;
  }
  return NULL;
}

void ws_write_short_name(ws_writer_t *writer, const char *name) {
  const char *at = name;
  for (; *at; at++) {
    const char *end = opens_list(name, at) ? end_of_list(at) : at;
    if (!end) break;
    ws_write_byte(writer, (uint8_t)*at);
    if (end - at <= (int)strlen("<int")) continue;
    ws_write_format(writer, "..%c", *end);
    at = end;
  }
  ws_write_bytes(writer, ws_bytes_of(at));
}
