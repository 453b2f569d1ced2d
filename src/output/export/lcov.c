// The tracefile of lcov 1 and 2. docs/formats.md says what its records mean here.
#include <inttypes.h>

#include "analysis/metrics.h"
#include "analysis/table.h"
#include "output/figure.h"
#include "output/report.h"

// Within a file, records come in this order.
typedef enum record_kind_t { FUNCTION, BRANCH, LINE } record_kind_t;

typedef struct record_t {
  const char *file;
  const char *name;  // Of a function, in the source.
  const char *shown_name;
  const char *owner;  // Of a line: the name of its function.
  ws_arms_t arms;
  uint64_t count;
  size_t sequence;
  uint32_t line;
  record_kind_t kind;
  bool is_inlined;
} record_t;

typedef struct tracefile_t {
  const ws_profile_t *profile;
  FILE *stream;
  WS_VECTOR(record_t) records;
  bool has_least_calls;  // Some function's are only a lower bound.
  // Of the branches that were not reached on lines that ran.
  size_t moved_branches;
  size_t stranded_branches;
  record_t first_moved;  // As it was.
  uint32_t first_host;
  WS_VECTOR(const record_t *) hosts;  // The lines of this file that can take them.
  ws_writer_t text;
  // The names in the file that is being written, and how often each was wanted.
  ws_strings_t names;
  ws_key_set_t name_keys;
  WS_VECTOR(size_t) name_uses;
} tracefile_t;

static ws_status_t add_record(tracefile_t *tracefile, const ws_position_t *position,
                              record_t record) {
  if (!ws_has_line(position) || !ws_covers_file(tracefile->profile, position->file)) return WS_OK;
  record.file = position->file;
  record.line = position->line;
  record.sequence = tracefile->records.count;
  return WS_PUSH(&tracefile->records, record);
}

static ws_status_t add_functions(tracefile_t *tracefile, const ws_profile_t *profile,
                                 const ws_coverage_t *coverage, bool raw_names) {
  for (size_t id = 0; id < profile->functions.count; id++) {
    const ws_function_t *function = &profile->functions.items[id];
    if (function->kind == WS_FUNCTION_DROPPED && !function->has_counts) continue;
    const ws_position_t *first = ws_first_position(function);
    const char *name = ws_source_name(first, function->name);
    record_t record = {.name = name,
                       .shown_name = raw_names && function->raw_name ? function->raw_name : name,
                       .count = ws_count_of_entry(profile, function)};
    WS_TRY(add_record(tracefile, first, record));
  }
  for (size_t i = 0; i < coverage->inlined.count; i++) {
    const ws_place_count_t *copy = &coverage->inlined.items[i];
    const char *name = ws_innermost_name(&profile->functions.items[copy->function], copy->position);
    // No instruction runs once for each call of a copy: its loops, or its caller's, were reshaped.
    record_t record = {
        .name = name, .shown_name = name, .count = copy->count != 0, .is_inlined = true};
    tracefile->has_least_calls |= copy->count && !profile->executions.lacks_counts &&
                                  ws_covers_file(profile, copy->position->file);
    WS_TRY(add_record(tracefile, copy->position, record));
  }
  return WS_OK;
}

static ws_status_t add_lines(tracefile_t *tracefile, const ws_profile_t *profile,
                             const ws_coverage_t *coverage) {
  for (size_t i = 0; i < coverage->branches.count; i++) {
    const ws_fork_t *fork = &coverage->branches.items[i];
    WS_TRY(add_record(tracefile, fork->position, (record_t){.kind = BRANCH, .arms = fork->arms}));
  }
  for (size_t i = 0; i < coverage->lines.count; i++) {
    const ws_place_count_t *line = &coverage->lines.items[i];
    const char *owner =
        ws_source_name(line->position, profile->functions.items[line->function].name);
    record_t record = {.kind = LINE, .owner = owner, .count = line->count};
    WS_TRY(add_record(tracefile, line->position, record));
  }
  return WS_OK;
}

static int compare_records(const void *first, const void *second) {
  const record_t *a = first;
  const record_t *b = second;
  int order = ws_compare_text(a->file, b->file);
  if (!order) order = WS_COMPARE(a->kind, b->kind);
  if (!order) order = ws_compare_text(a->name, b->name);
  if (!order) order = WS_COMPARE(a->line, b->line);
  return order ? order : WS_COMPARE(a->sequence, b->sequence);
}

// Compiled functions of one name are one function if they start on one line. An inlined copy
// belongs to the one that starts before it.
static bool is_copy_of(const record_t *function, const record_t *record) {
  return record->kind == FUNCTION && function->kind == FUNCTION && function->file == record->file &&
         ws_compare_text(function->name, record->name) == 0 &&
         (record->is_inlined || function->is_inlined || function->line == record->line);
}

static void join_copies(tracefile_t *tracefile) {
  record_t *records = tracefile->records.items;
  size_t kept = 0;
  for (size_t i = 0; i < tracefile->records.count; i++) {
    if (!kept || !is_copy_of(&records[kept - 1], &records[i])) {
      records[kept++] = records[i];
      continue;
    }
    record_t *function = &records[kept - 1];
    function->count = ws_count_of_both(tracefile->profile, function->count, records[i].count);
    if (function->is_inlined) function->shown_name = records[i].shown_name;
    function->is_inlined &= records[i].is_inlined;
  }
  tracefile->records.count = kept;
}

static record_t *end_of(const tracefile_t *tracefile, record_t *record, const char *file,
                        record_kind_t kind) {
  const record_t *end = tracefile->records.items + tracefile->records.count;
  while (record < end && record->file == file && record->kind == kind) record++;
  return record;
}

// Passes the branches of a line, and says whether lcov 2 would reject them: it takes a line that
// ran without reaching any for damage. A call that does not return brings that about, as does moved
// code.
static bool pass_branches(record_t **inout_branch, const record_t *end, const record_t *line,
                          bool *out_is_reached) {
  const record_t *first = *inout_branch;
  *out_is_reached = false;
  for (; *inout_branch < end && (*inout_branch)->line == line->line; ++*inout_branch) {
    *out_is_reached |= ws_arms_total((*inout_branch)->arms) != 0;
  }
  return line->count && !*out_is_reached && *inout_branch > first;
}

// The next line is most often the code that the branch guards. Either may be NULL.
static const record_t *choose_host(const record_t *line, const record_t *before,
                                   const record_t *after) {
  if (!before || !after) return after ? after : before;
  if (ws_compare_text(after->owner, line->owner) == 0) return after;
  if (ws_compare_text(before->owner, line->owner) == 0) return before;
  return after->line - line->line <= line->line - before->line ? after : before;
}

static void move_branch(tracefile_t *tracefile, record_t *branch, const record_t *host) {
  if (!host) {
    tracefile->stranded_branches += branch->arms.count;
    return;
  }
  if (!tracefile->moved_branches) {
    tracefile->first_moved = *branch;
    tracefile->first_host = host->line;
  }
  tracefile->moved_branches += branch->arms.count;
  branch->line = host->line;
  branch->sequence += SIZE_MAX / 2;  // So that the host's own keep their numbers.
}

// Leaving such branches out would raise the coverage, so they go to a line that can have them.
static ws_status_t move_unreached_branches(tracefile_t *tracefile, record_t *branches,
                                           const record_t *lines, const record_t *end) {
  bool is_reached;
  record_t *branch = branches;
  tracefile->hosts.count = 0;
  for (const record_t *line = lines; line < end; line++) {
    (void)pass_branches(&branch, lines, line, &is_reached);
    if (!line->count || is_reached) WS_TRY(WS_PUSH(&tracefile->hosts, line));
  }
  const record_t **hosts = tracefile->hosts.items;
  size_t next = 0, count = tracefile->hosts.count;
  branch = branches;
  for (const record_t *line = lines; line < end; line++) {
    record_t *first = branch;
    if (!pass_branches(&branch, lines, line, &is_reached)) continue;
    while (next < count && hosts[next] < line) next++;
    const record_t *host =
        choose_host(line, next ? hosts[next - 1] : NULL, next < count ? hosts[next] : NULL);
    for (; first < branch; first++) move_branch(tracefile, first, host);
  }
  ws_sort(branches, (size_t)(lines - branches), sizeof *branches, compare_records);
  return WS_OK;
}

static int compare_lines(const void *first, const void *second) {
  return WS_COMPARE(((const record_t *)first)->line, ((const record_t *)second)->line);
}

// Optimised code need not begin with the function's lowest line, and lcov 2 would give the lines
// above to the function before. Of namesakes, only the first can tell those lines for its own.
static void start_at_lowest_lines(record_t *functions, const record_t *functions_end,
                                  const record_t *lines, const record_t *end) {
  for (record_t *function = functions; function < functions_end; function++) {
    if (function > functions && ws_compare_text(function[-1].name, function->name) == 0) continue;
    const record_t *line =
        bsearch(function, lines, (size_t)(end - lines), sizeof *lines, compare_lines);
    for (; line && line > lines && ws_compare_text(line[-1].owner, function->name) == 0; line--) {
      function->line = line[-1].line;
    }
  }
}

static ws_status_t use_name(tracefile_t *tracefile, const char **out_name, size_t *out_uses) {
  uint32_t id;
  WS_TRY(ws_writer_status(&tracefile->text));
  WS_TRY(ws_strings_intern(&tracefile->names, ws_writer_bytes(&tracefile->text), out_name));
  WS_TRY(ws_key_set_add(&tracefile->name_keys, out_name, sizeof *out_name, &id));
  WS_TRY(WS_RESIZE(&tracefile->name_uses, tracefile->name_keys.count));
  *out_uses = ++tracefile->name_uses.items[id];
  return WS_OK;
}

// The format has no escapes. lcov 1 ends a name at a comma, and both know a function by its name.
static ws_status_t give_unique_name(tracefile_t *tracefile, record_t *function) {
  ws_writer_t *text = &tracefile->text;
  text->size = 0;
  ws_write_printable(text, function->shown_name);
  while (text->size && text->data[text->size - 1] == ' ') text->size--;
  if (!text->size) ws_write_format(text, "[unnamed]");
  for (size_t i = 0; i < text->size; i++) {
    if (text->data[i] == ',') text->data[i] = ';';
  }
  for (size_t uses;;) {
    WS_TRY(use_name(tracefile, &function->shown_name, &uses));
    if (uses == 1) return WS_OK;
    ws_write_format(text, " #%zu", uses);
  }
}

static void write_ratio(FILE *stream, const char *prefix, ws_ratio_t ratio) {
  (void)fprintf(stream, "%sF:%" PRIu64 "\n%sH:%" PRIu64 "\n", prefix, ratio.total, prefix,
                ratio.ran);
}

static void forget_names(tracefile_t *tracefile) {
  ws_strings_release(&tracefile->names);
  ws_key_set_release(&tracefile->name_keys);
  WS_RELEASE(&tracefile->name_uses);
  tracefile->names = (ws_strings_t){0};
  tracefile->name_keys = (ws_key_set_t){0};
}

static ws_status_t write_functions(tracefile_t *tracefile, record_t *first, const record_t *end) {
  ws_ratio_t ratio = {0};
  forget_names(tracefile);
  for (record_t *record = first; record < end; record++) {
    WS_TRY(give_unique_name(tracefile, record));
    (void)fprintf(tracefile->stream, "FN:%" PRIu32 ",%s\n", record->line, record->shown_name);
  }
  for (const record_t *record = first; record < end; record++) {
    (void)fprintf(tracefile->stream, "FNDA:%" PRIu64 ",%s\n", record->count, record->shown_name);
    ws_ratio_add(&ratio, record->count);
  }
  write_ratio(tracefile->stream, "FN", ratio);
  return WS_OK;
}

static void write_branches(FILE *stream, const record_t *first, const record_t *end) {
  ws_ratio_t ratio = {0};
  size_t block = 0;
  for (const record_t *record = first; record < end; record++) {
    block = record > first && record[-1].line == record->line ? block + 1 : 0;
    bool has_run = ws_arms_total(record->arms);
    for (size_t arm = 0; arm < record->arms.count; arm++) {
      uint64_t count = record->arms.items[arm].count;
      (void)fprintf(stream, "BRDA:%" PRIu32 ",%zu,%zu,", record->line, block, arm);
      (void)(has_run ? fprintf(stream, "%" PRIu64 "\n", count) : fputs("-\n", stream));
      ws_ratio_add(&ratio, count);
    }
  }
  write_ratio(stream, "BR", ratio);
}

static void write_lines(FILE *stream, const record_t *first, const record_t *end) {
  ws_ratio_t ratio = {0};
  for (const record_t *record = first; record < end; record++) {
    (void)fprintf(stream, "DA:%" PRIu32 ",%" PRIu64 "\n", record->line, record->count);
    ws_ratio_add(&ratio, record->count);
  }
  write_ratio(stream, "L", ratio);
}

static ws_status_t write_files(tracefile_t *tracefile) {
  for (size_t at = 0; at < tracefile->records.count;) {
    record_t *functions = &tracefile->records.items[at];
    record_t *branches = end_of(tracefile, functions, functions->file, FUNCTION);
    record_t *lines = end_of(tracefile, branches, functions->file, BRANCH);
    record_t *end = end_of(tracefile, lines, functions->file, LINE);
    start_at_lowest_lines(functions, branches, lines, end);
    WS_TRY(move_unreached_branches(tracefile, branches, lines, end));
    tracefile->text.size = 0;
    ws_write_printable(&tracefile->text, functions->file);
    (void)fprintf(tracefile->stream, "TN:\nSF:%s\n", ws_writer_text(&tracefile->text));
    WS_TRY(write_functions(tracefile, functions, branches));
    write_branches(tracefile->stream, branches, lines);
    write_lines(tracefile->stream, lines, end);
    (void)fputs("end_of_record\n", tracefile->stream);
    at += (size_t)(end - functions);
  }
  return ws_writer_status(&tracefile->text);
}

static void tell_of_branches(const tracefile_t *tracefile, ws_notices_t notices) {
  if (tracefile->moved_branches) {
    ws_notice(notices,
              "%s branches that were not reached on lines that ran are listed on nearby lines, as "
              "lcov 2 demands; the first is that of %s:%" PRIu32 ", on line %" PRIu32,
              ws_count_figure(tracefile->moved_branches).text, tracefile->first_moved.file,
              tracefile->first_moved.line, tracefile->first_host);
  }
  if (tracefile->stranded_branches) {
    ws_notice(notices,
              "%s branches were not reached in files whose lines all ran, so lcov 2 needs "
              "--ignore-errors inconsistent beside --branch-coverage",
              ws_count_figure(tracefile->stranded_branches).text);
  }
}

static void tell_what_is_missing(const tracefile_t *tracefile, ws_notices_t notices) {
  const ws_profile_t *profile = tracefile->profile;
  size_t without_lines = 0;
  for (size_t id = 0; id < profile->functions.count; id++) {
    const ws_function_t *function = &profile->functions.items[id];
    without_lines += function->kind == WS_FUNCTION_GUEST && !ws_first_position(function);
  }
  if (without_lines && !profile->own_files.count) {
    ws_notice(notices, "the coverage leaves out %s function%s without source lines",
              ws_count_figure(without_lines).text, ws_plural(without_lines));
  }
  if (tracefile->has_least_calls) {
    ws_notice(notices,
              "the calls of inlined functions are lower bounds: each copy that ran counts as one");
  }
  tell_of_branches(tracefile, notices);
  ws_notice_caveats(profile, notices);
}

static ws_status_t write_tracefile(tracefile_t *tracefile, const ws_profile_t *profile,
                                   const ws_coverage_t *coverage,
                                   const ws_report_options_t *options) {
  if (!coverage->lines.count) {
    return ws_error(
        "lcov needs source lines, and this profile has none: build with -g, or give the "
        "unstripped module with --module");
  }
  WS_TRY(add_functions(tracefile, profile, coverage, options->raw_names));
  WS_TRY(add_lines(tracefile, profile, coverage));
  WS_SORT(&tracefile->records, compare_records);
  join_copies(tracefile);
  WS_TRY(write_files(tracefile));
  ws_notice_coverage_scope(profile, coverage, options->notices);
  tell_what_is_missing(tracefile, options->notices);
  return WS_OK;
}

ws_status_t ws_report_lcov(const ws_profile_t *profile, const ws_report_options_t *options,
                           FILE *stream) {
  tracefile_t tracefile = {.profile = profile, .stream = stream};
  ws_coverage_t coverage;
  ws_status_t status = ws_coverage_make(profile, &coverage);
  if (!status) status = write_tracefile(&tracefile, profile, &coverage, options);
  ws_coverage_release(&coverage);
  WS_RELEASE(&tracefile.records);
  WS_RELEASE(&tracefile.hosts);
  ws_writer_release(&tracefile.text);
  forget_names(&tracefile);
  return status;
}
