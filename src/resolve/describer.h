// Writes the chunks that let a recording do without its modules: names, code, lines and source.
// One describer serves one recording, since it numbers that recording's strings and positions.
#ifndef WS_RESOLVE_DESCRIBER_H
#define WS_RESOLVE_DESCRIBER_H

#include "recording/chunk.h"
#include "resolve/sources.h"
#include "symbols/binary.h"

typedef struct ws_describer_t ws_describer_t;

// A profiled module. What it points to must outlive the describer.
typedef struct ws_subject_t {
  uint32_t id;  // In the recording.
  ws_profile_module_t module;
  ws_binary_t *described_by;  // The module itself, or a twin.
} ws_subject_t;

// Where source text is taken from. That in the debug data, which is what was compiled, comes first.
typedef enum ws_text_origins_t {
  WS_TEXT_FROM_NOWHERE,
  WS_TEXT_FROM_DEBUG_DATA,
  WS_TEXT_FROM_DEBUG_DATA_OR_DISK,
} ws_text_origins_t;

// `remaps` and `roots` are for finding source text on disk, and must outlive the describer.
WS_MUST_USE ws_status_t ws_describer_create(ws_remaps_t remaps, ws_roots_t *roots,
                                            ws_text_origins_t origins,
                                            ws_describer_t **out_describer);
void ws_describer_destroy(ws_describer_t *describer);

// Appends the module's chunk, which must precede those of its functions.
void ws_describe_module(const ws_subject_t *subject, ws_writer_t *chunks);

// Appends the chunks for one defined function. They refer to those of earlier calls, so all must
// reach the recording, in order. Uses the symbols of `described_by`.
WS_MUST_USE ws_status_t ws_describe_function(ws_describer_t *describer, const ws_subject_t *subject,
                                             uint32_t index, ws_writer_t *chunks);

// The same for the functions that the linker dropped, which only counts need.
WS_MUST_USE ws_status_t ws_describe_dropped(ws_describer_t *describer, const ws_subject_t *subject,
                                            ws_writer_t *chunks);

// The rest writes again what a profile knows, with the ids that the profile has for its modules.
// Text and positions must outlive the describer.

typedef struct ws_ranked_name_t {
  uint32_t module;
  uint32_t index;
  ws_name_rank_t rank;
  const char *text;
  const char *raw;
} ws_ranked_name_t;

WS_MUST_USE ws_status_t ws_describe_names(ws_describer_t *describer, const ws_ranked_name_t *names,
                                          size_t count, ws_writer_t *chunks);
WS_MUST_USE ws_status_t ws_describe_code(ws_describer_t *describer, const ws_subject_t *subject,
                                         const ws_function_t *function, ws_writer_t *chunks);
WS_MUST_USE ws_status_t ws_describe_dropped_list(ws_describer_t *describer,
                                                 const ws_subject_t *subject,
                                                 const ws_dropped_functions_t *dropped,
                                                 ws_writer_t *chunks);
// Gives the recording's id for `text`.
WS_MUST_USE ws_status_t ws_describe_string(ws_describer_t *describer, const char *text,
                                           ws_writer_t *chunks, uint32_t *out_id);

#endif
