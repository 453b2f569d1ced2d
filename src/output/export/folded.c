// A line for each stack: its frames from the outermost, joined by semicolons, then its value.
#include <inttypes.h>

#include "output/export/export.h"
#include "output/export/stacks.h"

// Readers would take the number that follows this space for a value.
static const char *space_before_number(const char *text) {
  const char *space = strrchr(text, ' ');
  return space && !space[1 + strspn(space + 1, "0123456789.")] ? space : NULL;
}

// The format has no escapes, so a semicolon becomes a full-width one.
static void write_frame(ws_writer_t *line, const char *label) {
  ws_writer_t printable = {0};
  ws_write_printable(&printable, label);
  const char *at = ws_writer_text(&printable), *space = space_before_number(at);
  for (ws_write_byte(line, ';'); *at; at++) {
    if (*at == ';' || at == space) {
      ws_write_bytes(line, ws_bytes_of(at == space ? "\\x20" : "\uff1b"));
    } else {
      ws_write_byte(line, (uint8_t)*at);
    }
  }
  line->failed |= printable.failed;
  ws_writer_release(&printable);
}

// `line` has a semicolon before each frame.
static ws_status_t write_lines(ws_stacks_t *stacks, ws_writer_t *line, FILE *stream) {
  ws_stack_tree_t *tree = &stacks->tree;
  WS_TRY(ws_stack_tree_add(tree, stacks->profile, stacks->profile->metric));
  for (ws_step_t step = {0}; ws_tour_next(&tree->tour, &step);) {
    if (!step.value) {
      while (line->size && line->data[--line->size] != ';') {
      }
      continue;
    }
    write_frame(line, stacks->symbols.items[ws_stacks_site(stacks, step.frame)->symbol].label);
    WS_TRY(ws_writer_status(line));
    if (!tree->self.items[step.node]) continue;
    (void)fwrite(line->data + 1, 1, line->size - 1, stream);
    (void)fprintf(stream, " %" PRIu64 "\n", tree->self.items[step.node]);
  }
  return WS_OK;
}

ws_status_t ws_export_folded(const ws_profile_t *profile, const ws_report_options_t *options,
                             FILE *stream) {
  ws_stacks_t stacks;
  ws_writer_t line = {0};
  ws_status_t status = ws_stacks_make(profile, options, 0, &stacks);
  if (!status) status = write_lines(&stacks, &line, stream);
  if (!status) ws_notice_caveats(profile, options->notices);
  ws_stacks_release(&stacks);
  ws_writer_release(&line);
  return status;
}
