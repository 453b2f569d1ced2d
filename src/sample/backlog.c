#include "sample/backlog.h"

enum { SAMPLE_LIMIT = 1 << 15 };

typedef struct node_t {
  uint32_t parent;
  uint32_t frame;
} node_t;

static int compare_times(const void *left, const void *right) {
  const ws_held_sample_t *a = left;
  const ws_held_sample_t *b = right;
  return WS_COMPARE(a->time, b->time);
}

static int compare_stacks(const void *left, const void *right) {
  const ws_held_sample_t *a = left;
  const ws_held_sample_t *b = right;
  if (a->thread != b->thread) return WS_COMPARE(a->thread, b->thread);
  return a->node != b->node ? WS_COMPARE(a->node, b->node) : compare_times(a, b);
}

static void merge(ws_backlog_t *backlog) {
  WS_SORT(&backlog->samples, compare_stacks);
  ws_held_sample_t *all = backlog->samples.items;
  size_t count = 1;
  for (size_t i = 1; i < backlog->samples.count; i++) {
    ws_held_sample_t *last = &all[count - 1];
    if (last->thread == all[i].thread && last->node == all[i].node && last->running < INT32_MAX) {
      last->running += all[i].running;
      last->waiting += all[i].waiting;
    } else {
      all[count++] = all[i];
    }
  }
  backlog->merged_count = backlog->samples.count = count;
  WS_SORT(&backlog->samples, compare_times);
}

ws_status_t ws_backlog_add(ws_backlog_t *backlog, uint32_t thread, const ws_sample_t *sample) {
  uint32_t id = WS_NONE;
  for (size_t i = 0; i < sample->depth; i++) {
    node_t node = {id, sample->frames[i]};
    WS_TRY(ws_key_set_add(&backlog->nodes, &node, sizeof node, &id));
  }
  if (backlog->samples.count >= 2 * backlog->merged_count + SAMPLE_LIMIT) merge(backlog);
  return WS_PUSH(&backlog->samples,
                 (ws_held_sample_t){sample->time, thread, id, sample->running, sample->waiting});
}

ws_status_t ws_backlog_get(ws_backlog_t *backlog, size_t index, ws_sample_t *out_sample) {
  const ws_held_sample_t *held = &backlog->samples.items[index];
  const node_t *nodes = backlog->nodes.keys;
  size_t depth = 0;
  for (uint32_t id = held->node; id != WS_NONE; id = nodes[id].parent) depth++;
  WS_TRY(WS_RESIZE(&backlog->frames, depth));
  *out_sample = (ws_sample_t){.time = held->time,
                              .running = held->running,
                              .waiting = held->waiting,
                              .frames = backlog->frames.items,
                              .depth = depth};
  for (uint32_t id = held->node; id != WS_NONE; id = nodes[id].parent) {
    backlog->frames.items[--depth] = nodes[id].frame;
  }
  return WS_OK;
}

void ws_backlog_release(ws_backlog_t *backlog) {
  ws_key_set_release(&backlog->nodes);
  WS_RELEASE(&backlog->samples);
  WS_RELEASE(&backlog->frames);
}
