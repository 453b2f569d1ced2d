// The command line of Binaryen's wasm-split, whose options such as -all and -o1 getopt cannot read.
#ifndef WS_CLI_WASM_SPLIT_OPTIONS_H
#define WS_CLI_WASM_SPLIT_OPTIONS_H

#include "cli/command.h"

// The options that --help shows.
extern const ws_option_t ws_split_options[];

// The command's `parse`. After it, unless help was asked for, exactly one of --instrument,
// --merge-profiles and --print-profile is given, with only options that go with it.
WS_MUST_USE ws_status_t ws_split_parse(ws_arguments_t *inout_arguments, int argc, char **argv);

#endif
