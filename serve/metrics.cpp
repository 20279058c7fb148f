#include "metrics.h"

#include <fmt/format.h>

#include <algorithm>

namespace coverset::serve {
namespace {

std::string metric_heading(std::string_view name, std::string_view type, std::string_view help) {
  return fmt::format("# HELP coverset_{0} {2}\n# TYPE coverset_{0} {1}\n", name, type, help);
}

std::string label_value(std::string_view text) {
  std::string value;
  for (const char c : text) {
    if (c == '\\' || c == '"' || c == '\n') value += '\\';
    value += c == '\n' ? 'n' : c;
  }
  return value;
}

}  // namespace

Metrics::Metrics(const Summary& summary) {
  for (const int status : {200, 400, 401, 403, 404, 405, 408, 413, 415, 422, 429, 500, 503})
    replies_[std::to_string(status)];
  for (const char* const alarm : {"mix", "shift"}) alarms_[alarm];
  for (const std::string_view flag : Prediction::every_flag) flags_[std::string(flag)];
  const bool findings = !summary.findings.empty();
  const std::int32_t end = findings ? 0 : static_cast<std::int32_t>(summary.labels().size());
  for (std::int32_t decision = findings ? Prediction::no_finding : Prediction::review;
       decision < end; ++decision)
    decisions_[std::string(decision_name(decision, summary.labels()))];
}

void Metrics::count_reply(int status) {
  const std::scoped_lock lock(mutex_);
  ++replies_[std::to_string(status)];
}

void Metrics::count_alarm(const std::string& code) {
  const std::scoped_lock lock(mutex_);
  ++alarms_[code];
}

void Metrics::count_answers(const AnswerTable& answers, double seconds) {
  const auto& flags = std::get<column::Words>(
      std::ranges::find(answers.columns, "flags", &AnswerColumn::name)->values);
  const std::scoped_lock lock(mutex_);
  rows_ += answers.rows;
  for (std::size_t i = 0; i < answers.rows; ++i) {
    ++decisions_[std::string(decision_name(answers.decisions[i], answers.classes))];
    for (const std::string_view flag : flags[i]) ++flags_[std::string(flag)];
  }
  ++buckets_[std::ranges::lower_bound(bucket_ends, seconds) - bucket_ends.begin()];
  seconds_ += seconds;
}

std::string Metrics::text() const {
  const std::scoped_lock lock(mutex_);
  std::string text = metric_heading("rows_total", "counter", "Rows that were answered.") +
                     fmt::format("coverset_rows_total {}\n", rows_);
  const auto add = [&](std::string_view name, std::string_view label, const Counts& counts,
                       std::string_view help) {
    text += metric_heading(name, "counter", help);
    for (const auto& [value, count] : counts)
      text += fmt::format("coverset_{}{{{}=\"{}\"}} {}\n", name, label, label_value(value), count);
  };
  add("requests_total", "code", replies_, "Requests, by the status of their reply.");
  add("decisions_total", "decision", decisions_, "Rows, by their decision.");
  add("flags_total", "flag", flags_, "Rows that had each flag.");
  add("alarms_total", "alarm", alarms_, "Requests of several rows that raised an alarm.");

  text += metric_heading("answer_seconds", "histogram",
                         "The time from a whole request to its answers.");
  std::size_t count = 0;
  for (std::size_t k = 0; k < buckets_.size(); ++k) {
    text += fmt::format("coverset_answer_seconds_bucket{{le=\"{}\"}} {}\n",
                        k < bucket_ends.size() ? fmt::to_string(bucket_ends[k]) : "+Inf",
                        count += buckets_[k]);
  }
  return text + fmt::format("coverset_answer_seconds_sum {}\ncoverset_answer_seconds_count {}\n",
                            seconds_, count);
}

}  // namespace coverset::serve
