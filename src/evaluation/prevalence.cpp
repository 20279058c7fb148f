#include "evaluation/prevalence.h"

#include <algorithm>
#include <cmath>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "data/outcomes.h"

namespace coverset {

ClassMix::ClassMix(const Prevalence& prevalence, const Summary& summary)
    : part_of_class(summary.classes.size()) {
  if (prevalence.empty()) return;
  if (!summary.findings.empty())
    fail<OptionError>(
        "‹prevalence› is for classes that exclude each other, and the predictor has findings");
  const ClassFinder finder(summary.classes, summary.outcomes);
  std::vector<bool> named(summary.classes.size());
  double total = 0;
  for (const auto& [name, share] : prevalence) {
    if (!(share >= 0 && share <= 1))
      fail<OptionError>("the prevalence of {} is {}; a share must be from 0 to 1", name, share);
    total += share;
    const std::vector<std::size_t> classes = finder.find(name, "the prevalence").classes;
    for (const std::size_t c : classes) {
      if (named[c])
        fail<OptionError>("the prevalence gives the class {} two shares", summary.classes[c]);
      named[c] = true;
      if (share > 0) part_of_class[c] = parts.size();
    }
    if (share > 0) parts.push_back({name, classes, share});
  }
  for (Part& part : parts) part.share /= total;
  constexpr double rounding = 0.005;
  if (std::abs(total - 1) <= rounding) return;
  fail<OptionError>(
      "the prevalence's shares sum to {:.4g}, and must sum to 1. Give a share for every class or "
      "outcome that occurs",
      total);
}

std::vector<double> ClassMix::class_shares(std::span<const Coverage> by_class) const {
  std::vector<double> shares(by_class.size());
  const std::vector<Part> whole{{"", every_index(shares.size()), 1}};
  for (const auto& [name, classes, share] : empty() ? whole : parts) {
    double rows = 0;
    for (const std::size_t c : classes) rows += static_cast<double>(by_class[c].rows);
    for (const std::size_t c : classes)
      shares[c] = share * static_cast<double>(by_class[c].rows) / rows;
  }
  return shares;
}

std::vector<std::string> ClassMix::check(std::span<const Coverage> by_class,
                                         const std::string& origin) const {
  std::vector<std::string> mixed;
  for (const auto& [name, classes, share] : parts) {
    if (std::ranges::all_of(classes, [&](std::size_t c) { return by_class[c].rows == 0; }))
      fail("{}: it has no rows of {}, so the figures cannot be estimated at that ‹prevalence›",
           origin, name);
    if (classes.size() > 1) mixed.push_back(name);
  }
  if (mixed.empty()) return {};
  return {fmt::format(
      "the classes within {} are assumed to have the same mix as in these rows, and the intervals "
      "do not allow for another. If these rows were chosen by class, give ‹prevalence› a share for "
      "each class"_marked,
      listed(mixed))};
}

}  // namespace coverset
