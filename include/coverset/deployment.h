#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "coverset/answers.h"
#include "coverset/report.h"
#include "coverset/workflow.h"

namespace coverset {

struct DeployOptions {
  std::optional<Alpha> alpha = {};  ///< Unset: as fitted.
  bool plain_sets = false;          ///< See SetRule, also for the next.
  bool never_empty = false;
  bool smooth = false;  ///< See PredictOptions, also for the next.
  std::uint64_t seed = 0;
  bool sets_only = false;  ///< No p-values, which is faster for many classes.
  /// The caller relies on the shift alarm, so it is warned of any predictor that has none.
  bool needs_alarm = false;
  Speller spell = {};                    ///< For reports.
  std::string origin = "the predictor";  ///< Names it in messages.
  /// `answer` and `run` append their rows to this file, for `workflow::monitor`.
  std::filesystem::path log = {};
  bool independent_groups = false;  ///< See PredictOptions.
};

/// What an evaluation gives for a paper or a review board.
struct Evidence {
  std::vector<std::string> by = {};  ///< Columns, for each of whose values it has every figure.
  std::string intended_use = {};     ///< For the report's model card.
};

struct Answers {
  Rows rows = {};  ///< Without their values.
  Prediction prediction = {};
  bool tiled = false;
  std::optional<Shift> shift = {};
  std::vector<TileMap> maps = {};  ///< Of the first few slides, for a predictor of bags.
  std::optional<Explanations> similar = {};
  Thumbnailer pictures = {};            ///< Of rows that are images and have explanations.
  std::optional<Decided> decided = {};  ///< As it was logged, if it was.

  /// Only what `Deployment::conclude` reads: about 12 bytes a row, with any groups and sources.
  Answers for_alarms() const;
};

enum class Reporting { none, figures, with_thumbnails };

struct RunResult {
  std::optional<Shift> shift = {};
  Evaluation evaluation = {};  ///< Only `evaluate` fills it.
  std::string html = {};       ///< The report, if one was asked for.
  /// Only `run` fills it: how many rows had each of `Prediction::decision`'s values.
  std::map<std::int32_t, std::size_t> decisions = {};
  Account account = {};  ///< Only `evaluate` fills it.
};

class AnswerLog;
struct SupportSet;

/// A predictor, and how to make its sets. It is immutable, and safe on any thread. Each call tells
/// its listener all that a reader of the sets must know, with the alarms last.
class Deployment {
 public:
  /// Throws for rates or smoothing that do not suit the predictor, and for another predictor's log.
  explicit Deployment(Predictor predictor, DeployOptions options = {});

  /// The same, with each answer beside the most similar rows of the predictor's own support set.
  Deployment explained_by(const Data& support, const Listener& listener = {}) const;
  /// The same, for a support set of several inputs.
  Deployment explained_by_all(std::span<const Data> support, const Listener& listener = {}) const;
  /// The same, for a caller that gives the support set again and again. If `earlier` came from this
  /// function, and the inputs' rows and files are still as they were then, nothing is encoded.
  Deployment explained_again(std::span<const Data> support, const Deployment& earlier,
                             const Listener& listener = {}) const;
  bool explains() const { return support_ != nullptr; }
  /// A small JPEG of a Similar's row. Empty unless the support set was given as images.
  std::string support_picture(std::size_t row) const;

  const Predictor& predictor() const { return predictor_; }
  const Alpha& alpha() const { return alpha_; }
  const SetRule& rule() const { return rule_; }
  const DeployOptions& options() const { return options_; }
  /// What each call tells its listener first.
  const std::vector<std::string>& cautions() const { return cautions_; }
  /// False while it has a log that cannot be written.
  bool can_log() const;

  /// In memory. Features in an Array are not copied.
  Answers answer(const Data& data, const Listener& listener = {}) const;
  /// It refers to the answers, and to this.
  AnswerTable table(const Answers& answers, Form form) const;
  std::string html(const Answers& answers) const;

  /// Writes the answers, a batch at a time, to where `open_results` does, and any report to
  /// `report_file`. It logs them only if all that succeeds.
  RunResult run(const Data& data, const std::filesystem::path& results,
                Reporting reporting = Reporting::none, const Listener& listener = {},
                const std::filesystem::path& report_file = {}) const;

  RunResult evaluate(const Data& labelled, GroupNames names = GroupNames::shared,
                     Reporting reporting = Reporting::none, const Listener& listener = {},
                     const Prevalence& prevalence = {}, const Evidence& evidence = {}) const;
  std::string json(const Evaluation& evaluation) const;

  // `answer` in three steps, for a cluster. The second may run in any process, and logs nothing.
  std::vector<Data> divide(const Data& data, const Listener& listener = {}) const;
  Answers answer_piece(const Data& piece, const Listener& listener = {}) const;
  std::optional<Shift> conclude(std::span<const Answers> pieces,
                                const Listener& listener = {}) const;

 private:
  ReportOptions report_options(std::string input, Thumbnailer pictures = {},
                               std::vector<TileMap> maps = {},
                               Reporting reporting = Reporting::figures) const;
  std::optional<Explanations> explain(const Schema& schema, const Rows& rows,
                                      const Prediction& prediction) const;
  /// Fills `log_lines`, unless that is null.
  Answers answer_rows(const Data& data, std::string* log_lines, const Listener& listener) const;

  Predictor predictor_;
  DeployOptions options_;
  Alpha alpha_;
  SetRule rule_;
  PredictOptions predicting_;
  std::vector<std::string> cautions_;
  std::shared_ptr<const AnswerLog> log_;
  std::shared_ptr<const SupportSet> support_;
};

}  // namespace coverset
