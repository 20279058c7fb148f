#include "input/refiner.h"

#include <algorithm>

#include "base/fail.h"
#include "data/classes.h"
#include "data/findings.h"
#include "data/rows.h"
#include "data/sources.h"
#include "input/marks.h"

namespace coverset {
namespace {

constexpr std::array given_columns{std::tuple(&Given::labels, &Rows::labels, "labels"),
                                   std::tuple(&Given::groups, &Rows::groups, "groups"),
                                   std::tuple(&Given::sources, &Rows::sources, "sources"),
                                   std::tuple(&Given::slide_ids, &Rows::slide_ids, "slides"),
                                   std::tuple(&Given::ids, &Rows::ids, "ids")};

}  // namespace

Refiner::Refiner(Listing& listing, Asked& asked, const Given& given, const Needs& needs)
    : layout(listing, asked, given, needs), given_(given), needs_(needs) {
  Schema& schema = listing.schema;
  if (layout.relabels) schema.findings = false;
  if (!given.labels.empty()) schema.account.labels_from = "the caller";
  if (!given.groups.empty()) schema.account.patients_from = "the caller";
  if (!given.labels.empty() || !given.label_columns.empty())
    schema.label_columns = given.label_columns;
  if (!given.classes.empty() && (layout.values.empty() || schema.classes.empty()))
    schema.classes = given.classes;
  if (!given.prototypes.empty()) {
    schema.prototypes = given.prototypes;
    schema.logit_scale = given.logit_scale;
  }
  if (needs.reads_labels()) {
    schema.merge_labels = asked.use(&ReadOptions::merge_labels) || schema.merge_labels;
    sieve_.single = asked.use(&ReadOptions::single_label) || needs.one_class_each();
    sieve_.warns_of_unlabelled = !needs.only_trains && !(layout.join && layout.join->audit);
    sifts =
        (sieve_.single || needs.labels == Needs::Labels::required) && (!needs.per || schema.pooled);
  }
  if (listing.settled) return;
  for (const auto& [option, column] : {std::pair(&ReadOptions::group_column, &Rows::groups),
                                       std::pair(&ReadOptions::source_column, &Rows::sources),
                                       std::pair(&ReadOptions::id_column, &Rows::ids)}) {
    if (asked.look(option) != ReadOptions::none) continue;
    asked.use(option);
    if (!listing.table) unwanted_.push_back(column);
  }
  if (asked->label_columns.size() == 1 && asked->label_columns[0] == ReadOptions::none) {
    asked.use(&ReadOptions::label_columns);
    unwanted_.push_back(&Rows::labels);
  }
  if (given.groups.empty() || asked->group_by == ReadOptions::none)
    rule_.emplace(asked, needs, schema);
}

void Refiner::add_table(Table* table, Schema& schema, Rows& rows, std::size_t count) {
  if (table == nullptr) return;
  replace_details(rows, read_rows(*table, layout.roles, count, layout.values));
  if (next_ + count == table->size()) drop_empty_marks(*table, layout.roles, schema);
}

bool Refiner::fits_given(std::size_t size) const {
  return (given_.columns.empty() || given_.columns[0].cells.size() == size) &&
         std::ranges::all_of(given_columns, [&](const auto& column) {
           const std::vector<std::string>& cells = given_.*std::get<0>(column);
           return cells.empty() || cells.size() == size;
         });
}

void Refiner::add_given(Schema& schema, Rows& rows, std::size_t count, std::size_t size) {
  used_given = true;
  for (const auto column : unwanted_) (rows.*column).clear();
  if (!rows.labels.empty() && schema.account.labels_from.empty())
    schema.account.labels_from = "the data";
  if (!rows.groups.empty() && schema.account.patients_from.empty())
    schema.account.patients_from = "the data";
  const auto own_part = [&](std::span<const std::string> cells, std::string_view name) {
    if (cells.size() != size)
      fail("{}: it has {} rows, and {} {} are given; each row needs one", schema.origin, size,
           cells.size(), name);
    const auto own = cells.subspan(next_, count);
    return std::vector(own.begin(), own.end());
  };
  for (const auto& [field, column, name] : given_columns) {
    if (!(given_.*field).empty()) rows.*column = own_part(given_.*field, name);
  }
  for (const auto& [name, cells] : given_.columns)
    rows.others.insert(rows.others.begin(), {name, own_part(cells, "values of " + name)});
}

void Refiner::take_surveys(std::span<const Survey> surveys) {
  if (!rule_ || std::ranges::none_of(surveys, &Survey::frames)) return;
  rule_->patient_ids.clear();
  for (const Survey& survey : surveys) rule_->patient_ids.push_back(survey.patient);
}

std::vector<std::string> Refiner::evident_patients(const Rows& rows, std::size_t count) const {
  if (!rule_) return {};
  Schema unused;
  Rows named{.ids = rows.ids, .paths = rows.paths};
  GroupRule(*rule_).apply(unused, named, count, false);
  return named.groups.empty() ? rule_->patient_ids : named.groups;
}

void Refiner::label(Schema& schema, Rows& rows, std::size_t count, std::size_t size,
                    const std::function<void(std::span<const std::size_t>)>& keep) {
  if (layout.join)
    layout.join->add_to(schema, rows,
                        {next_, count, size, [&] { return evident_patients(rows, count); }});
  // The table's own rows may have got their labels only now.
  if (layout.roles.watch) layout.roles.watch->add_labels(rows);
  std::erase_if(rows.others, [&](const NamedColumn& column) {
    return !needs_.keeps_columns &&
           std::ranges::count(needs_.by, column_key(column.name), column_key) == 0;
  });
  if (!given_.source.empty()) name_source(schema, rows, count, given_.source);
  if (!rows.labels.empty() && !schema.pooled && (needs_.reads_labels() || needs_.findings))
    lists_.rewrite(schema, rows, needs_);
  next_ += count;
  if (layout.relabels && count == size) drop_stale_classes(schema, rows.labels, given_, needs_);
  if (sifts && !rows.labels.empty()) {
    const std::vector<std::size_t> kept = sieve_.sift(rows.labels);
    if (next_ == size) sieve_.conclude(schema);
    if (kept.size() < count) keep(kept);
  }
  schema.findings = !(sifts && sieve_.single) && are_findings(schema, rows);
}

void Refiner::group(Schema& schema, Rows& rows, std::size_t count, bool is_whole) {
  if (layout.join && layout.join->groups_by_key) layout.groups_are_narrow = true;
  if (!rule_) return;
  rule_->groups_are_narrow = layout.groups_are_narrow;
  rule_->apply(schema, rows, count, is_whole);
  layout.groups_are_narrow = rule_->groups_are_narrow;
}

}  // namespace coverset
