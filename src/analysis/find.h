// Finds a function by what a user calls it.
#ifndef WS_ANALYSIS_FIND_H
#define WS_ANALYSIS_FIND_H

#include "analysis/names.h"

// The row of a table of functions that `wanted` names: by name, raw name, index or MODULE#INDEX,
// or else as a part of one name. The error lists the candidates.
WS_MUST_USE ws_status_t ws_find_function(const ws_names_t *names, const ws_walk_t *walk,
                                         const ws_table_t *table, const char *wanted,
                                         uint32_t *out_row);

// Sets the flag of each row that has this whole name or index or, if there is none, this part of a
// name. It gives their number.
size_t ws_match_functions(const ws_profile_t *profile, const ws_table_t *table, const char *wanted,
                          bool *inout_rows);

#endif
