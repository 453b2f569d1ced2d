// Tables of a profile's rows, with a column for each metric.
#ifndef WS_OUTPUT_TEXT_TABLE_H
#define WS_OUTPUT_TEXT_TABLE_H

#include "output/report.h"
#include "output/text/view.h"

// The first `limit` rows whose self value reaches `threshold`, then the sum of the rest. Of the
// options it also reads `sort`, `never_ran` and `only_beside`.
WS_MUST_USE ws_status_t ws_print_table(ws_text_view_t *view, ws_grouping_t grouping,
                                       const ws_report_options_t *options);

// The lists among the profile's details.
void ws_print_details(ws_text_view_t *view, const ws_report_options_t *options);

#endif
