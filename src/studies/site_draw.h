#pragma once

#include <memory>
#include <vector>

#include "fitting/support.h"
#include "studies/population.h"
#include "studies/profile.h"

namespace coverset {

/// A task's rows, checked and grouped once for all draws.
struct Sites {
  Sites(Dataset labelled, const CompareOptions& options);

  /// Then the protocol also measures `ridge`, which weighs them.
  bool has_blocks() const { return !dataset.schema.blocks.empty(); }

  Dataset dataset;
  Support support;
};

/// The parts of the paper's 60/10/20/10 split, in the support's order.
struct SiteSplit {
  SiteSplit(const Support& support, std::uint64_t seed);

  std::vector<std::size_t> training;
  std::vector<std::size_t> validation;
  std::vector<std::size_t> calibration;
  std::vector<std::size_t> test;
};

/// Everything that the CE-ViTs protocol measures on one draw, in an order that never changes.
struct SiteDraw {
  std::vector<Run> runs;
  std::vector<std::shared_ptr<const TestPart>> tests;  ///< For each run.
  std::vector<ProfileSample> profiles;
};

SiteDraw draw_sites(const Sites& sites, const CompareOptions& options, std::size_t task,
                    std::uint64_t seed);

/// How many runs that gives, and how many times it trains on each row of the training part.
std::size_t runs_a_site_draw(const Sites& sites);
inline constexpr double trainings_a_site_draw = 5;

}  // namespace coverset
