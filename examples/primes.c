// Counts the primes below a limit in two ways, one much slower than the other.
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define NOT_INLINED __attribute__((noinline))

static bool divides(unsigned divisor, unsigned number) {
  return number % divisor == 0;
}

static bool is_prime(unsigned number) {
  for (unsigned divisor = 2; divisor * divisor <= number; divisor++) {
    if (divides(divisor, number)) return false;
  }
  return true;
}

NOT_INLINED static unsigned count_by_division(unsigned limit) {
  unsigned count = 0;
  for (unsigned number = 2; number < limit; number++) count += is_prime(number);
  return count;
}

NOT_INLINED static unsigned count_by_sieve(unsigned limit) {
  bool *crossed_out = calloc(limit, sizeof *crossed_out);
  if (!crossed_out) abort();
  unsigned count = 0;
  for (unsigned number = 2; number < limit; number++) {
    if (crossed_out[number]) continue;
    count++;
    for (unsigned multiple = 2 * number; multiple < limit; multiple += number) {
      crossed_out[multiple] = true;
    }
  }
  free(crossed_out);
  return count;
}

int main(void) {
  printf("%u primes below 3 million, by division\n", count_by_division(3000000));
  printf("%u primes below 30 million, by sieve\n", count_by_sieve(30000000));
  return 0;
}
