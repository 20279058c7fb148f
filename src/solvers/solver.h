#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "coverset/dataset.h"
#include "coverset/limits.h"
#include "coverset/options.h"
#include "data/findings.h"
#include "kernels/chunk.h"

namespace coverset {

/// What a solver works out that is too slow to repeat on loading. The names are in the file format.
using Solution = std::map<std::string, Matrix<float>>;

/// Throws InputError if that part is missing or has another shape.
MatrixView<float> solved_in(const Solution& solution, const std::string& name, std::size_t rows,
                            std::size_t cols);

/// Everything that a solver is fitted on, and its solution.
struct Training {
  std::size_t classes = 0;
  Matrix<float> features = {};  ///< As given, not normalised. It may have no rows.
  std::vector<std::int32_t> labels = {};
  std::vector<std::int32_t> groups = {};  ///< A group's rows are adjacent.
  Matrix<float> prototypes = {};
  double logit_scale = 0;
  Solution solution = {};
  /// Rows x findings, in place of `labels`, which are then 0.
  Matrix<float> marks = {};
  /// Under full conformal: the last so many rows only train, and each is a group of its own.
  std::size_t unranked = 0;
  /// See Schema::blocks. Empty if the solver takes rows as they are.
  std::vector<std::size_t> blocks = {};
  bool weighs_blocks = false;  ///< Otherwise they are joined at equal weight.

  std::size_t ranked() const { return labels.size() - unranked; }

  /// Calls `visit` with each class that the row has.
  template <class Visit>
  void for_classes_of(std::size_t row, const Visit& visit) const {
    marks.cols() == 0 ? visit(static_cast<std::size_t>(labels[row]))
                      : for_classes_in(marks.row(row), visit);
  }

  /// Fills `solution` by the options' solver, and drops the rows that its model does not need.
  void solve(const FitOptions& options);

  /// Those rows, not solved.
  Training part(std::span<const std::size_t> rows) const;

  /// For each class, n / (n - 1): what makes up for a row that is left out of its sum.
  std::vector<double> left_out_factors() const;

  MatrixView<float> solved(const std::string& name, std::size_t rows, std::size_t cols) const {
    return solved_in(solution, name, rows, cols);
  }
};

/// Logits in nats for labelled rows, each from a fit that did not see the row.
/// Class sizes sway some solvers, and a row that is left out makes its class smaller. That is made
/// up for in `best`, and in the logits for the class guarantee, which compares rows of one class.
struct HeldOut {
  Matrix<double> logits;
  std::vector<std::int32_t> best;
};

/// A fitted solver.
class Model {
 public:
  virtual ~Model() = default;

  virtual kernels::Chunk make_chunk() const = 0;
  /// Given the chunk's sources, fills its logits, probabilities, best label and any novelty.
  /// False if a row is zero or not finite.
  virtual bool predict(MatrixView<float> rows, kernels::Chunk& chunk) const = 0;
  virtual bool has_novelty() const { return false; }
};

/// A model that can serve full conformal.
class FullModel : public Model {
 public:
  /// Needs a model fitted for Procedure::full.
  virtual HeldOut left_out(Guarantee guarantee) const = 0;
};

class Sweeper {
 public:
  virtual ~Sweeper() = default;
  /// After `predict`: adds to `counts` the training rows that score as high as each image, in
  /// the fit that includes the image with each candidate label.
  virtual void sweep(const kernels::Sweep& sweep, kernels::Chunk& chunk,
                     kernels::Panels<std::int32_t>& counts) const = 0;
};

/// A model that knows how a new row would change its fit, so that nothing is refitted.
class SweepingModel : public FullModel, public Sweeper {};

/// Some of a model's classes, taken as a problem of their own.
struct Subproblem {
  std::vector<std::size_t> classes;
  std::vector<std::int32_t> labels;  ///< For each training row, an index into those.
};

/// A model whose solution also gives the fits without some of its rows.
class GroupModel : public SweepingModel {
 public:
  /// Sweeps the `ranked` rows, as a model that never saw the `dropped` ones would. It takes this
  /// model's chunks, and must not outlive it.
  virtual std::unique_ptr<Sweeper> without(std::vector<std::size_t> dropped,
                                           std::vector<std::size_t> ranked,
                                           const Subproblem& problem) const = 0;
  /// As `sweep`, but in the fit that has neither the image nor the row's group.
  virtual void jackknife(const kernels::Sweep& sweep, kernels::Chunk& chunk,
                         kernels::Panels<std::int32_t>& counts) const = 0;
};

struct Probe;

/// What a solver's own file gives its row of the table.
struct SolverCode {
  /// The model refers to `training`, which must outlive it.
  std::unique_ptr<Model> (*model)(const Training& training, const FitOptions& options);
  Solution (*solve)(const Training& training, const FitOptions& options) =
      [](const Training&, const FitOptions&) { return Solution(); };
  /// The training rows that its model needs once it is solved. Null for all.
  std::vector<std::size_t> (*kept_rows)(const Training& training) = nullptr;
  /// Throws if it cannot be fitted on so many rows.
  void (*check_size)(const Schema& schema, std::size_t rows) = [](const Schema&, std::size_t) {};
  /// How to refit it under full conformal. Null if its model is a SweepingModel.
  const Probe* probe = nullptr;
  /// If its model has a novelty: each training row's, with its group left out.
  std::vector<double> (*own_novelty)(const Training& training) = nullptr;
};

/// A row of the table of solvers: all that the rest of coverset knows of one.
struct SolverRule {
  enum class Prototypes {
    ignored,
    for_scale,  ///< It takes only their logit scale, and needs that without them too.
    helpful,
    needed
  };

  std::string_view name;
  const SolverCode* code;
  Prototypes prototypes = Prototypes::needed;
  bool trains = true;
  bool split_only = false;  ///< It has no form for full conformal.
  /// Whether its model is a GroupModel. If not, it gets one row per group and class.
  bool leaves_groups_out = false;
  bool has_visual_weight = false;
  bool combines_experts = false;
  /// It stands in for the default solver on a support that is too large for that.
  bool for_large_supports = false;
  bool takes_findings = false;  ///< Its fit is linear in each class, so one serves them all.
  bool takes_blocks = false;
  bool weighs_blocks = false;
  std::size_t most_rows = limits::feature_support_rows;

  /// The FCA paper's solvers are defined on the model's own feature, which text shares.
  bool takes_inner_layers() const {
    return prototypes == Prototypes::helpful || prototypes == Prototypes::ignored;
  }
  bool needs_prototypes() const { return prototypes == Prototypes::needed; }
};

const SolverRule& rule_for(Solver solver);
/// With no solver, that of a classifier's own outputs, which has no code and trains nothing.
const SolverRule& rule_for(const FitOptions& options);

/// For so many training rows, when the options name none.
Solver default_solver(std::size_t rows, std::size_t width, const FitOptions& options);

/// Whether the options' solver has a novelty. The others measure distance from the mean.
bool has_own_novelty(const FitOptions& options);

/// Null unless the options name a solver that has one.
const Probe* probe_of(const FitOptions& options);

/// Whether `ridge` can train on so many rows, on this machine.
bool suits_ridge(std::size_t rows, std::size_t width);

/// Whether the blocks are few and small enough to be weighed. It looks at counts alone.
bool suits_weighing(const Training& training, Procedure procedure);

/// The weights that the training rows alone give the blocks: one list, or one for each finding.
/// Empty if they are not weighed.
std::vector<std::vector<double>> block_weights_of(const Training& training);

}  // namespace coverset
