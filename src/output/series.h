// A series as JSON, for the report and for the page.
#ifndef WS_OUTPUT_SERIES_H
#define WS_OUTPUT_SERIES_H

#include "output/json.h"
#include "profile/profile.h"

json_t *ws_series_value(const ws_profile_t *profile, const ws_series_t *series);

#endif
