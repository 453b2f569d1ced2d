#include <inttypes.h>

#include "output/text/annotate/subject.h"

enum { MOST_LABELS = 8 };

static void print_choice(const ws_subject_t *subject, ws_opcode_t opcode, ws_arms_t arms) {
  ws_page_t *page = &subject->view->page;
  const char *verb = opcode == WS_OP_IF ? "then" : "taken";
  uint64_t taken = arms.items[0].count;
  uint64_t total = ws_arms_total(arms);
  ws_page_style(page, WS_DIM);
  if ((taken == 0 || taken == total) && !ws_knows_idle_code(subject->view->profile)) {
    const char *other = opcode == WS_OP_IF ? "else" : "not taken";
    ws_page_format(page, "  ;; seen only: %s", taken ? verb : other);
  } else if (taken == 0 && opcode == WS_OP_IF) {
    ws_page_format(page, "  ;; always else");
  } else if (taken == 0 || taken == total) {
    ws_page_format(page, "  ;; %s %s", taken ? "always" : "never", verb);
  } else if (subject->view->profile->executions.lacks_counts) {
    ws_page_format(page, "  ;; both ways");
  } else {
    ws_page_format(page, "  ;; %s %s (%s)", verb, ws_share_figure(taken, total).text,
                   ws_count_figure(taken).text);
  }
}

static int compare_arms(const void *first, const void *second) {
  const ws_branch_count_t *a = first;
  const ws_branch_count_t *b = second;
  return a->count != b->count ? WS_COMPARE(b->count, a->count) : WS_COMPARE(a->arm, b->arm);
}

static void start_comment(ws_page_t *page, size_t column) {
  ws_page_end_line(page);
  ws_page_pad_to(page, column);
  ws_page_style(page, WS_DIM);
  ws_page_format(page, ";; ");
}

static void print_labels(const ws_subject_t *subject, ws_arms_t arms, size_t column) {
  ws_page_t *page = &subject->view->page;
  ws_branch_count_t *sorted = calloc(arms.count, sizeof *sorted);
  page->failed |= !sorted;
  if (!sorted) return;
  memcpy(sorted, arms.items, arms.count * sizeof *sorted);
  ws_sort(sorted, arms.count, sizeof *sorted, compare_arms);
  uint64_t total = ws_arms_total(arms);
  uint64_t rest = total;
  size_t shown = 0;
  for (; rest && (shown < MOST_LABELS || subject->shows_all); rest -= sorted[shown++].count) {
    start_comment(page, column);
    ws_page_format(page, "label %" PRIu32 " taken %s (%s)", sorted[shown].arm,
                   ws_share_figure(sorted[shown].count, total).text,
                   ws_count_figure(sorted[shown].count).text);
  }
  size_t taken = shown;
  while (taken < arms.count && sorted[taken].count) taken++;
  if (rest) {
    start_comment(page, column);
    ws_page_format(page, "%zu more taken %s (%s)", taken - shown, ws_share_figure(rest, total).text,
                   ws_count_figure(rest).text);
  }
  if (taken < arms.count) {
    start_comment(page, column);
    ws_page_format(page, "%zu label%s %s taken", arms.count - taken, ws_plural(arms.count - taken),
                   ws_idle_word(ws_knows_idle_code(subject->view->profile)));
  }
  free(sorted);
}

static void list_labels(const ws_subject_t *subject, ws_arms_t arms, bool were_taken,
                        size_t column) {
  enum { LABELS_IN_LINE = 12 };
  ws_page_t *page = &subject->view->page;
  for (size_t i = 0, shown = 0; i < arms.count; i++) {
    if ((arms.items[i].count != 0) != were_taken) continue;
    if (shown++ % LABELS_IN_LINE == 0) {
      start_comment(page, column);
      const char *idle = ws_idle_word(ws_knows_idle_code(subject->view->profile));
      ws_page_format(page, "labels %s%staken:", were_taken ? "" : idle, were_taken ? "" : " ");
    }
    ws_page_format(page, " %" PRIu32, arms.items[i].arm);
  }
}

void ws_print_arms(const ws_subject_t *subject, ws_opcode_t opcode, ws_arms_t arms, size_t column) {
  if (!ws_arms_total(arms)) return;
  if (opcode == WS_OP_BR_TABLE && subject->view->profile->executions.lacks_counts) {
    list_labels(subject, arms, true, column);
    list_labels(subject, arms, false, column);
  } else if (opcode == WS_OP_BR_TABLE) {
    print_labels(subject, arms, column);
  } else {
    print_choice(subject, opcode, arms);
  }
}
