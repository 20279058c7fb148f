#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "coverset/workflow.h"

namespace coverset {

struct AuditOptions {
  static constexpr std::size_t default_sample = 200;

  std::size_t sample = default_sample;  ///< About so many cases, as whole patients.
  std::uint64_t seed = 0;
  /// What the logged rows were read from, to find the files of those for which the log has none.
  std::optional<Data> from = {};
  bool independent_groups = false;  ///< See PredictOptions.
};

struct Audit {
  /// The cases that this call drew, with an empty `label`, as they are written.
  std::vector<NamedColumn> columns = {};
  std::size_t cases = 0;  ///< With any that the table had already, like the next.
  std::size_t patients = 0;
  std::size_t earlier_cases = 0;
  std::size_t logged_cases = 0;  ///< That could be drawn.
  std::size_t own_cases = 0;     ///< Of the predictor's own patients, which could not.
  bool has_files = false;
};

namespace workflow {

/// Draws logged patients at random, whatever their answers were. With a `table`, it writes that
/// .csv. If that holds an earlier audit of the log, its rows and labels stay, and others are added.
Audit audit(const Predictor& predictor, const std::filesystem::path& log,
            const AuditOptions& options = {}, const std::filesystem::path& table = {},
            const Listener& listener = {});

}  // namespace workflow
}  // namespace coverset
