#include <fcntl.h>

#include <cmath>

#include "base/fail.h"
#include "base/growing_file.h"
#include "base/text.h"
#include "coverset/formats.h"
#include "formats/csv_cell.h"

namespace coverset {
namespace {

constexpr std::string_view header =
    "method,shots,alpha,score,guarantee,seed,balanced_accuracy,coverage,size,ccv,guaranteed,data,"
    "source\n";

/// R, pandas and Python all read "NaN" as a missing number.
std::string number(double value) {
  return std::isnan(value) ? "NaN" : fmt::format("{:.8g}", value);
}

std::string row_text(const Run& run, const std::string& data) {
  const auto& [method, shots, sets, source] = run.setting;
  const std::string how =
      sets ? fmt::format("{},{},{}", sets->alpha, name_of(sets->score), name_of(sets->guarantee))
           : "NaN,,";
  return fmt::format("{},{},{},{},{},{},{},{},{},{},{}\n", csv_cell(method),
                     shots > 0 ? std::to_string(shots) : "NaN", how, run.seed,
                     number(run.balanced_accuracy), number(run.coverage), number(run.size),
                     number(run.ccv), sets ? name_of(sets->promise) : "", csv_cell(data),
                     csv_cell(source));
}

}  // namespace

Comparison::Sink open_runs(const std::filesystem::path& path, std::vector<std::string> task_names) {
  if (extension_of(path) != ".csv")
    fail<OptionError>("{}: the table of runs must be named .csv", path.string());
  return [path, names = std::move(task_names), begun = false](std::span<const Run> runs) mutable {
    std::string text;
    for (const Run& run : runs) text += row_text(run, names.at(run.task));
    if (std::exchange(begun, true)) {
      GrowingFile file(path, O_WRONLY);
      file.append(text);
      return file.commit();
    }
    Spool first(path);
    first.append(header);
    first.append(text);
    replace_file(path, Output::runs, first);
  };
}

}  // namespace coverset
