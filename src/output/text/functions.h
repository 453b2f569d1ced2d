// The functions of a counted profile, in the orders that counts allow.
#ifndef WS_OUTPUT_TEXT_FUNCTIONS_H
#define WS_OUTPUT_TEXT_FUNCTIONS_H

#include "output/report.h"
#include "output/text/table.h"

// Every function or, with `never_ran`, those that never ran, largest first. Release the rows also
// after a failure.
WS_MUST_USE ws_status_t ws_sorted_functions(const ws_walk_t *walk,
                                            const ws_report_options_t *options,
                                            ws_rows_t *out_rows);

// A table of those that ran, or of those that never did.
WS_MUST_USE ws_status_t ws_print_counted_functions(ws_text_view_t *view,
                                                   const ws_report_options_t *options);

#endif
