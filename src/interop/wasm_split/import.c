#include "interop/wasm_split/import.h"

#include "interop/wasm_split/data.h"
#include "recording/counted.h"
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

static int compare_ranks(const void *a, const void *b) {
  return WS_COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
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
  WS_SORT(&ranks, compare_ranks);
  *out_ranking = PLAIN;
  for (size_t i = 0; i < ranks.count && *out_ranking != IMPOSSIBLE; i++) {
    if (ranks.items[i] > i + 1) *out_ranking = IMPOSSIBLE;
    if (ranks.items[i] < i + 1 && ranks.items[i] > 1) *out_ranking = TIED;
  }
  WS_RELEASE(&ranks);
  return WS_OK;
}

static ws_status_t write_recording(ws_split_data_t *data, ws_binaries_t modules,
                                   ws_writer_t *recording) {
  if (modules.count == 0) {
    return ws_error(
        "this looks like a wasm-split profile, which has no names; add --module with the module as "
        "it was before it was instrumented");
  }
  ws_binary_t *binary = NULL;
  WS_TRY(ws_split_data_match(data, modules, &binary));
  ranking_t ranking = PLAIN;
  WS_TRY(judge_ranks(data, &ranking));
  for (size_t i = 0; ranking == IMPOSSIBLE && i < data->slots.count; i++) {
    data->slots.items[i] = data->slots.items[i] != 0;
  }
  return ws_write_order_recording(binary, data->hash, data->slots.items, notes[ranking], recording);
}

ws_status_t ws_convert_wasm_split(const ws_foreign_file_t *file, ws_writer_t *recording) {
  ws_split_data_t data;
  ws_status_t status = ws_split_data_read(file->bytes, &data);
  if (!status) status = write_recording(&data, file->modules, recording);
  ws_split_data_release(&data);
  return status;
}
