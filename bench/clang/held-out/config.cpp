#include <stdexcept>
#include <string>
#include <unordered_map>
struct Missing : std::runtime_error {
  using runtime_error::runtime_error;
};
static std::unordered_map<std::string, std::string> settings{{"port", "80"}};
static const std::string &find(const std::string &key) {
  auto found = settings.find(key);
  if (found == settings.end())
    throw Missing("no " + key);
  return found->second;
}
int number(const char *key) {
  try {
    return std::stoi(find(key));
  } catch (const Missing &) {
    return 0;
  }
}
