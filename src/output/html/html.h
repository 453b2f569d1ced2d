// A page that works offline, in one file. A failed write is left in the stream's error state.
#ifndef WS_OUTPUT_HTML_HTML_H
#define WS_OUTPUT_HTML_HTML_H

#include "output/report.h"

// It has a timeline if the profile has.
WS_MUST_USE ws_status_t ws_report_html(const ws_profile_t *profile,
                                       const ws_report_options_t *options, FILE *stream);

#endif
