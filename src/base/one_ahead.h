#pragma once

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

#include <functional>
#include <future>

namespace coverset {

/// Makes one item on coverset's threads, while the caller is busy with the one before.
template <class Item>
class OneAhead {
 public:
  OneAhead() = default;
  OneAhead(const OneAhead&) = delete;
  OneAhead& operator=(const OneAhead&) = delete;
  ~OneAhead() noexcept { group_.wait(); }

  bool is_started() const { return item_.valid(); }

  void start(std::function<Item()> make) {
    task_ = std::packaged_task<Item()>(std::move(make));
    item_ = task_.get_future();
    // Isolated, or while it waits its thread might take up the caller's task that waits for it.
    group_.run([this] { tbb::this_task_arena::isolate([this] { task_(); }); });
  }

  /// Helps to finish it, and throws what making it threw.
  Item take() {
    group_.wait();
    return item_.get();
  }

 private:
  /// It outlives whatever task starts it.
  tbb::task_group_context context_{tbb::task_group_context::isolated};
  tbb::task_group group_{context_};
  std::packaged_task<Item()> task_;
  std::future<Item> item_;
};

}  // namespace coverset
