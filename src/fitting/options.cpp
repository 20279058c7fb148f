#include "coverset/options.h"

#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "data/outcomes.h"
#include "scores/score.h"
#include "solvers/solver.h"

namespace coverset {

namespace {

struct NamedNumbers {
  std::optional<double> unnamed;
  std::map<std::string, double> named;
};

/// Reads text such as "0.1,mel=0.02".
NamedNumbers parse_named(std::string_view text, std::string_view what, std::string_view example) {
  NamedNumbers numbers;
  std::string name;  // Grows when a class's name has commas.
  for (std::size_t begin = 0, end = 0; begin <= text.size(); begin = end + 1) {
    end = std::min(text.find(',', begin), text.size());
    const std::string_view part = text.substr(begin, end - begin);
    const std::size_t equals = part.rfind('=');
    const bool named = equals != std::string_view::npos;
    const auto number = parse_number(trimmed(named ? part.substr(equals + 1) : part));
    if (number && named) {
      name += part.substr(0, equals);
      if (!numbers.named.emplace(trimmed(name), *number).second)
        fail<OptionError>("{} is '{}'; it names {} twice", what, text, name);
      name.clear();
    } else if (number && !numbers.unnamed && name.empty()) {
      numbers.unnamed = number;
    } else {
      name += fmt::format("{},", part);
    }
  }
  if (!name.empty()) fail<OptionError>("{} is '{}'; write it like {}", what, text, example);
  return numbers;
}

void check_confidence(const FitOptions& options) {
  const auto confidence = options.chosen_confidence();
  if (!confidence) return;
  if (!(*confidence >= 0.5 && *confidence < 1))
    fail<OptionError>("the confidence is {}; it must be at least 0.5 and below 1", *confidence);
  if (options.max_error && !(*options.max_error > 0 && *options.max_error < 1))
    fail<OptionError>("‹max_error› is {}; it must be above 0 and below 1", *options.max_error);
  const std::string_view asked = options.max_error ? "max_error" : "confidence";
  if (options.procedure == Procedure::full)
    fail<OptionError>("‹{}› is proved only for split conformal; leave out ‹procedure=full›", asked);
  if (options.count == Count::images)
    fail<OptionError>("‹{}› needs each group to count once; leave out ‹count=images›", asked);
}

void check_as_one(const FitOptions& options) {
  if (options.as_one.empty()) return;
  if (!is_by_class(options.guarantee))
    fail<OptionError>("‹guarantee={}› already takes all classes as one. Leave out ‹as_one›",
                      name_of(options.guarantee));
  if (!options.all_findings && options.outcomes.empty())
    fail<OptionError>(
        "‹as_one› names an outcome, so it needs ‹outcome›. For findings, give ‹all_findings› "
        "‹as_one=findings›");
  if (!options.all_findings) return;
  if (options.as_one.size() > 1 || folded(options.as_one[0]) != "findings")
    fail<OptionError>("with ‹all_findings›, the only choice is ‹as_one=findings›");
  if (options.procedure == Procedure::full)
    fail<OptionError>(
        "‹as_one=findings› is proved only for split conformal; leave out ‹procedure=full›");
}

}  // namespace

Alpha Alpha::parse(std::string_view text, const Alpha& before) {
  const auto [overall, by_class] = parse_named(text, "alpha", "0.1 or 0.1,mel=0.02");
  return (overall ? Alpha(*overall) : before).with(by_class);
}

Prevalence parse_prevalence(std::string_view text) {
  constexpr std::string_view example = "cancer=0.05,other=0.95";
  auto [unnamed, shares] = parse_named(text, "the prevalence", example);
  if (unnamed) fail<OptionError>("the prevalence is '{}'; write it like {}", text, example);
  return std::move(shares);
}

Alpha Alpha::with(const std::map<std::string, double>& changes) const {
  std::vector<std::string> names;
  names.reserve(changes.size());
  for (const auto& [name, rate] : changes) names.push_back(name);
  const NameIndex changed(names);
  Alpha result = *this;
  std::erase_if(result.by_class,
                [&](const auto& one) { return changed.find(one.first).has_value(); });
  result.by_class.insert(changes.begin(), changes.end());
  return result;
}

std::string Alpha::text() const {
  std::string result = fmt::format("{}", overall);
  for (const auto& [name, rate] : by_class) result += fmt::format(",{}={}", name, rate);
  return result;
}

void Alpha::validate(Guarantee guarantee) const {
  const auto is_rate = [](double rate) { return rate > 0 && rate < 1; };
  bool valid = is_rate(overall);
  for (const auto& [name, rate] : by_class) valid = valid && is_rate(rate);
  if (!valid) fail<OptionError>("alpha is {}; a miss rate must be above 0 and below 1", text());
  if (!by_class.empty() && !is_by_class(guarantee)) {
    fail<OptionError>("alpha is {}; a miss rate for one class needs the class guarantee, not {}",
                      text(), name_of(guarantee));
  }
}

std::vector<double> Alpha::resolve(std::span<const std::string> classes,
                                   const Outcomes& outcomes) const {
  std::vector<double> rates(classes.size(), overall);
  const ClassFinder finder(classes, outcomes);
  for (const bool for_outcomes : {true, false}) {
    std::vector<bool> named(classes.size());
    for (const auto& [name, rate] : by_class) {
      const auto [found, is_outcome] = finder.find(name, "alpha");
      if (is_outcome != for_outcomes) continue;
      if (named[found[0]]) fail<OptionError>("alpha is {}; it names {} twice", text(), name);
      named[found[0]] = true;
      for (const std::size_t c : found) rates[c] = rate;
    }
  }
  for (std::size_t c = 0; c < rates.size(); ++c) {
    const std::size_t first = outcomes.ranked_as(c);
    if (rates[c] != rates[first])
      fail<OptionError>("alpha is {}, but {} and {} are calibrated as one, so they share one rate",
                        text(), classes[first], classes[c]);
  }
  return rates;
}

void FitOptions::validate() const {
  alpha.validate(guarantee);
  check_outcomes(outcomes);
  check_confidence(*this);
  check_as_one(*this);
  if (pool != Pooling::mean && !per)
    fail<OptionError>(
        "‹pool› says how the rows of a group or slide are combined, so it needs ‹per›");
  if (!(visual_weight >= 0 && visual_weight <= limits::visual_weight)) {
    fail<OptionError>("the visual weight is {}; it must be from 0 to {}", visual_weight,
                      limits::visual_weight);
  }
  const SolverRule& rule = rule_for(*this);
  if (visual_weight != 1 && !rule.has_visual_weight) {
    fail<OptionError>("the visual weight is {}; only the ss-text solver has one", visual_weight);
  }
  if (combine != Combine::site_aware && !rule.combines_experts) {
    fail<OptionError>("combine is {}; only the ensemble solver has experts to combine",
                      name_of(combine));
  }
  if (rule.combines_experts && procedure == Procedure::full) {
    fail<OptionError>(
        "the procedure is full; an ensemble's experts cannot be refitted, so it needs "
        "‹procedure=split›");
  }
  if (rule.split_only && procedure == Procedure::full)
    fail<OptionError>("the procedure is full; {} works only with ‹procedure=split›", rule.name);
  if (ordered.size() > limits::grades)
    fail<OptionError>("{} grades exceed the limit of {}", ordered.size(), limits::grades);
  std::set<std::string> grades;
  for (const std::string& grade : ordered) {
    if (!grades.insert(folded(grade)).second)
      fail<OptionError>("‹ordered› repeats the class {:?}; name each once", grade);
  }
  if (score == Score::ordinal && ordered.empty())
    fail<OptionError>("the ordinal score needs the classes' order, which fit takes as ‹ordered›");
  if (!randomised && !rule_for(chosen_score()).takes_draw) {
    fail<OptionError>("the {} score has no randomness to turn off", name_of(chosen_score()));
  }
}

}  // namespace coverset
