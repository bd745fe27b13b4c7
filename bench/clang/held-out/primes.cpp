#include <array>
#include <optional>
#include <tuple>
template <unsigned N> constexpr std::array<bool, N> sieve() {
  std::array<bool, N> composite{};
  for (unsigned i = 2; i * i < N; i++)
    for (unsigned j = i * i; j < N; j += i)
      composite[j] = true;
  return composite;
}
constexpr auto composite = sieve<200>();
static_assert(!composite[97] && composite[91], "the sieve is wrong");
template <class... T> auto sum(T... values) { return (values + ...); }
std::optional<std::tuple<unsigned, long>> next_prime(unsigned from) {
  for (; from < composite.size(); from++)
    if (!composite[from])
      return std::tuple{from, sum(from, 1L, 'a')};
  return std::nullopt;
}
