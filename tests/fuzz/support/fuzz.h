// What the fuzz targets share.
//
// A module that goes with an input follows it, after the bytes --MODULE. The words FILEHASH,
// CODEHASH and SPLITSUM stand for that module's hashes. No path in an input reaches the disk.
// Besides a crash or a leak, these are faults: an allocation over 16 MB for an input of at most 16
// KB, a rewritten module or a merge that cannot be read again, invalid JSON, and a terminal escape
// in text.
#ifndef WS_TESTS_FUZZ_SUPPORT_FUZZ_H
#define WS_TESTS_FUZZ_SUPPORT_FUZZ_H

#include <stdio.h>

#include "symbols/binary.h"

// Between a file and the module that goes with it.
#define FUZZ_SEPARATOR "--MODULE"

// Each target defines this. It gives the reason if the input was refused.
WS_MUST_USE ws_status_t fuzz_target(ws_bytes_t input);

// Whether to take the next of several steps that do not depend on one another. A replay takes all.
// The fuzzer takes one in `odds`, by the input's hash, which tries many more inputs in its time.
bool fuzz_takes(unsigned odds);

// Ends the program, naming the promise, unless it holds or the status is success.
void fuzz_require(bool holds, const char *promise);
void fuzz_require_success(ws_status_t status, const char *promise);

typedef struct fuzz_input_t {
  ws_bytes_t file;
  ws_bytes_t module;  // Empty if there is none.
} fuzz_input_t;

fuzz_input_t fuzz_split(ws_bytes_t input);

// No path in an input reaches the disk. One that ends in ".c" gives some text, and one that ends
// in `suffix` gives `contents`.
void fuzz_serve(const char *suffix, ws_bytes_t contents);

// The module is copied to memory of its exact size, so that ASan sees a read past its end.
WS_MUST_USE ws_status_t fuzz_binary(ws_bytes_t module, ws_notices_t notices,
                                    ws_binary_t **out_binary);

// Asks for every function's name and lines.
void fuzz_read_symbols(const ws_binary_t *binary);

// Opens the input as a profile of the format that `--from` calls so, and makes the views of it.
WS_MUST_USE ws_status_t fuzz_profile(const char *format, ws_bytes_t input);

// Measures a module or a component, if it is one.
void fuzz_size(ws_bytes_t module);

// Gives a stream in memory. Closing checks the text, and consumes the status of what wrote it.
typedef enum fuzz_syntax_t { FUZZ_BYTES, FUZZ_TEXT, FUZZ_JSON } fuzz_syntax_t;
FILE *fuzz_open_output(void);
void fuzz_close_output(fuzz_syntax_t syntax, ws_status_t status);

#endif
