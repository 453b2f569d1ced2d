// synthesize [--no-sources] MODULE SAMPLES OUT
// Writes a recording of a run that never happened, the same every time. Its stacks follow the
// module's direct calls, its frames are at real instructions, and a few places are hot.
#include <stdio.h>

#include "resolve/recorder.h"
#include "support/binary_file.h"
#include "wasm/instruction.h"

enum {
  RATE = 1000,
  NANOSECONDS_PER_SAMPLE = 1000000,
  PATH_COUNT = 4000,
  DEPTH_LIMIT = 40,
  PLACES_PER_PATH = 48,
  ROOT_CANDIDATES = 200,
};

typedef struct call_t {
  uint32_t offset;
  uint32_t callee;
} call_t;

typedef struct function_t {
  WS_VECTOR(uint32_t) offsets;
  WS_VECTOR(call_t) calls;
  bool is_recorded;
  uint32_t id;
} function_t;

// The callers of a function that samples land in.
typedef struct path_t {
  call_t calls[DEPTH_LIMIT];
  uint32_t frames[DEPTH_LIMIT + 1];  // The first `depth` are filled on first use.
  uint32_t depth;
  bool has_frames;
  size_t hot_spot;
} path_t;

static ws_binary_t *binary;
static ws_recorder_t *recorder;
static uint32_t module_id;
static uint32_t root;
static function_t *functions;
static path_t paths[PATH_COUNT];
static ws_key_set_t frame_keys;

static void check(ws_status_t status) {
  if (!status) return;
  (void)fprintf(stderr, "synthesize: %s\n", wasmscope_status_message(status));
  wasmscope_status_destroy(status);
  exit(1);
}

static size_t random_below(size_t limit) {
  static uint64_t state = 1;
  state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  return (size_t)((state >> 32) * limit >> 32);
}

// Low numbers are much more likely.
static size_t skewed_below(size_t limit) {
  for (int round = 0; round < 3; round++) limit = random_below(limit) + 1;
  return limit - 1;
}

// An import has neither offsets nor calls.
static function_t *decoded(uint32_t index) {
  function_t *function = &functions[index];
  const ws_module_t *module = &binary->module;
  const ws_body_t *body = ws_module_body(module, index);
  if (!body || function->offsets.count) return function;
  ws_bytes_t code = {module->bytes.data + body->offset, body->size};
  ws_reader_t reader = ws_reader_of(code, body->offset, binary->path);
  ws_read_locals(&reader);
  for (ws_instruction_t instruction; ws_read_instruction(&reader, &instruction);) {
    check(WS_PUSH(&function->offsets, instruction.offset));
    if (instruction.opcode == WS_OP_CALL &&
        instruction.index < module->imported_function_count + module->bodies.count) {
      check(WS_PUSH(&function->calls, (call_t){instruction.offset, instruction.index}));
    }
  }
  check(ws_reader_status(&reader));
  return function;
}

// Real entry points reach most of a program through tables, so a function with many calls serves.
static uint32_t choose_root(void) {
  uint32_t first = binary->module.imported_function_count;
  uint32_t best = first;
  for (int i = 0; i < ROOT_CANDIDATES; i++) {
    uint32_t index = first + (uint32_t)random_below(binary->module.bodies.count);
    if (decoded(index)->calls.count > decoded(best)->calls.count) best = index;
  }
  return best;
}

static uint32_t function_at(const path_t *path, uint32_t depth) {
  return depth ? path->calls[depth - 1].callee : root;
}

// Each path branches off an earlier one.
static void make_paths(void) {
  for (size_t i = 1; i < PATH_COUNT; i++) {
    path_t *path = &paths[i];
    *path = paths[random_below(i)];
    path->depth -= (uint32_t)skewed_below(path->depth + 1);
    for (size_t steps = 1 + random_below(6); steps > 0 && path->depth < DEPTH_LIMIT; steps--) {
      const function_t *function = decoded(function_at(path, path->depth));
      if (function->calls.count == 0) break;
      path->calls[path->depth++] = function->calls.items[random_below(function->calls.count)];
    }
    path->hot_spot = random_below(UINT32_MAX);
  }
}

static uint32_t record_function(uint32_t index) {
  function_t *function = &functions[index];
  if (function->is_recorded) return function->id;
  function->is_recorded = true;
  const ws_import_t *import = ws_module_function_import(&binary->module, index);
  if (import) {
    char name[256];
    (void)snprintf(name, sizeof name, "%.*s", WS_BYTES_ARGUMENTS(import->name));
    check(ws_recorder_add_named_function(recorder, WS_FUNCTION_HOST, name, &function->id));
  } else {
    check(ws_recorder_add_function(recorder, module_id, index, NULL, &function->id));
  }
  return function->id;
}

static uint32_t record_frame(uint32_t index, uint32_t offset) {
  const uint32_t key[] = {index, offset};
  size_t known = frame_keys.count;
  uint32_t id;
  check(ws_key_set_add(&frame_keys, key, sizeof key, &id));
  if (id < known) return id;
  check(ws_recorder_add_frame(recorder, record_function(index), offset, WS_NONE, &id));
  return id;
}

static void record_sample(uint64_t number) {
  path_t *path = &paths[skewed_below(PATH_COUNT)];
  for (uint32_t i = 0; !path->has_frames && i < path->depth; i++) {
    path->frames[i] = record_frame(function_at(path, i), path->calls[i].offset);
  }
  path->has_frames = true;
  uint32_t leaf = function_at(path, path->depth);
  const function_t *function = decoded(leaf);
  size_t place = path->hot_spot + 3 * skewed_below(PLACES_PER_PATH);
  size_t places = function->offsets.count;
  path->frames[path->depth] =
      record_frame(leaf, places ? function->offsets.items[place % places] : WS_NONE);
  bool waits = places == 0 && random_below(2);
  ws_sample_t sample = {(number + 1) * NANOSECONDS_PER_SAMPLE,
                        !waits,
                        waits,
                        path->frames,
                        path->depth + 1,
                        WS_ANY_THREAD};
  check(ws_recorder_add_sample(recorder, &sample));
}

int main(int argc, char **argv) {
  bool without_sources = argc > 1 && strcmp(argv[1], "--no-sources") == 0;
  argv += without_sources;
  if (argc - without_sources != 4)
    check(ws_error("usage: synthesize [--no-sources] MODULE SAMPLES OUT"));
  uint64_t sample_count = strtoull(argv[2], NULL, 10);
  check(load_binary(argv[1], (ws_notices_t){0}, &binary));
  if (binary->module.bodies.count == 0) check(ws_error("%s defines no function", argv[1]));
  size_t function_count = binary->module.imported_function_count + binary->module.bodies.count;
  functions = calloc(function_count, sizeof *functions);
  if (!functions) check(ws_out_of_memory());
  root = choose_root();
  make_paths();

  ws_recorder_options_t options = {
      .path = argv[3], .command = binary->name, .rate = RATE, .without_sources = without_sources};
  check(ws_recorder_create(&options, &recorder));
  ws_recorder_publish(recorder);
  check(ws_recorder_add_module(recorder, binary, binary, &module_id));
  for (uint64_t i = 0; i < sample_count; i++) record_sample(i);
  uint64_t time = sample_count * NANOSECONDS_PER_SAMPLE;
  ws_run_t run = {.ending = "exit status 0", .wall_time = time, .cpu_time = time};
  check(ws_recorder_finish(recorder, &run));

  ws_recorder_destroy(recorder);
  for (size_t i = 0; i < function_count; i++) {
    WS_RELEASE(&functions[i].offsets);
    WS_RELEASE(&functions[i].calls);
  }
  free(functions);
  ws_key_set_release(&frame_keys);
  ws_binary_destroy(binary);
  return 0;
}
