// What the readers of each chunk type share while a file becomes a profile.
#ifndef WS_PROFILE_RECORDING_LOADER_H
#define WS_PROFILE_RECORDING_LOADER_H

#include "profile/load.h"
#include "profile/recording/stream.h"

typedef struct ws_loaded_function_t {
  uint32_t id;
  bool has_other_native_code;  // Than the profile has, so its native offsets mean nothing there.
} ws_loaded_function_t;

typedef struct ws_loaded_string_t {
  const char *text;
  const char *remapped;  // Set when it is first used as a path.
} ws_loaded_string_t;

typedef struct ws_loaded_name_t {
  uint32_t module;
  uint32_t index;
  ws_name_rank_t rank;
  const char *text;
  const char *raw;
} ws_loaded_name_t;

// From a header to the next. The vectors lead from the recording's ids to the profile's items.
typedef struct ws_part_t {
  bool open;  // It has a header, and no end yet.
  bool has_run;
  WS_VECTOR(uint32_t) modules;
  WS_VECTOR(ws_loaded_function_t) functions;
  WS_VECTOR(uint32_t) frames;
  WS_VECTOR(ws_loaded_string_t) strings;
  WS_VECTOR(const ws_position_t *) positions;
  uint64_t name_count;
  uint64_t sample_count;
  uint64_t time;  // Of the last sample.
} ws_part_t;

typedef struct ws_loader_t {
  const char *path;
  const ws_load_options_t *options;
  ws_profile_t *profile;
  ws_part_t part;
  size_t run_count;
  size_t end_count;
  size_t cut_count;
  size_t first_cut_offset;
  ws_key_set_t name_keys;  // Module and index.
  WS_VECTOR(ws_loaded_name_t) names;
  WS_VECTOR(uint32_t) stack;  // Nodes, outermost first.
} ws_loader_t;

// Each reads one chunk's payload. It may leave damage for its caller to find in the reader.
#define WS_CHUNK_LOADER(identifier, name, tag, version) \
  WS_MUST_USE ws_status_t ws_load_##name##_chunk(ws_loader_t *loader, ws_reader_t *reader);
WS_CHUNK_TYPES(WS_CHUNK_LOADER)

// Adds all of a stream's chunks to the profile. Errors start with the stream's path.
WS_MUST_USE ws_status_t ws_loader_read(ws_loader_t *loader, ws_stream_t *stream);

// After the last chunk: takes what modules can add, places frames, and notes what is missing.
WS_MUST_USE ws_status_t ws_loader_complete(ws_loader_t *loader);

// The best name that was met, or NULL.
const ws_loaded_name_t *ws_loader_name(const ws_loader_t *loader, uint32_t module, uint32_t index);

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

// Text, in the profile's keeping.
static inline WS_MUST_USE ws_status_t ws_loader_text(ws_loader_t *loader, ws_reader_t *reader,
                                                     const char **out_text) {
  return ws_strings_intern(&loader->profile->positions.strings, ws_read_sized(reader), out_text);
}

#endif
