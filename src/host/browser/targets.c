// Prepares each page, frame and worker before it runs, and keeps track of their realms.
#include "base/os/clock.h"
#include "host/browser/visitor.h"

enum { MICROSECONDS_PER_SECOND = 1000000 };

void ws_watch_targets(ws_visitor_t *visitor, const ws_target_t *parent) {
  // A service worker belongs to the browser, and would otherwise come again with each page.
  json_t *filter = parent ? json_pack("[{sssb}{}]", "type", "service_worker", "exclude", true)
                          : json_pack("[{ss}{ss}{ss}]", "type", "page", "type", "shared_worker",
                                      "type", "service_worker");
  ws_command(visitor, parent, WS_FOR_NOTHING, "Target.setAutoAttach",
             json_pack("{sbsbsbso}", "autoAttach", true, "waitForDebuggerOnStart", true, "flatten",
                       true, "filter", filter));
}

ws_target_t *ws_find_target(const ws_visitor_t *visitor, const char *session) {
  for (size_t i = 0; i < visitor->targets.count; i++) {
    if (strcmp(visitor->targets.items[i]->session, session) == 0) return visitor->targets.items[i];
  }
  return NULL;
}

static void start_measuring(ws_visitor_t *visitor, const ws_target_t *target) {
  if (visitor->options->counts) {
    ws_command(visitor, target, WS_FOR_NOTHING, "Debugger.enable",
               json_pack("{si}", "maxScriptsCacheSize", 0));
  }
  if (!visitor->options->samples) return;
  ws_command(visitor, target, WS_FOR_ISOLATE, "Runtime.getIsolateId", NULL);
  ws_command(visitor, target, WS_FOR_NOTHING, "Profiler.enable", NULL);
  int interval = (int)(MICROSECONDS_PER_SECOND / visitor->options->samples->rate);
  ws_command(visitor, target, WS_FOR_NOTHING, "Profiler.setSamplingInterval",
             json_pack("{si}", "interval", interval));
  ws_command(visitor, target, WS_FOR_NOTHING, "Profiler.start", NULL);
}

static void prepare(ws_visitor_t *visitor, const ws_target_t *target) {
  const char *script = ws_writer_text(&visitor->script);
  ws_watch_targets(visitor, target);
  ws_command(visitor, target, WS_FOR_NOTHING, "Runtime.enable", NULL);
  // Otherwise every Error would cost a long stack.
  ws_command(visitor, target, WS_FOR_NOTHING, "Runtime.setMaxCallStackSizeToCapture",
             json_pack("{si}", "size", 0));
  ws_command(visitor, target, WS_FOR_NOTHING, "Runtime.addBinding",
             json_pack("{ss}", "name", "__wasmscope"));
  if (visitor->options->print) ws_command(visitor, target, WS_FOR_NOTHING, "Log.enable", NULL);
  start_measuring(visitor, target);
  if (target->is_window) {
    ws_command(visitor, target, WS_FOR_NOTHING, "Page.enable", NULL);
    ws_command(visitor, target, WS_FOR_INJECTING, "Page.addScriptToEvaluateOnNewDocument",
               json_pack("{sssb}", "source", script, "runImmediately", true));
  } else {
    ws_command(visitor, target, WS_FOR_INJECTING, "Runtime.evaluate",
               json_pack("{ss}", "expression", script));
  }
}

static ws_status_t name_target(ws_visitor_t *visitor, ws_target_t *target, const char *type,
                               const char *url) {
  enum { NAME_LIMIT = 60 };
  size_t end = strncmp(url, "http", strlen("http")) == 0 ? strcspn(url, "?#") : 0;
  const char *slash = memrchr(url, '/', end), *name = slash ? slash + 1 : url;
  size_t size = (size_t)(url + end - name);
  target->name = ws_arena_format(&visitor->arena, "%s%s%.*s", type, size ? " " : "",
                                 (int)(size < NAME_LIMIT ? size : NAME_LIMIT), name);
  return target->name ? WS_OK : ws_out_of_memory();
}

// A second such command would end a pause. Once the visit is ending, a new target stays held.
static void let_run(ws_visitor_t *visitor, ws_target_t *target) {
  if (visitor->result->ending || target->is_running) return;
  target->is_running = true;
  ws_command(visitor, target, WS_FOR_NOTHING, "Runtime.runIfWaitingForDebugger", NULL);
}

ws_status_t ws_attach(ws_visitor_t *visitor, ws_target_t *parent, const json_t *event) {
  const json_t *facts = json_object_get(event, "targetInfo");
  const char *type = ws_text_at(facts, "type"), *url = ws_text_at(facts, "url");
  ws_target_t *target = ws_arena_array(&visitor->arena, 1, sizeof *target);
  if (!target) return ws_out_of_memory();
  target->session = ws_arena_format(&visitor->arena, "%s", ws_text_at(event, "sessionId"));
  target->id = ws_arena_format(&visitor->arena, "%s", ws_text_at(facts, "targetId"));
  if (!target->session || !target->id) return ws_out_of_memory();
  target->parent = parent;
  target->isolate = target->session;
  target->is_page = strcmp(type, "page") == 0;
  target->is_window = target->is_page || strcmp(type, "iframe") == 0;
  WS_TRY(name_target(visitor, target, type, target->is_window ? "" : url));
  bool is_the_browsers = strncmp(url, "chrome-", strlen("chrome-")) == 0 ||
                         strncmp(url, "devtools:", strlen("devtools:")) == 0;
  if (!is_the_browsers && !visitor->result->ending) {
    WS_TRY(WS_PUSH(&visitor->targets, target));
    prepare(visitor, target);
  }
  // A worker would let this overtake the injected script. Others run no script before it.
  if (strcmp(type, "worker") != 0) let_run(visitor, target);
  return WS_OK;
}

void ws_take_injected(ws_visitor_t *visitor, ws_target_t *target) {
  target->is_ready = true;
  let_run(visitor, target);
  if (!target->is_page || visitor->start_time || visitor->result->ending) return;
  visitor->start_time = ws_clock_now(CLOCK_MONOTONIC);
  ws_command(visitor, target, WS_FOR_OPENING, "Page.navigate",
             json_pack("{ss}", "url", visitor->options->url));
}

void ws_forget_saves_below(ws_visitor_t *visitor, const ws_target_t *owner) {
  for (size_t i = 0; i < visitor->realms.count && !visitor->result->ending; i++) {
    ws_realm_t *realm = &visitor->realms.items[i];
    for (const ws_target_t *at = realm->target; at->parent; at = at->parent) {
      if (at->parent == owner) realm->saved_time = 0;
    }
  }
}

bool ws_has_any_wasm(const ws_visitor_t *visitor) {
  for (size_t i = 0; i < visitor->realms.count; i++) {
    if (visitor->realms.items[i].has_wasm) return true;
  }
  return false;
}

ws_status_t ws_end_realms(ws_visitor_t *visitor, const ws_target_t *target, int context,
                          uint64_t saved_after) {
  for (size_t i = 0; i < visitor->realms.count; i++) {
    ws_realm_t *realm = &visitor->realms.items[i];
    if (realm->is_gone || realm->target != target || (context && realm->context != context))
      continue;
    realm->is_gone = true;
    if (realm->is_whole) continue;
    const char *kept;
    if (realm->has_wasm && realm->saved_time <= saved_after) {
      WS_TRY(ws_strings_intern(&visitor->lost, ws_bytes_of(target->name), &kept));
    } else if (target->is_window && !visitor->result->ending && realm->saved_time > saved_after) {
      visitor->has_lost_end |= realm->has_wasm || (realm->has_workers && ws_has_any_wasm(visitor));
    }
  }
  return WS_OK;
}

ws_status_t ws_detach(ws_visitor_t *visitor, ws_target_t *target, uint64_t saved_after) {
  target->is_gone = true;
  if (target->parent && target->parent->dying_count) target->parent->dying_count--;
  ws_writer_release(&target->received);
  ws_writer_release(&target->answer);
  size_t at = 0;
  while (visitor->targets.items[at] != target) at++;
  visitor->targets.items[at] = visitor->targets.items[--visitor->targets.count];
  // Its children go without a word.
  for (size_t i = 0; i < visitor->targets.count;) {
    if (visitor->targets.items[i++]->parent != target) continue;
    WS_TRY(ws_detach(visitor, visitor->targets.items[i - 1], saved_after));
    i = 0;
  }
  return ws_end_realms(visitor, target, 0, saved_after);
}

void ws_call_script(ws_visitor_t *visitor, const ws_target_t *target, int context,
                    ws_purpose_t purpose, const char *call) {
  ws_command(visitor, target, purpose, "Runtime.evaluate",
             json_pack("{ss+sbso*}", "expression", "__wasmscope.", call, "disableBreaks", true,
                       "contextId", context ? json_integer(context) : NULL));
}
