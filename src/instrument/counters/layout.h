// Where each number lives in collected data and in a generated module. The data is a head, a row of
// 64-bit slots, for stacks a record of each context, and a tail.
#ifndef WS_INSTRUMENT_COUNTERS_LAYOUT_H
#define WS_INSTRUMENT_COUNTERS_LAYOUT_H

#include "instrument/counters/data.h"
#include "instrument/counters/query.h"
#include "instrument/counters/storage.h"
#include "wasm/edit/editor.h"
#include "wasmscope/instrument.h"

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

// A word of the head or the tail, padded with zeros.
uint64_t ws_word_at(const ws_writer_t *bytes, size_t offset);

// The offsets of the head's two fields that grow with the records.
enum { WS_DATA_PAYLOAD_SIZE = 40, WS_DATA_COUNTER_COUNT = 76 };

// The offsets within a record.
enum {
  WS_RECORD_PARENT = 0,
  WS_RECORD_FUNCTION = 4,
  WS_RECORD_FLAGS = 8,
  WS_RECORD_ENTRY_COST = 12,
  WS_RECORD_CALLS = 16,
  WS_RECORD_INSTRUCTIONS = 24,
  WS_RECORD_SIZE = 32,
};

// A flag that only the running module needs: the record's stack holds a call that its parent's
// lacks.
enum { WS_RECORD_ADDS_CALL = 1 << 8 };

typedef enum ws_medium_t {
  WS_MEDIUM_GLOBALS,
  WS_MEDIUM_VECTORS,  // Globals too, but the last of them are v128 and hold two slots each.
  WS_MEDIUM_MEMORY,   // An added memory, which starts with the collected data.
} ws_medium_t;

struct ws_storage_t {
  ws_count_kind_t kind;
  ws_medium_t medium;
  uint32_t function_count;
  uint32_t clock_global;  // Counts first calls. The slots' globals follow it.
  uint32_t single_count;  // Of the slots that have a global to themselves.
  uint32_t memory;
  uint32_t first_address;
  uint32_t clock_address;
};

// Picks the medium that the most engines can load, among those that `wanted` allows.
WS_MUST_USE ws_status_t ws_medium_choose(const ws_module_t *module, const ws_envelope_t *envelope,
                                         wasmscope_storage_t wanted, ws_medium_t *out_medium);

// In a memory, the data starts at `address`.
ws_storage_t ws_storage_add(ws_editor_t *editor, const ws_module_t *module, ws_count_kind_t kind,
                            const ws_envelope_t *envelope, ws_medium_t medium, uint32_t address);

// Says what a limit forced, if anything.
void ws_storage_announce(const ws_storage_t *storage, uint32_t slot_count, ws_notices_t notices);

// Pushes a slot's value.
void ws_emit_slot(const ws_storage_t *storage, uint32_t slot, ws_writer_t *code);

// Adds the function that serves the calling convention, and gives its index.
uint32_t ws_query_add(ws_editor_t *editor, const ws_storage_t *storage,
                      const ws_envelope_t *envelope);

// How many functions that adds if the slots are in globals.
uint32_t ws_query_function_count(const ws_envelope_t *envelope);

#endif
