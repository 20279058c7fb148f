#include "data/folds.h"

#include <algorithm>

namespace coverset {

Folds::Folds(std::span<const std::int32_t> groups, std::size_t count)
    : inside(count), outside(count) {
  std::size_t turn = 0;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (i > 0 && groups[i] != groups[i - 1]) ++turn;
    for (std::size_t f = 0; f < count; ++f) (f == turn % count ? inside : outside)[f].push_back(i);
  }
  inside.resize(std::min(count, turn + 1));
  outside.resize(inside.size());
}

}  // namespace coverset
