#include "interop/v8/data.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

#include "profile/profile.h"

// 146 years of microseconds, so that a difference fits in 63 bits as nanoseconds.
static const int64_t time_limit = INT64_MAX / 2000;

typedef struct script_key_t {
  const char *url;
  const char *id;
  int64_t number;  // A trace has its ids as numbers.
} script_key_t;

// The keys number what one thread adds to the profile.
typedef struct thread_t {
  ws_v8_profile_t *profile;
  uint32_t first_script, first_function, first_node;
  ws_key_set_t scripts, functions, nodes;
} thread_t;

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

uint32_t ws_v8_index_in_name(const char *name) {
  uint32_t index = ws_number_between(name, "wasm-function[", "]");
  return index != WS_NONE ? index : ws_number_between(name, "$func", "");
}

// V8 names a compiled wrapper in lower case, and one of its built-in ones in camel case.
static bool enters_wasm(const char *name) {
  return starts_with(name, "js-to-wasm") || starts_with(name, "JSToWasmWrapper") ||
         starts_with(name, "GenericJSToWasmWrapper");
}

static bool leaves_wasm(const char *name) {
  return starts_with(name, "wasm-to-js") || starts_with(name, "WasmToJsWrapper");
}

bool ws_v8_is_wrapper(const ws_v8_profile_t *profile, const ws_v8_function_t *function) {
  if (function->column != 0 && function->column != WS_NONE) return false;
  return profile->scripts.items[function->script].is_wasm || enters_wasm(function->name) ||
         leaves_wasm(function->name);
}

bool ws_v8_is_body(const ws_v8_profile_t *profile, const ws_v8_function_t *function) {
  return profile->scripts.items[function->script].is_wasm && !ws_v8_is_wrapper(profile, function);
}

static bool has_extension(const char *url, const char *extension) {
  size_t size = strcspn(url, "?#");
  return size >= strlen(extension) && starts_with(url + size - strlen(extension), extension);
}

// A module that was compiled as it downloaded has the address that it came from.
static bool is_wasm_url(const char *url) {
  return starts_with(url, "wasm://") || has_extension(url, ".wasm");
}

static bool is_javascript_url(const char *url) {
  return !url[0] || has_extension(url, ".js") || has_extension(url, ".mjs") ||
         has_extension(url, ".cjs");
}

static ws_status_t read_text(thread_t *thread, const json_t *object, const char *key,
                             const char **out_text) {
  const json_t *value = json_object_get(object, key);
  ws_bytes_t text = {(const uint8_t *)json_string_value(value), json_string_length(value)};
  return ws_strings_intern(&thread->profile->strings, text.data ? text : ws_bytes_of(""), out_text);
}

static uint32_t read_place(const json_t *frame, const char *key) {
  const json_t *value = json_object_get(frame, key);
  json_int_t place = json_is_integer(value) ? json_integer_value(value) : -1;
  return place >= 0 && place < WS_NONE ? (uint32_t)place : WS_NONE;
}

static ws_status_t add_script(thread_t *thread, const json_t *frame, uint32_t *out_script) {
  script_key_t key = {.number = json_integer_value(json_object_get(frame, "scriptId"))};
  WS_TRY(read_text(thread, frame, "url", &key.url));
  WS_TRY(read_text(thread, frame, "scriptId", &key.id));
  WS_TRY(ws_key_set_add(&thread->scripts, &key, sizeof key, out_script));
  *out_script += thread->first_script;
  if (*out_script < thread->profile->scripts.count) return WS_OK;
  return WS_PUSH(&thread->profile->scripts,
                 (ws_v8_script_t){key.url, is_wasm_url(key.url), WS_NONE});
}

// V8 repeats a function for each caller and for each time that it compiled it.
static ws_status_t add_function(thread_t *thread, const json_t *frame, uint32_t *out_function) {
  ws_v8_profile_t *profile = thread->profile;
  ws_v8_function_t function = {.line = read_place(frame, "lineNumber"),
                               .column = read_place(frame, "columnNumber"),
                               .index = WS_NONE};
  WS_TRY(read_text(thread, frame, "functionName", &function.name));
  WS_TRY(add_script(thread, frame, &function.script));
  const char *code_type;
  WS_TRY(read_text(thread, frame, "codeType", &code_type));
  ws_v8_script_t *script = &profile->scripts.items[function.script];
  if (script->url[0] &&
      (strcmp(code_type, "wasm") == 0 || starts_with(function.name, "wasm-function["))) {
    script->is_wasm = true;
  }
  WS_TRY(ws_key_set_add(&thread->functions, &function, sizeof function, out_function));
  *out_function += thread->first_function;
  return *out_function < profile->functions.count ? WS_OK : WS_PUSH(&profile->functions, function);
}

static ws_status_t add_nodes(thread_t *thread, const json_t *nodes) {
  for (size_t i = 0; i < json_array_size(nodes); i++) {
    const json_t *id = json_object_get(json_array_get(nodes, i), "id");
    const json_t *frame = json_object_get(json_array_get(nodes, i), "callFrame");
    if (!json_is_integer(id) || !json_is_object(frame)) {
      return ws_error("item %zu of \"nodes\" lacks its id or its callFrame", i);
    }
    int64_t key = json_integer_value(id);
    uint32_t number;
    WS_TRY(ws_key_set_add(&thread->nodes, &key, sizeof key, &number));
    if (number != i) return ws_error("two nodes have the id %" PRId64, key);
    ws_v8_node_t node = {.parent = WS_NONE, .thread = (uint32_t)thread->profile->thread_count};
    WS_TRY(add_function(thread, frame, &node.function));
    WS_TRY(WS_PUSH(&thread->profile->nodes, node));
  }
  return WS_OK;
}

static ws_status_t find_node(const thread_t *thread, const json_t *id, uint32_t *out_node) {
  int64_t key = json_integer_value(id);
  if (!json_is_integer(id)) return ws_error("a node's id is not a whole number");
  uint32_t number = ws_key_set_find(&thread->nodes, &key, sizeof key);
  if (number == WS_NONE) return ws_error("there is no node with the id %" PRId64, key);
  *out_node = thread->first_node + number;
  return WS_OK;
}

static ws_status_t link_pair(thread_t *thread, const json_t *parent_id, const json_t *child_id) {
  ws_v8_profile_t *profile = thread->profile;
  uint32_t parent = 0, child = 0;
  WS_TRY(find_node(thread, parent_id, &parent));
  WS_TRY(find_node(thread, child_id, &child));
  ws_v8_node_t *node = &profile->nodes.items[child];
  if (node->parent != WS_NONE && node->parent != parent) {
    return ws_error("node %" JSON_INTEGER_FORMAT " has two parents", json_integer_value(child_id));
  }
  node->parent = parent;
  // This finds a module that has names, and an address that does not say what it is.
  const ws_v8_function_t *callee = &profile->functions.items[node->function];
  const char *caller = profile->functions.items[profile->nodes.items[parent].function].name;
  if (enters_wasm(caller) && callee->line == 0 && callee->column > 0 &&
      !is_javascript_url(profile->scripts.items[callee->script].url)) {
    profile->scripts.items[callee->script].is_wasm = true;
  }
  return WS_OK;
}

static ws_status_t link_nodes(thread_t *thread, const json_t *nodes) {
  for (size_t i = 0; i < json_array_size(nodes); i++) {
    const json_t *node = json_array_get(nodes, i);
    const json_t *id = json_object_get(node, "id"), *parent = json_object_get(node, "parent");
    const json_t *children = json_object_get(node, "children");
    if (parent) WS_TRY(link_pair(thread, parent, id));
    for (size_t child = 0; child < json_array_size(children); child++) {
      WS_TRY(link_pair(thread, id, json_array_get(children, child)));
    }
  }
  return WS_OK;
}

static ws_status_t check_depths(const ws_v8_profile_t *profile, uint32_t first) {
  for (uint32_t i = first; i < profile->nodes.count; i++) {
    size_t depth = 0;
    for (uint32_t node = i; node != WS_NONE; node = profile->nodes.items[node].parent) {
      if (++depth <= WS_V8_DEPTH_LIMIT) continue;
      return ws_error("its nodes form a cycle, or a stack of over %d frames", WS_V8_DEPTH_LIMIT);
    }
  }
  return WS_OK;
}

static ws_status_t add_time(const json_t *number, int64_t *inout_time) {
  double time = (double)*inout_time + json_number_value(number);
  if (!json_is_number(number) || time > (double)time_limit || time < (double)-time_limit) {
    return ws_error("a time is missing or impossible");
  }
  *inout_time = (int64_t)time;
  return WS_OK;
}

static int compare_samples(const void *a, const void *b) {
  const ws_v8_sample_t *first = a, *second = b;
  int order = WS_COMPARE(first->time, second->time);
  return order ? order : WS_COMPARE(first->node, second->node);
}

void ws_v8_sort_samples(ws_v8_profile_t *profile, size_t first) {
  if (first == profile->samples.count) return;
  ws_sort(profile->samples.items + first, profile->samples.count - first, sizeof(ws_v8_sample_t),
          compare_samples);
}

static void cover_time(ws_v8_profile_t *profile, int64_t time) {
  if (time < profile->start_time) profile->start_time = time;
  if (time > profile->end_time) profile->end_time = time;
}

// Each delta precedes its sample, and may be negative.
static ws_status_t add_samples(thread_t *thread, const json_t *root) {
  ws_v8_profile_t *profile = thread->profile;
  const json_t *ids = json_object_get(root, "samples");
  const json_t *deltas = json_object_get(root, "timeDeltas");
  if (json_array_size(ids) != json_array_size(deltas)) {
    return ws_error("it has %zu samples but %zu timeDeltas", json_array_size(ids),
                    json_array_size(deltas));
  }
  ws_v8_sample_t sample = {0};
  WS_TRY(ws_status_prefix(add_time(json_object_get(root, "startTime"), &sample.time), "startTime"));
  if (profile->thread_count++ == 0) profile->start_time = profile->end_time = sample.time;
  cover_time(profile, sample.time);
  size_t first = profile->samples.count;
  for (size_t i = 0; i < json_array_size(ids); i++) {
    ws_status_t status = add_time(json_array_get(deltas, i), &sample.time);
    if (!status) status = find_node(thread, json_array_get(ids, i), &sample.node);
    WS_TRY(ws_status_prefix(status, "sample %zu", i));
    WS_TRY(WS_PUSH(&profile->samples, sample));
    cover_time(profile, sample.time);
  }
  ws_v8_sort_samples(profile, first);
  for (size_t i = first + 1; i < profile->samples.count; i++) {
    ws_v8_sample_t *later = &profile->samples.items[i];
    later->gap = later->time - later[-1].time;
  }
  return WS_OK;
}

// They are of the thread that was added last.
static ws_status_t add_marks(ws_v8_profile_t *profile, const json_t *marks) {
  for (size_t i = 0; i < json_array_size(marks); i++) {
    const json_t *pair = json_array_get(marks, i);
    ws_v8_mark_t mark = {.thread = profile->thread_count - 1};
    ws_bytes_t name = ws_bytes_of(json_string_value(json_array_get(pair, 0)));
    WS_TRY(ws_strings_intern(&profile->strings, name, &mark.name));
    WS_TRY(ws_status_prefix(add_time(json_array_get(pair, 1), &mark.time), "mark %s", mark.name));
    WS_TRY(WS_PUSH(&profile->marks, mark));
  }
  return WS_OK;
}

static ws_status_t add_thread(ws_v8_profile_t *profile, const json_t *root) {
  const json_t *nodes = json_object_get(root, "nodes");
  if (!json_is_array(nodes) || !json_is_array(json_object_get(root, "samples"))) {
    return ws_error("it is JSON, but lacks the \"nodes\" and \"samples\" of a .cpuprofile");
  }
  thread_t thread = {.profile = profile,
                     .first_script = (uint32_t)profile->scripts.count,
                     .first_function = (uint32_t)profile->functions.count,
                     .first_node = (uint32_t)profile->nodes.count};
  ws_status_t status = add_nodes(&thread, nodes);
  if (!status) status = link_nodes(&thread, nodes);
  if (!status) status = check_depths(profile, thread.first_node);
  if (!status) status = add_samples(&thread, root);
  ws_key_set_release(&thread.scripts);
  ws_key_set_release(&thread.functions);
  ws_key_set_release(&thread.nodes);
  return status;
}

// A trace from Chrome's Performance panel holds each thread's samples in pieces.

static const char *text_of(const json_t *object, const char *key) {
  const char *text = json_string_value(json_object_get(object, key));
  return text ? text : "";
}

static bool extend(json_t *thread, const char *key, const json_t *piece) {
  json_t *items = json_object_get(piece, key);
  return !json_is_array(items) || json_array_extend(json_object_get(thread, key), items) == 0;
}

enum { KEY_SIZE = 128 };

// The member that a thread has beyond those of a .cpuprofile: a name and a time for each mark.
static const char marks_key[] = "marks";

static const char *system_thread_of(const json_t *event, char out_key[KEY_SIZE]) {
  snprintf(out_key, KEY_SIZE, "%" JSON_INTEGER_FORMAT " %" JSON_INTEGER_FORMAT,
           json_integer_value(json_object_get(event, "pid")),
           json_integer_value(json_object_get(event, "tid")));
  return out_key;
}

// `marks` has a list for each thread of the system that has a profile.
static ws_status_t gather_mark(const json_t *event, json_t *marks) {
  const char *category = text_of(event, "cat"), *phase = text_of(event, "ph");
  bool is_timer = strcmp(category, "blink.console") == 0;
  if (!is_timer && strcmp(category, "blink.user_timing") != 0) return WS_OK;
  if (strlen(phase) != 1 || !strchr(is_timer ? "be" : "IiR", *phase)) return WS_OK;
  char key[KEY_SIZE];
  json_t *list = json_object_get(marks, system_thread_of(event, key));
  json_t *time = json_object_get(event, "ts");
  if (!list || !time) return WS_OK;
  json_t *mark =
      json_pack("[s+O]", text_of(event, "name"), *phase == 'e' ? WS_END_SUFFIX : "", time);
  return json_array_append_new(list, mark) == 0 ? WS_OK : ws_out_of_memory();
}

// Its pieces come from the profiler's thread, and only its start from the one that is profiled.
static bool share_marks(const json_t *start, json_t *thread, json_t *marks) {
  char key[KEY_SIZE];
  system_thread_of(start, key);
  if (json_object_get(marks, key)) return true;
  return json_object_set_new(marks, key, json_array()) == 0 &&
         json_object_set(thread, marks_key, json_object_get(marks, key)) == 0;
}

// Gives `threads` a member for each thread, in the form of a .cpuprofile.
static ws_status_t add_event(const json_t *event, json_t *threads, json_t *marks) {
  const char *name = text_of(event, "name");
  if (strcmp(name, "Profile") != 0 && strcmp(name, "ProfileChunk") != 0) return WS_OK;
  char key[KEY_SIZE];
  snprintf(key, sizeof key, "%" JSON_INTEGER_FORMAT " %.64s",
           json_integer_value(json_object_get(event, "pid")), text_of(event, "id"));
  json_t *thread = json_object_get(threads, key);
  if (!thread) {
    thread = json_pack("{s[]s[]s[]}", "nodes", "samples", "timeDeltas");
    if (json_object_set_new_nocheck(threads, key, thread) != 0) return ws_out_of_memory();
  }
  const json_t *data = json_object_get(json_object_get(event, "args"), "data");
  const json_t *piece = json_object_get(data, "cpuProfile");
  json_t *start = json_object_get(data, "startTime");
  bool added = (!start || json_object_set(thread, "startTime", start) == 0) &&
               (strcmp(name, "Profile") != 0 || share_marks(event, thread, marks)) &&
               extend(thread, "nodes", piece) && extend(thread, "samples", piece) &&
               extend(thread, "timeDeltas", data);
  return added ? WS_OK : ws_out_of_memory();
}

static ws_status_t add_trace(ws_v8_profile_t *profile, const json_t *events) {
  json_t *threads = json_object(), *marks = json_object();
  ws_status_t status = threads && marks ? WS_OK : ws_out_of_memory();
  for (size_t i = 0; !status && i < json_array_size(events); i++) {
    status = add_event(json_array_get(events, i), threads, marks);
  }
  for (size_t i = 0; !status && i < json_array_size(events); i++) {
    status = gather_mark(json_array_get(events, i), marks);
  }
  json_decref(marks);
  if (!status && json_object_size(threads) == 0) {
    status =
        ws_error("the trace has no samples of V8's profiler; record it with JavaScript samples on");
  }
  for (void *at = json_object_iter(threads); at && !status;
       at = json_object_iter_next(threads, at)) {
    const json_t *thread = json_object_iter_value(at);
    status = add_thread(profile, thread);
    if (!status) status = add_marks(profile, json_object_get(thread, marks_key));
  }
  json_decref(threads);
  return status;
}

ws_status_t ws_v8_profile_read(ws_v8_profile_t *profile, ws_bytes_t text) {
  ws_bytes_t json = ws_without_byte_order_mark(text);
  json_error_t error;
  errno = 0;
  json_t *root = json_loadb((const char *)json.data, json.size, JSON_ALLOW_NUL, &error);
  // Jansson takes a failed allocation for a fault in the text.
  if (!root && errno == ENOMEM) return ws_out_of_memory();
  if (!root) {
    size_t offset = text.size - json.size + (size_t)error.position;
    bool ends_in_token = offset >= text.size && !(text.size && text.data[text.size - 1] == '}');
    if (json_error_code(&error) == json_error_premature_end_of_input || ends_in_token) {
      return ws_error("the .cpuprofile is cut off at offset 0x%zx; save or copy it again", offset);
    }
    return ws_error("the .cpuprofile is not valid JSON at offset 0x%zx (line %d): %s", offset,
                    error.line, error.text);
  }
  const json_t *events = json_object_get(root, "traceEvents");
  ws_status_t status = events ? add_trace(profile, events) : add_thread(profile, root);
  json_decref(root);
  return status;
}

void ws_v8_profile_release(ws_v8_profile_t *profile) {
  ws_strings_release(&profile->strings);
  WS_RELEASE(&profile->scripts);
  WS_RELEASE(&profile->functions);
  WS_RELEASE(&profile->nodes);
  WS_RELEASE(&profile->samples);
  WS_RELEASE(&profile->marks);
}
