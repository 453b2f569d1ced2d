// What the addon writes and the command reads. Both run on one machine, so structs are stored as
// they are.
#ifndef WS_HOST_NODE_ADDON_FORMATS_H
#define WS_HOST_NODE_ADDON_FORMATS_H

#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// The code log of one process: this header, then events.
typedef struct ws_log_header_t {
  uint64_t size;        // Of the header and of all events that are whole.
  uint64_t start_time;  // All times are on CLOCK_MONOTONIC.
  uint64_t error;       // The errno that ended the log, or 0.
} ws_log_header_t;

typedef enum ws_log_event_kind_t {
  WS_LOG_OTHER_CODE,  // JavaScript, or V8's own.
  WS_LOG_WASM_CODE,
  WS_LOG_MOVED_CODE,
  WS_LOG_BYTECODE,
  WS_LOG_MOVED_BYTECODE,
} ws_log_event_kind_t;

// It is followed by V8's name for the code, and for wasm by its positions, its inlined calls, its
// table of memory accesses, and the machine code.
typedef struct ws_log_event_t {
  uint32_t size;  // With all that follows.
  uint32_t kind;
  uint64_t time;
  uint64_t start;
  uint32_t code_size;
  uint32_t name_size;
  union {
    uint64_t new_start;
    uint64_t module;  // A hash that names its file, or 0 if it was not found.
  };
  uint32_t function;  // These four are 0 unless `is_proved`.
  uint32_t position_count;
  uint32_t call_count;
  uint32_t accesses_size;  // Of the table of instructions that may fault, as V8 has it.
  uint64_t is_proved;      // V8's private tables were found, and agree with its events.
} ws_log_event_t;

// An instruction of the compiled function, or of one that was inlined into it.
typedef struct ws_log_place_t {
  uint32_t call;    // Which inlined call, from 1 on; 0 for the compiled function itself.
  uint32_t offset;  // From the start of the body.
} ws_log_place_t;

typedef struct ws_log_position_t {
  uint32_t native_offset;
  ws_log_place_t place;
} ws_log_position_t;

typedef struct ws_log_call_t {
  uint32_t callee;
  ws_log_place_t place;
} ws_log_call_t;

// Counters live in one sparse file in memory, which outlasts any process. It is divided into slices
// of this size. The first holds only the number of the last that was taken.
#define WS_SLICE_SIZE (UINT64_C(1) << 32)

// They tell that file from any other to which its path may lead once the command is gone.
#define WS_COUNTERS_SEALS (F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW)

// The two words that follow a module's counters.
typedef struct ws_counters_tail_t {
  uint64_t instance_count;
  uint64_t checksum;  // Of the counters, when their thread was last known to run no wasm.
} ws_counters_tail_t;

// How many of the `size` bytes are in use. Counters in a memory start with a header that says so.
static inline size_t ws_counters_used_size(const uint8_t *header, size_t size) {
  enum { PAYLOAD_SIZE_AT = 40, PAYLOAD_AT = 52 };
  if (size < PAYLOAD_AT) return size;
  uint32_t payload_size;
  memcpy(&payload_size, header + PAYLOAD_SIZE_AT, sizeof payload_size);
  return payload_size < size - PAYLOAD_AT ? PAYLOAD_AT + (size_t)payload_size : size;
}

static inline uint64_t ws_counters_checksum(const uint8_t *counters, size_t size) {
  uint64_t sum = 1, word;
  for (; size >= sizeof word; size -= sizeof word, counters += sizeof word) {
    memcpy(&word, counters, sizeof word);
    sum = sum * UINT64_C(0x9e3779b97f4a7c15) + word;
  }
  for (; size > 0; size--) sum = sum * UINT64_C(0x9e3779b97f4a7c15) + *counters++;
  return sum;
}

#endif
