#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "coverset/comparison.h"
#include "report/page.h"

// The figures that runs and comparisons share.
namespace coverset::report {

/// Ranges of set size, few enough to tell apart by shade.
class SizeBands {
 public:
  explicit SizeBands(std::size_t classes);

  std::size_t of(std::size_t size) const { return size < 4 ? size : size <= middle_ ? 4 : 5; }
  const std::vector<Key>& keys() const { return keys_; }

 private:
  std::size_t middle_;
  std::vector<Key> keys_;
};

/// What the sets of each class's images hold. A class with no images has NaN shares.
struct SetShares {
  std::span<const std::string> classes;
  bool by_truth = true;  ///< Otherwise the class is the predicted one.
  Matrix<double> bands;  ///< Classes x SizeBands.
  std::vector<double> mean_sizes;
  Matrix<double> labels;  ///< Classes x classes. It may be empty.
};

Markup set_figures(const SetShares& shares);

/// Shares in equal ranges from 0 to 1.
using Histogram = std::array<double, Profile::bins>;
struct NamedHistogram {
  std::string name;
  Histogram shares;
};
Markup histogram_plot(const std::string& title, std::span<const NamedHistogram> histograms,
                      bool with_even_line = false);

}  // namespace coverset::report
