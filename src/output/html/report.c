// The page of one profile: its header and functions, and as much code as a page can hold.
#include "output/html/html.h"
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

static uint64_t bytes_that_ran(const ws_function_t *function) {
  uint64_t bytes = function->code.size;
  for (size_t i = 0; i < function->counts.block_count; i++) {
    const ws_block_count_t *block = &function->counts.blocks[i];
    if (!block->count) bytes -= block->end - block->offset;
  }
  return ws_has_run(function) ? bytes : 0;
}

static void add_counts(const ws_html_t *html, const ws_function_t *function,
                       json_t **inout_record) {
  ws_value_set(inout_record, "bytes", ws_count_value(function->code.size));
  if (html->profile->executions.has_calls) {
    ws_value_set(inout_record, "calls", ws_count_value(function->counts.calls));
  }
  if (html->walk.coverage.has_order) {
    ws_value_set(inout_record, "order", ws_count_value(function->counts.first_call));
  }
  if (function->counts.block_count) {
    ws_value_set(inout_record, "bytesRun", ws_count_value(bytes_that_ran(function)));
  }
}

static json_t *function_value(const ws_html_t *html, uint32_t id) {
  const ws_profile_t *profile = html->profile;
  const ws_function_t *function = &profile->functions.items[id];
  ws_row_t row = ws_function_row(profile, id, NULL);
  ws_writer_t mark = {0};
  ws_write_row_mark(&mark, &html->names, &row);
  json_t *record =
      json_pack("{s:s, s:s, s:s*}", "name", ws_row_name(&html->names, &row), "kind",
                ws_row_kind(profile, &row), "mark", mark.size ? ws_writer_text(&mark) + 1 : NULL);
  if (mark.failed) ws_value_set(&record, "mark", NULL);
  ws_writer_release(&mark);
  json_t *short_name = ws_short_name_value(ws_row_name(&html->names, &row));
  if (!json_is_null(short_name)) ws_value_set(&record, "shortName", short_name);
  if (function->isa || function->first_body != WS_NONE)
    ws_value_set(&record, "hasCode", json_true());
  if (function->module == WS_NONE) return record;
  ws_value_set(&record, "module", json_string(profile->modules.items[function->module].name));
  if (function->index != WS_NONE) ws_value_set(&record, "index", json_integer(function->index));
  const ws_position_t *first = ws_first_position(function);
  if (first) {
    ws_value_set(&record, "file", ws_id_value(ws_file_id(&html->names, first->file)));
    ws_value_set(&record, "line", json_integer(first->line));
  }
  if (profile->executions.method) add_counts(html, function, &record);
  return record;
}

static json_t *thread_value(const ws_html_t *html, uint32_t id) {
  ws_writer_t label = {0};
  ws_write_thread_label(&label, html->profile, id);
  json_t *value = label.failed ? NULL : json_string(ws_writer_text(&label));
  ws_writer_release(&label);
  return value;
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
                           ws_files_value(&html->names), "functions",
                           list_of(html, profile->functions.count, function_value), "threads",
                           list_of(html, profile->threads.count, thread_value));
  if (profile->executions.method)
    ws_value_set(&data, "coverage", coverage_value(&html->walk.coverage));
  ws_status_t status = ws_add_stacks(html, &data);
  return ws_status_first(status, ws_write_block(&html->blocks, "profile", 0, data));
}

static ws_status_t write_code_block(ws_html_t *html, uint32_t id) {
  const ws_function_t *function = &html->profile->functions.items[id];
  if (!function->isa && function->first_body == WS_NONE) return WS_OK;
  ws_places_t places = {0};
  json_t *data = json_object();
  ws_status_t status = ws_add_listings(&html->names, function, &places, &data);
  if (!status) status = ws_add_source(html, id, &places, &data);
  ws_value_set(&data, "places", ws_places_value(&places, &html->names));
  ws_key_set_release(&places.keys);
  status = ws_status_first(status, ws_write_block(&html->blocks, "code", id, data));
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
static ws_status_t write_code_blocks(ws_html_t *html) {
  ws_writer_t *blocks = &html->blocks;
  size_t start = blocks->size;
  size_t limit = start + MOST_CODE_BYTES;
  if (limit > MOST_PAGE_BYTES) limit = MOST_PAGE_BYTES;
  if (limit < start + LEAST_CODE_BYTES) limit = start + LEAST_CODE_BYTES;
  for (size_t i = 0; i < html->functions.rows.count; i++) {
    size_t size = blocks->size;
    WS_TRY(write_code_block(html, html->functions.rows.items[i].function));
    if (blocks->size <= limit) continue;
    if (size > start) blocks->size = size;
    break;
  }
  return WS_OK;
}

static ws_status_t write_blocks(ws_html_t *html, bool raw_names) {
  WS_TRY(ws_walk_make(html->profile, &html->walk));
  WS_TRY(ws_names_make(html->profile, raw_names, &html->names));
  WS_TRY(ws_table_make(&html->walk, WS_BY_FUNCTION, &html->functions));
  ws_tour_release(&html->walk.tour);
  WS_SORT(&html->functions.rows, compare_widths);
  WS_TRY(write_profile_block(html));
  return write_code_blocks(html);
}

ws_status_t ws_report_html(const ws_profile_t *profile, const ws_report_options_t *options,
                           FILE *stream) {
  ws_html_t html = {.profile = profile, .without_sources = options->without_sources};
  ws_status_t status = write_blocks(&html, options->raw_names);
  if (!status) status = ws_write_document(&html.blocks, stream);
  ws_writer_release(&html.blocks);
  ws_table_release(&html.functions);
  ws_names_release(&html.names);
  ws_walk_release(&html.walk);
  return status;
}
