#include "cli/wasm_split_options.h"

#include "base/bytes.h"

const ws_option_t ws_split_options[] = {
    {"instrument", 0, NULL, "Make a module that records which functions run"},
    {"merge-profiles", 0, NULL, "Merge profiles of one module"},
    {"print-profile", 0, "PROFILE", "List what PROFILE keeps of a module, and what not"},
    {"output", 'o', "FILE", "Write to FILE instead of standard output"},
    {"profile-export", 0, "NAME", "Export the writer as NAME (default __write_profile)"},
    {"in-memory", 0, NULL, "Record at address 0, a byte a function, for threads"},
    {"in-secondary-memory", 0, NULL, "Record in an imported shared memory, for threads"},
    {"import-namespace", 0, "NAME", "Import that memory from NAME (default env)"},
    {"secondary-memory-name", 0, "NAME", "Import that memory as NAME (default profile-data)"},
    {"initial-table", 0, "N", "Give the first table N entries to begin with"},
    {"debuginfo", 'g', NULL, "Keep the name section"},
    {"emit-module-names", 0, NULL, "Keep the module's own name, even without -g"},
    {"verbose", 'v', NULL, "Name the profiles that add nothing to a merge"},
    {"unescape", 'u', NULL, "Print names without Binaryen's escapes"},
    {"quiet", 'q', NULL, "Print no notices"},
    {0},
};

static const char *const modes[] = {"instrument", "merge-profiles", "print-profile"};

// Lists of words, with a space on each side of each.
static const char *const options_of_modes[] = {
    (" output profile-export in-memory in-secondary-memory import-namespace secondary-memory-name"
     " initial-table debuginfo emit-module-names "),
    " output ",
    " ",
};
static const char options_of_all_modes[] = " verbose unescape quiet ";

// These steer Binaryen's parser, validator and writer. Code is copied here, so they have no work.
static const char ignored_flags[] =
    " --mvp-features -mvp --all-features -all --detect-features --no-validation -n --closed-world"
    " -cw --preserve-type-order --generate-stack-ir --optimize-stack-ir --strip-debug --debug -d ";
static const char ignored_with_value[] = " --pass-arg -pa ";

static const char splitting_options[] =
    " --split --multi-split --profile --keep-funcs --split-funcs --manifest --out-prefix"
    " --primary-output -o1 --secondary-output -o2 --symbolmap --no-placeholders --placeholdermap"
    " --placeholder-namespace --jspi --export-prefix ";
static const char text_options[] = " --emit-text -S --print-stack-ir --experimental-poppy ";

static bool is_among(ws_bytes_t word, const char *list) {
  for (const char *at = list + 1; *at; at += strcspn(at, " ") + 1) {
    if (ws_bytes_equal(word, (ws_bytes_t){(const uint8_t *)at, strcspn(at, " ")})) return true;
  }
  return false;
}

static bool is_ignored_flag(ws_bytes_t name) {
  return is_among(name, ignored_flags) || ws_bytes_start_with(name, ws_bytes_of("--enable-")) ||
         ws_bytes_start_with(name, ws_bytes_of("--disable-"));
}

_Noreturn static void refuse_splitting(const ws_arguments_t *arguments) {
  ws_usage_error(arguments,
                 "to split a module, use Binaryen's wasm-split, which reads these profiles; this "
                 "command has only --instrument, --merge-profiles and --print-profile");
}

_Noreturn static void refuse_option(const ws_arguments_t *arguments, ws_bytes_t name) {
  if (is_among(name, splitting_options)) refuse_splitting(arguments);
  if (is_among(name, text_options)) {
    ws_usage_error(arguments,
                   "%.*s needs Binaryen's own wasm-split; this command writes binary modules, "
                   "which wasm-dis turns into text",
                   WS_BYTES_ARGUMENTS(name));
  }
  if (ws_bytes_are(name, "--version")) ws_usage_error(arguments, "use 'wasmscope --version'");
  ws_refuse_option(arguments, (const char *)name.data);
}

// Reads the option at `**inout_word`, and moves on if the next word is its value.
static ws_status_t parse_option(ws_arguments_t *arguments, char ***inout_word) {
  const char *word = **inout_word;
  ws_bytes_t name = {(const uint8_t *)word, strcspn(word, "=")};
  const char *value = word[name.size] ? word + name.size + 1 : NULL;
  const ws_option_t *option = name.size == 2
                                  ? ws_command_option(arguments->command, (char[]){'-', word[1], 0})
                                  : ws_command_option(arguments->command, word);
  bool takes_value = option ? option->value != NULL : is_among(name, ignored_with_value);
  if (!option && !takes_value && !is_ignored_flag(name)) refuse_option(arguments, name);

  if (takes_value && !value) value = *++*inout_word;
  if (takes_value && (!value || !*value)) {
    ws_usage_error(arguments, "%.*s needs a value", WS_BYTES_ARGUMENTS(name));
  }
  if (!takes_value && value) {
    ws_usage_error(arguments, "%.*s takes no value", WS_BYTES_ARGUMENTS(name));
  }
  return option ? WS_PUSH(&arguments->options, (ws_given_option_t){option, value}) : WS_OK;
}

static void check_mode(const ws_arguments_t *arguments) {
  size_t mode = 0;
  while (!ws_argument_given(arguments, modes[mode])) {
    if (++mode == WS_COUNT_OF(modes)) refuse_splitting(arguments);
  }
  for (size_t i = 0; i < arguments->options.count; i++) {
    const char *name = arguments->options.items[i].option->name;
    if (strcmp(name, modes[mode]) != 0 && !is_among(ws_bytes_of(name), options_of_modes[mode]) &&
        !is_among(ws_bytes_of(name), options_of_all_modes)) {
      ws_usage_error(arguments, "--%s cannot go with --%s", name, modes[mode]);
    }
  }
  if (arguments->operand_count > 1 && !ws_argument_given(arguments, "merge-profiles")) {
    ws_usage_error(arguments, "--%s takes one module, so '%s' is one too many", modes[mode],
                   arguments->operands[1]);
  }
}

ws_status_t ws_split_parse(ws_arguments_t *inout_arguments, int argc, char **argv) {
  // Operands move to the front, over words that have been read.
  inout_arguments->operands = argv + 1;
  for (char **word = argv + 1; word < argv + argc; word++) {
    if ((*word)[0] == '-' && (*word)[1]) {
      WS_TRY(parse_option(inout_arguments, &word));
    } else {
      inout_arguments->operands[inout_arguments->operand_count++] = *word;
    }
  }
  if (!ws_argument_given(inout_arguments, "help")) check_mode(inout_arguments);
  return WS_OK;
}
