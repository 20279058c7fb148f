#pragma once

#include <span>
#include <vector>

#include "conformal/reference.h"
#include "coverset/summary.h"
#include "solvers/solver.h"

namespace coverset {

/// The ranked rows, as a model that did not see them would score them.
struct Rehearsal {
  HeldOut held_out;
  std::vector<float> draws;        ///< Each row's U.
  std::vector<double> own_scores;  ///< Each row's score for its true label.
};

/// Fills the summary's estimated size and, if sets would be nearly or partly full, its ways out.
/// It treats each held-out row as a new one. This is for reporting: nothing is chosen by it.
void estimate_sizes(const Rehearsal& rehearsal, const RankedRows& ranked, Summary& summary);

/// The mean over the classes present of the share of their rows that `best` gets right.
double balanced_accuracy(std::span<const std::int32_t> best, std::span<const std::int32_t> labels,
                         std::size_t classes);

}  // namespace coverset
