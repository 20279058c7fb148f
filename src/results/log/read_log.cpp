#include <nlohmann/json.hpp>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <unordered_map>

#include "base/fail.h"
#include "base/pipeline.h"
#include "coverset/threads.h"
#include "results/log/answer_log.h"
#include "results/log/log_format.h"

namespace coverset {
namespace {

struct LogBatch {
  std::size_t first_line = 0;
  std::vector<std::string> lines = {};
  std::vector<LoggedRow> rows = {};
  std::vector<double> alpha = {};  // If it has the heading.
};

class LogParser {
 public:
  LogParser(const std::filesystem::path& path, const Predictor& predictor)
      : path_(path),
        opening_(log_opening(predictor)),
        classes_(predictor.summary().classes.size()) {
    for (std::int32_t c = 0; const std::string& label : predictor.classes()) labels_[label] = c++;
  }

  void parse(LogBatch& batch) const {
    for (std::size_t number = batch.first_line; const std::string& line : batch.lines) {
      const bool heading = ++number == 1;
      if (heading) check_log_opening(path_, line, opening_);
      try {
        const auto json = nlohmann::json::parse(line);
        if (heading) {
          batch.alpha = alpha_of(json);
        } else {
          batch.rows.push_back(row_of(json));
        }
      } catch (const std::exception&) {
        fail("{}, line {}: it is not a line that ‹log› wrote. Restore it, or delete that line",
             path_.string(), number);
      }
    }
  }

 private:
  static void require(bool sound) {
    if (!sound) throw std::invalid_argument("a value is out of range");
  }

  std::vector<double> alpha_of(const nlohmann::json& json) const {
    auto alpha = json.at("alpha").get<std::vector<double>>();
    require(alpha.size() == classes_ &&
            std::ranges::all_of(alpha, [](double rate) { return rate > 0 && rate < 1; }));
    return alpha;
  }

  LoggedRow row_of(const nlohmann::json& json) const {
    const auto text = [](const nlohmann::json& value) -> const std::string& {
      return value.get_ref<const std::string&>();
    };
    std::tm time{};
    require(::strptime(text(json.at("time")).c_str(), "%Y-%m-%dT%H:%M:%SZ", &time) != nullptr);
    LoggedRow row{.moment = {.time = ::timegm(&time)},
                  .id = json.at("id"),
                  .group = json.value("group", ""),
                  .source = json.value("source", ""),
                  .label = json.value("label", ""),
                  .best = labels_.at(text(json.at("prediction"))),
                  .reviewed = json.at("review"),
                  .familiarity = json.value("familiarity", double{NAN}),
                  .key = std::stoull(text(json.at("key")), nullptr, 16),
                  .in_support = json.value("in_support", false)};
    require(!(row.familiarity <= 0 || row.familiarity > 1));
    for (const auto& label : json.at("set")) row.set.push_back(labels_.at(text(label)));
    return row;
  }

  const std::filesystem::path& path_;
  std::string opening_;
  std::size_t classes_;
  std::unordered_map<std::string, std::int32_t> labels_;
};

}  // namespace

std::vector<double> read_log(const std::filesystem::path& path, const Predictor& predictor,
                             const std::function<void(const LoggedRow&)>& visit) {
  constexpr std::size_t batch_lines = 1024;
  check_readable(path);
  std::ifstream file(path, std::ios::binary);
  const LogParser parser(path, predictor);
  std::size_t lines = 0;
  const auto next = [&]() -> std::optional<LogBatch> {
    LogBatch batch{lines};
    // A last line with no end is still being written, or its writer was killed.
    for (std::string line; batch.lines.size() < batch_lines && std::getline(file, line);) {
      if (!file.eof()) batch.lines.push_back(std::move(line));
    }
    if (file.bad()) fail("{}: it cannot be read past line {}", path.string(), lines);
    lines += batch.lines.size();
    return batch.lines.empty() ? std::nullopt : std::optional(std::move(batch));
  };
  std::vector<double> alpha;
  std::size_t rows = 0;
  run_in_order<LogBatch>(
      4 * ThreadLimit::current(), next, [&](LogBatch& batch) { parser.parse(batch); },
      [&](LogBatch& batch) {
        if (!batch.alpha.empty()) alpha = batch.alpha;
        for (LoggedRow& row : batch.rows) {
          row.moment.row = rows++;
          visit(row);
        }
      });
  if (rows == 0)
    fail("{}: it has no answers yet. `predict` and `serve` add them with ‹log›", path.string());
  return alpha;
}

}  // namespace coverset
