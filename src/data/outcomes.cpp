#include "data/outcomes.h"

#include <algorithm>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/spelling.h"

namespace coverset {
namespace {

constexpr std::int32_t unplaced = -1;

/// A class's name may have commas, so a part that names no class goes with the next.
std::vector<std::size_t> members_of(const OutcomeOption& outcome, const std::string& origin,
                                    std::span<const std::string> classes, const NameIndex& index) {
  std::vector<std::size_t> members;
  std::string name;
  for (const std::string& part : outcome.classes) {
    const auto found = index.find(name += part);
    if (found) {
      members.push_back(static_cast<std::size_t>(*found));
      name.clear();
    } else {
      name += ',';
    }
  }
  if (!name.empty()) {
    name.erase(name.find(','));
    fail("{}: the outcome {} names the unknown class {:?}; the classes are {}", origin,
         outcome.name, name, listed_for(name, classes));
  }
  return members;
}

void order_by_grade(const std::string& origin, std::span<const std::string> classes,
                    Outcomes& outcomes) {
  Outcomes graded;
  for (std::size_t c = 0; c < classes.size(); ++c) {
    const std::string& name = outcomes.names[outcomes.of_class[c]];
    if (c == 0 || name != graded.names.back()) {
      if (std::ranges::count(graded.names, name) > 0) {
        fail(
            "{}: under ‹ordered› an outcome must be a run of neighbouring grades, and {} is not: "
            "it has {} but not {}. Give each run an ‹outcome› of its own",
            origin, name, classes[c], classes[c - 1]);
      }
      graded.names.push_back(name);
    }
    graded.of_class.push_back(static_cast<std::int32_t>(graded.names.size() - 1));
  }
  outcomes = std::move(graded);
}

void calibrate_as_one(const std::string& origin, std::span<const std::string> names,
                      Outcomes& outcomes) {
  const NameIndex index(outcomes.names);
  for (std::int32_t c = 0; !names.empty() && c < std::ssize(outcomes.of_class); ++c)
    outcomes.first_as_one.push_back(c);
  for (const std::string& name : names) {
    const auto outcome = index.find(name);
    if (!outcome)
      fail("{}: ‹as_one› names the unknown outcome {:?}; the outcomes are {}", origin, name,
           listed_for(name, outcomes.names));
    if (std::ranges::count(outcomes.of_class, *outcome) < 2)
      fail("{}: the outcome {} has one class, so ‹as_one› would do nothing", origin, name);
    const auto first = std::ranges::find(outcomes.of_class, *outcome) - outcomes.of_class.begin();
    for (std::size_t c = 0; c < outcomes.of_class.size(); ++c) {
      if (outcomes.of_class[c] == *outcome)
        outcomes.first_as_one[c] = static_cast<std::int32_t>(first);
    }
  }
}

/// Each finding's absence keeps a calibration of its own.
Outcomes findings_as_one(std::int32_t classes) {
  Outcomes joined;
  for (std::int32_t c = 0; c < classes; ++c) joined.first_as_one.push_back(2 * c < classes ? 0 : c);
  return joined;
}

}  // namespace

OutcomeOption OutcomeOption::parse(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos)
    fail<OptionError>("the outcome is {:?}; write it like cancer=akiec,bcc,mel", text);
  OutcomeOption outcome{std::string(trimmed(text.substr(0, equals)))};
  for (std::size_t begin = equals + 1, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find(',', begin), text.size());
    outcome.classes.emplace_back(trimmed(text.substr(begin, end - begin)));
  }
  return outcome;
}

void check_outcomes(std::span<const OutcomeOption> outcomes) {
  std::set<std::string> names;
  for (const auto& [name, classes] : outcomes) {
    if (!is_printable(name) || name.find('|') != std::string::npos)
      fail<OptionError>("an outcome is named {:?}; a name must be printable text with no |", name);
    if (folded(name) == review_name) {
      fail<OptionError>(
          "an outcome is named {}, which is the decision that sends a row to review. Give it "
          "another name",
          name);
    }
    if (!names.insert(folded(name)).second)
      fail<OptionError>("two outcomes are named {}; give each once, with all its classes", name);
    if (classes.empty()) fail<OptionError>("the outcome {} names no class", name);
  }
}

Outcomes find_outcomes(const std::string& origin, std::span<const std::string> classes,
                       const FitOptions& options) {
  if (options.joins_findings()) return findings_as_one(static_cast<std::int32_t>(classes.size()));
  if (options.outcomes.empty()) return {};
  const NameIndex index(classes);
  Outcomes outcomes{{}, std::vector(classes.size(), unplaced)};
  for (const OutcomeOption& outcome : options.outcomes) {
    const auto own = static_cast<std::int32_t>(outcomes.names.size());
    outcomes.names.push_back(outcome.name);
    for (const std::size_t c : members_of(outcome, origin, classes, index)) {
      const std::int32_t before = std::exchange(outcomes.of_class[c], own);
      if (before == unplaced || before == own) continue;
      fail<OptionError>("the class {} is in two outcomes, {} and {}; it can be in only one",
                        classes[c], outcomes.names[before], outcome.name);
    }
  }
  if (std::ranges::count(outcomes.of_class, unplaced) > 0) {
    const auto named = NameIndex(outcomes.names).find(OutcomeOption::other);
    std::ranges::replace(outcomes.of_class, unplaced,
                         named.value_or(static_cast<std::int32_t>(outcomes.names.size())));
    if (!named) outcomes.names.emplace_back(OutcomeOption::other);
  }
  if (outcomes.names.size() < 2) {
    fail("{}: the outcome {} holds every class, so there is nothing to decide", origin,
         outcomes.names[0]);
  }
  for (std::int32_t o = 0; const std::string& name : outcomes.names) {
    if (const auto c = index.find(name); c && outcomes.of_class[*c] != o) {
      fail(
          "{}: the outcome {} is named after a class that it does not hold, which is in {}. Give "
          "the outcome another name, as in ‹outcome=NAME=CLASS,...›",
          origin, name, outcomes.names[outcomes.of_class[*c]]);
    }
    ++o;
  }
  if (!options.ordered.empty()) order_by_grade(origin, classes, outcomes);
  calibrate_as_one(origin, options.as_one, outcomes);
  return outcomes;
}

std::vector<std::int32_t> labels_for(std::span<const std::int32_t> classes,
                                     const Outcomes& outcomes) {
  std::vector<std::int32_t> labels(classes.size());
  std::ranges::transform(classes, labels.begin(), [&](std::int32_t c) { return outcomes.of(c); });
  return labels;
}

ClassFinder::ClassFinder(std::span<const std::string> classes, const Outcomes& outcomes)
    : classes_(classes),
      outcomes_(outcomes),
      class_index_(classes),
      outcome_index_(outcomes.names) {}

ClassFinder::Found ClassFinder::find(const std::string& name, std::string_view asker) const {
  if (const auto outcome = outcome_index_.find(name)) {
    Found found{{}, true};
    for (std::size_t c = 0; c < classes_.size(); ++c) {
      if (outcomes_.of(c) == *outcome) found.classes.push_back(c);
    }
    return found;
  }
  if (const auto c = class_index_.find(name)) return {{static_cast<std::size_t>(*c)}};
  if (name.starts_with(class_prefix)) {
    if (const auto c = class_index_.find(name.substr(class_prefix.size())))
      return {{static_cast<std::size_t>(*c)}};
  }
  std::vector<std::string> known(classes_.begin(), classes_.end());
  known.insert(known.end(), outcomes_.names.begin(), outcomes_.names.end());
  fail("{} names the unknown class '{}'; the classes are {}{}.{}", asker, name, listed(classes_),
       outcomes_.empty() ? "" : ", and the outcomes are " + listed(outcomes_.names),
       suggestion(name, known));
}

}  // namespace coverset
