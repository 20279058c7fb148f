// These hashes are part of the log's format.
#include "results/log/log_format.h"

#include <fmt/ranges.h>
#include <xxhash.h>

#include "base/fail.h"
#include "conformal/fitted.h"

namespace coverset {
namespace {

constexpr std::string_view log_mark = R"({"coverset_log":)";

struct LogHash {
  void add(const auto&... all) {
    for (const std::span<const std::byte> bytes :
         {std::span<const std::byte>(std::as_bytes(std::span(all)))...})
      value = XXH3_64bits_withSeed(bytes.data(), bytes.size(), value);
  }
  std::string opening(int format) const {
    return fmt::format(R"({}{},"predictor":"{:016x}",)", log_mark, format, value);
  }

  std::uint64_t value = 0;
};

std::string options_text(const FitOptions& options) {
  // A new option does not compile until it is weighed here. It may add text only where it is set.
  const auto& [solver, procedure, score, guarantee, count, alpha, ignore_groups, visual_weight,
               randomised, seed, combine, ordered, independent_groups, outcomes, confidence,
               max_error, per, pool, all_findings, random_sample, as_one, cannot_tell] = options;
  return fmt::format("{} {} {} {} {} {} {} {} {} {} {} {}", procedure ? name_of(*procedure) : "",
                     name_of(count), ignore_groups, visual_weight, randomised, name_of(combine),
                     ordered.size(), options.chosen_confidence().value_or(0), max_error.value_or(0),
                     per ? name_of(*per) : "", name_of(pool), all_findings) +
         fmt::to_string(fmt::join(as_one, "|"));
}

/// What new input goes through before it is ranked.
std::string reading_text(const Summary& summary) {
  const EncoderIdentity encoder = summary.encoder.value_or(EncoderIdentity());
  const Tiling tiling = summary.provenance.tiling.value_or(Tiling());
  return fmt::format("{} {} {} {} {} {} {} {} {} {}", name_of(summary.content), encoder.weights,
                     encoder.preprocessing, encoder.pixel_rules, tiling.mpp, tiling.pixels,
                     fmt::join(summary.class_columns, "|"),
                     fmt::join(summary.provenance.columns, "|"),
                     fmt::join(source_names(summary), "|"), summary.group_by);
}

}  // namespace

LogOpening::LogOpening(const Predictor& predictor) {
  const Saved& saved = fitted_of(predictor).saved;
  const Summary& summary = saved.summary;
  const FitOptions& options = summary.options;
  const std::string method =
      fmt::format("{} {} {} {} {} {}", fmt::join(summary.classes, "|"),
                  fmt::join(summary.labels(), "|"), options.solver ? name_of(*options.solver) : "",
                  name_of(options.chosen_score()), name_of(options.guarantee), options.seed);
  LogHash hash;
  hash.add(method, saved.sketches.flat(), saved.training.labels, saved.training.marks.flat(),
           saved.training.prototypes.flat(), saved.calibration.scores);
  first = hash.opening(1);

  const std::array numbers{saved.training.logit_scale,
                           summary.acceptance.value_or(Acceptance()).threshold.value_or(-1)};
  hash.add(options_text(options), reading_text(summary), numbers, summary.outcomes.of_class,
           saved.training.groups, saved.ranked.labels, saved.ranked.sources, saved.calibration.bins,
           saved.calibration.sharing);
  if (!saved.training.blocks.empty())
    hash.add(saved.training.blocks, std::array{saved.training.weighs_blocks});
  latest = hash.opening(2);
}

void LogOpening::check(const std::filesystem::path& path, std::string_view start) const {
  bool is_known_format = false;
  for (const std::string& opening : {latest, first}) {
    if (start.starts_with(opening) || opening.starts_with(start)) return;
    is_known_format |= start.starts_with(opening.substr(0, opening.find(',') + 1));
  }
  if (!start.starts_with(log_mark))
    fail(
        "{}: it is not a log of answers. Give a file that ‹log› wrote or, to start a log, a new "
        "name",
        path.string());
  if (!is_known_format)
    fail("{}: a later version of coverset wrote this log. Upgrade coverset", path.string());
  fail(
      "{}: it is the log of another predictor. Give each predictor a log of its own, and start a "
      "new one after each fit",
      path.string());
}

}  // namespace coverset
