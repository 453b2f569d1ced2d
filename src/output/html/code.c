// A function's code. Its instructions are in columns, which deflate far better than rows.
#include "output/html/parts.h"
#include "output/listing.h"
#include "wasm/executed.h"

static json_t *listing_value(const ws_listing_t *listing, uint32_t start, json_t *origins) {
  json_t *sizes = json_array(), *texts = json_array(), *depths = json_array();
  for (size_t i = 0; i < listing->lines.count; i++) {
    ws_value_push(&sizes, json_integer(listing->lines.items[i].size));
    ws_value_push(&texts, json_string(listing->lines.items[i].text));
    ws_value_push(&depths, json_integer(listing->lines.items[i].depth));
  }
  return json_pack("{s:I, s:o, s:o, s:o, s:o}", "start", (json_int_t)start, "sizes", sizes, "texts",
                   texts, "depths", depths, "origins", origins);
}

static json_t *fork_value(size_t row, const ws_execution_t *execution) {
  json_t *arms = json_array();
  for (size_t i = 0; i < execution->arms.count; i++) {
    const ws_branch_count_t *arm = &execution->arms.items[i];
    ws_value_push(&arms, json_pack("[Io]", (json_int_t)arm->arm, ws_count_value(arm->count)));
  }
  return json_pack("[Io]", (json_int_t)row, arms);
}

static ws_status_t add_wasm(const ws_names_t *names, const ws_function_t *function,
                            ws_places_t *places, json_t **inout_data) {
  ws_listing_t listing;
  WS_TRY(ws_list_function(names, function, &listing));
  json_t *origins = json_array(), *counts = json_array(), *forks = json_array();
  ws_execution_cursor_t cursor = ws_execution_cursor_of(function);
  ws_execution_t execution;
  bool has_next = function->counts.block_count && ws_next_execution(&cursor, &execution);
  ws_status_t status = WS_OK;
  for (size_t row = 0; row < listing.lines.count && !status; row++) {
    uint32_t offset = listing.lines.items[row].offset, place;
    status = ws_places_add(places, ws_line_table_find(function->lines, offset), &place);
    if (function->lines.count) ws_value_push(&origins, ws_id_value(place));
    if (!has_next) continue;
    bool is_here = execution.offset == offset;
    bool has_count = is_here && ws_counts_as_instruction(execution.opcode);
    ws_value_push(&counts, has_count ? ws_count_value(execution.count) : json_null());
    if (has_count && ws_arms_total(execution.arms))
      ws_value_push(&forks, fork_value(row, &execution));
    if (is_here) has_next = ws_next_execution(&cursor, &execution);
  }
  json_t *wasm = listing_value(&listing, function->code_offset, origins);
  ws_value_join(&wasm, json_pack("{s:o, s:o}", "counts", counts, "forks", forks));
  ws_value_set(inout_data, "wasm", wasm);
  ws_listing_release(&listing);
  return status || !function->counts.block_count ? status : ws_execution_cursor_status(&cursor);
}

static ws_status_t add_body(const ws_profile_t *profile, uint32_t id, json_t **inout_list) {
  const ws_native_code_t *code = &profile->bodies.items[id];
  ws_listing_t listing;
  WS_TRY(ws_listing_make(&(ws_listing_request_t){.isa = code->isa, .code = code->bytes}, &listing));
  json_t *origins = json_array();
  for (size_t i = 0, row = 0; i < listing.lines.count; i++) {
    uint32_t offset = listing.lines.items[i].offset;
    while (row < code->row_count && code->rows[row].native_offset <= offset) row++;
    ws_value_push(&origins, ws_id_value(row ? code->rows[row - 1].offset : WS_NONE));
  }
  json_t *native = json_pack("{s:o, s:s, s:s*}", "id", ws_id_value(id), "isa",
                             ws_isa_name(code->isa), "label", code->label);
  ws_value_join(&native, listing_value(&listing, 0, origins));
  ws_value_push(inout_list, native);
  ws_listing_release(&listing);
  return WS_OK;
}

// How often each copy of a line ran.
static ws_status_t add_copies(const ws_place_counts_t *copies, uint32_t function,
                              ws_places_t *places, json_t **inout_data) {
  json_t *list = json_array();
  ws_status_t status = WS_OK;
  size_t i = WS_COUNT_BELOW(copies->items, copies->count, function, function);
  for (uint32_t place; i < copies->count && copies->items[i].function == function && !status; i++) {
    status = ws_places_add(places, copies->items[i].position, &place);
    ws_value_push(&list,
                  json_pack("[oo]", ws_id_value(place), ws_count_value(copies->items[i].count)));
  }
  ws_value_set(inout_data, "copies", list);
  return status;
}

// How many ways each branch of the source went, and how many it has.
static ws_status_t add_branches(const ws_coverage_t *coverage, uint32_t function,
                                ws_places_t *places, json_t **inout_data) {
  json_t *list = json_array();
  ws_status_t status = WS_OK;
  const ws_fork_t *forks = coverage->branches.items;
  size_t i = WS_COUNT_BELOW(forks, coverage->branches.count, function, function);
  for (uint32_t place; i < coverage->branches.count && forks[i].function == function; i++) {
    ws_ratio_t arms = {0};
    for (size_t arm = 0; arm < forks[i].arms.count; arm++)
      ws_ratio_add(&arms, forks[i].arms.items[arm].count);
    if (status || !ws_has_line(forks[i].position)) continue;
    status = ws_places_add(places, forks[i].position, &place);
    ws_value_push(&list, json_pack("[ooo]", ws_id_value(place), ws_count_value(arms.ran),
                                   ws_count_value(arms.total)));
  }
  ws_value_set(inout_data, "branches", list);
  return status;
}

ws_status_t ws_write_code_block(ws_html_t *html, uint32_t id) {
  const ws_profile_t *profile = html->profile;
  const ws_function_t *function = &profile->functions.items[id];
  if (!ws_page_has_code(function)) return WS_OK;
  ws_places_t places = {0};
  json_t *data = json_object(), *bodies = json_array();
  ws_status_t status = function->isa ? add_wasm(&html->names, function, &places, &data) : WS_OK;
  for (uint32_t at = function->first_body; at != WS_NONE; at = profile->bodies.items[at].next) {
    if (!status) status = add_body(profile, at, &bodies);
  }
  ws_value_set(&data, "bodies", bodies);
  if (!status) status = add_copies(&html->walk.coverage.copies, id, &places, &data);
  if (!status) status = add_branches(&html->walk.coverage, id, &places, &data);
  if (!status) status = ws_add_places(html, &places, true, &data);
  ws_key_set_release(&places);
  status = ws_status_first(status, ws_write_block(&html->blocks, "code", id, data));
  return ws_status_prefix(status, "the code of %s", function->name);
}
