// What a file is made of, for a profile that has its size.
#ifndef WS_ANALYSIS_SIZES_H
#define WS_ANALYSIS_SIZES_H

#include "analysis/coverage.h"

typedef struct ws_size_parts_t {
  uint64_t bodies;  // These four add up to the file.
  uint64_t data;
  uint64_t debug;  // DWARF and names.
  uint64_t other;
  ws_ratio_t functions;  // Of those that were counted.
} ws_size_parts_t;

ws_size_parts_t ws_size_parts_of(const ws_profile_t *profile);

#endif
