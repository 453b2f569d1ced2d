// Builds with the same code, such as a stripped module and its unstripped original.
#ifndef WS_PROFILE_SAME_CODE_H
#define WS_PROFILE_SAME_CODE_H

#include "profile/profile.h"
#include "symbols/binary.h"

// What a profile keeps of a binary. The text is borrowed, and `has_lines` is left false.
ws_profile_module_t ws_profile_module_of(const ws_binary_t *binary);

// True also for the module itself.
bool ws_has_same_code(const ws_profile_module_t *module, const ws_binary_t *candidate);

// The first of `candidates` that has the code of `binary`, or NULL. One that has only DWARF is
// given that code if it fits.
ws_binary_t *ws_find_same_code(ws_binaries_t candidates, const ws_binary_t *binary);

#endif
