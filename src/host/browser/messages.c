// What realms tell the command, and its answers. A page could forge any of it.
#include "base/base64.h"
#include "base/os/clock.h"
#include "host/browser/visitor.h"
#include "interop/v8/json.h"

enum { REALM_LIMIT = 1000000, PART_SIZE = 3 << 20 };

typedef struct message_t {
  ws_visitor_t *visitor;
  ws_target_t *target;
  const json_t *fields;
  uint32_t realm;
} message_t;

static ws_realm_t *realm_of(const message_t *message) {
  return &message->visitor->realms.items[message->realm];
}

static ws_page_module_t *module_of(const message_t *message) {
  return ws_page_module_with_id(message->visitor->options->modules,
                                ws_text_at(message->fields, "id"));
}

static ws_writer_t *begin_answer(const message_t *message) {
  ws_target_t *target = message->target;
  target->has_answer = true;
  target->answer_context = realm_of(message)->context;
  target->answer.size = 0;
  return &target->answer;
}

void ws_give_answer(ws_visitor_t *visitor, ws_target_t *target) {
  ws_writer_t call = {0};
  for (size_t at = 0; target->has_answer && at < target->answer.size; at += PART_SIZE) {
    size_t left = target->answer.size - at;
    call.size = 0;
    ws_write_format(&call, "receive('");
    ws_write_base64(&call,
                    (ws_bytes_t){target->answer.data + at, left < PART_SIZE ? left : PART_SIZE});
    ws_write_format(&call, "')");
    ws_call_script(visitor, target, target->answer_context, WS_FOR_ANSWERING,
                   ws_writer_text(&call));
    target->unconfirmed_count++;
  }
  visitor->devtools.is_short_of_memory |= call.failed || target->answer.failed;
  target->has_answer = false;
  ws_writer_release(&target->answer);
  ws_writer_release(&call);
}

static ws_status_t download(void *visitor, const char *url, ws_writer_t *inout_contents,
                            bool *out_is_whole) {
  return ws_download(visitor, url, inout_contents, out_is_whole);
}

static ws_status_t take_module(const message_t *message) {
  const ws_visit_options_t *options = message->visitor->options;
  ws_page_module_t *module;
  WS_TRY(ws_page_modules_add(options->modules, &message->target->received, message->fields,
                             (ws_downloader_t){download, message->visitor}, &module));
  if (!options->counts) return WS_OK;
  WS_TRY(ws_page_counts_copy(options->counts, options->modules, module));
  ws_writer_t *answer = begin_answer(message);
  ws_write_bytes(answer, ws_bytes_of(module->id));
  ws_write_bytes(answer, ws_writer_bytes(&module->copy));
  return WS_OK;
}

static ws_status_t take_accepted(const message_t *message) {
  const ws_visit_options_t *options = message->visitor->options;
  ws_page_module_t *module = module_of(message);
  if (!module) {
    return ws_add_note(&message->visitor->result->gaps,
                       "A module ran as it is, and is not counted: its thread could not wait.");
  }
  return ws_page_counts_accept(options->counts, options->modules, module,
                               json_string_value(json_object_get(message->fields, "refusal")));
}

static ws_status_t give_original(const message_t *message) {
  const ws_page_module_t *module = module_of(message);
  if (module && module->binary) ws_write_bytes(begin_answer(message), module->binary->module.bytes);
  return WS_OK;
}

static ws_status_t take_counters(const message_t *message) {
  const ws_visit_options_t *options = message->visitor->options;
  return ws_page_counts_update(options->counts, options->modules, message->realm, message->fields,
                               ws_writer_bytes(&message->target->received),
                               message->target->is_in_wasm);
}

// Realms share only the clock of the calendar, which they read in milliseconds.
static ws_status_t take_mark(const message_t *message) {
  const ws_visitor_t *visitor = message->visitor;
  if (realm_of(message)->mark_count++ > WS_MARK_LIMIT) return WS_OK;
  uint64_t now = ws_clock_now(CLOCK_MONOTONIC), passed = now - visitor->start_time;
  double age = (double)ws_clock_now(CLOCK_REALTIME) - ws_number_at(message->fields, "time") * 1e6;
  uint64_t time = age <= 0 ? passed : age < (double)passed ? passed - (uint64_t)age : 0;
  const char *name = ws_text_at(message->fields, "name");
  if (visitor->options->counts) {
    return ws_page_counts_mark(visitor->options->counts, message->realm, message->target->name,
                               time, name);
  }
  return ws_page_samples_mark(visitor->options->samples, ws_thread_of(message->target),
                              visitor->start_time + time, name);
}

static ws_status_t take_missed_marks(const message_t *message) {
  return ws_add_note(&message->visitor->result->gaps,
                     "Marks set in a start function were not seen: that takes `run --count`.");
}

static ws_status_t take_failed_start(const message_t *message) {
  return ws_add_note(&message->visitor->result->gaps,
                     "A start function did not return, so the browser gave no instance: its counts "
                     "are missing.");
}

static ws_status_t take_wasm(const message_t *message) {
  ws_visitor_t *visitor = message->visitor;
  // Once the visit is ending, a whole thread has been asked for. But each window counts for itself.
  if (visitor->result->ending && !(visitor->options->counts && message->target->is_window))
    return WS_OK;
  realm_of(message)->has_wasm = true;
  realm_of(message)->is_whole = false;  // A frame's first document can hand its realm on.
  if (visitor->result->ending) ws_save_realm(visitor, realm_of(message));
  return WS_OK;
}

static ws_status_t take_saved(const message_t *message) {
  realm_of(message)->saved_time = ws_clock_now(CLOCK_MONOTONIC);
  return WS_OK;
}

static ws_status_t take_whole(const message_t *message) {
  realm_of(message)->is_whole = true;
  message->target->has_left_workers |=
      json_is_true(json_object_get(message->fields, "leavesWorkers"));
  // A worker that closes cannot wait for its own workers to be saved.
  if (!message->target->is_window) ws_forget_saves_below(message->visitor, message->target);
  return WS_OK;
}

static ws_status_t take_wait(const message_t *message) {
  bool is_holding = json_is_true(json_object_get(message->fields, "isHolding"));
  realm_of(message)->has_workers = true;
  if (is_holding) message->visitor->hold_time = ws_clock_now(CLOCK_MONOTONIC);
  return WS_PUSH(&message->visitor->waiting,
                 (ws_waiter_t){message->target, realm_of(message)->context, is_holding});
}

static ws_status_t take_released(const message_t *message) {
  ws_end_hold(message->visitor, message->target);
  return WS_OK;
}

static ws_status_t take_end(const message_t *message) {
  ws_begin_ending(message->visitor, "finished");
  return WS_OK;
}

static const struct {
  const char *kind;
  ws_status_t (*take)(const message_t *message);
  bool needs_counting;
} kinds[] = {
    {"module", take_module, false},
    {"accepted", take_accepted, true},
    {"original", give_original, true},
    {"counters", take_counters, true},
    {"mark", take_mark, false},
    {"missedMarks", take_missed_marks, true},
    {"failedStart", take_failed_start, true},
    {"wasm", take_wasm, false},
    {"saved", take_saved, false},
    {"whole", take_whole, false},
    {"wait", take_wait, false},
    {"released", take_released, false},
    {"end", take_end, false},
};

static ws_status_t take(message_t *message, int context) {
  ws_visitor_t *visitor = message->visitor;
  ws_writer_t *received = &message->target->received;
  if (!ws_write_from_base64(received, ws_bytes_of(ws_text_at(message->fields, "bytes"))) ||
      received->size > WS_MODULE_SIZE_LIMIT) {
    return ws_error("a page sent bytes that are damaged, or too many");
  }
  WS_TRY(ws_writer_status(received));
  if (!json_object_get(message->fields, "kind")) return WS_OK;

  // The numbers of contexts start again in each process.
  const uint64_t key[] = {
      (uintptr_t)message->target, (uint64_t)context,
      ws_hash(ws_text_at(message->fields, "realm"), strlen(ws_text_at(message->fields, "realm")))};
  WS_TRY(ws_key_set_add(&visitor->realm_ids, key, sizeof key, &message->realm));
  if (message->realm == REALM_LIMIT) return ws_error("the page has over %d realms", REALM_LIMIT);
  if (message->realm == visitor->realms.count)
    WS_TRY(WS_PUSH(&visitor->realms, (ws_realm_t){.target = message->target, .context = context}));
  for (size_t i = 0; i < WS_COUNT_OF(kinds); i++) {
    if (!ws_has_text(message->fields, "kind", kinds[i].kind)) continue;
    if (visitor->options->counts || !kinds[i].needs_counting) WS_TRY(kinds[i].take(message));
  }
  received->size = 0;
  return WS_OK;
}

ws_status_t ws_take_message(ws_visitor_t *visitor, ws_target_t *target, const json_t *event) {
  json_t *fields;
  ws_json_text_t text = {.bytes = ws_bytes_of(ws_text_at(event, "payload"))};
  WS_TRY(ws_status_prefix(ws_json_load(text, &fields), "a message of a page"));
  ws_status_t status = take(&(message_t){.visitor = visitor, .target = target, .fields = fields},
                            (int)ws_number_at(event, "executionContextId"));
  json_decref(fields);
  return status;
}
