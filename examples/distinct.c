// Counts the distinct lines of its input, far too slowly. docs/tutorial.md finds out why.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKET_COUNT = 1 << 16, LINE_LIMIT = 256 };

typedef struct entry_t {
  struct entry_t *next;
  char text[];
} entry_t;

static entry_t *buckets[BUCKET_COUNT];

static unsigned bucket_of(const char *text) {
  unsigned hash = 0;
  for (; *text; text++) hash = hash + (unsigned char)*text;
  return hash % BUCKET_COUNT;
}

// Not inlined, so that it has a row of its own in the tables.
__attribute__((noinline)) static int contains(const entry_t *entry, const char *text) {
  while (entry) {
    if (strcmp(entry->text, text) == 0) return 1;
    entry = entry->next;
  }
  return 0;
}

static void add(entry_t **bucket, const char *text) {
  size_t size = strlen(text) + 1;
  entry_t *entry = malloc(sizeof *entry + size);
  if (!entry) abort();
  memcpy(entry->text, text, size);
  entry->next = *bucket;
  *bucket = entry;
}

int main(void) {
  unsigned count = 0;
  for (char line[LINE_LIMIT]; fgets(line, sizeof line, stdin);) {
    entry_t **bucket = &buckets[bucket_of(line)];
    if (contains(*bucket, line)) continue;
    add(bucket, line);
    count++;
  }
  printf("%u distinct lines\n", count);
  return 0;
}
