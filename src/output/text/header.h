// What stands before and after the figures: the run, and how far to trust it.
#ifndef WS_OUTPUT_TEXT_HEADER_H
#define WS_OUTPUT_TEXT_HEADER_H

#include "analysis/walk.h"
#include "output/text/page.h"

void ws_print_header(ws_page_t *page, const ws_walk_t *walk);
// Two parts of the header: the total and the times, and the reasons to doubt the figures.
void ws_print_totals(ws_page_t *page, const ws_profile_t *profile);
void ws_print_cautions(ws_page_t *page, const ws_walk_t *walk);
void ws_print_notes(ws_page_t *page, const ws_profile_t *profile);

// What the coverage's percentages are of. Nothing without coverage.
void ws_print_coverage_scope(ws_page_t *page, const ws_walk_t *walk);

#endif
