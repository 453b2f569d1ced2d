// The Firefox Profiler's processed format, which it upgrades from any earlier version. Its tables
// are objects of columns. A track, which it calls a thread, holds one metric of one thread.
#include <inttypes.h>

#include "output/export/export.h"
#include "output/export/stacks.h"
#include "output/json.h"

// From this version on, all tracks share their tables.
enum { GECKO_VERSION = 24, PROCESSED_VERSION = 60 };
enum { MILLISECOND = 1000000, MOST_COLUMNS = 9 };
static const int64_t null = INT64_MIN;

// The profiler takes the grey one for its default.
typedef enum category_t { OTHER, GUEST, HOST, ENGINE } category_t;
static const char *const categories[][2] = {
    {"Other", "grey"}, {"Guest", "blue"}, {"Host", "orange"}, {"Engine", "green"}};

typedef struct firefox_t {
  ws_stacks_t stacks;
  FILE *stream;
  ws_stack_samples_t marks;  // The node of each is the mark's id.
  size_t track_count;
  json_t *strings;
  ws_key_set_t files;
  ws_writer_t columns[MOST_COLUMNS];  // Of the table at hand, with a comma before each cell.
  size_t row_count;
} firefox_t;

static int64_t add_string(firefox_t *firefox, const char *text) {
  ws_value_push(&firefox->strings, json_string(text));
  return (int64_t)json_array_size(firefox->strings) - 1;
}

#define ADD_ROW(firefox, ...) \
  add_row(firefox, (const int64_t[]){__VA_ARGS__}, WS_COUNT_OF(((const int64_t[]){__VA_ARGS__})))

static void add_row(firefox_t *firefox, const int64_t *cells, size_t count) {
  for (size_t i = 0; i < count; i++) {
    ws_write_format(&firefox->columns[i], cells[i] == null ? ",null" : ",%" PRId64, cells[i]);
  }
  firefox->row_count++;
}

// Writes and forgets the rows. `titles` has those of the columns, with spaces between them.
static ws_status_t write_table(firefox_t *firefox, const char *start, const char *titles) {
  (void)fprintf(firefox->stream, ",\n%s\"length\":%zu", start, firefox->row_count);
  for (ws_writer_t *column = firefox->columns; *titles; column++) {
    int size = (int)strcspn(titles, " ");
    (void)fprintf(firefox->stream, ",\n\"%.*s\":[%s]", size, titles,
                  ws_writer_text(column) + (column->size && !column->failed));
    WS_TRY(ws_writer_status(column));
    column->size = 0;
    titles += size + (titles[size] == ' ');
  }
  (void)fputc('}', firefox->stream);
  firefox->row_count = 0;
  return WS_OK;
}

static ws_status_t write_functions(firefox_t *firefox) {
  const ws_stacks_t *stacks = &firefox->stacks;
  for (uint32_t i = 0; i < stacks->symbols.count; i++) {
    const ws_symbol_t *symbol = &stacks->symbols.items[i];
    uint32_t file = 0;
    if (symbol->file) WS_TRY(ws_key_set_add(&firefox->files, &symbol->file, sizeof(char *), &file));
    ADD_ROW(firefox, add_string(firefox, symbol->label), symbol->file ? file : null,
            symbol->line ? symbol->line : null, null,
            symbol->module == WS_NONE ? -1 : (int64_t)symbol->module, false, false);
  }
  WS_TRY(write_table(firefox, "\"funcTable\":{",
                     "name source lineNumber columnNumber resource isJS relevantForJS"));
  const char **files = firefox->files.keys;
  for (size_t i = 0; i < firefox->files.count; i++)
    ADD_ROW(firefox, add_string(firefox, files[i]), null);
  return write_table(firefox, "\"sources\":{", "filename id");
}

static category_t category_of(ws_function_kind_t kind) {
  if (kind == WS_FUNCTION_MARKER) return OTHER;
  if (kind == WS_FUNCTION_HOST) return HOST;
  return kind == WS_FUNCTION_ENGINE ? ENGINE : GUEST;
}

static ws_status_t write_stacks(firefox_t *firefox) {
  const ws_stacks_t *stacks = &firefox->stacks;
  for (size_t i = 0; i < stacks->sites.count; i++) {
    const ws_stack_site_t *site = ws_stacks_site(stacks, i);
    const ws_symbol_t *symbol = &stacks->symbols.items[site->symbol];
    // A line can only be in its function's file.
    ADD_ROW(firefox, site->symbol, site->line && site->file == symbol->file ? site->line : null,
            null, (int64_t)site->inline_depth, category_of(symbol->kind), 0, -1, null, 0);
  }
  WS_TRY(write_table(
      firefox, "\"frameTable\":{",
      "func line column inlineDepth category subcategory address nativeSymbol innerWindowID"));
  for (size_t i = 0; i < stacks->tree.nodes.count; i++) {
    const ws_node_t *node = &stacks->tree.nodes.items[i];
    ADD_ROW(firefox, node->frame, node->parent == WS_NONE ? null : node->parent);
  }
  return write_table(firefox, "\"stackTable\":{", "frame prefix");
}

static ws_status_t write_shared(firefox_t *firefox) {
  const ws_profile_t *profile = firefox->stacks.profile;
  WS_TRY(write_table(firefox, "\"shared\":{\"nativeSymbols\":{",
                     "libIndex address name functionSize"));
  for (size_t i = 0; i < profile->modules.count; i++)
    ADD_ROW(firefox, add_string(firefox, profile->modules.items[i].name), null, null, 0);
  WS_TRY(write_table(firefox, "\"resourceTable\":{", "name lib host type"));
  WS_TRY(write_functions(firefox));
  WS_TRY(write_stacks(firefox));
  return ws_put_json(firefox->stream, ",\n\"stringArray\":", json_incref(firefox->strings));
}

static ws_status_t open_track(firefox_t *firefox, const ws_metric_t *metric, uint32_t id) {
  const ws_profile_t *profile = firefox->stacks.profile;
  const ws_thread_t *thread = &profile->threads.items[id];
  bool is_chosen = metric == profile->metric;
  FILE *stream = firefox->stream;
  ws_writer_t name = {0};
  if (id == WS_ANY_THREAD) ws_write_format(&name, "%s", ws_profile_title(profile));
  if (id != WS_ANY_THREAD) ws_write_thread_name(&name, thread);
  if (!is_chosen || !ws_is_sampled(metric)) ws_write_format(&name, " (%s)", metric->name);
  WS_TRY(ws_put_json(
      stream, firefox->track_count++ ? ",\n{\"name\":" : "{\"name\":", ws_text_value(&name)));
  WS_TRY(ws_put_json(stream, ",\"processName\":", json_string(ws_process_name(profile, thread))));
  WS_TRY(ws_put_json(stream, ",\"tid\":",
                     is_chosen ? json_integer(thread->number)
                               : json_sprintf("%" PRIu32 " %s", thread->number, metric->name)));
  bool is_main = is_chosen && thread->number == thread->process_number;
  (void)fprintf(stream, ",\"pid\":\"%" PRIu32 "\",\"isMainThread\":%s", thread->process_number,
                is_main ? "true" : "false");
  (void)fputs(
      ",\"processType\":\"default\",\"pausedRanges\":[],\"processStartupTime\":0,"
      "\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null",
      stream);
  return WS_OK;
}

static bool is_of_thread(const ws_stack_samples_t *list, size_t at, uint32_t thread) {
  return at < list->count && list->items[at].thread == thread;
}

// Without a timeline, each stack is one sample, and they are spread over that of other metrics.
static ws_status_t write_tracks(firefox_t *firefox, const ws_metric_t *metric) {
  const ws_profile_t *profile = firefox->stacks.profile;
  const ws_stack_samples_t *samples = &firefox->stacks.tree.samples, *marks = &firefox->marks;
  WS_TRY(ws_stack_tree_add(&firefox->stacks.tree, profile, metric));
  size_t events = profile->timeline.count;
  double unit = ws_has_timeline(metric) ? 1 : MILLISECOND;
  if (events && samples->count && !ws_has_timeline(metric))
    unit = (double)profile->timeline.items[events - 1].time / (double)samples->count;
  const char *start = ws_is_in_bytes(metric) ? "\"samples\":{\"weightType\":\"bytes\","
                                             : "\"samples\":{\"weightType\":\"samples\",";
  size_t at = 0, mark = metric == profile->metric ? 0 : marks->count;
  for (uint32_t thread = 0; thread < profile->threads.count; thread++) {
    if (!is_of_thread(samples, at, thread) && !is_of_thread(marks, mark, thread)) continue;
    WS_TRY(open_track(firefox, metric, thread));
    for (; is_of_thread(samples, at, thread); at++) {
      ADD_ROW(firefox, samples->items[at].node, (int64_t)samples->items[at].value);
      ws_write_format(&firefox->columns[2], ",%.3f",
                      (double)samples->items[at].time * unit / MILLISECOND);
    }
    WS_TRY(write_table(firefox, start, "stack weight time"));
    for (; is_of_thread(marks, mark, thread); mark++) {
      ADD_ROW(firefox, add_string(firefox, profile->marks.items[marks->items[mark].node].name),
              null, 0, OTHER, null);
      ws_write_format(&firefox->columns[5], ",%.3f", (double)marks->items[mark].time / MILLISECOND);
    }
    WS_TRY(write_table(firefox, "\"markers\":{", "name data phase category endTime startTime"));
    (void)fputc('}', firefox->stream);
  }
  return WS_OK;
}

static json_t *fact(const char *label, const char *value) {
  return json_pack("{s:s, s:s, s:s}", "label", label, "format", "string", "value", value);
}

// NULL if memory ran out.
static json_t *meta_of(const ws_profile_t *profile) {
  json_t *kinds = json_array();
  json_t *facts = json_array();
  ws_value_push(&facts, fact("Unit", profile->metric->unit));
  for (size_t i = 0; ws_caveat(profile, i); i++) {
    ws_value_push(&facts, fact("Note", ws_caveat(profile, i)));
  }
  for (size_t i = 0; i < WS_COUNT_OF(categories); i++) {
    ws_value_push(&kinds, json_pack("{s:s, s:s, s:[s]}", "name", categories[i][0], "color",
                                    categories[i][1], "subcategories", "Other"));
  }
  uint64_t time = ws_unit_time(profile->metric);
  return json_pack(
      "{s:i, s:i, s:f, s:i, s:i, s:i, s:s, s:s, s:b, s:b, s:b, s:[i], s:[], s:o, s:[{s:s, s:o}]}",
      "version", GECKO_VERSION, "preprocessedProfileVersion", PROCESSED_VERSION, "interval",
      time ? (double)time / MILLISECOND : 1.0, "startTime", 0, "processType", 0, "stackwalk", 0,
      "product", ws_profile_title(profile), "importedFrom", "wasmscope", "symbolicated", true,
      "usesOnlyOneStackType", true, "sourceCodeIsNotOnSearchfox", true, "initialSelectedThreads", 0,
      "markerSchema", "categories", kinds, "extra", "label", "wasmscope", "entries", facts);
}

static ws_status_t write_file(firefox_t *firefox) {
  const ws_profile_t *profile = firefox->stacks.profile;
  for (uint32_t id = 0; id < profile->marks.count; id++) {
    const ws_mark_t *mark = &profile->marks.items[id];
    if (mark->method != profile->metric->method || !profile->metric->timed_total) continue;
    WS_TRY(WS_PUSH(&firefox->marks, (ws_stack_sample_t){mark->time, 0, id, mark->thread}));
  }
  WS_SORT(&firefox->marks, ws_compare_samples);
  WS_TRY(ws_put_json(firefox->stream, "{\"meta\":", meta_of(profile)));
  (void)fputs(",\n\"libs\":[],\"pages\":[],\"counters\":[],\"threads\":[", firefox->stream);
  for (size_t i = 0; i < profile->metrics.count; i++) {
    const ws_metric_t *metric = ws_nth_metric(profile, i);
    if (!ws_is_redundant(profile, metric)) WS_TRY(write_tracks(firefox, metric));
  }
  (void)fputc(']', firefox->stream);
  WS_TRY(write_shared(firefox));
  (void)fputs("}}\n", firefox->stream);
  return WS_OK;
}

ws_status_t ws_export_firefox(const ws_profile_t *profile, const ws_report_options_t *options,
                              FILE *stream) {
  firefox_t firefox = {.stream = stream, .strings = json_array()};
  unsigned features = WS_WITH_LINES | WS_WITH_INLINING | WS_WITH_THREADS | WS_WITH_TIMES;
  ws_status_t status = ws_stacks_make(profile, options, features, &firefox.stacks);
  if (!status) status = write_file(&firefox);
  ws_stacks_release(&firefox.stacks);
  WS_RELEASE(&firefox.marks);
  json_decref(firefox.strings);
  ws_key_set_release(&firefox.files);
  for (size_t i = 0; i < MOST_COLUMNS; i++) ws_writer_release(&firefox.columns[i]);
  return status;
}
