#include "input/audit_labels.h"

#include "base/fail.h"
#include "coverset/bags.h"

namespace coverset {

AuditLabels::AuditLabels(const Rows& audit, std::string origin)
    : origin_(std::move(origin)),
      unmet_(audit.ids.begin(), audit.ids.end()),
      has_groups_(!audit.groups.empty()) {
  for (std::size_t i = 0; i < audit.ids.size(); ++i)
    cases_[audit.ids[i]] = {audit.labels[i], has_groups_ ? audit.groups[i] : ""};
}

void AuditLabels::add_to(Schema& schema, Rows& rows, std::size_t count, bool is_last) {
  std::vector<std::string> groups(count);
  rows.labels.assign(count, "");
  for (std::size_t i = 0; i < count; ++i) {
    auto found = cases_.find(rows.id(i));
    for (const Per per : {Per::slide, Per::group}) {
      if (found == cases_.end()) found = cases_.find(std::string(bag_of(rows, i, per)));
    }
    if (found == cases_.end()) continue;
    rows.labels[i] = found->second.label;
    groups[i] = found->second.group;
    unmet_.erase(found->first);
  }
  if (rows.groups.empty() && has_groups_) {
    rows.groups = std::move(groups);
    schema.account.patients_from = origin_;
  }
  schema.account.labels_from = "the audit " + origin_;
  if (is_last && !unmet_.empty())
    fail(
        "{}: it lacks {} of the cases of the audit {}, such as {:?}. An audit counts only while it "
        "is whole, so give the rows that were logged",
        schema.origin, unmet_.size(), origin_, *unmet_.begin());
}

}  // namespace coverset
