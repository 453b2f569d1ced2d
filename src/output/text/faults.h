// The stacks of a metric that counts mistakes.
#ifndef WS_OUTPUT_TEXT_FAULTS_H
#define WS_OUTPUT_TEXT_FAULTS_H

#include "output/text/view.h"

// The `limit` stacks with the greatest values, from the innermost call outwards.
WS_MUST_USE ws_status_t ws_print_faults(ws_text_view_t *view, const ws_metric_t *metric,
                                        size_t limit);

#endif
