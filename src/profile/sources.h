// The source text behind a profile: as it was recorded or, failing that, as it is on disk.
#ifndef WS_PROFILE_SOURCES_H
#define WS_PROFILE_SOURCES_H

#include "base/index.h"
#include "base/vector.h"

// Such files get a note each up to this many, and then one for all the rest.
enum { WS_NAMED_CONTRADICTIONS = 3 };
#define WS_CONTRADICTED_FORMAT "%s is not the version that was built, so its text is not shown"
#define WS_MORE_CONTRADICTED "The same goes for more source files"

struct ws_profile_t;

// A line of the version of `file` whose contents have `hash`. Line 0 has no text, and says that the
// module was built from another version.
typedef struct ws_source_line_t {
  const char *file;
  uint64_t hash;
  uint32_t line;
  const char *text;
} ws_source_line_t;

// Gives the lines of files of which none was recorded. The profile owns `context`.
typedef struct ws_disk_t {
  void *context;
  ws_status_t (*read_line)(void *context, const struct ws_profile_t *profile, const char *file,
                           uint32_t line, const char **out_text);
  void (*destroy)(void *context);
} ws_disk_t;

typedef struct ws_recorded_file_t {
  uint64_t hash;
  bool has_two_versions;
  bool is_contradicted;
} ws_recorded_file_t;

// Zeroed, it is empty.
typedef struct ws_sources_t {
  // Given to another profile, these bring it to the same state, also for a file in two versions.
  WS_VECTOR(ws_source_line_t) lines;
  ws_key_set_t line_keys;  // File and line.
  ws_key_set_t file_keys;
  WS_VECTOR(ws_recorded_file_t) files;
  size_t contradicted_count;
  const char *disputed_file;  // One that is contradicted, and was recorded by another run too.
  ws_disk_t disk;             // Zero for none.
} ws_sources_t;

#endif
