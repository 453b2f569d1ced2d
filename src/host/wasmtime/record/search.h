// Finds the module or component from which a process compiled an image.
#ifndef WS_HOST_WASMTIME_RECORD_SEARCH_H
#define WS_HOST_WASMTIME_RECORD_SEARCH_H

#include "host/wasmtime/code/image.h"
#include "host/wasmtime/record/leads.h"
#include "symbols/core_binaries.h"

// Replaces a file in the text format by its binary.
typedef ws_status_t ws_assembler_t(ws_writer_t *inout_file);

typedef struct ws_search_t {
  const ws_image_t *image;  // With a known layout.
  const ws_process_t *process;
  const ws_earlier_leads_t *earlier;
  ws_assembler_t *assemble;  // Or NULL.
  ws_notices_t notices;      // For the debug data of what is found.
  bool is_precompiled;       // The image was mapped from a file.
  bool is_quick;             // Whether to follow only the leads that are at hand.
} ws_search_t;

typedef struct ws_found_t {
  ws_binary_list_t modules;  // None unless just one build matches.
  bool is_nearby;            // Nothing in the process led to it.
  char *rivals[2];           // If several do, the paths of two.
  char *unproved;            // If one does that is in doubt and so not used, its path.
  const char *doubt;         // Then why not, as a phrase.
} ws_found_t;

// Fails only when memory runs out. Release the result also then.
WS_MUST_USE ws_status_t ws_search_module(const ws_search_t *search, ws_found_t *out_found);
void ws_found_release(ws_found_t *found);

// For a file that the user gave: notes a rival if the process has a match with other code at hand.
WS_MUST_USE ws_status_t ws_search_rival(ws_search_t search, ws_binaries_t given, ws_found_t *found);

// For two files that match one image: notes them as rivals, unless `other` has the code of `chosen`
// and no lines but its.
WS_MUST_USE ws_status_t ws_found_add_rivals(ws_found_t *found, ws_binaries_t chosen,
                                            ws_binaries_t other);

#endif
