// The Firefox Profiler's processed format, which it upgrades from any earlier version. Its tables
// are objects of columns.
#include <inttypes.h>

#include "output/export/export.h"
#include "output/export/stacks.h"
#include "output/json.h"

enum { GECKO_VERSION = 24, PROCESSED_VERSION = 49 };
static const double nanoseconds_per_millisecond = 1e6;
static const int64_t null_cell = INT64_MIN;

// The profiler takes the grey one for its default.
typedef enum category_t { OTHER, GUEST, HOST, ENGINE, CATEGORY_COUNT } category_t;
static const struct {
  const char *name;
  const char *colour;
} categories[] = {[OTHER] = {"Other", "grey"},
                  [GUEST] = {"Guest", "blue"},
                  [HOST] = {"Host", "orange"},
                  [ENGINE] = {"Engine", "green"}};

typedef struct column_t {
  const char *name;
  int64_t (*cell)(const ws_stacks_t *stacks, size_t row);
  const char *constant;  // Where there is no function.
} column_t;

// The strings are each symbol's label and file, then each module's name.
static int64_t label_string(const ws_stacks_t *stacks __attribute__((unused)), size_t symbol) {
  return (int64_t)(2 * symbol);
}

static int64_t file_string(const ws_stacks_t *stacks, size_t symbol) {
  return stacks->symbols.items[symbol].file ? (int64_t)(2 * symbol + 1) : null_cell;
}

static int64_t module_string(const ws_stacks_t *stacks, size_t module) {
  return (int64_t)(2 * stacks->symbols.count + module);
}

static int64_t symbol_module(const ws_stacks_t *stacks, size_t symbol) {
  uint32_t module = stacks->symbols.items[symbol].module;
  return module == WS_NONE ? -1 : (int64_t)module;
}

static int64_t symbol_line(const ws_stacks_t *stacks, size_t symbol) {
  uint32_t line = stacks->symbols.items[symbol].line;
  return line ? line : null_cell;
}

static int64_t site_symbol(const ws_stacks_t *stacks, size_t site) {
  return ws_stacks_site(stacks, site)->symbol;
}

static int64_t site_inline_depth(const ws_stacks_t *stacks, size_t site) {
  return ws_stacks_site(stacks, site)->inline_depth;
}

// A line can only be in its function's file.
static int64_t site_line(const ws_stacks_t *stacks, size_t id) {
  const ws_stack_site_t *site = ws_stacks_site(stacks, id);
  bool fits = site->line && site->file == stacks->symbols.items[site->symbol].file;
  return fits ? site->line : null_cell;
}

static int64_t site_category(const ws_stacks_t *stacks, size_t site) {
  ws_function_kind_t kind = stacks->symbols.items[site_symbol(stacks, site)].kind;
  if (kind == WS_FUNCTION_MARKER) return OTHER;
  if (kind == WS_FUNCTION_HOST) return HOST;
  return kind == WS_FUNCTION_ENGINE ? ENGINE : GUEST;
}

static int64_t path_site(const ws_stacks_t *stacks, size_t path) {
  return stacks->paths.items[path].site;
}

static int64_t path_parent(const ws_stacks_t *stacks, size_t path) {
  uint32_t parent = stacks->paths.items[path].parent;
  return parent == WS_NONE ? null_cell : parent;
}

static int64_t path_category(const ws_stacks_t *stacks, size_t path) {
  return site_category(stacks, stacks->paths.items[path].site);
}

static const column_t resource_columns[] = {
    {"name", module_string, NULL},
    {"lib", NULL, "null"},
    {"host", NULL, "null"},
    {"type", NULL, "0"},
    {0},
};

static const column_t function_columns[] = {
    {"name", label_string, NULL},      {"fileName", file_string, NULL},
    {"lineNumber", symbol_line, NULL}, {"resource", symbol_module, NULL},
    {"columnNumber", NULL, "null"},    {"isJS", NULL, "false"},
    {"relevantForJS", NULL, "false"},  {0},
};

static const column_t frame_columns[] = {
    {"func", site_symbol, NULL},
    {"line", site_line, NULL},
    {"inlineDepth", site_inline_depth, NULL},
    {"category", site_category, NULL},
    {"subcategory", NULL, "0"},
    {"address", NULL, "-1"},
    {"column", NULL, "null"},
    {"nativeSymbol", NULL, "null"},
    {"innerWindowID", NULL, "0"},
    {"implementation", NULL, "null"},
    {0},
};

static const column_t stack_columns[] = {
    {"frame", path_site, NULL},
    {"prefix", path_parent, NULL},
    {"category", path_category, NULL},
    {"subcategory", NULL, "0"},
    {0},
};

static void write_table(FILE *stream, const ws_stacks_t *stacks, const char *name,
                        const column_t *columns, size_t length) {
  (void)fprintf(stream, ",\n\"%s\":{\"length\":%zu", name, length);
  for (const column_t *column = columns; column->name; column++) {
    (void)fprintf(stream, ",\n\"%s\":[", column->name);
    for (size_t row = 0; row < length; row++) {
      if (row) (void)fputc(',', stream);
      int64_t cell = column->cell ? column->cell(stacks, row) : null_cell;
      if (cell == null_cell) {
        (void)fputs(column->cell ? "null" : column->constant, stream);
      } else {
        (void)fprintf(stream, "%" PRId64, cell);
      }
    }
    (void)fputc(']', stream);
  }
  (void)fputc('}', stream);
}

typedef struct sample_t {
  double time;
  uint64_t weight;
  uint32_t path;
} sample_t;

typedef WS_VECTOR(sample_t) samples_t;

// Without a timeline, each stack is one sample, and they are a millisecond apart.
static ws_status_t list_samples(const ws_stacks_t *stacks, samples_t *samples) {
  const ws_profile_t *profile = stacks->profile;
  for (size_t i = 0; ws_has_timeline(profile->metric) && i < profile->timeline.count; i++) {
    const ws_event_t *event = &profile->timeline.items[i];
    if (!ws_event_counts_for(profile, event, profile->metric)) continue;
    WS_TRY(WS_PUSH(samples, (sample_t){(double)event->time / nanoseconds_per_millisecond,
                                       event->value, stacks->path_of_node.items[event->node]}));
  }
  if (samples->count) return WS_OK;
  for (uint32_t path = stacks->first_root; path != WS_NONE; path = ws_next_path(stacks, path)) {
    uint64_t self = stacks->paths.items[path].self;
    if (self) WS_TRY(WS_PUSH(samples, (sample_t){(double)samples->count, self, path}));
  }
  return WS_OK;
}

static void write_samples(FILE *stream, const samples_t *samples) {
  (void)fprintf(stream, ",\n\"samples\":{\"length\":%zu,\"weightType\":\"samples\",\n\"stack\":[",
                samples->count);
  for (size_t i = 0; i < samples->count; i++) {
    (void)fprintf(stream, "%s%" PRIu32, i ? "," : "", samples->items[i].path);
  }
  (void)fputs("],\n\"time\":[", stream);
  for (size_t i = 0; i < samples->count; i++) {
    (void)fprintf(stream, "%s%.3f", i ? "," : "", samples->items[i].time);
  }
  (void)fputs("],\n\"weight\":[", stream);
  for (size_t i = 0; i < samples->count; i++) {
    (void)fprintf(stream, "%s%" PRIu64, i ? "," : "", samples->items[i].weight);
  }
  (void)fputs("]}", stream);
}

static ws_status_t write_strings(FILE *stream, const ws_stacks_t *stacks) {
  (void)fputs(",\n\"stringArray\":[", stream);
  for (size_t i = 0; i < stacks->symbols.count; i++) {
    const ws_symbol_t *symbol = &stacks->symbols.items[i];
    WS_TRY(ws_put_json(stream, i ? ",\n" : "", json_string(symbol->label)));
    WS_TRY(ws_put_json(stream, ",", json_string(symbol->file ? symbol->file : "")));
  }
  for (size_t i = 0; i < stacks->profile->modules.count; i++) {
    WS_TRY(ws_put_json(stream, ",\n", json_string(stacks->profile->modules.items[i].name)));
  }
  (void)fputc(']', stream);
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
  for (size_t i = 0; i < CATEGORY_COUNT; i++) {
    ws_value_push(&kinds, json_pack("{s:s, s:s, s:[s]}", "name", categories[i].name, "color",
                                    categories[i].colour, "subcategories", "Other"));
  }
  uint64_t time = ws_unit_time(profile->metric);
  return json_pack(
      "{s:i, s:i, s:f, s:i, s:i, s:i, s:s, s:s, s:b, s:b, s:b, s:[], s:o, s:[{s:s, s:o}]}",
      "version", GECKO_VERSION, "preprocessedProfileVersion", PROCESSED_VERSION, "interval",
      time ? (double)time / nanoseconds_per_millisecond : 1.0, "startTime", 0, "processType", 0,
      "stackwalk", 0, "product", ws_profile_title(profile), "importedFrom", "wasmscope",
      "symbolicated", true, "usesOnlyOneStackType", true, "sourceCodeIsNotOnSearchfox", true,
      "markerSchema", "categories", kinds, "extra", "label", "wasmscope", "entries", facts);
}

static const char empty_thread[] =
    ",\n\"libs\":[],\"pages\":[],\"counters\":[],\"threads\":[{\"processType\":\"default\","
    "\"pid\":\"1\",\"tid\":1,\"isMainThread\":true,\"processStartupTime\":0,"
    "\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],\n"
    "\"markers\":{\"length\":0,\"data\":[],\"name\":[],\"startTime\":[],\"endTime\":[],"
    "\"phase\":[],\"category\":[]},\n"
    "\"nativeSymbols\":{\"length\":0,\"libIndex\":[],\"address\":[],\"name\":[],"
    "\"functionSize\":[]}";

static ws_status_t write_file(FILE *stream, const ws_stacks_t *stacks, const samples_t *samples) {
  const ws_profile_t *profile = stacks->profile;
  WS_TRY(ws_put_json(stream, "{\"meta\":", meta_of(profile)));
  (void)fputs(empty_thread, stream);
  WS_TRY(ws_put_json(stream, ",\n\"name\":", json_string(ws_profile_title(profile))));
  write_table(stream, stacks, "resourceTable", resource_columns, profile->modules.count);
  write_table(stream, stacks, "funcTable", function_columns, stacks->symbols.count);
  write_table(stream, stacks, "frameTable", frame_columns, stacks->sites.count);
  write_table(stream, stacks, "stackTable", stack_columns, stacks->paths.count);
  write_samples(stream, samples);
  WS_TRY(write_strings(stream, stacks));
  (void)fputs("}]}\n", stream);
  return WS_OK;
}

ws_status_t ws_export_firefox(const ws_profile_t *profile, const ws_report_options_t *options,
                              FILE *stream) {
  ws_stacks_t stacks;
  samples_t samples = {0};
  ws_stack_shape_t shape = {.detail = WS_DETAIL_LINE, .shows_inlining = true};
  ws_status_t status = ws_stacks_make(profile, options, shape, &stacks);
  if (!status) status = list_samples(&stacks, &samples);
  if (!status) status = write_file(stream, &stacks, &samples);
  WS_RELEASE(&samples);
  ws_stacks_release(&stacks);
  return status;
}
