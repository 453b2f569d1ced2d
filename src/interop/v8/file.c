#include "interop/v8/file.h"

#include <stdio.h>

#include "base/file_kind.h"
#include "interop/v8/cpuprofile.h"
#include "interop/v8/trace.h"

// The inspector's whole answer is {"result": {"profile": ...}}.
enum { WRAPPING_LIMIT = 2 };

typedef struct contents_t {
  ws_json_text_t events;
  ws_json_text_t cpuprofile;
} contents_t;

static ws_status_t find_contents(ws_json_text_t text, unsigned depth, contents_t *inout_contents) {
  ws_json_list_t members = ws_json_list_of(text);
  bool has_nodes = false, is_of_heap = false;
  while (ws_json_next(&members)) {
    ws_bytes_t key = members.key;
    has_nodes |= ws_bytes_are(key, "nodes");
    is_of_heap |= ws_bytes_are(key, "snapshot");
    if (ws_bytes_are(key, "traceEvents")) inout_contents->events = members.value;
    bool wraps =
        ws_bytes_are(key, "result") || ws_bytes_are(key, "profile") || ws_bytes_are(key, "payload");
    if (wraps && depth < WRAPPING_LIMIT) {
      WS_TRY(find_contents(members.value, depth + 1, inout_contents));
    }
  }
  if (has_nodes && !is_of_heap) inout_contents->cpuprofile = text;
  return ws_json_list_status(&members);
}

// Node writes CPU.DATE.TIME.PROCESS.THREAD.SEQUENCE.cpuprofile, where thread 0 is the main one.
static ws_status_t add_thread_of(ws_v8_profile_t *profile, const char *path) {
  enum { FIELD_SIZE = 10 };
  const char *slash = strrchr(path, '/');
  char process[FIELD_SIZE], worker[FIELD_SIZE], name[FIELD_SIZE + sizeof "worker "] = "main";
  int size = 0;
  sscanf(slash ? slash + 1 : path, "CPU.%*8[0-9].%*6[0-9].%9[0-9].%9[0-9].%*[0-9].cpuprofile%n",
         process, worker, &size);
  ws_thread_t thread = {0};
  if (size > 0) {
    if (strcmp(worker, "0") != 0) snprintf(name, sizeof name, "worker %s", worker);
    thread = (ws_thread_t){.process = "node", .process_number = ws_number_between(process, "", "")};
    WS_TRY(ws_strings_intern(&profile->strings, ws_bytes_of(name), &thread.name));
  }
  return WS_PUSH(&profile->threads, thread);
}

ws_status_t ws_v8_read_file(ws_v8_profile_t *profile, const char *path, ws_bytes_t text) {
  ws_json_text_t whole = {ws_without_byte_order_mark(text), 0};
  whole.offset = text.size - whole.bytes.size;
  ws_json_list_t list = ws_json_list_of(whole);
  if (list.closer == ']') {
    // The format allows it, for writers that never learn which event is their last.
    list.may_stay_open = true;
    return ws_v8_add_trace(profile, list);
  }
  contents_t contents = {0};
  WS_TRY(find_contents(whole, 0, &contents));
  if (contents.events.bytes.size) return ws_v8_add_trace(profile, ws_json_list_of(contents.events));
  if (contents.cpuprofile.bytes.size == 0) {
    return ws_error("not a .cpuprofile, a trace or another known profile: it is %s",
                    ws_describe_file(text));
  }
  WS_TRY(add_thread_of(profile, path));
  json_t *root;
  WS_TRY(ws_json_load(contents.cpuprofile, &root));
  ws_status_t status = ws_v8_add_cpuprofile(profile, root, 0);
  json_decref(root);
  return status;
}
