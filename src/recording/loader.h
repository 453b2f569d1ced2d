// What the readers of each chunk type share while a file becomes a profile.
#ifndef WS_RECORDING_LOADER_H
#define WS_RECORDING_LOADER_H

#include "profile/contexts.h"
#include "recording/counted.h"
#include "recording/load.h"
#include "resolve/describer.h"

typedef struct ws_loaded_function_t {
  uint32_t id;
  bool has_other_native_code;  // Than the profile has, so its native offsets mean nothing there.
} ws_loaded_function_t;

typedef struct ws_loaded_string_t {
  const char *text;
  const char *remapped;  // Set when it is first used as a path.
} ws_loaded_string_t;

// From a header to the next. The vectors lead from the recording's ids to the profile's items.
typedef struct ws_part_t {
  bool open;  // It has a header, and no end yet.
  bool has_run;
  bool is_flat;
  WS_VECTOR(uint32_t) modules;
  WS_VECTOR(ws_loaded_function_t) functions;
  WS_VECTOR(uint32_t) frames;
  WS_VECTOR(ws_loaded_string_t) strings;
  WS_VECTOR(const ws_position_t *) positions;
  uint64_t name_count;
  uint64_t sample_count;
  uint64_t time;        // Of the last sample.
  uint64_t start;       // On the timeline.
  ws_writer_t unknown;  // Its chunks of unknown types, in a merge.
} ws_part_t;

// A module that a file holds data of.
typedef struct ws_module_use_t {
  uint32_t file;
  uint32_t module;
} ws_module_use_t;

// What a merge writes again although the profile does not keep it.
typedef struct ws_kept_t {
  ws_writer_t runs;  // The parts that have a run, without their descriptions.
  size_t part_start;
  ws_writer_t opaque;             // With the chunks of unknown types that are in no run.
  ws_writer_t unknown_in_runs;    // For counted runs, which are not written again.
  WS_VECTOR(const char *) notes;  // Those that loading the result would not give by itself.
} ws_kept_t;

struct ws_loader_t {
  const char *path;  // Of the last file.
  const ws_load_options_t *options;
  ws_profile_t *profile;
  ws_part_t part;
  uint32_t chunk_version;
  WS_VECTOR(const char *) paths;
  ws_key_set_t module_uses;
  const char *measured_in;  // The first file that says whether and how it was counted.
  size_t run_count;
  size_t end_count;
  size_t cut_count;  // These two are about the last file.
  size_t first_cut_offset;
  bool any_cut;
  bool trapped;
  const char *opaque_module;             // The name of the first that handed over opaque bytes.
  WS_VECTOR(ws_counted_t) counted;       // By module; the last ones may be absent.
  WS_VECTOR(ws_context_sum_t) contexts;  // The same.
  ws_key_set_t name_keys;                // Module and index.
  WS_VECTOR(ws_ranked_name_t) names;
  uint64_t payload_bytes;             // Of all chunks so far.
  uint64_t name_bytes;                // Of all names so far, each time that it was given.
  WS_VECTOR(uint16_t) chain_lengths;  // By position.
  WS_VECTOR(uint32_t) stack;          // Nodes, outermost first.
  ws_kept_t kept;
};

// Each reads one chunk's payload. It may leave damage for its caller to find in the reader.
#define WS_CHUNK_LOADER(identifier, name, tag, version) \
  WS_MUST_USE ws_status_t ws_load_##name##_chunk(ws_loader_t *loader, ws_reader_t *reader);
WS_CHUNK_TYPES(WS_CHUNK_LOADER)

// Reads and releases chunks that were made for the loader itself. Errors start with `path`.
WS_MUST_USE ws_status_t ws_loader_read_own(ws_loader_t *loader, const char *path,
                                           ws_writer_t *inout_chunks);

// Says that the file was counted this way, or sampled. Fails if that differs from earlier data.
WS_MUST_USE ws_status_t ws_loader_measured(ws_loader_t *loader, ws_count_kind_t kind);

// Adds a module that the file holds data of. Fails the reader if it contradicts earlier data.
WS_MUST_USE ws_status_t ws_loader_add_module(ws_loader_t *loader, ws_reader_t *reader,
                                             size_t offset, ws_profile_module_t module,
                                             uint32_t *out_id);

// Fails, naming the odd file, unless all files are of one build of one program.
WS_MUST_USE ws_status_t ws_loader_check_builds(const ws_loader_t *loader);

// Gives a counted profile its unit, nodes and notes. Its functions must be described.
WS_MUST_USE ws_status_t ws_loader_place_counts(ws_loader_t *loader);

// What ws_loader_finish does, but the loader keeps the profile.
WS_MUST_USE ws_status_t ws_loader_settle(ws_loader_t *loader);

// Fails if following the inline chains of all frames and stacks would take too long.
WS_MUST_USE ws_status_t ws_loader_check_chains(const ws_loader_t *loader);

// After the last chunk: takes what modules can add, places frames, and notes what is missing.
WS_MUST_USE ws_status_t ws_loader_complete(ws_loader_t *loader);

// Writes the profile's dropped functions again.
WS_MUST_USE ws_status_t ws_save_dropped(const ws_profile_t *profile, ws_describer_t *describer,
                                        ws_writer_t *chunks);

// Notes which modules lack names or lines. Functions and frames must be settled.
WS_MUST_USE ws_status_t ws_loader_advise(ws_loader_t *loader);
// Fails the reader once names have been repeated out of proportion to the file.
void ws_loader_count_name(ws_loader_t *loader, ws_reader_t *reader, const char *text,
                          const char *raw);
// The best name that was met, or NULL.
const ws_ranked_name_t *ws_loader_name(const ws_loader_t *loader, uint32_t module, uint32_t index);

// Each of these fails the reader for a wrong value.

// An id below `count`. WS_NONE after a failure.
static inline uint32_t ws_read_id(ws_reader_t *reader, size_t count) {
  size_t offset = ws_reader_offset(reader);
  uint32_t id = ws_read_u32(reader);
  if (id >= count) ws_reader_fail_at(reader, offset, "an id that nothing has defined");
  return reader->error ? WS_NONE : id;
}

// The number of the item that follows, which shows whether a chunk is missing or repeated.
static inline void ws_read_next_number(ws_reader_t *reader, uint64_t expected) {
  size_t offset = ws_reader_offset(reader);
  if (ws_read_u64(reader) != expected) {
    ws_reader_fail_at(reader, offset, "a chunk before this one is missing or repeated");
  }
}

// A number or WS_NONE.
static inline uint32_t ws_read_optional(ws_reader_t *reader) {
  uint32_t value = ws_read_u32(reader);
  return value ? value - 1 : WS_NONE;
}

// `previous` and a step, which together are at most `limit`.
static inline uint32_t ws_read_step(ws_reader_t *reader, uint32_t previous, size_t limit) {
  size_t offset = ws_reader_offset(reader);
  uint64_t value = (uint64_t)previous + ws_read_u32(reader);
  if (value > limit) ws_reader_fail_at(reader, offset, "a place is out of range");
  return reader->error ? previous : (uint32_t)value;
}

// Adds `value`, unless that would pass 2^63 - 1.
static inline void ws_add_up(ws_reader_t *reader, uint64_t *inout_sum, uint64_t value) {
  if (value > (uint64_t)INT64_MAX - *inout_sum) {
    ws_reader_fail(reader, "a total is larger than 2^63 - 1");
  } else {
    *inout_sum += value;
  }
}

// Text, in the profile's keeping.
static inline WS_MUST_USE ws_status_t ws_loader_text(ws_loader_t *loader, ws_reader_t *reader,
                                                     const char **out_text) {
  return ws_strings_intern(&loader->profile->positions.strings, ws_read_sized(reader), out_text);
}

#endif
