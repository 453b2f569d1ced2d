#include "output/text/annotate/annotate.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/find.h"
#include "output/text/header.h"

// Lines with a value, up to which the listing is overview enough.
enum { FEW_LINES = 3 };

typedef struct annotator_t {
  const ws_annotate_options_t *options;
  ws_text_view_t view;
  ws_table_t functions;
  ws_heat_t heat;
  // What was missing, to be said once.
  size_t without_lines;
  size_t without_wasm;
  size_t without_native;
  const char *file_without_text;
} annotator_t;

static uint64_t least_hot_value(double percent, uint64_t whole) {
  double value = ceil(percent * (double)whole / 100);
  return value < 1 ? 1 : (uint64_t)value;
}

static bool has_lines(const ws_subject_t *subject) {
  for (size_t i = 0; i < subject->lines.count; i++) {
    if (subject->lines.rows[i].group.file) return true;
  }
  for (size_t i = 0; i < subject->function->lines.count; i++) {
    if (ws_has_line(subject->function->lines.rows[i].position)) return true;
  }
  return false;
}

// Wasm stands in for a level that is missing, if no instructions would be shown otherwise.
static ws_levels_t choose_levels(annotator_t *annotator, const ws_subject_t *subject) {
  bool has_body = subject->function->first_body != WS_NONE;
  if (subject->function->kind == WS_FUNCTION_FOREIGN) {
    return (ws_levels_t){.native = has_body && !annotator->options->without_instructions};
  }
  ws_levels_t wanted = annotator->options->levels;
  ws_levels_t levels = {
      .source = wanted.source && has_lines(subject),
      .native = wanted.native && has_body,
  };
  bool is_bare = !levels.native && (wanted.native || !levels.source);
  wanted.wasm |= is_bare && !annotator->options->without_instructions;
  levels.wasm = wanted.wasm && subject->function->isa != WS_ISA_NONE;
  // A module that has no lines at all has a note of its own.
  const ws_profile_module_t *module =
      &subject->view->profile->modules.items[subject->function->module];
  annotator->without_lines += wanted.source && !levels.source && module->has_lines;
  annotator->without_wasm += wanted.wasm && !levels.wasm;
  annotator->without_native += wanted.native && !levels.native;
  return levels;
}

static ws_subject_t subject_of(annotator_t *annotator, const ws_row_t *row) {
  const ws_annotate_options_t *options = annotator->options;
  const ws_profile_t *profile = annotator->view.profile;
  ws_subject_t subject = {
      .view = &annotator->view,
      .heat = &annotator->heat,
      .id = row->function,
      .self = row->self,
      .function = &profile->functions.items[row->function],
      .lines = ws_rows_of_function(&annotator->heat.lines, row->function),
      .hot = {.self = least_hot_value(options->threshold,
                                      options->function ? row->self : profile->metric->total),
              .calls = least_hot_value(
                  options->threshold, options->function ? row->inclusive : profile->metric->total)},
      .shows_all = options->threshold == 0 || (profile->metric->is_complete && !row->self) ||
                   ws_says_only_what_is_covered(profile),
      .raisable_threshold = options->shortens && ws_is_of_executions(profile, profile->metric) &&
                                    row->self && !profile->executions.lacks_counts
                                ? options->threshold
                                : 0,
  };
  for (size_t i = 0; i < subject.lines.count; i++) {
    const ws_row_t *line = &subject.lines.rows[i];
    if (line->group.file && line->self > subject.hottest_line) subject.hottest_line = line->self;
  }
  ws_lay_out_subject(&subject);
  subject.levels = choose_levels(annotator, &subject);
  return subject;
}

static ws_status_t look_for_text(annotator_t *annotator, const ws_subject_t *subject) {
  for (size_t i = 0; i < subject->lines.count && !annotator->file_without_text; i++) {
    const ws_row_t *row = &subject->lines.rows[i];
    if (!row->group.file || (row->self < subject->hot.self && row->self != subject->hottest_line)) {
      continue;
    }
    const char *text;
    WS_TRY(
        ws_profile_source_line(annotator->view.profile, row->group.file, row->group.line, &text));
    if (!text) annotator->file_without_text = row->group.file;
  }
  return WS_OK;
}

// Such as the tiers of a compiler.
static void print_bodies(annotator_t *annotator, const ws_row_t *row) {
  const ws_profile_t *profile = annotator->view.profile;
  ws_span_t rows = ws_rows_of_function(&annotator->heat.native_offsets, row->function);
  size_t count = 0;
  for (size_t i = 0; i < rows.count;) {
    uint32_t body = rows.rows[i].group.body;
    uint64_t self = 0;
    for (; i < rows.count && rows.rows[i].group.body == body; i++) self += rows.rows[i].self;
    if (body == WS_NONE || !profile->bodies.items[body].label || !self) continue;
    ws_page_format(&annotator->view.page, "%s %s %s",
                   count++ ? "," : "   of its own:", ws_share_figure(self, row->self).text,
                   profile->bodies.items[body].label);
  }
  if (count) ws_page_end_line(&annotator->view.page);
}

static void print_title(annotator_t *annotator, const ws_row_t *row) {
  const ws_profile_t *profile = annotator->view.profile;
  ws_page_t *page = &annotator->view.page;
  ws_page_end_line(page);
  ws_page_style(page, WS_BOLD);
  ws_page_format(page, "== ");
  ws_print_function(&annotator->view, row, 0);
  ws_page_end_line(page);
  if (row->counts.functions.total && !row->counts.functions.ran && !row->inclusive) {
    ws_page_format(page, "   %s", ws_idle_phrase(ws_knows_idle_functions(profile)));
  } else if (ws_says_only_what_is_covered(profile)) {
    ws_page_format(page, "   %s of its instructions ran", ws_count_figure(row->self).text);
  } else {
    ws_page_format(page, "   %s self", ws_share_figure(row->self, profile->metric->total).text);
  }
  if (profile->metric->is_of_file) {
    ws_page_format(page, ", %s byte%s", ws_count_figure(row->self).text, ws_plural(row->self));
  } else if (row->counts.calls) {
    const ws_metric_t *metric = profile->metric;
    ws_page_format(page, ", %s %.*s in %s call%s", ws_count_figure(row->self).text,
                   ws_unit_size(metric, row->self), metric->unit,
                   ws_count_figure(row->counts.calls).text, ws_plural(row->counts.calls));
    double time = ws_row_time_each(annotator->view.walk.timing, row);
    if (time > 0) ws_page_format(page, ", %s self each", ws_short_time_figure(time).text);
  }
  if (profile->metric->has_stacks) {
    ws_page_format(page, ", %s in callees",
                   ws_share_figure(ws_in_calls(row), profile->metric->total).text);
  }
  if (row->group.kind == WS_FUNCTION_GUEST) {
    ws_page_sentence(page, "; function %" PRIu32 " of %s",
                     profile->functions.items[row->function].index,
                     profile->modules.items[row->group.module].name);
  } else if (row->group.kind == WS_FUNCTION_SECTION) {
    ws_page_sentence(page, "; it holds no function's code.");
  } else if (row->group.kind == WS_FUNCTION_DROPPED) {
    ws_page_sentence(page, "; the linker dropped it, so it has no code.");
  } else if (row->group.kind == WS_FUNCTION_FOREIGN || !profile->metric->has_stacks) {
    bool has_code = profile->functions.items[row->function].first_body != WS_NONE;
    ws_page_sentence(page, ", %s sample%s%s", ws_count_figure(row->self).text, ws_plural(row->self),
                     has_code ? "" : "; no listing, see the notes");
  } else {
    ws_page_sentence(page, "; not the guest's code. report --function shows its callers.");
  }
}

static ws_status_t print_function(annotator_t *annotator, const ws_row_t *row) {
  print_title(annotator, row);
  print_bodies(annotator, row);
  if (row->group.kind != WS_FUNCTION_GUEST && row->group.kind != WS_FUNCTION_FOREIGN) return WS_OK;
  ws_subject_t subject = subject_of(annotator, row);
  if (subject.levels.source) {
    WS_TRY(look_for_text(annotator, &subject));
    if (subject.lines.count > FEW_LINES && subject.has_shares) WS_TRY(ws_print_overview(&subject));
  }
  if (subject.levels.wasm || subject.levels.native) return ws_print_code(&subject);
  return subject.levels.source ? ws_print_source(&subject) : WS_OK;
}

static ws_status_t print_hot_functions(annotator_t *annotator) {
  const ws_annotate_options_t *options = annotator->options;
  ws_page_t *page = &annotator->view.page;
  uint64_t hot = least_hot_value(options->threshold, page->total);
  uint64_t rest = page->total;
  size_t shown = 0, more = 0;
  for (size_t i = 0; i < annotator->functions.rows.count; i++) {
    const ws_row_t *row = &annotator->functions.rows.items[i];
    if (row->group.kind == WS_FUNCTION_SECTION) rest -= row->self;
    if (row->group.kind == WS_FUNCTION_SECTION || row->self < hot) continue;
    if (shown++ < options->limit) {
      WS_TRY(print_function(annotator, row));
      rest -= row->self;
    } else {
      more++;
    }
  }
  if (!rest) return WS_OK;
  ws_page_end_line(page);
  if (ws_says_only_what_is_covered(annotator->view.profile)) {
    ws_page_sentence(
        page, "Less code ran in each other function: see --function, --limit and --threshold.");
  } else if (more) {
    ws_page_sentence(page,
                     "%s is in other functions, of which %zu reach%s %g%%: see --limit and "
                     "--function.",
                     ws_share_figure(rest, page->total).text, more, more == 1 ? "es" : "",
                     options->threshold);
  } else {
    ws_page_sentence(page, "%s is in functions under %g%%: see --threshold and --function.",
                     ws_share_figure(rest, page->total).text, options->threshold);
  }
  return WS_OK;
}

static void print_legend(annotator_t *annotator) {
  const ws_annotate_options_t *options = annotator->options;
  const ws_profile_t *profile = annotator->view.profile;
  ws_page_t *page = &annotator->view.page;
  if (ws_says_only_what_is_covered(profile)) return;
  bool has_counts = profile->executions.has_blocks && !profile->executions.lacks_counts;
  ws_page_end_line(page);
  if (ws_is_of_executions(profile, profile->metric)) {
    ws_page_sentence(
        page, "Self is a share of all executed instructions. Count is how often the code ran.");
  } else if (!profile->metric->is_of_file) {
    ws_page_sentence(
        page, "Shares are of all %s %s. Self is %s right there%s.%s",
        ws_count_figure(profile->metric->total).text, profile->metric->unit,
        ws_is_of_memory(profile, profile->metric) ? "asked for" : "spent",
        profile->metric->has_stacks ? ", callees in what is called from there, inlined or not" : "",
        has_counts ? " Count is how often the code ran." : "");
  }
  bool has_levels = profile->metric->has_stacks || ws_has_lines(profile);
  if (has_levels && options->levels.source + options->levels.wasm + options->levels.native > 1) {
    ws_page_sentence(page, "A line above its instructions shows its total in the whole function.");
  }
  if (options->threshold > 0) {
    ws_page_sentence(page, "Code under %g%%%s is folded; --threshold 0 shows all.",
                     options->threshold, options->function ? " of this function" : "");
  }
}

static void print_missing(ws_page_t *page, size_t functions, const char *what) {
  if (!functions) return;
  ws_page_sentence(page, "Note: The profile has no %s for %zu function%s above.", what, functions,
                   ws_plural(functions));
}

static void print_all_missing(annotator_t *annotator) {
  ws_page_t *page = &annotator->view.page;
  if (!annotator->view.profile->notes.count &&
      (annotator->without_lines || annotator->without_wasm || annotator->without_native ||
       annotator->file_without_text)) {
    ws_page_end_line(page);
  }
  print_missing(page, annotator->without_lines, "source lines");
  print_missing(page, annotator->without_wasm, "wasm code");
  print_missing(page, annotator->without_native, "machine code");
  if (annotator->file_without_text) {
    ws_page_sentence(page,
                     "Note: Source text is missing, such as that of %s. --remap-path FROM=TO says "
                     "where it is.",
                     annotator->file_without_text);
  }
}

static ws_status_t annotate(annotator_t *annotator) {
  ws_text_view_t *view = &annotator->view;
  const char *wanted = view->profile->metric->total ? annotator->options->function : NULL;
  WS_TRY(ws_table_make(&view->walk, WS_BY_FUNCTION, &annotator->functions));
  uint32_t chosen = WS_NONE;
  if (wanted) {
    WS_TRY(ws_find_function(&view->names, &view->walk, &annotator->functions, wanted, &chosen));
  }
  WS_TRY(ws_heat_make(&view->walk, &annotator->heat));
  ws_print_header(&view->page, &view->walk);
  if (view->profile->metric->total) {
    print_legend(annotator);
    WS_TRY(wanted ? print_function(annotator, &annotator->functions.rows.items[chosen])
                  : print_hot_functions(annotator));
  }
  ws_print_notes(&view->page, view->profile);
  print_all_missing(annotator);
  return WS_OK;
}

ws_status_t ws_annotate(const ws_profile_t *profile, const ws_annotate_options_t *options,
                        FILE *stream) {
  annotator_t annotator = {.options = options};
  ws_status_t status =
      ws_text_view_open(profile, options->raw_names, options->terminal, stream, &annotator.view);
  if (!status) status = annotate(&annotator);
  ws_heat_release(&annotator.heat);
  ws_table_release(&annotator.functions);
  return ws_text_view_close(&annotator.view, status);
}
