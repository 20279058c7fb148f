#pragma once

#include <functional>
#include <string>
#include <vector>

#include "input.h"

namespace coverset::cli {

/// Each throws for what its command would refuse, before the slow step that follows it.
struct EarlyChecks {
  /// Before an encoder is opened. It returns the classes.
  std::function<std::vector<std::string>(const Schema&, const Rows&)> labels;
  /// Before values are read or images encoded. Only images' labels are known by then.
  std::function<void(const Schema&, std::size_t rows, const Rows& known)> shape;
};

/// The whole of the data argument as features, with the prompts' prototypes.
Dataset read_labelled(const Arguments& arguments, const EarlyChecks& checks,
                      const std::optional<Precedent>& precedent = {});

}  // namespace coverset::cli
