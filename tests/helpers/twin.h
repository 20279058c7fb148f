#pragma once

#include <span>
#include <vector>

#include "coverset/dataset.h"
#include "coverset/options.h"

// The slow twin: full conformal as it is defined, in double, with a new fit for every candidate
// label and, for ridge, for every row. It shares only the rows' random draws with the library.
namespace coverset::testing {

using Logits = std::vector<double>;

struct Refit {
  std::vector<Logits> logits = {};     ///< For each support row, then the new row.
  std::vector<double> variances = {};  ///< Likewise; ridge only.
  Logits point_logits = {};            ///< The new row's, for its probabilities.
};

/// Where `ridge` gets its blocks' weights. The last two break the guarantee.
enum class BlockWeights { from_all_rows, equal, from_support, started_at_support };

/// Fits on the support and the new row, labelled `candidate`.
Refit refit(const Dataset& support, std::span<const float> row, std::size_t candidate,
            const FitOptions& options, BlockWeights weights = BlockWeights::from_all_rows);

/// The support rows count if they score lower than the new row by at most `tolerance`.
/// `draw` is the smoothing U.
double twin_p_value(const Refit& fit, const Dataset& support, std::span<const float> row,
                    std::size_t candidate, const FitOptions& options, double tolerance,
                    double draw = 1, const std::string& source = {});

/// The definitions, with nothing done about saturation.
double textbook_score(const Logits& logits, std::size_t label, Score score, double draw);
Logits softmax(const Logits& logits);

}  // namespace coverset::testing
