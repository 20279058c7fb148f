#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "conformal/classifier.h"
#include "conformal/familiarity.h"
#include "conformal/reference.h"
#include "conformal/sketches.h"
#include "coverset/predictor.h"
#include "data/classes.h"
#include "solvers/solver.h"

namespace coverset {

/// What a predictor file holds. Tables that depend on how the kernels work are rebuilt from it,
/// so that the kernels can change while the format does not.
struct Saved {
  Summary summary;
  Training training;
  RankedRows ranked;                   ///< Under full conformal, the training rows again.
  std::vector<double> scores;          ///< Of the ranked rows; split conformal only.
  std::vector<double> novelty;         ///< Of the ranked rows, unless the model knows theirs.
  Matrix<float> sketches;              ///< Of every support row, for features.
  std::vector<Suspect> suspects = {};  ///< Not in the file.
};

/// A conformal procedure, ready to run.
class Engine {
 public:
  virtual ~Engine() = default;
  virtual std::size_t rows_at_once() const { return kernels::tile_rows; }
  /// Answers at most that many rows, into `out` from row `first`. False for a bad feature row.
  virtual bool predict(const Batch& batch, const PredictOptions& options, Prediction& out,
                       std::size_t first) const = 0;
};

/// `model` is null for probabilities and logits. The arguments must outlive the engine.
std::unique_ptr<Engine> make_full(const Saved& saved, const OneColumnModel* model);
std::unique_ptr<Engine> make_refitting(const Saved& saved, const Model* model, const Probe& probe);
std::unique_ptr<Engine> make_split(const Saved& saved, const Model* model);

std::vector<std::string> source_names(const Summary& summary);

/// Null if there is no solver.
std::unique_ptr<Model> make_model(const Saved& saved);

class Fitted {
 public:
  explicit Fitted(Saved state);

  /// Built on first use, since saving or inspecting a predictor needs none of its tables.
  const Engine& engine() const;

  /// Of each ranked row, among the others. Empty if the predictor has no familiarity.
  std::vector<double> own_familiarity() const;

  const Saved saved;
  const Sketches sketches;
  const NameIndex sources;
  const std::optional<CentreFamiliarity> by_centre;

 private:
  mutable std::once_flag built_;
  mutable std::unique_ptr<Model> model_;
  mutable std::unique_ptr<Engine> engine_;
};

}  // namespace coverset
