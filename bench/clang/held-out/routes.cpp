#include <cstdio>
#include <deque>
#include <limits>
#include <numeric>
#include <queue>
#include <set>
#include <vector>
struct Road { int to; long length; };
using Map = std::vector<std::vector<Road>>;
std::vector<long> distances(const Map &map, int from) {
  std::vector<long> best(map.size(), std::numeric_limits<long>::max());
  std::priority_queue<std::pair<long, int>> open;
  open.emplace(best[from] = 0, from);
  while (!open.empty()) {
    auto [minus, town] = open.top();
    open.pop();
    for (const Road &road : map[town])
      if (road.length - minus < best[road.to])
        open.emplace(-(best[road.to] = road.length - minus), road.to);
  }
  return best;
}
std::set<int> reachable(const Map &map, int from) {
  std::set<int> seen{from};
  for (std::deque<int> open{from}; !open.empty(); open.pop_front())
    for (const Road &road : map[open.front()])
      if (seen.insert(road.to).second)
        open.push_back(road.to);
  return seen;
}
void print(const Map &map) {
  auto best = distances(map, 0);
  std::printf("%zu %ld\n", reachable(map, 0).size(), std::accumulate(best.begin(), best.end(), 0L));
}
