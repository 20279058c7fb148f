#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <list>
#include <mutex>

namespace coverset::serve {

/// Lets only so many large jobs run at once. Turns go alternately to the oldest and to the smallest
/// that waits, so neither a flood of large jobs nor one of small jobs keeps the others out.
class Turns {
 public:
  explicit Turns(std::size_t count) : free_(count) {}

  /// Runs `work` in its turn. Until then it calls `check` now and then, which may throw. If too
  /// many wait, the largest gets a Refusal.
  void run(std::size_t size, const std::function<void()>& check, const std::function<void()>& work);

 private:
  struct Waiter {
    enum class Fate { waiting, called, refused };
    std::size_t size = 0;
    Fate fate = Fate::waiting;
    std::condition_variable changed = {};
  };

  void wait(Waiter& own, const std::function<void()>& check);
  void settle(std::list<Waiter*>::iterator waiter, Waiter::Fate fate);
  void leave(Waiter& own);

  std::mutex mutex_;
  std::size_t free_;
  std::list<Waiter*> waiters_;
  bool oldest_is_next_ = false;
};

}  // namespace coverset::serve
