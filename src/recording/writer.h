// Encodes the chunks of a recording. docs/formats.md defines them. Ids are the recording's own, and
// each function that adds an item gives its id. A failed allocation stays in `chunks`.
#ifndef WS_RECORDING_WRITER_H
#define WS_RECORDING_WRITER_H

#include "profile/profile.h"
#include "recording/chunk.h"
#include "recording/dispatches.h"
#include "recording/module_counts.h"

// Items that gather until they are written as one chunk.
typedef struct ws_chunk_batch_t {
  ws_writer_t items;
  uint64_t first;  // The number of the first item in `items`.
  uint64_t count;
} ws_chunk_batch_t;

// Zeroed, it is ready. Its user may take whole chunks out of `chunks` at any time.
typedef struct ws_chunk_writer_t {
  ws_writer_t chunks;
  ws_chunk_batch_t
      batches[WS_CHUNK_UNKNOWN];  // By type. Also counts the items that have a chunk each.
  uint64_t value_time;
  WS_VECTOR(struct ws_thread_samples_t) samples;  // By thread.
  WS_VECTOR(uint32_t) busy_threads;               // Those that have some.
  uint32_t thread;                                // Of the last samples chunk.
  size_t sample_bytes;
  uint64_t lost;
  // Strings and positions are known by their addresses, so they must be interned and stay in place.
  ws_key_set_t strings;
  ws_key_set_t positions;
  WS_VECTOR(const ws_position_t *) chain;
  ws_writer_t payload;
} ws_chunk_writer_t;

void ws_chunk_writer_release(ws_chunk_writer_t *writer);

// The size of `chunks` once they are flushed.
size_t ws_chunk_writer_size(const ws_chunk_writer_t *writer);
// Turns all gathered items into chunks.
void ws_chunk_writer_flush(ws_chunk_writer_t *writer);

// A recording is a header, any of the rest, and an end. A writer makes only one.
void ws_put_header(ws_chunk_writer_t *writer);
// Of `run` it takes the ending, the times and whether there are gaps.
void ws_put_end(ws_chunk_writer_t *writer, const ws_run_t *run);

// Says that the recording is one run. `rate` is 0 unless it is sampled.
void ws_put_run(ws_chunk_writer_t *writer, uint32_t rate, const char *command);
// Instead of that, for each method of a sum of runs.
void ws_put_runs(ws_chunk_writer_t *writer, const ws_run_t *runs);

uint32_t ws_put_metric(ws_chunk_writer_t *writer, const ws_metric_t *metric);
// Ids start at 1, since WS_ANY_THREAD needs no chunk.
uint32_t ws_put_thread(ws_chunk_writer_t *writer, const ws_thread_t *thread);
uint32_t ws_put_module(ws_chunk_writer_t *writer, const ws_profile_module_t *module);
// Takes the kind, and the module and index or the name. Put a function once for each of its
// bodies of machine code. `body` may be NULL.
uint32_t ws_put_function(ws_chunk_writer_t *writer, const ws_function_t *function,
                         const ws_native_code_t *body);
uint32_t ws_put_frame(ws_chunk_writer_t *writer, uint32_t function, uint32_t offset,
                      uint32_t native_offset);

typedef struct ws_sample_t {
  uint64_t time;     // Nanoseconds since the run started.
  uint32_t running;  // How many ticks of the rate it stands for, by the thread's state.
  uint32_t waiting;
  const uint32_t *frames;  // Outermost first.
  size_t depth;            // At least 1.
  uint32_t thread;
} ws_sample_t;

// A value of both metrics of time. Unlike stacks, samples take none of the writer's memory.
void ws_put_sample(ws_chunk_writer_t *writer, const ws_sample_t *sample);
void ws_put_lost(ws_chunk_writer_t *writer, uint64_t sample_count);

// `parent` is WS_NONE for an outermost frame, and only then does `thread` count.
uint32_t ws_put_stack(ws_chunk_writer_t *writer, uint32_t parent, uint32_t frame, uint32_t thread);
// The event's node is a stack. Times must not fall; WS_NO_TIME is for a value that has none.
#define WS_NO_TIME UINT64_MAX
void ws_put_value(ws_chunk_writer_t *writer, ws_event_t value);

// In a recording of one run, the start and the end of the mark's run are 0.
void ws_put_mark(ws_chunk_writer_t *writer, ws_mark_t mark);
void ws_put_series(ws_chunk_writer_t *writer, const ws_series_t *series);
void ws_put_note(ws_chunk_writer_t *writer, const char *text);

// `section_offset` is that of the code section in the module that the offsets refer to.
void ws_put_counts(ws_chunk_writer_t *writer, const ws_module_counts_t *counts,
                   uint32_t section_offset);
void ws_put_dispatches(ws_chunk_writer_t *writer, uint32_t module,
                       const ws_dispatches_t *dispatches);
// Says that a trap or an interruption cut the run short.
void ws_put_trap(ws_chunk_writer_t *writer);

// What lets a recording do without its modules.

void ws_put_name(ws_chunk_writer_t *writer, const ws_function_name_t *name);
void ws_put_source_lines(ws_chunk_writer_t *writer, const ws_source_line_t *lines, size_t count);
// A function's body and lines. Put its names and text first: one that has code lacks nothing else.
void ws_put_code(ws_chunk_writer_t *writer, const ws_function_t *function, uint32_t section_offset);
// All that the linker dropped from one module.
void ws_put_dropped(ws_chunk_writer_t *writer, uint32_t module,
                    const ws_dropped_functions_t *dropped);

// What a host adds to a counters file. Each appends a whole recording.

// The bytes that a hand-written module gave.
void ws_write_opaque_recording(ws_writer_t *data, const char *module_name, ws_bytes_t bytes);
void ws_write_trap_recording(ws_writer_t *data);

// Appends the chunk that says that the run with this number is on its way to the file, or else that
// it is no longer awaited.
void ws_write_ticket(ws_writer_t *chunks, uint64_t number, bool is_awaited);

// Appends a chunk of any type as it was read.
void ws_write_chunk_copy(ws_writer_t *chunks, ws_bytes_t tag, uint32_t version, ws_bytes_t payload);

#endif
