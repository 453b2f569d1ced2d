// Appending a definition gives a meaning to an index that had none. These checks keep an invalid
// module from becoming a valid one that way, and from reaching the counters. They find a type,
// function, global, memory, data segment or local that is used but not defined, and what cannot be
// decoded. They validate nothing else.
#ifndef WS_WASM_CHECK_INDICES_H
#define WS_WASM_CHECK_INDICES_H

#include "wasm/instruction.h"
#include "wasm/module.h"

typedef enum ws_index_space_t {
  WS_INDEX_UNCHECKED,
  WS_INDEX_TYPE,
  WS_INDEX_FUNCTION,
  WS_INDEX_GLOBAL,
  WS_INDEX_MEMORY,
  WS_INDEX_SEGMENT,
  WS_INDEX_LOCAL,
  WS_INDEX_SPACE_COUNT
} ws_index_space_t;

typedef struct ws_index_spaces_t {
  uint64_t sizes[WS_INDEX_SPACE_COUNT];
} ws_index_spaces_t;

// Without locals.
ws_index_spaces_t ws_index_spaces_of(const ws_module_t *module);

// All but the code, which ws_skim_bodies checks.
WS_MUST_USE ws_status_t ws_check_section_indices(const ws_module_t *module);

// As ws_read_locals and ws_read_instruction, with an undefined index as one more error. The first
// gives the number of locals.
uint64_t ws_read_checked_locals(const ws_index_spaces_t *spaces, ws_reader_t *reader);
bool ws_read_checked_instruction(const ws_index_spaces_t *spaces, ws_reader_t *reader,
                                 ws_instruction_t *out_instruction);

// Gets the offsets of one body's instructions that steer control or change a table. Bodies come in
// order, but perhaps on another thread, and while later ones are still being checked.
typedef ws_status_t ws_skim_visitor_t(void *context, uint32_t defined, const uint32_t *offsets,
                                      size_t count);

// Checks all bodies. It steps over the common instructions several times faster than decoding them.
// `visit` may be NULL. An error names the first function that has one.
WS_MUST_USE ws_status_t ws_skim_bodies(const ws_module_t *module, ws_skim_visitor_t *visit,
                                       void *context);

#endif
