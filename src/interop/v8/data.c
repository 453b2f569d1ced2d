#include "interop/v8/data.h"

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

uint32_t ws_v8_index_in_name(const char *name) {
  uint32_t index = ws_number_between(name, "wasm-function[", "]");
  return index != WS_NONE ? index : ws_number_between(name, "$func", "");
}

bool ws_v8_renumber_module(ws_v8_profile_t *profile, uint32_t module, uint32_t number) {
  bool is_used = false;
  for (size_t i = 0; i < profile->scripts.count; i++) {
    if (profile->scripts.items[i].module != module) continue;
    profile->scripts.items[i].module = number;
    is_used = true;
  }
  return is_used;
}

// V8 names a compiled wrapper in lower case, and one of its built-in ones in camel case.
bool ws_v8_enters_wasm(const char *name) {
  return starts_with(name, "js-to-wasm") || starts_with(name, "JSToWasmWrapper") ||
         starts_with(name, "GenericJSToWasmWrapper");
}

static bool leaves_wasm(const char *name) {
  return starts_with(name, "wasm-to-js") || starts_with(name, "WasmToJsWrapper");
}

bool ws_v8_is_wrapper(const ws_v8_profile_t *profile, const ws_v8_function_t *function) {
  // One that is older than the profile has the place of the function that it calls.
  if (ws_v8_enters_wasm(function->name) || leaves_wasm(function->name)) return true;
  bool has_place = function->column != 0 && function->column != WS_NONE;
  return !has_place && profile->scripts.items[function->script].is_wasm;
}

bool ws_v8_is_body(const ws_v8_profile_t *profile, const ws_v8_function_t *function) {
  return profile->scripts.items[function->script].is_wasm && !ws_v8_is_wrapper(profile, function);
}

static int compare_samples(const void *a, const void *b) {
  const ws_v8_sample_t *first = a, *second = b;
  int order = WS_COMPARE(first->time, second->time);
  return order ? order : WS_COMPARE(first->node, second->node);
}

void ws_v8_sort_samples(ws_v8_profile_t *profile, size_t first) {
  if (first == profile->samples.count) return;
  ws_sort(profile->samples.items + first, profile->samples.count - first, sizeof(ws_v8_sample_t),
          compare_samples);
}

void ws_v8_profile_release(ws_v8_profile_t *profile) {
  ws_strings_release(&profile->strings);
  WS_RELEASE(&profile->scripts);
  WS_RELEASE(&profile->functions);
  WS_RELEASE(&profile->nodes);
  WS_RELEASE(&profile->samples);
  WS_RELEASE(&profile->marks);
  WS_RELEASE(&profile->threads);
}
