// Calls a library from several lines, and back and forth.
#include "vendor/library.h"

static volatile int three = 3;

__attribute__((always_inline)) static inline void thrice(void) {
  for (int left = three; left > 0; left--) spin();  // many
}

__attribute__((export_name("two_lines"))) void two_lines(void) {
  spin();  // few
  thrice();
}

static void odd(int depth);

static void even(int depth) {
  visit(odd, depth);
}

static void odd(int depth) {
  visit(even, depth);
}

__attribute__((export_name("alternates"))) void alternates(void) {
  visit(even, 40);
}
