#include "analysis/generic.h"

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

const char *ws_end_of_list(const char *start) {
  int closer = *start == '<' ? '>' : *start == '(' ? ')' : ']';
  size_t depth = 0;
  for (const char *at = start; *at; at++) {
    bool is_arrow = *at == '>' && at[-1] == '-';
    if (*at == *start) depth++;
    if (*at == closer && !is_arrow && --depth == 0) return at;
  }
  return NULL;
}

static bool is_word_byte(char byte) {
  return isalnum((uint8_t)byte) || byte == '_' || (uint8_t)byte >= 0x80;
}

typedef struct scanner_t {
  const char *name;
  const char *after_operator;  // NULL before the first.
  bool may_be_go;
} scanner_t;

static bool follows_name(const scanner_t *scanner, const char *at) {
  const char *operator_end = scanner->after_operator;
  if (operator_end && at == operator_end + (*operator_end == ' ')) return true;
  return at > scanner->name && (is_word_byte(at[-1]) || at[-1] == ']' || at[-1] == '}');
}

// Not in "<T as Trait>::f", "slice::<impl [T]>::f" or "f[abi:v15]".
static bool opens_arguments(const scanner_t *scanner, const char *at) {
  if (*at == '[') return scanner->may_be_go && follows_name(scanner, at);
  if (*at != '<') return false;
  return follows_name(scanner, at) ||
         (at > scanner->name && at[-1] == ':' && strncmp(at, "<impl ", strlen("<impl ")) != 0);
}

// Not in "(anonymous namespace)::f" or "pkg.(*T).f".
static bool opens_parameters(const scanner_t *scanner, const char *at) {
  return *at == '(' && (follows_name(scanner, at) || (at > scanner->name && at[-1] == '>'));
}

static bool follows_decltype(const char *name, const char *at) {
  size_t size = strlen("decltype");
  return (size_t)(at - name) >= size && strncmp(at - size, "decltype", size) == 0;
}

// Only the instance of a function template starts with the type of its result.
static const char *end_of_last_template(const char *name) {
  const char *last = name;
  for (const char *at = name; (at = strstr(at, ">(")); at++) last = at;
  return last;
}

// False if it found no type arguments.
static bool write_erased(ws_writer_t *writer, const char *name) {
  scanner_t scanner = {name, NULL, strchr(name, '.') && !strstr(name, "::")};
  const char *template_end = end_of_last_template(name);
  size_t start = writer->size, depth = 0;
  bool has_arguments = false, is_past_result = false;
  for (const char *at = name; *at; at++) {
    size_t size = at == name || !is_word_byte(at[-1]) ? ws_operator_size(at) : 0;
    bool is_of_types = opens_arguments(&scanner, at);
    if (size) {
      ws_write_bytes(writer, (ws_bytes_t){(const uint8_t *)at, size});
      scanner.after_operator = at + size;
      at += size - 1;
      is_past_result = true;
    } else if (is_of_types || opens_parameters(&scanner, at)) {
      const char *end = ws_end_of_list(at);
      if (!end) return false;
      ws_write_format(writer, "%c..%c", *at, *end);
      has_arguments |= is_of_types;
      is_past_result |= !is_of_types && depth == 0 && !follows_decltype(name, at);
      at = end;
    } else if (*at == ' ' && depth == 0 && !is_past_result && at < template_end) {
      writer->size = start;
    } else {
      ws_write_byte(writer, (uint8_t)*at);
      if (strchr("<({", *at)) depth++;
      if (strchr(">)}", *at) && depth) depth--;
    }
  }
  return has_arguments;
}

void ws_write_generic_name(ws_writer_t *writer, const char *name) {
  size_t start = writer->size;
  if (strpbrk(name, "<[") && write_erased(writer, name)) return;
  writer->size = start;
  ws_write_bytes(writer, ws_bytes_of(name));
}
