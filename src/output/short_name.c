#include "output/short_name.h"

#include <ctype.h>

size_t ws_operator_size(const char *text) {
  static const char *const signs[] = {"<=>", "<<=", ">>=", "->*", "()", "[]", "<<",
                                      ">>",  "<=",  ">=",  "->",  "<",  ">"};
  size_t size = strlen("operator");
  if (strncmp(text, "operator", size) != 0 || isalnum((uint8_t)text[size]) || text[size] == '_')
    return 0;
  for (size_t i = 0; i < WS_COUNT_OF(signs); i++) {
    if (strncmp(text + size, signs[i], strlen(signs[i])) == 0) return size + strlen(signs[i]);
  }
  return size + strspn(text + size, "=!+-*/%&|^~,");
}

// Not in "<T as Trait>::f" or "(anonymous namespace)::f".
static bool opens_list(const char *name, const char *at, const char *after_operator) {
  if (at == name) return false;
  if (*at == '(') return at[-1] != ':' && at[-1] != ' ';
  if (*at != '<') return false;
  if (after_operator && at == after_operator + (*after_operator == ' ')) return true;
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
  for (const char *after_operator = NULL; *at; at++) {
    size_t size = ws_operator_size(at);
    if (size) {
      ws_write_bytes(writer, (ws_bytes_t){(const uint8_t *)at, size});
      after_operator = at + size;
      at += size - 1;
      continue;
    }
    const char *end = opens_list(name, at, after_operator) ? end_of_list(at) : at;
    if (!end) break;
    ws_write_byte(writer, (uint8_t)*at);
    if (end - at <= (int)strlen("<int")) continue;
    ws_write_format(writer, "..%c", *end);
    at = end;
  }
  ws_write_bytes(writer, ws_bytes_of(at));
}
