// Large allocations. Filling one otherwise takes longer in page faults than in copying.
#ifndef WS_BASE_OS_MEMORY_H
#define WS_BASE_OS_MEMORY_H

#include "base/vector.h"

// For `size` bytes from malloc, or NULL. It does nothing unless they are many.
void ws_prefer_huge_pages(void *allocation, size_t size);

// As WS_RESERVE, for a vector that may get megabytes.
#define WS_RESERVE_MUCH(vector, total)                                                         \
  (WS_VECTOR_HAS_ROOM(vector, total)                                                           \
       ? (ws_prefer_huge_pages((vector)->items, (vector)->capacity * sizeof *(vector)->items), \
          WS_OK)                                                                               \
       : ws_out_of_memory())

#endif
