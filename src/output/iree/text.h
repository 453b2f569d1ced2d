// The text report of a profile of dispatches, up to its notes.
#ifndef WS_OUTPUT_IREE_TEXT_H
#define WS_OUTPUT_IREE_TEXT_H

#include "output/report.h"
#include "output/text/table.h"

WS_MUST_USE ws_status_t ws_print_dispatches(ws_text_view_t *view,
                                            const ws_report_options_t *options);

#endif
