#include "interop/v8/samples.h"

#include "profile/same_code.h"
#include "symbols/go/table.h"
#include "wasm/body.h"
#include "wasm/instruction.h"

#define UNSURE_NAME "[running or waiting]"

// V8 keeps this many of a stack's innermost frames.
enum { KEPT_FRAME_LIMIT = 255 };
enum { NANOSECONDS_PER_MICROSECOND = 1000 };

// These lead from V8's items to the recording's.
typedef struct converter_t {
  const ws_v8_profile_t *profile;
  ws_profile_t *output;
  ws_binaries_t binaries;
  WS_VECTOR(uint32_t) modules;
  WS_VECTOR(uint32_t) frames;  // These two by function.
  WS_VECTOR(bool) may_wait;
  WS_VECTOR(uint32_t) nodes;  // Plus 1; 0 until a sample needs it.
} converter_t;

static const char *url_of(const ws_v8_profile_t *profile, const ws_v8_function_t *function) {
  return profile->scripts.items[function->script].url;
}

static ws_function_kind_t kind_of(const ws_v8_profile_t *profile,
                                  const ws_v8_function_t *function) {
  if (function->index != WS_NONE) return WS_FUNCTION_GUEST;
  if (ws_v8_is_body(profile, function)) return WS_FUNCTION_FOREIGN;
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
  if (kind == WS_FUNCTION_FOREIGN && has_namesake) {
    ws_write_format(name, " %s:0x%x", url, function->column);
  } else if (kind == WS_FUNCTION_HOST && url[0]) {
    ws_write_format(name, " %s", url);
    if (function->line == WS_NONE) return;
    ws_write_format(name, ":%u:%u", function->line + 1, function->column + 1);
  }
}

static bool has_wait(const ws_module_t *module, uint32_t index) {
  if (!ws_module_body(module, index)) return false;
  ws_reader_t reader = ws_body_reader(module, index - module->imported_function_count);
  ws_read_locals(&reader);
  for (ws_instruction_t instruction; ws_read_instruction(&reader, &instruction);) {
    if (instruction.opcode == WS_OP_MEMORY_ATOMIC_WAIT32 ||
        instruction.opcode == WS_OP_MEMORY_ATOMIC_WAIT64) {
      return true;
    }
  }
  return false;
}

static ws_status_t add_function(converter_t *converter, const ws_v8_function_t *function,
                                bool has_namesake) {
  const ws_v8_profile_t *profile = converter->profile;
  ws_function_t added = {.kind = kind_of(profile, function), .index = function->index};
  ws_writer_t name = {0};
  bool may_wait = false;
  if (added.kind == WS_FUNCTION_GUEST) {
    uint32_t module = profile->scripts.items[function->script].module;
    added.module = converter->modules.items[module];
    may_wait = has_wait(&converter->binaries.items[module]->module, function->index);
  } else {
    write_name(profile, function, has_namesake, &name);
    added.name = ws_writer_text(&name);
  }
  if (added.kind == WS_FUNCTION_FOREIGN) added.origin = WS_WASM_ORIGIN;
  uint32_t id = 0, frame;
  ws_status_t status = ws_writer_status(&name);
  if (!status) status = ws_profile_add_function(converter->output, added, &id);
  ws_writer_release(&name);
  WS_TRY(status);
  WS_TRY(ws_profile_add_frame(converter->output, ws_frame_of(id), &frame));
  WS_TRY(WS_PUSH(&converter->may_wait, may_wait));
  return WS_PUSH(&converter->frames, frame);
}

typedef struct namesakes_t {
  const ws_v8_function_t *first;
  bool differ;
} namesakes_t;

static ws_status_t find_namesakes(const ws_v8_profile_t *profile, ws_key_set_t *names,
                                  namesakes_t *groups) {
  for (size_t i = 0; i < profile->functions.count; i++) {
    const ws_v8_function_t *function = &profile->functions.items[i];
    if (kind_of(profile, function) != WS_FUNCTION_FOREIGN) continue;
    uint32_t id;
    WS_TRY(ws_key_set_add(names, &function->name, sizeof function->name, &id));
    namesakes_t *group = &groups[id];
    if (!group->first) group->first = function;
    group->differ |= group->first->column != function->column ||
                     url_of(profile, group->first) != url_of(profile, function);
  }
  return WS_OK;
}

static ws_status_t add_functions(converter_t *converter) {
  const ws_v8_profile_t *profile = converter->profile;
  ws_key_set_t names = {0};
  namesakes_t *groups = calloc(profile->functions.count + 1, sizeof *groups);
  if (!groups) return ws_out_of_memory();
  ws_status_t status = find_namesakes(profile, &names, groups);
  for (size_t i = 0; i < profile->functions.count && !status; i++) {
    const ws_v8_function_t *function = &profile->functions.items[i];
    uint32_t id = ws_key_set_find(&names, &function->name, sizeof function->name);
    status = add_function(converter, function, id != WS_NONE && groups[id].differ);
  }
  free(groups);
  ws_key_set_release(&names);
  return status;
}

static ws_status_t add_thread(const converter_t *converter, uint32_t index, uint32_t *out_id) {
  return ws_profile_add_thread(converter->output, converter->profile->threads.items[index], out_id);
}

// One that is older than the profile stands at its start.
static ws_status_t add_marks(const converter_t *converter, ws_run_t *inout_run) {
  const ws_v8_profile_t *profile = converter->profile;
  size_t first = converter->output->marks.count;
  for (size_t i = 0; i < profile->marks.count; i++) {
    const ws_v8_mark_t *given = &profile->marks.items[i];
    int64_t time = given->time > profile->start_time ? given->time - profile->start_time : 0;
    ws_mark_t mark = {(uint64_t)time * NANOSECONDS_PER_MICROSECOND, .name = given->name,
                      .method = WS_SAMPLING_METHOD};
    WS_TRY(add_thread(converter, given->thread, &mark.thread));
    WS_TRY(ws_profile_add_mark(converter->output, mark));
  }
  return ws_profile_end_marks(converter->output, first, inout_run->wall_time, inout_run);
}

// V8 samples a thread that is blocked in memory.atomic.wait as it does one that runs.
static ws_status_t mark_unsure(ws_profile_t *output, uint32_t thread, uint32_t *inout_node) {
  uint32_t frame;
  WS_TRY(ws_profile_add_named_frame(output, WS_FUNCTION_MARKER, UNSURE_NAME, &frame));
  WS_TRY(ws_profile_add_node(output, *inout_node, frame, thread, inout_node));
  return ws_profile_add_note(output, UNSURE_NAME
                             " is time in a function that can block, which V8 cannot tell from "
                             "work. --ignore '" UNSURE_NAME "' leaves it out.");
}

// Without the thread's root, unless that is all.
static ws_status_t add_stack(converter_t *converter, uint32_t leaf, uint32_t *out_node) {
  const ws_v8_node_t *nodes = converter->profile->nodes.items;
  uint32_t frames[WS_V8_DEPTH_LIMIT + 1];
  size_t depth = 0;
  const ws_v8_function_t *functions = converter->profile->functions.items;
  bool is_resumed = false;
  for (uint32_t id = leaf; id != WS_NONE; id = nodes[id].parent) {
    if (nodes[id].parent == WS_NONE && depth > 0) continue;
    // Go resumes a function from here, without its callers.
    is_resumed = depth > 0 && strstr(functions[nodes[id].function].name, WS_GO_LOOP_NAME);
    if (is_resumed) break;
    frames[depth++] = converter->frames.items[nodes[id].function];
  }
  if (is_resumed || depth >= KEPT_FRAME_LIMIT) {
    WS_TRY(ws_profile_add_named_frame(converter->output, WS_FUNCTION_MARKER,
                                      is_resumed ? "[incomplete]" : "[truncated]",
                                      &frames[depth++]));
  }
  uint32_t thread_id;
  WS_TRY(add_thread(converter, nodes[leaf].thread, &thread_id));
  for (*out_node = WS_NONE; depth > 0;) {
    WS_TRY(ws_profile_add_node(converter->output, *out_node, frames[--depth], thread_id, out_node));
  }
  return converter->may_wait.items[nodes[leaf].function]
             ? mark_unsure(converter->output, thread_id, out_node)
             : WS_OK;
}

static ws_status_t add_samples(converter_t *converter, uint32_t rate, const uint32_t *metrics,
                               uint64_t *out_lost) {
  const ws_v8_profile_t *profile = converter->profile;
  WS_TRY(WS_RESIZE(&converter->nodes, profile->nodes.count));
  for (size_t i = 0; i < profile->samples.count; i++) {
    const ws_v8_sample_t *sample = &profile->samples.items[i];
    uint32_t *node = &converter->nodes.items[sample->node];
    if (*node == 0) {
      WS_TRY(add_stack(converter, sample->node, node));
      ++*node;
    }
    const ws_v8_function_t *leaf =
        &profile->functions.items[profile->nodes.items[sample->node].function];
    bool waits = kind_of(profile, leaf) == WS_FUNCTION_ENGINE && strcmp(leaf->name, "(idle)") == 0;
    uint64_t time = (uint64_t)(sample->time - profile->start_time) * NANOSECONDS_PER_MICROSECOND;
    WS_TRY(
        ws_profile_add_event(converter->output, (ws_event_t){time, 1, *node - 1, metrics[waits]}));
    uint64_t due = (uint64_t)((double)sample->gap * rate / 1e6);
    if (due > 1) *out_lost += due - 1;
  }
  return WS_OK;
}

static ws_status_t convert(converter_t *converter, ws_binaries_t modules, uint32_t rate,
                           ws_run_t run, ws_recording_t *recording) {
  const ws_v8_profile_t *profile = converter->profile;
  uint32_t metrics[2], id;
  ws_metric_t busy = ws_time_metric(false, rate, WS_RESOLUTION_FUNCTION);
  ws_metric_t wall = ws_time_metric(true, rate, WS_RESOLUTION_FUNCTION);
  busy.name = wall.includes = WS_BUSY_METRIC;
  WS_TRY(ws_recording_add_metric(recording, busy, &metrics[0]));
  WS_TRY(ws_recording_add_metric(recording, wall, &metrics[1]));
  for (size_t i = 0; i < modules.count; i++) {
    WS_TRY(ws_recording_add_module(recording, ws_profile_module_of(modules.items[i]), &id));
    WS_TRY(WS_PUSH(&converter->modules, id));
  }
  WS_TRY(
      ws_profile_add_note(converter->output,
                          "V8 samples whole functions, so there are no lines. It may charge an "
                          "inlined function to its caller, and it takes a blocked call for a "
                          "running one: 'busy' is wall time without the idle part, not CPU time."));
  WS_TRY(add_functions(converter));
  WS_TRY(add_samples(converter, rate, metrics, &run.lost_samples));
  run.method = WS_SAMPLING_METHOD;
  run.count = 1;
  run.wall_time = (uint64_t)(profile->end_time - profile->start_time) * NANOSECONDS_PER_MICROSECOND;
  if (!run.ending) run.ending = "finished";
  WS_TRY(add_marks(converter, &run));
  return ws_profile_add_run(converter->output, run, &id);
}

ws_status_t ws_v8_add_samples(ws_v8_profile_t *profile, ws_binaries_t modules, uint32_t rate,
                              ws_run_t run, ws_recording_t *recording) {
  ws_v8_sort_samples(profile, 0);
  converter_t converter = {.profile = profile, .output = recording->profile, .binaries = modules};
  ws_status_t status = convert(&converter, modules, rate, run, recording);
  WS_RELEASE(&converter.modules);
  WS_RELEASE(&converter.frames);
  WS_RELEASE(&converter.may_wait);
  WS_RELEASE(&converter.nodes);
  return status;
}
