#include "output/text/short_names.h"

#include <ctype.h>

#include "analysis/generic.h"
#include "output/short_name.h"

// Up to the first a name stays whole. Past the second, its middle goes whatever it holds.
enum { SHORT_ENOUGH = 56, LONGEST = 96 };
enum { LONGEST_WORDS = 40, MOST_COMPARED = 256 };

typedef struct ws_short_name_t {
  const char *whole;
  const char *text;
} name_t;

static ws_status_t add_name(ws_short_names_t *names, const char *name) {
  uint32_t id;
  if (!name || strnlen(name, SHORT_ENOUGH + 1) <= SHORT_ENOUGH) return WS_OK;
  WS_TRY(ws_key_set_add(&names->keys, &name, sizeof name, &id));
  return id < names->items.count ? WS_OK : WS_PUSH(&names->items, (name_t){name, name});
}

ws_status_t ws_short_names_add(ws_short_names_t *names, const ws_profile_t *profile) {
  for (size_t i = 0; i < profile->functions.count; i++)
    WS_TRY(add_name(names, profile->functions.items[i].name));
  for (size_t i = 0; i < profile->positions.all.count; i++) {
    const ws_position_t *position = profile->positions.all.items[i];
    if (position->inlined_at) WS_TRY(add_name(names, position->function));
  }
  return WS_OK;
}

static bool is_word_byte(char byte) {
  return isalnum((uint8_t)byte) || byte == '_' || (uint8_t)byte >= 0x80;
}

// Of Go's import paths, and of a script's.
static void drop_folders(ws_writer_t *text, const char *name) {
  if (!strchr(name, '/')) {
    ws_write_bytes(text, ws_bytes_of(name));
    return;
  }
  size_t start = 0;
  for (const char *at = name; *at; at++) {
    if (*at == '/' && (is_word_byte(at[1]) || at[1] == '/' || at[1] == '@' || at[1] == '.')) {
      text->size = start;
      continue;
    }
    ws_write_byte(text, (uint8_t)*at);
    if (strchr(" ([<,*", *at)) start = text->size;
  }
}

// Keeps the last two parts of the function's own path, and the last of any path within brackets.
// A C++ template's return type goes too.
static void drop_scopes(ws_writer_t *text, const char *name) {
  size_t depth = 0, path = 0, part = 0, inner = 0;
  bool is_past_type = false;
  for (const char *at = name; *at && !text->failed; at++) {
    if (at[0] == ':' && at[1] == ':') {
      at++;
      if (depth > 0 && text->size > inner) {
        text->size = inner;
        continue;
      }
      if (depth == 0 && part > path) {
        memmove(text->data + path, text->data + part, text->size - part);
        text->size -= part - path;
      }
      ws_write_bytes(text, ws_bytes_of("::"));
      if (depth == 0) part = text->size;
      inner = text->size;
      continue;
    }
    size_t operator_size = ws_operator_size(at);
    if (operator_size) {
      ws_write_bytes(text, (ws_bytes_t){(const uint8_t *)at, operator_size});
      at += operator_size - 1;
      is_past_type = true;
      continue;
    }
    is_past_type |= depth == 0 && *at == '(' && text->size > part;
    if (*at == ' ' && depth == 0 && !is_past_type && strstr(at, ">(")) {
      text->size = path = part = 0;
      continue;
    }
    ws_write_byte(text, (uint8_t)*at);
    if (strchr("<([", *at)) depth++;
    if (strchr(">)]", *at) && depth > 0 && !(*at == '>' && at[-1] == '-')) depth--;
    if (!is_word_byte(*at)) inner = text->size;
  }
}

static void drop_middle(ws_writer_t *text, const char *name) {
  size_t size = strlen(name), head = LONGEST / 3, tail = size - (LONGEST - head);
  while (((uint8_t)name[head] & 0xc0) == 0x80) head--;
  while (((uint8_t)name[tail] & 0xc0) == 0x80) tail++;
  ws_write_format(text, "%.*s..%s", (int)head, name, name + tail);
}

static ws_status_t shorten(ws_short_names_t *names, name_t *name, ws_writer_t texts[2]) {
  static const struct {
    void (*write)(ws_writer_t *text, const char *name);
    size_t above;
  } steps[] = {{drop_folders, SHORT_ENOUGH},
               {ws_write_short_name, SHORT_ENOUGH},
               {drop_scopes, SHORT_ENOUGH},
               {drop_middle, LONGEST}};
  const char *text = name->whole;
  for (size_t i = 0; i < WS_COUNT_OF(steps) && strlen(text) > steps[i].above; i++) {
    texts[i % 2].size = 0;
    steps[i].write(&texts[i % 2], text);
    text = ws_writer_text(&texts[i % 2]);
    WS_TRY(ws_writer_status(&texts[i % 2]));
  }
  return ws_strings_intern(&names->strings, ws_bytes_of(text), &name->text);
}

static int compare_names(const void *first, const void *second) {
  const name_t *a = *(name_t *const *)first, *b = *(name_t *const *)second;
  return a->text != b->text ? strcmp(a->text, b->text) : strcmp(a->whole, b->whole);
}

static size_t common_start(const char *a, const char *b) {
  size_t size = 0;
  while (a[size] && a[size] == b[size]) size++;
  return size;
}

// Where the first word or sign starts that two names do not share.
static size_t first_difference(const char *a, const char *b) {
  size_t at = common_start(a, b);
  bool is_in_word = is_word_byte(a[at]) || is_word_byte(b[at]);
  while (is_in_word && at > 0 && is_word_byte(a[at - 1])) at--;
  return at;
}

static size_t word_size(const char *text) {
  size_t size = 0;
  while (is_word_byte(text[size])) size++;
  return size;
}

static size_t scope_size(const char *text) {
  static const char unnamed[] = "(anonymous namespace)";
  return strncmp(text, unnamed, strlen(unnamed)) == 0 ? strlen(unnamed) : word_size(text);
}

// A word or a sign. With `skips_scopes`, "a::b::c" gives "c".
static ws_bytes_t word_at(const char *text, bool skips_scopes) {
  for (size_t scope; skips_scopes && (scope = scope_size(text)); text += scope + 2) {
    if (strncmp(text + scope, "::", 2) != 0 || !scope_size(text + scope + 2)) break;
  }
  size_t size = word_size(text);
  return (ws_bytes_t){(const uint8_t *)text, size ? size : *text != '\0'};
}

// Sorted names that have one short form, and the words that set them apart from others of that
// form.
typedef struct group_t {
  size_t first;
  size_t count;
  const char *words;
} group_t;

typedef WS_VECTOR(group_t) groups_t;

// The end of the names from `first` on that have the same word at `at`.
static size_t end_of_branch(name_t *const *sorted, size_t first, size_t end, size_t at) {
  ws_bytes_t word = word_at(sorted[first]->whole + at, false);
  while (++first < end && ws_bytes_equal(word, word_at(sorted[first]->whole + at, false))) continue;
  return first;
}

// A sign alone says nothing, so it follows the name of the type that it comes after.
static void write_type_before(ws_writer_t *text, const char *name, size_t at) {
  size_t signs = at, end;
  while (signs > 0 && strchr("*&", name[signs - 1])) signs--;
  end = signs;
  for (size_t depth = 0; end > 0 && (depth || !is_word_byte(name[end - 1])); end--) {
    depth += name[end - 1] == '>';
    depth -= depth && name[end - 1] == '<';
  }
  size_t start = end;
  while (start > 0 && is_word_byte(name[start - 1])) start--;
  ws_write_format(text, "%.*s%.*s", (int)(end - start), name + start, (int)(at - signs),
                  name + signs);
}

// `word` is what sets the name apart at `at`. No bracket is written without its other half.
static void write_difference(ws_writer_t *text, const char *name, size_t at, ws_bytes_t word) {
  static const char opening[] = "(<[", closing[] = ")>]";
  char first = (char)(word.size ? word.data[0] : ' ');
  const char *opened = strchr(opening, first), *closed = strchr(closing, first);
  char previous = (char)(at ? name[at - 1] : ' ');
  // An enumerator is spelled "(Type)0".
  bool is_cast = isdigit((uint8_t)first) && previous == ')';
  if (is_cast) ws_write_byte(text, '(');
  if (is_cast || !is_word_byte(first)) write_type_before(text, name, at);
  if (is_cast) ws_write_byte(text, ')');
  if (opened) {
    ws_write_format(text, "%c..%c", first, closing[opened - opening]);
  } else if (!closed) {
    ws_write_bytes(text, word);
  } else if (previous == opening[closed - closing]) {
    ws_write_format(text, "%c%c", previous, first);
  }
}

// Divides a group at the first word in which its names differ. A type's own name says more than the
// scopes before it, so that stands for a branch wherever it is enough.
static ws_status_t divide(ws_short_names_t *names, name_t *const *sorted, group_t group,
                          groups_t *pending, ws_writer_t *text) {
  size_t end = group.first + group.count;
  size_t at = first_difference(sorted[group.first]->whole, sorted[end - 1]->whole);
  for (size_t start = group.first, next; start < end; start = next) {
    next = end_of_branch(sorted, start, end, at);
    ws_bytes_t word = word_at(sorted[start]->whole + at, true);
    bool is_enough = true;
    for (size_t other = group.first; other < end && is_enough && group.count <= MOST_COMPARED;
         other++) {
      bool is_inside = other >= start && other < next;
      is_enough = ws_bytes_equal(word, word_at(sorted[other]->whole + at, true)) == is_inside;
    }
    if (!is_enough || group.count > MOST_COMPARED) word = word_at(sorted[start]->whole + at, false);
    // Of many, the last words do most to tell a name from those most like it.
    const char *before = strlen(group.words) > LONGEST_WORDS ? ".." : group.words;
    text->size = 0;
    ws_write_format(text, "%s%s", before, *before ? " " : "");
    write_difference(text, sorted[start]->whole, at, word);
    group_t branch = {start, next - start, NULL};
    WS_TRY(ws_writer_status(text));
    WS_TRY(ws_strings_intern(&names->strings, ws_writer_bytes(text), &branch.words));
    WS_TRY(WS_PUSH(pending, branch));
  }
  return WS_OK;
}

static ws_status_t tell_apart(ws_short_names_t *names, name_t *const *sorted, groups_t *pending,
                              ws_writer_t *text) {
  while (pending->count) {
    group_t group = pending->items[--pending->count];
    name_t *const *members = sorted + group.first;
    if (strcmp(members[0]->whole, members[group.count - 1]->whole) != 0) {
      WS_TRY(divide(names, sorted, group, pending, text));
      continue;
    }
    for (size_t i = 0; *group.words && i < group.count; i++) {
      text->size = 0;
      ws_write_format(text, "%s [with %s]", members[i]->text, group.words);
      WS_TRY(ws_writer_status(text));
      WS_TRY(ws_strings_intern(&names->strings, ws_writer_bytes(text), &members[i]->text));
    }
  }
  return WS_OK;
}

static ws_status_t finish(ws_short_names_t *names, name_t **sorted, groups_t *pending,
                          ws_writer_t texts[2]) {
  size_t count = names->items.count;
  for (size_t i = 0; i < count; i++) {
    sorted[i] = &names->items.items[i];
    WS_TRY(shorten(names, sorted[i], texts));
  }
  ws_sort((void *)sorted, count, sizeof *sorted, compare_names);
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && sorted[end]->text == sorted[first]->text) end++;
    WS_TRY(WS_PUSH(pending, (group_t){first, end - first, ""}));
  }
  return tell_apart(names, sorted, pending, texts);
}

static ws_status_t shorten_all(void *context) {
  ws_short_names_t *names = context;
  name_t **sorted = (name_t **)calloc(names->items.count + 1, sizeof *sorted);
  groups_t pending = {0};
  ws_writer_t texts[2] = {0};
  ws_status_t status = sorted ? finish(names, sorted, &pending, texts) : ws_out_of_memory();
  free((void *)sorted);
  WS_RELEASE(&pending);
  for (size_t i = 0; i < WS_COUNT_OF(texts); i++) ws_writer_release(&texts[i]);
  return status;
}

void ws_short_names_start(ws_short_names_t *names) {
  enum { NAMES_WORTH_A_THREAD = 2000 };
  names->shortening = (ws_aside_t){.work = shorten_all, .context = names};
  names->started = &names->shortening;
  ws_aside_start(names->started, ws_thread_count(names->items.count, NAMES_WORTH_A_THREAD) > 1);
}

ws_status_t ws_short_names_finish(ws_short_names_t *names) {
  return ws_aside_finish(&names->shortening);
}

void ws_short_names_release(ws_short_names_t *names) {
  wasmscope_status_destroy(ws_short_names_finish(names));
  ws_key_set_release(&names->keys);
  WS_RELEASE(&names->items);
  ws_strings_release(&names->strings);
}

const char *ws_short_name(const ws_short_names_t *names, const char *name) {
  if (names->started) ws_aside_wait(names->started);
  uint32_t id = ws_key_set_find(&names->keys, &name, sizeof name);
  return id == WS_NONE ? name : names->items.items[id].text;
}
