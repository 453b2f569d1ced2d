// Loops, branches, a switch, recursion, an early exit, and code that never runs.
#include <stdio.h>
#include <stdlib.h>

static int never_called(int n) {
  int doubled = n * 2;
  return doubled + 1;
}

static int fibonacci(int n) {
  if (n < 2) return n;
  return fibonacci(n - 1) + fibonacci(n - 2);
}

static int classify(int n) {
  switch (n % 6) {
    case 0:
      return 10;
    case 1:
      n += 3;
      break;
    case 2:
      n *= 5;
      break;
    case 3:
      n -= 7;
      break;
    case 9:
      return never_called(n);
    default:
      n = -n;
  }
  return n;
}

static int collatz_steps(int n) {
  int steps = 0;
  while (n != 1) {
    if (n % 2 == 0) {
      n /= 2;
    } else {
      n = 3 * n + 1;
    }
    steps++;
  }
  return steps;
}

static void finish(int sum) {
  printf("%d\n", sum);
  if (sum != 0) exit(0);
  puts("the sum is zero");
}

int main(void) {
  int sum = fibonacci(12);
  for (int i = 1; i <= 40; i++) {
    if (i % 7 == 0) continue;
    sum += classify(i);
    if (i > 30 && sum != 5) sum += collatz_steps(i);
  }
  finish(sum);
  puts("finish returned");
  return 1;
}
