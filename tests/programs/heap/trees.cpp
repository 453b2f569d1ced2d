// Builds and drops binary trees, so it does almost nothing but new and delete.
#include <cstdio>
#include <memory>

struct Tree {
  std::unique_ptr<Tree> left, right;
};

static std::unique_ptr<Tree> build(int depth) {
  if (depth == 0) return std::make_unique<Tree>();
  return std::unique_ptr<Tree>(new Tree{build(depth - 1), build(depth - 1)});
}

static size_t size(const Tree *tree) {
  return tree ? 1 + size(tree->left.get()) + size(tree->right.get()) : 0;
}

int main() {
  size_t total = 0;
  for (int round = 0; round < 5000; round++) total += size(build(9).get());
  printf("%zu\n", total);
}
