// The options that narrow what every view shows.
#ifndef WS_CLI_FILTERS_H
#define WS_CLI_FILTERS_H

#include "analysis/filter/between.h"
#include "cli/command.h"
#include "interop/open.h"

extern const ws_option_t ws_filter_options[];

// Before the profile is opened, and after that. `out_between` must stay in place, and be released.
void ws_prepare_filters(const ws_arguments_t *arguments, ws_between_t *out_between,
                        ws_open_options_t *inout_options);
WS_MUST_USE ws_status_t ws_apply_filters(const ws_arguments_t *arguments,
                                         const ws_between_t *between, ws_profile_t *profile);

#endif
