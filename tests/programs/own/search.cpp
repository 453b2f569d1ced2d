// Hides a quadratic search behind calls of the standard library.
#include <algorithm>
#include <string>
#include <vector>

struct Point {
  int x, y;
  bool operator<(const Point &other) const {
    return x < other.x;
  }
};

static size_t count_distinct(const std::vector<std::string> &words) {
  std::vector<std::string> seen;
  for (const std::string &word : words) {
    if (std::find(seen.begin(), seen.end(), word) == seen.end()) seen.push_back(word);
  }
  return seen.size();
}

extern "C" size_t search(int count) {
  std::vector<std::string> words;
  std::vector<Point> points;
  for (int n = 0; n < count; n++) {
    words.push_back("a common start " + std::to_string(100000 + n * 7919 % count));
    points.push_back({n * 7919 % count, n});
  }
  std::sort(words.begin(), words.end());
  std::sort(points.begin(), points.end());
  return count_distinct(words) + static_cast<size_t>(points[0].y);
}
