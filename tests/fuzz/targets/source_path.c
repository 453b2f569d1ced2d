// Paths of source files, one a line. A line with "=" is a rule of --remap-path.
#include "support/fuzz.h"
#include "symbols/locator.h"

enum { RULE_LIMIT = 4 };

ws_status_t fuzz_target(ws_bytes_t bytes) {
  ws_arena_t arena = {0};
  char *text = ws_arena_copy(&arena, bytes.data, bytes.size), *rest = NULL;
  fuzz_require(text, "there is memory");
  ws_remap_t rules[RULE_LIMIT];
  ws_remaps_t remaps = {rules, 0};
  ws_locator_t *locator = NULL;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    char *equals = strchr(line, '=');
    if (equals && !locator && remaps.count < RULE_LIMIT) {
      *equals = '\0';
      rules[remaps.count++] = (ws_remap_t){ws_bytes_of(line), ws_bytes_of(equals + 1)};
      continue;
    }
    const char *path, *again;
    fuzz_require_success(ws_locator_start(remaps, &locator), "there is memory");
    fuzz_require_success(ws_locate(locator, line, &path), "no path is an error");
    fuzz_require_success(ws_locate(locator, line, &again), "no path is an error");
    fuzz_require(*path && path == again, "a path has one answer");
    fuzz_require_success(ws_anchor_path(locator, "./app.wasm", &path), "no path is an error");
  }
  ws_locator_destroy(locator);
  ws_arena_release(&arena);
  return WS_OK;
}
