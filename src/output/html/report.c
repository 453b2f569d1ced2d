// The page of one profile: its header and functions, and as much code as a page can hold.
#include "output/report.h"

#include "analysis/filter/own.h"
#include "output/html/parts.h"

// Past either size, a browser takes over a second to open the page.
enum { MOST_CODE_BYTES = 6000000, MOST_PAGE_BYTES = 9500000 };
// The hottest code is worth having even in a page that is already too large.
enum { LEAST_CODE_BYTES = 1000000 };

static json_t *ratio_value(ws_ratio_t ratio) {
  return json_pack("[oo]", ws_count_value(ratio.ran), ws_count_value(ratio.total));
}

static json_t *coverage_value(const ws_coverage_t *coverage) {
  return json_pack("{s:o, s:o, s:o}", "Functions", ratio_value(coverage->functions_run), "Lines",
                   ratio_value(coverage->lines_run), "Branches", ratio_value(coverage->arms_run));
}

static json_t *note_value(const ws_html_t *html, uint32_t id) {
  return json_string(html->profile->notes.items[id]);
}

static void add_counts(const ws_html_t *html, const ws_function_t *function,
                       json_t **inout_record) {
  const ws_counts_t *counts = &function->counts;
  bool has_calls = html->profile->executions.has_calls, has_order = html->walk.coverage.has_order;
  ws_value_set(inout_record, "bytes", ws_count_value(function->code.size));
  if (has_calls) ws_value_set(inout_record, "calls", ws_count_value(counts->calls));
  if (!has_calls) ws_value_set(inout_record, "ran", json_boolean(ws_has_run(function)));
  if (has_order) ws_value_set(inout_record, "order", ws_count_value(counts->first_call));
  if (counts->block_count)
    ws_value_set(inout_record, "bytesRun", ws_count_value(ws_bytes_that_ran(function)));
}

static json_t *function_value(const ws_html_t *html, uint32_t id) {
  const ws_profile_t *profile = html->profile;
  const ws_function_t *function = &profile->functions.items[id];
  ws_row_t row = ws_function_row(profile, id, NULL);
  const char *name = ws_row_name(&html->names, &row);
  ws_writer_t mark = {0};
  ws_write_row_mark(&mark, &html->names, &row);
  // What most functions lack is left out, since there can be a hundred thousand to parse.
  json_t *record = json_pack("{s:s, s:b}", "name", name, "hasCode", ws_page_has_code(function));
  json_t *short_name = ws_short_name_value(name);
  if (!json_is_null(short_name)) ws_value_set(&record, "shortName", short_name);
  if (mark.size || mark.failed) ws_value_set(&record, "mark", ws_text_value(&mark));
  const char *kind = ws_row_kind(profile, &row);
  if (strcmp(kind, "guest") != 0) ws_value_set(&record, "kind", json_string(kind));
  if (function->module == WS_NONE) return record;
  ws_value_set(&record, "module", json_string(profile->modules.items[function->module].name));
  if (function->index != WS_NONE) ws_value_set(&record, "index", json_integer(function->index));
  const ws_position_t *first = ws_first_position(function);
  if (first) {
    ws_value_set(&record, "file", ws_file_value(html, first->file));
    ws_value_set(&record, "line", json_integer(first->line));
  }
  if (function->has_counts) add_counts(html, function, &record);
  return record;
}

static json_t *file_value(const ws_html_t *html, uint32_t id) {
  const char *path = ((const char *const *)html->names.files.keys)[id];
  json_t *record = json_pack("{s:s, s:s}", "path", path, "name", html->names.short_files.items[id]);
  if (html->profile->own_files.count && ws_covers_file(html->profile, path))
    ws_value_set(&record, "isOwn", json_true());
  return record;
}

static json_t *thread_value(const ws_html_t *html, uint32_t id) {
  ws_writer_t label = {0};
  ws_write_thread_label(&label, html->profile, id);
  return ws_text_value(&label);
}

static json_t *list_of(const ws_html_t *html, size_t count,
                       json_t *(*item)(const ws_html_t *, uint32_t)) {
  json_t *list = json_array();
  for (uint32_t id = 0; id < count; id++) ws_value_push(&list, item(html, id));
  return list;
}

static ws_status_t write_profile_block(ws_html_t *html) {
  const ws_profile_t *profile = html->profile;
  json_t *data = json_pack("{s:s, s:b, s:o, s:o, s:o, s:o}", "title", ws_profile_title(profile),
                           "withoutSources", html->without_sources, "notes",
                           list_of(html, profile->notes.count, note_value), "files",
                           list_of(html, html->names.files.count, file_value), "functions",
                           list_of(html, profile->functions.count, function_value), "threads",
                           list_of(html, profile->threads.count, thread_value));
  if (profile->executions.method)
    ws_value_set(&data, "coverage", coverage_value(&html->walk.coverage));
  ws_value_set(&data, "lacksCounts", json_boolean(profile->executions.lacks_counts));
  bool knows_code = profile->executions.has_blocks ? ws_knows_idle_code(profile)
                                                   : ws_knows_idle_functions(profile);
  if (!knows_code) ws_value_set(&data, "mayMissCode", json_true());
  if (!ws_knows_idle_functions(profile)) ws_value_set(&data, "mayMissFunctions", json_true());
  ws_value_set(&data, "hasInlined", json_boolean(html->walk.coverage.inlined.count));
  ws_status_t status = ws_add_stacks(html, &data);
  if (!status) status = ws_add_series(html, &data);
  return ws_status_first(
      status,
      ws_write_block(&html->blocks, html->is_behind_switch ? "own-profile" : "profile", 0, data));
}

// Widest in the flame graph first, since those are the frames that get clicked.
static int compare_widths(const void *first, const void *second) {
  const ws_row_t *a = first;
  const ws_row_t *b = second;
  return a->inclusive != b->inclusive ? WS_COMPARE(b->inclusive, a->inclusive)
                                      : ws_compare_rows(a, b);
}

static ws_status_t write_omissions(ws_html_t *html, const ws_rows_t *functions, size_t first) {
  size_t count = 0;
  for (size_t i = first; i < functions->count; i++)
    count += ws_page_has_code(&html->profile->functions.items[functions->items[i].function]);
  return count
             ? ws_write_block(&html->blocks, "omitted", 0, json_pack("[o]", ws_count_value(count)))
             : WS_OK;
}

static ws_status_t write_code_blocks(ws_html_t *html, ws_rows_t *functions) {
  WS_SORT(functions, compare_widths);
  ws_writer_t *blocks = &html->blocks;
  size_t start = blocks->size;
  size_t limit = start + MOST_CODE_BYTES;
  if (limit > MOST_PAGE_BYTES) limit = MOST_PAGE_BYTES;
  if (limit < start + LEAST_CODE_BYTES) limit = start + LEAST_CODE_BYTES;
  for (size_t i = 0; i < functions->count; i++) {
    size_t size = blocks->size;
    WS_TRY(ws_write_code_block(html, functions->items[i].function));
    if (blocks->size <= limit) continue;
    if (size > start) blocks->size = size;
    return write_omissions(html, functions, size > start ? i : i + 1);
  }
  return WS_OK;
}

// Own code shares the blocks of code, since functions and files keep their ids.
static ws_status_t write_blocks(const ws_profile_t *profile, const ws_report_options_t *options,
                                bool is_behind_switch, ws_writer_t *blocks) {
  ws_html_t html = {.profile = profile,
                    .without_sources = options->without_sources,
                    .is_behind_switch = is_behind_switch,
                    .blocks = *blocks};
  ws_table_t functions = {0};
  ws_status_t status = ws_walk_make(profile, &html.walk);
  if (!status && !is_behind_switch) status = ws_table_make(&html.walk, WS_BY_FUNCTION, &functions);
  ws_tour_release(&html.walk.tour);
  if (!status) status = ws_names_make(profile, options->raw_names, &html.names);
  if (!status) status = write_profile_block(&html);
  if (!status) status = ws_write_gaps_block(&html);
  if (!status) status = write_code_blocks(&html, &functions.rows);
  *blocks = html.blocks;
  ws_table_release(&functions);
  ws_names_release(&html.names);
  ws_walk_release(&html.walk);
  return status;
}

static ws_status_t finish(ws_writer_t *blocks, ws_status_t status, FILE *stream) {
  if (!status) status = ws_write_document(blocks, stream);
  ws_writer_release(blocks);
  return status;
}

ws_status_t ws_report_html(const ws_profile_t *profile, const ws_report_options_t *options,
                           FILE *stream) {
  ws_writer_t blocks = {0};
  return finish(&blocks, write_blocks(profile, options, false, &blocks), stream);
}

ws_status_t ws_report_html_with_own_code(ws_profile_t *profile, ws_key_set_t *own_files,
                                         const char *own_note, const ws_report_options_t *options,
                                         FILE *stream) {
  ws_own_shares_t shares = {0};
  if (own_files->count) WS_TRY(ws_own_shares_find(profile, own_files, &shares));
  // Libraries may hold nothing at the peak, and all of a leak.
  bool has_both = (shares.own + shares.charged) && (shares.charged + shares.uncharged);
  if (!has_both && (!ws_is_of_memory(profile, profile->metric) || !own_files->count))
    return ws_report_html(profile, options, stream);
  ws_writer_t blocks = {0};
  ws_status_t status = write_blocks(profile, options, false, &blocks);
  if (!status) status = ws_keep_own_code(profile, own_files);
  if (!status && own_note) status = ws_profile_add_note(profile, "%s", own_note);
  if (!status) status = write_blocks(profile, options, true, &blocks);
  return finish(&blocks, status, stream);
}
