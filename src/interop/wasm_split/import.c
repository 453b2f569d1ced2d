#include "interop/format.h"
#include "interop/wasm_split/data.h"
#include "profile/same_code.h"
#include "wasm/edit/editor.h"
#include "wasm/split_hash.h"

// Going by the shape too lets a profile without its module get an error that helps.
static bool has_the_shape(ws_reader_t slots) {
  if (ws_reader_remaining(&slots) == 0) return false;
  while (ws_reader_remaining(&slots)) {
    if (ws_read_fixed(&slots, WS_SPLIT_SLOT_SIZE) > WS_DEFINITION_LIMIT) return false;
  }
  return !slots.error;
}

bool ws_recognise_wasm_split(const ws_foreign_file_t *start) {
  ws_reader_t reader = ws_reader_of(start->bytes, 0, NULL);
  uint64_t hash = ws_read_fixed(&reader, WS_SPLIT_HASH_SIZE);
  if (reader.error) return false;
  if (hash != 0 && has_the_shape(reader)) return true;
  for (size_t i = 0; i < start->modules.count; i++) {
    if (ws_split_hash_matches(ws_binary_as_saved(start->modules.items[i]), hash)) return true;
  }
  return false;
}

typedef enum ranking_t { PLAIN, TIED, IMPOSSIBLE } ranking_t;

static const char *const notes[] = {
    [TIED] =
        "Functions share ranks, as in a merged profile, where each has its earliest rank of any "
        "run.",
    [IMPOSSIBLE] =
        "The profile has ranks that no run gives, so some functions may not have run. With "
        "--in-memory, that means the program uses the same addresses.",
};

// Even after a merge, the function of rank R has R - 1 others before it or beside it.
static ws_status_t judge_ranks(const ws_split_data_t *data, ranking_t *out_ranking) {
  WS_VECTOR(uint32_t) ranks = {0};
  WS_TRY(WS_RESERVE(&ranks, data->slots.count));
  for (size_t i = 0; i < data->slots.count; i++) {
    if (data->slots.items[i]) ranks.items[ranks.count++] = data->slots.items[i];
  }
  WS_SORT(&ranks, ws_compare_u32);
  *out_ranking = PLAIN;
  for (size_t i = 0; i < ranks.count && *out_ranking != IMPOSSIBLE; i++) {
    if (ranks.items[i] > i + 1) *out_ranking = IMPOSSIBLE;
    if (ranks.items[i] < i + 1 && ranks.items[i] > 1) *out_ranking = TIED;
  }
  WS_RELEASE(&ranks);
  return WS_OK;
}

static ws_status_t add_order(ws_split_data_t *data, ws_binaries_t modules,
                             ws_recording_t *recording) {
  if (modules.count == 0) {
    return ws_error(
        "this looks like a wasm-split profile, which has no names; add --module with the module as "
        "it was before it was instrumented");
  }
  ws_binary_t *binary = NULL;
  WS_TRY(ws_split_data_match(data, modules, &binary));
  ranking_t ranking = PLAIN;
  WS_TRY(judge_ranks(data, &ranking));
  ws_module_counts_t counts = {
      .kind = WS_COUNT_ORDER, .instance_count = 1, .split_hash = data->hash};
  ws_module_counts_t *sum;
  WS_TRY(ws_recording_add_module(recording, ws_profile_module_of(binary), &counts.module));
  WS_TRY(ws_recording_add_counts(recording, &counts, &sum));
  for (size_t i = 0; i < sum->functions.count; i++) {
    uint32_t rank = ranking == IMPOSSIBLE ? data->slots.items[i] != 0 : data->slots.items[i];
    WS_TRY(ws_counts_add(&sum->functions.items[i], &(ws_counts_t){.first_call = rank}, NULL));
  }
  return notes[ranking] ? ws_profile_add_note(recording->profile, "%s", notes[ranking]) : WS_OK;
}

ws_status_t ws_import_wasm_split(const ws_foreign_file_t *file, ws_recording_t *recording) {
  ws_split_data_t data;
  ws_status_t status = ws_split_data_read(file->bytes, &data);
  if (!status) status = add_order(&data, file->modules, recording);
  ws_split_data_release(&data);
  return status;
}
