// What hosts need to know of the pass that counts heaps.
#ifndef WS_INSTRUMENT_PASSES_HEAP_HEAP_H
#define WS_INSTRUMENT_PASSES_HEAP_HEAP_H

#include "instrument/options.h"

// The error for a program of whose modules none has an allocator.
WS_MUST_USE ws_status_t ws_no_allocator(const ws_heap_options_t *options);

// NULL if `--allocator` can take this text, or else why not.
const char *ws_allocator_fault(const char *text);

#endif
