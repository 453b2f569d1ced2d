#include "cli/notes.h"

#include "analysis/filter/own.h"
#include "analysis/metrics.h"

static const char unseen_lines[] =
    "Counted stacks know the lines of calls, but not of recursive ones. A function's own "
    "instructions, and those inlined into it, have no line; --count blocks finds theirs.";

ws_status_t ws_note_unseen_lines(ws_profile_t *profile) {
  if (!profile->metric->knows_only_calls) return WS_OK;
  return ws_profile_add_note(profile, "%s", unseen_lines);
}

const char *ws_uncharged_note(const ws_metric_t *metric) {
  if (strcmp(metric->unit, WS_COVERED_UNIT) == 0) return NULL;
  if (metric->is_of_file) {
    return "Only inlined library code is charged to your lines; the rest is " WS_LIBRARY_FUNCTION
           ".";
  }
  if (!metric->has_stacks) {
    return "Without stacks, only inlined library code can be charged to a line; the rest "
           "is " WS_LIBRARY_FUNCTION ". Samples and --count stacks know its callers.";
  }
  if (ws_knows_lines(metric)) return metric->knows_only_calls ? unseen_lines : NULL;
  return "Values of whole functions belong to the file of a function's first line.";
}

ws_status_t ws_note_uncharged(ws_profile_t *profile) {
  const char *note = profile->own_files.count ? ws_uncharged_note(profile->metric) : NULL;
  if (note) return ws_profile_add_note(profile, "%s", note);
  for (size_t i = 0; profile->own_files.count && i < profile->metrics.count; i++) {
    const ws_metric_t *metric = &profile->metrics.items[i];
    if (metric->has_stacks || !ws_knows_lines(metric) || !ws_uncharged_note(metric)) continue;
    WS_TRY(ws_profile_add_note(
        profile,
        "The metric '%s' has no stacks, so it leaves called libraries in " WS_LIBRARY_FUNCTION ".",
        metric->name));
  }
  return WS_OK;
}
