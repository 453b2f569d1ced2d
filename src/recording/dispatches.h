// IREE's dispatches in one module, as a recording stores them. Opening makes metrics of them.
#ifndef WS_RECORDING_DISPATCHES_H
#define WS_RECORDING_DISPATCHES_H

#include "base/index.h"
#include "base/vector.h"

// Recordings store these in this order.
typedef enum ws_work_kind_t {
  WS_WORKGROUPS,
  WS_DISPATCHES,
  WS_LOADS,
  WS_LOADED_BYTES,
  WS_STORES,
  WS_STORED_BYTES,
  WS_WORK_KIND_COUNT,
} ws_work_kind_t;

typedef struct ws_work_t {
  uint64_t of[WS_WORK_KIND_COUNT];
} ws_work_t;

enum { WS_AXIS_COUNT = 3 };

// The workgroups of a dispatch along x, y and z.
typedef struct ws_grid_t {
  uint32_t along[WS_AXIS_COUNT];
} ws_grid_t;

// A place in a module that dispatches a function.
typedef struct ws_site_t {
  uint32_t function;  // Its index in the module.
  ws_grid_t grid;     // Zero unless all its dispatches had the same.
  ws_work_t work;
} ws_site_t;

typedef struct ws_processor_t {
  uint32_t id;
  uint64_t workgroups;
} ws_processor_t;

// Of one module. Zeroed, it is empty.
typedef struct ws_dispatches_t {
  bool is_recorded;  // False for a module that a recording only mentions.
  WS_VECTOR(ws_site_t) sites;
  WS_VECTOR(ws_processor_t) processors;
  ws_key_set_t processor_ids;
  ws_work_t without_site;  // Accesses whose workgroup was not seen.
  uint64_t read_bytes;     // These two are of the rings' records.
  uint64_t lost_bytes;
} ws_dispatches_t;

void ws_dispatches_release(ws_dispatches_t *dispatches);

// Call it before the workgroups that had this grid are added to the site.
void ws_site_note_grid(ws_site_t *site, ws_grid_t grid);

WS_MUST_USE ws_status_t ws_dispatches_add_processor(ws_dispatches_t *dispatches,
                                                    ws_processor_t processor);

// Adds site by site.
WS_MUST_USE ws_status_t ws_dispatches_add(ws_dispatches_t *sum, const ws_dispatches_t *dispatches);

#endif
