// The page of one profile: its header and functions, and as much code as a page can hold.
#include "output/html/document.h"
#include "output/html/html.h"
#include "output/html/subject.h"
#include "output/text/header.h"

// Past either size, a browser takes over a second to open the page.
enum { MOST_CODE_BYTES = 6000000, MOST_PAGE_BYTES = 9500000 };
// The hottest code is worth having even in a page that is already too large.
enum { LEAST_CODE_BYTES = 1000000 };

static void print_facts(ws_page_t *page, const ws_walk_t *walk) {
  ws_print_totals(page, walk->profile);
  ws_print_coverage_scope(page, walk);
}

// The lines that the text report prints, so that the two cannot disagree.
static json_t *printed_lines(const ws_walk_t *walk, void (*print)(ws_page_t *, const ws_walk_t *)) {
  char *text = NULL;
  size_t size;
  ws_page_t page = {.stream = open_memstream(&text, &size)};
  if (!page.stream) return NULL;
  print(&page, walk);
  ws_status_t status = ws_page_close(&page, WS_OK);
  json_t *list = fclose(page.stream) == 0 && !status ? json_array() : NULL;
  wasmscope_status_destroy(status);
  for (char *rest = text, *line; list && (line = strsep(&rest, "\n"));) {
    if (*line) ws_value_push(&list, json_string(line));
  }
  free(text);
  return list;
}

static json_t *ratio_value(ws_ratio_t ratio) {
  return json_pack("[oo]", ws_count_value(ratio.ran), ws_count_value(ratio.total));
}

static void add_header(const ws_html_subject_t *subject, json_t **inout_data) {
  const ws_profile_t *profile = subject->profile;
  const ws_coverage_t *coverage = &subject->walk.coverage;
  json_t *notes = json_array();
  for (size_t i = 0; i < profile->notes.count; i++) {
    ws_value_push(&notes, json_string(profile->notes.items[i]));
  }
  ws_value_set(inout_data, "title", json_string(ws_profile_title(profile)));
  ws_value_set(inout_data, "facts", printed_lines(&subject->walk, print_facts));
  ws_value_set(inout_data, "cautions", printed_lines(&subject->walk, ws_print_cautions));
  ws_value_set(inout_data, "notes", notes);
  if (!profile->executions.method) return;
  ws_value_set(
      inout_data, "coverage",
      json_pack("{s:o, s:o, s:o}", "Functions", ratio_value(coverage->functions_run), "Lines",
                ratio_value(coverage->lines_run), "Branches", ratio_value(coverage->arms_run)));
}

static uint64_t bytes_that_ran(const ws_function_t *function) {
  uint64_t bytes = function->code.size;
  for (size_t i = 0; i < function->counts.block_count; i++) {
    const ws_block_count_t *block = &function->counts.blocks[i];
    if (!block->count) bytes -= block->end - block->offset;
  }
  return ws_has_run(function) ? bytes : 0;
}

static void add_counts(const ws_html_subject_t *subject, const ws_function_t *function,
                       json_t **inout_record) {
  ws_value_set(inout_record, "bytes", ws_count_value(function->code.size));
  if (subject->profile->executions.has_calls) {
    ws_value_set(inout_record, "calls", ws_count_value(function->counts.calls));
  }
  if (subject->walk.coverage.has_order) {
    ws_value_set(inout_record, "order", ws_count_value(function->counts.first_call));
  }
  if (function->counts.block_count) {
    ws_value_set(inout_record, "bytesRun", ws_count_value(bytes_that_ran(function)));
  }
}

static json_t *function_value(const ws_html_subject_t *subject, const ws_row_t *row) {
  const ws_profile_t *profile = subject->profile;
  const ws_function_t *function = &profile->functions.items[row->function];
  ws_writer_t mark = {0};
  ws_write_row_mark(&mark, &subject->names, row);
  json_t *record =
      json_pack("{s:s, s:s, s:s*}", "name", ws_row_name(&subject->names, row), "kind",
                ws_row_kind(profile, row), "mark", mark.size ? ws_writer_text(&mark) + 1 : NULL);
  if (mark.failed) ws_value_set(&record, "mark", NULL);
  ws_writer_release(&mark);
  json_t *brief = ws_short_name_value(ws_row_name(&subject->names, row));
  if (!json_is_null(brief)) ws_value_set(&record, "brief", brief);
  if (function->isa || function->first_body != WS_NONE)
    ws_value_set(&record, "hasCode", json_true());
  if (function->module == WS_NONE) return record;
  ws_value_set(&record, "module", json_string(profile->modules.items[function->module].name));
  if (function->index != WS_NONE) ws_value_set(&record, "index", json_integer(function->index));
  const ws_position_t *first = ws_first_position(function);
  if (first) {
    ws_value_set(&record, "file", ws_id_value(ws_file_id(&subject->names, first->file)));
    ws_value_set(&record, "line", json_integer(first->line));
  }
  if (profile->executions.method) add_counts(subject, function, &record);
  return record;
}

static json_t *functions_value(const ws_html_subject_t *subject) {
  json_t *list = json_array();
  for (uint32_t id = 0; id < subject->profile->functions.count; id++) {
    const ws_function_t *function = &subject->profile->functions.items[id];
    ws_row_t row = {.group = {.name = function->name,
                              .function = id,
                              .module = function->module,
                              .kind = function->kind},
                    .function = id};
    ws_value_push(&list, function_value(subject, &row));
  }
  return list;
}

static ws_status_t write_profile_block(const ws_html_subject_t *subject, ws_writer_t *blocks) {
  const ws_profile_t *profile = subject->profile;
  json_t *data = json_pack("{s:s, s:b, s:b}", "unit", profile->metric->unit, "hasStacks",
                           profile->metric->has_stacks, "withoutSources", subject->without_sources);
  ws_value_set(&data, "seesInside", json_boolean(ws_knows_lines(profile->metric)));
  add_header(subject, &data);
  ws_value_set(&data, "files", ws_files_value(&subject->names));
  ws_value_set(&data, "functions", functions_value(subject));
  ws_status_t status = ws_add_stacks(subject, &data);
  return ws_status_first(status, ws_write_block(blocks, "profile", data));
}

static ws_status_t write_code_block(const ws_html_subject_t *subject, uint32_t id,
                                    ws_writer_t *blocks) {
  const ws_function_t *function = &subject->profile->functions.items[id];
  if (!function->isa && function->first_body == WS_NONE) return WS_OK;
  ws_places_t places = {0};
  json_t *data = json_object();
  ws_status_t status = ws_add_listings(&subject->names, function, &places, &data);
  if (!status) status = ws_add_source(subject, id, &places, &data);
  ws_value_set(&data, "places", ws_places_value(&places, &subject->names));
  ws_key_set_release(&places.keys);
  char name[32];
  (void)snprintf(name, sizeof name, "code-%" PRIu32, id);
  status = ws_status_first(status, ws_write_block(blocks, name, data));
  return ws_status_prefix(status, "the code of %s", function->name);
}

// Widest in the flame graph first, since those are the frames that get clicked.
static int compare_widths(const void *first, const void *second) {
  const ws_row_t *a = first;
  const ws_row_t *b = second;
  return a->inclusive != b->inclusive ? WS_COMPARE(b->inclusive, a->inclusive)
                                      : ws_compare_rows(a, b);
}

// The page sees for itself which functions lack a block.
static ws_status_t write_code_blocks(const ws_html_subject_t *subject, ws_writer_t *blocks) {
  size_t start = blocks->size;
  size_t limit = start + MOST_CODE_BYTES;
  if (limit > MOST_PAGE_BYTES) limit = MOST_PAGE_BYTES;
  if (limit < start + LEAST_CODE_BYTES) limit = start + LEAST_CODE_BYTES;
  for (size_t i = 0; i < subject->functions.rows.count; i++) {
    size_t size = blocks->size;
    WS_TRY(write_code_block(subject, subject->functions.rows.items[i].function, blocks));
    if (blocks->size <= limit) continue;
    if (size > start) blocks->size = size;
    break;
  }
  return WS_OK;
}

static ws_status_t write_blocks(ws_html_subject_t *subject, bool raw_names, ws_writer_t *blocks) {
  WS_TRY(ws_walk_make(subject->profile, &subject->walk));
  WS_TRY(ws_names_make(subject->profile, raw_names, &subject->names));
  WS_TRY(ws_table_make(&subject->walk, WS_BY_FUNCTION, &subject->functions));
  WS_SORT(&subject->functions.rows, compare_widths);
  WS_TRY(write_profile_block(subject, blocks));
  return write_code_blocks(subject, blocks);
}

ws_status_t ws_report_html(const ws_profile_t *profile, const ws_report_options_t *options,
                           FILE *stream) {
  ws_html_subject_t subject = {.profile = profile, .without_sources = options->without_sources};
  ws_writer_t blocks = {0};
  ws_status_t status = write_blocks(&subject, options->raw_names, &blocks);
  if (!status) status = ws_write_document(&blocks, stream);
  ws_writer_release(&blocks);
  ws_table_release(&subject.functions);
  ws_names_release(&subject.names);
  ws_walk_release(&subject.walk);
  return status;
}
