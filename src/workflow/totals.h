#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "coverset/deployment.h"
#include "workflow/listening.h"

namespace coverset::workflow {

inline void sound_alarms(const Deployment& deployed, const Evaluation& found,
                         const Listener& listener) {
  const Summary& summary = deployed.predictor().summary();
  if (!deployed.predictor().has_familiarity() &&
      (summary.content == Content::features || deployed.options().needs_alarm))
    tell(listener, "no-familiarity", describe_no_familiarity(summary));
  const auto sound = [&](const char* code, const std::string& text) {
    tell(listener, code, text, Severity::alarm);
  };
  if (!found.shortfalls.empty()) sound("shortfall", describe(found.shortfalls));
  if (found.excess_error)
    sound("excess-error", describe_excess_error(*found.excess_error, summary));
  if (found.shift && found.shift->alarm) sound("shift", describe(*found.shift));
  if (found.mix && found.mix->alarm) sound("mix", describe(*found.mix));
}

/// What can be said of some answers only when all are in.
class Totals {
 public:
  explicit Totals(const Deployment& deployed)
      : deployed_(deployed),
        monitor_(deployed.predictor()),
        mix_(deployed.predictor()),
        sizes_(deployed.predictor()) {}

  void add(const Rows& rows, const Prediction& prediction) {
    monitor_.add(rows, prediction);
    mix_.add(rows, prediction);
    sizes_.add(rows);
    returning_ += std::count(prediction.returning.begin(), prediction.returning.end(), true);
    small_bags_ += std::count(prediction.small_bag.begin(), prediction.small_bag.end(), true);
    rows_ += prediction.size();
    unreadable_ += std::ranges::count(prediction.best, Prediction::unreadable);
    from_new_sources_ +=
        std::count(prediction.new_source.begin(), prediction.new_source.end(), true);
  }

  std::optional<Shift> conclude(const Listener& listener) const {
    if (from_new_sources_ > 0)
      tell(listener, "new-source",
           describe_new_sources(deployed_.predictor().summary(), from_new_sources_));
    if (returning_ > 0) tell(listener, "returning", describe_returning(returning_));
    if (small_bags_ > 0)
      tell(listener, "small-bag",
           describe_small_bags(deployed_.predictor().summary(), small_bags_));
    tell_each(listener, "sizes", sizes_.warnings());
    if (unreadable_ > 0) {
      const std::optional<Per> per = deployed_.predictor().summary().options.per;
      tell(
          listener, "unreadable",
          fmt::format(
              "{} of {} {} cannot be read. Their rows hold every label and the flag `unreadable`{}",
              unreadable_, rows_, per ? fmt::format("{}s", name_of(*per)) : "images",
              per ? " or `no-tissue`" : ""),
          Severity::error);
    }
    Evaluation unlabelled;
    unlabelled.shift = monitor_.result();
    unlabelled.mix = mix_.result();
    sound_alarms(deployed_, unlabelled, listener);
    return unlabelled.shift;
  }

 private:
  const Deployment& deployed_;
  ShiftMonitor monitor_;
  MixMonitor mix_;
  SizeMonitor sizes_;
  std::size_t returning_ = 0;
  std::size_t small_bags_ = 0;
  std::size_t rows_ = 0;
  std::size_t unreadable_ = 0;
  std::size_t from_new_sources_ = 0;
};

}  // namespace coverset::workflow
