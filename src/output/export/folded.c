// A line for each stack: its frames from the outermost, joined by semicolons, then its value.
#include <inttypes.h>

#include "output/export/export.h"
#include "output/export/stacks.h"

typedef struct folded_t {
  ws_stacks_t stacks;
  ws_sums_t self;
  ws_tour_t tour;
  ws_writer_t printable;
  ws_writer_t line;  // With a semicolon before each frame.
} folded_t;

// Readers would take the number that follows this space for a value.
static const char *space_before_number(const char *text) {
  const char *space = strrchr(text, ' ');
  return space && !space[1 + strspn(space + 1, "0123456789.")] ? space : NULL;
}

// The format has no escapes, so a semicolon becomes a full-width one.
static void write_frame(ws_writer_t *writer, const char *printable) {
  const char *space = space_before_number(printable);
  for (const char *at = printable; *at; at++) {
    if (*at == ';' || at == space) {
      ws_write_bytes(writer, ws_bytes_of(at == space ? "\\x20" : "\uff1b"));
    } else {
      ws_write_byte(writer, (uint8_t)*at);
    }
  }
}

static ws_status_t write_lines(folded_t *folded, FILE *stream) {
  ws_stacks_t *stacks = &folded->stacks;
  ws_writer_t *line = &folded->line;
  WS_TRY(ws_stack_tree_add(&stacks->tree, stacks->profile, stacks->profile->metric, &folded->self));
  WS_TRY(ws_tour_make(&stacks->tree.nodes, &folded->self, &folded->tour));
  for (ws_step_t step = {0}; ws_tour_next(&folded->tour, &step);) {
    if (!step.value) {
      line->size = (size_t)((uint8_t *)memrchr(line->data, ';', line->size) - line->data);
      continue;
    }
    folded->printable.size = 0;
    ws_write_printable(&folded->printable,
                       stacks->symbols.items[ws_stacks_site(stacks, step.frame)->symbol].label);
    ws_write_byte(line, ';');
    write_frame(line, ws_writer_text(&folded->printable));
    WS_TRY(ws_writer_status(line));
    if (!folded->self.items[step.node]) continue;
    (void)fwrite(line->data + 1, 1, line->size - 1, stream);
    (void)fprintf(stream, " %" PRIu64 "\n", folded->self.items[step.node]);
  }
  return ws_writer_status(&folded->printable);
}

ws_status_t ws_export_folded(const ws_profile_t *profile, const ws_report_options_t *options,
                             FILE *stream) {
  folded_t folded = {0};
  ws_status_t status = ws_stacks_make(profile, options, 0, &folded.stacks);
  if (!status) status = write_lines(&folded, stream);
  if (!status) ws_notice_caveats(profile, options->notices);
  ws_stacks_release(&folded.stacks);
  WS_RELEASE(&folded.self);
  ws_tour_release(&folded.tour);
  ws_writer_release(&folded.printable);
  ws_writer_release(&folded.line);
  return status;
}
