#include "input/refiner.h"

#include <algorithm>

#include "base/fail.h"
#include "data/findings.h"
#include "data/rows.h"
#include "data/sources.h"

namespace coverset {
namespace {

constexpr std::array given_columns{std::tuple(&Given::labels, &Rows::labels, "labels"),
                                   std::tuple(&Given::groups, &Rows::groups, "groups"),
                                   std::tuple(&Given::sources, &Rows::sources, "sources"),
                                   std::tuple(&Given::slide_ids, &Rows::slide_ids, "slides"),
                                   std::tuple(&Given::ids, &Rows::ids, "ids")};

}  // namespace

Refiner::Refiner(Listing& listing, Asked& asked, const Given& given, const Needs& needs)
    : layout(listing, asked, given, needs), given_(given), keyless_(listing.keyless) {
  Schema& schema = listing.schema;
  if (layout.relabels) schema.findings = false;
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

void Refiner::add_table(Table* table, Rows& rows, std::size_t count) const {
  if (table != nullptr)
    replace_details(rows, read_rows(*table, layout.roles, count, layout.values));
}

bool Refiner::fits_given(std::size_t size) const {
  return std::ranges::all_of(given_columns, [&](const auto& column) {
    const std::vector<std::string>& cells = given_.*std::get<0>(column);
    return cells.empty() || cells.size() == size;
  });
}

void Refiner::add_given(const Schema& schema, Rows& rows, std::size_t count, std::size_t size) {
  used_given = true;
  for (const auto column : unwanted_) (rows.*column).clear();
  for (const auto& [field, column, name] : given_columns) {
    const std::span cells = given_.*field;
    if (cells.empty()) continue;
    if (cells.size() != size)
      fail("{}: it has {} rows, and {} {} are given; each row needs one", schema.origin, size,
           cells.size(), name);
    const auto own = cells.subspan(next_, count);
    (rows.*column).assign(own.begin(), own.end());
  }
}

void Refiner::refine(Schema& schema, Rows& rows, std::size_t count, std::size_t size,
                     const std::function<void(std::span<const std::size_t>)>& keep) {
  const bool is_whole = count == size;
  if (layout.join) layout.join->add_to(schema, rows, next_, count, size, keyless_);
  if (!given_.source.empty()) name_source(schema, rows, count, given_.source);
  next_ += count;
  if (sifts && !rows.labels.empty()) {
    const std::vector<std::size_t> kept = sieve_.sift(rows.labels);
    if (next_ == size) sieve_.conclude(schema);
    if (kept.size() < count) keep(kept);
    count = kept.size();
  }
  schema.findings = !(sifts && sieve_.single) && are_findings(schema, rows);
  if (rule_) rule_->apply(schema, rows, count, is_whole);
}

}  // namespace coverset
