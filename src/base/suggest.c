#include "base/suggest.h"

enum { LONGEST_WORD = 40 };

static size_t least(size_t a, size_t b) {
  return a < b ? a : b;
}

// Insertions, deletions, changes and swaps of neighbours.
static size_t edit_distance(ws_bytes_t a, ws_bytes_t b) {
  size_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
  for (size_t i = 0; i <= a.size; i++) {
    for (size_t j = 0; j <= b.size; j++) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      size_t best = least(least(cost[i - 1][j], cost[i][j - 1]) + 1,
                          cost[i - 1][j - 1] + (a.data[i - 1] != b.data[j - 1]));
      bool swapped =
          i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1];
      cost[i][j] = swapped ? least(best, cost[i - 2][j - 2] + 1) : best;
    }
  }
  return cost[a.size][b.size];
}

void ws_suggestion_consider(ws_suggestion_t *suggestion, const char *candidate) {
  ws_bytes_t typed = suggestion->typed;
  ws_bytes_t word = ws_bytes_of(candidate);
  if (typed.size < 2 || typed.size > LONGEST_WORD || word.size > LONGEST_WORD) return;
  size_t distance = ws_bytes_start_with(word, typed) ? 1 : edit_distance(typed, word);
  if (distance > (typed.size + 2) / 3) return;
  if (suggestion->best && suggestion->distance <= distance) return;
  suggestion->best = candidate;
  suggestion->distance = distance;
}
