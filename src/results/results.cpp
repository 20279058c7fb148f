#include "results/results.h"

#include <array>

#include "base/fail.h"
#include "base/text.h"

namespace coverset {
namespace {

struct Kind {
  std::string_view ending;
  Form form;
  decltype(&open_csv) open;
};

const Kind& kind_of(const std::filesystem::path& path) {
  static constexpr auto kinds = std::to_array<Kind>({{".csv", Form::csv, open_csv},
                                                     {".json", Form::json, open_json},
                                                     {".npz", Form::npz, open_arrays},
                                                     {".geojson", Form::geojson, open_geojson}});
  for (const Kind& kind : kinds) {
    if (path.empty() || extension_of(path) == kind.ending) return kind;
  }
  fail<OptionError>("the output is {}; its name must end in .csv, .json, .npz or .geojson",
                    path.string());
}

}  // namespace

Form form_of(const std::filesystem::path& path) { return kind_of(path).form; }

Writer open_results(const std::filesystem::path& path, const AnswerTable& heading) {
  const Kind& kind = kind_of(path);
  if (!path.empty()) check_output(path, Output::results);
  return kind.open(path, heading);
}

}  // namespace coverset
