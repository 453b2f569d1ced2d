#include "symbols/names.h"

#include <ctype.h>
#include <unistd.h>

#include "base/index.h"
#include "symbols/linked_file.h"
#include "wasm/body.h"
#include "wasm/instruction.h"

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

// Emscripten lists only the functions that have a name, where wasm-opt lists all.
typedef struct listing_t {
  ws_names_t names;  // For every function.
  size_t end;        // One more than the last index.
  bool skips_defined;
} listing_t;

static ws_status_t read_lines(char *text, const ws_module_t *module, listing_t *listing) {
  char *rest = NULL;
  for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest)) {
    size_t end = strlen(line);
    while (end && isblank((uint8_t)line[end - 1])) line[--end] = '\0';
    if (!end) continue;
    char *colon;
    uint64_t index = strtoull(line, &colon, 10);
    if (colon == line || *colon != ':' || index < listing->end || index >= UINT32_MAX) {
      return ws_error("expected a line that starts with \"%zu:\", or a higher number",
                      listing->end);
    }
    listing->skips_defined |= index > listing->end && index > module->imported_function_count;
    listing->end = (size_t)index + 1;
    // A function that had no name is listed under a number.
    char *name = colon + 1;
    size_t size = name[strspn(name, "0123456789")] ? unescape(name) : 0;
    if (index < listing->names.count)
      listing->names.items[index] = (ws_bytes_t){(const uint8_t *)name, size};
  }
  return WS_OK;
}

// A symbol map does not say which build it was made for, so the module's own names have to tell.

enum { LONGEST_MINIFIED = 2, NAMES_PER_TOLERATED_WRONG_ONE = 4 };

// From worst to best. A function with several names gets its best.
typedef enum verdict_t {
  UNKNOWN,
  WRONG,    // The name section has another name, or the map gives this one to another function.
  DIFFERS,  // As it may, where a function is exported under an alias.
  AGREES,
  VERDICT_COUNT,
} verdict_t;

typedef struct checker_t {
  const ws_names_t *map;
  ws_key_set_t listed;  // Hashes of the map's names.
  bool is_minified;
  WS_VECTOR(verdict_t) verdicts;
} checker_t;

static bool is_listed(const checker_t *checker, ws_bytes_t name) {
  uint64_t hash = ws_hash(name.data, name.size);
  return ws_key_set_find(&checker->listed, &hash, sizeof hash) != WS_NONE;
}

// Linkers and optimisers add to names: dlmalloc, __wasi_fd_write, run.command_export.
static verdict_t compare(const checker_t *checker, ws_bytes_t listed, ws_bytes_t own,
                         bool is_linkage) {
  bool is_short = own.size <= LONGEST_MINIFIED;
  if (!own.size || (is_linkage && is_short && checker->is_minified)) return UNKNOWN;
  if (!listed.size) return is_listed(checker, own) ? WRONG : UNKNOWN;
  if (ws_bytes_equal(listed, own)) return AGREES;
  if (!is_short && memmem(listed.data, listed.size, own.data, own.size)) return AGREES;
  if (is_listed(checker, own)) return WRONG;
  // The map may have the demangled form, or a name that Binaryen made up for an import.
  if (ws_bytes_start_with(own, ws_bytes_of("_Z")) || ws_bytes_start_with(own, ws_bytes_of("_R")) ||
      ws_bytes_start_with(listed, ws_bytes_of("fimport$"))) {
    return UNKNOWN;
  }
  return is_linkage ? DIFFERS : WRONG;
}

static void judge(checker_t *checker, uint32_t function, ws_bytes_t own, bool is_linkage) {
  if (function >= checker->verdicts.count) return;
  verdict_t verdict = compare(checker, checker->map->items[function], own, is_linkage);
  if (verdict > checker->verdicts.items[function]) checker->verdicts.items[function] = verdict;
}

static ws_status_t judge_all(checker_t *checker, const ws_module_t *module,
                             const ws_names_t *section) {
  WS_TRY(WS_RESIZE(&checker->verdicts, checker->map->count));
  for (size_t i = 0; i < checker->map->count; i++) {
    uint64_t hash = ws_hash(checker->map->items[i].data, checker->map->items[i].size);
    uint32_t id;
    WS_TRY(ws_key_set_add(&checker->listed, &hash, sizeof hash, &id));
  }
  const ws_export_t *exports = module->exports.items;
  for (size_t i = 0; i < module->exports.count; i++) {
    ws_bytes_t name = exports[i].name;
    checker->is_minified |= name.size <= LONGEST_MINIFIED && !is_listed(checker, name);
  }
  for (size_t i = 0; i < module->exports.count; i++) {
    if (exports[i].kind != WS_EXTERNAL_FUNCTION) continue;
    judge(checker, exports[i].index, exports[i].name, true);
  }
  for (uint32_t i = 0; i < checker->map->count; i++) {
    const ws_import_t *import = ws_module_function_import(module, i);
    if (import && import->name.size > LONGEST_MINIFIED) judge(checker, i, import->name, true);
    judge(checker, i, section->items[i], false);
  }
  return WS_OK;
}

static ws_status_t check_range(const checker_t *checker, size_t first, size_t end,
                               bool *out_agrees) {
  size_t counts[VERDICT_COUNT] = {0};
  for (size_t i = first; i < end; i++) counts[checker->verdicts.items[i]]++;
  *out_agrees = counts[AGREES] > 0;
  size_t bad = counts[WRONG] + counts[DIFFERS], compared = bad + counts[AGREES];
  if (counts[WRONG] * NAMES_PER_TOLERATED_WRONG_ONE <= compared &&
      (bad <= 1 || bad <= counts[AGREES])) {
    return WS_OK;
  }
  return ws_error("it does not fit the module (%zu of %zu names differ from the module's own)", bad,
                  compared);
}

static ws_status_t has_other_count(const listing_t *listing) {
  return ws_error("it lists %zu functions, but the module has %zu", listing->end,
                  listing->names.count);
}

// Those that Asyncify adds start by setting its state, or only give it.
static bool is_of_asyncify(const ws_module_t *module, uint32_t function) {
  ws_reader_t reader = ws_body_reader(module, function - module->imported_function_count);
  ws_read_locals(&reader);
  ws_instruction_t first, second;
  if (!ws_read_instruction(&reader, &first) || !ws_read_instruction(&reader, &second)) return false;
  return (first.opcode == WS_OP_I32_CONST && second.opcode == WS_OP_GLOBAL_SET) ||
         (first.opcode == WS_OP_GLOBAL_GET && second.opcode == WS_OP_END);
}

// A map that ends early is of a smaller build, unless the rest is what tools add: nameless exports.
static ws_status_t check_end(const checker_t *checker, const listing_t *listing,
                             const ws_module_t *module, bool agrees) {
  size_t end = listing->end, count = listing->names.count, added = 0;
  bool lists_code = end > module->imported_function_count;
  if (end == count) return WS_OK;
  if (lists_code &&
      (checker->verdicts.items[end - 1] == AGREES || (listing->skips_defined && agrees)))
    return WS_OK;
  bool *is_added = calloc(count, sizeof *is_added);
  if (!is_added) return ws_out_of_memory();
  for (size_t i = 0; lists_code && i < module->exports.count; i++) {
    ws_export_t export = module->exports.items[i];
    if (export.kind != WS_EXTERNAL_FUNCTION || export.index < end || is_added[export.index])
      continue;
    is_added[export.index] =
        checker->verdicts.items[export.index] == UNKNOWN &&
        (export.name.size > LONGEST_MINIFIED || is_of_asyncify(module, export.index));
    added += is_added[export.index];
  }
  free(is_added);
  return end + added == count ? WS_OK : has_other_count(listing);
}

// Exports keep their places while the functions between them change theirs, so they confirm only
// themselves. True if the map names nothing else, or agrees with the name section on such a
// function.
static bool is_confirmed(checker_t *checker, const ws_module_t *module, const ws_names_t *section) {
  for (size_t i = 0; i < module->exports.count; i++) {
    ws_export_t export = module->exports.items[i];
    if (export.kind != WS_EXTERNAL_FUNCTION || export.index >= checker->verdicts.count) continue;
    verdict_t *verdict = &checker->verdicts.items[export.index];
    if (*verdict == AGREES) *verdict = DIFFERS;
  }
  bool gives_unconfirmed = false;
  for (size_t i = module->imported_function_count; i < checker->verdicts.count; i++) {
    if (checker->verdicts.items[i] == AGREES) return true;
    gives_unconfirmed |= checker->verdicts.items[i] == UNKNOWN && checker->map->items[i].size &&
                         !section->items[i].size;
  }
  return !gives_unconfirmed;
}

// Fails if more than a few of the map's names contradict those of `section`, of the imports or of
// the exports. Otherwise it empties those that are certainly wrong. Both lists have every function.
// `*out_is_checked` is as for is_confirmed.
static ws_status_t check_fit(listing_t *listing, const ws_module_t *module,
                             const ws_names_t *section, bool *out_is_checked) {
  ws_names_t *inout_map = &listing->names;
  if (listing->end > inout_map->count) return has_other_count(listing);
  checker_t checker = {.map = inout_map};
  size_t imported = module->imported_function_count;
  bool agrees = false;
  ws_status_t status = judge_all(&checker, module, section);
  // Imports seldom change between builds, so they must not outweigh the rest.
  if (!status) status = check_range(&checker, 0, imported, &agrees);
  if (!status) status = check_range(&checker, imported, inout_map->count, &agrees);
  if (!status) status = check_end(&checker, listing, module, agrees);
  *out_is_checked = !status && is_confirmed(&checker, module, section);
  for (size_t i = 0; !status && i < inout_map->count; i++) {
    if (checker.verdicts.items[i] == WRONG) inout_map->items[i].size = 0;
  }
  ws_key_set_release(&checker.listed);
  WS_RELEASE(&checker.verdicts);
  return status;
}

static ws_status_t add_names(ws_names_t *names, const ws_module_t *module,
                             const ws_names_t *section, ws_bytes_t contents, ws_arena_t *arena,
                             bool *out_is_checked) {
  contents = ws_without_byte_order_mark(contents);
  char *text = ws_arena_copy(arena, contents.data, contents.size);
  if (!text) return ws_out_of_memory();
  listing_t listing = {0};
  ws_status_t status = WS_RESIZE(&listing.names, names->count);
  if (!status) status = read_lines(text, module, &listing);
  if (!status) status = check_fit(&listing, module, section, out_is_checked);
  for (size_t i = 0; !status && i < names->count; i++) {
    if (names->items[i].size == 0) names->items[i] = listing.names.items[i];
  }
  WS_RELEASE(&listing.names);
  return status;
}

ws_status_t ws_names_add_symbol_map(ws_names_t *names, const ws_module_t *module,
                                    const ws_names_t *section, const char *module_path,
                                    ws_notices_t notices, ws_arena_t *arena) {
  static const char *const extensions[] = {".wasm", ".js", ".mjs", ".cjs", ".html"};
  const char *dot = strrchr(module_path, '.');
  // The original of a module that was instrumented in place, or a compressed one.
  if (dot && (strcmp(dot, ".orig") == 0 || strcmp(dot, ".gz") == 0))
    dot = memrchr(module_path, '.', (size_t)(dot - module_path));
  if (!dot || strncmp(dot, ".wasm", strlen(".wasm")) != 0) return WS_OK;
  if (dot[strlen(".wasm")] != '\0' && dot[strlen(".wasm")] != '.') return WS_OK;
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
      ws_notice(
          notices,
          "%s: it could not be checked, since the module does not name its internal functions; "
          "its names are right only if it is of this build",
          path);
    }
    ws_writer_release(&contents);
    return status;
  }
  return WS_OK;
}
