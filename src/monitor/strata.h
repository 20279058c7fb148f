#pragma once

#include <string_view>

#include "conformal/fitted.h"

// What the alarms expect of new rows' familiarities. docs/internals/methods.md has the tests.
namespace coverset {

/// The mean `unfamiliar_weight` of rows like the support set's.
inline constexpr double usual_weight = least_familiar_level / 2;

/// Rows that are predicted wrongly tend to be unfamiliar, and a new mix of classes sends more of
/// them to some label. So the test of one label allows for this much more weight, for each of all
/// rows.
inline constexpr double stray_weight = 0.02;

/// The support rows that one kind of new row is compared with.
struct Stratum {
  double familiarity = 0.5;
  double groups = 0;  ///< Effective.
  double weight = 0;
};

/// A guarantee that allows any mix of classes or sources must not raise the alarm for a new mix. So
/// a row is compared with the support rows of its predicted class, or of its source.
class Strata {
 public:
  explicit Strata(const Predictor& predictor)
      : fitted_(fitted_of(predictor)), bins_(strata_of(predictor.summary())) {}

  std::size_t count() const { return bins_.count() + 1; }

  Stratum operator[](std::size_t s) const {
    if (fitted_.saved.strata.empty()) return {};
    const double* const numbers = &fitted_.saved.strata[numbers_of_a_stratum * s];
    return {numbers[0], numbers[1], numbers[2]};
  }
  Stratum whole() const { return (*this)[bins_.count()]; }

  /// A row that has no stratum of its own gets the last, which is the whole support set.
  std::size_t of(std::int32_t best, std::string_view source_name) const {
    const std::optional<std::int32_t> source = is_by_source(fitted_.saved.summary.options.guarantee)
                                                   ? fitted_.sources.find(source_name)
                                                   : 0;
    const std::size_t own = source ? bins_.of(best, *source) : bins_.count();
    return (*this)[own].groups > 0 ? own : bins_.count();
  }

  /// Rows that name no group may share patients as much as the support set's do.
  double rows_of_a_group() const {
    return static_cast<double>(fitted_.saved.summary.ranked_rows) / std::max(whole().groups, 1.0);
  }

 private:
  const Fitted& fitted_;
  Bins bins_;
};

inline bool is_least_familiar(double familiarity) {
  return familiarity <= least_familiar_level + 1e-9;
}

}  // namespace coverset
