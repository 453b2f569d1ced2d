// Prints the page that compares two made-up profiles.
#include "view/html/html.h"

int main(void) {
  static const ws_html_function_t functions[] = {
      {.name = "main"},
      {.name = "grew"},
      {.name = "gone"},
      {.name = "</script>", .mark = "[host]", .is_within_noise = true},
  };
  static const ws_html_node_t nodes[] = {
      {WS_NONE, 0, 100, 100}, {0, 1, 200, 700}, {0, 2, 300, 0}, {1, 3, 50, 52}, {2, 3, 10, 0},
  };
  static const ws_html_line_t lines[] = {{"src/a.c", 7, 2, 300, 0, false},
                                         {"src/a.c", 3, 1, 200, 700, false}};
  static const char *const notes[] = {"A <b>note</b>."};
  const ws_html_diff_t diff = {
      .old_name = "old.prof",
      .new_name = "new.prof",
      .unit = "samples",
      .has_stacks = true,
      .notes = notes,
      .note_count = WS_COUNT_OF(notes),
      .functions = functions,
      .function_count = WS_COUNT_OF(functions),
      .nodes = nodes,
      .node_count = WS_COUNT_OF(nodes),
      .lines = lines,
      .line_count = WS_COUNT_OF(lines),
  };
  return ws_write_html_diff(&diff, stdout) != WS_OK;
}
