#include "interop/v8/cpuprofile.h"

#include <inttypes.h>

// 146 years of microseconds, so that a difference fits in 63 bits as nanoseconds.
static const int64_t time_limit = INT64_MAX / 2000;

typedef struct script_key_t {
  const char *url;
  const char *id;
  int64_t number;  // A trace has its ids as numbers.
} script_key_t;

// The keys number what one .cpuprofile adds.
typedef struct thread_t {
  ws_v8_profile_t *profile;
  uint32_t id;
  uint32_t first_script, first_function, first_node;
  ws_key_set_t scripts, functions, nodes;
} thread_t;

static bool starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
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
  int64_t place;
  bool is_whole = ws_json_whole(json_object_get(frame, key), &place);
  return is_whole && place >= 0 && place < WS_NONE ? (uint32_t)place : WS_NONE;
}

static ws_status_t add_script(thread_t *thread, const json_t *frame, uint32_t *out_script) {
  script_key_t key = {0};
  ws_json_whole(json_object_get(frame, "scriptId"), &key.number);
  WS_TRY(read_text(thread, frame, "url", &key.url));
  WS_TRY(read_text(thread, frame, "scriptId", &key.id));
  WS_TRY(ws_key_set_add(&thread->scripts, &key, sizeof key, out_script));
  *out_script += thread->first_script;
  if (*out_script < thread->profile->scripts.count) return WS_OK;
  return WS_PUSH(&thread->profile->scripts, (ws_v8_script_t){key.url, is_wasm_url(key.url),
                                                             is_javascript_url(key.url), WS_NONE});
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
  // Only a trace says this. A wrapper is JavaScript too, but has its module's script.
  script->is_javascript |= strcmp(code_type, "JS") == 0 && !ws_v8_is_wrapper(profile, &function);
  WS_TRY(ws_key_set_add(&thread->functions, &function, sizeof function, out_function));
  *out_function += thread->first_function;
  return *out_function < profile->functions.count ? WS_OK : WS_PUSH(&profile->functions, function);
}

static ws_status_t add_nodes(thread_t *thread, const json_t *nodes) {
  for (size_t i = 0; i < json_array_size(nodes); i++) {
    const json_t *id = json_object_get(json_array_get(nodes, i), "id");
    const json_t *frame = json_object_get(json_array_get(nodes, i), "callFrame");
    int64_t key;
    if (!ws_json_whole(id, &key) || !json_is_object(frame)) {
      return ws_error("item %zu of \"nodes\" lacks its id or its callFrame", i);
    }
    uint32_t number;
    WS_TRY(ws_key_set_add(&thread->nodes, &key, sizeof key, &number));
    if (number != i) return ws_error("two nodes have the id %" PRId64, key);
    ws_v8_node_t node = {.parent = WS_NONE, .thread = thread->id};
    WS_TRY(add_function(thread, frame, &node.function));
    WS_TRY(WS_PUSH(&thread->profile->nodes, node));
  }
  return WS_OK;
}

static ws_status_t find_node(const thread_t *thread, const json_t *id, uint32_t *out_node) {
  int64_t key;
  if (!ws_json_whole(id, &key)) return ws_error("a node's id is not a whole number");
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
    return ws_error("node %.0f has two parents", json_number_value(child_id));
  }
  node->parent = parent;
  // This finds a module that has names, and an address that does not say what it is.
  const ws_v8_function_t *callee = &profile->functions.items[node->function];
  const char *caller = profile->functions.items[profile->nodes.items[parent].function].name;
  if (ws_v8_enters_wasm(caller) && callee->line == 0 && callee->column > 0 &&
      !profile->scripts.items[callee->script].is_javascript) {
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

ws_status_t ws_v8_add_time(const json_t *number, int64_t *inout_time) {
  double time = (double)*inout_time + json_number_value(number);
  if (!json_is_number(number) || time > (double)time_limit || time < (double)-time_limit) {
    return ws_error("a time is missing or impossible");
  }
  *inout_time = (int64_t)time;
  return WS_OK;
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
  WS_TRY(ws_status_prefix(ws_v8_add_time(json_object_get(root, "startTime"), &sample.time),
                          "startTime"));
  if (thread->first_node == 0) profile->start_time = profile->end_time = sample.time;
  cover_time(profile, sample.time);
  size_t first = profile->samples.count;
  for (size_t i = 0; i < json_array_size(ids); i++) {
    ws_status_t status = ws_v8_add_time(json_array_get(deltas, i), &sample.time);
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

ws_status_t ws_v8_add_cpuprofile(ws_v8_profile_t *profile, const json_t *root, uint32_t id) {
  const json_t *nodes = json_object_get(root, "nodes");
  if (!json_is_array(nodes) || !json_is_array(json_object_get(root, "samples"))) {
    return ws_error("it is JSON, but lacks the \"nodes\" and \"samples\" of a .cpuprofile");
  }
  thread_t thread = {.profile = profile,
                     .id = id,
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
