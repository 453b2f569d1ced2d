// A server with a large table, a cache that stays small, and a leak in each request.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wasmscope/guest.h>

static void *volatile table;
static void *volatile cache[8];
static char *volatile session;
static unsigned served;

__attribute__((export_name("serve"), noinline)) void serve(int requests) {
  if (!table) table = calloc(1, 4 << 20);  // table
  for (; requests > 0; requests--) {
    free(cache[++served % 8]);
    cache[served % 8] = malloc(10000);            // cache
    session = strdup("a session of 24 bytes..");  // leaks
    if (!session || !cache[served % 8]) abort();
  }
}

__attribute__((export_name("forever"))) void forever(void) {
  serve(100);
  void *volatile draft = malloc(5000);
  wasmscope_guest_mark("warm");
  free(draft);
  serve(1000);
  wasmscope_guest_mark("later");
  puts("ready");
  fflush(stdout);
  for (;;) serve(1);
}

__attribute__((export_name("idle"))) void idle(void) {
  void *volatile block = malloc(64);
  free(block);
}

__attribute__((noinline)) static void close_session(void) {
  free(session);  // twice
  served = 0;
}

__attribute__((export_name("blunder"))) void blunder(void) {
  serve(1);
  free(session);
  close_session();  // closes
  served++;
}
