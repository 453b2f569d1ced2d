// A line for each stack: its frames from the outermost, joined by semicolons, then its value.
#include <inttypes.h>

#include "output/export/export.h"
#include "output/export/stacks.h"

typedef struct folded_t {
  ws_stacks_t stacks;
  ws_strings_t strings;
  WS_VECTOR(const char *) frames;  // By symbol.
  WS_VECTOR(size_t) ends;          // In `line`, by depth.
  ws_writer_t printable;
  ws_writer_t line;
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

static ws_status_t name_frames(folded_t *folded) {
  WS_TRY(WS_RESIZE(&folded->frames, folded->stacks.symbols.count));
  for (size_t i = 0; i < folded->frames.count; i++) {
    folded->printable.size = folded->line.size = 0;
    ws_write_printable(&folded->printable, folded->stacks.symbols.items[i].label);
    write_frame(&folded->line, ws_writer_text(&folded->printable));
    WS_TRY(ws_strings_intern(&folded->strings, ws_writer_bytes(&folded->line),
                             &folded->frames.items[i]));
  }
  return ws_writer_status(&folded->printable);
}

static ws_status_t write_lines(folded_t *folded, FILE *stream) {
  const ws_stacks_t *stacks = &folded->stacks;
  ws_writer_t *line = &folded->line;
  for (uint32_t id = stacks->first_root; id != WS_NONE; id = ws_next_path(stacks, id)) {
    const ws_path_t *path = &stacks->paths.items[id];
    line->size = path->depth ? folded->ends.items[path->depth - 1] : 0;
    if (path->depth) ws_write_byte(line, ';');
    ws_write_bytes(line, ws_bytes_of(folded->frames.items[ws_path_symbol(stacks, id)]));
    WS_TRY(ws_writer_status(line));
    folded->ends.count = path->depth;
    WS_TRY(WS_PUSH(&folded->ends, line->size));
    if (!path->self) continue;
    (void)fwrite(line->data, 1, line->size, stream);
    (void)fprintf(stream, " %" PRIu64 "\n", path->self);
  }
  return WS_OK;
}

ws_status_t ws_export_folded(const ws_profile_t *profile, const ws_report_options_t *options,
                             FILE *stream) {
  folded_t folded = {0};
  ws_stack_shape_t shape = {.detail = WS_DETAIL_FUNCTION};
  ws_status_t status = ws_stacks_make(profile, options, shape, &folded.stacks);
  if (!status) status = name_frames(&folded);
  if (!status) status = write_lines(&folded, stream);
  if (!status) ws_notice_caveats(profile, options->notices);
  ws_stacks_release(&folded.stacks);
  ws_strings_release(&folded.strings);
  WS_RELEASE(&folded.frames);
  WS_RELEASE(&folded.ends);
  ws_writer_release(&folded.printable);
  ws_writer_release(&folded.line);
  return status;
}
