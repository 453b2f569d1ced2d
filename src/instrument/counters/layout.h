// Where each number is in a counters file. That is a head, a row of 64-bit slots, for stacks a
// record of each context, and a tail.
#ifndef WS_INSTRUMENT_COUNTERS_LAYOUT_H
#define WS_INSTRUMENT_COUNTERS_LAYOUT_H

#include "instrument/counters/data.h"
#include "instrument/counters/query.h"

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

// The offsets of the head's two fields that grow with the records.
enum { WS_DATA_PAYLOAD_SIZE = 40, WS_DATA_COUNTER_COUNT = 76 };

// The offsets within a record.
enum {
  WS_FIELD_PARENT = 0,
  WS_FIELD_FUNCTION = 4,
  WS_FIELD_FLAGS = 8,
  WS_FIELD_ENTRY_COST = 12,
  WS_FIELD_CALLS = 16,
  WS_FIELD_INSTRUCTIONS = 24,
  WS_CONTEXT_RECORD_SIZE = 32,
};

// A flag that only the running module needs: the record's stack holds a call that its parent's
// lacks.
enum { WS_CONTEXT_ADDS_CALL = 1 << 8 };

#endif
