#include "interop/v8/match.h"

#include "profile/same_code.h"
#include "symbols/v8_hash.h"

// V8 cuts long names.
enum { COMPARED_NAME_SIZE = 200 };

typedef enum fit_t {
  NO_FIT,
  MOVED,
  IN_PLACE,
  SAME_FILE,  // In place, and the script's address has the file's hash or name.
} fit_t;

// The sampled functions of one script.
typedef struct bodies_t {
  const char *url;
  ws_v8_function_t **items;
  size_t count;
} bodies_t;

typedef struct candidate_t {
  const ws_binary_t *binary;
  int64_t shift;  // From a column to an offset in the binary.
  fit_t fit;
} candidate_t;

uint32_t ws_v8_function_at(const ws_module_t *module, int64_t offset) {
  if (offset < 0 || offset >= WS_NONE) return WS_NONE;
  uint32_t index = ws_module_function_at(module, (uint32_t)offset);
  return index != WS_NONE && ws_module_body(module, index)->offset == offset ? index : WS_NONE;
}

static uint32_t function_starting_at(const candidate_t *candidate, uint32_t column) {
  return ws_v8_function_at(&candidate->binary->module, column + candidate->shift);
}

static bool has_names(const ws_binary_t *binary) {
  return ws_module_custom_section(&binary->module, "name") != NULL;
}

static ws_status_t is_named(const ws_binary_t *binary, uint32_t index, const char *text,
                            bool *out_is_named) {
  ws_name_t name;
  WS_TRY(ws_symbols_name(binary->symbols, index, &name));
  *out_is_named = strncmp(name.raw, text, COMPARED_NAME_SIZE) == 0 ||
                  (text[0] == '$' && strncmp(name.raw, text + 1, COMPARED_NAME_SIZE) == 0);
  return WS_OK;
}

static ws_status_t check_fit(bodies_t bodies, const candidate_t *candidate, bool *out_fits) {
  *out_fits = true;
  bool compares_names = has_names(candidate->binary);
  for (size_t i = 0; i < bodies.count && *out_fits; i++) {
    const ws_v8_function_t *function = bodies.items[i];
    uint32_t index = function_starting_at(candidate, function->column);
    uint32_t stated = ws_v8_index_in_name(function->name);
    *out_fits = index != WS_NONE && (stated == WS_NONE || stated == index);
    if (*out_fits && stated == WS_NONE && compares_names) {
      WS_TRY(is_named(candidate->binary, index, function->name, out_fits));
    }
  }
  return WS_OK;
}

// The function of `binary` that a frame stands for, going by its name alone, or WS_NONE.
static ws_status_t find_by_name(const ws_binary_t *binary, const char *name, uint32_t *out_index) {
  const ws_module_t *module = &binary->module;
  *out_index = ws_v8_index_in_name(name);
  if (*out_index != WS_NONE || !has_names(binary)) return WS_OK;
  for (uint32_t i = 0; i < module->bodies.count; i++) {
    bool found;
    WS_TRY(is_named(binary, module->imported_function_count + i, name, &found));
    if (found) *out_index = module->imported_function_count + i;
  }
  return WS_OK;
}

// One index alone fits too many modules to show that a file has the code of the one that ran.
static bool is_one_index(bodies_t bodies) {
  return bodies.count == 1 && ws_v8_index_in_name(bodies.items[0]->name) != WS_NONE;
}

// Names repeat, so a few functions are tried as the anchor.
static ws_status_t try_moved(bodies_t bodies, candidate_t *candidate) {
  enum { ANCHOR_LIMIT = 4 };
  if (is_one_index(bodies)) return WS_OK;
  for (size_t i = 0; i < bodies.count && i < ANCHOR_LIMIT && !candidate->fit; i++) {
    uint32_t index;
    WS_TRY(find_by_name(candidate->binary, bodies.items[i]->name, &index));
    const ws_body_t *body = ws_module_body(&candidate->binary->module, index);
    if (!body) continue;
    candidate->shift = (int64_t)body->offset - bodies.items[i]->column;
    bool fits;
    WS_TRY(check_fit(bodies, candidate, &fits));
    if (fits) candidate->fit = MOVED;
  }
  return WS_OK;
}

static ws_bytes_t last_part(const char *url) {
  size_t end = strcspn(url, "?#"), start = end;
  while (start > 0 && url[start - 1] != '/') start--;
  return (ws_bytes_t){(const uint8_t *)url + start, end - start};
}

static bool read_hash(const char *url, uint32_t *out_hash) {
  return ws_bytes_start_with(ws_bytes_of(url), ws_bytes_of("wasm://")) &&
         ws_read_v8_hash(ws_bytes_of(strrchr(url, '/') + 1), out_hash);
}

static bool is_file_at(const char *url, const ws_binary_t *binary) {
  uint32_t hash;
  return read_hash(url, &hash) ? ws_v8_hashes_have(ws_v8_hashes_of(binary->module.bytes), hash)
                               : ws_bytes_are(last_part(url), binary->name);
}

static ws_status_t judge(bodies_t bodies, candidate_t *candidate) {
  bool fits;
  WS_TRY(check_fit(bodies, candidate, &fits));
  if (!fits) return try_moved(bodies, candidate);
  uint32_t hash;
  if (is_file_at(bodies.url, candidate->binary)) {
    candidate->fit = SAME_FILE;
  } else if (!is_one_index(bodies) || !read_hash(bodies.url, &hash)) {
    candidate->fit = IN_PLACE;
  }
  return WS_OK;
}

static ws_status_t match_script(bodies_t bodies, ws_binaries_t modules, uint32_t *out_module) {
  candidate_t best = {0};
  for (uint32_t i = 0; i < modules.count; i++) {
    candidate_t candidate = {.binary = modules.items[i]};
    WS_TRY(judge(bodies, &candidate));
    if (candidate.fit > best.fit) {
      best = candidate;
      *out_module = i;
    } else if (best.fit && candidate.fit == best.fit &&
               !ws_find_same_code((ws_binaries_t){&modules.items[i], 1}, best.binary)) {
      *out_module = WS_NONE;
    }
  }
  for (size_t i = 0; i < bodies.count && best.fit && *out_module != WS_NONE; i++) {
    bodies.items[i]->index = function_starting_at(&best, bodies.items[i]->column);
  }
  return WS_OK;
}

// Scripts with different addresses are different modules. Where one file fits several, it stays
// only with those whose address is its own.
static void withdraw_if_shared(ws_v8_profile_t *profile, uint32_t module,
                               const ws_binary_t *binary) {
  ws_v8_script_t *scripts = profile->scripts.items;
  const char *url = NULL;
  bool is_shared = false;
  for (size_t i = 0; i < profile->scripts.count; i++) {
    if (scripts[i].module != module) continue;
    is_shared |= url && url != scripts[i].url;
    url = scripts[i].url;
  }
  for (size_t i = 0; is_shared && i < profile->scripts.count; i++) {
    if (scripts[i].module == module && !is_file_at(scripts[i].url, binary))
      scripts[i].module = WS_NONE;
  }
}

static int compare_by_script(const void *a, const void *b) {
  const ws_v8_function_t *first = *(ws_v8_function_t *const *)a;
  const ws_v8_function_t *second = *(ws_v8_function_t *const *)b;
  int order = WS_COMPARE(first->script, second->script);
  return order ? order : WS_COMPARE(first->column, second->column);
}

ws_status_t ws_v8_match_modules(ws_v8_profile_t *profile, ws_binaries_t modules) {
  ws_v8_function_t **all = calloc(profile->functions.count + 1, sizeof(ws_v8_function_t *));
  if (!all) return ws_out_of_memory();
  size_t count = 0;
  for (size_t i = 0; i < profile->functions.count; i++) {
    ws_v8_function_t *function = &profile->functions.items[i];
    if (ws_v8_is_body(profile, function)) all[count++] = function;
  }
  ws_sort((void *)all, count, sizeof(ws_v8_function_t *), compare_by_script);
  ws_status_t status = WS_OK;
  for (size_t start = 0, end = 0; start < count && !status; start = end) {
    while (end < count && all[end]->script == all[start]->script) end++;
    ws_v8_script_t *script = &profile->scripts.items[all[start]->script];
    status =
        match_script((bodies_t){script->url, all + start, end - start}, modules, &script->module);
  }
  for (uint32_t i = 0; i < modules.count; i++) {
    withdraw_if_shared(profile, i, modules.items[i]);
  }
  for (size_t i = 0; i < count; i++) {
    if (profile->scripts.items[all[i]->script].module == WS_NONE) all[i]->index = WS_NONE;
  }
  free((void *)all);
  return status;
}
