#pragma once

#include <atomic>
#include <filesystem>
#include <functional>

#include "base/files.h"
#include "base/shared_lines.h"
#include "coverset/monitoring.h"

// The log that `monitor` reads. docs/reference/files.md has its format.
namespace coverset {

/// It is safe among threads and processes.
class AnswerLog {
 public:
  /// Throws if the file cannot be written, or is anything but this predictor's log.
  AnswerLog(std::filesystem::path path, Predictor predictor, SetRule rule);

  /// A line for each row that could be read. `values` are the rows', which need not hold them.
  std::string lines(const Schema& schema, const Rows& rows, MatrixView<float> values,
                    const Prediction& prediction) const;

  // Each adds all of the lines, or none.
  void append(std::string_view lines) const;
  void append(Spool& lines) const;

 private:
  void append_with(const std::function<void(SharedLines&)>& write) const;

  std::filesystem::path path_;
  Predictor predictor_;
  SetRule rule_;
  std::string opening_;
  std::vector<std::string> quoted_labels_;
  mutable std::atomic<bool> has_heading_ = false;
};

/// Visits each row in order, and gives the largest miss rate at which each class was answered.
std::vector<double> read_log(const std::filesystem::path& path, const Predictor& predictor,
                             const std::function<void(const LoggedRow&)>& visit);

}  // namespace coverset
