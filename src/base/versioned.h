// Public structs start with their size, so that later versions can add fields.
#ifndef WS_BASE_VERSIONED_H
#define WS_BASE_VERSIONED_H

#include "base/bytes.h"
#include "base/status.h"

// Copies a struct that may come from a later header, whose added fields must then be zero.
static inline WS_MUST_USE ws_status_t ws_copy_versioned(const void *given, const char *type,
                                                        void *out_known, size_t known_size) {
  if (!given) return ws_error("the %s is NULL", type);
  size_t size = *(const size_t *)given;
  if (size < known_size) return ws_error("the size field of the %s is not its sizeof", type);
  for (size_t i = known_size; i < size; i++) {
    if (((const uint8_t *)given)[i]) {
      return ws_error("the %s uses a field that this version of the library lacks", type);
    }
  }
  memcpy(out_known, given, known_size);
  return WS_OK;
}

#endif
