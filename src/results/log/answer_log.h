#pragma once

#include <atomic>
#include <ctime>
#include <filesystem>
#include <functional>

#include "base/growing_file.h"
#include "coverset/answers.h"
#include "coverset/monitoring.h"
#include "results/log/log_format.h"

// The log that `monitor` reads. docs/reference/files.md has its format.
namespace coverset {

/// It is safe among threads and processes.
class AnswerLog {
 public:
  /// Throws if the file cannot be written, or is anything but this predictor's log at these miss
  /// rates.
  AnswerLog(std::filesystem::path path, Predictor predictor, std::span<const double> alpha);

  /// A line for each row that could be read. `values` are the rows', which need not hold them.
  /// `files` are those of the whole input, if its rows have any. All rows of one run have its time.
  std::string lines(const Schema& schema, const Rows& rows, MatrixView<float> values,
                    const Prediction& prediction, const Decided& decided,
                    std::span<const std::filesystem::path> files,
                    std::time_t started = std::time(nullptr)) const;

  // Each adds all of the lines, or none.
  void append(std::string_view lines) const;
  /// The lines are taken back if `deliver` throws. Other writers wait for it.
  void append(Spool& lines, const std::function<void()>& deliver = {}) const;

  /// False while its disk is full, or while the cause of a failed `append` lasts.
  bool is_writable() const;

 private:
  void check_heading(const GrowingFile& file) const;
  void prepare(GrowingFile& file) const;

  std::filesystem::path path_;
  Predictor predictor_;
  LogOpening opening_;
  std::string rates_;  // The rest of the heading.
  mutable std::atomic<bool> has_failed_ = false;
  std::vector<std::string> quoted_labels_;
};

/// Visits each row in order, and gives the miss rate of each class.
std::vector<double> read_log(const std::filesystem::path& path, const Predictor& predictor,
                             const std::function<void(const LoggedRow&)>& visit);

}  // namespace coverset
