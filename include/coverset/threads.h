#pragma once

#include <cstddef>
#include <memory>

namespace coverset {

/// Caps the threads that coverset uses while this object lives. Without one it uses every core.
class ThreadLimit {
 public:
  explicit ThreadLimit(std::size_t threads);

  static std::size_t current();

 private:
  std::shared_ptr<void> control_;
};

}  // namespace coverset
