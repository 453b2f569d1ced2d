// A JIT that compiles one loop and shows it to perf. Its source lines are those of this file.
//
//   cmake -S examples/jit -B build-jit && cmake --build build-jit
//   perf record -k mono build-jit/jit
//   perf inject --jit -i perf.data -o perf.jit.data
//   perf report -i perf.jit.data --sort symbol,srcline
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "wasmscope/agent.h"

enum { PAGE = 4096, ROUNDS = 300000000 };

static char *page;
static uint32_t size;
static wasmscope_line_t lines[8];
static size_t line_count;

#define EMIT(bytes) emit(bytes, sizeof(bytes) - 1, __LINE__)

static void emit(const char *bytes, uint32_t count, uint32_t line) {
  lines[line_count++] = (wasmscope_line_t){size, line, __FILE__};
  memcpy(page + size, bytes, count);
  size += count;
}

static void compile_count_down(void) {
#if defined(__x86_64__)
  EMIT("\x48\xff\xcf\x75\xfb");  // again: dec rdi; jnz again
  EMIT("\xc3");                  // ret
#elif defined(__aarch64__)
  EMIT("\x00\x04\x00\xf1\xe1\xff\xff\x54");  // again: subs x0, x0, #1; b.ne again
  EMIT("\xc0\x03\x5f\xd6");                  // ret
#endif
}

static void check(wasmscope_status_t status) {
  if (!status) return;
  fprintf(stderr, "jit: %s\n", wasmscope_status_message(status));
  wasmscope_status_destroy(status);
  exit(1);
}

int main(void) {
  wasmscope_agent_t *agent;
  wasmscope_agent_options_t options = {.size = sizeof options,
                                       .kinds = WASMSCOPE_AGENT_PERF_MAP | WASMSCOPE_AGENT_JITDUMP};
  check(wasmscope_agent_create(&options, &agent));

  page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return 1;
  compile_count_down();
  if (mprotect(page, PAGE, PROT_READ | PROT_EXEC) != 0) return 1;
  __builtin___clear_cache(page, page + size);

  // After the last change of protection, and before the first call.
  wasmscope_code_t code = {sizeof code, "count_down", page, size, lines, line_count};
  wasmscope_announcement_t announcement;
  check(wasmscope_agent_announce_code(agent, "example", &code, &announcement));
  ((void (*)(uint64_t))page)(ROUNDS);
  wasmscope_agent_unload(agent, announcement);
  munmap(page, PAGE);

  puts(wasmscope_agent_path(agent, WASMSCOPE_AGENT_PERF_MAP));
  puts(wasmscope_agent_path(agent, WASMSCOPE_AGENT_JITDUMP));
  check(wasmscope_agent_destroy(agent));
  return 0;
}
