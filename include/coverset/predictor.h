#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coverset/dataset.h"
#include "coverset/options.h"
#include "coverset/prediction.h"
#include "coverset/summary.h"

namespace coverset {

class Fitted;

/// A support row whose left-out prediction strongly contradicts its label.
struct Suspect {
  std::size_t row = 0;
  std::int32_t label = 0;
  std::int32_t likelier = 0;
  double probability = 0;  ///< Of its label.
  double likelier_probability = 0;
};

/// A fitted conformal predictor. It is immutable, cheap to copy and safe to share among threads.
/// A row's answer does not depend on its batch, its position or the thread count.
class Predictor {
 public:
  explicit Predictor(std::shared_ptr<const Fitted> fitted);

  /// Throws InputError for a file that is newer, cut or altered.
  static Predictor load(const std::filesystem::path& path);
  /// Leaves an existing file untouched unless it succeeds.
  void save(const std::filesystem::path& path) const;

  const Summary& summary() const;
  /// What its sets are made of: its outcomes, if it has any. `summary().classes` has the support's.
  const std::vector<std::string>& classes() const { return summary().labels(); }

  /// Throws InputError for another kind of content, width or encoder. Returns a warning if it
  /// cannot tell whether the encoder is the same.
  std::optional<std::string> check(const Schema& schema) const;

  Prediction predict(const Schema& schema, const Rows& rows,
                     const PredictOptions& options = {}) const;
  Prediction predict(const Dataset& batch, const PredictOptions& options = {}) const;
  /// For bare rows, taken to be of the support's kind and encoder. Features are not copied.
  Prediction predict(MatrixView<float> batch, const PredictOptions& options = {},
                     std::span<const std::string> sources = {}) const;
  /// Flags what only the rows' details show: a group of the support's, and a small bag. The other
  /// forms of `predict` do that themselves.
  void flag(const Rows& details, const PredictOptions& options, Prediction& prediction) const;

  /// Predicts a whole source in bounded memory. `sink` gets the batches one at a time, in order.
  using Sink = std::function<void(const Rows&, const Prediction&)>;
  void predict(RowSource& source, const PredictOptions& options, const Sink& sink) const;

  /// If it refits for every row and label: about how long a row takes on one thread of this
  /// machine, found by timing a few steps.
  std::optional<double> seconds_per_row() const;

  /// Whether this feature row was in the support, give or take rounding.
  bool in_support(std::span<const float> features) const;

  /// Whether the support had a group of this name. False if the predictor has no record of them.
  bool in_support_group(std::string_view name) const;

  /// True if it was fitted on features, by coverset 0.3 or later or with `ridge`.
  bool has_familiarity() const;

  /// The most contradicted first. Only `fit` knows them: a file holds just their number.
  std::span<const Suspect> suspects() const;

 private:
  friend const Fitted& fitted_of(const Predictor& predictor);

  std::shared_ptr<const Fitted> fitted_;
};

/// Is told how many seconds gradient training is about to take.
using Forecast = std::function<void(double seconds)>;

/// With `per`, it pools the rows first. The predictor then takes only what `pool_rows` gives.
/// The `ensemble` solver trains an expert for each of the support's sources. See also expert.h.
Predictor fit(const Dataset& support, const FitOptions& options = {},
              const Forecast& forecast = {});

/// The second data set teaches the solver, and never calibrates. It may be from anywhere, but
/// must not have been chosen by a predictor that saw a patient of the support. A row of it that
/// shares a group with the support, or is a copy of one of its rows, is left out.
Predictor fit_with_train_only(const Dataset& support, const Dataset& train_only,
                              const FitOptions& options = {}, const Forecast& forecast = {});

/// Split conformal with the caller's own split. Throws InputError if the two parts share a row,
/// a near-copy or a group.
Predictor fit_split(const Dataset& training, const Rows& calibration, FitOptions options = {});

}  // namespace coverset
