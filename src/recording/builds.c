// Whether runs may be added up. In a merge, modules belong together if some file has both,
// so a run that loaded fewer of them, or another plug-in, still fits.
#include "profile/same_code.h"
#include "recording/recording.h"

typedef struct use_t {
  const char *name;  // The module's, interned.
  uint32_t file;
  uint32_t module;
} use_t;

// For each module. Groups are trees, and only a root counts files.
typedef struct member_t {
  uint32_t parent;
  size_t file_count;
} member_t;

static uint32_t root_of(member_t *members, uint32_t module) {
  while (members[module].parent != module) {
    module = members[module].parent = members[members[module].parent].parent;
  }
  return module;
}

static void join(member_t *members, uint32_t a, uint32_t b) {
  uint32_t root = root_of(members, a);
  members[root_of(members, b)].parent = root;
}

static void separate_all(member_t *members, size_t count) {
  for (uint32_t i = 0; i < count; i++) members[i] = (member_t){.parent = i};
}

// Modules that the user names together are one program, even if each has a file of its own.
static void join_given_modules(const ws_recording_t *recording, ws_binaries_t given,
                               member_t *members) {
  uint32_t first = WS_NONE;
  for (uint32_t module = 0; module < recording->profile->modules.count; module++) {
    for (size_t i = 0; i < given.count; i++) {
      if (!ws_has_same_code(&recording->profile->modules.items[module], given.items[i])) continue;
      if (first == WS_NONE) first = module;
      join(members, first, module);
    }
  }
}

static ws_status_t odd_file(const ws_recording_t *recording, use_t odd, use_t usual,
                            size_t usual_count) {
  const char *odd_path = recording->paths.items[odd.file];
  const char *usual_path = recording->paths.items[usual.file];
  const char *others = usual_count > 1 ? " and others" : "";
  if (odd.name == usual.name) {
    return ws_error("%s: it is of another build of %s than %s%s; `wasmscope diff` compares builds",
                    odd_path, odd.name, usual_path, others);
  }
  return ws_error("%s: it is of another build or program (%s) than %s%s (%s)", odd_path, odd.name,
                  usual_path, others, usual.name);
}

// `uses` are ordered by file. The group with most files, or else the first, is the usual one.
static ws_status_t check_one_group(const ws_recording_t *recording, const use_t *uses, size_t count,
                                   member_t *members) {
  for (size_t i = 1; i < count; i++) {
    if (uses[i].file == uses[i - 1].file) join(members, uses[i - 1].module, uses[i].module);
  }
  for (size_t i = 0; i < count; i++) {
    if (i > 0 && uses[i].file == uses[i - 1].file) continue;
    members[root_of(members, uses[i].module)].file_count++;
  }
  size_t usual = 0, most = 0;
  for (size_t i = 0; i < count; i++) {
    size_t file_count = members[root_of(members, uses[i].module)].file_count;
    if (file_count > most) usual = i, most = file_count;
  }
  for (size_t i = 0; i < count; i++) {
    if (root_of(members, uses[i].module) == root_of(members, uses[usual].module)) continue;
    return odd_file(recording, uses[i], uses[usual], most);
  }
  return WS_OK;
}

static int compare_by_name(const void *a, const void *b) {
  const use_t *first = a, *second = b;
  int order = strcmp(first->name, second->name);
  return order ? order : WS_COMPARE(first->file, second->file);
}

// Toolchains give these to different programs: to every doc test, and to a component's parts.
static bool is_common_name(const char *name) {
  return strcmp(name, "rust_out.wasm") == 0 || strcmp(name, "main") == 0 ||
         ws_bytes_start_with(ws_bytes_of(name), ws_bytes_of("wit-component"));
}

// A run that --append was to add to another of the files belongs there, whatever its program.
static ws_status_t list_uses(const ws_recording_t *recording, use_t *uses, size_t *out_count) {
  WS_VECTOR(bool) is_awaited = {0};
  WS_TRY(WS_RESIZE(&is_awaited, recording->paths.count));
  for (size_t i = 0; i < recording->tickets.count; i++) {
    ws_ticket_t ticket = recording->tickets.items[i];
    if (ticket.announcing_file == WS_NONE || ticket.closing_file == WS_NONE) continue;
    is_awaited.items[ticket.closing_file] |= ticket.closing_file != ticket.announcing_file;
  }
  const ws_module_use_t *keys = recording->module_uses.keys;
  for (size_t i = 0; i < recording->module_uses.count; i++) {
    if (is_awaited.items[keys[i].file]) continue;
    const char *name = recording->profile->modules.items[keys[i].module].name;
    uses[(*out_count)++] = (use_t){name, keys[i].file, keys[i].module};
  }
  WS_RELEASE(&is_awaited);
  return WS_OK;
}

static ws_status_t check(const ws_recording_t *recording, ws_binaries_t named, use_t *uses,
                         member_t *members) {
  const ws_profile_t *profile = recording->profile;
  size_t count = 0;
  WS_TRY(list_uses(recording, uses, &count));
  separate_all(members, profile->modules.count);
  join_given_modules(recording, named, members);
  bool adds_up_by_line = ws_counts_executions(recording) && !recording->first_sampled_path &&
                         recording->files_with_text == recording->paths.count;
  const char *disputed = profile->sources.disputed_file;
  if (!adds_up_by_line) {
    WS_TRY(check_one_group(recording, uses, count, members));
  } else if (disputed) {
    WS_TRY(ws_status_prefix(check_one_group(recording, uses, count, members),
                            "%s was edited after a build, so its lines may not agree", disputed));
  }

  // A library that two builds share does not make them one.
  separate_all(members, profile->modules.count);
  ws_sort(uses, count, sizeof *uses, compare_by_name);
  for (size_t start = 0, end = 0; start < count; start = end) {
    while (end < count && uses[end].name == uses[start].name) end++;
    if (adds_up_by_line && is_common_name(uses[start].name)) continue;
    WS_TRY(check_one_group(recording, uses + start, end - start, members));
  }
  return WS_OK;
}

ws_status_t ws_recording_check_builds(const ws_recording_t *recording, ws_binaries_t named) {
  use_t *uses = calloc(recording->module_uses.count + 1, sizeof *uses);
  member_t *members = calloc(recording->profile->modules.count + 1, sizeof *members);
  ws_status_t status =
      uses && members ? check(recording, named, uses, members) : ws_out_of_memory();
  free(uses);
  free(members);
  return status;
}

// With one module, an edit between the runs changed only the text.
static const char *find_edited_file(const ws_profile_t *profile) {
  size_t with_lines = 0;
  for (size_t i = 0; i < profile->modules.count; i++) {
    with_lines += profile->modules.items[i].has_lines;
  }
  const char *const *files = profile->sources.file_keys.keys;
  for (size_t i = 0; with_lines > 1 && i < profile->sources.files.count; i++) {
    if (profile->sources.files.items[i].has_two_versions) return files[i];
  }
  return NULL;
}

// One run may load several modules from one path, but a later run that has a new one was rebuilt.
static ws_status_t find_rebuilt_file(const ws_recording_t *recording, const char **out_path) {
  const ws_profile_module_t *modules = recording->profile->modules.items;
  const uint32_t *parts = recording->first_parts.items;
  ws_key_set_t keys = {0};
  uint32_t *firsts = calloc(recording->first_parts.count + 1, sizeof *firsts);
  ws_status_t status = firsts ? WS_OK : ws_out_of_memory();
  for (uint32_t i = 0, id; firsts && !status && i < recording->first_parts.count; i++) {
    const char *key[] = {modules[i].path, modules[i].name};
    size_t known = keys.count;
    if (!key[0] || (status = ws_key_set_add(&keys, key, sizeof key, &id))) continue;
    if (id == known) firsts[id] = i;
    if (parts[firsts[id]] != parts[i] && modules[firsts[id]].code_hash != modules[i].code_hash) {
      *out_path = modules[i].path;
    }
  }
  free(firsts);
  ws_key_set_release(&keys);
  return status;
}

ws_status_t ws_recording_find_mixed_builds(const ws_recording_t *recording) {
  ws_profile_t *profile = recording->profile;
  if (!ws_counts_executions(recording)) return WS_OK;
  const char *edited = find_edited_file(profile), *rebuilt = NULL;
  if (!edited) WS_TRY(find_rebuilt_file(recording, &rebuilt));
  if (!edited && !rebuilt) return WS_OK;
  profile->mixed_builds = ws_arena_format(
      &profile->arena,
      "%s was %s between the runs, so their coverage does not add up. Remove the older recording "
      "and run them all again.",
      edited ? edited : rebuilt, edited ? "edited" : "rebuilt");
  if (!profile->mixed_builds) return ws_out_of_memory();
  return ws_profile_add_warning(profile, profile->mixed_builds);
}
