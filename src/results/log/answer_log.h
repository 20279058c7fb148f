#pragma once

#include <ctime>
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
  /// Throws if the file cannot be written, or is anything but this predictor's log at these miss
  /// rates.
  AnswerLog(std::filesystem::path path, Predictor predictor, SetRule rule);

  /// A line for each row that could be read. `values` are the rows', which need not hold them.
  /// All rows of one run have its time.
  std::string lines(const Schema& schema, const Rows& rows, MatrixView<float> values,
                    const Prediction& prediction, std::time_t started = std::time(nullptr)) const;

  // Each adds all of the lines, or none.
  void append(std::string_view lines) const;
  void append(Spool& lines) const;

 private:
  void check_heading(const SharedLines& file) const;
  void append_with(const std::function<void(SharedLines&)>& write) const;

  std::filesystem::path path_;
  Predictor predictor_;
  SetRule rule_;
  std::string opening_;
  std::string heading_;
  std::vector<std::string> quoted_labels_;
};

/// Visits each row in order, and gives the miss rate of each class.
std::vector<double> read_log(const std::filesystem::path& path, const Predictor& predictor,
                             const std::function<void(const LoggedRow&)>& visit);

}  // namespace coverset
