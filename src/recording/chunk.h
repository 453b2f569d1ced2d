// The framing of a recording, and how chunks are written. docs/recording-format.md defines both.
#ifndef WS_RECORDING_CHUNK_H
#define WS_RECORDING_CHUNK_H

#include "base/writer.h"

struct ws_run_t;

// To add a type, add a row here and define ws_load_NAME_chunk, which loader.h declares.
// X(identifier, name, tag, the version that is written)
#define WS_CHUNK_TYPES(X)              \
  X(HEADER, header, "wsrc", 1)         \
  X(RUN, run, "srun", 1)               \
  X(FLAT_RUN, flat_run, "flat", 1)     \
  X(MODULE, module, "modl", 1)         \
  X(FUNCTION, function, "func", 1)     \
  X(FRAMES, frames, "frms", 1)         \
  X(SAMPLES, samples, "smpl", 1)       \
  X(LOST, lost, "lost", 1)             \
  X(GAP, gap, "gaps", 1)               \
  X(NOTE, note, "note", 1)             \
  X(STRINGS, strings, "strs", 1)       \
  X(POSITIONS, positions, "posn", 1)   \
  X(NAMES, names, "name", 1)           \
  X(CODE, code, "code", 1)             \
  X(DROPPED, dropped, "drop", 1)       \
  X(SOURCE, source, "text", 1)         \
  X(COUNTS, counts, "cnts", 2)         \
  X(COUNTERS, counters, "cntr", 2)     \
  X(DISPATCHES, dispatches, "disp", 1) \
  X(OPAQUE, opaque, "opaq", 1)         \
  X(TRAP, trap, "trap", 1)             \
  X(END, end, "done", 1)

#define WS_CHUNK_ENUMERATOR(identifier, name, tag, version) WS_CHUNK_##identifier,
typedef enum ws_chunk_type_t {
  WS_CHUNK_TYPES(WS_CHUNK_ENUMERATOR) WS_CHUNK_UNKNOWN
} ws_chunk_type_t;

typedef struct ws_chunk_info_t {
  const char *name;  // For messages.
  const char *tag;
  uint32_t version;
} ws_chunk_info_t;

extern const ws_chunk_info_t ws_chunk_info[WS_CHUNK_UNKNOWN];

// Five fields of four bytes: tag, version, payload size, payload checksum, and a checksum of those.
enum { WS_CHUNK_FIELD_SIZE = 4, WS_CHUNK_FRAMING_SIZE = 20 };

// The header chunk's payload, with its NUL.
#define WS_CHUNK_MAGIC "wasmscope\r\n"

// How much a function's name says. A reader keeps the best that it meets.
typedef enum ws_name_rank_t {
  WS_NAME_MADE_UP,
  WS_NAME_FROM_LINKAGE,
  WS_NAME_ORIGINAL,
} ws_name_rank_t;

// Bits of a counts chunk's flags.
enum { WS_COUNTS_INEXACT = 1, WS_COUNTS_SHARE_MEMORY = 2, WS_COUNTS_MAY_BE_TOO_HIGH = 4 };

uint32_t ws_chunk_checksum(ws_bytes_t bytes);

// What is written between these two is the payload. The first gives the second's `start`.
size_t ws_chunk_begin(ws_writer_t *writer, ws_chunk_type_t type);
void ws_chunk_end(ws_writer_t *writer, size_t start);
// As ws_chunk_begin, for a type that is not in the table.
size_t ws_chunk_begin_tagged(ws_writer_t *writer, ws_bytes_t tag, uint32_t version);

void ws_chunk_write_header(ws_writer_t *writer);
void ws_chunk_write_run(ws_writer_t *writer, uint32_t rate, const char *command);
// A run of which only places are known: no rate, times, callers or ending.
void ws_chunk_write_flat_run(ws_writer_t *writer);
// Of `run` it takes the ending and the times.
void ws_chunk_write_end(ws_writer_t *writer, uint64_t sample_count, const struct ws_run_t *run);
void ws_chunk_write_note(ws_writer_t *writer, const char *text);

// What a host adds to collected data. Each stands alone, with a header and an end of its own.

// The bytes that a hand-written module handed over.
void ws_chunk_write_opaque(ws_writer_t *writer, const char *module_name, ws_bytes_t bytes);
// Says that a trap or an interruption cut the run short.
void ws_chunk_write_trap(ws_writer_t *writer);

// NULL is written as empty text.
void ws_chunk_write_text(ws_writer_t *writer, const char *text);

// A number that may be WS_NONE.
static inline void ws_chunk_write_optional(ws_writer_t *writer, uint32_t value) {
  ws_write_uleb(writer, value == WS_NONE ? 0 : value + 1);
}

// Items that gather until they are written as one chunk. Zeroed, it is empty.
typedef struct ws_batch_t {
  ws_writer_t items;
  uint64_t first;  // The number of the first item in `items`.
  uint64_t count;
} ws_batch_t;

// Writes the first number, the count and the items, if there are any, and empties the batch.
void ws_chunk_write_batch(ws_writer_t *writer, ws_chunk_type_t type, ws_batch_t *batch);

#endif
