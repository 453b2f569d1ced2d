// announce KINDS SCENARIO [COUNT]
// Uses the agent library as a runtime would, through its public header alone. KINDS is a number.
// Prints "KEY VALUE" lines. Byte N of the code is N modulo 251.
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "wasmscope/agent.h"

#define GIB ((size_t)1 << 30)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum { THREADS = 8, ROUNDS = 200, FILLED = 1 << 16, LONG_NAME = 10000 };

static wasmscope_agent_options_t options = {.size = sizeof options};
static wasmscope_agent_t *agent;
static uint8_t *base;
static size_t count;

static void report(wasmscope_status_t status) {
  if (status) printf("error %s\n", wasmscope_status_message(status));
  wasmscope_status_destroy(status);
}

static wasmscope_code_t piece(const char *name, size_t offset, size_t size) {
  return (wasmscope_code_t){
      .size = sizeof(wasmscope_code_t), .name = name, .address = base + offset, .code_size = size};
}

static void announce(const char *module, wasmscope_code_t code) {
  report(wasmscope_agent_announce_code(agent, module, &code, NULL));
}

static wasmscope_announcement_t announce_all(const char *name, const wasmscope_code_t *codes,
                                             size_t code_count, const void *end) {
  wasmscope_code_module_t module = {sizeof module, name, codes, code_count, end};
  wasmscope_announcement_t announcement;
  report(wasmscope_agent_announce_module(agent, &module, &announcement));
  return announcement;
}

static void print_paths(wasmscope_agent_t *of) {
  const char *map = wasmscope_agent_path(of, WASMSCOPE_AGENT_PERF_MAP);
  const char *dump = wasmscope_agent_path(of, WASMSCOPE_AGENT_JITDUMP);
  if (map) printf("map %s\n", map);
  if (dump) printf("dump %s\n", dump);
  fflush(stdout);
}

static void one(void) {
  announce("m", piece("one", 0, 16));
}

static void names(void) {
  static char long_name[LONG_NAME + 1];
  memset(long_name, 'x', LONG_NAME);
  announce("line\nbreak", piece("a\r\nb\tc\x1b[0m", 0, 16));
  announce("m", piece("\xff \xc3 \xc0\x80 \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82", 16, 16));
  announce("m", piece("gr\xc3\xb6\xc3\x9f\x65 \xf0\x9f\xa6\x80 \xc2\x85\xe2\x80\xa8 %s%n", 32, 16));
  announce(long_name, piece(long_name, 48, 16));
  announce(NULL, piece("f", 64, 16));
}

static void sizes(void) {
  wasmscope_code_t codes[] = {piece("last", 8 * GIB + 32, 0), piece("second", 48, 8),
                              piece("far", 4 * GIB + 16, 5),  piece("first", 0, 0),
                              piece("alias", 0, 0),           piece("farther", 8 * GIB, 0)};
  announce_all(NULL, codes, COUNT_OF(codes), base + 8 * GIB + 39);
  announce_all("", codes + 1, 1, NULL);
}

// tests/agents/stub_client.c makes the same calls through Intel's library.
static void methods(void) {
  wasmscope_line_t lines[] = {{2, 10, "a.c"}, {4, 20, "a.c"}, {6, 20, "a.c"},
                              {9, 7, "b.h"},  {11, 0, NULL},  {12, 30, "a.c"}};
  wasmscope_code_t codes[] = {piece("lined", 0, 16), piece("bare", 16, 8)};
  codes[0].lines = lines;
  codes[0].line_count = COUNT_OF(lines);
  wasmscope_announcement_t announcement = announce_all("app", codes, COUNT_OF(codes), NULL);
  announce(NULL, piece("stub", 32, 4));
  wasmscope_agent_unload(agent, announcement);
}

// Odd threads share the agent, and even ones have their own, as another JIT would.
static void *announce_from_thread(void *argument) {
  size_t thread = *(const size_t *)argument;
  wasmscope_agent_t *own = NULL;
  if (thread % 2 == 0) report(wasmscope_agent_create(&options, &own));
  for (size_t round = 0; round < ROUNDS; round++) {
    size_t number = thread * ROUNDS + round;
    char name[1024];
    snprintf(name, sizeof name, "f%0*zu", (int)(number % 900), number);
    wasmscope_line_t line = {0, (uint32_t)number + 1, "t.c"};
    wasmscope_code_t code = {sizeof code, name, base + number * 16, 16, &line, 1};
    wasmscope_code_module_t module = {sizeof module, NULL, &code, 1, NULL};
    wasmscope_announcement_t announcement;
    report(wasmscope_agent_announce_module(own ? own : agent, &module, &announcement));
    wasmscope_agent_unload(own ? own : agent, announcement);
  }
  if (own) print_paths(own);
  report(wasmscope_agent_destroy(own));
  return NULL;
}

static void threads(void) {
  pthread_t handles[THREADS];
  size_t numbers[THREADS];
  for (size_t i = 0; i < THREADS; i++) {
    numbers[i] = i;
    if (pthread_create(&handles[i], NULL, announce_from_thread, &numbers[i]) != 0) abort();
  }
  for (size_t i = 0; i < THREADS; i++) pthread_join(handles[i], NULL);
}

// The first child announces nothing.
static void forks(void) {
  announce("m", piece("before", 0, 16));
  for (int child = 0; child < 2; child++) {
    fflush(stdout);
    if (fork() == 0) {
      if (chdir("/") != 0) abort();
      if (child) announce("m", piece("child", 16, 16));
      print_paths(agent);
      report(wasmscope_agent_destroy(agent));
      exit(0);
    }
    wait(NULL);
  }
  announce("m", piece("after", 32, 16));
}

// Files may grow to COUNT bytes, until the last piece.
static void full(void) {
  struct rlimit limit;
  getrlimit(RLIMIT_FSIZE, &limit);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){count, limit.rlim_max});
  for (size_t i = 0; i < 20; i++) announce("m", piece("while_full", i * 16, 16));
  setrlimit(RLIMIT_FSIZE, &limit);
  announce("m", piece("afterwards", 1024, 16));
}

static void announce_lines(wasmscope_line_t first, wasmscope_line_t second) {
  wasmscope_line_t lines[] = {first, second};
  announce("m", (wasmscope_code_t){sizeof(wasmscope_code_t), "f", base, 16, lines, 2});
}

static void wrong(void) {
  announce("m", (wasmscope_code_t){.name = "f", .address = base, .code_size = 1});
  announce("m", piece("", 0, 16));
  announce("m", piece("f", 0, 2 * GIB));
  wasmscope_code_t codes[] = {piece("good", 0, 16), piece("endless", 16, 0)};
  announce_all("m", codes, 2, NULL);
  announce_lines((wasmscope_line_t){4, 1, "a.c"}, (wasmscope_line_t){4, 2, "a.c"});
  announce_lines((wasmscope_line_t){0, 1, "a.c"}, (wasmscope_line_t){16, 2, "a.c"});
  announce_lines((wasmscope_line_t){0, 1, "a.c"}, (wasmscope_line_t){4, 2, NULL});

  struct {
    wasmscope_code_t code;
    uint64_t added;
  } later[] = {{piece("later0", 0, 16), 0}, {piece("later1", 16, 16), 1}};
  later[0].code.size = later[1].code.size = sizeof later[0];
  announce_all("m", &later[0].code, 2, NULL);
  later[1].added = 0;
  announce_all("m", &later[0].code, 2, NULL);
}

// COUNT pieces without sizes, out of order.
static void many(void) {
  enum { NAME_SIZE = 32, PRIME = 7919 };
  wasmscope_code_t *codes = calloc(count, sizeof *codes);
  char *texts = calloc(count, NAME_SIZE);
  if (!codes || !texts) abort();
  for (size_t i = 0; i < count; i++) {
    snprintf(texts + i * NAME_SIZE, NAME_SIZE, "function_%07zu", i);
    codes[i] = piece(texts + i * NAME_SIZE, i * PRIME % count * 32, 0);
  }
  clock_t start = clock();
  announce_all("m", codes, count, base + count * 32);
  printf("seconds %f\n", (double)(clock() - start) / CLOCKS_PER_SEC);
  free(codes);
  free(texts);
}

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } scenarios[] = {{"one", one},         {"names", names},     {"sizes", sizes},
                   {"methods", methods}, {"threads", threads}, {"forks", forks},
                   {"full", full},       {"wrong", wrong},     {"many", many}};
  if (argc < 3) return 2;
  options.kinds = strtoul(argv[1], NULL, 10);
  count = argc > 3 ? strtoul(argv[3], NULL, 10) : 0;
  base = mmap(NULL, 9 * GIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (base == MAP_FAILED || mprotect(base, FILLED, PROT_READ | PROT_WRITE) != 0) return 1;
  for (size_t i = 0; i < FILLED; i++) base[i] = (uint8_t)(i % 251);
  printf("pid %d\nbase %" PRIuPTR "\n", (int)getpid(), (uintptr_t)base);

  report(wasmscope_agent_create(&options, &agent));
  if (!agent) return 0;
  print_paths(agent);
  for (size_t i = 0; i < COUNT_OF(scenarios); i++) {
    if (strcmp(argv[2], scenarios[i].name) == 0) scenarios[i].run();
  }
  report(wasmscope_agent_destroy(agent));
  return 0;
}
