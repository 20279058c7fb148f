#include "coverset/threads.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>

#include "data/fail.h"

namespace coverset {

ThreadLimit::ThreadLimit(std::size_t threads) {
  if (threads == 0) fail<OptionError>("threads is 0; it must be at least 1");
  control_ = std::make_shared<tbb::global_control>(tbb::global_control::max_allowed_parallelism,
                                                   std::min(threads, current()));
}

std::size_t ThreadLimit::current() {
  return std::min(tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism),
                  static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()));
}

}  // namespace coverset
