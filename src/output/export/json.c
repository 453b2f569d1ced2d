// The keys are listed in docs/reference.md. Only one record is in memory at a time.
#include "output/json.h"

#include "analysis/calls.h"
#include "analysis/find.h"
#include "output/report.h"
#include "output/series.h"

typedef struct report_t {
  const ws_profile_t *profile;
  const ws_report_options_t *options;
  FILE *stream;
  ws_walk_t walk;
  ws_names_t names;
  size_t keys;
  size_t items;        // Of the open list.
  ws_status_t status;  // Of the values that were written.
} report_t;

static json_t *count_of(uint64_t value) {
  return json_integer(value > INT64_MAX ? INT64_MAX : (json_int_t)value);
}

// These two consume the value.
static void write_value(report_t *report, json_t *value) {
  report->status = ws_status_first(report->status, ws_put_spaced_json(report->stream, "", value));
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
  const ws_run_t *run = report->profile->run;
  json_t *record = json_pack("{s:s*, s:s*}", "command", run->command, "ending", run->ending);
  if (run->start_up_time) ws_value_set(&record, "start_up_ns", count_of(run->start_up_time));
  if (run->wall_time) ws_value_set(&record, "wall_ns", count_of(run->wall_time));
  if (run->cpu_time) ws_value_set(&record, "cpu_ns", count_of(run->cpu_time));
  const ws_metric_t *metric = report->profile->metric;
  ws_sample_counts_t samples = ws_sample_counts(report->profile);
  if (!ws_is_sampled(metric)) return record;
  // As --clock names it.
  bool is_busy = strcmp(metric->name, WS_BUSY_METRIC) == 0;
  ws_value_set(&record, "clock", json_string(is_busy ? WS_CPU_METRIC : metric->name));
  if (!metric->has_stacks) return record;
  if (metric->rate) ws_value_set(&record, "rate", count_of(metric->rate));
  ws_value_set(&record, "running_samples", count_of(samples.running));
  ws_value_set(&record, "waiting_samples", count_of(samples.waiting));
  ws_value_set(&record, "lost_samples", count_of(run->lost_samples));
  ws_value_set(&record, "incomplete_samples", count_of(ws_incomplete_value(&report->walk)));
  return record;
}

static json_t *function_record(report_t *report, const ws_row_t *row) {
  const ws_group_t *group = &row->group;
  const ws_profile_t *profile = report->profile;
  const char *module = group->module == WS_NONE ? NULL : profile->modules.items[group->module].name;
  uint32_t index = group->inlined ? WS_NONE : profile->functions.items[row->function].index;
  return json_pack("{s:s?, s:o, s:s, s:s}", "module", module, "index",
                   index == WS_NONE ? json_null() : count_of(index), "name",
                   ws_row_name(&report->names, row), "kind", ws_row_kind(profile, row));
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
                   module ? module->path : NULL, "kind", ws_row_kind(report->profile, row));
}

static json_t *section_record(report_t *report __attribute__((unused)), const ws_row_t *row) {
  return json_pack("{s:s}", "name", row->group.name);
}

static json_t *group_record(report_t *report, const ws_row_t *row) {
  const char *kind = ws_row_kind(report->profile, row);
  json_t *record =
      json_pack("{s:s, s:s}", "name", row->group.name ? row->group.name : kind, "kind", kind);
  if (row->instances) ws_value_set(&record, "instances", count_of(row->instances));
  return record;
}

static void set_thread_ids(json_t **record, const ws_thread_t *thread) {
  if (thread->process_number) ws_value_set(record, "process_id", count_of(thread->process_number));
  if (thread->number) ws_value_set(record, "thread_id", count_of(thread->number));
}

static json_t *thread_record(report_t *report, const ws_row_t *row) {
  const ws_thread_t *thread = &report->profile->threads.items[row->group.thread];
  ws_writer_t name = {0};
  ws_write_thread_name(&name, thread);
  json_t *record = json_pack("{s:s, s:s}", "process", ws_process_name(report->profile, thread),
                             "name", name.failed ? NULL : ws_writer_text(&name));
  ws_writer_release(&name);
  set_thread_ids(&record, thread);
  return record;
}

static json_t *with_values(report_t *report, json_t *record, uint64_t self, uint64_t inclusive) {
  ws_value_set(&record, "self", count_of(self));
  if (report->profile->metric->has_stacks) ws_value_set(&record, "inclusive", count_of(inclusive));
  return record;
}

static json_t *ratio_record(ws_ratio_t ratio) {
  return json_pack("{s:o, s:o}", "ran", count_of(ratio.ran), "total", count_of(ratio.total));
}

static void set_function_counts(report_t *report, json_t **record, const ws_row_t *row) {
  const ws_function_t *function = &report->profile->functions.items[row->function];
  if (!function->has_counts) return;
  if (report->profile->executions.has_calls) {
    ws_value_set(record, "calls", count_of(function->counts.calls));
  }
  if (report->profile->executions.lacks_counts) {
    ws_value_set(record, "ran", json_boolean(ws_has_run(function)));
  }
  if (report->walk.coverage.has_order) {
    ws_value_set(record, "first_call", count_of(function->counts.first_call));
  }
  if (function->code.size) ws_value_set(record, "bytes", count_of(function->code.size));
  double time = ws_row_time_each(report->walk.timing, row);
  if (time > 0) ws_value_set(record, "ns_per_call", json_real(time));
}

static json_t *execution_value(const report_t *report, uint64_t count) {
  return report->profile->executions.lacks_counts ? json_boolean(count) : count_of(count);
}

static void set_line_counts(report_t *report, json_t **record, const ws_row_t *row) {
  const char *key = report->profile->executions.lacks_counts ? "ran" : "count";
  if (row->counts.lines.total)
    ws_value_set(record, key, execution_value(report, row->counts.count));
  double time = ws_row_time_each(report->walk.timing, row);
  if (time > 0) ws_value_set(record, "ns_per_count", json_real(time));
}

// A metric cannot take a key that has another meaning.
static void set_other_metrics(report_t *report, json_t **record, ws_grouping_t grouping,
                              const ws_row_t *row) {
  const ws_profile_t *profile = report->profile;
  for (size_t i = 0; i < profile->metrics.count; i++) {
    const ws_metric_t *metric = &profile->metrics.items[i];
    if (!ws_table_has_metric(profile, grouping, metric) || json_object_get(*record, metric->name))
      continue;
    ws_value_set(record, metric->name, count_of(row->values[i]));
  }
}

static void set_group_counts(report_t *report, json_t **record, const ws_row_t *row) {
  if (report->profile->executions.has_calls) {
    ws_value_set(record, "calls", count_of(row->counts.calls));
  }
  json_t *coverage = json_pack("{s:o}", "functions", ratio_record(row->counts.functions));
  if (row->counts.lines.total) ws_value_set(&coverage, "lines", ratio_record(row->counts.lines));
  ws_value_set(record, "coverage", coverage);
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

static bool has_values_by_line(const ws_profile_t *profile) {
  return ws_has_lines(profile) && ws_knows_lines(profile->metric);
}

typedef struct list_t {
  const char *key;
  ws_grouping_t grouping;
  bool (*is_known)(const ws_profile_t *profile);  // NULL for always.
  bool (*has)(const ws_group_t *group);           // NULL for all rows.
  json_t *(*record)(report_t *report, const ws_row_t *row);
  void (*set_counts)(report_t *report, json_t **record, const ws_row_t *row);  // May be NULL.
} list_t;

static const list_t lists[] = {
    {"functions", WS_BY_FUNCTION, NULL, NULL, function_record, set_function_counts},
    {"inlined", WS_BY_SOURCE_FUNCTION, has_values_by_line, is_inlined, function_record, NULL},
    {"lines", WS_BY_LINE, has_values_by_line, has_file, line_record, set_line_counts},
    {"without_line", WS_BY_LINE, ws_has_lines, has_no_file, function_record, NULL},
    {"files", WS_BY_FILE, ws_has_lines, has_file, file_record, set_group_counts},
    {"modules", WS_BY_MODULE, NULL, NULL, module_record, set_group_counts},
    {"threads", WS_BY_THREAD, NULL, NULL, thread_record, NULL},
    {"sections", WS_BY_SECTION, NULL, NULL, section_record, NULL},
    {"packages", WS_BY_PACKAGE, NULL, NULL, group_record, set_group_counts},
    {"generics", WS_BY_GENERIC, NULL, NULL, group_record, NULL},
};

static bool is_wanted(const report_t *report, uint64_t value) {
  return report->items < report->options->limit &&
         ws_reaches(value, report->options->threshold, report->profile->metric->total);
}

static bool has_values(const report_t *report, const ws_row_t *row) {
  for (size_t i = 0; row->values && i < report->profile->metrics.count; i++) {
    if (row->values[i]) return true;
  }
  return false;
}

static void write_list(report_t *report, const list_t *list, const ws_table_t *table) {
  open_list(report, list->key);
  for (size_t i = 0; i < table->rows.count; i++) {
    const ws_row_t *row = &table->rows.items[i];
    // A count of 0 is a finding, while no sample is none.
    bool is_listed = report->profile->metric->is_complete && row->group.kind == WS_FUNCTION_GUEST &&
                     (list->grouping == WS_BY_FUNCTION || list->grouping == WS_BY_MODULE);
    bool has_counts = row->counts.functions.total || row->counts.lines.total;
    if (!row->inclusive && !has_values(report, row) && !has_counts && !is_listed) continue;
    if (!is_wanted(report, row->self) || (list->has && !list->has(&row->group))) continue;
    json_t *record = with_values(report, list->record(report, row), row->self, row->inclusive);
    if (report->profile->metric->is_of_file && ws_follows_inlining(table->grouping))
      ws_value_set(&record, "inclusive", count_of(row->inclusive));
    if (report->profile->executions.method && list->set_counts)
      list->set_counts(report, &record, row);
    set_other_metrics(report, &record, table->grouping, row);
    write_item(report, record);
  }
  close_list(report);
}

static ws_status_t write_lists(report_t *report) {
  ws_table_t table = {0};
  ws_status_t status = WS_OK;
  for (const list_t *list = lists; !status && list < lists + WS_COUNT_OF(lists); list++) {
    if (list->is_known && !list->is_known(report->profile)) continue;
    ws_grouping_t grouping = list->grouping;
    if (grouping >= WS_BY_SECTION && grouping <= WS_BY_GENERIC) {
      if (grouping != report->options->by && !report->profile->metric->is_of_file) continue;
      grouping = ws_report_grouping(report->options, grouping);
    }
    if (list == lists || grouping != table.grouping) {
      ws_table_release(&table);
      status = ws_table_make(&report->walk, grouping, &table);
    }
    if (!status && list == lists) {
      status = ws_sort_functions(report->profile, report->options->sort, report->options->never_ran,
                                 &table);
    }
    if (!status) write_list(report, list, &table);
  }
  ws_table_release(&table);
  return status;
}

static ws_status_t write_tree(report_t *report, const ws_table_t *table, uint32_t root) {
  ws_call_tree_t tree;
  ws_status_t status =
      ws_call_tree_make(report->profile, table, root, report->options->threshold, &tree);
  open_list(report, "tree");
  for (size_t i = 0; i < tree.count && i < report->options->limit; i++) {
    const ws_branch_t *branch = &tree.items[i];
    json_t *record = function_record(report, &table->rows.items[branch->row]);
    ws_value_set(&record, "depth", count_of(branch->depth));
    if (ws_calls_metric(report->profile)) ws_value_set(&record, "calls", count_of(branch->calls));
    ws_value_set(&record, "recursive", json_boolean(branch->recursive));
    write_item(report, with_values(report, record, branch->self, branch->inclusive));
  }
  close_list(report);
  WS_RELEASE(&tree);
  return status;
}

static void write_edges(report_t *report, const char *key, const ws_table_t *table,
                        const ws_call_edges_t *edges) {
  open_list(report, key);
  for (size_t i = 0; i < edges->count && is_wanted(report, edges->items[i].value); i++) {
    json_t *record = function_record(report, &table->rows.items[edges->items[i].row]);
    ws_value_set(&record, "inclusive", count_of(edges->items[i].value));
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

static void set_arms(const report_t *report, json_t **record, const ws_fork_t *fork) {
  json_t *labels = NULL;
  if (fork->opcode == WS_OP_BR_TABLE) labels = json_array();
  for (const ws_branch_count_t *arm = fork->arms.items; arm < fork->arms.items + fork->arms.count;
       arm++) {
    if (fork->opcode == WS_OP_BR_TABLE) {
      json_t *label = json_pack("{s:o, s:o}", "label", count_of(arm->arm), "taken",
                                execution_value(report, arm->count));
      ws_value_push(&labels, label);
    } else {
      ws_value_set(record, arm->arm ? "not_taken" : "taken", execution_value(report, arm->count));
    }
  }
  if (fork->opcode == WS_OP_BR_TABLE) ws_value_set(record, "labels", labels);
}

static void write_branches(report_t *report) {
  const ws_profile_t *profile = report->profile;
  open_list(report, "branches");
  for (size_t i = 0; i < report->walk.coverage.forks.count; i++) {
    const ws_fork_t *fork = &report->walk.coverage.forks.items[i];
    uint64_t count = ws_arms_total(fork->arms);
    if (count && profile->executions.lacks_counts) count = profile->metric->total;  // No threshold.
    if (!ws_arms_total(fork->arms) || !is_wanted(report, count)) continue;
    const ws_function_t *function = &profile->functions.items[fork->function];
    json_t *record =
        json_pack("{s:s, s:o, s:o, s:s}", "module", profile->modules.items[function->module].name,
                  "index", count_of(function->index), "offset", count_of(fork->arms.items->offset),
                  "instruction", ws_opcodes[fork->opcode].text);
    if (ws_has_line(fork->position)) {
      ws_value_set(&record, "file", json_string(fork->position->file));
      ws_value_set(&record, "line", count_of(fork->position->line));
    }
    set_arms(report, &record, fork);
    write_item(report, record);
  }
  close_list(report);
}

static void write_coverage(report_t *report) {
  const ws_coverage_t *coverage = &report->walk.coverage;
  const ws_executions_t *executions = &report->profile->executions;
  write_key(report, "counted");
  write_value(report, json_string(executions->method));
  write_key(report, "exact");
  write_value(report, json_boolean(!executions->is_inexact &&
                                   report->profile->metric->accuracy != WS_BOUNDED &&
                                   !ws_runs_of_executions(report->profile)->is_cut_off));
  json_t *record = json_pack("{s:o}", "functions", ratio_record(coverage->functions_run));
  if (coverage->lines_run.total) ws_value_set(&record, "lines", ratio_record(coverage->lines_run));
  if (report->profile->executions.has_blocks) {
    ws_value_set(&record, "branches", ratio_record(coverage->arms_run));
  }
  write_key(report, "coverage");
  write_value(report, record);
}

static void write_metrics(report_t *report) {
  static const char *const resolutions[] = {"function", "approximate line", "instruction"};
  static const char *const aggregations[] = {"sum", "level", "peak"};
  static const char *const accuracies[] = {"exact", "bounded", "sampled"};
  open_list(report, "metrics");
  for (size_t i = 0; i < report->profile->metrics.count; i++) {
    const ws_metric_t *metric = &report->profile->metrics.items[i];
    write_item(report,
               json_pack("{s:s, s:s, s:o, s:s, s:s, s:s, s:b}", "name", metric->name, "unit",
                         metric->unit, "total", count_of(metric->total), "aggregation",
                         aggregations[metric->aggregation], "resolution",
                         metric->knows_only_calls ? "call" : resolutions[metric->resolution],
                         "accuracy", accuracies[metric->adds_peaks ? WS_BOUNDED : metric->accuracy],
                         "stacks", metric->has_stacks));
  }
  close_list(report);
}

static void write_totals(report_t *report) {
  write_key(report, "unit");
  write_value(report, json_string(report->profile->metric->unit));
  write_key(report, "total");
  write_value(report, count_of(report->profile->metric->total));
  write_key(report, "metric");
  write_value(report, json_string(report->profile->metric->name));
  write_metrics(report);
  if (report->profile->executions.method) write_coverage(report);
  if (report->profile->metric->is_of_file) return;
  if (!ws_is_sampled(report->profile->metric) && !report->profile->run->command) return;
  write_key(report, "run");
  write_value(report, run_record(report));
}

static void write_details(report_t *report) {
  const char *key;
  json_t *value;
  uint64_t total = report->profile->metrics.items[report->profile->metric_of_details].total;
  json_object_foreach(report->profile->details, key, value) {
    if (!json_is_array(value)) {
      write_key(report, key);
      write_value(report, json_incref(value));
      continue;
    }
    open_list(report, key);
    for (size_t i = 0; i < json_array_size(value) && report->items < report->options->limit; i++) {
      json_t *row = json_array_get(value, i);
      uint64_t self = (uint64_t)json_integer_value(json_object_get(row, "self"));
      if (ws_reaches(self, report->options->threshold, total)) write_item(report, json_incref(row));
    }
    close_list(report);
  }
}

static void write_marks(report_t *report) {
  const ws_profile_t *profile = report->profile;
  open_list(report, "marks");
  for (size_t i = 0; i < profile->marks.count && report->items < report->options->limit; i++) {
    const ws_mark_t *mark = &profile->marks.items[i];
    if (mark->method != profile->metric->method) continue;
    json_t *record = json_pack("{s:s, s:o}", "name", mark->name, "time_ns", count_of(mark->time));
    set_thread_ids(&record, &profile->threads.items[mark->thread]);
    write_item(report, record);
  }
  close_list(report);
}

static void write_series(report_t *report) {
  const ws_profile_t *profile = report->profile;
  if (!profile->series.count || profile->is_narrowed) return;
  open_list(report, "series");
  for (size_t i = 0; i < profile->series.count && report->items < report->options->limit; i++) {
    const ws_series_t *series = &profile->series.items[i];
    if (series->method == profile->metric->method)
      write_item(report, ws_series_value(profile, series));
  }
  close_list(report);
}

static void write_notes(report_t *report) {
  bool lacks_lines =
      report->walk.coverage.lacks_dropped_lines && !report->profile->metric->is_of_file;
  if (report->profile->warnings.count || ws_adds_peaks(report->profile) || lacks_lines) {
    open_list(report, "warnings");
    if (lacks_lines) write_item(report, json_string(WS_UNKNOWN_DROPPED_LINES));
    if (ws_adds_peaks(report->profile)) write_item(report, json_string(WS_ADDED_PEAKS));
    for (size_t i = 0; i < report->profile->warnings.count; i++) {
      write_item(report, json_string(report->profile->warnings.items[i]));
    }
    close_list(report);
  }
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
  if (report->profile->executions.has_blocks && !report->profile->metric->is_of_file)
    write_branches(report);
  write_details(report);
  if (options->tree) WS_TRY(write_tree(report, functions, chosen));
  if (chosen != WS_NONE) WS_TRY(write_neighbours(report, functions, chosen));
  write_marks(report);
  write_series(report);
  write_notes(report);
  (void)fputs("\n}\n", report->stream);
  return WS_OK;
}

ws_status_t ws_report_json(const ws_profile_t *profile, const ws_report_options_t *options,
                           FILE *stream) {
  report_t report = {.profile = profile, .options = options, .stream = stream};
  ws_table_t functions = {0};
  ws_status_t status = write_report(&report, &functions);
  ws_table_release(&functions);
  ws_names_release(&report.names);
  ws_walk_release(&report.walk);
  return ws_status_first(status, report.status);
}
