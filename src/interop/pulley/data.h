// A Pulley profile in memory: its functions, and how often each place was sampled.
//
// The file does not say which release wrote it. A function is listed only if its body decodes
// exactly to its end and every sample is on the start of an instruction; if over half fail, none
// is. Of two numberings of the opcodes, one is taken only if all fits it and not the other; else a
// function is listed only if it reads the same in both. Without wasm to compare, a module fits if
// the numbered functions are exactly its defined ones.
#ifndef WS_INTEROP_PULLEY_DATA_H
#define WS_INTEROP_PULLEY_DATA_H

#include "base/text.h"
#include "profile/profile.h"
#include "recording/stream.h"
#include "symbols/binary.h"

typedef struct ws_pulley_function_t {
  const char *name;  // Interned.
  ws_bytes_t code;
  bool is_listed;  // Whether its instructions can be trusted.
} ws_pulley_function_t;

typedef struct ws_pulley_hit_t {
  uint32_t function;
  uint32_t offset;
  uint64_t count;
} ws_pulley_hit_t;

// The `damage` of a file that merely ends too soon.
extern const char ws_pulley_cut_off[];

typedef struct ws_pulley_data_t {
  WS_VECTOR(ws_pulley_function_t) functions;  // In the file's order.
  WS_VECTOR(ws_pulley_hit_t) hits;            // By function, then offset.
  uint64_t stray_count;                       // Of samples in no function.
  uint64_t ambiguous_count;                   // Of samples at an address that had just been reused.
  const char *damage;                         // Why reading stopped early, or NULL.
  size_t damage_offset;
  ws_isa_t isa;  // Of the functions that are listed.
  ws_strings_t strings;
  ws_arena_t arena;
} ws_pulley_data_t;

// Reads as far as the file makes sense. Release the data also after a failure.
WS_MUST_USE ws_status_t ws_pulley_data_read(ws_stream_t *stream, ws_pulley_data_t *out_data);
void ws_pulley_data_release(ws_pulley_data_t *data);

// Names the functions that have only a number, from the one module that fits. Gives that module,
// or NULL if no function needs a name.
WS_MUST_USE ws_status_t ws_pulley_take_names(ws_pulley_data_t *data, ws_binaries_t modules,
                                             const ws_binary_t **out_module);

// Recordings tell these functions apart by name, so one that has the name of an earlier one but
// other code becomes "NAME #2", and so on.
WS_MUST_USE ws_status_t ws_pulley_number_namesakes(ws_pulley_data_t *data);

// Decides which functions are listed, and appends a note if some are not.
WS_MUST_USE ws_status_t ws_pulley_check_code(ws_pulley_data_t *data, ws_profile_t *profile);

#endif
