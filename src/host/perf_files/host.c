#include "host/perf_files/host.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "host/perf_files/engines.h"
#include "host/perf_files/entries.h"
#include "symbols/demangle.h"

// Files are stamped by a coarse clock.
enum { STAMP_TOLERANCE = 50 * 1000 * 1000 };

// Its id is that of its key.
typedef struct function_t {
  ws_listed_kind_t kind;
  const char *raw_name;
  uint32_t namesake_number;  // From 1, among the wasm functions of that name.
  uint32_t frame;            // WS_NONE until it is needed.
} function_t;

typedef struct function_key_t {
  const char *raw_name;
  uint64_t identity;
} function_key_t;

typedef struct files_host_t {
  ws_host_t host;
  ws_host_options_t options;
  bool owns_files[WS_PERF_ENGINE_COUNT];
  bool ran_wasm[WS_PERF_ENGINE_COUNT];
  bool ran_unlisted[WS_PERF_ENGINE_COUNT];
  bool has_malformed_file;
  ws_strings_t names;
  ws_key_set_t function_keys;
  WS_VECTOR(function_t) functions;
  ws_key_set_t wasm_names;
  WS_VECTOR(uint32_t) namesake_counts;  // By the ids of `wasm_names`.
  ws_writer_t text;
} files_host_t;

// A process of one of the engines.
typedef struct listing_t {
  size_t engine;
  ws_entry_reader_t reader;
  uint64_t read_time;
  uint32_t entry_count;
  bool has_generated_code;
} listing_t;

// Files.

// One of an earlier process with the same id, or of another user, is not taken.
static void open_file(const files_host_t *host, const ws_process_t *process, listing_t *listing,
                      const char *path) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (descriptor < 0) return;
  uint64_t age = ws_clock_now(CLOCK_MONOTONIC) - process->start_time + STAMP_TOLERANCE;
  struct stat facts;
  if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_uid != geteuid() ||
      (uint64_t)facts.st_mtim.tv_sec * WS_NANOSECONDS_PER_SECOND + (uint64_t)facts.st_mtim.tv_nsec <
          ws_clock_now(CLOCK_REALTIME) - age) {
    close(descriptor);
    return;
  }
  listing->reader.descriptor = descriptor;
  // At once, so that no ending leaves it behind.
  if (host->owns_files[listing->engine]) unlink(path);
}

static void find_perf_map(const files_host_t *host, const ws_process_t *process,
                          listing_t *listing) {
  char path[64];
  snprintf(path, sizeof path, WS_PERF_FOLDER "/perf-%d.map", process->id);
  open_file(host, process, listing, path);
}

// The process also maps the file, but ptrace may see that late or never.
static void find_jitdump(const files_host_t *host, const ws_process_t *process,
                         listing_t *listing) {
  const char *folder = getenv(WS_JITDUMP_FOLDER_VARIABLE);
  char pattern[PATH_MAX];
  snprintf(pattern, sizeof pattern, "%s/jit-*-%d.dump", folder ? folder : WS_PERF_FOLDER,
           process->id);
  glob_t found = {0};
  glob(pattern, GLOB_NOSORT, NULL, &found);
  for (size_t i = 0; i < found.gl_pathc && listing->reader.descriptor < 0; i++) {
    open_file(host, process, listing, found.gl_pathv[i]);
  }
  globfree(&found);
}

static void find_file(const files_host_t *host, const ws_process_t *process, listing_t *listing) {
  if (listing->reader.descriptor >= 0) return;
  (listing->reader.is_jitdump ? find_jitdump : find_perf_map)(host, process, listing);
}

// Functions.

static ws_status_t count_namesake(files_host_t *host, function_t *function) {
  uint32_t id = 0;
  WS_TRY(ws_key_set_add(&host->wasm_names, (const void *)&function->raw_name,
                        sizeof function->raw_name, &id));
  WS_TRY(WS_RESIZE(&host->namesake_counts, host->wasm_names.count));
  function->namesake_number = ++host->namesake_counts.items[id];
  return WS_OK;
}

// Where an engine gives nothing else to tell wasm functions apart, their order does.
static ws_status_t add_function(files_host_t *host, ws_listed_name_t listed, uint32_t position,
                                uint32_t *out_id) {
  function_key_t key = {.identity = listed.kind};
  if (listed.kind == WS_LISTED_WASM) {
    key.identity = listed.identity.size ? ws_hash(listed.identity.data, listed.identity.size)
                                        : ws_hash(&position, sizeof position);
  }
  if (listed.name.size == 0) {
    host->text.size = 0;
    ws_write_format(&host->text, "unnamed function %u", position);
    listed.name = ws_writer_bytes(&host->text);
  }
  WS_TRY(ws_strings_intern(&host->names, listed.name, &key.raw_name));
  WS_TRY(ws_key_set_add(&host->function_keys, &key, sizeof key, out_id));
  if (*out_id < host->functions.count) return WS_OK;
  function_t function = {listed.kind, key.raw_name, 1, WS_NONE};
  if (listed.kind == WS_LISTED_WASM) WS_TRY(count_namesake(host, &function));
  return WS_PUSH(&host->functions, function);
}

static ws_status_t read_entries(files_host_t *host, ws_process_t *process, listing_t *listing) {
  listing->read_time = ws_clock_now(CLOCK_MONOTONIC);
  if (!listing->reader.is_jitdump || host->owns_files[listing->engine]) {
    find_file(host, process, listing);
  }
  if (listing->reader.descriptor < 0) return WS_OK;
  if (ws_perf_engines[listing->engine].lists_late) process->code.late_host = &host->host;
  for (ws_code_entry_t entry; ws_read_code_entry(&listing->reader, &entry);) {
    ws_listed_name_t listed = ws_perf_engines[listing->engine].parse(entry.name);
    uint32_t id = 0;
    WS_TRY(add_function(host, listed, ++listing->entry_count, &id));
    host->ran_wasm[listing->engine] |= listed.kind == WS_LISTED_WASM;
    WS_TRY(ws_code_map_add(&process->code, &(ws_region_t){.start = entry.start,
                                                          .size = entry.size,
                                                          .host = &host->host,
                                                          .is_wasm = listed.kind == WS_LISTED_WASM,
                                                          .is_stub = listed.kind == WS_LISTED_STUB,
                                                          .frameless_size = 1,
                                                          .id = id}));
  }
  host->has_malformed_file |= listing->reader.is_malformed;
  return WS_OK;
}

static ws_status_t add_frame(files_host_t *host, function_t *function, ws_stack_t *stack) {
  static const ws_function_kind_t kinds[] = {[WS_LISTED_WASM] = WS_FUNCTION_FOREIGN,
                                             [WS_LISTED_SCRIPT] = WS_FUNCTION_HOST,
                                             [WS_LISTED_STUB] = WS_FUNCTION_ENGINE};
  const char *name = function->raw_name;
  if (function->kind == WS_LISTED_WASM) WS_TRY(ws_demangle(&host->names, name, &name));
  host->text.size = 0;
  ws_write_format(&host->text, "%s", name);
  if (function->namesake_number > 1)
    ws_write_format(&host->text, " (%u)", function->namesake_number);
  name = ws_writer_text(&host->text);
  WS_TRY(ws_writer_status(&host->text));
  return ws_stack_named_frame(stack, kinds[function->kind], name, &function->frame);
}

// The host's calls.

static ws_status_t push_frames(ws_host_t *base, const ws_trace_t *trace, size_t step,
                               ws_stack_t *stack) {
  files_host_t *host = (files_host_t *)base;
  function_t *function = &host->functions.items[trace->steps.items[step].region->id];
  if (function->kind == WS_LISTED_STUB && step > 0) return WS_OK;
  if (function->frame == WS_NONE) WS_TRY(add_frame(host, function, stack));
  return ws_stack_push(stack, function->frame);
}

static ws_status_t recognize(ws_host_t *host, ws_process_t *process, const char *file_name) {
  for (size_t i = 0; i < WS_PERF_ENGINE_COUNT; i++) {
    size_t size = strlen(ws_perf_engines[i].program);
    if (strncmp(file_name, ws_perf_engines[i].program, size) != 0) continue;
    if (file_name[size] && !strchr("-.", file_name[size])) continue;
    listing_t *listing = process->host_data[host->slot] = calloc(1, sizeof *listing);
    if (!listing) return ws_out_of_memory();
    listing->engine = i;
    listing->reader =
        (ws_entry_reader_t){.descriptor = -1, .is_jitdump = ws_perf_engines[i].writes_jitdump};
  }
  return WS_OK;
}

static ws_status_t see_mapping(ws_host_t *host, ws_process_t *process,
                               const ws_mapping_t *mapping) {
  const char *slash = strrchr(mapping->path, '/');
  listing_t *listing = process->host_data[host->slot];
  // Mappings that are read late may be those of the next program, whose file must be left to it.
  bool is_own = !process->is_fork && (process->is_told_of_mappings || process->mappings.count == 1);
  if (!listing) return slash && is_own ? recognize(host, process, slash + 1) : WS_OK;
  listing->has_generated_code |= mapping->inode == 0 && strncmp(mapping->path, "[v", 2) != 0;
  if (slash && strncmp(slash, "/jit-", 5) == 0 && listing->reader.is_jitdump &&
      listing->reader.descriptor < 0) {
    open_file((files_host_t *)host, process, listing, mapping->path);
  }
  return WS_OK;
}

static ws_status_t see_tick(ws_host_t *host, ws_process_t *process, const ws_tick_t *tick) {
  listing_t *listing = process->host_data[host->slot];
  if (!listing || tick->time < listing->read_time) return WS_OK;
  return read_entries((files_host_t *)host, process, listing);
}

static void end_process(ws_host_t *base, ws_process_t *process) {
  files_host_t *host = (files_host_t *)base;
  listing_t *listing = process->host_data[base->slot];
  if (!listing) return;
  find_file(host, process, listing);
  if (listing->reader.descriptor < 0 && listing->has_generated_code) {
    host->ran_unlisted[listing->engine] = true;
  }
  ws_entry_reader_close(&listing->reader);
  free(listing);
}

static ws_status_t finish(ws_host_t *base) {
  files_host_t *host = (files_host_t *)base;
  for (size_t i = 0; i < WS_PERF_ENGINE_COUNT; i++) {
    const ws_perf_engine_t *engine = &ws_perf_engines[i];
    if (host->ran_unlisted[i]) ws_notice(host->options.notices, "%s", engine->if_unlisted);
    if (host->ran_wasm[i]) WS_TRY(ws_recorder_add_note(host->options.recorder, engine->note));
  }
  if (!host->has_malformed_file) return WS_OK;
  return ws_recorder_add_note(host->options.recorder,
                              "An engine's list of its code is damaged, so some code has no name.");
}

static void destroy(ws_host_t *base) {
  files_host_t *host = (files_host_t *)base;
  ws_strings_release(&host->names);
  ws_key_set_release(&host->function_keys);
  WS_RELEASE(&host->functions);
  ws_key_set_release(&host->wasm_names);
  WS_RELEASE(&host->namesake_counts);
  ws_writer_release(&host->text);
  free(host);
}

ws_status_t ws_perf_files_host_create(const ws_host_options_t *options, ws_host_t **out_host) {
  files_host_t *host = calloc(1, sizeof *host);
  if (!host) return ws_out_of_memory();
  host->host = (ws_host_t){.see_mapping = see_mapping,
                           .see_tick = see_tick,
                           .push_frames = push_frames,
                           .end_process = end_process,
                           .finish = finish,
                           .destroy = destroy};
  host->options = *options;
  for (size_t i = 0; i < WS_PERF_ENGINE_COUNT; i++) {
    host->owns_files[i] = ws_perf_engines[i].enable(options->argv);
  }
  *out_host = &host->host;
  return WS_OK;
}
