// Shows a program's machine code to perf, samply and VTune, through the agent library.
#ifndef WS_HOST_WASMTIME_EMBEDDED_AGENTS_ANNOUNCE_H
#define WS_HOST_WASMTIME_EMBEDDED_AGENTS_ANNOUNCE_H

#include "host/wasmtime/embedded/agents/lines.h"

struct ws_guest_module_t;

// In the order of the bits of wasmscope_agent_kind_t.
typedef enum ws_agent_t {
  WS_AGENT_PERF_MAP,
  WS_AGENT_JITDUMP,
  WS_AGENT_VTUNE,
  WS_AGENT_COUNT,
} ws_agent_t;

// As --agent spells them. NULL ends the list.
extern const char *const ws_agent_names[WS_AGENT_COUNT + 1];

// Set the first four fields and leave the rest zero.
typedef struct ws_announcer_t {
  unsigned kinds;  // Bits of wasmscope_agent_kind_t.
  bool without_lines;
  ws_remaps_t remaps;
  ws_notices_t notices;
  // One for each kind, so that each fails alone and gets the lines that suit it. NULL if it is off.
  wasmscope_agent_t *agents[WS_AGENT_COUNT];
  size_t code_count;
  ws_listing_files_t listings;
} ws_announcer_t;

// Here and below, an agent that cannot work is turned off with a notice, and it is an error only
// when no other is left. Close the announcer also after a failure.
WS_MUST_USE ws_status_t ws_announcer_open(ws_announcer_t *announcer);

// Announces all code of the program's module at `index`. It uses the module's symbols.
WS_MUST_USE ws_status_t ws_announcer_add_module(ws_announcer_t *announcer,
                                                const ws_program_t *program, size_t index,
                                                const struct ws_guest_module_t *compiled);

// The same for all code of the program's component, whose image is `elf`.
WS_MUST_USE ws_status_t ws_announcer_add_component(ws_announcer_t *announcer,
                                                   const ws_program_t *program, ws_bytes_t elf);

// The file that an agent writes, or NULL.
const char *ws_announcer_path(const ws_announcer_t *announcer, ws_agent_t agent);

// Removes the files if nothing was announced. Accepts an announcer that was never opened.
WS_MUST_USE ws_status_t ws_announcer_close(ws_announcer_t *announcer);

#endif
