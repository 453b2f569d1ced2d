// `report --records`, which reads the file itself, since a profile keeps only sums.
#ifndef WS_CLI_RECORDS_H
#define WS_CLI_RECORDS_H

#include "cli/command.h"

WS_MUST_USE ws_status_t ws_report_records(const ws_arguments_t *arguments, bool as_json);

#endif
