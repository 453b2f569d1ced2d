// Where a guide made a module's trees differ from the usual ones. A counters file holds these
// bytes, so that it can be read without the guide. docs/formats.md defines them.
#ifndef WS_INSTRUMENT_PLACEMENT_CHOICES_H
#define WS_INSTRUMENT_PLACEMENT_CHOICES_H

#include "base/writer.h"
#include "instrument/placement/tree.h"

// Appends how `chosen` differs from the `usual` roles of a function, unless it is the same.
// Functions must come in order.
void ws_write_choice(ws_writer_t *bytes, uint32_t defined, const ws_graph_t *graph,
                     const uint8_t *usual, const ws_tree_t *chosen);

typedef WS_VECTOR(struct ws_choice_t) ws_choices_t;

// The result borrows from `bytes`. Release it also after a failure.
WS_MUST_USE ws_status_t ws_choices_read(ws_bytes_t bytes, uint32_t function_count,
                                        ws_choices_t *out_choices);

bool ws_choices_entry_is_calls(const ws_choices_t *choices, uint32_t defined);

// Turns the usual tree of a function into the chosen one.
WS_MUST_USE ws_status_t ws_choices_apply(const ws_choices_t *choices, uint32_t defined,
                                         const ws_graph_t *graph, ws_tree_t *tree);

#endif
