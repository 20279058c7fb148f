#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "coverset/limits.h"
#include "coverset/prediction.h"
#include "solvers/solver.h"
#include "studies/population.h"

namespace coverset {

/// Anything that turns a support and a batch of test rows into p-values, deployable or not.
struct Method {
  using Run = Prediction(const Draw& draw, const FitOptions& options,
                         const PredictOptions& smoothing);

  std::string name;
  Promise promise = Promise::guaranteed;
  std::string description;
  /// The solver and procedure that it uses or, for a rival, that need the same input.
  Solver solver = Solver::ridge;
  Procedure procedure = Procedure::full;
  Run* run = nullptr;
  /// Whether it trains on some rows and calibrates on others, which takes two rows a class.
  bool splits_support = false;
  std::size_t widest = limits::width;
  bool takes_inner_layers = rule_for(solver).takes_inner_layers();
  bool takes_outcomes = false;
};

/// Throws OptionError, listing the names.
Method method_named(std::string_view name);

/// What `method.run` takes, on data with this schema.
FitOptions options_for(const Method& method, const Schema& schema, const CompareOptions& options,
                       Score score, std::uint64_t seed);

/// Without its inner layers, which it must have.
Draw on_own_features(const Draw& draw);

Training whole_support(const Draw& draw);

/// The test rows' predicted labels, from the solver trained on the whole support.
std::vector<std::int32_t> point_predictions(Solver solver, const Draw& draw, double visual_weight);

// The rivals, which `fit` does not offer.
Method::Run so_lda;
Method::Run conf_ot;
Method::Run logistic_split;
Method::Run logistic_cross;

}  // namespace coverset
