// Finds the runs that --append announced and never added.
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/os/output.h"
#include "recording/reader.h"

enum { NOTE_LIMIT = 10 };

// The order of the two does not count, so that files can be merged in any.
ws_status_t ws_read_ticket_chunk(ws_file_reader_t *file, ws_reader_t *reader) {
  ws_recording_t *recording = file->recording;
  ws_ticket_t ticket = {ws_read_u64(reader), WS_NONE, WS_NONE};
  bool is_awaited = ws_read_u32(reader);
  uint32_t id;
  WS_TRY(ws_key_set_add(&recording->ticket_numbers, &ticket.number, sizeof ticket.number, &id));
  if (id == recording->tickets.count) WS_TRY(WS_PUSH(&recording->tickets, ticket));
  ws_ticket_t *known = &recording->tickets.items[id];
  uint32_t *place = is_awaited ? &known->announcing_file : &known->closing_file;
  if (*place == WS_NONE) *place = (uint32_t)recording->paths.count - 1;
  return WS_OK;
}

static bool is_missing(const ws_ticket_t *ticket) {
  return ticket->closing_file == WS_NONE;
}

// `*out_is_noted` is false if the run left no file.
static ws_status_t note_file(ws_recording_t *recording, const ws_ticket_t *ticket,
                             bool *out_is_noted) {
  ws_profile_t *profile = recording->profile;
  char *target = realpath(recording->paths.items[ticket->announcing_file], NULL);
  const char *aside = target ? ws_arena_format(&profile->arena, "%s" WS_ASIDE_SUFFIX "%" PRIu64,
                                               target, ticket->number)
                             : NULL;
  free(target);
  *out_is_noted = aside && access(aside, F_OK) == 0;
  if (!*out_is_noted) return WS_OK;
  return ws_profile_add_note(
      profile, "`wasmscope merge` can add what a missing run had recorded, from %s.", aside);
}

ws_status_t ws_recording_note_missing_runs(ws_recording_t *recording) {
  ws_profile_t *profile = recording->profile;
  size_t count = 0;
  for (size_t i = 0; i < recording->tickets.count; i++)
    count += is_missing(&recording->tickets.items[i]);
  if (count == 0) return WS_OK;
  for (size_t i = 0; i < profile->runs.count; i++) profile->runs.items[i].has_gaps = true;
  WS_TRY(ws_profile_add_note(profile, "%zu %s that began with --append %s: killed, or still going.",
                             count, count == 1 ? "run" : "runs",
                             count == 1 ? "is missing" : "are missing"));
  for (size_t i = 0, noted = 0; i < recording->tickets.count && noted < NOTE_LIMIT; i++) {
    bool is_noted = false;
    const ws_ticket_t *ticket = &recording->tickets.items[i];
    if (is_missing(ticket)) WS_TRY(note_file(recording, ticket, &is_noted));
    noted += is_noted;
  }
  return WS_OK;
}
