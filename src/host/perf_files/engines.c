#include "host/perf_files/engines.h"

#include <ctype.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/status.h"

// "+" sends V8's own log, which the first flag turns on, to a file without a name.
#define DENO_FLAGS \
  "--perf-basic-prof,--interpreted-frames-native-stack,--no-logfile-per-isolate,--logfile=+"
#define FIRST_BUN "1.4.4"

enum { ROOM_NEEDED = 256 << 20 };

// An engine that cannot write its file dies of it. `refused` are flags of the file system.
static bool has_room(const char *folder, unsigned long refused) {
  struct rlimit limit;
  struct statvfs disk;
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= ROOM_NEEDED &&
         access(folder, W_OK) == 0 && statvfs(folder, &disk) == 0 &&
         disk.f_bavail * disk.f_frsize >= ROOM_NEEDED && !(disk.f_flag & refused);
}

static bool cut_prefix(ws_bytes_t *text, const char *prefix) {
  if (!ws_bytes_start_with(*text, ws_bytes_of(prefix))) return false;
  *text = (ws_bytes_t){text->data + strlen(prefix), text->size - strlen(prefix)};
  return true;
}

// Gives what follows the last `mark`, and leaves what precedes it. Without one, nothing changes.
static ws_bytes_t cut_last(ws_bytes_t *text, char mark) {
  const uint8_t *at = text->size ? memrchr(text->data, mark, text->size) : NULL;
  if (!at) return (ws_bytes_t){0};
  ws_bytes_t rest = {at + 1, (size_t)(text->data + text->size - at - 1)};
  text->size = (size_t)(at - text->data);
  return rest;
}

// Deno.

static bool enable_deno(char *const *argv) {
  (void)argv;
  const char *own = getenv("DENO_V8_FLAGS");
  if ((own && strstr(own, "perf-basic-prof")) || !has_room(WS_PERF_FOLDER, 0)) return false;
  char *flags = NULL;
  if (asprintf(&flags, DENO_FLAGS "%s%s", own && *own ? "," : "", own ? own : "") < 0) return false;
  setenv("DENO_V8_FLAGS", flags, true);
  free(flags);
  return true;
}

// JS:NAME-INDEX-TIER for wasm, and for JavaScript JS:~NAME URL:LINE:COLUMN with a mark of its tier.
static ws_listed_name_t parse_v8(ws_bytes_t name) {
  if (!cut_prefix(&name, "JS:") && !cut_prefix(&name, "Script:") && !cut_prefix(&name, "Eval:")) {
    return (ws_listed_name_t){WS_LISTED_STUB, name, {0}};
  }
  ws_bytes_t function = name;
  ws_bytes_t tier = cut_last(&function, '-');
  if (ws_bytes_are(tier, "liftoff") || ws_bytes_are(tier, "turbofan")) {
    ws_bytes_t index = cut_last(&function, '-');
    return (ws_listed_name_t){WS_LISTED_WASM, function, index};
  }
  if (name.size == 0 || !strchr("~^+*", name.data[0])) {
    return (ws_listed_name_t){WS_LISTED_STUB, name, {0}};
  }
  while (name.size > 0 && strchr("~^+*'", name.data[0]))
    name = (ws_bytes_t){name.data + 1, name.size - 1};
  ws_bytes_t place = cut_last(&name, ' ');
  return (ws_listed_name_t){WS_LISTED_SCRIPT, name.size ? name : place, {0}};
}

// Bun.

static bool is_new_enough(const char *bun) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return false;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  char *const argv[] = {(char *)bun, "--version", NULL};
  pid_t child = 0;
  int error = posix_spawnp(&child, bun, &actions, NULL, argv, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  char version[32] = "";
  bool has_answer = !error && read(ends[0], version, sizeof version - 1) > 0;
  close(ends[0]);
  if (!error) waitpid(child, NULL, 0);
  return has_answer && isdigit((unsigned char)*version) && strverscmp(version, FIRST_BUN) >= 0;
}

// The first word that names Bun, also inside a shell's command. It will be run, so a path counts
// only as the command, or among the arguments of a shell or of env. The caller frees it.
static char *find_bun(char *const *argv) {
  static const char separators[] = " \t\n;&|()'\"";
  bool runs_its_arguments =
      argv[0] && argv[1] && (strcmp(argv[1], "-c") == 0 || strcmp(argv[0], "env") == 0);
  for (char *const *first = argv; *argv; argv++) {
    bool is_command = argv == first || runs_its_arguments;
    for (const char *at = *argv; *(at += strspn(at, separators));) {
      ws_bytes_t word = {(const uint8_t *)at, strcspn(at, separators)};
      ws_bytes_t folder = word;
      ws_bytes_t name = cut_last(&folder, '/');
      bool may_run = is_command || !name.data;
      if (!name.data) name = word;
      if (may_run && (ws_bytes_are(name, "bun") || ws_bytes_are(name, "bunx")))
        return strndup(at, word.size);
      at += word.size;
    }
  }
  return NULL;
}

// Bun waits for the disk after each entry, so on a slow one a short run ends before it has listed
// its code. Folders in memory come first. NULL if none will do.
static const char *find_dump_folder(void) {
  const char *const folders[] = {"/dev/shm", getenv("XDG_RUNTIME_DIR"), WS_PERF_FOLDER};
  for (size_t i = 0; i < WS_COUNT_OF(folders); i++) {
    if (folders[i] && *folders[i] == '/' && has_room(folders[i], ST_NOEXEC)) return folders[i];
  }
  return NULL;
}

// Older versions, and programs that were built with them, refuse the variable or crash. So it is
// set only for a command that names a Bun that is known to take it.
static bool enable_bun(char *const *argv) {
  const char *folder = find_dump_folder();
  if (getenv("BUN_JSC_useJITDump") || !folder) return false;
  char *bun = find_bun(argv);
  bool is_safe = bun && is_new_enough(bun);
  free(bun);
  if (!is_safe) return false;
  setenv("BUN_JSC_useJITDump", "1", true);
  setenv(WS_JITDUMP_FOLDER_VARIABLE, folder, true);
  return true;
}

// JSC-WasmTIER: MODULE.wasm-function[NAME]#HASH, or JSC-TIER: NAME#HASH for JavaScript.
static ws_listed_name_t parse_jsc(ws_bytes_t name) {
  static const char label[] = "wasm-function[";
  bool is_wasm = cut_prefix(&name, "JSC-WasmBBQ: ") || cut_prefix(&name, "JSC-WasmOMG: ");
  const uint8_t *start = is_wasm ? memmem(name.data, name.size, label, strlen(label)) : NULL;
  if (start) {
    name = (ws_bytes_t){start, (size_t)(name.data + name.size - start)};
    ws_bytes_t hash = cut_last(&name, '#');
    ws_bytes_t inner = name;
    cut_prefix(&inner, label);
    cut_last(&inner, ']');
    bool is_index = inner.size == 0 || isdigit(inner.data[0]);
    return (ws_listed_name_t){WS_LISTED_WASM, is_index ? name : inner, hash};
  }
  if (cut_prefix(&name, "JSC-Baseline: ") || cut_prefix(&name, "JSC-DFG: ") ||
      cut_prefix(&name, "JSC-FTL: ")) {
    cut_last(&name, '#');
    return (ws_listed_name_t){WS_LISTED_SCRIPT, name.size ? name : ws_bytes_of("(anonymous)"), {0}};
  }
  return (ws_listed_name_t){is_wasm ? WS_LISTED_WASM : WS_LISTED_STUB, name, {0}};
}

// Wasmer.

static bool enable_wasmer(char *const *argv) {
  (void)argv;
  return true;
}

// A function without a name has its address for one.
static ws_listed_name_t parse_wasmer(ws_bytes_t name) {
  if (ws_bytes_start_with(name, ws_bytes_of("0x"))) name.size = 0;
  return (ws_listed_name_t){WS_LISTED_WASM, name, {0}};
}

const ws_perf_engine_t ws_perf_engines[WS_PERF_ENGINE_COUNT] = {
    {"deno", false, true, enable_deno, parse_v8,
     "Deno did not list its code. It needs DENO_V8_FLAGS=--perf-basic-prof, and room "
     "in " WS_PERF_FOLDER ".",
     "Deno names only functions, and one that it has inlined counts as its caller."},
    {"bun", true, true, enable_bun, parse_jsc,
     "Bun did not list its code. From version " FIRST_BUN " it does with BUN_JSC_useJITDump=1, and "
     "room in " WS_PERF_FOLDER ".",
     "Bun names only functions, and only once it has compiled them. Until then their time is "
     "Bun's own, and they are missing as callers. One that it has inlined counts as its caller, "
     "and one that it had not listed by its end is [unknown code]."},
    {"wasmer", false, false, enable_wasmer, parse_wasmer,
     "Wasmer did not list its code. Give it --profiler perfmap.", "Wasmer names only functions."},
};
