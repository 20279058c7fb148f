#include "monitor/label_choice.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/beta.h"

namespace coverset {
namespace {

constexpr double choice_level = 0.01;

/// Fisher's exact test that the first share is the larger, in Altham's beta-binomial form.
double fisher_p_value(std::size_t labelled, std::size_t cases, std::size_t other_labelled,
                      std::size_t other_cases) {
  if (labelled * other_cases <= other_labelled * cases) return 1;
  return beta_binomial_tail(static_cast<double>(labelled), cases,
                            static_cast<double>(other_labelled + 1),
                            static_cast<double>(other_cases - other_labelled));
}

}  // namespace

void LabelChoice::add(std::optional<std::uint64_t> patient, std::string_view decision,
                      std::string_view prediction, bool is_labelled) {
  if (patient && !patients_.insert(*patient).second) return;
  const auto share_of = [](Shares& shares, std::string_view name) {
    const auto found = shares.find(name);
    return &(found == shares.end() ? shares[std::string(name)] : found->second);
  };
  for (Share* const share :
       {&all_, share_of(by_decision_, decision), share_of(by_prediction_, prediction)}) {
    ++share->cases;
    share->labelled += is_labelled ? 1 : 0;
  }
}

std::optional<std::string> LabelChoice::describe() const {
  double least =
      choice_level / static_cast<double>(2 * (by_decision_.size() + by_prediction_.size()));
  std::optional<std::string> sign;
  for (const auto& [shares, kind] :
       {std::pair(&by_decision_, "decision"), {&by_prediction_, "prediction"}}) {
    for (const auto& [name, own] : *shares) {
      const Share rest{all_.cases - own.cases, all_.labelled - own.labelled};
      const double p = std::min(fisher_p_value(own.labelled, own.cases, rest.labelled, rest.cases),
                                fisher_p_value(rest.labelled, rest.cases, own.labelled, own.cases));
      if (p >= least) continue;
      least = p;
      sign = fmt::format("{} of the {} cases with the {} `{}` have a label, and {} of the other {}",
                         own.labelled, own.cases, kind, name, rest.labelled, rest.cases);
    }
  }
  return sign;
}

}  // namespace coverset
