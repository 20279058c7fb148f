#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "conformal/classifier.h"
#include "conformal/components.h"
#include "conformal/familiarity.h"
#include "conformal/reference.h"
#include "coverset/predictor.h"
#include "data/classes.h"
#include "grouping/group_hashes.h"
#include "grouping/sketches.h"
#include "scores/score.h"
#include "solvers/solver.h"

namespace coverset {

/// What a predictor file holds. Tables that depend on how the kernels work are rebuilt from it,
/// so that the kernels can change while the format does not.
struct Saved {
  Summary summary;
  Training training;
  /// Under full conformal, the first of the training rows again. Under split, empty once it is
  /// `seal`ed.
  RankedRows ranked;
  PooledScores calibration;  ///< Split conformal only.
  /// Of the ranked rows, unless the model knows theirs. Sorted once it is sealed.
  std::vector<double> novelty;
  std::vector<double> strata;          ///< See `familiarity_by_bin`.
  Matrix<float> sketches;              ///< Of every row that it or its experts saw, for features.
  GroupHashes group_hashes;            ///< Of the support's groups.
  std::vector<Suspect> suspects = {};  ///< Not in the file.
};

Bins bins_of(const Summary& summary);
/// What the shift alarm compares a new row within. Only its predicted label is known, so with
/// outcomes these are coarser than the bins.
Bins strata_of(const Summary& summary);
/// A solver that trains is fitted on outcomes, and any other gives classes, which are added up.
ColumnMeaning columns_of(const Summary& summary);
/// How many logits a row has, once they are.
std::size_t logits_of(const Summary& summary);
/// Scores each of those. A finding's two are a problem of their own.
void score_logits(const Summary& summary, std::span<const double> logits, double draw,
                  std::span<Nonconformity> out);
std::vector<Component> components_of(const Saved& saved);

/// Keeps what answering needs of the ranked rows, and parts the rest from their labels.
/// Whoever has a patient's image can work out its novelty, and could look up a label that stood
/// beside that. `scores` are those of the ranked rows, under split conformal.
void seal(Saved& saved, std::span<const double> scores);

/// Fills the summary's counts of the bins that take each rule.
void count_rules(Saved& saved);

/// A conformal procedure, ready to run.
class Engine {
 public:
  virtual ~Engine() = default;
  virtual std::size_t rows_at_once() const { return kernels::chunk_rows; }
  /// Answers at most that many rows, into `out` from row `first`. False for a bad feature row.
  virtual bool predict(const Batch& batch, const PredictOptions& options, Prediction& out,
                       std::size_t first) const = 0;
};

/// `model` is null for probabilities and logits. The arguments must outlive the engine.
std::unique_ptr<Engine> make_full(const Saved& saved, const SweepingModel* model);
std::unique_ptr<Engine> make_refitting(const Saved& saved, const Model* model, const Probe& probe);
std::unique_ptr<Engine> make_split(const Saved& saved, const Model* model);

/// For rows that are wider than the predictor's and pass its check: where its own part of them
/// is.
std::span<const EncoderSpan> parts_of_rows(const Schema& schema, const Summary& summary);

std::vector<std::string> source_names(const Summary& summary);

/// Null if there is no solver.
std::unique_ptr<Model> make_model(const Training& training, const FitOptions& options);

class Fitted {
 public:
  explicit Fitted(Saved state);

  /// Built on first use, since saving or inspecting a predictor needs none of its tables.
  const Engine& engine() const;

  Saved saved;
  const Sketches sketches;
  const NameIndex sources;
  const std::optional<CentreFamiliarity> by_centre;

 private:
  mutable std::once_flag built_;
  mutable std::unique_ptr<Model> model_;
  mutable std::unique_ptr<Engine> engine_;
};

inline const Fitted& fitted_of(const Predictor& predictor) { return *predictor.fitted_; }

}  // namespace coverset
