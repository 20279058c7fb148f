#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "coverset/bags.h"
#include "coverset/comparison.h"
#include "coverset/evaluation.h"
#include "coverset/expert.h"
#include "coverset/explain.h"
#include "coverset/monitoring.h"
#include "coverset/notices.h"

// Reports are HTML with SVG plots. They run no script and load nothing.
namespace coverset {

/// A small JPEG of the input's row at that index, or nothing.
using Thumbnailer = std::function<std::string(std::size_t row)>;

struct ReportOptions {
  std::string input;  ///< What to call the rows.
  Alpha alpha = {};
  bool never_empty = false;
  PredictOptions predicting = {};
  /// With it, the report shows patients' images and their ids.
  Thumbnailer thumbnails = {};
  bool plain_sets = false;
  Speller spell = {};
  std::vector<TileMap> maps = {};  ///< For a predictor of bags.
  /// Pictures of the new rows and of the support set's, for the rows that come with explanations.
  Thumbnailer new_pictures = {};
  Thumbnailer support_pictures = {};
  // For the model card.
  std::string intended_use = {};
  std::vector<Option> evaluated_with = {};  ///< Beyond those above.
};

struct RunCounts;

/// Gathers a predictor's answers, a batch at a time. Its size does not grow with theirs.
class RunReport {
 public:
  RunReport(const Predictor& predictor, ReportOptions options);

  /// Takes what an Observer is given or, for rows that are only predicted, no labels.
  void add(const Rows& rows, const Prediction& prediction,
           std::span<const std::int32_t> labels = {});

  /// The first few are shown beside their similar rows, with the ids of both.
  void add_explained(const Rows& rows, const Prediction& prediction, const Explanations& similar,
                     std::span<const std::int32_t> labels = {});
  bool shows_more_explained() const;

  std::string html(const Evaluation& evaluation) const;
  std::string html(const std::optional<Shift>& shift) const;

 private:
  Predictor predictor_;
  ReportOptions options_;
  std::shared_ptr<RunCounts> counts_;
};

/// What a predictor is, promises and was fitted on. It holds no patient data.
std::string model_card_html(const Summary& summary, const std::string& intended_use = {},
                            const Speller& spell = {});

std::string comparison_html(const Comparison& comparison, std::span<const Report> reports,
                            const Speller& spell = {});

std::string monitoring_html(const Monitoring& result, const Summary& summary,
                            const std::string& log_name);

// The same facts for programs, with the keys that docs/reference/commands.md lists.
std::string json_of(const Summary& summary, const Speller& spell = {});
std::string json_of(const ExpertSummary& summary);
std::string json_of(const Monitoring& result, const Summary& summary);
std::string json_of(const Evaluation& evaluation, const Summary& summary,
                    const ReportOptions& options);

/// Leaves an existing file untouched unless it succeeds.
void write_report(const std::string& html, const std::filesystem::path& path);

}  // namespace coverset
