// A function's instructions, in columns, which deflate far better than rows.
#include "output/html/parts.h"
#include "output/listing.h"
#include "wasm/executed.h"

static json_t *listing_value(const ws_listing_t *listing, uint32_t start) {
  json_t *sizes = json_array();
  json_t *texts = json_array();
  for (size_t i = 0; i < listing->lines.count; i++) {
    ws_value_push(&sizes, json_integer(listing->lines.items[i].size));
    ws_value_push(&texts, json_string(listing->lines.items[i].text));
  }
  return json_pack("{s:I, s:o, s:o}", "start", (json_int_t)start, "sizes", sizes, "texts", texts);
}

static json_t *fork_value(size_t row, const ws_execution_t *execution) {
  json_t *arms = json_array();
  for (size_t i = 0; i < execution->arms.count; i++) {
    const ws_branch_count_t *arm = &execution->arms.items[i];
    ws_value_push(&arms, json_pack("[Io]", (json_int_t)arm->arm, ws_count_value(arm->count)));
  }
  return json_pack("[Io]", (json_int_t)row, arms);
}

static ws_status_t add_counts(const ws_function_t *function, const ws_listing_t *listing,
                              json_t **inout_wasm) {
  json_t *counts = json_array();
  json_t *forks = json_array();
  ws_execution_cursor_t cursor = ws_execution_cursor_of(function);
  ws_execution_t execution;
  bool has_next = ws_next_execution(&cursor, &execution);
  for (size_t row = 0; row < listing->lines.count; row++) {
    bool is_here = has_next && execution.offset == listing->lines.items[row].offset;
    bool has_count = is_here && ws_counts_as_instruction(execution.opcode);
    ws_value_push(&counts, has_count ? ws_count_value(execution.count) : json_null());
    if (has_count && ws_arms_total(execution.arms))
      ws_value_push(&forks, fork_value(row, &execution));
    if (is_here) has_next = ws_next_execution(&cursor, &execution);
  }
  ws_value_set(inout_wasm, "counts", counts);
  ws_value_set(inout_wasm, "forks", forks);
  return ws_execution_cursor_status(&cursor);
}

static ws_status_t add_wasm(const ws_names_t *names, const ws_function_t *function,
                            ws_places_t *places, json_t **inout_data) {
  ws_listing_t listing;
  WS_TRY(ws_list_function(names, function, &listing));
  json_t *wasm = listing_value(&listing, function->code_offset);
  json_t *depths = json_array();
  json_t *origins = json_array();
  ws_status_t status = WS_OK;
  for (size_t i = 0; i < listing.lines.count && !status; i++) {
    const ws_listing_line_t *line = &listing.lines.items[i];
    ws_value_push(&depths, json_integer(line->depth));
    if (!function->lines.count) continue;
    uint32_t place;
    status = ws_places_add(places, ws_line_table_find(function->lines, line->offset), &place);
    ws_value_push(&origins, ws_id_value(place));
  }
  ws_value_set(&wasm, "depths", depths);
  ws_value_set(&wasm, "origins", origins);
  if (!status && function->counts.block_count) status = add_counts(function, &listing, &wasm);
  ws_value_set(inout_data, "wasm", wasm);
  ws_listing_release(&listing);
  return status;
}

static ws_status_t add_body(const ws_profile_t *profile, uint32_t id, json_t **inout_list) {
  const ws_native_code_t *code = &profile->bodies.items[id];
  ws_listing_t listing;
  WS_TRY(ws_listing_make(&(ws_listing_request_t){.isa = code->isa, .code = code->bytes}, &listing));
  json_t *native = listing_value(&listing, 0);
  json_t *origins = json_array();
  for (size_t i = 0, row = 0; i < listing.lines.count; i++) {
    uint32_t offset = listing.lines.items[i].offset;
    while (row < code->row_count && code->rows[row].native_offset <= offset) row++;
    ws_value_push(&origins, ws_id_value(row ? code->rows[row - 1].offset : WS_NONE));
  }
  ws_value_join(&native,
                json_pack("{s:o, s:o, s:s, s:s*}", "origins", origins, "id", ws_id_value(id), "isa",
                          ws_isa_name(code->isa), "label", code->label));
  ws_value_push(inout_list, native);
  ws_listing_release(&listing);
  return WS_OK;
}

ws_status_t ws_add_listings(const ws_names_t *names, const ws_function_t *function,
                            ws_places_t *places, json_t **inout_data) {
  if (function->isa) WS_TRY(add_wasm(names, function, places, inout_data));
  json_t *bodies = json_array();
  ws_status_t status = WS_OK;
  for (uint32_t id = function->first_body; id != WS_NONE && !status;
       id = names->profile->bodies.items[id].next) {
    status = add_body(names->profile, id, &bodies);
  }
  ws_value_set(inout_data, "bodies", bodies);
  return status;
}
