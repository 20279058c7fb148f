#include "workflow/label_origins.h"

#include <algorithm>

#include "base/fail.h"
#include "data/classes.h"
#include "workflow/listening.h"

namespace coverset::workflow {

void mind_label_origin(const LabelOrigin& found, const Listener& listener) {
  if (found.doubt && !found.flaw)
    tell(listener, "chosen-labels",
         fmt::format("{}: it holds a predictor's results, and {}. If rows were removed by their "
                     "answers, the rest can neither calibrate nor measure a predictor",
                     found.table, *found.doubt));
  if (!found.flaw) return;
  if (found.is_audit)
    fail(
        "{}: it is an audit, and {}. An audit is a random sample only while it is whole, so label "
        "every case that was drawn, the easy ones too",
        found.table, *found.flaw);
  tell(listener, "chosen-labels",
       fmt::format("{}: its labels follow a predictor's decisions: {}. Such cases are not like new "
                   "ones, so they can neither calibrate nor measure a predictor. `audit` draws "
                   "cases that can",
                   found.table, *found.flaw));
}

void mind_measured_labels(const LabelOrigin& found, const Summary& summary,
                          const Listener& listener) {
  mind_label_origin(found, listener);
  const auto untold = std::ranges::count_if(found.cases, says_cannot_tell, &AuditCase::label);
  if (untold == 0 || summary.options.cannot_tell == CannotTell::leave_out ||
      std::ranges::any_of(summary.classes, says_cannot_tell))
    return;
  fail(
      "{}: it is an audit, and {} of its {} cases are labelled `{}`. The predictor's promise is "
      "for every image, and the others alone would flatter it. Resolve them by a second reader or "
      "the patients' records",
      found.table, untold, found.cases.size(), cannot_tell_label);
}

void FitOrigins::add(const LabelOrigin& found, bool only_trains) {
  if (only_trains) {
    if (found.is_results && (found.flaw || found.doubt)) chosen_ = found.table;
    return;
  }
  has_audit_ |= found.is_audit;
  has_results_ |= found.is_results;
  if (found.is_results && options_.random_sample) return;
  if (found.is_audit || !found.flaw) return mind_label_origin(found, listener_);
  fail(
      "{}: it holds a predictor's results, and its labels follow the decisions: {}. Such cases "
      "are not like new ones, so sets that they calibrate miss more often than they promise. Draw "
      "a random sample with `coverset audit`, and label all of it. Then there are two ways on:\n"
      "  Fit on the old support set and the audit, and leave these cases out.\n"
      "  Fit on the audit alone, with the old support set and these cases as ‹train_only›. That "
      "needs enough audited patients in each class.\n"
      "If these cases are a random sample after all, give ‹random_sample›",
      found.table, *found.flaw);
}

void FitOrigins::conclude(std::size_t support_inputs) const {
  if (options_.random_sample && !options_.max_error && !has_results_)
    fail<OptionError>(
        "‹random_sample› needs ‹max_error› or a table of a predictor's results, and would do "
        "nothing here. Leave it out");
  if (chosen_.empty() || (has_audit_ && support_inputs == 1)) return;
  tell(listener_, "chosen-labels",
       fmt::format("{}: a predictor chose these cases, so they may train only if it had seen no "
                   "patient of this support set. If it was fitted on any of them, there is no "
                   "guarantee: let the latest audit alone calibrate",
                   chosen_));
}

}  // namespace coverset::workflow
