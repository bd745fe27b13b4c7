#include <functional>
#include <list>
#include <memory>
template <class... Args> class Signal {
  std::list<std::function<void(Args...)>> slots;
public:
  template <class F> void connect(F &&slot) { slots.emplace_back(std::forward<F>(slot)); }
  void operator()(Args... args) const {
    for (auto &slot : slots)
      slot(args...);
  }
};
int clicks() {
  auto count = std::make_shared<int>(0);
  Signal<int, bool> clicked;
  clicked.connect([count](int times, bool twice) { *count += twice ? 2 * times : times; });
  clicked(3, true);
  return *count;
}
