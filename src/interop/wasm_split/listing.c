#include "interop/wasm_split/listing.h"

#include "base/text.h"

typedef struct entry_t {
  const char *name;
  bool ran;
} entry_t;

typedef struct listing_t {
  WS_VECTOR(entry_t) entries;  // For each defined function.
  WS_VECTOR(const char *) taken;
  WS_VECTOR(size_t) next_suffixes;  // For each taken name. They keep repeats from rescanning.
  ws_index_t taken_index;
  ws_arena_t arena;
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

static uint32_t find_taken(const listing_t *listing, ws_bytes_t name) {
  ws_probe_t probe = ws_index_probe(&listing->taken_index, ws_hash(name.data, name.size));
  uint32_t id = ws_probe_next(&probe);
  while (id != WS_NONE && !ws_bytes_are(name, listing->taken.items[id])) id = ws_probe_next(&probe);
  return id;
}

// A repeated name gets the first free suffix, counting from the number of names so far.
static void make_unique(listing_t *listing) {
  ws_writer_t *name = &listing->name;
  uint32_t same = find_taken(listing, ws_writer_bytes(name));
  if (same == WS_NONE) return;
  size_t *suffix = &listing->next_suffixes.items[same];
  if (*suffix < listing->taken.count) *suffix = listing->taken.count;
  size_t stem_size = name->size;
  do {
    name->size = stem_size;
    ws_write_format(name, "_%zu", (*suffix)++);
  } while (!name->failed && find_taken(listing, ws_writer_bytes(name)) != WS_NONE);
}

// Takes the name in `listing->name`, and leaves that empty.
static ws_status_t take_name(listing_t *listing, const char **out_name) {
  make_unique(listing);
  WS_TRY(ws_writer_status(&listing->name));
  ws_bytes_t name = ws_writer_bytes(&listing->name);
  listing->name.size = 0;
  *out_name = ws_arena_copy(&listing->arena, name.data, name.size);
  if (!*out_name) return ws_out_of_memory();
  WS_TRY(ws_index_add(&listing->taken_index, ws_hash(name.data, name.size), listing->taken.count));
  WS_TRY(WS_PUSH(&listing->next_suffixes, 0));
  return WS_PUSH(&listing->taken, *out_name);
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
  WS_RELEASE(&listing.taken);
  WS_RELEASE(&listing.next_suffixes);
  ws_index_release(&listing.taken_index);
  ws_arena_release(&listing.arena);
  ws_writer_release(&listing.name);
  return status;
}
