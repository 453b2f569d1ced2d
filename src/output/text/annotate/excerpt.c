#include "output/text/annotate/excerpt.h"

#include "output/listing.h"
#include "wasm/executed.h"

enum {
  CONTEXT = 2,
  SHORTEST_FOLD = 3,
  SHORT_FUNCTION = 24,  // Instructions up to which a function is shown whole.
  LONG_EXCERPT = 150,   // Shown instructions past which a threshold that may rise does.
};

static ws_status_t make_listings(const ws_subject_t *subject, ws_excerpt_t *excerpt) {
  const ws_function_t *function = subject->function;
  if (subject->levels.wasm) {
    WS_TRY(ws_list_function(&subject->view->names, function, &excerpt->wasm));
  }
  if (!subject->levels.native) return WS_OK;
  const ws_native_code_t *body = &subject->view->profile->bodies.items[subject->body];
  ws_listing_request_t request = {.isa = body->isa, .code = body->bytes};
  return ws_listing_make(&request, &excerpt->native);
}

static int compare_offset_with_line(const void *key, const void *item) {
  uint32_t offset = *(const uint32_t *)key;
  const ws_listing_line_t *line = item;
  return offset < line->offset ? -1 : offset - line->offset >= line->size;
}

const ws_listing_line_t *ws_listing_line_at(const ws_listing_t *listing, uint32_t offset) {
  if (listing->lines.count == 0) return NULL;
  return bsearch(&offset, listing->lines.items, listing->lines.count, sizeof(ws_listing_line_t),
                 compare_offset_with_line);
}

static void locate(const ws_subject_t *subject, const ws_listing_t *listing,
                   ws_excerpt_t *excerpt) {
  size_t row = 0;
  for (size_t i = 0; i < listing->lines.count; i++) {
    const ws_listing_line_t *line = &listing->lines.items[i];
    uint32_t offset = line->offset;
    if (subject->levels.native) {
      const ws_native_code_t *native = &subject->view->profile->bodies.items[subject->body];
      while (row < native->row_count && native->rows[row].native_offset <= line->offset) row++;
      offset = row ? native->rows[row - 1].offset : WS_NONE;
    }
    excerpt->instructions.items[i] = (ws_listed_t){
        .line = line,
        .wasm_offset = offset,
        .position = offset == WS_NONE ? NULL : ws_line_table_find(subject->function->lines, offset),
    };
  }
}

ws_values_t ws_offset_values(const ws_subject_t *subject, const ws_row_t *row) {
  const ws_profile_t *profile = subject->view->profile;
  ws_values_t values = ws_values_of(subject, row);
  if (ws_is_of_executions(profile, profile->metric)) values.self = 0;
  for (size_t i = 0; i < WS_MOST_OTHER_METRICS && subject->others[i]; i++) {
    if (ws_is_of_executions(profile, subject->others[i])) values.others[i] = 0;
  }
  return values;
}

// A file's bytes start at their frame, and may be those of many instructions.
static void spread_bytes(const ws_row_t *row, ws_excerpt_t *excerpt) {
  const ws_listing_t *listing = &excerpt->wasm;
  uint64_t start = row->group.offset, end = start + row->self, rest = row->self;
  size_t at = WS_COUNT_BELOW(listing->lines.items, listing->lines.count, offset, row->group.offset);
  for (at -= at > 0; at < listing->lines.count && listing->lines.items[at].offset < end; at++) {
    uint64_t from = listing->lines.items[at].offset, to = from + listing->lines.items[at].size;
    if (to <= start) continue;
    uint64_t bytes = (to < end ? to : end) - (from > start ? from : start);
    uint64_t *self = &excerpt->instructions.items[at].values.self;
    *self += bytes;
    rest -= bytes;
    if (*self > excerpt->hottest) excerpt->hottest = *self;
  }
  excerpt->unplaced.self += rest;
}

static void add_values(const ws_subject_t *subject, ws_span_t rows, const ws_listing_t *listing,
                       ws_excerpt_t *excerpt) {
  for (size_t i = 0; i < rows.count; i++) {
    if (subject->view->profile->metric->is_of_file) {
      spread_bytes(&rows.rows[i], excerpt);
      continue;
    }
    uint32_t body = rows.rows[i].group.body;
    if (subject->levels.native &&
        (body == WS_NONE ? !subject->has_unplaced : body != subject->body))
      continue;
    const ws_listing_line_t *line = ws_listing_line_at(listing, rows.rows[i].group.offset);
    ws_values_t *values = line ? &excerpt->instructions.items[line - listing->lines.items].values
                               : &excerpt->unplaced;
    ws_values_add(values, ws_offset_values(subject, &rows.rows[i]));
    if (line && values->self > excerpt->hottest) excerpt->hottest = values->self;
  }
}

static ws_status_t add_counts(const ws_subject_t *subject, ws_excerpt_t *excerpt) {
  const ws_profile_t *profile = subject->view->profile;
  ws_execution_cursor_t cursor = ws_execution_cursor_of(subject->function);
  for (ws_execution_t execution; ws_next_execution(&cursor, &execution);) {
    const ws_listing_line_t *line = ws_listing_line_at(&excerpt->wasm, execution.offset);
    if (!line || !ws_counts_as_instruction(execution.opcode)) continue;
    ws_listed_t *instruction = &excerpt->instructions.items[line - excerpt->wasm.lines.items];
    instruction->values.count = execution.count;
    instruction->values.has_count = true;
    if (ws_is_of_executions(profile, profile->metric)) instruction->values.self = execution.count;
    instruction->opcode = execution.opcode;
    instruction->arms = execution.arms;
    if (instruction->values.self > excerpt->hottest) excerpt->hottest = instruction->values.self;
  }
  return ws_execution_cursor_status(&cursor);
}

static void show_around(ws_excerpt_t *excerpt, const ws_listed_t *centre, size_t context) {
  size_t at = (size_t)(centre - excerpt->instructions.items);
  for (size_t i = at > context ? at - context : 0;
       i <= at + context && i < excerpt->instructions.count; i++) {
    excerpt->instructions.items[i].is_shown = true;
  }
}

static void show_hot_instructions(const ws_subject_t *subject, ws_excerpt_t *excerpt) {
  bool is_whole = subject->shows_all || excerpt->instructions.count <= SHORT_FUNCTION;
  bool has_hottest = false;
  for (size_t i = 0; i < excerpt->instructions.count; i++) {
    const ws_listed_t *instruction = &excerpt->instructions.items[i];
    uint64_t self = instruction->values.self;
    if (self >= subject->hot.self || (self && self == excerpt->hottest && !has_hottest)) {
      show_around(excerpt, instruction, CONTEXT);
      has_hottest |= self == excerpt->hottest;
    } else if (is_whole || ws_is_hot(subject, instruction->values)) {
      show_around(excerpt, instruction, 0);
    }
  }
}

static void show_range(ws_excerpt_t *excerpt, size_t start, size_t end) {
  for (size_t i = start; i < end; i++) excerpt->instructions.items[i].is_shown = true;
}

// Counts are spread evenly over a block, so it is shown whole where its sum is hot, or the hottest.
static void show_hot_blocks(const ws_subject_t *subject, ws_excerpt_t *excerpt) {
  const ws_listed_t *all = excerpt->instructions.items;
  struct {
    uint64_t sum;
    size_t start;
    size_t end;
  } block = {0}, hottest = {0};
  for (; block.start < excerpt->instructions.count; block.start = block.end) {
    uint64_t count = all[block.start].values.count;
    block.sum = 0;
    while (block.end < excerpt->instructions.count && all[block.end].values.count == count) {
      block.sum += count;
      if (all[block.end++].arms.count) break;
    }
    if (block.sum >= subject->hot.self) show_range(excerpt, block.start, block.end);
    if (block.sum > hottest.sum) hottest = block;
  }
  show_range(excerpt, hottest.start, hottest.end);
}

// A line may be hot while none of its instructions is.
static ws_status_t show_hot_lines(const ws_subject_t *subject, ws_excerpt_t *excerpt) {
  const ws_listed_t **hottest = calloc(subject->lines.count + 1, sizeof *hottest);
  if (!hottest) return ws_out_of_memory();
  for (size_t i = 0; i < excerpt->instructions.count; i++) {
    const ws_listed_t *instruction = &excerpt->instructions.items[i];
    if (!instruction->values.self) continue;
    const ws_row_t *line = ws_find_line(subject->lines, subject->function, instruction->position);
    if (!line || line->self < subject->hot.self) continue;
    const ws_listed_t **best = &hottest[line - subject->lines.rows];
    if (!*best || instruction->values.self > (*best)->values.self) *best = instruction;
  }
  for (size_t i = 0; i < subject->lines.count; i++) {
    if (hottest[i]) show_around(excerpt, hottest[i], CONTEXT);
  }
  free((void *)hottest);
  return WS_OK;
}

static void unfold_short_gaps(ws_excerpt_t *excerpt) {
  size_t gap = 0;
  for (size_t i = 0; i <= excerpt->instructions.count; i++) {
    if (i < excerpt->instructions.count && !excerpt->instructions.items[i].is_shown) {
      gap++;
      continue;
    }
    for (; gap && gap < SHORTEST_FOLD; gap--) excerpt->instructions.items[i - gap].is_shown = true;
    gap = 0;
  }
}

static ws_status_t choose_shown(const ws_subject_t *subject, ws_excerpt_t *excerpt) {
  for (size_t i = 0; i < excerpt->instructions.count; i++) {
    excerpt->instructions.items[i].is_shown = false;
  }
  const ws_profile_t *profile = subject->view->profile;
  if (ws_is_of_executions(profile, profile->metric)) show_hot_blocks(subject, excerpt);
  show_hot_instructions(subject, excerpt);
  WS_TRY(show_hot_lines(subject, excerpt));
  unfold_short_gaps(excerpt);
  return WS_OK;
}

static size_t count_shown(const ws_excerpt_t *excerpt) {
  size_t count = 0;
  for (size_t i = 0; i < excerpt->instructions.count; i++) {
    count += excerpt->instructions.items[i].is_shown;
  }
  return count;
}

// An interpreter's loop has dozens of blocks that are each a little hot.
static ws_status_t shorten(ws_subject_t subject, ws_excerpt_t *excerpt) {
  enum { HIGHEST_THRESHOLD = 16 };
  size_t shown = count_shown(excerpt);
  while (shown > LONG_EXCERPT && subject.raisable_threshold < HIGHEST_THRESHOLD) {
    subject.raisable_threshold *= 2;
    subject.hot.self *= 2;
    WS_TRY(choose_shown(&subject, excerpt));
    size_t before = shown;
    shown = count_shown(excerpt);
    if (shown < before) excerpt->raised_threshold = subject.raisable_threshold;
  }
  return WS_OK;
}

ws_status_t ws_excerpt_make(const ws_subject_t *subject, ws_excerpt_t *out_excerpt) {
  *out_excerpt = (ws_excerpt_t){0};
  WS_TRY(make_listings(subject, out_excerpt));
  bool is_native = subject->levels.native;
  const ws_listing_t *listing = is_native ? &out_excerpt->native : &out_excerpt->wasm;
  const ws_table_t *rows = is_native ? &subject->heat->native_offsets : &subject->heat->offsets;
  WS_TRY(WS_RESIZE(&out_excerpt->instructions, listing->lines.count));
  locate(subject, listing, out_excerpt);
  add_values(subject, ws_rows_of_function(rows, subject->id), listing, out_excerpt);
  if (!is_native) WS_TRY(add_counts(subject, out_excerpt));
  WS_TRY(choose_shown(subject, out_excerpt));
  return subject->raisable_threshold > 0 ? shorten(*subject, out_excerpt) : WS_OK;
}

void ws_excerpt_release(ws_excerpt_t *excerpt) {
  ws_listing_release(&excerpt->wasm);
  ws_listing_release(&excerpt->native);
  WS_RELEASE(&excerpt->instructions);
}
