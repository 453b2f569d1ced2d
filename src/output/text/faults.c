#include "output/text/faults.h"

enum { MOST_CALLS = 16, GAP = 2 };

typedef struct fault_t {
  uint64_t count;
  uint32_t node;
} fault_t;

static int compare_faults(const void *first, const void *second) {
  const fault_t *a = first, *b = second;
  return a->count != b->count ? WS_COMPARE(b->count, a->count) : WS_COMPARE(a->node, b->node);
}

static ws_status_t print_call(ws_text_view_t *view, uint32_t function,
                              const ws_position_t *position, bool with_text) {
  ws_row_t row = ws_function_row(view->profile, function, position);
  ws_page_format(&view->page, "  in ");
  if (!ws_has_line(position)) {
    ws_print_function(view, &row, 0);
  } else {
    ws_print_function(view, &row,
                      strlen(" at ") + ws_place_columns(view, position->file, position->line));
    ws_page_format(&view->page, " at ");
    ws_print_place(view, position->file, position->line);
    ws_page_pad_to(&view->page, view->page.column + GAP);
    ws_page_style(&view->page, WS_DIM);
    if (with_text) WS_TRY(ws_print_statement(view, position->file, position->line));
  }
  ws_page_end_line(&view->page);
  return WS_OK;
}

static ws_status_t print_stack(ws_text_view_t *view, uint32_t node) {
  const ws_profile_t *profile = view->profile;
  size_t depth = 0;
  for (; node != WS_NONE; node = profile->nodes.items[node].parent) {
    const ws_frame_t *frame = &profile->frames.items[profile->nodes.items[node].frame];
    const ws_position_t *position = frame->position;
    do {
      if (depth < MOST_CALLS) WS_TRY(print_call(view, frame->function, position, depth == 0));
      depth++;
    } while (position && (position = position->inlined_at));
  }
  if (depth > MOST_CALLS) ws_page_sentence(&view->page, "  ... %zu more", depth - MOST_CALLS);
  return WS_OK;
}

ws_status_t ws_print_faults(ws_text_view_t *view, const ws_metric_t *metric, size_t limit) {
  ws_page_t *page = &view->page;
  WS_VECTOR(fault_t) faults = {0};
  ws_status_t status = WS_OK;
  for (uint32_t node = 0; !status && node < metric->values.count; node++) {
    uint64_t count = ws_node_value(metric, node);
    if (count) status = WS_PUSH(&faults, (fault_t){count, node});
  }
  WS_SORT(&faults, compare_faults);
  for (size_t i = 0; !status && i < faults.count && i < limit; i++) {
    ws_page_end_line(page);
    ws_page_style(page, WS_WARNING);
    ws_page_sentence(page, "%s: %s of %s", metric->name,
                     ws_count_figure(faults.items[i].count).text,
                     ws_count_figure(metric->total).text);
    status = print_stack(view, faults.items[i].node);
  }
  if (!status && faults.count > limit) {
    ws_page_end_line(page);
    ws_page_sentence(page, "... %s more stack%s: see report --metric %s --limit 0.",
                     ws_count_figure(faults.count - limit).text, ws_plural(faults.count - limit),
                     metric->name);
  }
  WS_RELEASE(&faults);
  return status;
}
