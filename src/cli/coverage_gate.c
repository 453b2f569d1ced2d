#include "cli/coverage_gate.h"

#include <math.h>

#include "analysis/coverage.h"
#include "analysis/table.h"
#include "cli/needs.h"
#include "output/figure.h"

ws_status_t ws_check_coverage_gate(const ws_profile_t *profile, double percent,
                                   ws_notices_t notices) {
  WS_TRY(ws_need_coverage(profile, "--fail-under"));
  // What is missing may have had lines that never ran.
  const ws_run_t *runs = ws_runs_of_executions(profile);
  if (runs->has_gaps || runs->is_cut_off) {
    return ws_error(
        "--fail-under needs whole runs, and a part is missing; `wasmscope report` says why");
  }
  ws_coverage_t coverage;
  ws_status_t status = ws_coverage_make(profile, &coverage);
  ws_ratio_t lines = coverage.lines_run;
  if (!status && lines.total) ws_notice_coverage_scope(profile, &coverage, notices);
  ws_coverage_release(&coverage);
  WS_TRY(status);
  if (!lines.total) {
    return ws_error(
        "--fail-under needs source lines, and this profile has none: build with -g, or give the "
        "unstripped module with --module");
  }
  if (ws_reaches(lines.ran, percent, lines.total)) return WS_OK;
  // Rounded down, so that it never reads as enough.
  double share = floor(1e4 * (double)lines.ran / (double)lines.total) / 100;
  return ws_error("%s of %s lines ran (%g%%), less than the %g%% required%s",
                  ws_count_figure(lines.ran).text, ws_count_figure(lines.total).text, share,
                  percent, profile->own_files.count ? "" : "; --own leaves out the libraries");
}
