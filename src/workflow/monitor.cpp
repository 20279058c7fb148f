#include <map>
#include <unordered_map>

#include "base/fail.h"
#include "base/text.h"
#include "grouping/name_fields.h"
#include "input/label_checks.h"
#include "input/labels_file.h"
#include "results/log/answer_log.h"
#include "wording/phrases.h"
#include "workflow/listening.h"

namespace coverset::workflow {
namespace {

/// A table of true labels, and the logged row that each is for.
class LateLabels {
 public:
  LateLabels(const ReadOptions& options, const Listener& listener)
      : origin_(options.labels.string()) {
    Schema schema;
    table_ = read_label_table(options, schema);
    pass_on_warnings(schema, listener);
    if (table_.ids.empty())
      fail(
          "{}: it has no `id` or `path` column to find its rows in the log. Name one with "
          "‹id_column›",
          origin_);
    clear_missing(table_.labels);
    for (std::size_t i = 0; i < table_.labels.size(); ++i) {
      if (table_.labels[i].empty()) continue;
      const std::size_t first = by_id_.try_emplace(table_.ids[i], i).first->second;
      if (folded(table_.labels[first]) != folded(table_.labels[i]))
        fail("{}: the id {:?} has two labels, {} and {}. Keep one", origin_, table_.ids[i],
             table_.labels[first], table_.labels[i]);
      if (first != i) continue;
      const auto [entry, is_new] = by_name_.try_emplace(name_of_file(table_.ids[i]), i);
      if (!is_new) entry->second.reset();
    }
  }

  /// Whether the table has a label for it.
  bool take(const LoggedRow& row) {
    const auto place = find(row.id);
    if (!place) return false;
    const auto [match, is_new] = matches_.try_emplace(*place, row);
    if (match->second && match->second->key != row.key) match->second.reset();
    return true;
  }

  void give_to(LogMonitor& monitor, const Listener& listener) {
    if (matches_.empty() && !by_id_.empty())
      fail(
          "{}: none of its ids, such as {:?}, is in the log. They must be as `predict` printed "
          "them",
          origin_, table_.ids[0]);
    std::vector<std::string> repeated;
    for (auto& [place, row] : matches_) {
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
    if (matches_.size() < by_id_.size())
      tell(listener, "left-out",
           fmt::format("{}: {} of its {} labels are for ids that are not in the log", origin_,
                       by_id_.size() - matches_.size(), by_id_.size()));
  }

 private:
  static std::string name_of_file(const std::string& id) {
    return group_key(stem_of_path(with_slashes(id)));
  }

  /// Either may lack the file's ending, or some of the other's first folders.
  std::optional<std::size_t> find(const std::string& id) const {
    if (const auto exact = by_id_.find(id); exact != by_id_.end()) return exact->second;
    const auto named = by_name_.find(name_of_file(id));
    const std::optional<std::size_t> place = named == by_name_.end() ? std::nullopt : named->second;
    if (!place) return std::nullopt;
    const auto folders = [](const std::string& path) {
      const std::string whole = '/' + with_slashes(path);
      return whole.substr(0, whole.rfind('/'));
    };
    const std::string own = folders(id);
    const std::string given = folders(table_.ids[*place]);
    return own.ends_with(given) || given.ends_with(own) ? place : std::nullopt;
  }

  std::string origin_;
  Rows table_;
  std::unordered_map<std::string, std::size_t> by_id_;
  // These two hold nothing where there are several.
  std::unordered_map<std::string, std::optional<std::size_t>> by_name_;
  std::map<std::size_t, std::optional<LoggedRow>> matches_;
};

}  // namespace

Monitoring monitor(const Predictor& predictor, const std::filesystem::path& log,
                   const ReadOptions& labels, const Listener& listener) {
  const Summary& summary = predictor.summary();
  std::optional<LateLabels> late;
  if (!labels.labels.empty()) {
    ReadOptions reading = labels;
    reading.expects_findings = !summary.findings.empty();
    late.emplace(reading, listener);
  }
  LogMonitor tests(predictor);
  bool any_group = false;
  std::size_t odd_labels = 0;
  std::string first_odd_label;
  std::vector<double> alpha = read_log(log, predictor, [&](const LoggedRow& row) {
    tests.add(row);
    any_group = any_group || !row.group.empty();
    if ((late && late->take(row)) || row.label.empty()) return;
    // A log cannot be corrected, so one odd label in it must not stop the tests.
    try {
      tests.add_label(row, log.string());
    } catch (const InputError& error) {
      if (odd_labels++ == 0) first_odd_label = error.what();
    }
  });
  if (late) late->give_to(tests, listener);
  Monitoring result = tests.finish(std::move(alpha));

  if (odd_labels > 0)
    tell(listener, "left-out",
         fmt::format("{} logged labels are left out. {}", odd_labels, first_odd_label));
  if (auto text = describe_uncounted(result)) tell(listener, "caution", std::move(*text));
  if (!predictor.has_familiarity())
    tell(listener, "no-familiarity", describe_no_familiarity(summary));
  if (!any_group && uses_groups(summary) && 10 * summary.groups < 9 * summary.rows &&
      !summary.options.per)
    tell(listener, "input",
         fmt::format("{}: its rows name no patient, and the support set had several rows for some. "
                     "Alarms are more reliable if new rows have a `group` too",
                     log.string()));
  if (result.shift) tell(listener, "shift", describe(*result.shift), Severity::alarm);
  if (!result.shortfalls.empty())
    tell(listener, "shortfall", describe(result.shortfalls), Severity::alarm);
  if (result.mix && result.mix->alarm)
    tell(listener, "mix", describe(*result.mix), Severity::alarm);
  return result;
}

}  // namespace coverset::workflow
