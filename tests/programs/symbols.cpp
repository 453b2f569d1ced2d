// Templates, lambdas, members and the standard library's deep inlining.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace shapes {
template <typename Key>
struct Tally {
  std::map<Key, int> counts;
  __attribute__((noinline)) void add(const Key &key) {
    counts[key]++;
  }
};
}  // namespace shapes

// NOLINTNEXTLINE(bugprone-exception-escape): it is compiled without exceptions.
int main(int count, char **arguments) {
  struct Local {
    __attribute__((noinline)) static int weight(const std::string &word) {
      return static_cast<int>(word.size()) * 3;
    }
  };
  std::vector<std::string> words(arguments, arguments + count);
  shapes::Tally<std::string> tally;
  for (const auto &word : words) tally.add(word);
  return static_cast<int>(std::count_if(words.begin(), words.end(), [&](const std::string &word) {
    return Local::weight(word) > count;
  }));
}
