#include <fmt/ranges.h>
#include <xxhash.h>

#include <random>

#include "base/fail.h"
#include "conformal/fitted.h"
#include "data/own_features.h"
#include "data/rows.h"
#include "results/json_list.h"
#include "results/log/answer_log.h"
#include "results/log/log_format.h"

namespace coverset {

AnswerLog::AnswerLog(std::filesystem::path path, Predictor predictor, SetRule rule)
    : path_(std::move(path)),
      predictor_(std::move(predictor)),
      rule_(std::move(rule)),
      opening_(log_opening(predictor_)),
      heading_(fmt::format("{}\"alpha\":[{}]}}\n", opening_, fmt::join(rule_.alpha, ","))) {
  for (const std::string& label : predictor_.classes()) quoted_labels_.push_back(text_of(label));
  if (exists(path_)) {
    check_readable(path_);
    check_heading(SharedLines(path_));
  } else {
    check_replaceable(path_);
  }
}

void AnswerLog::check_heading(const SharedLines& file) const {
  const std::string start = file.start(heading_.size());
  check_log_opening(path_, start, opening_);
  if (!heading_.starts_with(start))
    fail(
        "{}: its answers were given at another miss rate, so their coverage cannot be tested "
        "together with these. Give the same ‹alpha›, or another log",
        path_.string());
}

std::string AnswerLog::lines(const Schema& schema, const Rows& rows, MatrixView<float> values,
                             const Prediction& prediction, std::time_t started) const {
  const Summary& summary = predictor_.summary();
  const bool features = summary.content == Content::features;
  const std::string time = time_text(started);
  const std::uint64_t run =
      features || !rows.ids.empty() ? 0 : std::uint64_t{std::random_device()()} << 32;
  std::string text;
  const auto out = std::back_inserter(text);
  for (std::size_t i = 0; i < prediction.size(); ++i) {
    if (prediction.best[i] == Prediction::unreadable) continue;
    const std::string id = rows.id(i);
    fmt::format_to(out, R"({{"time":"{}","id":{})", time, text_of(id));
    for (const auto& [name, column] :
         {std::pair("group", &rows.groups), {"source", &rows.sources}, {"label", &rows.labels}}) {
      if (!column->empty() && !says_missing((*column)[i]))
        fmt::format_to(out, R"(,"{}":{})", name, text_of((*column)[i]));
    }
    const LabelSet set = prediction.set(i, rule_);
    fmt::format_to(out, R"(,"prediction":{},"set":[)", quoted_labels_[prediction.best[i]]);
    for (const char* comma = ""; const std::int32_t label : set.labels)
      (text += std::exchange(comma, ",")) += quoted_labels_[label];
    fmt::format_to(out, R"(],"review":{})", prediction.decision(i, set) == Prediction::review);
    if (!std::isnan(prediction.familiarity[i]))
      fmt::format_to(out, R"(,"familiarity":{:.9g})", prediction.familiarity[i]);

    const auto row = values.slice(i, 1);
    const Matrix<float> own = features && row.cols != summary.width
                                  ? own_values(parts_of_rows(schema, summary), row)
                                  : Matrix<float>();
    if (features && predictor_.in_support(own.empty() ? row.row(0) : own.row(0)))
      text += R"(,"in_support":true)";
    // Equal probabilities, such as shares of a vote, do not make two images the same. Nor does
    // a row number, which starts again in each run.
    const std::uint64_t seed = features ? 0 : XXH3_64bits(id.data(), id.size()) ^ run;
    fmt::format_to(out, ",\"key\":\"{:016x}\"}}\n",
                   XXH3_64bits_withSeed(row.data, row.cols * sizeof(float), seed));
  }
  return text;
}

void AnswerLog::append_with(const std::function<void(SharedLines&)>& write) const {
  // It is opened each time, so that a running server notices when its log is moved aside.
  SharedLines file(path_);
  check_heading(file);
  file.drop_unfinished_line();
  if (file.empty()) file.append(heading_);
  write(file);
  file.commit();
}

void AnswerLog::append(std::string_view lines) const {
  append_with([&](SharedLines& file) { file.append(lines); });
}

void AnswerLog::append(Spool& lines) const {
  append_with([&](SharedLines& file) {
    constexpr std::size_t step = std::size_t{1} << 20;
    std::string part;
    for (std::size_t done = 0; done < lines.size(); done += step) {
      part.resize(std::min(step, lines.size() - done));
      lines.read(done, std::as_writable_bytes(std::span(part)));
      file.append(part);
    }
  });
}

}  // namespace coverset
