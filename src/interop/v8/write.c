#include "interop/v8/write.h"

#include "profile/same_code.h"
#include "resolve/describer.h"

// V8 keeps this many of a stack's innermost frames.
enum { KEPT_FRAME_LIMIT = 255 };
enum { BATCH_SIZE = 64 * 1024, NANOSECONDS_PER_MICROSECOND = 1000 };

// The recording has a function and a frame for each of the profile's functions, with its number,
// and then the marker of a truncated stack. The loader merges those that are equal.
typedef struct converter_t {
  const ws_v8_profile_t *profile;
  ws_writer_t *recording;
  ws_batch_t frames;
  ws_batch_t samples;
  int64_t time;
  size_t depth;
  uint32_t stack[WS_V8_DEPTH_LIMIT + 1];  // Of the sample before, outermost first.
} converter_t;

static const char *url_of(const ws_v8_profile_t *profile, const ws_v8_function_t *function) {
  return profile->scripts.items[function->script].url;
}

static ws_function_kind_t kind_of(const ws_v8_profile_t *profile,
                                  const ws_v8_function_t *function) {
  if (function->index != WS_NONE) return WS_FUNCTION_GUEST;
  if (ws_v8_is_body(profile, function)) return WS_FUNCTION_UNMATCHED;
  bool is_state = function->name[0] == '(' && !url_of(profile, function)[0];
  return is_state || ws_v8_is_wrapper(profile, function) ? WS_FUNCTION_ENGINE : WS_FUNCTION_HOST;
}

// Functions without a module are told apart by name alone, so the name says where they are.
static void write_name(const ws_v8_profile_t *profile, const ws_v8_function_t *function,
                       bool has_namesake, ws_writer_t *name) {
  const char *url = url_of(profile, function);
  if (ws_bytes_start_with(ws_bytes_of(url), ws_bytes_of("file://"))) url += strlen("file://");
  ws_write_format(name, "%s", function->name[0] ? function->name : "(anonymous)");
  ws_function_kind_t kind = kind_of(profile, function);
  if (kind == WS_FUNCTION_UNMATCHED && has_namesake) {
    ws_write_format(name, " %s:0x%x", url, function->column);
  } else if (kind == WS_FUNCTION_HOST && url[0]) {
    ws_write_format(name, " %s", url);
    if (function->line == WS_NONE) return;
    ws_write_format(name, ":%u:%u", function->line + 1, function->column + 1);
  }
}

static size_t begin_function(converter_t *converter, ws_function_kind_t kind) {
  uint64_t id = converter->frames.count++;
  ws_write_uleb(&converter->frames.items, id);
  ws_chunk_write_optional(&converter->frames.items, WS_NONE);
  ws_chunk_write_optional(&converter->frames.items, WS_NONE);
  size_t start = ws_chunk_begin(converter->recording, WS_CHUNK_FUNCTION);
  ws_write_uleb(converter->recording, id);
  ws_write_uleb(converter->recording, kind);
  return start;
}

static void write_function(converter_t *converter, const ws_v8_function_t *function,
                           bool has_namesake) {
  const ws_v8_profile_t *profile = converter->profile;
  ws_writer_t *recording = converter->recording;
  size_t start = begin_function(converter, kind_of(profile, function));
  if (function->index != WS_NONE) {
    // No machine code, and no rows for it.
    const uint64_t fields[] = {profile->scripts.items[function->script].module, function->index,
                               WS_ISA_NONE, 0, 0};
    for (size_t i = 0; i < WS_COUNT_OF(fields); i++) ws_write_uleb(recording, fields[i]);
  } else {
    ws_writer_t name = {0};
    write_name(profile, function, has_namesake, &name);
    ws_write_sized(recording, ws_writer_bytes(&name));
    if (name.failed) recording->failed = true;
    ws_writer_release(&name);
  }
  ws_chunk_end(recording, start);
}

typedef struct namesakes_t {
  const ws_v8_function_t *first;
  bool differ;
} namesakes_t;

static ws_status_t find_namesakes(const ws_v8_profile_t *profile, ws_key_set_t *names,
                                  namesakes_t *groups) {
  for (size_t i = 0; i < profile->functions.count; i++) {
    const ws_v8_function_t *function = &profile->functions.items[i];
    if (kind_of(profile, function) != WS_FUNCTION_UNMATCHED) continue;
    uint32_t id;
    WS_TRY(ws_key_set_add(names, &function->name, sizeof function->name, &id));
    namesakes_t *group = &groups[id];
    if (!group->first) group->first = function;
    group->differ |= group->first->column != function->column ||
                     url_of(profile, group->first) != url_of(profile, function);
  }
  return WS_OK;
}

static ws_status_t write_functions(converter_t *converter) {
  const ws_v8_profile_t *profile = converter->profile;
  ws_key_set_t names = {0};
  namesakes_t *groups = calloc(profile->functions.count + 1, sizeof *groups);
  if (!groups) return ws_out_of_memory();
  ws_status_t status = find_namesakes(profile, &names, groups);
  for (size_t i = 0; i < profile->functions.count && !status; i++) {
    const ws_v8_function_t *function = &profile->functions.items[i];
    uint32_t id = ws_key_set_find(&names, &function->name, sizeof function->name);
    write_function(converter, function, id != WS_NONE && groups[id].differ);
  }
  free(groups);
  ws_key_set_release(&names);
  size_t start = begin_function(converter, WS_FUNCTION_MARKER);
  ws_chunk_write_text(converter->recording, "[truncated]");
  ws_chunk_end(converter->recording, start);
  ws_chunk_write_batch(converter->recording, WS_CHUNK_FRAMES, &converter->frames);
  return status;
}

// Innermost first, without the thread's root.
static size_t stack_of(const ws_v8_profile_t *profile, uint32_t id, uint32_t *out_frames) {
  size_t depth = 0;
  for (; id != WS_NONE; id = profile->nodes.items[id].parent) {
    const ws_v8_node_t *node = &profile->nodes.items[id];
    if (node->parent != WS_NONE || depth == 0) out_frames[depth++] = node->function;
  }
  if (depth >= KEPT_FRAME_LIMIT) out_frames[depth++] = (uint32_t)profile->functions.count;
  return depth;
}

static void write_sample(converter_t *converter, const ws_v8_sample_t *sample) {
  const ws_v8_profile_t *profile = converter->profile;
  uint32_t frames[WS_V8_DEPTH_LIMIT + 1];
  size_t depth = stack_of(profile, sample->node, frames), kept = 0;
  if (converter->samples.count == 0) {
    converter->time = profile->start_time;
    converter->depth = 0;
  }
  while (kept < depth && kept < converter->depth &&
         converter->stack[kept] == frames[depth - 1 - kept]) {
    kept++;
  }
  const ws_v8_function_t *leaf =
      &profile->functions.items[profile->nodes.items[sample->node].function];
  bool waits = kind_of(profile, leaf) == WS_FUNCTION_ENGINE && strcmp(leaf->name, "(idle)") == 0;
  uint64_t step = (uint64_t)(sample->time - converter->time) * NANOSECONDS_PER_MICROSECOND;
  const uint64_t fields[] = {step, !waits, waits, kept, depth - kept};
  ws_writer_t *items = &converter->samples.items;
  for (size_t i = 0; i < WS_COUNT_OF(fields); i++) ws_write_uleb(items, fields[i]);
  for (size_t i = kept; i < depth; i++) {
    converter->stack[i] = frames[depth - 1 - i];
    ws_write_uleb(items, converter->stack[i]);
  }
  converter->time = sample->time;
  converter->depth = depth;
  converter->samples.count++;
}

static void write_samples(converter_t *converter, uint32_t rate) {
  const ws_v8_profile_t *profile = converter->profile;
  uint64_t lost = 0;
  for (size_t i = 0; i < profile->samples.count; i++) {
    write_sample(converter, &profile->samples.items[i]);
    uint64_t due = (uint64_t)((double)profile->samples.items[i].gap * rate / 1e6);
    if (due > 1) lost += due - 1;
    if (converter->samples.items.size >= BATCH_SIZE || i + 1 == profile->samples.count) {
      ws_chunk_write_batch(converter->recording, WS_CHUNK_SAMPLES, &converter->samples);
    }
  }
  if (lost == 0) return;
  size_t start = ws_chunk_begin(converter->recording, WS_CHUNK_LOST);
  ws_write_uleb(converter->recording, lost);
  ws_chunk_end(converter->recording, start);
}

static void write_modules(const ws_v8_profile_t *profile, ws_binaries_t modules,
                          ws_writer_t *recording) {
  for (uint32_t id = 0; id < modules.count; id++) {
    ws_subject_t subject = {.id = id, .module = ws_profile_module_of(modules.items[id])};
    ws_describe_module(&subject, recording);
  }
  ws_chunk_write_note(recording,
                      "V8 samples whole functions, so there are no lines. It may charge an inlined "
                      "function to its caller, and it takes a blocked call for a running one.");
  if (profile->thread_count > 1) {
    ws_chunk_write_note(recording, "The samples of several threads are added up.");
  }
}

ws_status_t ws_v8_profile_write(ws_v8_profile_t *profile, ws_binaries_t modules, ws_run_t run,
                                const char *const *notes, size_t note_count,
                                ws_writer_t *recording) {
  ws_v8_sort_samples(profile, 0);
  converter_t converter = {.profile = profile, .recording = recording};
  ws_chunk_write_header(recording);
  ws_chunk_write_run(recording, run.rate, run.command);
  write_modules(profile, modules, recording);
  for (size_t i = 0; i < note_count; i++) ws_chunk_write_note(recording, notes[i]);
  ws_status_t status = write_functions(&converter);
  write_samples(&converter, run.rate);
  run.wall_time = (uint64_t)(profile->end_time - profile->start_time) * NANOSECONDS_PER_MICROSECOND;
  ws_chunk_write_end(recording, converter.samples.first, &run);
  ws_writer_release(&converter.frames.items);
  ws_writer_release(&converter.samples.items);
  return status ? status : ws_writer_status(recording);
}
