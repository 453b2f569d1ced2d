#include "host/node/addon/stack.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>

// For native code, which goes on below V8's limit.
enum { MARGIN = 1 << 20 };

void ws_stack_widen(size_t size, size_t wanted) {
  void *(*current_isolate)(void);
  void (*set_limit)(void *isolate, uintptr_t limit);
  *(void **)&current_isolate = dlsym(RTLD_DEFAULT, "_ZN2v87Isolate10GetCurrentEv");
  *(void **)&set_limit = dlsym(RTLD_DEFAULT, "_ZN2v87Isolate13SetStackLimitEm");
  pthread_attr_t attributes;
  if (!current_isolate || !set_limit || pthread_getattr_np(pthread_self(), &attributes)) return;
  void *low = NULL;
  size_t whole = 0;
  pthread_attr_getstack(&attributes, &low, &whole);
  pthread_attr_destroy(&attributes);
  // V8 counts its size from a little below the top.
  if (whole <= size + MARGIN + MARGIN / 4) return;
  if (wanted > whole - MARGIN) wanted = whole - MARGIN;
  set_limit(current_isolate(), (uintptr_t)low + whole - wanted);
}
