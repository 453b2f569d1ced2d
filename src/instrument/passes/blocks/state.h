// What placing (plan.c) and the way back (counts.c) share.
#ifndef WS_INSTRUMENT_PASSES_BLOCKS_STATE_H
#define WS_INSTRUMENT_PASSES_BLOCKS_STATE_H

#include "instrument/passes/blocks/plan.h"
#include "instrument/passes/blocks/solve.h"
#include "instrument/placement/choices.h"
#include "instrument/placement/probe_list.h"
#include "instrument/resumption.h"

// Of the function that was placed last.
typedef struct ws_block_placement_t {
  ws_graph_t graph;
  ws_tree_t tree;
} ws_block_placement_t;

struct ws_block_plan_t {
  const ws_module_t *module;
  uint32_t version;
  ws_writer_t choice_bytes;
  ws_choices_t choices;
  ws_module_flow_t flow;
  ws_probe_list_t list;
  bool keeps_exits;
  // The rest is for the way back.
  bool was_interrupted;
  ws_block_placement_t solved;
  ws_solution_t solution;
  bool knows_resumption;
  ws_resumption_t resumption;
};

WS_MUST_USE ws_status_t ws_block_plan_place(const ws_block_plan_t *plan, uint32_t defined,
                                            ws_block_placement_t *placement);

#endif
