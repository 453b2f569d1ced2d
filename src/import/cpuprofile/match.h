// Finds which module each wasm script of a V8 profile is. The profile holds no hash of it, so the
// evidence is that every sampled function starts where V8 says, and has its index or name.
#ifndef WS_IMPORT_CPUPROFILE_MATCH_H
#define WS_IMPORT_CPUPROFILE_MATCH_H

#include "import/cpuprofile/data.h"

// Sets `module` in the scripts that just one build fits, and `index` in their functions. With
// `allows_twins`, a module's code section may be elsewhere than in the file that ran.
WS_MUST_USE ws_status_t ws_v8_match_modules(ws_v8_profile_t *profile, ws_binaries_t modules,
                                            bool allows_twins);

#endif
