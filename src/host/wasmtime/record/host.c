#include "host/wasmtime/record/host.h"

#include "base/os/clock.h"
#include "host/wasmtime/code/exits.h"
#include "host/wasmtime/code/mapped_image.h"
#include "host/wasmtime/record/compiled.h"
#include "sample/native.h"

enum {
  // Leads fade, so modules are looked for at once. But a process that compiles very many of them
  // would hold all else up, so later ones wait until they are sampled.
  PROMPT_SEARCH_LIMIT = 8,
  // How often to take leads from a process that is compiling.
  COMPILATION_LIMIT = 8,
  CHECKED_SIZE = 2048,
};

#define COMPILATION_GAP (WS_NANOSECONDS_PER_SECOND / 2)

typedef struct mapped_t {
  ws_compiled_t *compiled;
  uint64_t address;
  // Without word of new mappings: when it was known to be there, from and until.
  uint64_t first_time;
  uint64_t last_time;
  bool is_gone;
} mapped_t;

typedef struct process_t {
  WS_VECTOR(mapped_t) images;
  bool has_gone_images;
  bool reuses_addresses;
  unsigned search_count;
  unsigned compilation_count;
  uint64_t compiling_time;  // Of the last tick in the compiler.
  ws_earlier_leads_t earlier;
} process_t;

typedef struct capture_t {
  ws_mapped_image_t image;
  uint64_t time;
  size_t words_size;
  uint8_t bytes[];  // The image, then the words of ws_write_command_words.
} capture_t;

typedef struct host_t {
  ws_host_t host;
  ws_compiled_set_t compiled;
} host_t;

static ws_compiled_set_t *compiled_of(ws_host_t *host) {
  return &((host_t *)host)->compiled;
}

static ws_status_t start_process(ws_host_t *host, ws_process_t *process) {
  process->host_data[host->slot] = calloc(1, sizeof(process_t));
  return process->host_data[host->slot] ? WS_OK : ws_out_of_memory();
}

static uint64_t text_address_of(const mapped_t *mapped) {
  const ws_compiled_t *compiled = mapped->compiled;
  return mapped->address + (uint64_t)(compiled->frames.image.text.data - compiled->bytes.data);
}

static void forget_gone_images(ws_host_t *host, ws_process_t *process) {
  process_t *own = process->host_data[host->slot];
  size_t kept = 0;
  for (size_t i = 0; i < own->images.count; i++) {
    mapped_t mapped = own->images.items[i];
    if (!mapped.is_gone) {
      own->images.items[kept++] = mapped;
      continue;
    }
    const ws_region_t *region = ws_code_map_find(&process->code, text_address_of(&mapped));
    if (region && region->data == mapped.compiled) {
      ws_code_map_remove(&process->code, region->start, region->size);
    }
    own->reuses_addresses = true;
    ws_compiled_remove(compiled_of(host), mapped.compiled);
  }
  own->images.count = kept;
  own->has_gone_images = false;
}

static void forget_range(ws_host_t *host, ws_process_t *process, uint64_t start, uint64_t size) {
  process_t *own = process->host_data[host->slot];
  for (size_t i = 0; i < own->images.count; i++) {
    mapped_t *mapped = &own->images.items[i];
    mapped->is_gone |=
        mapped->address < start + size && start < mapped->address + mapped->compiled->bytes.size;
  }
  forget_gone_images(host, process);
}

static void *capture_mapping(pid_t thread, const ws_mapping_t *mapping) {
  ws_process_t process = {.id = thread};
  uint64_t time = ws_clock_now(CLOCK_MONOTONIC);
  ws_mapped_image_t image = ws_find_mapped_image(&process, mapping->start);
  if (image.size == 0) return NULL;
  ws_writer_t words = {0};
  ws_write_command_words(thread, &words);
  capture_t *capture = malloc(sizeof *capture + image.size + words.size);
  if (capture &&
      ws_process_read(&process, image.address, capture->bytes, image.size) == image.size) {
    *capture = (capture_t){image, time, words.size};
    if (words.size) memcpy(capture->bytes + image.size, words.data, words.size);
  } else {
    free(capture);
    capture = NULL;
  }
  ws_writer_release(&words);
  return capture;
}

static ws_status_t see_capture(ws_host_t *host, ws_process_t *process, const ws_mapping_t *mapping,
                               const void *block) {
  const capture_t *capture = block;
  ws_mapped_image_t found = capture->image;
  process_t *own = process->host_data[host->slot];
  own->earlier.words.size = 0;
  ws_write_bytes(&own->earlier.words,
                 (ws_bytes_t){capture->bytes + found.size, capture->words_size});
  forget_range(host, process, found.address, found.size);
  WS_TRY(WS_RESERVE(&own->images, own->images.count + 1));
  mapped_t mapped = {.address = found.address, .last_time = capture->time};
  WS_TRY(ws_compiled_add(compiled_of(host), (ws_bytes_t){capture->bytes, found.size},
                         &mapped.compiled));
  if (!mapped.compiled) return WS_OK;
  ws_image_frames_t *frames = &mapped.compiled->frames;
  if (frames->image.text.size == 0 || frames->image.text.size > mapping->size ||
      text_address_of(&mapped) != mapping->start) {
    ws_compiled_remove(compiled_of(host), mapped.compiled);
    return WS_OK;
  }
  mapped.compiled->is_precompiled |= mapping->path[0] == '/';
  if (own->reuses_addresses) mapped.first_time = mapped.last_time;
  own->images.items[own->images.count++] = mapped;
  ws_region_t region = ws_image_region(frames, host, mapping->start);
  WS_TRY(ws_code_map_add(&process->code, &region));
  own->compiling_time = 0;
  // Each host function has an image too, with nothing but trampolines.
  if (mapped.compiled->is_searched || frames->image.address_map.entry_count == 0) return WS_OK;
  if (own->search_count++ >= PROMPT_SEARCH_LIMIT) return WS_OK;
  return ws_compiled_search(compiled_of(host), mapped.compiled, process, &own->earlier);
}

static ws_status_t see_mapping(ws_host_t *host, ws_process_t *process,
                               const ws_mapping_t *mapping) {
  forget_range(host, process, mapping->start, mapping->size);
  capture_t *capture = capture_mapping(ws_readable_thread(process), mapping);
  ws_status_t status = capture ? see_capture(host, process, mapping, capture) : WS_OK;
  free(capture);
  return status;
}

static ws_status_t is_in_compiler(const ws_process_t *process, uint64_t address, bool *out_is) {
  const ws_mapping_t *mapping = ws_process_mapping_at(process, address);
  ws_native_place_t place = {0};
  const char *name = "";
  if (mapping) WS_TRY(ws_native_place(process->files, process->id, mapping, address, &place));
  if (place.file) WS_TRY(ws_native_name(process->files, place, &name));
  *out_is = strstr(name, "cranelift_codegen") || strstr(name, "regalloc2") ||
            strstr(name, "winch_codegen");
  return WS_OK;
}

// While a process compiles, the module is surely in its memory, wherever it came from.
static ws_status_t see_tick(ws_host_t *host, ws_process_t *process, const ws_tick_t *tick) {
  process_t *own = process->host_data[host->slot];
  // Forgetting the mapping makes the tracker look at what is there now.
  for (size_t i = 0; own->has_gone_images && i < own->images.count; i++) {
    const mapped_t *mapped = &own->images.items[i];
    if (mapped->is_gone) ws_process_remove_mapping(process, text_address_of(mapped));
  }
  if (own->has_gone_images) forget_gone_images(host, process);
  if (own->compilation_count >= COMPILATION_LIMIT) return WS_OK;
  bool is_compiling = false;
  WS_TRY(is_in_compiler(process, tick->registers.pc, &is_compiling));
  if (!is_compiling) return WS_OK;
  bool has_begun = tick->time - own->compiling_time > COMPILATION_GAP;
  own->compiling_time = tick->time;
  if (!has_begun) return WS_OK;
  own->compilation_count++;
  ws_leads_release(&own->earlier.leads);
  WS_TRY(ws_leads_add_process(&own->earlier.leads, process, (ws_bytes_t){0}));
  return ws_leads_add_memory(&own->earlier.leads, process);
}

typedef enum comparison_t { UNREADABLE, SAME, DIFFERENT } comparison_t;

static comparison_t compare(const ws_process_t *process, const mapped_t *mapped, uint64_t offset) {
  ws_bytes_t copy = ws_writer_bytes(&mapped->compiled->bytes);
  uint8_t now[CHECKED_SIZE];
  size_t size = copy.size - offset < sizeof now ? copy.size - offset : sizeof now;
  if (ws_process_read(process, mapped->address + offset, now, size) < size) return UNREADABLE;
  return memcmp(now, copy.data + offset, size) == 0 ? SAME : DIFFERENT;
}

// Without word of new mappings, another image may have taken this one's place. The end of an image
// holds the names of its functions and the sizes of its sections. If nothing can be read, the
// process has ended or has freed the image since the tick.
static bool was_there(process_t *own, const ws_trace_t *trace, const ws_trace_step_t *step) {
  mapped_t *mapped = own->images.items;
  while (text_address_of(mapped) != step->region->start) mapped++;
  if (trace->tick->time <= mapped->last_time) return trace->tick->time >= mapped->first_time;
  uint64_t now = ws_clock_now(CLOCK_MONOTONIC);
  size_t size = mapped->compiled->bytes.size;
  comparison_t code = compare(trace->process, mapped, step->address - mapped->address);
  comparison_t end = compare(trace->process, mapped, size > CHECKED_SIZE ? size - CHECKED_SIZE : 0);
  if (code == SAME && end == SAME) mapped->last_time = now;
  mapped->is_gone |= code == DIFFERENT || end == DIFFERENT;
  own->has_gone_images |= mapped->is_gone;
  return !mapped->is_gone;
}

static ws_status_t push_frames(ws_host_t *host, const ws_trace_t *trace, size_t index,
                               ws_stack_t *stack) {
  process_t *own = trace->process->host_data[host->slot];
  const ws_trace_step_t *step = &trace->steps.items[index];
  if (!trace->process->is_told_of_mappings && !was_there(own, trace, step)) {
    return ws_stack_start_again(stack);
  }
  ws_compiled_t *compiled = step->region->data;
  if (!compiled->is_sampled) {
    WS_TRY(ws_compiled_search(compiled_of(host), compiled, trace->process, &own->earlier));
    WS_TRY(ws_compiled_record(compiled_of(host), compiled));
  }
  return ws_push_image_frames(trace, index, stack);
}

static void end_process(ws_host_t *host, ws_process_t *process) {
  process_t *own = process->host_data[host->slot];
  if (!own) return;
  forget_range(host, process, 0, UINT64_MAX);
  WS_RELEASE(&own->images);
  ws_leads_release(&own->earlier.leads);
  ws_writer_release(&own->earlier.words);
  free(own);
}

static ws_status_t finish(ws_host_t *host) {
  return ws_compiled_set_finish(compiled_of(host));
}

static void destroy(ws_host_t *host) {
  ws_compiled_set_release(compiled_of(host));
  free(host);
}

ws_status_t ws_wasmtime_host_create(const ws_host_options_t *options, ws_assembler_t *assemble,
                                    ws_host_t **out_host) {
  host_t *host = calloc(1, sizeof *host);
  if (!host) return ws_out_of_memory();
  host->host = (ws_host_t){.start_process = start_process,
                           .see_mapping = see_mapping,
                           .capture_mapping = capture_mapping,
                           .see_capture = see_capture,
                           .see_tick = see_tick,
                           .find_live_frame = ws_find_live_exit,
                           .push_frames = push_frames,
                           .end_process = end_process,
                           .finish = finish,
                           .destroy = destroy};
  ws_status_t status = ws_compiled_set_open(options, assemble, &host->compiled);
  if (status) destroy(&host->host);
  *out_host = status ? NULL : &host->host;
  return status;
}
