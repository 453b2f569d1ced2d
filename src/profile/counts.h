// Exact counts of what one function did.
#ifndef WS_PROFILE_COUNTS_H
#define WS_PROFILE_COUNTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Neighbouring instructions that each ran `count` times. Offsets are the original module's.
typedef struct ws_block_count_t {
  uint32_t offset;
  uint32_t end;
  uint64_t count;
} ws_block_count_t;

// One way out of an instruction that chooses. For `if`, `br_if` and `br_on_*`, arm 0 is "taken"
// (for `if`, the then-branch) and arm 1 "not taken". A `br_table` has an arm for each distinct
// label, and there `arm` is the label.
typedef struct ws_branch_count_t {
  uint32_t offset;
  uint32_t arm;
  uint64_t count;
} ws_branch_count_t;

// Borrowed. The blocks cover a body's instructions, dead ones too, in order and without gaps. The
// branches are ordered by offset and arm. Both follow from the body alone, never from where the
// counters were, so counts of one function always add up item by item.
typedef struct ws_counts_t {
  uint32_t first_call;  // Its rank among the first calls, from 1; 0 if it never ran.
  uint64_t calls;
  ws_block_count_t *blocks;
  size_t block_count;
  ws_branch_count_t *branches;
  size_t branch_count;
} ws_counts_t;

// What a profile knows of how often its code ran. Zeroed, it knows nothing.
typedef struct ws_executions_t {
  const char *method;  // If set, the profile has every function, and says whether each ran.
  bool has_calls;
  bool has_blocks;
  bool lacks_counts;            // Each of their counts is 1 if it ran at all, and otherwise 0.
  uint32_t instruction_metric;  // With blocks: the one whose value is how often instructions ran.
  bool is_inexact;              // A trap or an interruption left blocks unfinished.
  bool lacks_order;             // Each function that ran has the rank 1.
} ws_executions_t;

#endif
