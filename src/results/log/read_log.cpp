#include <fcntl.h>
#include <sys/file.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <ctime>
#include <unordered_map>
#include <utility>

#include "base/fail.h"
#include "base/pipeline.h"
#include "coverset/threads.h"
#include "results/log/answer_log.h"

namespace coverset {
namespace {

struct LogBatch {
  std::size_t first_line = 0;
  std::vector<std::string> lines = {};
  std::vector<LoggedRow> rows = {};
  std::vector<double> alpha = {};  // If it has the heading.
};

/// The whole lines that a log has as it is opened. It is locked only while a block is read, so a
/// writer waits little, and no line is seen that a writer may yet take back.
class LogLines {
 public:
  explicit LogLines(const std::filesystem::path& path) : file_(path, O_RDONLY) {
    file_.lock(LOCK_SH);
    end_ = file_.end_of_lines();
    file_.lock(LOCK_UN);
  }

  std::optional<LogBatch> next() {
    constexpr std::size_t block_bytes = 1 << 18;
    LogBatch batch{lines_};
    while (batch.lines.empty() && read_ < end_) {
      std::string block(std::min(block_bytes, end_ - read_), '\0');
      file_.lock(LOCK_SH);
      file_.read(read_, std::as_writable_bytes(std::span(block)));
      file_.lock(LOCK_UN);
      read_ += block.size();
      std::size_t start = 0;
      for (std::size_t end = 0; (end = block.find('\n', start)) != block.npos; start = end + 1)
        batch.lines.push_back(std::exchange(unfinished_, {}).append(block, start, end - start));
      unfinished_.append(block, start);
    }
    lines_ += batch.lines.size();
    return batch.lines.empty() ? std::nullopt : std::optional(std::move(batch));
  }

 private:
  GrowingFile file_;
  std::size_t end_ = 0;
  std::size_t read_ = 0;
  std::size_t lines_ = 0;
  std::string unfinished_;
};

class LogParser {
 public:
  LogParser(const std::filesystem::path& path, const Predictor& predictor)
      : path_(path), opening_(predictor), classes_(predictor.summary().classes.size()) {
    for (std::int32_t c = 0; const std::string& label : predictor.classes()) labels_[label] = c++;
  }

  void parse(LogBatch& batch) const {
    for (std::size_t number = batch.first_line; const std::string& line : batch.lines) {
      const bool heading = ++number == 1;
      if (heading) opening_.check(path_, line);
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
                  .in_support = json.value("in_support", false),
                  .path = json.value("path", "")};
    require(!(row.familiarity <= 0 || row.familiarity > 1));
    for (const auto& label : json.at("set")) row.set.push_back(labels_.at(text(label)));
    return row;
  }

  const std::filesystem::path& path_;
  LogOpening opening_;
  std::size_t classes_;
  std::unordered_map<std::string, std::int32_t> labels_;
};

}  // namespace

std::vector<double> read_log(const std::filesystem::path& path, const Predictor& predictor,
                             const std::function<void(const LoggedRow&)>& visit) {
  check_readable(path);
  LogLines lines(path);
  const LogParser parser(path, predictor);
  std::vector<double> alpha;
  std::size_t rows = 0;
  run_in_order<LogBatch>(
      4 * ThreadLimit::current(), [&] { return lines.next(); },
      [&](LogBatch& batch) { parser.parse(batch); },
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
