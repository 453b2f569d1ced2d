// Checks a module against the code that ran. An image holds neither the module nor a hash of it.
// But it names the functions, imports and exports, and each offset in its address map must be the
// start of an instruction in the right function.
#ifndef WS_HOST_WASMTIME_CODE_MATCH_H
#define WS_HOST_WASMTIME_CODE_MATCH_H

#include "host/wasmtime/code/image.h"
#include "symbols/binary.h"

// Release `starts`, also after a failure.
typedef struct ws_match_t {
  const char *difference;      // Such as "its functions have other names". NULL if they match.
  WS_VECTOR(uint32_t) starts;  // For each module, as `module_start` of ws_code_t.
} ws_match_t;

// `modules` are those of one file: a module, or the core modules of a component. They may have
// names that the image lacks and, if they `may_have_moved`, their code at another place, as a build
// has before it is stripped. The layout of the image's address map must be known.
WS_MUST_USE ws_status_t ws_image_match(const ws_image_t *image, ws_binaries_t modules,
                                       bool may_have_moved, ws_match_t *out_match);

// Makes the image's offsets count in its modules, and tells Wasmtime's adapters from those.
// `starts` is that of a match, or NULL for the very bytes that were compiled. False if a function
// is not in its module.
bool ws_image_bind(ws_image_t *image, ws_binaries_t modules, const uint32_t *starts);

#endif
