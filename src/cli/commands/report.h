// What `report` shares with `size`.
#ifndef WS_CLI_COMMANDS_REPORT_H
#define WS_CLI_COMMANDS_REPORT_H

#include "analysis/table.h"
#include "cli/command.h"

extern const ws_option_t ws_report_options[];  // All but --by, whose default differs.

typedef struct ws_report_source_t {
  // The profile is destroyed also after a failure.
  ws_status_t (*load)(const ws_arguments_t *arguments, bool with_timeline,
                      ws_profile_t **out_profile);
  ws_grouping_t by;  // Unless an option asks for another.
  bool has_sizes;
} ws_report_source_t;

// Gives the exit status.
int ws_write_report(const ws_arguments_t *arguments, ws_report_source_t source);

#endif
