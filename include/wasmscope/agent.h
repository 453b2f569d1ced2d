// Tells Linux perf, samply and Intel VTune about machine code that a runtime has made or loaded.
// The library needs only libc. docs/reference.md says how to link it, and docs/other-tools.md how
// to use each profiler.
//
// Threads: any thread may call anything at any time, but not from a signal handler, and nothing may
// overlap the destruction of its agent. A process may have several agents, and other JITs.
//
// Fork: the child may go on using an agent. It never touches its parent's files, and makes its own
// when it first announces something. They hold only what the child announces.
//
// Structs: set `size` to sizeof the struct, and zero the fields that you do not use. Later versions
// add fields at the end; a library that does not know a field refuses it unless it is zero.
// Whatever a function is given is borrowed for that call alone.
//
// Names: any bytes, of any length. Control characters and what is not UTF-8 are shown as escapes,
// such as \n and \xff. Demangling is left to the caller.
//
// Files: only their owner can read them. A perf map that is a link, is not a regular file or is
// another user's is an error; one last written before the process started is emptied. Another JIT's
// lines stay, but one that truncates the map or writes without O_APPEND can overwrite ours. The
// dump cannot be on a noexec file system, since perf finds it by an executable mapping.
#ifndef WASMSCOPE_AGENT_H
#define WASMSCOPE_AGENT_H

#include <stddef.h>
#include <stdint.h>

#include "wasmscope/status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wasmscope_agent wasmscope_agent_t;

typedef enum wasmscope_agent_kind_t {
  // Names, in /tmp/perf-PID.map. perf reads it only for code in anonymous memory.
  WASMSCOPE_AGENT_PERF_MAP = 1,
  // Names, lines and a copy of the code, in jit-PID.dump. Record with `perf record -k mono`.
  WASMSCOPE_AGENT_JITDUMP = 2,
  // Names and lines, to the collector that VTune names in INTEL_JIT_PROFILER64.
  WASMSCOPE_AGENT_VTUNE = 4,
} wasmscope_agent_kind_t;

typedef struct wasmscope_agent_options_t {
  size_t size;
  uint64_t kinds;  // Bits of wasmscope_agent_kind_t. With none, calls only check their arguments.
  // Where to make the dump's own new folder, wasmscope-jit-XXXXXX. NULL is the current directory.
  const char *jitdump_parent;
} wasmscope_agent_options_t;

// Holds from `offset` until the next one, or the end of the code. This struct will never grow.
typedef struct wasmscope_line_t {
  uint32_t offset;   // From the start of the code.
  uint32_t line;     // From 1; 0 for code that has no line.
  const char *file;  // May be NULL if `line` is 0.
} wasmscope_line_t;

// A function, a trampoline or any other piece of machine code.
typedef struct wasmscope_code_t {
  size_t size;
  const char *name;     // Not empty.
  const void *address;  // Must be readable, for jitdump.
  size_t code_size;     // Under 2 GiB. In a module, 0 means up to the next address or the end.
  // Optional, by strictly rising offset. VTune takes one file for each piece, so it gets only the
  // lines that are in the same file as the first.
  const wasmscope_line_t *lines;
  size_t line_count;
} wasmscope_code_t;

typedef struct wasmscope_code_module_t {
  size_t size;
  const char *name;               // NULL or "" gives wasm_module_N, counting from 0 in the process.
  const wasmscope_code_t *codes;  // In any order.
  size_t code_count;
  const void *end;  // Of the image. Needed only if the highest piece has no size.
} wasmscope_code_module_t;

// Stands for what one call announced. It owns nothing, and 0 is valid.
typedef uint64_t wasmscope_announcement_t;

// Fails, saying why, unless every kind that is asked for can work. `*out_agent` is then NULL.
WASMSCOPE_API wasmscope_status_t wasmscope_agent_create(const wasmscope_agent_options_t *options,
                                                        wasmscope_agent_t **out_agent);

// Call this after the code's last mmap or mprotect, and before it first runs. perf shows each piece
// as MODULE::NAME. All is written when the call returns, so a crash loses nothing.
//
// After a wrong argument nothing is announced. After a failed write, as on a full disk, the file
// still holds only whole records, the other kinds have been served and the agent stays usable.
// `out_announcement` may be NULL; otherwise it is always set.
WASMSCOPE_API wasmscope_status_t
wasmscope_agent_announce_module(wasmscope_agent_t *agent, const wasmscope_code_module_t *module,
                                wasmscope_announcement_t *out_announcement);

// The same for one piece. With a NULL `module_name` it belongs to no module, and is shown as NAME.
WASMSCOPE_API wasmscope_status_t wasmscope_agent_announce_code(
    wasmscope_agent_t *agent, const char *module_name, const wasmscope_code_t *code,
    wasmscope_announcement_t *out_announcement);

// Call this once, before the code is freed. Only VTune has such an event. In a jitdump, later code
// at an address takes over by itself; a perf map cannot tell the two apart.
WASMSCOPE_API void wasmscope_agent_unload(wasmscope_agent_t *agent,
                                          wasmscope_announcement_t announcement);

// The absolute path of the file that this process writes for one kind, or NULL if it has none.
// It lives as long as the agent does in this process.
WASMSCOPE_API const char *wasmscope_agent_path(wasmscope_agent_t *agent,
                                               wasmscope_agent_kind_t kind);

// Ends the dump, tells VTune of the shutdown if no other agent uses it, and frees the agent, also
// on failure. The files stay, for the profiler to read. Accepts NULL.
WASMSCOPE_API wasmscope_status_t wasmscope_agent_destroy(wasmscope_agent_t *agent);

#ifdef __cplusplus
}
#endif

#endif
