// What the readers of each chunk type share while a file is added to a recording.
#ifndef WS_RECORDING_READER_H
#define WS_RECORDING_READER_H

#include "recording/recording.h"

// An item of a function chunk.
typedef struct ws_stored_function_t {
  uint32_t id;
  uint32_t body;
} ws_stored_function_t;

typedef struct ws_stored_string_t {
  const char *text;
  const char *remapped;  // Set when it is first used as a path.
} ws_stored_string_t;

typedef struct ws_stored_stack_t {
  uint32_t node;
  uint32_t depth;
} ws_stored_stack_t;

// The outer frames of a sample.
typedef struct ws_path_t {
  uint32_t node;
  uint32_t hash;
} ws_path_t;

typedef struct ws_stored_metric_t {
  uint32_t id;
  uint64_t level_time;  // For a level: that of its last reading so far, and that reading.
  WS_VECTOR(ws_event_t) level;
} ws_stored_metric_t;

// From a header to the next. The vectors lead from the recording's ids to the profile's items.
typedef struct ws_part_t {
  bool is_open;  // It has a header, and no end yet.
  ws_run_t run;  // Its method is that of the first data.
  uint32_t rate;
  bool is_flat;
  bool has_clocks;  // The metrics of its samples have been added, and these are their ids.
  uint32_t cpu;
  uint32_t wall;
  uint32_t thread;  // Of the samples that follow.
  uint64_t time;    // Of the latest sample.
  WS_VECTOR(ws_stored_metric_t) metrics;
  WS_VECTOR(uint32_t) threads;
  WS_VECTOR(uint32_t) modules;
  WS_VECTOR(ws_stored_function_t) functions;
  WS_VECTOR(uint32_t) frames;
  WS_VECTOR(ws_stored_stack_t) stacks;
  WS_VECTOR(ws_stored_string_t) strings;
  WS_VECTOR(const ws_position_t *) positions;
  WS_VECTOR(uint16_t) chain_lengths;  // By position.
  size_t first_mark;                  // In the profile.
  size_t last_counts;  // From 1, in the recording: what the last counts chunk was added to.
  ws_context_numbers_t contexts;  // Of that chunk.
  uint64_t name_count;
  uint64_t sample_count;
  uint64_t value_count;
} ws_part_t;

typedef struct ws_file_reader_t {
  ws_recording_t *recording;
  ws_profile_t *profile;
  const ws_chunk_t *chunk;
  ws_part_t part;
  ws_run_t unclaimed;  // The runs of its parts that measured nothing, with the file's last method.
  size_t cut_count;
  bool is_of_whole_functions;  // As wasmscope 0.1 says in a note, after the samples.
  uint64_t payload_bytes;      // Of all chunks so far.
  uint64_t name_bytes;         // Of all names so far, each time that it was given.
  // Working memory.
  WS_VECTOR(ws_path_t) stack;   // Outermost first.
  WS_VECTOR(uint32_t) guesses;  // Nodes, by the hashes of their paths.
  WS_VECTOR(ws_line_row_t) lines;
  ws_writer_t text;
  WS_VECTOR(ws_address_row_t) addresses;
  WS_VECTOR(ws_block_count_t) blocks;
  WS_VECTOR(ws_branch_count_t) branches;
} ws_file_reader_t;

// Each reads one chunk's payload. It may leave damage for its caller to find in the reader.
#define WS_CHUNK_READER(identifier, name, tag, version) \
  WS_MUST_USE ws_status_t ws_read_##name##_chunk(ws_file_reader_t *file, ws_reader_t *reader);
WS_CHUNK_TYPES(WS_CHUNK_READER)

// At the end of a part: adds the metrics that its run implies, and the last reading of each level.
WS_MUST_USE ws_status_t ws_finish_values(ws_file_reader_t *file);

// Says what a part measured, unless it has said so before.
static inline void ws_part_measures(ws_part_t *part, const char *method) {
  if (!part->run.method) part->run.method = method;
}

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

// The profile's id for a module of the part. WS_NONE after a failure.
static inline uint32_t ws_read_module_id(const ws_file_reader_t *file, ws_reader_t *reader) {
  uint32_t id = ws_read_id(reader, file->part.modules.count);
  return id == WS_NONE ? id : file->part.modules.items[id];
}

// Text, in the profile's keeping.
static inline WS_MUST_USE ws_status_t ws_read_text(ws_file_reader_t *file, ws_reader_t *reader,
                                                   const char **out_text) {
  return ws_strings_intern(&file->profile->positions.strings, ws_read_sized(reader), out_text);
}

// The same, but empty text gives NULL.
static inline WS_MUST_USE ws_status_t ws_read_optional_text(ws_file_reader_t *file,
                                                            ws_reader_t *reader,
                                                            const char **out_text) {
  WS_TRY(ws_read_text(file, reader, out_text));
  if (!**out_text) *out_text = NULL;
  return WS_OK;
}

#endif
