// A command's description, from which come its parsing, help, man page and completions, and its
// parsed arguments.
#ifndef WS_CLI_COMMAND_H
#define WS_CLI_COMMAND_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/vector.h"

// An array of names, or of structs that start with their name. A NULL name ends it.
typedef struct ws_choices_t {
  const void *rows;
  size_t row_size;
} ws_choices_t;

#define WS_CHOICES(rows) \
  { rows, sizeof(rows)[0] }

typedef struct ws_option_t {
  const char *name;      // NULL ends a group.
  char letter;           // 0 for none.
  const char *value;     // What help calls the value; NULL for a flag. "LIST" takes commas.
  const char *help;      // NULL hides the option.
  ws_choices_t choices;  // Left out if the value is free.
} ws_option_t;

// A value such as "[=PATH]" may be left out, and is then empty.
static inline bool ws_needs_value(const ws_option_t *option) {
  return option->value && strncmp(option->value, "[=", 2) != 0;
}

// NULL past the last.
const char *ws_option_choice(const ws_option_t *option, size_t index);

#define WS_GUEST_NOTE "Options come first: all that follows belongs to the guest."

typedef struct ws_arguments_t ws_arguments_t;

typedef struct ws_command_t {
  const char *name;
  const char *summary;
  const char *operands;  // As help shows them.
  size_t min_operands;
  size_t max_operands;
  bool has_guest;                       // All that follows the first operand is an operand.
  const ws_option_t *option_groups[6];  // Unused ones are NULL.
  const char *example;
  // For a syntax that is not getopt's: fills in the options and operands. Usually NULL.
  ws_status_t (*parse)(ws_arguments_t *inout_arguments, int argc, char **argv);
  int (*main)(const ws_arguments_t *arguments);
} ws_command_t;

typedef struct ws_given_option_t {
  const ws_option_t *option;
  const char *value;
} ws_given_option_t;

// Its text is the process's own arguments.
struct ws_arguments_t {
  const ws_command_t *command;
  WS_VECTOR(ws_given_option_t) options;
  char **operands;
  size_t operand_count;
};

// Parses `argv`, whose first item is the command's name, and runs the command or prints its help.
int ws_command_run(const ws_command_t *command, int argc, char **argv);

// Says what is wrong with the command line and exits with 2, as do the functions below when a
// value is wrong. So read all options before acquiring anything.
_Noreturn void ws_usage_error(const ws_arguments_t *arguments, const char *format, ...)
    WS_PRINTF(2, 3);

// The usage error for an unknown option, with the one that was probably meant.
_Noreturn void ws_refuse_option(const ws_arguments_t *arguments, const char *word);

// Options go by their long names. Where one is repeated the last counts, except in
// ws_argument_next.
bool ws_argument_given(const ws_arguments_t *arguments, const char *name);
const char *ws_argument_text(const ws_arguments_t *arguments, const char *name,
                             const char *fallback);
// Each value in turn, then NULL. The cursor starts at 0.
const char *ws_argument_next(const ws_arguments_t *arguments, const char *name,
                             size_t *inout_cursor);
uint64_t ws_argument_integer(const ws_arguments_t *arguments, const char *name, uint64_t max,
                             uint64_t fallback);
// A number of rows, where 0 stands for all and gives SIZE_MAX.
size_t ws_argument_limit(const ws_arguments_t *arguments, const char *name, size_t fallback);
// With or without a percent sign.
double ws_argument_percent(const ws_arguments_t *arguments, const char *name, double max,
                           double fallback);
// An index into the option's choices.
size_t ws_argument_choice(const ws_arguments_t *arguments, const char *name, size_t fallback);
// For a list with commas: bit N is set if it names choice N.
unsigned ws_argument_choices(const ws_arguments_t *arguments, const char *name, unsigned fallback);

enum { WS_MOST_OPTIONS = 96 };

typedef struct ws_option_list_t {
  const ws_option_t *items[WS_MOST_OPTIONS];
  size_t count;
} ws_option_list_t;

// Both lists end with --help.
ws_option_list_t ws_all_options(const ws_command_t *command);
ws_option_list_t ws_shown_options(const ws_command_t *command);

// The option of this command that a word such as "--rate=10" spells, or NULL.
const ws_option_t *ws_command_option(const ws_command_t *command, const char *word);

#endif
