#include "symbols/symbol_map.h"

#include <ctype.h>
#include <unistd.h>

#include "symbols/linked_file.h"
#include "symbols/symbol_map_fit.h"

// Binaryen writes some bytes of a name as a backslash and two hexadecimal digits.
static size_t unescape(char *name) {
  char *end = name;
  for (const char *at = name; *at; at++) {
    if (at[0] == '\\' && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2])) {
      char digits[] = {at[1], at[2], '\0'};
      *end++ = (char)strtoul(digits, NULL, 16);
      at += 2;
    } else {
      *end++ = *at;
    }
  }
  return (size_t)(end - name);
}

static ws_status_t read_lines(char *text, ws_names_t *found) {
  char *rest = NULL;
  for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
    size_t end = strlen(line);
    while (end && isblank((uint8_t)line[end - 1])) line[--end] = '\0';
    if (!end) continue;
    char *colon;
    if (strtoull(line, &colon, 10) != found->count || *colon != ':') {
      return ws_error("expected a line that starts with \"%zu:\"", found->count);
    }
    // A function that had no name is listed under a number.
    char *name = colon + 1;
    size_t size = name[strspn(name, "0123456789")] ? unescape(name) : 0;
    WS_TRY(WS_PUSH(found, (ws_bytes_t){(const uint8_t *)name, size}));
  }
  return WS_OK;
}

static ws_status_t add_names(ws_names_t *names, const ws_module_t *module,
                             const ws_names_t *section, ws_bytes_t contents, ws_arena_t *arena,
                             bool *out_is_checked) {
  contents = ws_without_byte_order_mark(contents);
  char *text = ws_arena_copy(arena, contents.data, contents.size);
  if (!text) return ws_out_of_memory();
  ws_names_t found = {0};
  ws_status_t status = read_lines(text, &found);
  if (!status && found.count != names->count) {
    status = ws_error("it lists %zu functions, but the module has %zu", found.count, names->count);
  }
  if (!status) status = ws_symbol_map_check_fit(&found, module, section, out_is_checked);
  for (size_t i = 0; !status && i < found.count; i++) {
    if (names->items[i].size == 0) names->items[i] = found.items[i];
  }
  WS_RELEASE(&found);
  return status;
}

ws_status_t ws_names_add_symbol_map(ws_names_t *names, const ws_module_t *module,
                                    const ws_names_t *section, const char *module_path,
                                    ws_notices_t notices, ws_arena_t *arena) {
  static const char *const extensions[] = {".wasm", ".js", ".mjs", ".html"};
  const char *dot = strrchr(module_path, '.');
  // The original of a module that was instrumented in place.
  if (dot && strcmp(dot, ".orig") == 0)
    dot = memrchr(module_path, '.', (size_t)(dot - module_path));
  if (!dot || (strcmp(dot, ".wasm") != 0 && strcmp(dot, ".wasm.orig") != 0)) return WS_OK;
  for (size_t i = 0; i < WS_COUNT_OF(extensions); i++) {
    const char *path = ws_arena_format(arena, "%.*s%s.symbols", (int)(dot - module_path),
                                       module_path, extensions[i]);
    if (!path) return ws_out_of_memory();
    if (access(path, F_OK) != 0) continue;
    ws_writer_t contents = {0};
    ws_status_t status = ws_read_for_module(module_path, path, &contents);
    bool is_checked = false;
    if (!status) {
      status = add_names(names, module, section, ws_writer_bytes(&contents), arena, &is_checked);
      status = ws_status_prefix(status, "%s", path);
    }
    if (!status && !is_checked) {
      ws_notice(notices,
                "%s: it could not be checked, since it shares no name with the module's exports; "
                "its names are right only if it is of this build",
                path);
    }
    ws_writer_release(&contents);
    return status;
  }
  return WS_OK;
}
