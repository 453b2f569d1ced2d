// The entries of the table, element and data sections. Errors stay in the reader, and no index is
// checked. A constant expression is given as a reader of its instructions, the `end` included.
#ifndef WS_WASM_ENTRIES_H
#define WS_WASM_ENTRIES_H

#include "wasm/types.h"

typedef struct ws_table_head_t {
  ws_value_type_t type;
  const uint8_t *limits_start;
  ws_limits_t limits;
  bool has_value;  // A constant expression follows.
} ws_table_head_t;

// Also reads the type of an imported table.
ws_table_head_t ws_read_table_head(ws_reader_t *reader);

ws_reader_t ws_read_expression(ws_reader_t *reader);

// Where a segment goes when the module is instantiated. All zero unless it is active.
typedef struct ws_destination_t {
  bool is_active;
  uint32_t index;  // Of the table or the memory.
  ws_reader_t address;
  bool is_constant;  // The address is a lone i32.const of this value.
  uint32_t constant;
} ws_destination_t;

typedef struct ws_element_head_t {
  ws_destination_t destination;
  bool has_expressions;  // Otherwise its items are function indices.
  ws_value_type_t type;  // funcref unless the segment states another.
  uint32_t count;
} ws_element_head_t;

// Leaves the reader at the segment's items.
ws_element_head_t ws_read_element_head(ws_reader_t *reader);

typedef enum ws_data_form_t {
  WS_DATA_IN_FIRST_MEMORY,
  WS_DATA_PASSIVE,
  WS_DATA_IN_GIVEN_MEMORY,
} ws_data_form_t;

typedef struct ws_data_segment_t {
  ws_destination_t destination;
  ws_bytes_t bytes;
} ws_data_segment_t;

ws_data_segment_t ws_read_data_segment(ws_reader_t *reader);

#endif
