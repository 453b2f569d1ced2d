// What stands before and after the figures: the run, and how far to trust it.
#ifndef WS_VIEW_HEADER_H
#define WS_VIEW_HEADER_H

#include "view/page.h"
#include "view/walk.h"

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

// The value of the stacks that hold a marker.
uint64_t ws_incomplete_value(const ws_walk_t *walk);

void ws_print_header(ws_page_t *page, const ws_walk_t *walk);
// Two parts of the header: the total and the times, and the reasons to doubt the figures.
void ws_print_totals(ws_page_t *page, const ws_profile_t *profile);
void ws_print_cautions(ws_page_t *page, const ws_walk_t *walk);
void ws_print_notes(ws_page_t *page, const ws_profile_t *profile);

#endif
