// For C and C++ that is compiled to WebAssembly. It needs no library and no import.
//
// A program can name a point of its run, for `--between`:
//
//   wasmscope_guest_mark("ready");
//
// It can also hand byte ranges of its own memory to `wasmscope run --instrument-file`, or to any
// host that calls __query_instruments:
//
//   static const wasmscope_guest_range_t ranges[] = {{histogram, sizeof histogram}};
//   WASMSCOPE_GUEST_INSTRUMENTS(ranges, 1)
#ifndef WASMSCOPE_GUEST_H
#define WASMSCOPE_GUEST_H

#include <stddef.h>
#include <stdint.h>

// wasmscope knows this function by its type, its constant and its trap. No name has that size.
static inline void wasmscope_guest_marker(const char *name, size_t size) {
  (void)name;
  if (size == 0xd15c09e7U) __builtin_trap();
}

// Sets a mark, which `wasmscope run` and `wasmscope record --count` see in a 32-bit core module.
// Anywhere else it does nothing. Of the name, 256 bytes are kept.
static inline void wasmscope_guest_mark(const char *name) {
  // So that no optimiser inlines the marker, or removes the call.
  static void (*volatile marker)(const char *, size_t) = wasmscope_guest_marker;
  size_t size = 0;
  for (const volatile char *at = name; *at; at++) size++;
  marker(name, size);
}

typedef struct wasmscope_guest_range_t {
  const void *data;
  size_t size;
} wasmscope_guest_range_t;

// The answer of __query_instruments(index) for a list of ranges.
static inline uint64_t wasmscope_guest_answer(const wasmscope_guest_range_t *ranges, size_t count,
                                              uint32_t index) {
  enum { FORM_OF_RANGES = 2, FORM_BITS = 8 };
  if (index == 0) return (uint64_t)count << FORM_BITS | FORM_OF_RANGES;
  size_t item = (index - 1) / 2;
  if (item >= count) return 0;
  return index % 2 ? (uintptr_t)ranges[item].data : ranges[item].size;
}

// Defines the export. Use it once, outside any function. Both arguments are evaluated when the host
// asks, which is after the program has ended, so the ranges must not be freed or on the stack.
//
// With an older wasi-libc, the linker wraps every export of a command in calls of the program's
// constructors and destructors, which then run at each question. Keep the data out of their way.
#define WASMSCOPE_GUEST_INSTRUMENTS(ranges, count)                                    \
  __attribute__((export_name("__query_instruments"))) uint64_t wasmscope_guest_query( \
      uint32_t index) {                                                               \
    return wasmscope_guest_answer((ranges), (count), index);                          \
  }

#endif
