// What a profile can tell, by the way that it was made.
#ifndef WS_ANALYSIS_FACTS_H
#define WS_ANALYSIS_FACTS_H

#include "base/notices.h"
#include "profile/profile.h"

// Whether a profile has values for places within a function.
static inline bool ws_sees_inside(const ws_profile_t *profile) {
  return profile->counted ? profile->counted == WS_COUNT_BLOCKS : !profile->only_functions;
}

// Whether the ranks of first calls tell an order. Some profiles give 1 to every function that ran.
bool ws_has_order(const ws_profile_t *profile);

bool ws_is_sampled(const ws_profile_t *profile);
const char *ws_count_kind_name(ws_count_kind_t kind);  // As --count has it.
bool ws_has_lines(const ws_profile_t *profile);

// Fails for V8's samples, which have no lines even if their module has. `what` is the asking
// option.
WS_MUST_USE ws_status_t ws_need_sampled_lines(const ws_profile_t *profile, const char *what);

// The nanoseconds that one of the profile's units stands for, or 0. It never overflows a value.
uint64_t ws_unit_time(const ws_profile_t *profile);

// Fails, with advice, where a profile knows less than `kind`, which `what` needs.
WS_MUST_USE ws_status_t ws_need_counts(const ws_profile_t *profile, ws_count_kind_t kind,
                                       const char *what);

extern const char ws_inexact_warning[];

// The command, or else a module's name.
const char *ws_profile_title(const ws_profile_t *profile);

// For a format without a header: the warnings of inexact counts and lost samples, and the profile's
// notes. NULL past the last.
const char *ws_caveat(const ws_profile_t *profile, size_t index);

// For a format that has no place for those.
void ws_notice_caveats(const ws_profile_t *profile, ws_notices_t notices);

#endif
