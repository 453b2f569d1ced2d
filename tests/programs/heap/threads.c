// Four threads fill a shelf each. When all are full, each empties its neighbour's.
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

enum { THREADS = 4, BLOCKS = 5000 };

static void *volatile shelves[THREADS][BLOCKS];
static void *volatile lost;
static pthread_barrier_t all_full;

__attribute__((noinline)) void fill(int shelf) {
  for (int i = 0; i < BLOCKS; i++) shelves[shelf][i] = malloc(100 + shelf);
}

__attribute__((noinline)) void leak(void) {
  lost = malloc(777);
}

static void *work(void *argument) {
  int shelf = (int)(intptr_t)argument;
  for (int round = 0; round < 3; round++) {
    fill(shelf);
    pthread_barrier_wait(&all_full);
    for (int i = 0; i < BLOCKS; i++) free(shelves[(shelf + 1) % THREADS][i]);
    pthread_barrier_wait(&all_full);
  }
  leak();
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  pthread_barrier_init(&all_full, NULL, THREADS);
  for (intptr_t i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, (void *)i);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}
