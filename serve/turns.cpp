#include "turns.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "refusal.h"

namespace coverset::serve {

void Turns::settle(std::list<Waiter*>::iterator waiter, Waiter::Fate fate) {
  (*waiter)->fate = fate;
  (*waiter)->changed.notify_one();
  waiters_.erase(waiter);
}

void Turns::wait(Waiter& own, const std::function<void()>& check) {
  using enum Waiter::Fate;
  std::unique_lock lock(mutex_);
  if (free_ > 0) {
    --free_;
    own.fate = called;
    return;
  }
  waiters_.push_back(&own);
  if (waiters_.size() > most_waiting) {
    const auto newest_largest = std::ranges::minmax_element(waiters_, {}, &Waiter::size).max;
    settle(newest_largest, refused);
  }
  const auto is_settled = [&] { return own.fate != waiting; };
  while (!own.changed.wait_for(lock, std::chrono::milliseconds(100), is_settled)) {
    lock.unlock();
    check();
    lock.lock();
  }
  if (own.fate == called) return;
  throw Refusal(429, fmt::format("the requests that wait for their turn pass the limit of {}, and "
                                 "none is larger than this one. Send it again later",
                                 most_waiting));
}

void Turns::leave(Waiter& own) {
  const std::scoped_lock lock(mutex_);
  if (own.fate != Waiter::Fate::called) {
    waiters_.remove(&own);
  } else if (waiters_.empty()) {
    ++free_;
  } else {
    settle(
        oldest_is_next_ ? waiters_.begin() : std::ranges::min_element(waiters_, {}, &Waiter::size),
        Waiter::Fate::called);
    oldest_is_next_ = !oldest_is_next_;
  }
}

void Turns::run(std::size_t size, const std::function<void()>& check,
                const std::function<void()>& work) {
  Waiter own{size};
  const auto at_the_end = [this](Waiter* waiter) { leave(*waiter); };
  const std::unique_ptr<Waiter, decltype(at_the_end)> leaving(&own, at_the_end);
  wait(own, check);
  work();
}

}  // namespace coverset::serve
