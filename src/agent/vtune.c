#include "agent/vtune.h"

#include <dlfcn.h>

#if UINTPTR_MAX > UINT32_MAX
#define COLLECTOR_VARIABLE "INTEL_JIT_PROFILER64"
#else
#define COLLECTOR_VARIABLE "INTEL_JIT_PROFILER32"
#endif

enum { EVENT_SHUTDOWN = 2, EVENT_UNLOAD = 14, EVENT_LOAD_V2 = 21, SAMPLING_ON = 1 };

// Methods that share an id are taken for one, and other JITs count up from 1 or from 1000.
enum { FIRST_METHOD_ID = 1 << 30 };

typedef struct range_t {
  uint32_t end;
  uint32_t line;
} range_t;

// iJIT_Method_Load_V2. An unload takes iJIT_Method_Load, which has the same size and first field.
typedef struct method_t {
  uint32_t id;
  const char *name;
  const void *address;
  uint32_t size;
  uint32_t range_count;
  const range_t *ranges;
  const char *class_file;
  const char *source_file;
  const char *module_name;
} method_t;

typedef struct scratch_t {
  ws_writer_t module_name;
  ws_writer_t name;
  WS_VECTOR(range_t) ranges;
} scratch_t;

static unsigned (*notify)(unsigned event, void *data);
static size_t user_count;
static uint32_t next_id = FIRST_METHOD_ID;

// Once it has been initialised the collector stays loaded, since it may have started threads.
static ws_status_t load_collector(void) {
  const char *path = secure_getenv(COLLECTOR_VARIABLE);
  if (!path || !*path) {
    return ws_error("VTune did not start this process: " COLLECTOR_VARIABLE " is not set");
  }
  void *library = dlopen(path, RTLD_LAZY);
  if (!library) return ws_error("cannot load VTune's collector: %s", dlerror());
  unsigned (*initialize)(void) = (unsigned (*)(void))dlsym(library, "Initialize");
  notify = (unsigned (*)(unsigned, void *))dlsym(library, "NotifyEvent");
  if (!initialize || !notify) {
    dlclose(library);
    return ws_error("%s: is not VTune's collector: it lacks Initialize or NotifyEvent", path);
  }
  if (initialize() != SAMPLING_ON) return ws_error("%s: VTune is not collecting", path);
  return WS_OK;
}

ws_status_t ws_vtune_join(void) {
  if (user_count == 0) WS_TRY(load_collector());
  user_count++;
  return WS_OK;
}

void ws_vtune_leave(void) {
  if (--user_count == 0) notify(EVENT_SHUTDOWN, NULL);
}

static ws_status_t add_range(scratch_t *scratch, uint32_t end, uint32_t line) {
  size_t count = scratch->ranges.count;
  if (count > 0 && scratch->ranges.items[count - 1].line == line) scratch->ranges.count--;
  return WS_PUSH(&scratch->ranges, (range_t){end, line});
}

// VTune's entries give where a line ends, and all are in one file.
static ws_status_t find_ranges(scratch_t *scratch, const wasmscope_code_t *code, const char *file) {
  scratch->ranges.count = 0;
  if (!file) return WS_OK;
  uint32_t current = 0;
  for (size_t i = 0; i < code->line_count; i++) {
    const wasmscope_line_t *line = &code->lines[i];
    if (line->offset > 0) WS_TRY(add_range(scratch, line->offset, current));
    bool is_here = line->line && (line->file == file || strcmp(line->file, file) == 0);
    current = is_here ? line->line : 0;
  }
  return add_range(scratch, (uint32_t)code->code_size, current);
}

static ws_status_t make_label(ws_writer_t *label, const char *name, const char **out_text) {
  label->size = 0;
  ws_write_printable(label, name);
  *out_text = ws_writer_text(label);
  return ws_writer_status(label);
}

static ws_status_t send_methods(scratch_t *scratch, const ws_code_batch_t *batch) {
  if (batch->codes.count > UINT32_MAX - next_id) return ws_error("VTune has no method ids left");
  const char *module_name = NULL;
  if (batch->module_name) {
    WS_TRY(make_label(&scratch->module_name, batch->module_name, &module_name));
  }
  for (size_t i = 0; i < batch->codes.count; i++) {
    const wasmscope_code_t *code = &batch->codes.items[i];
    method_t method = {.address = code->address,
                       .size = (uint32_t)code->code_size,
                       .source_file = ws_first_file(code),
                       .module_name = module_name};
    WS_TRY(make_label(&scratch->name, code->name, &method.name));
    WS_TRY(find_ranges(scratch, code, method.source_file));
    method.range_count = (uint32_t)scratch->ranges.count;
    method.ranges = method.range_count ? scratch->ranges.items : NULL;
    method.id = next_id++;
    notify(EVENT_LOAD_V2, &method);  // What a load returns is not defined.
  }
  return WS_OK;
}

// An announcement is a run of ids: the first, and below it their count.
ws_status_t ws_vtune_announce(const ws_code_batch_t *batch,
                              wasmscope_announcement_t *out_announcement) {
  uint32_t first = next_id;
  scratch_t scratch = {0};
  ws_status_t status = send_methods(&scratch, batch);
  ws_writer_release(&scratch.module_name);
  ws_writer_release(&scratch.name);
  WS_RELEASE(&scratch.ranges);
  *out_announcement = (uint64_t)first << 32 | (next_id - first);
  return status;
}

void ws_vtune_unload(wasmscope_announcement_t announcement) {
  for (uint32_t i = 0; i < (uint32_t)announcement; i++) {
    notify(EVENT_UNLOAD, &(method_t){.id = (uint32_t)(announcement >> 32) + i});
  }
}
