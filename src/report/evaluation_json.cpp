#include "coverset/report.h"
#include "report/json.h"

namespace coverset {
namespace {

using namespace report;

Json coverage_json(const Coverage& part) {
  return {{"rows", part.rows},
          {"groups", part.groups},
          {"coverage", part.coverage},
          {"coverage_interval", ends_of(part.interval)},
          {"size", part.size}};
}

void add_rate(Json& json, const std::string& name, const Rate& rate) {
  json[name] = rate.value;
  json[name + "_interval"] = ends_of(rate.interval);
}

void add_decision_figures(const Evaluation& evaluation, const Summary& summary, Json& json) {
  const DecisionFigures& figures = evaluation.decisions;
  json["prevalence"] = nullptr;
  for (std::size_t c = 0; figures.reweighted && c < figures.shares.size(); ++c)
    json["prevalence"][summary.classes[c]] = figures.shares[c];
  add_rate(json, "review_rate", figures.reviewed);
  add_rate(json, "answer_error", figures.error);
  json["by_outcome"] = Json::object();
  for (std::size_t o = 0; const OutcomeFigures& one : figures.by_outcome) {
    Json& entry = json["by_outcome"][summary.labels()[o++]] = {
        {"rows", one.rows}, {"groups", one.groups}, {"prevalence", one.share}};
    add_rate(entry, "sensitivity", one.sensitivity);
    add_rate(entry, "specificity", one.specificity);
    add_rate(entry, "ppv", one.positive_value);
    add_rate(entry, "npv", one.negative_value);
    add_rate(entry, "review_rate", one.reviewed);
    add_rate(entry, "decided", one.decided);
    add_rate(entry, "decided_wrongly", one.mistaken);
  }
  for (std::size_t k = 0; const FindingFigures& one : evaluation.by_finding) {
    Json& entry = json["by_finding"][summary.findings[k++]] = {{"positives", one.positives},
                                                               {"negatives", one.negatives}};
    add_rate(entry, "sensitivity", one.sensitivity);
    add_rate(entry, "specificity", one.specificity);
    entry["sensitivity_by_group"] = evaluation.by_class[k - 1].by_group;
    entry["falsely_present_by_group"] =
        1 - evaluation.by_class[k - 1 + summary.findings.size()].by_group;
    add_rate(entry, "present", one.present);
    add_rate(entry, "falsely_present", one.falsely_present);
  }
  if (!summary.findings.empty()) add_rate(json, "all_ruled_out", evaluation.all_ruled_out);
  json["excess_error"] = evaluation.excess_error.has_value();
  json["mix"] = mix_json(evaluation.mix);
}

}  // namespace

std::string json_of(const Evaluation& evaluation, const Summary& summary,
                    const ReportOptions& options) {
  const std::vector<double> alphas = summary.rates(options.alpha);
  Json json = method_json(summary, options.alpha);
  json.update(coverage_json(evaluation.overall));
  json.update({{"ccv", evaluation.ccv},
               {"balanced_accuracy", evaluation.balanced_accuracy},
               {"coverage_by_group", evaluation.coverage_by_group},
               {"median_size", evaluation.median_size},
               {"singleton_rate", evaluation.singleton_rate},
               {"empty_rate", evaluation.empty_rate},
               {"smooth", options.predicting.smooth},
               {"never_empty", options.never_empty},
               {"plain_sets", options.plain_sets},
               {"new_source_rows", evaluation.new_source_rows},
               {"support_rows_left_out", evaluation.support_rows},
               {"near_copies_left_out", evaluation.near_copy_rows},
               {"support_group_rows_left_out", evaluation.support_group_rows},
               {"support_groups_left_out", evaluation.support_groups},
               {"unreadable_rows_left_out", evaluation.unreadable.size()}});
  for (std::size_t c = 0; const std::string& name : summary.named_classes()) {
    Json& entry = json["by_class"][name] = coverage_json(evaluation.by_class[c]);
    entry["alpha"] = alphas[c++];
  }
  for (const auto& [size, part] : evaluation.by_size) {
    json["by_size"][std::to_string(size)] = coverage_json(part);
  }
  json["shortfalls"] = shortfalls_json(evaluation.shortfalls);
  json["shift"] = nullptr;
  if (const auto& shift = evaluation.shift) {
    json["shift"] = {{"alarm", shift->alarm},
                     {"familiarity", shift->familiarity},
                     {"expected", shift->expected},
                     {"z", shift->z},
                     {"unfamiliar_rows", shift->unfamiliar},
                     {"unusual_rows", shift->least_familiar},
                     {"p_value", shift->p_value},
                     {"label", shift->label.empty() ? Json() : Json(shift->label)}};
  }
  json["by_source"] = Json::object();
  for (const auto& [name, overall, by_class] : evaluation.by_source) {
    Json& entry = json["by_source"][name] = coverage_json(overall);
    for (const auto& [c, part] : by_class)
      entry["by_class"][summary.classes[c]] = coverage_json(part);
  }
  add_decision_figures(evaluation, summary, json);
  return text_of(json);
}

}  // namespace coverset
