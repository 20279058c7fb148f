// What a predictor does with the blocks of its features.
#include "data/blocks.h"

#include <fmt/format.h>

#include <ranges>

#include "coverset/summary.h"
#include "kernels/ridge.h"
#include "solvers/solver.h"
#include "wording/phrases.h"

namespace coverset {
namespace {

constexpr std::array<std::string_view, 1 + poolings> pooled_names{
    "own feature", "mean of patches", "spread of patches", "centre", "very centre"};

std::vector<std::string> model_names(const Summary& summary) {
  std::vector<std::string> names;
  const std::string& all = summary.encoder ? summary.encoder->name : summary.provenance.extractor;
  for (const auto name : std::views::split(all, EncoderIdentity::name_separator))
    names.emplace_back(name.begin(), name.end());
  return names;
}

std::string describe_equal_bins(const Summary& summary) {
  const std::string which = summary.jackknifed_bins > 0
                                ? fmt::format("In {} calibration group{}", summary.jackknifed_bins,
                                              summary.jackknifed_bins == 1 ? "" : "s")
                                : "Under ‹count=images›"_marked;
  return which +
         ", the sets use equal weights, since the jackknife+ has no fit that treats the new row "
         "like the others.";
}

}  // namespace

std::vector<std::string> block_names(const Summary& summary) {
  const std::vector<std::string> models = model_names(summary);
  const std::vector<EncoderSpan> parts = summary.encoder.value_or(EncoderIdentity{}).parts;
  if (parts.size() == models.size() && !summary.blocks.empty() &&
      blocks_of(parts) == summary.blocks) {
    std::vector<std::string> names;
    for (std::size_t k = 0; k < parts.size(); ++k) {
      if (!parts[k].pooled) names.push_back(models[k]);
      for (std::size_t b = 0; parts[k].pooled && b < pooled_names.size(); ++b)
        names.push_back((parts.size() > 1 ? models[k] + ", " : "") + std::string(pooled_names[b]));
    }
    return names;
  }
  std::vector<std::string> names(summary.blocks.size());
  for (std::size_t b = 0; b < names.size(); ++b)
    names[b] = models.size() == names.size() ? models[b] : fmt::format("block {}", b + 1);
  return names;
}

std::vector<double> mean_block_weights(const Summary& summary) {
  if (!rule_for(summary.options).takes_blocks) return {};
  std::vector<double> means(summary.blocks.size());
  if (!summary.weighs_blocks)
    std::ranges::fill(means, kernels::ridge::gain / static_cast<double>(means.size()));
  for (const std::vector<double>& weights : summary.block_weights) {
    for (std::size_t b = 0; b < means.size(); ++b)
      means[b] += weights[b] / static_cast<double>(summary.block_weights.size());
  }
  return means;
}

std::vector<std::string> describe_weights(const Summary& summary) {
  if (summary.blocks.empty()) return {};
  const SolverRule& rule = rule_for(summary.options);
  if (!rule.takes_blocks)
    return {fmt::format("The {} solver takes a row as it is, and gives its blocks no weights.",
                        rule.name)};
  if (!summary.weighs_blocks)
    return {fmt::format("The blocks are joined with equal weights, since {}.",
                        rule.weighs_blocks
                            ? "there are too many rows, classes or blocks to weigh them quickly"
                            : "only ridge weighs them")};
  const bool full = summary.options.procedure == Procedure::full;
  std::vector<std::string> sentences{
      fmt::format("These weights come from the {}{}.",
                  full ? "support set alone, and give the predicted label" : "training half",
                  summary.findings.empty() ? "" : ". They are means, as each finding has its own")};
  const bool counts_images = summary.options.count == Count::images && groups_repeat(summary);
  if (full && !counts_images)
    sentences.emplace_back("For the sets, they are fitted again with each new row and each label.");
  if (full && (counts_images || summary.jackknifed_bins > 0))
    sentences.push_back(describe_equal_bins(summary));
  sentences.emplace_back(
      "Dropping blocks or encoders by these weights, and fitting again on the same rows, voids the "
      "guarantee.");
  return sentences;
}

}  // namespace coverset
