// The keys are listed in docs/reading-profiles.md. Only one record is in memory at a time.
#include <jansson.h>

#include "view/calls.h"
#include "view/header.h"
#include "view/names.h"
#include "view/report.h"

typedef struct report_t {
  const ws_profile_t *profile;
  const ws_report_options_t *options;
  FILE *stream;
  ws_walk_t walk;
  ws_names_t names;
  size_t keys;
  size_t items;  // Of the open list.
  bool failed;
} report_t;

static json_t *count_of(uint64_t value) {
  return json_integer(value > INT64_MAX ? INT64_MAX : (json_int_t)value);
}

// These all consume the value, which is NULL where memory ran out.

static void set(report_t *report, json_t *record, const char *key, json_t *value) {
  report->failed |= json_object_set_new(record, key, value) != 0;
}

static void write_value(report_t *report, json_t *value) {
  if (json_dumpf(value, report->stream, JSON_ENCODE_ANY) != 0 && !ferror(report->stream)) {
    report->failed = true;
  }
  json_decref(value);
}

static void write_item(report_t *report, json_t *value) {
  (void)fputs(report->items++ ? ",\n    " : "\n    ", report->stream);
  write_value(report, value);
}

static void write_key(report_t *report, const char *key) {
  (void)fprintf(report->stream, "%s\n  \"%s\": ", report->keys++ ? "," : "{", key);
}

static void open_list(report_t *report, const char *key) {
  write_key(report, key);
  (void)fputc('[', report->stream);
  report->items = 0;
}

static void close_list(report_t *report) {
  (void)fputs(report->items ? "\n  ]" : "]", report->stream);
}

static json_t *run_record(report_t *report) {
  const ws_run_t *run = &report->profile->run;
  json_t *record = json_pack("{s:s*, s:s*, s:s}", "command", run->command, "ending", run->ending,
                             "clock", run->includes_waiting ? "wall" : "cpu");
  if (run->rate) set(report, record, "rate", count_of(run->rate));
  if (run->start_up_time) set(report, record, "start_up_ns", count_of(run->start_up_time));
  if (run->wall_time) set(report, record, "wall_ns", count_of(run->wall_time));
  if (run->cpu_time) set(report, record, "cpu_ns", count_of(run->cpu_time));
  set(report, record, "running_samples", count_of(run->running_samples));
  set(report, record, "waiting_samples", count_of(run->waiting_samples));
  set(report, record, "lost_samples", count_of(run->lost_samples));
  set(report, record, "incomplete_samples", count_of(ws_incomplete_value(&report->walk)));
  return record;
}

static json_t *function_record(report_t *report, const ws_row_t *row) {
  const ws_group_t *group = &row->group;
  const ws_profile_t *profile = report->profile;
  const char *module = group->module == WS_NONE ? NULL : profile->modules.items[group->module].name;
  uint32_t index = group->inlined ? WS_NONE : profile->functions.items[row->function].index;
  return json_pack("{s:s?, s:o, s:s, s:s}", "module", module, "index",
                   index == WS_NONE ? json_null() : count_of(index), "name",
                   ws_row_name(&report->names, row), "kind", ws_group_kind(group));
}

static json_t *line_record(report_t *report, const ws_row_t *row) {
  return json_pack("{s:s, s:o, s:s}", "file", row->group.file, "line", count_of(row->group.line),
                   "function", ws_row_name(&report->names, row));
}

static json_t *file_record(report_t *report __attribute__((unused)), const ws_row_t *row) {
  return json_pack("{s:s}", "file", row->group.file);
}

static json_t *module_record(report_t *report, const ws_row_t *row) {
  uint32_t id = row->group.module;
  const ws_profile_module_t *module = id == WS_NONE ? NULL : &report->profile->modules.items[id];
  return json_pack("{s:s?, s:s*, s:s}", "module", module ? module->name : NULL, "path",
                   module ? module->path : NULL, "kind", ws_group_kind(&row->group));
}

static json_t *with_values(report_t *report, json_t *record, uint64_t self, uint64_t inclusive) {
  set(report, record, "self", count_of(self));
  if (report->profile->has_stacks) set(report, record, "inclusive", count_of(inclusive));
  return record;
}

static bool has_file(const ws_group_t *group) {
  return group->file != NULL;
}

static bool has_no_file(const ws_group_t *group) {
  return group->file == NULL;
}

static bool is_inlined(const ws_group_t *group) {
  return group->inlined;
}

typedef struct list_t {
  const char *key;
  ws_grouping_t grouping;
  bool needs_lines;
  bool (*has)(const ws_group_t *group);  // NULL for all rows.
  json_t *(*record)(report_t *report, const ws_row_t *row);
} list_t;

static const list_t lists[] = {
    {"functions", WS_BY_FUNCTION, false, NULL, function_record},
    {"inlined", WS_BY_SOURCE_FUNCTION, true, is_inlined, function_record},
    {"lines", WS_BY_LINE, true, has_file, line_record},
    {"without_line", WS_BY_LINE, true, has_no_file, function_record},
    {"files", WS_BY_FILE, true, has_file, file_record},
    {"modules", WS_BY_MODULE, false, NULL, module_record},
};

static bool is_wanted(const report_t *report, uint64_t value) {
  return report->items < report->options->limit &&
         ws_reaches(value, report->options->threshold, report->profile->total);
}

static void write_list(report_t *report, const list_t *list, const ws_table_t *table) {
  open_list(report, list->key);
  for (size_t i = 0; i < table->rows.count && is_wanted(report, table->rows.items[i].self); i++) {
    const ws_row_t *row = &table->rows.items[i];
    // A count of 0 is a finding, while no sample is none.
    if (!row->inclusive && ws_is_sampled(report->profile)) break;
    if (list->has && !list->has(&row->group)) continue;
    write_item(report, with_values(report, list->record(report, row), row->self, row->inclusive));
  }
  close_list(report);
}

static ws_status_t write_lists(report_t *report) {
  ws_table_t table = {0};
  ws_status_t status = WS_OK;
  for (const list_t *list = lists; !status && list < lists + WS_COUNT_OF(lists); list++) {
    if (list->needs_lines && !ws_has_lines(report->profile)) continue;
    if (list == lists || list->grouping != table.grouping) {
      ws_table_release(&table);
      status = ws_table_make(&report->walk, list->grouping, &table);
    }
    if (!status) write_list(report, list, &table);
  }
  ws_table_release(&table);
  return status;
}

static ws_status_t write_tree(report_t *report, const ws_table_t *table) {
  ws_tree_t tree;
  ws_status_t status = ws_tree_make(report->profile, table, report->options->threshold, &tree);
  open_list(report, "tree");
  for (size_t i = 0; i < tree.count && i < report->options->limit; i++) {
    const ws_branch_t *branch = &tree.items[i];
    json_t *record = function_record(report, &table->rows.items[branch->row]);
    set(report, record, "depth", count_of(branch->depth));
    set(report, record, "recursive", json_boolean(branch->recursive));
    write_item(report, with_values(report, record, branch->self, branch->inclusive));
  }
  close_list(report);
  WS_RELEASE(&tree);
  return status;
}

static void write_edges(report_t *report, const char *key, const ws_table_t *table,
                        const ws_edges_t *edges) {
  open_list(report, key);
  for (size_t i = 0; i < edges->count && is_wanted(report, edges->items[i].value); i++) {
    json_t *record = function_record(report, &table->rows.items[edges->items[i].row]);
    set(report, record, "inclusive", count_of(edges->items[i].value));
    write_item(report, record);
  }
  close_list(report);
}

static ws_status_t write_neighbours(report_t *report, const ws_table_t *table, uint32_t chosen) {
  const ws_row_t *row = &table->rows.items[chosen];
  write_key(report, "function");
  write_value(report, with_values(report, function_record(report, row), row->self, row->inclusive));
  ws_neighbours_t neighbours;
  ws_status_t status = ws_neighbours_make(&report->walk, table, chosen, &neighbours);
  write_edges(report, "callers", table, &neighbours.callers);
  write_edges(report, "callees", table, &neighbours.callees);
  ws_neighbours_release(&neighbours);
  return status;
}

static void write_totals(report_t *report) {
  write_key(report, "unit");
  write_value(report, json_string(report->profile->unit));
  write_key(report, "total");
  write_value(report, count_of(report->profile->total));
  if (!ws_is_sampled(report->profile)) return;
  write_key(report, "run");
  write_value(report, run_record(report));
}

static void write_notes(report_t *report) {
  open_list(report, "notes");
  for (size_t i = 0; i < report->profile->notes.count; i++) {
    write_item(report, json_string(report->profile->notes.items[i]));
  }
  close_list(report);
}

static ws_status_t write_report(report_t *report, ws_table_t *functions) {
  const ws_report_options_t *options = report->options;
  WS_TRY(ws_walk_make(report->profile, &report->walk));
  WS_TRY(ws_names_make(report->profile, options->raw_names, &report->names));
  if (options->tree || options->function) {
    WS_TRY(ws_table_make(&report->walk, ws_report_functions(options), functions));
  }
  uint32_t chosen = WS_NONE;
  if (options->function) {
    WS_TRY(ws_find_function(&report->names, &report->walk, functions, options->function, &chosen));
  }
  write_totals(report);
  WS_TRY(write_lists(report));
  if (options->tree) WS_TRY(write_tree(report, functions));
  if (chosen != WS_NONE) WS_TRY(write_neighbours(report, functions, chosen));
  write_notes(report);
  (void)fputs("\n}\n", report->stream);
  return report->failed ? ws_out_of_memory() : WS_OK;
}

ws_status_t ws_report_json(const ws_profile_t *profile, const ws_report_options_t *options,
                           FILE *stream) {
  report_t report = {.profile = profile, .options = options, .stream = stream};
  ws_table_t functions = {0};
  ws_status_t status = write_report(&report, &functions);
  ws_table_release(&functions);
  ws_names_release(&report.names);
  ws_walk_release(&report.walk);
  return status;
}
