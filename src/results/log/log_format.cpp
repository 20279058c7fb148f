#include "results/log/log_format.h"

#include <fmt/ranges.h>
#include <xxhash.h>

#include "base/fail.h"
#include "conformal/fitted.h"

namespace coverset {

constexpr std::string_view log_mark = R"({"coverset_log":)";

std::string log_opening(const Predictor& predictor) {
  const Saved& saved = fitted_of(predictor).saved;
  const Summary& summary = saved.summary;
  const FitOptions& options = summary.options;
  const std::string method =
      fmt::format("{} {} {} {} {} {}", fmt::join(summary.classes, "|"),
                  fmt::join(summary.labels(), "|"), options.solver ? name_of(*options.solver) : "",
                  name_of(options.chosen_score()), name_of(options.guarantee), options.seed);
  std::uint64_t hash = 0;
  const auto add = [&](const auto& values) {
    const auto bytes = std::as_bytes(std::span(values));
    hash = XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash);
  };
  add(method);
  add(saved.sketches.flat());
  add(saved.training.labels);
  add(saved.training.marks.flat());
  add(saved.training.prototypes.flat());
  add(saved.calibration.scores);
  return fmt::format(R"({}1,"predictor":"{:016x}",)", log_mark, hash);
}

void check_log_opening(const std::filesystem::path& path, std::string_view start,
                       std::string_view opening) {
  if (start.starts_with(opening) || opening.starts_with(start)) return;
  if (!start.starts_with(log_mark))
    fail(
        "{}: it is not a log of answers. Give a file that ‹log› wrote or, to start a log, a new "
        "name",
        path.string());
  if (!start.starts_with(opening.substr(0, opening.find(',') + 1)))
    fail("{}: a later version of coverset wrote this log. Upgrade coverset", path.string());
  fail(
      "{}: it is the log of another predictor. Give each predictor a log of its own, and start a "
      "new one after each fit",
      path.string());
}

}  // namespace coverset
