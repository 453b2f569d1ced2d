#include "analysis/facts.h"

#include "base/os/clock.h"

const char ws_inexact_warning[] =
    "Inexact: a trap or an interruption left code unfinished. Only what is certain is counted, "
    "so counts in the functions that were running may be too low. Calls are exact.";

bool ws_is_sampled(const ws_profile_t *profile) {
  return strcmp(profile->unit, "samples") == 0;
}

uint64_t ws_unit_time(const ws_profile_t *profile) {
  uint32_t rate = profile->run.rate;
  if (!rate || !ws_is_sampled(profile)) return 0;
  uint64_t time = (WS_NANOSECONDS_PER_SECOND + (uint64_t)rate / 2) / rate;
  return time && profile->total <= INT64_MAX / time ? time : 0;
}

const char *ws_count_kind_name(ws_count_kind_t kind) {
  static const char *const names[] = {[WS_COUNT_NONE] = "none",
                                      [WS_COUNT_ORDER] = "order",
                                      [WS_COUNT_CALLS] = "calls",
                                      [WS_COUNT_BLOCKS] = "blocks",
                                      [WS_COUNT_STACKS] = "stacks"};
  return names[kind];
}

ws_status_t ws_need_counts(const ws_profile_t *profile, ws_count_kind_t kind, const char *what) {
  static const char *const knowledge[] = {[WS_COUNT_NONE] = "was not counted",
                                          [WS_COUNT_ORDER] = "says only which functions ran",
                                          [WS_COUNT_CALLS] = "counts only calls",
                                          [WS_COUNT_BLOCKS] = "counts blocks",
                                          [WS_COUNT_STACKS] = "counts stacks, by whole functions"};
  if (kind == WS_COUNT_BLOCKS ? profile->counted == kind : profile->counted >= kind) return WS_OK;
  if (ws_has_dispatches(profile)) return ws_error("%s does not apply to IREE's workgroups", what);
  return ws_error("%s needs a profile made with --count %s, and this one %s", what,
                  ws_count_kind_name(kind), knowledge[profile->counted]);
}

ws_status_t ws_need_sampled_lines(const ws_profile_t *profile, const char *what) {
  if (!profile->only_functions) return WS_OK;
  return ws_error("%s needs source lines, and V8 samples whole functions; use --count blocks",
                  what);
}

bool ws_has_lines(const ws_profile_t *profile) {
  for (size_t i = 0; i < profile->modules.count; i++) {
    if (profile->modules.items[i].has_lines) return true;
  }
  return false;
}

bool ws_has_order(const ws_profile_t *profile) {
  size_t firsts = 0;
  for (size_t id = 0; id < profile->functions.count; id++) {
    uint32_t rank = profile->functions.items[id].counts.first_call;
    if (rank > 1) return true;
    firsts += rank;
  }
  return firsts <= 1 || profile->counted > WS_COUNT_ORDER;
}

const char *ws_profile_title(const ws_profile_t *profile) {
  if (profile->run.command) return profile->run.command;
  return profile->modules.count ? profile->modules.items[0].name : "wasmscope";
}

const char *ws_caveat(const ws_profile_t *profile, size_t index) {
  if (profile->blocks_inexact && index-- == 0) return ws_inexact_warning;
  if (profile->loss_warning && index-- == 0) return profile->loss_warning;
  return index < profile->notes.count ? profile->notes.items[index] : NULL;
}

void ws_notice_caveats(const ws_profile_t *profile, ws_notices_t notices) {
  for (size_t i = 0; ws_caveat(profile, i); i++) ws_notice(notices, "%s", ws_caveat(profile, i));
}
