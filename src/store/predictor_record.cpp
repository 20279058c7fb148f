#include "store/predictor_record.h"

#include "data/blocks.h"
#include "data/outcomes.h"
#include "fitting/findings.h"
#include "store/json.h"

namespace coverset {

template <>
inline constexpr auto names_of<Remedy::Change> = std::to_array<std::string_view>(
    {"more-labels", "marginal", "count-images", "marginal-count-images", "alpha", "smooth", "class",
     "source", "other-as-one"});

// These keys are the file format.
template <>
struct Record<Alpha> {
  static constexpr bool later_keys = false;
  static void keys(auto& value, const auto& key) {
    key("overall", value.overall);
    key("by_class", value.by_class);
  }
};

template <>
struct Record<OutcomeOption> {
  static constexpr bool later_keys = false;
  static void keys(auto& value, const auto& key) {
    key("name", value.name);
    key("classes", value.classes);
  }
};

template <>
struct Record<Acceptance> {
  static constexpr bool later_keys = true;
  static void keys(auto& value, const auto& key) {
    key("threshold", value.threshold);
    key("rows", value.rows);
    key("passed", value.passed);
    key("wrong", value.wrong);
    key("predicted", value.predicted);
    key("class_rows", value.class_rows);
    key("class_wrong", value.class_wrong);
    key("barely_met", value.barely_met);
  }
};

template <>
struct Record<FitOptions> {
  static constexpr bool later_keys = true;
  static void keys(auto& value, const auto& key) {
    key("solver", value.solver);
    key("procedure", value.procedure);
    key("score", value.score);
    key("guarantee", value.guarantee);
    key("count", value.count);
    key("alpha", value.alpha);
    key("ignore_groups", value.ignore_groups);
    key("visual_weight", value.visual_weight);
    key("randomised", value.randomised);
    key("seed", value.seed);
    key("combine", value.combine);
    key("ordered", value.ordered);
    key("outcomes", value.outcomes);
    key("confidence", value.confidence);
    key("max_error", value.max_error);
    key("per", value.per);
    key("pool", value.pool);
    key("all_findings", value.all_findings);
    key("as_one", value.as_one);
    key("cannot_tell", value.cannot_tell);
  }
};

template <>
struct Record<ClassSummary> {
  static constexpr bool later_keys = false;
  static void keys(auto& value, const auto& key) {
    key("rows", value.rows);
    key("groups", value.groups);
    key("ranked", value.ranked);
  }
};

template <>
struct Record<SourceSummary> {
  static constexpr bool later_keys = false;
  static void keys(auto& value, const auto& key) {
    key("name", value.name);
    key("rows", value.rows);
    key("groups", value.groups);
    key("ranked", value.ranked);
  }
};

template <>
struct Record<MemberSummary> {
  static constexpr bool later_keys = false;
  static void keys(auto& value, const auto& key) {
    key("source", value.source);
    key("rows", value.rows);
    key("classes", value.classes);
    key("weight", value.weight);
    key("digests", value.digests);
    key("too_good", value.too_good);
  }
};

template <>
struct Record<EnsembleSummary> {
  static constexpr bool later_keys = true;
  static void keys(auto& value, const auto& key) {
    key("members", value.members);
    key("own_weight", value.own_weight);
    key("weighing_rows", value.weighing_rows);
    key("trained_rows", value.trained_rows);
    key("seen_rows", value.seen_rows);
  }
};

template <>
struct Record<Remedy> {
  static constexpr bool later_keys = false;
  static void keys(auto& value, const auto& key) {
    key("change", value.change);
    key("size", value.size);
    key("alpha", value.alpha);
  }
};

template <>
struct Record<Summary> {
  static constexpr bool later_keys = true;
  static void keys(auto& value, const auto& key) {
    key("options", value.options);
    key("content", value.content);
    key("width", value.width);
    key("encoder", value.encoder);
    key("has_prototypes", value.has_prototypes);
    key("classes", value.classes);
    key("by_class", value.by_class);
    key("rows", value.rows);
    key("groups", value.groups);
    key("groups_given", value.groups_given);
    key("joined_rows", value.joined_rows);
    key("crowded_rows", value.crowded_rows);
    key("stored_rows", value.stored_rows);
    key("ranked_rows", value.ranked_rows);
    key("tied_rows", value.tied_rows);
    key("left_out_accuracy", value.left_out_accuracy);
    key("zero_shot_accuracy", value.zero_shot_accuracy);
    key("estimated_size", value.estimated_size);
    key("ways_out", value.remedies);
    key("sources", value.sources);
    key("ensemble", value.ensemble);
    key("provenance", value.provenance);
    key("suspect_rows", value.suspect_rows);
    key("class_columns", value.class_columns);
    key("group_by", value.group_by);
    key("taken_from", value.taken_from);
    key("spare_rows", value.spare_rows);
    key("acceptance", value.acceptance);
    key("findings", value.findings);
    key("least_halved", value.least_halved);
    key("group_sizes", value.group_sizes);
    key("bag_sizes", value.bag_sizes);
    key("finding_coverages", value.finding_coverages);
    key("many_suspects", value.many_suspects);
    key("train_only_rows", value.train_only_rows);
    key("shared_rows", value.shared_rows);
    key("blocks", value.blocks);
    key("weighs_blocks", value.weighs_blocks);
  }
};

std::string write_predictor_json(const Saved& saved) {
  nlohmann::json json = saved.summary;
  json["logit_scale"] = saved.training.logit_scale;
  json["group_salts"] = saved.group_hashes.salts;
  return format_json(std::move(json), predictor_format);
}

int read_predictor_json(std::string_view text, const std::string& origin, Saved& saved) {
  int format = 0;
  parse_json(text, origin, predictor_format, [&](const nlohmann::json& json) {
    format = static_cast<int>(std::max(json.at("format_version").get<double>(), 0.0));
    saved.summary = json;
    saved.training.logit_scale = json.at("logit_scale");
    saved.group_hashes.salts = json.value("group_salts", std::vector<std::uint64_t>());
  });
  Summary& summary = saved.summary;
  check_outcomes(summary.options.outcomes);
  summary.outcomes = find_outcomes(origin, summary.classes, summary.options);
  saved.training.classes =
      rule_for(summary.options).trains ? logits_of(summary) : summary.classes.size();
  check_options_for_labels({.origin = origin}, !summary.findings.empty(), summary.options);
  if (summary.options.procedure == Procedure::full)
    saved.training.unranked = summary.train_only_rows;
  if (rule_for(summary.options).takes_blocks) saved.training.blocks = summary.blocks;
  saved.training.weighs_blocks = summary.weighs_blocks;
  check_blocks({.origin = origin,
                .content = summary.content,
                .width = summary.width,
                .blocks = summary.blocks});
  saved.ranked.source_count = saved.summary.sources.size();
  return format;
}

}  // namespace coverset
