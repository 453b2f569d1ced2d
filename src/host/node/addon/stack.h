// Gives V8 more of a thread's stack.
#ifndef WS_HOST_NODE_ADDON_STACK_H
#define WS_HOST_NODE_ADDON_STACK_H

#include <stddef.h>

// For the calling thread's isolate, which may use `size` bytes so far. It gets `wanted`, or as near
// to that as the thread allows.
void ws_stack_widen(size_t size, size_t wanted);

#endif
