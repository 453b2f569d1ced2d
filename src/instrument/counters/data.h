// The raw counters of one instance: the payload of a counters chunk. A counters file is a header
// chunk and such a chunk; docs/formats.md defines both.
#ifndef WS_INSTRUMENT_COUNTERS_DATA_H
#define WS_INSTRUMENT_COUNTERS_DATA_H

#include "base/reader.h"
#include "base/vector.h"
#include "base/writer.h"
#include "instrument/counters/query.h"
#include "recording/module_counts.h"

// The file is a head, a row of 64-bit slots, for stacks and heaps their records, and a tail.
// The offsets of the head's two fields that grow with the records.
enum { WS_DATA_PAYLOAD_SIZE = 40, WS_DATA_COUNTER_COUNT = 76 };

// The offsets within a record.
enum {
  WS_FIELD_PARENT = 0,
  WS_FIELD_FUNCTION = 4,
  WS_FIELD_FLAGS = 8,
  WS_FIELD_OPEN_RETURNS = 10,  // The upper half of those: returns after which it did not go on.
  WS_FIELD_SITE = 12,          // Version 1 had the instructions of each entry here.
  WS_FIELD_CALLS = 16,
  WS_FIELD_INSTRUCTIONS = 24,
  WS_CONTEXT_RECORD_SIZE = 32,
};

// Flags that only a counters file has.
enum {
  WS_CONTEXT_ADDS_CALL = 1 << 8,      // Its stack holds a call that its parent's lacks.
  WS_CONTEXT_IS_OPEN = 1 << 9,        // It was reached by a call that the host could make too.
  WS_CONTEXT_WAS_MISTAKEN = 1 << 10,  // A return to it is known to have gone to the host.
};

// Zeroed, it is empty.
typedef struct ws_counters_t {
  ws_count_kind_t kind;
  uint32_t placement_version;
  uint64_t hash;  // These two as in ws_binary_t, of the original module.
  uint64_t code_hash;
  uint32_t code_offset;
  uint32_t imported_function_count;
  uint32_t defined_function_count;
  bool shares_memory;               // So other threads may have instances of their own.
  bool lacks_threads;               // For an envelope: their counters will not be collected.
  WS_VECTOR(uint32_t) first_calls;  // For each defined function; empty for coverage.
  WS_VECTOR(uint64_t) calls;        // The same; empty for order and stacks.
  WS_VECTOR(uint64_t) blocks;       // The counters of the block plan, or the slots of coverage.
  ws_bytes_t choices;               // A guide's, for blocks. They are borrowed.
  ws_context_list_t contexts;
  WS_VECTOR(uint32_t) context_flags;  // Each one's, whole, as the file has them.
  bool is_inconsistent;               // The stacks show a trap or an interruption.
  // Only for a heap, which has none of the vectors. The bytes are borrowed, and follow the head.
  uint32_t traits;
  uint32_t record_count;
  ws_bytes_t heap;
} ws_counters_t;

// Release the counters also after a failure.
WS_MUST_USE ws_status_t ws_counters_read(ws_reader_t *payload, ws_counters_t *out_counters);
void ws_counters_release(ws_counters_t *counters);

// Appends the counters file that `memory` starts with: the memory of a module for a host, or an
// earlier copy. For no bytes it appends none.
void ws_counters_copy(ws_bytes_t memory, ws_writer_t *data);
// A reader of the payload in that file.
ws_reader_t ws_counters_payload(ws_bytes_t memory);
// The guide's choices in such a file of blocks. Empty if it has none, or is damaged.
ws_bytes_t ws_counters_choices(ws_bytes_t memory);

// The bytes of a counters file before and after its slots.
// The head is whole words. The slots are the ranks, the calls and the block counters.
typedef struct ws_envelope_t {
  ws_writer_t head;
  uint32_t slot_count;
  ws_writer_t tail;
} ws_envelope_t;

// Of `identity` it reads all but the vectors. Release the envelope also after a failure.
WS_MUST_USE ws_status_t ws_envelope_create(const ws_counters_t *identity, uint32_t function_count,
                                           uint32_t block_counter_count,
                                           ws_envelope_t *out_envelope);
void ws_envelope_release(ws_envelope_t *envelope);

static inline size_t ws_envelope_size(const ws_envelope_t *envelope) {
  return envelope->head.size + (size_t)envelope->slot_count * WS_QUERY_WORD_SIZE +
         envelope->tail.size;
}

static inline uint32_t ws_envelope_word_count(const ws_envelope_t *envelope) {
  return (uint32_t)((ws_envelope_size(envelope) + WS_QUERY_WORD_SIZE - 1) / WS_QUERY_WORD_SIZE);
}

#endif
