#include "cli/record/command_text.h"

#include <ctype.h>

#define MASK "***"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"
#define ANY_CASE CAPITALS SMALL_LETTERS

static const char *const launchers[] = {"env", "sudo", "cross-env", "cross-env-shell", NULL};
static const char *const variable_options[] = {"-e",       "-E",          "--env",
                                               "--setenv", "--build-arg", NULL};
static const char *const script_options[] = {"--call", "--command", NULL};

// Whether the word is one of the names, up to the character `end`.
static bool is_any(const char *word, const char *const *names, char end) {
  for (; *names; names++) {
    size_t size = strlen(*names);
    if (strncmp(word, *names, size) == 0 && word[size] == end) return true;
  }
  return false;
}

static bool is_launcher(const char *word) {
  const char *slash = strrchr(word, '/');
  return is_any(slash ? slash + 1 : word, launchers, 0);
}

// A shell's -c may follow other letters, as in -ec.
static bool precedes_script(const char *word) {
  if (word[0] != '-') return false;
  size_t size = strlen(word);
  return (word[size - 1] == 'c' && strspn(word + 1, SMALL_LETTERS) == size - 1) ||
         is_any(word, script_options, 0);
}

// The size of NAME= or NAME+= if it starts at `at`, or 0. One may follow a short option, as in
// -eNAME=VALUE.
static size_t name_size(const char *word, const char *at, const char *letters) {
  bool follows_option = at == word + 2 && word[0] == '-' && isalpha((uint8_t)word[1]);
  if (at > word && !follows_option && !strchr(" \t\n;&|(`'\"=,", at[-1])) return 0;
  size_t size = strspn(at, follows_option ? CAPITALS : letters);
  if (size && at[size] == '+') size++;
  return size && at[size] == '=' && !isdigit((uint8_t)*at) ? size + 1 : 0;
}

// Steps over a character of a script, or over two if it is a backslash.
static const char *step(const char *at, char *inout_quote) {
  if (*at == '\\' && at[1] && *inout_quote != '\'') return at + 2;
  if (*at == *inout_quote) {
    *inout_quote = 0;
  } else if (!*inout_quote && (*at == '\'' || *at == '"')) {
    *inout_quote = *at;
  }
  return at + 1;
}

// Only a shell can tell where a substitution ends, so a value with one takes the whole rest.
static const char *end_of_value(const char *at, char *inout_quote) {
  while (*at && (*inout_quote || !strchr(" \t\n;&|)", *at))) {
    bool is_nested = *at == '`' || *at == '(' || (*at == '$' && at[1] == '{');
    if (is_nested && *inout_quote != '\'') return at + strlen(at);
    at = step(at, inout_quote);
  }
  return at;
}

static void write_masked(ws_writer_t *text, const char *start, const char *value) {
  ws_write_format(text, "%.*s" MASK, (int)(value - start), start);
}

static void write_script(ws_writer_t *text, const char *script) {
  const char *unwritten = script;
  char quote = 0;
  for (const char *at = script; *at;) {
    size_t size = name_size(script, at, ANY_CASE);
    if (size) write_masked(text, unwritten, at + size);
    at = size ? end_of_value(at + size, &quote) : step(at, &quote);
    if (size) unwritten = at;
  }
  ws_write_bytes(text, ws_bytes_of(unwritten));
}

// Where the value starts that takes the rest of the word, or NULL.
static const char *find_value(const char *word, bool expects_variable) {
  const char *equals = strchr(word, '=');
  if (!equals) return NULL;
  if (expects_variable && word[0] != '-') return equals + 1;
  bool is_any_case = expects_variable || is_any(word, variable_options, '=');
  for (const char *at = word; *at; at++) {
    size_t size = name_size(word, at, is_any_case ? ANY_CASE : CAPITALS);
    if (size) return at + size;
  }
  return NULL;
}

void ws_write_command_text(ws_writer_t *text, char *const *argv) {
  bool is_in_launcher = false;
  for (size_t i = 0; argv[i]; i++) {
    const char *word = argv[i], *previous = argv[i ? i - 1 : 0];
    const char *value = find_value(word, is_in_launcher || is_any(previous, variable_options, 0));
    if (i) ws_write_byte(text, ' ');
    if (precedes_script(previous) ||
        (i > 1 && strcmp(previous, "--") == 0 && precedes_script(argv[i - 2]))) {
      write_script(text, word);
    } else if (value) {
      write_masked(text, word, value);
    } else {
      ws_write_bytes(text, ws_bytes_of(word));
    }
    // A word behind an option may be that option's, as in `sudo -u NAME`.
    bool is_command = !value && word[0] != '-' && previous[0] != '-';
    is_in_launcher = is_launcher(word) || (is_in_launcher && !is_command);
  }
}
