#include "symbols/symbol_map_fit.h"

#include "base/index.h"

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
  if (!listed.size || !own.size || (is_linkage && is_short && checker->is_minified)) return UNKNOWN;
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
                               bool *out_is_checked) {
  size_t counts[VERDICT_COUNT] = {0};
  for (size_t i = first; i < end; i++) counts[checker->verdicts.items[i]]++;
  *out_is_checked = counts[AGREES] > 0;
  size_t bad = counts[WRONG] + counts[DIFFERS], compared = bad + counts[AGREES];
  if (counts[WRONG] * NAMES_PER_TOLERATED_WRONG_ONE <= compared &&
      (bad <= 1 || bad <= counts[AGREES])) {
    return WS_OK;
  }
  return ws_error("it does not fit the module (%zu of %zu names differ from the module's own)", bad,
                  compared);
}

ws_status_t ws_symbol_map_check_fit(ws_names_t *inout_map, const ws_module_t *module,
                                    const ws_names_t *section, bool *out_is_checked) {
  checker_t checker = {.map = inout_map};
  size_t imported = module->imported_function_count;
  ws_status_t status = judge_all(&checker, module, section);
  // Imports seldom change between builds, so they must not outweigh the rest.
  if (!status) status = check_range(&checker, 0, imported, out_is_checked);
  if (!status) status = check_range(&checker, imported, inout_map->count, out_is_checked);
  for (size_t i = 0; !status && i < inout_map->count; i++) {
    if (checker.verdicts.items[i] == WRONG) inout_map->items[i].size = 0;
  }
  ws_key_set_release(&checker.listed);
  WS_RELEASE(&checker.verdicts);
  return status;
}
