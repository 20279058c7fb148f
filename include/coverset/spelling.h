#pragma once

#include <span>
#include <string>
#include <string_view>

namespace coverset {

/// " Did you mean X?", to follow a full stop, where X is the known name that `word` most likely
/// misspells or cuts short. Two that are equally near are both given. It is empty if none is near,
/// or more than two are.
std::string suggestion(std::string_view word, std::span<const std::string> known);

}  // namespace coverset
