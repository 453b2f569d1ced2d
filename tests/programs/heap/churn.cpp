// churn ROUNDS: builds and drops an index of words. Each round makes about 113,000 allocations.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <vector>

struct Entry {
  std::string text;
  std::vector<unsigned> places;
};

static unsigned state = 1;

static std::string any_word() {
  state = state * 1664525 + 1013904223;
  return "a-word-of-some-length-" + std::to_string((state >> 8) % 8000);
}

__attribute__((noinline)) static size_t index_words() {
  std::map<std::string, std::unique_ptr<Entry>> index;
  for (unsigned place = 0; place < 50000; place++) {
    std::string word = any_word();
    std::unique_ptr<Entry> &entry = index[word];
    if (!entry) entry.reset(new Entry{word, {}});
    entry->places.push_back(place);
  }
  return index.size();
}

int main(int argc, char **argv) {
  size_t total = 0;
  for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds > 0; rounds--) total += index_words();
  printf("%zu\n", total);
}
