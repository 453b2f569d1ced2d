// Other tools' formats. docs/formats.md says what each holds. Of the options they read `inlined`,
// `raw_names` and `notices`. A profile without values is an error.
#ifndef WS_OUTPUT_EXPORT_EXPORT_H
#define WS_OUTPUT_EXPORT_EXPORT_H

#include "output/report.h"

WS_MUST_USE ws_status_t ws_export_folded(const ws_profile_t *profile,
                                         const ws_report_options_t *options, FILE *stream);
WS_MUST_USE ws_status_t ws_export_pprof(const ws_profile_t *profile,
                                        const ws_report_options_t *options, FILE *stream);
WS_MUST_USE ws_status_t ws_export_callgrind(const ws_profile_t *profile,
                                            const ws_report_options_t *options, FILE *stream);

// These two use the timeline, where the profile has one.
WS_MUST_USE ws_status_t ws_export_firefox(const ws_profile_t *profile,
                                          const ws_report_options_t *options, FILE *stream);
WS_MUST_USE ws_status_t ws_export_speedscope(const ws_profile_t *profile,
                                             const ws_report_options_t *options, FILE *stream);

#endif
