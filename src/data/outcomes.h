#pragma once

#include <span>
#include <string>
#include <vector>

#include "coverset/options.h"
#include "data/classes.h"

namespace coverset {

/// The names of an outcome that needs no specialist, the most telling first.
inline constexpr auto harmless_names =
    std::to_array<std::string_view>({"normal", "healthy", "benign", "negative", "other"});

/// Throws OptionError for what is wrong with them whatever the classes are.
void check_outcomes(std::span<const OutcomeOption> outcomes);

/// In the options' order with `other` last, or by grade. Throws InputError unless they suit the
/// classes, which must be in the order of any grades.
Outcomes find_outcomes(const std::string& origin, std::span<const std::string> classes,
                       const FitOptions& options);

/// The label that answers for each of these classes.
std::vector<std::int32_t> labels_for(std::span<const std::int32_t> classes,
                                     const Outcomes& outcomes);

/// A name that an outcome and a class share means the outcome, unless this stands before it.
inline constexpr std::string_view class_prefix = "class:";

/// Finds the classes that a user means by the name of a class or of an outcome.
class ClassFinder {
 public:
  struct Found {
    std::vector<std::size_t> classes;
    bool is_outcome = false;
  };

  /// The arguments must outlive it.
  ClassFinder(std::span<const std::string> classes, const Outcomes& outcomes);

  /// Throws InputError, which starts with `asker`, for an unknown name.
  Found find(const std::string& name, std::string_view asker) const;

 private:
  std::span<const std::string> classes_;
  const Outcomes& outcomes_;
  NameIndex class_index_;
  NameIndex outcome_index_;
};

}  // namespace coverset
