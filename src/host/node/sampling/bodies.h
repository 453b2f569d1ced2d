// The compiled wasm functions that samples have led to, and their frames.
#ifndef WS_HOST_NODE_SAMPLING_BODIES_H
#define WS_HOST_NODE_SAMPLING_BODIES_H

#include "host/node/sampling/code_log.h"
#include "host/node/sampling/modules.h"

typedef struct ws_node_body_t ws_node_body_t;

// Set up `modules`, and leave the rest zero. It must outlive the recorder.
typedef struct ws_node_bodies_t {
  ws_node_modules_t modules;
  ws_key_set_t hashes;
  WS_VECTOR(ws_node_body_t *) all;  // By the ids of `hashes`.
  ws_key_set_t frame_keys;
  WS_VECTOR(uint32_t) frames;  // By the ids of `frame_keys`.
  ws_key_set_t inlined_keys;
  WS_VECTOR(uint32_t) inlined_functions;  // By the ids of `inlined_keys`.
  uint64_t samples;                       // In wasm.
  uint64_t liftoff_samples;
  uint64_t hiding_samples;  // In bodies that have an inlined function with no position.
  size_t unplaced_count;    // Of bodies whose positions could not be used.
} ws_node_bodies_t;

// Equal code, as every worker that shares it tells of, is one body.
WS_MUST_USE ws_status_t ws_node_bodies_find(ws_node_bodies_t *bodies, ws_isa_t isa,
                                            const ws_code_t *code, ws_node_body_t **out_body);

// The copy of its machine code, which lives as long as the bodies.
const uint8_t *ws_node_body_code(const ws_node_body_t *body);

// Pushes the compiled function, and then those that V8 inlined there.
WS_MUST_USE ws_status_t ws_node_bodies_push(ws_node_bodies_t *bodies, ws_node_body_t *body,
                                            const ws_trace_step_t *step, const ws_tick_t *tick,
                                            ws_stack_t *stack);

void ws_node_bodies_release(ws_node_bodies_t *bodies);

#endif
