// The text report of a profile of dispatches, up to its notes.
#ifndef WS_VIEW_IREE_TEXT_H
#define WS_VIEW_IREE_TEXT_H

#include "view/report.h"
#include "view/text.h"

WS_MUST_USE ws_status_t ws_print_dispatches(ws_text_view_t *view,
                                            const ws_report_options_t *options);

#endif
