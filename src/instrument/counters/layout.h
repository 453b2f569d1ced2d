// Where each number is in a counters file. That is a head, a row of 64-bit slots, for stacks a
// record of each context, and a tail.
#ifndef WS_INSTRUMENT_COUNTERS_LAYOUT_H
#define WS_INSTRUMENT_COUNTERS_LAYOUT_H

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
