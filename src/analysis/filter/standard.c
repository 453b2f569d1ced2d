#include "analysis/filter/standard.h"

#include "base/bytes.h"
#include "base/status.h"

static const char *const scopes[] = {
    "std::",       "operator new", "operator delete", "__cxa_", "alloc::", "core::",
    "hashbrown::", "dlmalloc::",   "wasm_bindgen::",  "__rust", "__rdl_",  "__wbindgen_",
    "runtime.",    "internal/",    "~lib/",           "_rt0_"};

static const char *const functions[] = {"strdup",       "__strdup",  "strndup", "wcsdup",
                                        "asprintf",     "vasprintf", "getline", "getdelim",
                                        "reallocarray", "sbrk"};

// The JavaScript that Emscripten and wasm-bindgen generate. Its names are followed by their place.
static const char *const glue[] = {"stringToNewUTF8 (", "allocateUTF8 (", "ccall (",
                                   "passStringToWasm", "passArray"};

static bool starts_with_any(const char *name, const char *const *starts, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (ws_bytes_start_with(ws_bytes_of(name), ws_bytes_of(starts[i]))) return true;
  }
  return false;
}

// In Rust's <TYPE as TRAIT>::method the type decides, unless it has no scope, as T and [u8].
static const char *owner_of_method(const char *name) {
  const char *type = name + strspn(name, "<&");
  const char *end = type + strcspn(type, ":< >");
  const char *trait = *end == ':' ? NULL : strstr(end, " as ");
  if (trait) return trait + strlen(" as ");
  return *end == ':' ? type : "core::";
}

// An instance of a C++ template starts with the type of its result.
static const char *without_result(const char *name) {
  const char *start = name;
  int depth = 0;
  for (const char *at = name; *at && (depth || *at != '('); at++) {
    if (!depth && ws_bytes_start_with((ws_bytes_t){(const uint8_t *)at, strnlen(at, 8)},
                                      ws_bytes_of("operator"))) {
      break;
    }
    depth += (*at == '<') - (*at == '>');
    if (!depth && *at == ' ') start = at + 1;
  }
  return start;
}

bool ws_is_standard_function(const char *name) {
  for (size_t i = 0; i < WS_COUNT_OF(functions); i++) {
    if (strcmp(name, functions[i]) == 0) return true;
  }
  return starts_with_any(name, glue, WS_COUNT_OF(glue)) ||
         starts_with_any(name[0] == '<' ? owner_of_method(name) : without_result(name), scopes,
                         WS_COUNT_OF(scopes));
}
