#include "interop/v8/trace.h"

#include "interop/v8/cpuprofile.h"
#include "profile/profile.h"

// Who asked for a profile, from the least wanted: the page, console.profile() or a debugger, and
// the trace itself. Each has its own rate.
typedef enum source_t { OTHER, INSPECTOR, INTERNAL } source_t;

typedef struct thread_key_t {
  int64_t process;
  int64_t thread;
} thread_key_t;

typedef struct profile_key_t {
  int64_t process;
  const char *id;
} profile_key_t;

typedef struct event_t {
  ws_json_text_t name, category, phase, process, thread, id, time, arguments;
} event_t;

typedef struct stream_t {
  json_t *whole;  // As a .cpuprofile.
  thread_key_t thread;
  source_t source;
  bool has_start;
  double start, end;
} stream_t;

typedef struct piece_t {
  uint32_t stream;
  double time;
  ws_json_text_t arguments;
} piece_t;

// A mark, or the name of a thread or a process.
typedef struct label_t {
  thread_key_t thread;
  const char *text;
  int64_t time;
} label_t;

typedef WS_VECTOR(label_t) labels_t;

typedef struct trace_t {
  ws_v8_profile_t *profile;
  ws_key_set_t stream_keys;
  WS_VECTOR(stream_t) streams;
  WS_VECTOR(piece_t) pieces;
  labels_t marks, thread_names, process_names;
  bool has_events;
  ws_key_set_t threads;  // Numbered as the profile's are.
} trace_t;

static ws_status_t split_event(ws_json_text_t text, event_t *out_event) {
  *out_event = (event_t){0};
  const struct {
    const char *key;
    ws_json_text_t *value;
  } members[] = {{"name", &out_event->name},  {"cat", &out_event->category},
                 {"ph", &out_event->phase},   {"pid", &out_event->process},
                 {"tid", &out_event->thread}, {"id", &out_event->id},
                 {"ts", &out_event->time},    {"args", &out_event->arguments}};
  ws_json_list_t list = ws_json_list_of(text);
  while (ws_json_next(&list)) {
    for (size_t i = 0; i < WS_COUNT_OF(members); i++) {
      if (ws_bytes_are(list.key, members[i].key)) *members[i].value = list.value;
    }
  }
  return ws_json_list_status(&list);
}

// 0 unless it is a number.
static ws_status_t read_number(ws_json_text_t text, double *out_number) {
  json_t *value;
  WS_TRY(ws_json_load(text, &value));
  *out_number = json_number_value(value);
  json_decref(value);
  return WS_OK;
}

static ws_status_t read_whole(ws_json_text_t text, int64_t *out_number) {
  json_t *value;
  WS_TRY(ws_json_load(text, &value));
  ws_json_whole(value, out_number);
  json_decref(value);
  return WS_OK;
}

static ws_status_t read_thread(const event_t *event, thread_key_t *out_key) {
  WS_TRY(read_whole(event->process, &out_key->process));
  return read_whole(event->thread, &out_key->thread);
}

static const char *text_of(const json_t *value) {
  return json_is_string(value) ? json_string_value(value) : "";
}

static ws_status_t add_label(trace_t *trace, const event_t *event, const json_t *text,
                             const char *suffix, label_t label, labels_t *labels) {
  ws_writer_t name = {0};
  ws_write_format(&name, "%s%s", text_of(text), suffix);
  ws_status_t status = ws_writer_status(&name);
  if (!status) {
    status = ws_strings_intern(&trace->profile->strings, ws_bytes_of(ws_writer_text(&name)),
                               &label.text);
  }
  ws_writer_release(&name);
  WS_TRY(status);
  WS_TRY(read_thread(event, &label.thread));
  return WS_PUSH(labels, label);
}

static ws_status_t add_name(trace_t *trace, const event_t *event, labels_t *labels) {
  json_t *arguments;
  WS_TRY(ws_json_load(event->arguments, &arguments));
  ws_status_t status =
      add_label(trace, event, json_object_get(arguments, "name"), "", (label_t){0}, labels);
  json_decref(arguments);
  return status;
}

static bool is_mark(const event_t *event) {
  ws_json_text_t phase = event->phase;
  if (event->time.bytes.size == 0) return false;
  if (ws_json_is(event->category, "blink.console")) {
    return ws_json_is(phase, "b") || ws_json_is(phase, "e");
  }
  return ws_json_is(event->category, "blink.user_timing") &&
         (ws_json_is(phase, "I") || ws_json_is(phase, "i") || ws_json_is(phase, "R"));
}

static ws_status_t add_mark(trace_t *trace, const event_t *event) {
  json_t *name = NULL, *time = NULL;
  label_t mark = {0};
  ws_status_t status = ws_json_load(event->name, &name);
  if (!status) status = ws_json_load(event->time, &time);
  if (!status)
    status = ws_status_prefix(ws_v8_add_time(time, &mark.time), "mark %s", text_of(name));
  const char *suffix = ws_json_is(event->phase, "e") ? WS_END_SUFFIX : "";
  if (!status) status = add_label(trace, event, name, suffix, mark, &trace->marks);
  json_decref(name);
  json_decref(time);
  return status;
}

// Its pieces come from the profiler's thread, and only its start from the one that is profiled.
static ws_status_t add_piece(trace_t *trace, const event_t *event, bool is_start) {
  thread_key_t thread;
  WS_TRY(read_thread(event, &thread));
  profile_key_t key = {.process = thread.process};
  ws_bytes_t id = event->id.bytes.size ? event->id.bytes : ws_bytes_of("");
  WS_TRY(ws_strings_intern(&trace->profile->strings, id, &key.id));
  piece_t piece = {.arguments = event->arguments};
  WS_TRY(read_number(event->time, &piece.time));
  WS_TRY(ws_key_set_add(&trace->stream_keys, &key, sizeof key, &piece.stream));
  WS_TRY(WS_RESIZE(&trace->streams, trace->stream_keys.count));
  if (is_start) trace->streams.items[piece.stream].thread = thread;
  return WS_PUSH(&trace->pieces, piece);
}

static ws_status_t add_event(trace_t *trace, ws_json_text_t text) {
  event_t event;
  WS_TRY(split_event(text, &event));
  trace->has_events |= event.phase.bytes.size > 0;
  // A page chooses the names of its marks and measures.
  if (is_mark(&event)) return add_mark(trace, &event);
  if (ws_json_is(event.category, "blink.user_timing")) return WS_OK;
  if (ws_json_is(event.name, "thread_name")) return add_name(trace, &event, &trace->thread_names);
  if (ws_json_is(event.name, "process_name")) return add_name(trace, &event, &trace->process_names);
  // The Performance panel saves a profile of Node whole, as a CpuProfile.
  bool is_start = ws_json_is(event.name, "Profile") || ws_json_is(event.name, "CpuProfile");
  bool is_piece = is_start || ws_json_is(event.name, "ProfileChunk");
  return is_piece ? add_piece(trace, &event, is_start) : WS_OK;
}

// A trace is in no order, and the last piece of a profile is written by another thread.
static int compare_pieces(const void *a, const void *b) {
  const piece_t *first = a, *second = b;
  int order = WS_COMPARE(first->time, second->time);
  return order ? order : WS_COMPARE(first->arguments.offset, second->arguments.offset);
}

// Of `data`, or of the profile in it.
static json_t *member_of(const json_t *data, const char *key) {
  json_t *member = json_object_get(data, key);
  return member ? member : json_object_get(json_object_get(data, "cpuProfile"), key);
}

static ws_status_t join(stream_t *stream, const json_t *data) {
  static const char *const lists[] = {"nodes", "samples", "timeDeltas"};
  if (!stream->whole) stream->whole = json_pack("{s[]s[]s[]}", lists[0], lists[1], lists[2]);
  if (!stream->whole) return ws_out_of_memory();
  for (size_t i = 0; i < WS_COUNT_OF(lists); i++) {
    json_t *items = member_of(data, lists[i]);
    if (!json_is_array(items)) continue;
    if (json_array_extend(json_object_get(stream->whole, lists[i]), items) != 0) {
      return ws_out_of_memory();
    }
  }
  const char *source = text_of(json_object_get(data, "source"));
  if (strcmp(source, "Internal") == 0) stream->source = INTERNAL;
  if (strcmp(source, "Inspector") == 0) stream->source = INSPECTOR;
  json_t *start = member_of(data, "startTime");
  if (!start) return WS_OK;
  stream->has_start = true;
  stream->start = json_number_value(start);
  return json_object_set(stream->whole, "startTime", start) == 0 ? WS_OK : ws_out_of_memory();
}

static ws_status_t join_pieces(trace_t *trace) {
  WS_SORT(&trace->pieces, compare_pieces);
  for (size_t i = 0; i < trace->pieces.count; i++) {
    const piece_t *piece = &trace->pieces.items[i];
    json_t *arguments;
    WS_TRY(ws_json_load(piece->arguments, &arguments));
    ws_status_t status =
        join(&trace->streams.items[piece->stream], json_object_get(arguments, "data"));
    json_decref(arguments);
    WS_TRY(status);
  }
  return WS_OK;
}

static size_t sample_count(const stream_t *stream) {
  return json_array_size(json_object_get(stream->whole, "samples"));
}

static void find_end(stream_t *stream) {
  const json_t *deltas = json_object_get(stream->whole, "timeDeltas");
  stream->end = stream->start;
  for (size_t i = 0; i < json_array_size(deltas); i++) {
    stream->end += json_number_value(json_array_get(deltas, i));
  }
}

static int compare_threads(thread_key_t a, thread_key_t b) {
  return a.process != b.process ? WS_COMPARE(a.process, b.process) : WS_COMPARE(a.thread, b.thread);
}

static int compare_streams(const void *a, const void *b) {
  const stream_t *first = a, *second = b;
  int order = compare_threads(first->thread, second->thread);
  return order ? order : WS_COMPARE(first->start, second->start);
}

static void leave_out(stream_t *stream, size_t *inout_samples) {
  *inout_samples += sample_count(stream);
  json_decref(stream->whole);
  stream->whole = NULL;
}

// Two profiles of one time would count it twice, and two rates would weigh it wrongly.
static void choose_streams(trace_t *trace) {
  ws_v8_profile_t *profile = trace->profile;
  WS_SORT(&trace->streams, compare_streams);
  source_t best = OTHER;
  for (size_t i = 0; i < trace->streams.count; i++) {
    const stream_t *stream = &trace->streams.items[i];
    if (stream->has_start && sample_count(stream) && stream->source > best) best = stream->source;
  }
  stream_t *last = NULL;
  for (size_t i = 0; i < trace->streams.count; i++) {
    stream_t *stream = &trace->streams.items[i];
    // That includes one that began before the trace, and so has no start in it.
    if (stream->source < best) leave_out(stream, &profile->duplicate_count);
    if (!stream->has_start || !sample_count(stream)) leave_out(stream, &profile->startless_count);
    if (!stream->whole) continue;
    find_end(stream);
    if (last && compare_threads(last->thread, stream->thread) == 0 && stream->start < last->end) {
      bool is_longer = stream->end - stream->start > last->end - last->start;
      leave_out(is_longer ? last : stream, &profile->duplicate_count);
    }
    if (stream->whole) last = stream;
  }
}

static uint32_t as_number(int64_t id) {
  return id > 0 && id < WS_NONE ? (uint32_t)id : 0;
}

static ws_status_t add_stream(trace_t *trace, const stream_t *stream) {
  uint32_t id;
  WS_TRY(ws_key_set_add(&trace->threads, &stream->thread, sizeof stream->thread, &id));
  WS_TRY(WS_RESIZE(&trace->profile->threads, trace->threads.count));
  trace->profile->threads.items[id] =
      (ws_thread_t){.process_number = as_number(stream->thread.process),
                    .number = as_number(stream->thread.thread)};
  return ws_v8_add_cpuprofile(trace->profile, stream->whole, id);
}

static uint32_t find_thread(const trace_t *trace, const label_t *label) {
  return ws_key_set_find(&trace->threads, &label->thread, sizeof label->thread);
}

static ws_status_t name_processes(trace_t *trace) {
  ws_key_set_t processes = {0};
  WS_VECTOR(const char *) names = {0};
  ws_status_t status = WS_RESIZE(&names, trace->process_names.count);
  for (size_t i = 0; !status && i < trace->process_names.count; i++) {
    const label_t *label = &trace->process_names.items[i];
    uint32_t number = as_number(label->thread.process), id;
    status = ws_key_set_add(&processes, &number, sizeof number, &id);
    if (!status && label->text[0]) names.items[id] = label->text;
  }
  for (size_t i = 0; !status && i < trace->profile->threads.count; i++) {
    ws_thread_t *thread = &trace->profile->threads.items[i];
    uint32_t id = ws_key_set_find(&processes, &thread->process_number, sizeof(uint32_t));
    if (id != WS_NONE) thread->process = names.items[id];
  }
  ws_key_set_release(&processes);
  WS_RELEASE(&names);
  return status;
}

static ws_status_t add_labels(trace_t *trace) {
  ws_v8_profile_t *profile = trace->profile;
  for (size_t i = 0; i < trace->thread_names.count; i++) {
    const label_t *label = &trace->thread_names.items[i];
    uint32_t id = find_thread(trace, label);
    if (id != WS_NONE && label->text[0]) profile->threads.items[id].name = label->text;
  }
  for (size_t i = 0; i < trace->marks.count; i++) {
    const label_t *label = &trace->marks.items[i];
    ws_v8_mark_t mark = {label->time, label->text, find_thread(trace, label)};
    if (mark.thread != WS_NONE) WS_TRY(WS_PUSH(&profile->marks, mark));
  }
  return name_processes(trace);
}

static ws_status_t read_trace(trace_t *trace, ws_json_list_t *events) {
  while (ws_json_next(events)) WS_TRY(add_event(trace, events->value));
  WS_TRY(ws_json_list_status(events));
  WS_TRY(join_pieces(trace));
  choose_streams(trace);
  for (size_t i = 0; i < trace->streams.count; i++) {
    if (trace->streams.items[i].whole) WS_TRY(add_stream(trace, &trace->streams.items[i]));
  }
  if (trace->threads.count) return add_labels(trace);
  if (!trace->has_events && trace->streams.count == 0)
    return ws_error("not a trace or another known profile: it is JSON of another kind");
  if (trace->profile->startless_count) {
    return ws_error("the trace has lost the start of its samples; record a shorter time");
  }
  return ws_error(
      "the trace has no samples of V8's profiler; record it with JavaScript samples on");
}

ws_status_t ws_v8_add_trace(ws_v8_profile_t *profile, ws_json_list_t events) {
  trace_t trace = {.profile = profile};
  ws_status_t status = read_trace(&trace, &events);
  for (size_t i = 0; i < trace.streams.count; i++) json_decref(trace.streams.items[i].whole);
  ws_key_set_release(&trace.stream_keys);
  ws_key_set_release(&trace.threads);
  WS_RELEASE(&trace.streams);
  WS_RELEASE(&trace.pieces);
  WS_RELEASE(&trace.marks);
  WS_RELEASE(&trace.thread_names);
  WS_RELEASE(&trace.process_names);
  return status;
}
