// The values of parsed options.
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/bytes.h"
#include "cli/command.h"

static const ws_given_option_t *last_given(const ws_arguments_t *arguments, const char *name) {
  for (size_t i = arguments->options.count; i-- > 0;) {
    const ws_given_option_t *given = &arguments->options.items[i];
    if (strcmp(given->option->name, name) == 0) return given;
  }
  return NULL;
}

bool ws_argument_given(const ws_arguments_t *arguments, const char *name) {
  return last_given(arguments, name) != NULL;
}

const char *ws_argument_next(const ws_arguments_t *arguments, const char *name,
                             size_t *inout_cursor) {
  while (*inout_cursor < arguments->options.count) {
    const ws_given_option_t *given = &arguments->options.items[(*inout_cursor)++];
    if (strcmp(given->option->name, name) == 0) return given->value;
  }
  return NULL;
}

const char *ws_argument_text(const ws_arguments_t *arguments, const char *name,
                             const char *fallback) {
  const ws_given_option_t *given = last_given(arguments, name);
  return given ? given->value : fallback;
}

uint64_t ws_argument_integer(const ws_arguments_t *arguments, const char *name, uint64_t max,
                             uint64_t fallback) {
  const char *text = ws_argument_text(arguments, name, NULL);
  if (!text) return fallback;
  char *end = NULL;
  errno = 0;
  uint64_t value = strtoull(text, &end, 10);
  if (!isdigit((unsigned char)*text) || *end || errno || value > max) {
    ws_usage_error(arguments, "--%s takes a whole number from 0 to %" PRIu64 ", not '%s'", name,
                   max, text);
  }
  return value;
}

size_t ws_argument_limit(const ws_arguments_t *arguments, const char *name, size_t fallback) {
  uint64_t limit = ws_argument_integer(arguments, name, UINT32_MAX, fallback);
  return limit ? (size_t)limit : SIZE_MAX;
}

double ws_argument_percent(const ws_arguments_t *arguments, const char *name, double max,
                           double fallback) {
  const char *text = ws_argument_text(arguments, name, NULL);
  if (!text) return fallback;
  char *end = NULL;
  double value = strtod(text, &end);
  if (end == text || (*end && strcmp(end, "%") != 0) || !(value >= 0 && value <= max)) {
    ws_usage_error(arguments, "--%s takes a percentage from 0 to %g, not '%s'", name, max, text);
  }
  return value;
}

const char *ws_option_choice(const ws_option_t *option, size_t index) {
  const char *rows = option->choices.rows;
  return rows ? *(const char *const *)(rows + index * option->choices.row_size) : NULL;
}

static size_t choose(const ws_arguments_t *arguments, const ws_option_t *option, ws_bytes_t word) {
  char listed[512] = "";
  const char *choice = NULL;
  for (size_t i = 0; (choice = ws_option_choice(option, i)); i++) {
    if (ws_bytes_are(word, choice)) return i;
    const char *separator = i == 0 ? "" : ws_option_choice(option, i + 1) ? ", " : " or ";
    size_t used = strlen(listed);
    snprintf(listed + used, sizeof listed - used, "%s%s", separator, choice);
  }
  ws_usage_error(arguments, "--%s takes %s, not '%.*s'", option->name, listed,
                 WS_BYTES_ARGUMENTS(word));
}

size_t ws_argument_choice(const ws_arguments_t *arguments, const char *name, size_t fallback) {
  const ws_given_option_t *given = last_given(arguments, name);
  return given ? choose(arguments, given->option, ws_bytes_of(given->value)) : fallback;
}

unsigned ws_argument_choices(const ws_arguments_t *arguments, const char *name, unsigned fallback) {
  const ws_given_option_t *given = last_given(arguments, name);
  if (!given) return fallback;
  const char *text = given->value;
  unsigned chosen = 0;
  do {
    ws_bytes_t word = {(const uint8_t *)text, strcspn(text, ",")};
    chosen |= 1U << choose(arguments, given->option, word);
    text += word.size;
  } while (*text++);
  return chosen;
}
