#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "coverset/evaluation.h"

namespace coverset {

/// A population's mix of classes. If it is empty, the rows' own mix stands.
struct ClassMix {
  /// A class, or an outcome whose classes keep the mix that they have in the rows.
  struct Part {
    std::string name;
    std::vector<std::size_t> classes;
    double share;  ///< Above 0.
  };

  /// Throws for shares that name a class twice or do not sum to 1.
  ClassMix(const Prevalence& prevalence, const Summary& summary);

  bool empty() const { return parts.empty(); }
  /// NaN for the classes of a part that has no rows.
  std::vector<double> class_shares(std::span<const Coverage> by_class) const;
  /// Throws InputError for such a part. Returns what was assumed of the others.
  std::vector<std::string> check(std::span<const Coverage> by_class,
                                 const std::string& origin) const;

  std::vector<Part> parts;
  std::vector<std::optional<std::size_t>> part_of_class;
};

}  // namespace coverset
