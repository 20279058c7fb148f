#include "coverset/report.h"
#include "report/json.h"
#include "wording/phrases.h"

namespace coverset {
namespace {

using namespace report;

template <class Enum>
Json name_or_null(std::optional<Enum> value) {
  return value ? Json(name_of(*value)) : Json();
}

Json as_json(const ExpertSummary& summary) {
  Json json{{"source", summary.source},
            {"classes", summary.classes},
            {"rows", summary.rows},
            {"copies", summary.copies},
            {"width", summary.width},
            {"encoder", nullptr},
            {"loss", name_of(summary.options.loss)},
            {"rate", summary.options.rate},
            {"epochs", summary.options.epochs},
            {"seed", summary.options.seed},
            {"training_loss", summary.last.training_loss},
            {"validation_rows", summary.validation_rows},
            {"validation_loss", number_or_null(summary.last.validation_loss)},
            {"validation_accuracy", number_or_null(summary.last.validation_accuracy)},
            {"contents", describe_contents(summary)}};
  if (summary.encoder)
    json["encoder"] = {{"name", summary.encoder->name},
                       {"weights", summary.encoder->weights},
                       {"views", summary.encoder->views}};
  return json;
}

void add_sites(const Summary& summary, std::span<const double> alphas, Json& json) {
  const Guarantee guarantee = summary.options.guarantee;
  for (const auto& [name, rows, groups, ranked] : summary.sources) {
    Json& entry = json["by_source"][name] = {{"rows", rows}, {"groups", groups}};
    for (std::size_t c = 0; is_by_source(guarantee) && c < alphas.size(); ++c) {
      Json& bin = is_by_class(guarantee) ? entry["by_class"][summary.classes[c]] : entry;
      bin.update({{"ranked", ranked[c]},
                  {"likely_coverage",
                   ends_of(likely_coverage(ranked[c], alphas[c], summary.options.confidence))}});
    }
  }
  if (!summary.ensemble) return;
  json.update({{"combine", name_of(summary.options.combine)},
               {"own_weight", number_or_null(summary.ensemble->own_weight)}});
  for (const MemberSummary& member : summary.ensemble->members) {
    json["experts"][member.source] = {
        {"rows", member.rows}, {"classes", member.classes}, {"weight", member.weight}};
  }
}

void add_decisions(const Summary& summary, Json& json) {
  Json& outcomes = json["outcomes"] = Json::object();
  for (const std::string& name : summary.outcomes.names) outcomes[name] = Json::array();
  for (std::size_t c = 0; const std::int32_t outcome : summary.outcomes.of_class)
    outcomes[summary.outcomes.names[outcome]].push_back(summary.classes[c++]);
  if (summary.options.confidence)
    json["joint_confidence"] = joint_confidence(summary, summary.options.alpha);
  if (const auto& found = summary.acceptance) {
    json["acceptance"] = {{"threshold", number_or_null(found->threshold)},
                          {"rows", found->rows},
                          {"answered", found->threshold ? found->passed : 0},
                          {"wrong", found->threshold ? found->wrong : 0},
                          {"barely_met", found->threshold && found->barely_met}};
  }
}

Json as_json(const Summary& summary, const Speller& spell) {
  const FitOptions& options = summary.options;
  const std::vector<double> alphas = summary.rates(options.alpha);
  std::vector<std::string> warnings = describe_cautions(summary, {}, options.alpha);
  for (std::string& text : warnings) text = spelled(text, spell);
  Json json = method_json(summary, options.alpha);
  json.update({{"solver", name_or_null(options.solver)},
               {"procedure", name_or_null(options.procedure)},
               {"count", name_of(options.count)},
               {"ignore_groups", options.ignore_groups},
               {"visual_weight", options.visual_weight},
               {"seed", options.seed},
               {"content", name_of(summary.content)},
               {"width", summary.width},
               {"blocks", summary.blocks},
               {"block_weights", mean_block_weights(summary)},
               {"weighs_blocks", summary.weighs_blocks},
               {"encoder", nullptr},
               {"classes", summary.named_classes()},
               {"findings", !summary.findings.empty()},
               {"all_findings", options.all_findings},
               {"as_one", options.as_one},
               {"per", name_or_null(options.per)},
               {"pool", options.per ? Json(name_of(options.pool)) : Json()},
               {"ordered", !options.ordered.empty()},
               {"rows", summary.rows},
               {"groups", summary.groups},
               {"train_only_rows", summary.train_only_rows},
               {"cannot_tell", name_or_null(options.cannot_tell)},
               {"joined_rows", summary.joined_rows},
               {"stored_rows", summary.stored_rows},
               {"left_out_accuracy", summary.left_out_accuracy},
               {"zero_shot_accuracy", nullptr},
               {"suspect_rows", summary.suspect_rows},
               {"estimated_size", summary.estimated_size},
               {"contents", describe_contents(summary)},
               {"warnings", warnings}});
  if (summary.zero_shot_accuracy) json["zero_shot_accuracy"] = *summary.zero_shot_accuracy;
  if (const auto& encoder = summary.encoder) {
    json["encoder"] = {{"name", encoder->name},
                       {"weights", encoder->weights},
                       {"location", encoder->locations},
                       {"views", encoder->views}};
    json["encoder"]["precision"] = encoder->precision();
    json["encoder"]["commits"] = encoder->commits;
    json["encoder"]["pixel_rules"] = encoder->pixel_rules;
    if (encoder->locations.size() == 1) json["encoder"]["location"] = encoder->locations[0];
  }
  const bool by_class = is_by_class(options.guarantee);
  for (std::size_t c = 0; c < summary.named_classes().size(); ++c) {
    const ClassSummary& one = summary.by_class[c];
    Json& entry = json["by_class"][summary.classes[c]] = {
        {"rows", one.rows}, {"groups", one.groups}, {"ranked", one.ranked}, {"alpha", alphas[c]}};
    if (summary.weighs_blocks && !summary.findings.empty())
      entry["block_weights"] = summary.block_weights[c];
    if (c < summary.finding_coverages.size()) entry["sensitivity"] = summary.finding_coverages[c];
    if (const auto& found = summary.acceptance; found && c < found->class_rows.size())
      entry["answered_wrongly"] =
          static_cast<double>(found->class_wrong[c]) / static_cast<double>(found->class_rows[c]);
    (by_class ? entry : json)["likely_coverage"] = ends_of(likely_coverage(summary, c, alphas[c]));
  }
  add_sites(summary, alphas, json);
  add_decisions(summary, json);
  return json;
}

}  // namespace

std::string json_of(const Summary& summary, const Speller& spell) {
  return text_of(as_json(summary, spell));
}

std::string json_of(const ExpertSummary& summary) { return text_of(as_json(summary)); }

}  // namespace coverset
