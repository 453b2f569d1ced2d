#include "instrument/counters/history.h"

#include "instrument/counters/suspects.h"
#include "recording/chunk.h"

enum {
  WORD = WS_QUERY_WORD_SIZE,
  PAYLOAD_START = sizeof WS_CHUNK_MAGIC + 2 * (size_t)WS_CHUNK_FRAMING_SIZE
};

static ws_reader_t payload_of(ws_bytes_t memory) {
  ws_reader_t size = ws_reader_at(memory, WS_DATA_PAYLOAD_SIZE);
  ws_reader_t rest = ws_reader_at(memory, PAYLOAD_START);
  return ws_read_part(&rest, ws_read_fixed(&size, WS_CHUNK_FIELD_SIZE), "the counters at a mark");
}

ws_status_t ws_history_add(ws_history_t *history, ws_bytes_t memory, uint64_t since) {
  ws_reader_t payload = payload_of(memory);
  if (payload.error) return WS_OK;
  WS_TRY(WS_RESIZE(&history->words, (PAYLOAD_START + ws_reader_remaining(&payload)) / WORD));
  for (uint32_t word = 0; word < history->words.count; word++) {
    uint64_t value;
    memcpy(&value, memory.data + (size_t)word * WORD, WORD);
    if (value == history->words.items[word]) continue;
    history->words.items[word] = value;
    WS_TRY(WS_PUSH(&history->changes, (ws_word_change_t){since, value, word}));
  }
  return WS_OK;
}

void ws_history_release(ws_history_t *history) {
  WS_RELEASE(&history->changes);
  WS_RELEASE(&history->words);
}

typedef struct replay_t {
  ws_block_plan_t *plan;
  ws_module_counts_t *counts;
  bool was_stopped;
  ws_counters_t last;
  ws_context_numbers_t numbers;  // Of its contexts, in `counts`.
  WS_VECTOR(uint64_t) words;
  WS_VECTOR(uint64_t) counters;  // Those of the plan, as of the mark before.
  WS_VECTOR(uint64_t *) given;   // For each owner, or NULL: what laps have had of each item.
  ws_arena_t arena;
  // A lap waits for the next, which shows whether a marker ended it.
  ws_counters_t waiting;
  ws_lap_t waiting_lap;
  bool is_waiting;
  // The rest is only for a guide's counts, after a trap.
  uint64_t all_traps;
  uint64_t traps_so_far;
  WS_VECTOR(uint32_t) closed_markers;
} replay_t;

// A trap can make a count less certain than it was.
static ws_status_t give(replay_t *replay, uint64_t *given, uint32_t owner, size_t item,
                        uint64_t count) {
  if (count <= given[item]) return WS_OK;
  ws_gain_t gain = {owner, (uint32_t)item, count - given[item]};
  given[item] = count;
  return WS_PUSH(&replay->counts->laps.gains, gain);
}

// NULL if memory ran out.
static uint64_t *given_to(replay_t *replay, size_t owner, size_t item_count) {
  uint64_t **given = &replay->given.items[owner];
  if (!*given) *given = ws_arena_array(&replay->arena, item_count, sizeof **given);
  return *given;
}

static ws_status_t give_contexts(replay_t *replay, const ws_counters_t *now) {
  for (size_t i = 0; i < now->contexts.count; i++) {
    const ws_context_t *context = &now->contexts.items[i];
    uint32_t owner = replay->numbers.items[WS_FIRST_CONTEXT + i] - WS_FIRST_CONTEXT;
    uint64_t *given = given_to(replay, i, WS_ITEM_INSTRUCTIONS + 1);
    if (!given) return ws_out_of_memory();
    WS_TRY(give(replay, given, owner, WS_ITEM_CALLS, context->calls));
    WS_TRY(give(replay, given, owner, WS_ITEM_INSTRUCTIONS, context->instructions));
  }
  return WS_OK;
}

static ws_status_t give_function(replay_t *replay, uint32_t defined, const ws_counts_t *solved) {
  size_t first_branch = WS_ITEM_FIRST_BLOCK + solved->block_count;
  uint64_t *given = given_to(replay, defined, first_branch + solved->branch_count);
  if (!given) return ws_out_of_memory();
  WS_TRY(give(replay, given, defined, WS_ITEM_CALLS, solved->calls));
  for (size_t i = 0; i < solved->block_count; i++) {
    WS_TRY(give(replay, given, defined, WS_ITEM_FIRST_BLOCK + i, solved->blocks[i].count));
  }
  for (size_t i = 0; i < solved->branch_count; i++) {
    WS_TRY(give(replay, given, defined, first_branch + i, solved->branches[i].count));
  }
  return WS_OK;
}

// Also brings the function's counters up to date.
static bool has_changed(replay_t *replay, const ws_counters_t *now, uint32_t defined) {
  const uint64_t *given = replay->given.items[defined];
  bool was_called = now->calls.items[defined] != (given ? given[WS_ITEM_CALLS] : 0);
  if (!replay->plan || !(given || was_called || now->first_calls.items[defined])) return was_called;
  uint32_t first, end = ws_block_plan_counter_count(replay->plan);
  ws_block_plan_probes(replay->plan, defined, &first);
  if (defined + 1 < now->calls.count) ws_block_plan_probes(replay->plan, defined + 1, &end);
  size_t size = (size_t)(end - first) * WORD;
  if (!memcmp(replay->counters.items + first, now->blocks.items + first, size)) return was_called;
  memcpy(replay->counters.items + first, now->blocks.items + first, size);
  return true;
}

static ws_status_t give_functions(replay_t *replay, const ws_counters_t *now) {
  for (uint32_t i = 0; i < now->calls.count; i++) {
    if (!has_changed(replay, now, i)) continue;
    ws_counts_t solved = {.calls = now->calls.items[i]};
    ws_arena_t scratch = {0};
    ws_status_t status =
        replay->plan ? ws_block_plan_solve(replay->plan, i, now->blocks.items, &scratch, &solved)
                     : WS_OK;
    if (!status) status = give_function(replay, i, &solved);
    ws_arena_release(&scratch);
    WS_TRY(status);
  }
  return WS_OK;
}

static ws_status_t find_traps(replay_t *replay) {
  const ws_counters_t *last = &replay->last;
  if (!replay->plan) return WS_OK;
  replay->all_traps =
      ws_block_plan_net_entries(replay->plan, last->calls.items, last->blocks.items);
  ws_block_plan_allow_for_traps(replay->plan, 0);
  for (uint32_t i = 0; replay->all_traps && i < last->calls.count; i++) {
    if (!last->calls.items[i] || !ws_block_plan_is_closed_marker(replay->plan, i)) continue;
    WS_TRY(WS_PUSH(&replay->closed_markers, i));
  }
  return WS_OK;
}

// A trap must lower the counts of its own lap. If it lowered those of an earlier one, the call
// that it cut short would seem to have gone on.
static void allow_for_traps(replay_t *replay, const ws_counters_t *now, const ws_counters_t *next) {
  if (!replay->all_traps) return;
  uint64_t traps = ws_block_plan_net_entries(replay->plan, now->calls.items, now->blocks.items);
  // Then one entry is still under way. A marker's call is counted after its mark.
  bool is_at_marker = false;
  for (size_t i = 0; i < replay->closed_markers.count; i++) {
    uint32_t marker = replay->closed_markers.items[i];
    is_at_marker |= next->calls.items[marker] > now->calls.items[marker];
  }
  if (traps && is_at_marker) traps--;
  if (traps > replay->traps_so_far) replay->traps_so_far = traps;
  ws_block_plan_allow_for_traps(replay->plan, replay->traps_so_far);
}

static ws_status_t add_lap(replay_t *replay, const ws_counters_t *now, const ws_counters_t *next,
                           ws_lap_t lap) {
  allow_for_traps(replay, now, next);
  ws_laps_t *laps = &replay->counts->laps;
  size_t known = laps->gains.count;
  WS_TRY(give_contexts(replay, now));
  WS_TRY(give_functions(replay, now));
  lap.gain_count = laps->gains.count - known;
  return lap.gain_count ? WS_PUSH(&laps->items, lap) : WS_OK;
}

static ws_status_t add_waiting_lap(replay_t *replay, const ws_counters_t *next) {
  const ws_counters_t *last = &replay->last;
  if (next->calls.count != last->calls.count || next->blocks.count != last->blocks.count ||
      next->contexts.count > last->contexts.count) {
    return ws_error("the counters at a mark do not fit those at the end");
  }
  return replay->is_waiting ? add_lap(replay, &replay->waiting, next, replay->waiting_lap) : WS_OK;
}

// Adding nothing to each context finds where it is.
static ws_status_t number_contexts(replay_t *replay) {
  ws_context_list_t empty = {0};
  WS_TRY(WS_RESIZE(&empty, replay->last.contexts.count));
  for (size_t i = 0; i < empty.count; i++) {
    empty.items[i] = replay->last.contexts.items[i];
    empty.items[i].calls = empty.items[i].instructions = 0;
  }
  ws_status_t status = ws_context_sum_place(&replay->counts->contexts, &empty, &replay->numbers);
  WS_RELEASE(&empty);
  return status;
}

static ws_status_t make_laps(replay_t *replay, const ws_history_t *history, ws_bytes_t last) {
  ws_reader_t payload = payload_of(last);
  WS_TRY(WS_RESIZE(&replay->words, (PAYLOAD_START + ws_reader_remaining(&payload)) / WORD));
  WS_TRY(ws_counters_read(&payload, &replay->last));
  WS_TRY(ws_cut_off_suspects(&replay->last, replay->was_stopped));
  WS_TRY(number_contexts(replay));
  WS_TRY(find_traps(replay));
  WS_TRY(WS_RESIZE(&replay->counters, replay->last.blocks.count));
  WS_TRY(WS_RESIZE(&replay->given, replay->last.calls.count + replay->last.contexts.count));
  for (size_t i = 0; i < history->changes.count; i++) {
    const ws_word_change_t *change = &history->changes.items[i];
    if (change->word >= replay->words.count) return ws_error("a mark saw a counter that is none");
    replay->words.items[change->word] = change->value;
    if (i + 1 < history->changes.count && change[1].since == change->since) continue;
    payload =
        payload_of((ws_bytes_t){(const uint8_t *)replay->words.items, replay->words.count * WORD});
    ws_counters_t now = {0};
    ws_status_t status = ws_counters_read(&payload, &now);
    if (!status) status = add_waiting_lap(replay, &now);
    ws_counters_release(&replay->waiting);
    replay->waiting = now;
    replay->waiting_lap = (ws_lap_t){change->since, history->thread, 0};
    replay->is_waiting = true;
    WS_TRY(status);
  }
  const ws_counters_t *end = &replay->last;
  WS_TRY(add_waiting_lap(replay, end));
  return add_lap(replay, end, end, (ws_lap_t){history->last_mark, history->thread, 0});
}

ws_status_t ws_history_make_laps(const ws_history_t *history, ws_bytes_t last, bool was_stopped,
                                 ws_block_plan_t *plan, ws_module_counts_t *counts) {
  bool sees_only_firsts = counts->kind == WS_COUNT_ORDER || counts->kind == WS_COUNT_COVERAGE;
  if (!history->last_mark || !last.size || sees_only_firsts) return WS_OK;
  replay_t replay = {.plan = plan, .counts = counts, .was_stopped = was_stopped};
  ws_status_t status = make_laps(&replay, history, last);
  ws_counters_release(&replay.last);
  ws_counters_release(&replay.waiting);
  WS_RELEASE(&replay.closed_markers);
  WS_RELEASE(&replay.numbers);
  WS_RELEASE(&replay.words);
  WS_RELEASE(&replay.counters);
  WS_RELEASE(&replay.given);
  ws_arena_release(&replay.arena);
  return status;
}
