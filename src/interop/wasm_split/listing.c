#include "interop/wasm_split/listing.h"

#include "base/text.h"

typedef struct entry_t {
  const char *name;
  bool ran;
} entry_t;

typedef struct listing_t {
  WS_VECTOR(entry_t) entries;  // For each defined function.
  ws_strings_t strings;
  ws_key_set_t taken;               // Of those strings.
  WS_VECTOR(size_t) next_suffixes;  // For each taken name. They keep repeats from rescanning.
  ws_writer_t name;
} listing_t;

static bool is_identifier_character(uint8_t byte) {
  return byte > ' ' && byte < 0x7f && !strchr("\"(),;[\\]{}", byte);
}

static void write_escaped(ws_writer_t *text, ws_bytes_t name) {
  for (size_t i = 0; i < name.size; i++) {
    if (is_identifier_character(name.data[i])) {
      ws_write_byte(text, name.data[i]);
    } else {
      ws_write_format(text, "\\%02x", name.data[i]);
    }
  }
}

// A NUL stays escaped, since the result is a C string.
static void write_unescaped(ws_writer_t *text, const char *name) {
  for (; *name; name++) {
    if (*name == '\\' && strncmp(name, "\\00", 3) != 0) {
      ws_write_byte(text, (uint8_t)strtoul((char[]){name[1], name[2], 0}, NULL, 16));
      name += 2;
    } else {
      ws_write_byte(text, (uint8_t)*name);
    }
  }
}

static ws_status_t try_name(listing_t *listing, const char **out_name, uint32_t *out_id) {
  WS_TRY(ws_writer_status(&listing->name));
  WS_TRY(ws_strings_intern(&listing->strings, ws_writer_bytes(&listing->name), out_name));
  return ws_key_set_add(&listing->taken, (const void *)out_name, sizeof *out_name, out_id);
}

// Takes the name in `listing->name`, and leaves that empty. A repeated name gets the first free
// suffix, counting from the number of names so far.
static ws_status_t take_name(listing_t *listing, const char **out_name) {
  size_t count = listing->taken.count, stem_size = listing->name.size;
  uint32_t stem;
  WS_TRY(try_name(listing, out_name, &stem));
  for (uint32_t id = stem; id < count;) {
    size_t *suffix = &listing->next_suffixes.items[stem];
    if (*suffix < count) *suffix = count;
    listing->name.size = stem_size;
    ws_write_format(&listing->name, "_%zu", (*suffix)++);
    WS_TRY(try_name(listing, out_name, &id));
  }
  listing->name.size = 0;
  return WS_PUSH(&listing->next_suffixes, 0);
}

// Stated names, those of imports too, come before the numbers that stand for missing ones.
static ws_status_t name_functions(listing_t *listing, const ws_names_t *names) {
  size_t import_count = names->count - listing->entries.count;
  for (size_t i = 0; i < names->count; i++) {
    if (names->items[i].size == 0) continue;
    const char *name = NULL;
    write_escaped(&listing->name, names->items[i]);
    WS_TRY(take_name(listing, &name));
    if (i >= import_count) listing->entries.items[i - import_count].name = name;
  }
  for (size_t i = 0; i < listing->entries.count; i++) {
    if (listing->entries.items[i].name) continue;
    ws_write_format(&listing->name, "%zu", i);
    WS_TRY(take_name(listing, &listing->entries.items[i].name));
  }
  return WS_OK;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const entry_t *)a)->name, ((const entry_t *)b)->name);
}

static void write_group(listing_t *listing, bool ran, bool unescape, ws_writer_t *text) {
  ws_write_format(text, "%s functions: \n", ran ? "Keeping" : "Splitting out");
  for (size_t i = 0; i < listing->entries.count; i++) {
    entry_t entry = listing->entries.items[i];
    if (entry.ran != ran) continue;
    if (unescape) {
      listing->name.size = 0;
      write_unescaped(&listing->name, entry.name);
      entry.name = ws_writer_text(&listing->name);
    }
    ws_write_bytes(text, ws_bytes_of(ran ? "+ " : "- "));
    ws_write_printable(text, entry.name);
    ws_write_byte(text, '\n');
  }
  ws_write_byte(text, '\n');
}

static ws_status_t list(listing_t *listing, const ws_split_data_t *data, const ws_names_t *names,
                        bool unescape, ws_writer_t *text) {
  WS_TRY(WS_RESIZE(&listing->entries, data->slots.count));
  for (size_t i = 0; i < data->slots.count; i++) {
    listing->entries.items[i].ran = data->slots.items[i] != 0;
  }
  WS_TRY(name_functions(listing, names));
  WS_SORT(&listing->entries, compare_names);
  write_group(listing, true, unescape, text);
  write_group(listing, false, unescape, text);
  WS_TRY(ws_writer_status(&listing->name));
  return ws_writer_status(text);
}

ws_status_t ws_split_list(const ws_split_data_t *data, const ws_names_t *names, bool unescape,
                          ws_writer_t *text) {
  listing_t listing = {0};
  ws_status_t status = list(&listing, data, names, unescape, text);
  WS_RELEASE(&listing.entries);
  ws_key_set_release(&listing.taken);
  WS_RELEASE(&listing.next_suffixes);
  ws_strings_release(&listing.strings);
  ws_writer_release(&listing.name);
  return status;
}
