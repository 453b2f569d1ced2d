#include "analysis/filter/part.h"

#include <inttypes.h>
#include <jansson.h>

#include "analysis/find.h"

// Their events are left with the metric WS_NONE.
static void remove_metrics(ws_profile_t *profile,
                           bool (*is_kept)(const ws_metric_t *, const void *),
                           const void *context) {
  uint32_t ids[WS_METRIC_LIMIT], kept = 0, chosen = profile->metric->id;
  ws_metric_t *metrics = profile->metrics.items;
  for (size_t i = 0; i < profile->metrics.count; i++) {
    ids[i] = is_kept(&metrics[i], context) ? kept++ : WS_NONE;
    if (ids[i] == WS_NONE)
      ws_metric_release(&metrics[i]);
    else
      metrics[ids[i]] = metrics[i];
  }
  profile->metrics.count = kept;
  for (uint32_t id = 0; id < kept; id++) {
    metrics[id].id = id;
    if (metrics[id].included_in != WS_NONE) metrics[id].included_in = ids[metrics[id].included_in];
  }
  for (size_t i = 0; i < profile->timeline.count; i++) {
    profile->timeline.items[i].metric = ids[profile->timeline.items[i].metric];
  }
  ws_executions_t *executions = &profile->executions;
  if (executions->has_blocks) executions->instruction_metric = ids[executions->instruction_metric];
  if (profile->details) profile->metric_of_details = ids[profile->metric_of_details];
  if (profile->details && profile->metric_of_details == WS_NONE) {
    json_decref(profile->details);
    profile->details = NULL;
    profile->metric_of_details = 0;
  }
  for (size_t i = 0; i < profile->runs.count; i++) profile->runs.items[i].cpu_time = 0;
  profile->is_narrowed = true;
  ws_profile_choose_metric(profile, &metrics[ids[chosen]]);
}

static bool has_stacks(const ws_metric_t *metric, const void *context) {
  (void)context;
  return metric->has_stacks;
}

// They are of the whole run.
static void remove_executions(ws_profile_t *profile) {
  profile->executions = (ws_executions_t){0};
  for (size_t id = 0; id < profile->functions.count; id++) {
    profile->functions.items[id].has_counts = false;
    profile->functions.items[id].counts = (ws_counts_t){0};
  }
}

static void keep_nodes(ws_profile_t *profile, const bool *holds, bool is_kept) {
  for (size_t i = 0; i < profile->metrics.count; i++) {
    ws_metric_t *metric = &profile->metrics.items[i];
    metric->timed_total = 0;
    metric->is_complete = false;
    for (size_t id = 0; id < metric->falls.count; id++) {
      if (holds[id] != is_kept) metric->falls.items[id] = 0;
    }
    for (size_t id = 0; id < metric->values.count; id++) {
      if (holds[id] == is_kept) continue;
      metric->total -= metric->values.items[id];
      metric->values.items[id] = 0;
    }
  }
  size_t kept = 0;
  for (size_t i = 0; i < profile->timeline.count; i++) {
    ws_event_t event = profile->timeline.items[i];
    if (event.metric == WS_NONE || holds[event.node] != is_kept) continue;
    profile->timeline.items[kept++] = event;
    for (uint32_t id = event.metric; id != WS_NONE; id = profile->metrics.items[id].included_in) {
      profile->metrics.items[id].timed_total += event.value;
    }
  }
  profile->timeline.count = kept;
}

typedef struct filter_t {
  ws_walk_t walk;
  ws_table_t table;
  WS_VECTOR(bool) rows;
  WS_VECTOR(bool) nodes;
  ws_writer_t text;
} filter_t;

// The value of the stacks that hold a marker, but none of the functions.
static uint64_t incomplete_value_of_others(const filter_t *filter) {
  const ws_profile_t *profile = filter->walk.profile;
  ws_tally_t markers = {0};
  uint64_t value = 0;
  for (ws_step_t step = {0}; ws_tour_next(&filter->walk.tour, &step);) {
    uint32_t function = profile->frames.items[step.frame].function;
    if (profile->functions.items[function].kind == WS_FUNCTION_MARKER)
      ws_tally_step(&markers, &step);
    if (step.value && markers.open && !filter->nodes.items[step.node])
      value += ws_node_value(profile->metric, step.node);
  }
  return value;
}

static ws_status_t filter_stacks(filter_t *filter, ws_profile_t *profile, const char *const *names,
                                 size_t count, bool is_kept) {
  WS_TRY(ws_walk_make(profile, &filter->walk));
  WS_TRY(ws_table_make(&filter->walk, WS_BY_SOURCE_FUNCTION, &filter->table));
  WS_TRY(WS_RESIZE(&filter->rows, filter->table.rows.count));
  WS_TRY(WS_RESIZE(&filter->nodes, profile->nodes.count));
  ws_write_format(&filter->text, "%s the stacks that hold", is_kept ? "Only" : "Without");
  for (size_t i = 0; i < count; i++) {
    size_t found = ws_match_functions(profile, &filter->table, names[i], filter->rows.items);
    if (!found && is_kept) return ws_error("no function in the profile matches \"%s\"", names[i]);
    ws_write_format(&filter->text, "%s \"%s\"", i ? " or" : "", names[i]);
    if (found != 1) ws_write_format(&filter->text, " (%zu functions)", found);
  }
  for (size_t id = 0; id < profile->nodes.count; id++) {
    const ws_node_t *node = &profile->nodes.items[id];
    bool *holds = &filter->nodes.items[id];
    *holds = node->parent != WS_NONE && filter->nodes.items[node->parent];
    ws_chain_t chain = ws_table_chain(&filter->table, node->frame);
    for (size_t level = 0; level < chain.count; level++)
      *holds |= filter->rows.items[chain.rows[level]];
  }
  for (size_t row = 0; row < filter->rows.count && profile->metric->knows_only_calls; row++) {
    if (!filter->rows.items[row] || !filter->table.rows.items[row].group.inlined) continue;
    WS_TRY(ws_profile_add_warning(
        profile,
        "Counted stacks see an inlined function only in the calls that it makes. Its own "
        "instructions count as those of the function that holds it."));
    break;
  }
  uint64_t whole = profile->metric->total, unsure = incomplete_value_of_others(filter);
  keep_nodes(profile, filter->nodes.items, is_kept);
  ws_write_format(&filter->text, ": %" PRIu64 " of %" PRIu64 " %s.", profile->metric->total, whole,
                  profile->metric->unit);
  if (unsure) {
    ws_write_format(&filter->text, " Incomplete stacks with %" PRIu64 " %s may hold it unseen.",
                    unsure, is_kept ? "more" : "of them");
  }
  WS_TRY(ws_writer_status(&filter->text));
  return ws_profile_add_warning(profile, ws_writer_text(&filter->text));
}

ws_status_t ws_filter_stacks(ws_profile_t *profile, const char *const *names, size_t count,
                             bool is_kept) {
  remove_metrics(profile, has_stacks, NULL);
  remove_executions(profile);
  filter_t filter = {0};
  ws_status_t status = filter_stacks(&filter, profile, names, count, is_kept);
  ws_walk_release(&filter.walk);
  ws_table_release(&filter.table);
  WS_RELEASE(&filter.rows);
  WS_RELEASE(&filter.nodes);
  ws_writer_release(&filter.text);
  return status;
}

void ws_keep_metrics(ws_profile_t *profile, bool (*is_kept)(const ws_metric_t *, const void *),
                     const void *context) {
  bool keeps_executions = false;
  for (size_t i = 0; profile->executions.method && i < profile->metrics.count; i++) {
    const ws_metric_t *metric = &profile->metrics.items[i];
    keeps_executions |=
        !strcmp(metric->method, profile->executions.method) && is_kept(metric, context);
  }
  if (!keeps_executions) remove_executions(profile);
  remove_metrics(profile, is_kept, context);
}
