#pragma once

#include <optional>
#include <span>
#include <vector>

#include "conformal/reference.h"
#include "coverset/matrix.h"

// Full conformal needs the new image to be exchangeable with the rows that it is ranked among, and
// a patient's several rows are not. So a predictor is made of components, each of which answers for
// some bins from some rows. docs/internals/methods.md has the proofs.
namespace coverset {

struct Training;

struct Component {
  enum class Rule {
    /// Full conformal, in which each ranked row is the only one of its group.
    full,
    /// Each row meets the image in the fit without its group, and counts twice.
    strict_jackknife,
    /// The same, with every row counting once. It is approximate.
    jackknife
  };

  Rule rule = Rule::full;
  /// Sorted. A bin in two components takes the larger p-value.
  std::vector<std::size_t> bins = {};
  std::vector<std::size_t> dropped = {};  ///< Sorted. The rows that its fit does without.
  /// If it answers for one finding. Its bins are then of two classes: presence and absence.
  std::optional<std::size_t> finding = {};
  /// Sorted. If its bin is halved: the rows of the groups that only train.
  std::vector<std::size_t> unranked = {};

  /// For `ridge`: whether its fit is better derived from the whole one than made anew.
  bool drops_few_of(std::size_t rows) const {
    return 2 * dropped.size() <= rows || !unranked.empty();
  }
};

/// What counts once. A solver that cannot leave a group out thins whatever the options ask.
Count counted_by(const FitOptions& options);

/// For each bin, whether it takes the strict jackknife+. The options must be resolved.
/// Summary::least_halved says what the last argument is.
std::vector<bool> strictly_jackknifed(const RankedRows& rows, std::size_t classes,
                                      const FitOptions& options, std::size_t least_halved);

/// That number for a new predictor, whose least miss rate is `alpha`.
std::size_t least_halved_for(double alpha);

/// How many of a bin's groups are ranked, if it is halved.
constexpr std::size_t ranked_half(std::size_t groups) { return (groups + 1) / 2; }

/// Of a full conformal predictor. With one row a group there is one component, which drops nothing,
/// or one for each finding, which drops the rows on which that is uncertain.
std::vector<Component> components_of(const RankedRows& rows, MatrixView<float> features,
                                     std::size_t classes, const FitOptions& options,
                                     std::size_t least_halved = 0);

/// About how much memory they take, beside the fit on all rows.
std::size_t bytes_for(std::span<const Component> components, const Training& training,
                      const FitOptions& options);

}  // namespace coverset
