// The options that narrow what every view shows.
#ifndef WS_CLI_FILTERS_H
#define WS_CLI_FILTERS_H

#include "cli/command.h"
#include "profile/profile.h"

extern const ws_option_t ws_filter_options[];

WS_MUST_USE ws_status_t ws_apply_filters(const ws_arguments_t *arguments, ws_profile_t *profile);

#endif
