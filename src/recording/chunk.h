// The framing of a recording. docs/formats.md defines it.
#ifndef WS_RECORDING_CHUNK_H
#define WS_RECORDING_CHUNK_H

#include "base/writer.h"

// To add a type, add a row here, a function to writer.h, and ws_read_NAME_chunk (see reader.h).
// X(identifier, name, tag, the latest version)
#define WS_CHUNK_TYPES(X)              \
  X(HEADER, header, "wsrc", 1)         \
  X(RUN, run, "srun", 1)               \
  X(FLAT_RUN, flat_run, "flat", 1)     \
  X(RUNS, runs, "runs", 1)             \
  X(METRIC, metric, "metr", 1)         \
  X(THREAD, thread, "thrd", 1)         \
  X(MODULE, module, "modl", 1)         \
  X(FUNCTION, function, "func", 1)     \
  X(FRAMES, frames, "frms", 1)         \
  X(SAMPLES, samples, "smpl", 1)       \
  X(STACKS, stacks, "stks", 1)         \
  X(VALUES, values, "vals", 1)         \
  X(MARK, mark, "mark", 1)             \
  X(SERIES, series, "sers", 1)         \
  X(LOST, lost, "lost", 1)             \
  X(GAP, gap, "gaps", 1)               \
  X(TICKET, ticket, "tckt", 1)         \
  X(NOTE, note, "note", 1)             \
  X(STRINGS, strings, "strs", 1)       \
  X(POSITIONS, positions, "posn", 1)   \
  X(NAMES, names, "name", 1)           \
  X(CODE, code, "code", 1)             \
  X(SOURCE, source, "text", 1)         \
  X(DROPPED, dropped, "drop", 1)       \
  X(COUNTS, counts, "cnts", 2)         \
  X(LAPS, laps, "laps", 1)             \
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

// The flags of a metric chunk, of a runs chunk and of a counts chunk.
enum { WS_METRIC_HAS_STACKS = 1, WS_METRIC_IS_COMPLETE = 2, WS_METRIC_COUNTS_FAULTS = 4 };
enum { WS_RUNS_ARE_CUT_OFF = 1, WS_RUNS_HAVE_GAPS = 2 };
enum { WS_COUNTS_INEXACT = 1, WS_COUNTS_SHARE_MEMORY = 2, WS_COUNTS_MAY_BE_TOO_HIGH = 4 };

uint32_t ws_chunk_checksum(ws_bytes_t bytes);

// What is written between these two is the payload. The first gives the second's `start`.
size_t ws_chunk_begin(ws_writer_t *writer, ws_bytes_t tag, uint32_t version);
void ws_chunk_end(ws_writer_t *writer, size_t start);

#endif
