#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "coverset/alarms.h"
#include "coverset/explain.h"
#include "report/set_figures.h"
#include "report/slide_map.h"
#include "report/workload.h"

namespace coverset {

/// Counts over a run's rows, from which its report is drawn.
struct RunCounts {
  static constexpr std::size_t alpha_steps = 100;
  static constexpr std::size_t most_examples = 12;
  static constexpr std::size_t most_slides = 4;

  /// A row that is worth looking at.
  struct Example {
    double rank;  ///< The lowest are kept.
    std::size_t row;
    std::string id;
    std::int32_t label;  ///< Its class, or -1.
    std::vector<std::int32_t> set;
  };

  /// An answer beside the labelled rows that are most like it.
  struct Explained {
    std::size_t row;
    std::string id;
    std::string label;
    std::string decision;
    std::vector<std::string_view> flags;
    std::vector<Similar> similar;
  };
  static constexpr std::size_t most_explained = 50;

  RunCounts(Predictor predictor, SetRule rule, std::span<const TileMap> maps);
  void add(const Rows& batch, const Prediction& prediction, std::span<const std::int32_t> labels);

  Predictor predictor;
  SetRule rule;
  report::SizeBands bands;
  std::size_t rows = 0;
  std::size_t unreadable = 0;
  std::size_t from_new_sources = 0;
  std::size_t incomplete = 0;
  std::size_t reviewed = 0;
  std::size_t returning = 0;
  std::size_t small_bags = 0;
  std::size_t all_ruled_out = 0;  ///< The rows that no label fits, or that have no finding left.
  MixMonitor mix;
  SizeMonitor sizes;
  report::Workload workload;

  // By true label or, if that is not known, by predicted label.
  Matrix<double> by_band;
  std::vector<double> labels_held;
  Matrix<double> together;  ///< Empty for very many classes.

  /// P-values, by the last multiple of 1 / alpha_steps at which each is kept.
  std::array<std::size_t, alpha_steps> all_p_values{};
  std::array<std::size_t, alpha_steps> true_p_values{};
  std::array<report::Histogram, 2> uncertainty{};  ///< Where the prediction is right, and wrong.
  report::Histogram familiarity{};

  std::vector<Example> missed;
  std::vector<Example> unfamiliar;
  std::vector<Explained> explained;
  std::vector<report::SlideTiles> slides;
  bool more_slides = false;
  std::map<std::string, std::vector<std::int32_t>> mapped_sets;  ///< By the key of a mapped bag.

  // For findings, in place of the counts by label: the rows that keep each, and call it present.
  std::vector<std::size_t> kept_findings;
  std::vector<std::size_t> present_findings;

 private:
  void add_findings(const Prediction& prediction, std::size_t row, const LabelSet& set);
  void add_tile(const Tile& tile, std::int32_t best, std::size_t size);
};

}  // namespace coverset
