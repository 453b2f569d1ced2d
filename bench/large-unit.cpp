// One unit of a large C++ program: much inlining, and far more DWARF than code. large-module.mjs
// links hundreds of copies, each with another number in its names. One part in four runs.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

extern unsigned checksum;

namespace {
namespace unit0000 {

template <int Kind>
struct Entry {
  std::string name;
  unsigned weight;
  bool operator<(const Entry &other) const {
    return weight != other.weight ? weight < other.weight : name < other.name;
  }
};

template <int Kind>
unsigned work(unsigned seed) {
  using Item = Entry<Kind>;
  std::vector<Item> items;
  for (int i = 0; i < 40; i++) {
    seed = seed * 1103515245 + 12345;
    items.push_back({std::to_string(seed >> 20), seed >> 27});
  }
  std::unordered_map<std::string, std::shared_ptr<Item>> by_name;
  std::map<unsigned, std::vector<Item>> by_weight;
  for (const Item &item : items) {
    by_name[item.name] = std::make_shared<Item>(item);
    by_weight[item.weight].push_back(item);
  }
  std::set<Item> distinct(items.begin(), items.end());
  std::sort(items.begin(), items.end());
  std::function<bool(const Item &)> is_light = [&](const Item &item) {
    return by_name[item.name]->weight < Kind + 8;
  };
  items.erase(std::remove_if(items.begin(), items.end(), is_light), items.end());
  return items.size() + distinct.size() + by_weight.size();
}

unsigned (*const volatile parts[])(unsigned) = {work<0>, work<1>, work<2>, work<3>};

__attribute__((constructor)) void start() {
  checksum += parts[checksum % 4](checksum);
}

}  // namespace unit0000
}  // namespace
