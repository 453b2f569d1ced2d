#include "base/os/memory.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

// madvise gets the allocation's whole mapping, since realloc cannot move one that has been split.
void ws_prefer_huge_pages(void *allocation, size_t size) {
  enum { WORTHWHILE_SIZE = 8 << 20 };
  if (size < WORTHWHILE_SIZE) return;
  size_t lead = (uintptr_t)allocation % (size_t)getpagesize();
  (void)madvise((uint8_t *)allocation - lead, lead + malloc_usable_size(allocation), MADV_HUGEPAGE);
}
