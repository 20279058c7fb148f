#include "coverset/answers.h"
#include "coverset/report.h"
#include "report/json.h"
#include "wording/phrases.h"

namespace coverset {
namespace {

using namespace report;

Json coverage_json(const Coverage& part) {
  return {{"rows", part.rows},
          {"groups", part.groups},
          {"coverage", part.coverage},
          {"coverage_interval", ends_of(part.interval)},
          {"coverage_by_group", part.by_group},
          {"coverage_by_group_interval", ends_of(part.by_group_interval)},
          {"size", part.size},
          {"size_interval", ends_of(part.size_interval)}};
}

void add_rate(Json& json, const std::string& name, const Rate& rate) {
  json[name] = rate.value;
  json[name + "_interval"] = ends_of(rate.interval);
}

Rate area_of(const Figures& figures, std::size_t label) {
  return figures.auroc_by_label.empty() ? Rate() : figures.auroc_by_label[label];
}

Json confusion_json(const DecisionFigures& figures, const Summary& summary) {
  const std::vector<std::string>& labels = summary.labels();
  Json json;
  // With very many labels, it lists only what occurred.
  for (std::size_t o = 0; o < figures.by_outcome.size(); ++o) {
    for (const std::string& decision : labels) json[labels[o]][decision] = 0;
    json[labels[o]][review_name] = 0;
  }
  for (const auto& [cell, rows] : figures.confusion)
    json[labels[cell.first]][decision_name(cell.second, labels)] = rows;
  return json;
}

void add_decision_figures(const Figures& all, const Summary& summary, Json& json) {
  const DecisionFigures& figures = all.decisions;
  json["prevalence"] = nullptr;
  for (std::size_t c = 0; figures.reweighted && c < figures.shares.size(); ++c)
    json["prevalence"][summary.classes[c]] = figures.shares[c];
  add_rate(json, "review_rate", figures.reviewed);
  add_rate(json, "answered_rate", figures.reviewed.complement());
  add_rate(json, "answer_error", figures.error);
  add_rate(json, "referred_ill", figures.triage.value_or(Triage()).referred_ill);
  add_rate(json, "ill_cleared", figures.triage.value_or(Triage()).ill_cleared);
  json["confusion"] = confusion_json(figures, summary);
  json["by_outcome"] = Json::object();
  for (std::size_t o = 0; const OutcomeFigures& one : figures.by_outcome) {
    Json& entry = json["by_outcome"][summary.labels()[o]] = {
        {"rows", one.rows}, {"groups", one.groups}, {"prevalence", one.share}};
    add_rate(entry, "sensitivity", one.sensitivity);
    add_rate(entry, "specificity", one.specificity);
    add_rate(entry, "ppv", one.positive_value);
    add_rate(entry, "npv", one.negative_value);
    add_rate(entry, "review_rate", one.reviewed);
    add_rate(entry, "decided", one.decided);
    add_rate(entry, "decided_wrongly", one.mistaken);
    add_rate(entry, "answer_ppv", one.answer_value);
    add_rate(entry, "answered_rightly", one.found);
    add_rate(entry, "answered_wrongly", one.sensitivity.complement());
    add_rate(entry, "auroc", area_of(all, o++));
  }
}

void add_finding_figures(const Figures& all, const Summary& summary, Json& json) {
  for (std::size_t k = 0; const FindingFigures& one : all.by_finding) {
    Json& entry = json["by_finding"][summary.findings[k]] = {{"positives", one.positives},
                                                             {"negatives", one.negatives}};
    add_rate(entry, "sensitivity", one.sensitivity);
    add_rate(entry, "specificity", one.specificity);
    add_rate(entry, "sensitivity_by_group", all.by_class[k].rate_by_group());
    add_rate(entry, "falsely_present_by_group",
             all.by_class[k + summary.findings.size()].rate_by_group().complement());
    add_rate(entry, "present", one.present);
    add_rate(entry, "falsely_present", one.falsely_present);
    add_rate(entry, "present_ppv", one.present_value);
    add_rate(entry, "ruled_out_npv", one.ruled_out_value);
    add_rate(entry, "auroc", area_of(all, k++));
  }
  if (!summary.findings.empty()) add_rate(json, "all_ruled_out", all.all_ruled_out);
}

Json figures_json(const Figures& figures, const Summary& summary, std::span<const double> alphas) {
  Json json = coverage_json(figures.overall);
  json.update({{"ccv", figures.ccv},
               {"median_size", figures.median_size},
               {"singleton_rate", figures.singleton_rate},
               {"empty_rate", figures.empty_rate}});
  add_rate(json, "balanced_accuracy",
           {figures.balanced_accuracy, figures.balanced_accuracy_interval});
  add_rate(json, "auroc", figures.auroc);
  for (std::size_t c = 0; const std::string& name : summary.named_classes()) {
    Json& entry = json["by_class"][name] = coverage_json(figures.by_class[c]);
    entry["alpha"] = alphas[c];
    if (c < figures.decisions.by_class.size()) {
      add_rate(entry, "review_rate", figures.decisions.by_class[c].reviewed);
      add_rate(entry, "answered_wrongly", figures.decisions.by_class[c].wrong);
    }
    ++c;
  }
  json["as_one"] = Json::object();
  for (const auto& [c, part] : figures.as_one)
    json["as_one"][ranked_name(summary, c)] = coverage_json(part);
  for (const auto& [size, part] : figures.by_size)
    json["by_size"][std::to_string(size)] = coverage_json(part);
  add_decision_figures(figures, summary, json);
  add_finding_figures(figures, summary, json);
  return json;
}

/// An interval is the only kind of list in the figures.
void drop_intervals(Json& json) {
  if (json.is_array()) json = nullptr;
  if (json.is_object()) std::ranges::for_each(json, drop_intervals);
}

Json subgroups_json(const Evaluation& evaluation, const Summary& summary,
                    std::span<const double> alphas) {
  Json json = Json::object();
  for (const auto& [column, by_value] : evaluation.subgroups) {
    for (const Subgroup& subgroup : by_value) {
      Json& entry = json[column][subgroup.value] = figures_json(subgroup.figures, summary, alphas);
      if (subgroup.is_too_small()) drop_intervals(entry);
      entry["too_small"] = subgroup.is_too_small();
    }
  }
  return json;
}

}  // namespace

std::string json_of(const Evaluation& evaluation, const Summary& summary,
                    const ReportOptions& options) {
  const std::vector<double> alphas = summary.rates(options.alpha);
  Json json = method_json(summary, options.alpha);
  json.update(figures_json(evaluation, summary, alphas));
  json.update({{"smooth", options.predicting.smooth},
               {"never_empty", options.never_empty},
               {"plain_sets", options.plain_sets},
               {"new_source_rows", evaluation.new_source_rows},
               {"support_rows_left_out", evaluation.support_rows},
               {"near_copies_left_out", evaluation.near_copy_rows},
               {"support_group_rows_left_out", evaluation.support_group_rows},
               {"support_groups_left_out", evaluation.support_groups},
               {"unreadable_rows_left_out", evaluation.unreadable.size()}});
  json.update(unknown_labels_json(evaluation.unknown));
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
  json["excess_error"] = evaluation.excess_error.has_value();
  json["mix"] = mix_json(evaluation.mix);
  json["subgroups"] = subgroups_json(evaluation, summary, alphas);
  return text_of(json);
}

}  // namespace coverset
