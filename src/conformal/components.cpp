#include "conformal/components.h"

#include <algorithm>
#include <map>

#include "base/draws.h"
#include "base/vectors.h"
#include "conformal/confidence.h"
#include "solvers/ridge_fit.h"
#include "solvers/solver.h"

namespace coverset {
namespace {

/// So many groups' rows are enough to train on: as many as alpha 0.1 needs to rank among.
constexpr std::size_t enough_groups = 9;

struct Choice {
  bool thin = true;
  bool jackknife = false;
  bool halve = false;
};

bool leaves_groups_out(const FitOptions& options) {
  return options.procedure == Procedure::full && options.solver &&
         rule_for(*options.solver).leaves_groups_out;
}

class Groups {
 public:
  Groups(const RankedRows& rows, std::size_t classes, const FitOptions& options)
      : reference(rows, classes, options.guarantee, Count::groups),
        in_bin(reference.bins.count()),
        rows_(rows),
        classes_(classes),
        options_(options) {
    std::map<std::int32_t, std::size_t> numbers;
    for (std::size_t i = 0; i < rows.labels.size(); ++i) {
      const std::size_t g = numbers.try_emplace(rows.groups[i], numbers.size()).first->second;
      members.resize(numbers.size());
      members[g].push_back(i);
    }
    for (std::size_t g = 0; g < members.size(); ++g) {
      for (const std::size_t i : members[g]) {
        std::vector<std::size_t>& groups = in_bin[reference.bin_of_row[i]];
        if (groups.empty() || groups.back() != g) groups.push_back(g);
      }
    }
  }

  /// Thinning is right unless it leaves too few rows of the other classes to train on.
  Choice choose(std::size_t bin, std::size_t least_halved) const {
    const std::size_t having = in_bin[bin].size();
    const std::size_t lacking = members.size() - having;
    const bool many = !is_by_class(options_.guarantee) && having >= enough_groups * classes_;
    if (!leaves_groups_out(options_) || lacking >= enough_groups || 2 * lacking >= having || many)
      return {};
    // This count looks at the ranked groups, and trading one for the new patient can move it by 1.
    // Taking both rules at the threshold is what keeps the guarantee.
    const auto mixed = std::ranges::count_if(in_bin[bin], [&](std::size_t g) {
      return std::ranges::any_of(members[g], [&](std::size_t i) {
        return rows_.labels[i] != rows_.labels[members[g][0]];
      });
    });
    const std::size_t threshold = std::max<std::size_t>(having / 2, 1);
    const bool needs_more = std::cmp_greater_equal(mixed, threshold);
    // No trade changes `having`, so it may choose between those two rules.
    const bool halves = least_halved > 0 && ranked_half(having) >= least_halved;
    return {.thin = std::cmp_less_equal(mixed, threshold),
            .jackknife = needs_more && !halves,
            .halve = needs_more && halves};
  }

  /// Each of those groups keeps its row in the bin that has the least key, and nothing else.
  std::vector<std::size_t> dropped_for(std::size_t bin, std::span<const std::size_t> thinned,
                                       std::span<const std::uint64_t> keys) const {
    std::vector<std::size_t> dropped;
    for (const std::size_t g : thinned)
      std::ranges::remove_copy(members[g], std::back_inserter(dropped), kept_row(bin, g, keys));
    std::ranges::sort(dropped);
    return dropped;
  }

  /// A random half of the bin's groups is thinned and ranked. The others only train, with all their
  /// rows.
  Component halved(std::size_t bin, std::span<const std::uint64_t> keys) const {
    std::vector<std::size_t> groups = in_bin[bin];
    // Hashed again, since the least of many keys is smaller than the least of few.
    std::ranges::sort(groups, {}, [&](std::size_t g) {
      return random_bits(keys[kept_row(bin, g, keys)], options_.seed, Purpose::calibrating_rows);
    });
    const auto ranked = std::span(groups).first(ranked_half(groups.size()));
    Component component{Component::Rule::full, {bin}, dropped_for(bin, ranked, keys)};
    for (const std::size_t g : std::span(groups).subspan(ranked.size()))
      std::ranges::copy(members[g], std::back_inserter(component.unranked));
    std::ranges::sort(component.unranked);
    return component;
  }

  Reference reference;
  std::vector<std::vector<std::size_t>> members;
  std::vector<std::vector<std::size_t>> in_bin;

 private:
  std::size_t kept_row(std::size_t bin, std::size_t group,
                       std::span<const std::uint64_t> keys) const {
    return std::ranges::min(members[group], {}, [&](std::size_t i) {
      return std::pair(reference.bin_of_row[i] != bin, keys[i]);
    });
  }

  const RankedRows& rows_;
  std::size_t classes_;
  const FitOptions& options_;
};

std::vector<std::uint64_t> thinning_keys(MatrixView<float> features, const FitOptions& options) {
  std::vector<std::uint64_t> keys(features.rows);
  for (std::size_t i = 0; i < keys.size(); ++i)
    keys[i] = random_bits(features.row(i), options.seed, Purpose::order);
  return keys;
}

std::vector<Component> components_by_keys(const RankedRows& rows,
                                          std::span<const std::uint64_t> keys, std::size_t classes,
                                          const FitOptions& options, std::size_t least_halved) {
  const Groups groups(rows, classes, options);
  const std::size_t bins = groups.in_bin.size();
  if (groups.members.size() == rows.labels.size())
    return {{Component::Rule::full, every_index(bins)}};
  if (counted_by(options) == Count::images)
    return {{Component::Rule::jackknife, every_index(bins)}};

  std::vector<Component> components{{Component::Rule::full}, {Component::Rule::strict_jackknife}};
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const auto [thin, jackknife, halve] = groups.choose(bin, least_halved);
    if (halve) components.push_back(groups.halved(bin, keys));
    if (jackknife) components[1].bins.push_back(bin);
    if (!thin) continue;
    std::vector<std::size_t> dropped = groups.dropped_for(bin, groups.in_bin[bin], keys);
    if (dropped.empty()) {
      components[0].bins.push_back(bin);
    } else {
      components.push_back({Component::Rule::full, {bin}, std::move(dropped)});
    }
  }
  std::erase_if(components, [](const Component& component) { return component.bins.empty(); });
  return components;
}

std::vector<Component> components_of_findings(const RankedRows& rows, MatrixView<float> features,
                                              FitOptions options) {
  // The jackknife+ would need a fit of its own for each finding, so findings are always thinned.
  options.solver.reset();
  const std::vector<std::uint64_t> keys = thinning_keys(features, options);
  std::vector<Component> all;
  for (std::size_t k = 0; k < rows.marks.cols(); ++k) {
    auto certain = every_index(rows.labels.size());
    std::erase_if(certain, [&](std::size_t i) { return rows.marks(i, k) == mark::uncertain; });
    for (Component& component : components_by_keys(rows.for_finding(k).only(certain),
                                                   pick(keys, certain), 2, options, 0)) {
      component.dropped = every_index_but(
          rows.labels.size(), pick(certain, every_index_but(certain.size(), component.dropped)));
      component.finding = k;
      all.push_back(std::move(component));
    }
  }
  return all;
}

}  // namespace

Count counted_by(const FitOptions& options) {
  const bool thins = options.procedure == Procedure::full && !leaves_groups_out(options);
  return thins ? Count::groups : options.count;
}

std::vector<bool> strictly_jackknifed(const RankedRows& rows, std::size_t classes,
                                      const FitOptions& options, std::size_t least_halved) {
  std::vector<bool> chosen(Bins(options.guarantee, classes, rows.source_count).count());
  if (!leaves_groups_out(options) || options.count == Count::images) return chosen;
  const Groups groups(rows, classes, options);
  for (std::size_t bin = 0; bin < chosen.size(); ++bin)
    chosen[bin] = groups.choose(bin, least_halved).jackknife;
  return chosen;
}

std::size_t least_halved_for(double alpha) {
  // With fewer, whole ranks waste as much of alpha as the jackknife+ does by counting twice.
  constexpr std::size_t enough_ranks = 2 * enough_groups + 1;
  return std::max(enough_ranks, static_cast<std::size_t>(rows_needed(alpha)));
}

std::vector<Component> components_of(const RankedRows& rows, MatrixView<float> features,
                                     std::size_t classes, const FitOptions& options,
                                     std::size_t least_halved) {
  if (rows.marks.cols() > 0) return components_of_findings(rows, features, options);
  return components_by_keys(rows, thinning_keys(features, options), classes, options, least_halved);
}

std::size_t bytes_for(std::span<const Component> components, const Training& training,
                      const FitOptions& options) {
  const bool ridge = leaves_groups_out(options);
  const std::size_t rows = training.features.rows();
  const std::size_t fits = fits_of(training);
  std::size_t floats = 0;
  for (const Component& component : components) {
    const std::size_t dropped = component.dropped.size();
    const std::size_t kept = rows - dropped;
    if (dropped == 0) continue;
    const std::size_t own = component.finding ? 2 : training.classes;
    // A component ranks no more rows than it drops, unless few groups repeat. Weights need them
    // all.
    const std::size_t scored = training.weighs_blocks ? kept : dropped;
    floats +=
        ridge && component.drops_few_of(rows)
            ? fits * (dropped * (dropped + scored) + 4 * own * scored)
            : kept * (3 * training.features.cols() + fits * (6 * own + (ridge ? 2 * kept : 0)));
  }
  return floats * sizeof(float);
}

}  // namespace coverset
