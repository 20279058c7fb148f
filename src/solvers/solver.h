#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "coverset/dataset.h"
#include "coverset/options.h"
#include "kernels/tile.h"

namespace coverset {

/// What a solver works out that is too slow to repeat on loading. The names are in the file format.
using Solution = std::map<std::string, Matrix<float>>;

/// Everything that a solver is fitted on, and its solution.
struct Training {
  std::size_t classes = 0;
  Matrix<float> features = {};  ///< As given, not normalised. It may have no rows.
  std::vector<std::int32_t> labels = {};
  std::vector<std::int32_t> groups = {};  ///< A group's rows are adjacent.
  Matrix<float> prototypes = {};
  double logit_scale = 0;
  Solution solution = {};

  /// Throws InputError if that part is missing or has another shape.
  MatrixView<float> solved(const std::string& name, std::size_t rows, std::size_t cols) const;
};

/// Logits in nats for labelled rows, each from a fit that did not see the row.
struct HeldOut {
  Matrix<double> logits;
  std::vector<std::int32_t> best;
};

/// A fitted solver.
class Model {
 public:
  virtual ~Model() = default;

  virtual kernels::Tile make_tile() const = 0;
  /// Fills the tile's logits, probabilities, best label and, if it has one, novelty.
  /// False if a row is zero or not finite.
  virtual bool predict(MatrixView<float> rows, kernels::Tile& tile) const = 0;
  virtual bool has_novelty() const { return false; }

  // These two need a model fitted for Procedure::full.

  /// After `predict`: adds to `counts` the training rows at least as strange as each image, in
  /// the fit that includes the image with each candidate label.
  virtual void sweep(const kernels::Sweep& sweep, kernels::Tile& tile,
                     Matrix<std::int32_t>& counts) const = 0;
  virtual HeldOut left_out() const = 0;
};

struct SolverRule {
  /// The model refers to `training.solution`, which must outlive it.
  std::unique_ptr<Model> (*model)(const Training& training, const FitOptions& options);
  Solution (*solve)(const Training& training) = [](const Training&) { return Solution(); };
  /// Throws if it cannot be fitted on so many rows.
  void (*check_size)(const Schema& schema, std::size_t rows) = [](const Schema&, std::size_t) {};
  bool trains = false;
  bool needs_prototypes = false;
  /// Whether its scores leave a row's whole group out. If not, it gets one row per group and class.
  bool leaves_groups_out = false;
};

const SolverRule& rule_for(Solver solver);

extern const SolverRule ridge_rule;
extern const SolverRule ss_text_rule;
extern const SolverRule zero_shot_rule;

}  // namespace coverset
