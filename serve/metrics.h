#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <mutex>
#include <string>

#include "coverset/answers.h"
#include "coverset/summary.h"

namespace coverset::serve {

/// Counts, and never an id. It is safe among threads.
class Metrics {
 public:
  /// Every count that can be foreseen starts at 0, or Prometheus would miss its first rise.
  explicit Metrics(const Summary& summary);

  void count_reply(int status);
  void count_answers(const AnswerTable& answers, double seconds);
  void count_alarm(const std::string& code);

  /// In Prometheus's text format.
  std::string text() const;

 private:
  static constexpr std::array bucket_ends{0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 5.0, 30.0};
  using Counts = std::map<std::string, std::size_t>;

  mutable std::mutex mutex_;
  Counts replies_;
  Counts decisions_;
  Counts flags_;
  Counts alarms_;
  std::size_t rows_ = 0;
  std::array<std::size_t, bucket_ends.size() + 1> buckets_{};
  double seconds_ = 0;
};

}  // namespace coverset::serve
