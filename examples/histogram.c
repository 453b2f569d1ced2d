// Counts the bytes of its input, and hands the histogram to the host. Build and run it with:
//
//   clang --target=wasm32-wasi -O2 -Iinclude examples/histogram.c -o histogram.wasm
//   wasmscope run --instrument-file histogram.data histogram.wasm < README.md
#include <stdio.h>
#include <wasmscope/guest.h>

static const char label[8] = "bytes v1";
static uint64_t histogram[256];

static const wasmscope_guest_range_t ranges[] = {
    {label, sizeof label},
    {histogram, sizeof histogram},
};
WASMSCOPE_GUEST_INSTRUMENTS(ranges, sizeof ranges / sizeof ranges[0])

int main(void) {
  for (int byte; (byte = getchar()) != EOF;) histogram[byte]++;
  return 0;
}
