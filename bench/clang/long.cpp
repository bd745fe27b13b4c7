// Keeps Clang busy for about five seconds at -O2.
#include <algorithm>
#include <deque>
#include <future>
#include <map>
#include <random>
#include <regex>
#include <set>
#include <unordered_map>

template <class Text> int count_words(const Text &text, const Text &pattern)
{
    std::basic_regex<typename Text::value_type> word(pattern);
    std::unordered_map<Text, int> counts;
    std::regex_iterator<typename Text::const_iterator> match(text.begin(), text.end(), word), end;
    for (; match != end; ++match)
        counts[match->str()]++;
    std::deque<std::pair<Text, int>> sorted(counts.begin(), counts.end());
    std::stable_sort(sorted.begin(), sorted.end());
    std::shuffle(sorted.begin(), sorted.end(), std::mt19937());
    return std::async([&] { return sorted.front().second; }).get();
}

template int count_words(const std::string &, const std::string &);
