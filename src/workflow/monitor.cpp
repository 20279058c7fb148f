#include <fmt/ranges.h>

#include <map>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/answers.h"
#include "data/rows.h"
#include "input/join.h"
#include "input/labels.h"
#include "input/marks.h"
#include "monitor/labelled_rows.h"
#include "results/log/answer_log.h"
#include "wording/phrases.h"
#include "workflow/label_origins.h"
#include "workflow/listening.h"

namespace coverset::workflow {
namespace {

/// A table of true labels, and the logged row that each is for.
class LateLabels {
 public:
  LateLabels(Table& table, Asked& asked, const Needs& needs, const Listener& listener)
      : origin_(table.origin()) {
    Schema schema{.warnings = table.warnings};
    ColumnRoles roles = find_roles(table, Side::second, asked, {}, needs);
    check_named_columns({&table}, asked, origin_);
    if (!roles.label && asked->label_columns.empty()) seek_marks(table, roles, needs, schema);
    if (!roles.id) roles.id = roles.path;
    if (!roles.id || !roles.has_labels())
      fail(
          "{}: it needs an `id` or `path` column to find its rows in the log, and a `label` "
          "column. "
          "Name them with ‹id_column› and ‹label_column›. It has: {}",
          origin_, listed(table.names()));
    warn_of_assumptions(table, roles, asked, schema);
    tell_each(listener, "input", schema.warnings);
    table_ = read_rows(table, roles, table.checked_size());
    table_ = select_details(table_, LabelSieve().sift(table_.labels));
    matcher_ = Matcher(table_.ids);
    for (std::size_t i = 0; i < table_.ids.size(); ++i) {
      const std::size_t first = matcher_.exact(table_.ids[i]).value_or(i);
      labels_ += first == i ? 1 : 0;
      if (folded(table_.labels[first]) != folded(table_.labels[i]))
        fail("{}: the id {:?} has two labels, {} and {}. Keep one", origin_, table_.ids[i],
             table_.labels[first], table_.labels[i]);
    }
  }

  /// Whether the table has a label for it.
  bool take(const LoggedRow& row) {
    const auto exact = matcher_.exact(row.id);
    const std::vector<std::size_t> places = exact ? std::vector{*exact} : matcher_.loose(row.id);
    if (places.size() != 1) return false;
    Match& match = matches_.try_emplace(places[0], Match{row, exact.has_value()}).first->second;
    if (match.exact && !exact) return false;
    if (exact && !match.exact) match = {row, true};
    if (match.row && match.row->key != row.key) match.row.reset();
    return true;
  }

  void give_to(LogMonitor& monitor, const Listener& listener) {
    if (matches_.empty() && labels_ > 0)
      fail(
          "{}: none of its ids, such as {:?}, is in the log. They must be as `predict` printed "
          "them",
          origin_, table_.ids[0]);
    std::vector<std::string> repeated;
    for (auto& [place, match] : matches_) {
      std::optional<LoggedRow>& row = match.row;
      if (!row) {
        repeated.push_back(table_.ids[place]);
        continue;
      }
      row->label = table_.labels[place];
      if (!table_.groups.empty() && !table_.groups[place].empty())
        row->group = table_.groups[place];
      monitor.add_label(*row, origin_);
    }
    if (!repeated.empty())
      tell(listener, "left-out",
           fmt::format("{}: {} labels are left out, since each one's id stands for several images "
                       "in the log: {}. Give every image a name of its own",
                       origin_, repeated.size(), listed(repeated)));
    if (matches_.size() < labels_)
      tell(listener, "left-out",
           fmt::format("{}: {} of its {} labels are for ids that are not in the log", origin_,
                       labels_ - matches_.size(), labels_));
  }

 private:
  struct Match {
    std::optional<LoggedRow> row;  // Nothing where there are several.
    bool exact;
  };

  std::string origin_;
  Rows table_;
  std::size_t labels_ = 0;
  Matcher matcher_{std::span<const std::string>()};
  std::map<std::size_t, Match> matches_;
};

/// An audit's cases, as the log has them.
class AuditedRows {
 public:
  explicit AuditedRows(LabelOrigin audit) : audit_(std::move(audit)) {
    for (const AuditCase& one : audit_.cases) rows_[one.key];
  }

  void take(const LoggedRow& row) {
    if (const auto found = rows_.find(row.key); found != rows_.end() && !found->second)
      found->second = row;
  }

  void give_to(LogMonitor& monitor, const std::filesystem::path& log) {
    for (const AuditCase& one : audit_.cases) {
      std::optional<LoggedRow>& row = rows_[one.key];
      if (!row)
        fail("{}: its case {:?} is not in {}. Give the log that the audit was drawn from",
             audit_.table, one.id, log.string());
      row->label = one.label;
      if (!one.group.empty()) row->group = one.group;
      monitor.add_label(*row, audit_.table);
    }
  }

 private:
  LabelOrigin audit_;
  std::map<std::uint64_t, std::optional<LoggedRow>> rows_;
};

std::optional<LateLabels> late_labels(const ReadOptions& options, const Needs& needs,
                                      const std::filesystem::path& log, const Listener& listener) {
  std::optional<LateLabels> late;
  Asked asked(options);
  if (const auto table = open_second_table(asked)) late.emplace(*table, asked, needs, listener);
  asked.refuse_unused(log.string());
  return late;
}

}  // namespace

Monitoring monitor(const Predictor& predictor, const std::filesystem::path& log,
                   const ReadOptions& labels, const Listener& listener) {
  return monitor_audited(predictor, log, {}, labels, listener);
}

Monitoring monitor_audited(const Predictor& predictor, const std::filesystem::path& log,
                           const ReadOptions& audit, const ReadOptions& labels,
                           const Listener& listener) {
  const Summary& summary = predictor.summary();
  Needs needs{.findings = !summary.findings.empty()};
  std::optional<AuditedRows> audited;
  needs.watch_labels = [&](const LabelOrigin& found) {
    if (!found.is_audit) return;
    mind_measured_labels(found, summary, listener);
    audited.emplace(found);
  };
  if (late_labels(audit, needs, log, listener) && !audited)
    fail(
        "{}: it has no `{}` column, so it is not a table that `audit` drew. Give other labels with "
        "‹labels›",
        audit.labels.empty() ? "the audit" : audit.labels.string(), audit_column);
  const bool was_audited = audited.has_value();
  if (was_audited) needs.watch_labels = nullptr;
  std::optional<LateLabels> late = late_labels(labels, needs, log, listener);
  if (audited && !was_audited) late.reset();  // The labels are themselves an audit.
  LogMonitor tests(predictor);
  LabelChoice choice;
  bool any_group = false;
  std::vector<double> alpha = read_log(log, predictor, [&](const LoggedRow& row) {
    tests.add(row);
    any_group = any_group || !row.group.empty();
    if (audited) audited->take(row);
    const bool is_late = late && late->take(row);
    if (!is_late && !row.label.empty()) tests.add_label(row, log.string());
    const bool is_clear = !summary.findings.empty() && row.set.empty();
    const std::int32_t decision = row.reviewed ? Prediction::review
                                  : is_clear   ? Prediction::no_finding
                                               : row.best;
    if (!row.in_support)
      choice.add(patient_key(row), decision_name(decision, summary.labels()),
                 summary.labels()[row.best], is_late || !row.label.empty());
  });
  if (late) late->give_to(tests, listener);
  std::optional<std::string> chosen = choice.describe();
  if (chosen || audited) tests.forget_labels();
  if (audited) audited->give_to(tests, log);
  Monitoring result = tests.finish(std::move(alpha));
  result.audited = audited.has_value();
  result.chosen_labels = std::move(chosen);

  if (auto text = describe_chosen_labels(result))
    tell(listener, "chosen-labels", std::move(*text), audited ? Severity::note : Severity::warning);
  if (result.unknown.rows > 0) tell(listener, "unknown-labels", describe(result.unknown, summary));
  if (auto text = describe_uncounted(result)) tell(listener, "caution", std::move(*text));
  if (!predictor.has_familiarity())
    tell(listener, "no-familiarity", describe_no_familiarity(summary));
  if (!any_group && uses_groups(summary) && 10 * summary.groups < 9 * summary.rows &&
      !summary.options.per)
    tell(listener, "input",
         fmt::format("{}: its rows name no patient, and the support set had several rows for some. "
                     "Alarms are more reliable if new rows have a `group` too",
                     log.string()));
  if (const auto& shift = result.shift) {
    const std::string cases = fmt::format(" Look first at the least familiar cases: {}.",
                                          fmt::join(shift->least_familiar, ", "));
    tell(listener, "shift", describe(*shift) + (shift->least_familiar.empty() ? "" : cases),
         Severity::alarm);
  }
  if (result.errors && result.errors->alarm)
    tell(listener, "errors", describe(*result.errors), Severity::alarm);
  if (!result.shortfalls.empty())
    tell(listener, "shortfall", describe(result.shortfalls), Severity::alarm);
  if (result.mix && result.mix->alarm)
    tell(listener, "mix", describe(*result.mix), Severity::alarm);
  return result;
}

}  // namespace coverset::workflow
