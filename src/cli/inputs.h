// The options and files that the commands which read modules or profiles share.
#ifndef WS_CLI_INPUTS_H
#define WS_CLI_INPUTS_H

#include "cli/command.h"
#include "instrument/options.h"
#include "interop/open.h"
#include "recording/recording.h"
#include "symbols/core_binaries.h"

#define WS_DEFAULT_RECORDING "wasmscope.prof"

#define WS_FROM_OPTION                                                          \
  {                                                                             \
    "from", 0, "FORMAT", "Read PROFILE as this format, whatever it looks like", \
        WS_CHOICES(ws_formats)                                                  \
  }

#define WS_ALLOCATOR_OPTION                                                            \
  {                                                                                    \
    "allocator", 0, "SPEC",                                                            \
        "For heap: a custom allocator's function, as 'pool_alloc(_,size)'; repeatable" \
  }

#define WS_GUIDE_OPTION                                                            \
  {                                                                                \
    "guide", 0, "PROFILE",                                                         \
        "For blocks and stacks: earlier block counts, which make counting cheaper" \
  }

// The choices of --count.
extern const char *const ws_count_kinds[];
// --module and --remap-path.
extern const ws_option_t ws_symbol_options[];
// --metric, --clock and --from.
extern const ws_option_t ws_profile_options[];

typedef struct ws_inputs_t {
  WS_VECTOR(ws_remap_t) remaps;
  WS_VECTOR(const char *) allocators;
  ws_open_options_t open;
  ws_guide_t guide;
} ws_inputs_t;

// Loads each --module. Release the inputs also after a failure.
WS_MUST_USE ws_status_t ws_inputs_open(const ws_arguments_t *arguments, ws_inputs_t *out_inputs);
void ws_inputs_release(ws_inputs_t *inputs);

static inline ws_binaries_t ws_given_modules(const ws_inputs_t *inputs) {
  return (ws_binaries_t){inputs->open.modules.items, inputs->open.modules.count};
}

// The first operand, or the default recording.
const char *ws_profile_path(const ws_arguments_t *arguments);

// Fails if writing `output` would replace a module that an option names, one of the first
// `operand_count` operands, or what ws_protect_program_files protects.
WS_MUST_USE ws_status_t ws_protect_inputs(const ws_arguments_t *arguments, size_t operand_count,
                                          const char *output);

// Fails if `input` and `output` are one file.
WS_MUST_USE ws_status_t ws_protect_input(const char *input, const char *output);

// `module_option` names more modules than --module does, or is NULL. Destroy the profile also after
// a failure.
WS_MUST_USE ws_status_t ws_load_profile(const ws_arguments_t *arguments, const char *path,
                                        const char *module_option, bool with_timeline,
                                        ws_profile_t **out_profile);

// The same, but a module or a component gives a profile of its size.
WS_MUST_USE ws_status_t ws_load_profile_or_module(const ws_arguments_t *arguments, const char *path,
                                                  const char *module_option,
                                                  ws_profile_t **out_profile);
// The size of the first operand, with the counts of the second if there is one.
WS_MUST_USE ws_status_t ws_load_sizes(const ws_arguments_t *arguments, bool with_timeline,
                                      ws_profile_t **out_profile);

// The bytes of a module or a component that the user named, expanded if they are compressed.
WS_MUST_USE ws_status_t ws_read_module_file(const char *path, ws_writer_t *inout_contents);

// A module in the binary format or, where the engine is built in, the text format.
WS_MUST_USE ws_status_t ws_load_module(const char *path, ws_binary_t **out_binary);

// Appends such a module, or each core module of a component. `inout_component` must be empty, and
// gets a component's bytes. Release both also after a failure.
WS_MUST_USE ws_status_t ws_load_module_or_component(const char *path, ws_binary_list_t *inout_list,
                                                    ws_writer_t *inout_component);

// The value of --count.
ws_count_kind_t ws_argument_count_kind(const ws_arguments_t *arguments, ws_count_kind_t fallback);

// Those of --allocator and --module. They borrow from `inputs`, which must be open.
WS_MUST_USE ws_status_t ws_read_heap_options(const ws_arguments_t *arguments, ws_inputs_t *inputs,
                                             ws_heap_options_t *out_options);

// Gives NULL without --guide. The guide lies in `inputs`, which must be open.
WS_MUST_USE ws_status_t ws_read_guide(const ws_arguments_t *arguments, ws_count_kind_t kind,
                                      ws_inputs_t *inputs, ws_guide_t **out_guide);
// Once all modules have been instrumented. Accepts NULL.
void ws_warn_of_unused_guide(const ws_guide_t *guide);

#endif
