// What dispatches add to the JSON report. Each gives a new value, or NULL where memory ran out.
#ifndef WS_OUTPUT_IREE_JSON_H
#define WS_OUTPUT_IREE_JSON_H

#include "output/iree/summary.h"
#include "output/json.h"

// Consumes `record`, and gives it back with more keys.
json_t *ws_with_work(json_t *record, const ws_dispatch_summary_t *summary, const ws_work_t *work);

json_t *ws_dispatch_totals_record(const ws_profile_t *profile,
                                  const ws_dispatch_summary_t *summary);
json_t *ws_site_record(const ws_profile_t *profile, const ws_dispatch_summary_t *summary,
                       const ws_site_row_t *row);
json_t *ws_processor_record(const ws_processor_t *processor);
json_t *ws_grid_record(ws_grid_t grid);

#endif
