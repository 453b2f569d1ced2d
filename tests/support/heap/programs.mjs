// Seeded random programs that keep their own books, with tests/programs/heap/books.*. Each step is
// one line, and prints: line, allocated, allocations, live, peak, grown.

const FUNCTION_COUNT = 12;
const ROUNDS = 1500;

// Each family of slots has its own way to allocate and free.
const ofC = [
  'free(s->block); lose(s);',
  'free(s->block); lose(s); gain(s, malloc(n), n, __LINE__);',
  'free(s->block); lose(s); gain(s, malloc(n % 3), n % 3, __LINE__);',
  'free(s->block); lose(s); gain(s, calloc(n / 4 + 1, 12), (n / 4 + 1) * 12, __LINE__);',
  'p = realloc(s->block, n); lose(s); gain(s, p, n, __LINE__);',
  'p = realloc(s->block, s->size + 9); n = s->size + 9; lose(s); gain(s, p, n, __LINE__);',
  'free(s->block); lose(s); if (posix_memalign(&p, 128, n)) abort(); gain(s, p, n, __LINE__);',
  'free(s->block); lose(s); n = (n + 63) & ~63u; gain(s, aligned_alloc(64, n), n, __LINE__);',
  'free(s->block); lose(s); gain(s, malloc(too_much), 0, __LINE__);',
  'slot_t lost; gain(&lost, malloc(n % 64 + 1), n % 64 + 1, __LINE__);',
].map((step) => `slot_t *s = &slots[0][i]; ${step}`);

const ofCpp = [
  ...ofC.slice(0, 5),
  'slot_t *s = &slots[1][i]; delete[] (char *)s->block; lose(s); gain(s, new char[n], n, __LINE__);',
  'slot_t *s = &slots[1][i]; delete[] (char *)s->block; lose(s);',
  'slot_t *s = &slots[2][i]; delete (Node *)s->block; lose(s); gain(s, new Node(), sizeof(Node), __LINE__);',
  'slot_t *s = &slots[3][i]; delete (Wide *)s->block; lose(s); gain(s, new Wide, sizeof(Wide), __LINE__);',
  // A vector holds both blocks while it moves.
  'slot_t *s = &slots[4][i], old = *s; if (n > vectors[i].capacity()) { vectors[i].reserve(n); gain(s, vectors[i].data(), 4 * n, __LINE__); lose(&old); }',
  'std::vector<int>().swap(vectors[i]); lose(&slots[4][i]);',
  'slot_t s; { std::string text(n + 40, 120); gain(&s, text.data(), text.capacity() + 1, __LINE__); } lose(&s);',
  'slot_t s; gain(&s, std::make_unique<Node>().release(), sizeof(Node), __LINE__);',
];

const ofRust = [
  ...[
    '*v = Vec::new(); b.lose(e);',
    '*v = Vec::new(); b.lose(e); *v = Vec::with_capacity(n); b.gain(e, v, n, line!());',
    '*v = Vec::new(); b.lose(e); *v = vec![0; n]; b.gain(e, v, n, line!());',
    'let n = n + v.capacity() % 1000; if n > v.capacity() { v.reserve_exact(n - v.len()); b.lose(e); b.gain(e, v, n, line!()); }',
    'if v.capacity() > n { v.clear(); v.shrink_to(n); b.lose(e); b.gain(e, v, n, line!()); }',
  ].map((step) => `let (v, e) = &mut w.vectors[i]; ${step}`),
  'let (x, e) = &mut w.boxes[i]; *x = None; b.lose(e); *x = Some(Box::new([n; 13])); b.gain(e, x, 52, line!());',
  'let (x, e) = &mut w.wides[i]; *x = None; b.lose(e); *x = Some(Box::new(Wide(n))); b.gain(e, x, 128, line!());',
  'let mut e = Entry::default(); { let text = "x".repeat(n); b.gain(&mut e, &text, text.capacity(), line!()); } b.lose(&mut e);',
  'b.gain(&mut Entry::default(), Box::leak(Box::new([n; 5])), 20, line!());',
];

const cFrame = (steps, head) => ({
  steps,
  head: (seed, names) => [
    `#define SEED ${seed}`,
    '#include "books.h"',
    ...head,
    'static slot_t slots[5][SLOT_COUNT];',
    ...names.map((name) => `__attribute__((noinline)) void ${name}(int depth);`),
    `static void (*volatile table[])(int) = {${names.join(', ')}};`,
  ],
  open: (name) => `void ${name}(int depth) {`,
  step: (text) =>
    `  if (below(3)) { size_t i = below(SLOT_COUNT), n = any_size(); void *p; ${text} }`,
  call: (name) => `  if (depth && below(2)) ${name}(depth - 1);`,
  callAny: `  if (depth && below(2)) table[below(${FUNCTION_COUNT})](depth - 1);`,
  // Without a step after it, a last call would become a jump.
  close: '  below(2); }',
  main: `int main(void) { open_books(); for (int i = 0; i < ${ROUNDS}; i++) table[below(${FUNCTION_COUNT})](5); print_books(); }`,
});

const languages = {
  c: cFrame(ofC, []),
  cpp: cFrame(ofCpp, [
    ...['memory', 'string', 'vector'].map((name) => `#include <${name}>`),
    'struct Node { int fields[11]; };',
    'struct alignas(128) Wide { char bytes[256]; };',
    'static union Kept { std::vector<int> all[SLOT_COUNT]; Kept() : all() {} ~Kept() {} } kept;',
    '#define vectors kept.all',
  ]),
  rs: {
    steps: ofRust,
    head: (seed, names) => [
      '#![allow(unused)]',
      'mod books; use books::*;',
      '#[repr(align(128))] struct Wide(usize);',
      'type Slots<T> = [(T, Entry); SLOT_COUNT];',
      'struct World { vectors: Slots<Vec<u8>>, boxes: Slots<Option<Box<[usize; 13]>>>, wides: Slots<Option<Box<Wide>>> }',
      'fn empty<T: Default>() -> Slots<T> { std::array::from_fn(|_| Default::default()) }',
      `const SEED: u32 = ${seed};`,
      `static TABLE: [fn(&mut Books, &mut World, u32); ${FUNCTION_COUNT}] = [${names.join(', ')}];`,
    ],
    open: (name) => `#[inline(never)] fn ${name}(b: &mut Books, w: &mut World, depth: u32) {`,
    step: (text) =>
      `  if b.below(3) > 0 { let (i, n) = (b.below(SLOT_COUNT), b.any_size()); ${text} }`,
    call: (name) => `  if depth > 0 && b.below(2) > 0 { ${name}(b, w, depth - 1); }`,
    callAny: `  if depth > 0 && b.below(2) > 0 { TABLE[b.below(${FUNCTION_COUNT})](b, w, depth - 1); }`,
    close: '  b.below(2); }',
    main: `fn main() { let w = &mut std::mem::ManuallyDrop::new(World { vectors: empty(), boxes: empty(), wides: empty() }); let b = &mut Books::open(SEED); for _ in 0..${ROUNDS} { TABLE[b.below(${FUNCTION_COUNT})](b, w, 5); } b.print(); }`,
  },
};

/**
 * The text of a program, and the function that each of its lines is in.
 * @param {'c' | 'cpp' | 'rs'} extension
 * @param {number} seed
 */
export function randomProgram(extension, seed) {
  const language = languages[extension];
  let state = seed;
  const below = (limit) => ((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) >>> 8) % limit;
  const names = Array.from({ length: FUNCTION_COUNT }, (_, i) => `part${i}`);
  const lines = language.head(seed, names);
  const owners = [];
  let stepCount = 0;
  for (const name of names) {
    lines.push(language.open(name));
    for (let left = 4 + below(4); left > 0; left--) {
      // The first steps take each kind in turn, so that none is missing.
      const kind = stepCount < language.steps.length ? stepCount++ : below(language.steps.length);
      owners[lines.push(language.step(language.steps[kind]))] = name;
      if (below(4)) continue;
      lines.push(below(3) ? language.call(names[below(FUNCTION_COUNT)]) : language.callAny);
    }
    lines.push(language.close);
  }
  return { text: `${[...lines, language.main].join('\n')}\n`, owners };
}
