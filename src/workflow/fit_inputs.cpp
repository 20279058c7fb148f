#include "workflow/fit_inputs.h"

#include <algorithm>
#include <deque>
#include <set>

#include "base/fail.h"
#include "base/files.h"
#include "base/vectors.h"
#include "data/classes.h"
#include "data/findings.h"
#include "data/rows.h"
#include "fitting/support.h"
#include "grouping/unnamed_patients.h"
#include "input/audit_labels.h"
#include "input/column_roles.h"
#include "solvers/solver.h"
#include "workflow/label_origins.h"
#include "workflow/listening.h"

namespace coverset::workflow {
namespace {

/// One of several inputs, on its way to rows.
struct FitInput {
  Data data;
  Needs needs;
  Intake intake = {};
  bool is_read = false;
  Dataset read = {};

  const Schema& schema() const { return is_read ? read.schema : intake.images.schema; }
};

/// Whether the table of ‹labels› is for this input. An audit is only for those that have no labels,
/// and any other table is also for the first, and for a folder of the support set.
bool takes_second_table(const FitInput& input, bool is_first, bool is_audit) {
  const auto* const path = std::get_if<std::filesystem::path>(&input.data.input);
  if (path == nullptr || (is_first && !is_audit)) return is_first;
  if (is_directory(*path)) return !input.needs.only_trains && (is_first || !is_audit);
  if (is_table(*path)) return !find_column(*open_table(*path, header_keys()), usual_names().labels);
  const Input opened = open_input(*path, {}, Unlabelled::kept);
  return (opened.values ? opened.values->read(1) : opened.images.rows).labels.empty();
}

void refuse_repeated_paths(const std::deque<FitInput>& inputs) {
  std::set<std::pair<std::filesystem::path, bool>> seen;
  for (const FitInput& input : inputs) {
    const auto* const path = std::get_if<std::filesystem::path>(&input.data.input);
    if (path && !seen.emplace(weakly_canonical(absolute(*path)), input.needs.only_trains).second)
      fail<OptionError>("{}: it is given twice. Give it once", path->string());
  }
}

/// Each takes the options that suit it, and one that suits none is refused.
void open_all(std::deque<FitInput>& inputs, const Listener& listener) {
  const Data first = inputs[0].data;
  Asked used(first.read);
  const std::filesystem::path& second = first.read.labels;
  const bool is_audit = !second.empty() && is_table(second) && !why_unreadable(second) &&
                        column_named(*open_table(second, header_keys()), std::string(audit_column));
  for (FitInput& input : inputs) {
    Data& data = input.data;
    if (&input != &inputs[0] && data.read.labels.empty() && data.given.labels.empty() &&
        !input.needs.only_trains)
      data.read.labels = second;
    if (!second.empty() && data.read.labels == second &&
        !takes_second_table(input, &input == &inputs[0], is_audit)) {
      data.read.labels.clear();
      data.read.join.clear();
    }
    const Device device = std::exchange(data.device, Device::cpu);
    Needs needs = input.needs;
    needs.shares_options = true;
    needs.shared_use = &used;
    input.intake = open_data(data, needs, listener);
    if (!input.intake.values) data.device = device;
  }
  const auto stored = [](const FitInput& input) { return input.intake.values != nullptr; };
  const Schema& schema = stored(inputs[0]) ? inputs[0].intake.values->schema() : inputs[0].schema();
  used.refuse_unused(schema.origin);
  if (std::ranges::all_of(inputs, stored)) refuse_image_options(first, schema);
}

FitOptions reading_options(const FitInput& input, FitOptions options) {
  if (input.needs.only_trains)
    options.cannot_tell = options.cannot_tell.value_or(CannotTell::leave_out);
  return options;
}

void read_one(FitInput& input, const FitOptions& options, const Listener& listener) {
  const auto classes = [](const Schema& schema, const Rows&) { return schema.classes; };
  const auto patients = [&](const Schema& schema, std::size_t, const Rows& known) {
    if (!input.needs.only_trains && !options.ignore_groups) check_names_for_patients(schema, known);
  };
  input.read = read_labelled(std::move(input.intake), input.data, input.needs, {classes, patients},
                             listener, reading_options(input, options));
  input.is_read = true;
  patients(input.read.schema, 0, input.read.rows);
}

/// Gives the classes of all inputs, and throws for what their labels alone can show.
std::vector<std::string> check_labels(const std::deque<FitInput>& inputs,
                                      const FitOptions& options) {
  Schema all{.origin = inputs[0].schema().origin};
  Rows labels;
  for (const FitInput& input : inputs) {
    Schema schema = input.schema();
    Rows rows = input.is_read ? select_details(input.read.rows, every_index(input.read.rows.size()))
                              : labelled_rows(input.intake.images, input.data, input.needs);
    check_has_labels(schema, rows);
    if (reading_options(input, options).cannot_tell == CannotTell::leave_out)
      leave_out_untold(schema, rows);
    check_all_told(schema, rows, options);
    all.merge_labels |= schema.merge_labels;
    all.findings |= schema.findings;
    std::ranges::move(rows.labels, std::back_inserter(labels.labels));
  }
  std::vector<std::string> classes = class_names(all, labels);
  // Stored values may declare classes that no row has, and need no early answer.
  if (std::ranges::any_of(inputs, [](const FitInput& x) { return !x.schema().classes.empty(); }))
    return classes;
  FitOptions any_mix = options;
  any_mix.random_sample = true;
  check_classes(all, labels, classes, any_mix);
  return classes;
}

/// With the encoder of any stored features.
void encode_the_rest(std::deque<FitInput>& inputs, const FitOptions& options,
                     const Listener& listener) {
  const Schema* stored = nullptr;
  for (const FitInput& input : inputs) {
    if (input.is_read && (stored == nullptr || !stored->encoder)) stored = &input.read.schema;
  }
  for (FitInput& input : inputs) {
    if (input.is_read) continue;
    if (stored != nullptr && input.needs.origin.empty()) {
      input.needs.origin = stored->origin;
      input.needs.encoder = stored->encoder ? &*stored->encoder : nullptr;
      input.needs.tiling = stored->provenance.tiling;
    }
    read_one(input, options, listener);
  }
}

void warn_of_unknowns(const std::deque<FitInput>& inputs, const FitOptions& options,
                      const Listener& listener) {
  const bool names_patients = !inputs[0].read.rows.groups.empty() && !options.independent_groups;
  const bool any_encoder =
      std::ranges::any_of(inputs, [](const FitInput& x) { return x.schema().encoder.has_value(); });
  for (const FitInput& input : inputs) {
    const auto& [schema, rows] = input.read;
    if (any_encoder && !schema.encoder)
      tell(listener, "unknown-encoder",
           schema.origin + ": it names no encoder, so check that it is that of the other inputs");
    if (input.needs.only_trains && names_patients && rows.groups.empty())
      tell(listener, "input",
           schema.origin +
               ": it names no patients, so any who are in the support set too cannot be "
               "left out of it. If there are none, give ‹independent_groups›"_marked);
  }
}

FitRows joined_inputs(std::deque<FitInput>& inputs) {
  FitRows result;
  std::vector<Dataset> support;
  std::vector<Dataset> train_only;
  for (FitInput& input : inputs) {
    const Schema& schema = input.schema();
    result.accounts.push_back({schema.origin, input.needs.only_trains, schema.account});
    (input.needs.only_trains ? train_only : support).push_back(std::move(input.read));
  }
  result.support = join_datasets(std::move(support));
  if (!train_only.empty()) result.train_only = join_datasets(std::move(train_only));
  return result;
}

FitRows read_several(std::deque<FitInput>& inputs, const FitOrigins& origins, std::size_t supports,
                     const FitOptions& options, const Listener& listener) {
  refuse_repeated_paths(inputs);
  if (options.independent_groups && supports == inputs.size() &&
      !rule_for(options).combines_experts)
    fail<OptionError>(
        "‹independent_groups› is for ‹train_only› and experts. In the inputs of a support set, "
        "an equal id is one patient, so give each site's patients ids of their own");
  // The prompts are for the classes of all, and so wait until those are joined.
  Data prompted = inputs[0].data;
  prompted.keep_encoder = true;
  MetCases audited;
  Claims claims;
  for (FitInput& input : inputs) {
    input.data.prompts.clear();
    input.data.keep_encoder = true;
    input.needs.shared_cases = &audited;
    input.needs.shared_claims = &claims;
  }
  open_all(inputs, listener);
  for (FitInput& input : inputs) {
    if (input.intake.values) read_one(input, options, listener);
  }
  check_all_met(audited, "the input");
  origins.conclude(supports);
  const std::vector<std::string> classes = check_labels(inputs, options);
  if (!prompted.prompts.empty()) read_prompts(prompted.prompts, classes);
  encode_the_rest(inputs, options, listener);
  warn_of_unknowns(inputs, options, listener);
  FitRows result = joined_inputs(inputs);
  if (prompted.prompts.empty()) return result;
  check_takes_prompts(result.support.schema, result.support.rows);
  add_prompts(prompted, classes, result.support.schema, listener);
  return result;
}

}  // namespace

void check_takes_prompts(const Schema& schema, const Rows& rows) {
  if (are_findings(schema, rows))
    fail("{}: its labels are findings, which do not use prompts. Leave out ‹prompts›",
         schema.origin);
}

FitRows read_inputs(const FitInputs& inputs, const Needs& needs, const EarlyChecks& checks,
                    const FitOptions& options, const Listener& listener) {
  if (inputs.support.empty()) fail<OptionError>("there is no support set");
  FitOrigins origins(options, listener);
  const auto needs_for = [&](bool only_trains) {
    Needs own = needs;
    own.only_trains = only_trains;
    own.watch_labels = [&origins, only_trains](const LabelOrigin& found) {
      origins.add(found, only_trains);
    };
    return own;
  };
  if (inputs.support.size() + inputs.train_only.size() == 1) {
    const auto labels = [&](const Schema& schema, const Rows& rows) {
      origins.conclude(1);
      return checks.labels(schema, rows);
    };
    FitRows result{read_labelled(inputs.support[0], needs_for(false), {labels, checks.shape},
                                 listener, options)};
    origins.conclude(1);
    result.accounts = {{result.support.schema.origin, false, result.support.schema.account}};
    return result;
  }
  std::deque<FitInput> all;  // Each is referred to where it stands.
  for (const Data& data : inputs.support) all.push_back({data, needs_for(false)});
  for (const Data& data : inputs.train_only) all.push_back({data, needs_for(true)});
  return read_several(all, origins, inputs.support.size(), options, listener);
}

}  // namespace coverset::workflow
