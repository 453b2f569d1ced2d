// Instances of templates, in a namespace, beside the standard library's.
#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace shapes {

template <typename T>
struct Box {
  T value;
  __attribute__((noinline)) T twice() const {
    return value + value;
  }
  __attribute__((noinline)) bool operator<(const Box &other) const {
    return value < other.value;
  }
};

template <typename T>
__attribute__((noinline)) std::vector<T> repeat(T value, int count) {
  return std::vector<T>(count, value);
}

__attribute__((noinline)) int area(int side) {
  return side * side;
}
__attribute__((noinline)) int area(int width, int height) {
  return width * height;
}

}  // namespace shapes

int main(int count, char **) {
  using namespace shapes;
  std::map<int, std::string> names;
  names[count] = "one";
  Box<int> a{count};
  Box<double> b{count * 0.5};
  Box<long long> c{count * 3LL};
  printf("%d %g %lld %d %d\n", a.twice(), b.twice(), c.twice(), a < Box<int>{2},
         b < Box<double>{2});
  printf("%zu %zu %d\n", repeat(1, count).size(), repeat(1.5, count).size(),
         area(count) + area(count, count + 1));
}
