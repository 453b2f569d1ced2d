// The one way in which commands open profiles, whatever wrote them. A file may be a pipe, and "-"
// is standard input. Errors start with a path.
#ifndef WS_INTEROP_OPEN_H
#define WS_INTEROP_OPEN_H

#include "interop/format.h"
#include "recording/load.h"

// A row without a name ends the table. The first is wasmscope's own: recordings and collected data.
extern const ws_format_t ws_formats[];

// With a NULL `format`, each file's is recognised. The decoder in `options` is ignored.
WS_MUST_USE ws_status_t ws_profile_open(const char *path, const ws_format_t *format,
                                        const ws_load_options_t *options,
                                        ws_profile_t **out_profile);

// Appends one recording that stands alone and holds the sum of at least one profile.
WS_MUST_USE ws_status_t ws_profiles_merge(const char *const *paths, size_t count,
                                          const ws_format_t *format,
                                          const ws_load_options_t *options, ws_writer_t *recording);

#endif
