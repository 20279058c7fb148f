#include <fmt/ranges.h>
#include <sys/statvfs.h>
#include <xxhash.h>

#include <random>

#include "base/fail.h"
#include "conformal/fitted.h"
#include "data/own_features.h"
#include "data/rows.h"
#include "results/json_list.h"
#include "results/log/answer_log.h"

namespace coverset {

AnswerLog::AnswerLog(std::filesystem::path path, Predictor predictor, std::span<const double> alpha)
    : path_(std::move(path)),
      predictor_(std::move(predictor)),
      opening_(predictor_),
      rates_(fmt::format("\"alpha\":[{}]}}\n", fmt::join(alpha, ","))) {
  for (const std::string& label : predictor_.classes()) quoted_labels_.push_back(text_of(label));
  if (exists(path_)) {
    check_readable(path_);
    check_heading(AppendingTurn(path_).file());
  } else {
    check_replaceable(path_);
  }
}

void AnswerLog::check_heading(const GrowingFile& file) const {
  const std::string start = file.text(0, opening_.latest.size() + rates_.size());
  opening_.check(path_, start);
  if (!rates_.starts_with(start.substr(std::min(start.size(), opening_.latest.size()))))
    fail(
        "{}: its answers were given at another miss rate, so their coverage cannot be tested "
        "together with these. Give the same ‹alpha›, or another log",
        path_.string());
}

std::string AnswerLog::lines(const Schema& schema, const Rows& rows, MatrixView<float> values,
                             const Prediction& prediction, const Decided& decided,
                             std::span<const std::filesystem::path> files,
                             std::time_t started) const {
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
    if (!files.empty())
      fmt::format_to(out, R"(,"path":{})", text_of(absolute(files[rows.first + i]).string()));
    for (const auto& [name, column] :
         {std::pair("group", &rows.groups), {"source", &rows.sources}, {"label", &rows.labels}}) {
      if (!column->empty() && !says_missing((*column)[i]))
        fmt::format_to(out, R"(,"{}":{})", name, text_of((*column)[i]));
    }
    fmt::format_to(out, R"(,"prediction":{},"set":[)", quoted_labels_[prediction.best[i]]);
    for (const char* comma = ""; const std::int32_t label : decided.sets[i].labels)
      (text += std::exchange(comma, ",")) += quoted_labels_[label];
    fmt::format_to(out, R"(],"review":{})", decided.decisions[i] == Prediction::review);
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
    fmt::format_to(out, ",\"key\":\"{:016x}\"}}\n", log_key(row.row(0), seed));
  }
  return text;
}

void AnswerLog::prepare(GrowingFile& file) const {
  check_heading(file);
  file.cut_to(file.end_of_lines());
  if (file.text(0, opening_.latest.size()) == opening_.latest) return;
  file.keep_to_owner();
  // A log in format 1 becomes the log of the first predictor that adds to it.
  file.size() == 0 ? file.append(opening_.latest + rates_) : file.overwrite(0, opening_.latest);
}

// The file is opened each time, so that a running server notices when its log is moved aside.
void AnswerLog::append(std::string_view lines) const try {
  AppendingTurn turn(path_);
  prepare(turn.file());
  turn.file().append(lines);
  turn.file().commit();
  has_failed_ = false;
} catch (const Error&) {
  has_failed_ = true;
  throw;
}

void AnswerLog::append(Spool& lines, const std::function<void()>& deliver) const {
  AppendingTurn turn(path_);
  GrowingFile& file = turn.file();
  prepare(file);
  lines.for_each_part([&](std::string_view part) { file.append(part); });
  file.sync();
  if (deliver) deliver();
  file.commit();
}

bool AnswerLog::is_writable() const try {
  if (has_failed_) {
    // A rehearsal, with no end of line, so that it would not count as a row even after a kill.
    constexpr std::size_t some_rows = 4096;
    AppendingTurn turn(path_);
    prepare(turn.file());
    turn.file().append(std::string(some_rows, ' '));
    has_failed_ = false;
    return true;
  }
  struct statvfs disk{};
  const std::filesystem::path folder = std::filesystem::absolute(path_).parent_path();
  // Some disks state no size at all.
  return ::statvfs(folder.c_str(), &disk) == 0 && (disk.f_blocks == 0 || disk.f_bavail > 0);
} catch (const Error&) {
  return false;
}

}  // namespace coverset
