// Several labelled inputs, as one data set.
#include <algorithm>
#include <map>
#include <set>

#include "base/draws.h"
#include "base/fail.h"
#include "base/text.h"
#include "data/account.h"
#include "data/findings.h"
#include "data/provenance.h"
#include "data/rows.h"

namespace coverset {
namespace {

void check_comparable(const Schema& all, const Schema& part) {
  check_encoder(part.origin, part.encoder, all.encoder, all.origin);
  check_provenance(part, all.provenance, all.origin);
  if (part.content != all.content || part.width != all.width) {
    fail("{}: it has {} {} a row, and {} has {} {}. They must be from one encoder or classifier",
         part.origin, part.width, name_of(part.content), all.origin, all.width,
         name_of(all.content));
  }
  if (!all.blocks.empty()) check_same_blocks(part, all.blocks, "an earlier input");
  if (part.pooled != all.pooled)
    fail("{}: only one of it and {} was pooled into bags", part.origin, all.origin);
}

/// Takes what only `part` says of how the values were made.
void add_provenance(Schema& all, const Schema& part) {
  if (!all.encoder) all.encoder = part.encoder;
  if (part.encoder && all.encoder->pixel_rules == 0)
    all.encoder->pixel_rules = part.encoder->pixel_rules;
  Provenance& made = all.provenance;
  if (made.columns.empty()) made.columns = part.provenance.columns;
  if (made.extractor.empty()) made.extractor = part.provenance.extractor;
  if (!made.tiling) made.tiling = part.provenance.tiling;
}

void add_new_names(std::vector<std::string>& names, std::span<const std::string> more) {
  const NameIndex known(names);
  std::ranges::copy_if(more, std::back_inserter(names),
                       [&](const std::string& name) { return !known.find(name); });
}

/// What the columns of a classifier's outputs are named, if any part says.
std::vector<std::string> shared_columns(std::span<const Dataset> parts) {
  std::vector<std::string> names;
  for (const auto& [schema, rows] : parts) {
    if (names.empty()) names = schema.classes;
    if (schema.classes.empty() || std::ranges::equal(names, schema.classes, {}, folded, folded))
      continue;
    fail("{}: its columns are for {}, and those of an earlier input for {}", schema.origin,
         listed(schema.classes), listed(names));
  }
  return names;
}

/// A finding that a part has no column for is uncertain there, and not absent.
void unite_findings(std::span<Dataset> parts, Schema& all) {
  std::vector<std::string> findings = all.classes;
  for (auto& [schema, rows] : parts) {
    schema.findings = true;
    if (all.classes.empty()) add_new_names(findings, class_names(schema, rows));
  }
  for (auto& [schema, rows] : parts)
    rows.labels = findings_texts(marks_of(schema, rows, findings), findings, schema.origin);
  all.label_columns = std::move(findings);
  all.findings = true;
}

void unite_classes(std::span<const Dataset> parts, Schema& all) {
  const auto prompted =
      std::ranges::find_if(parts, [](const Dataset& x) { return !x.schema.prototypes.empty(); });
  if (prompted != parts.end()) all.classes = class_names(prompted->schema, prompted->rows);
  const std::size_t prompts = all.classes.size();
  for (const Dataset& part : parts) add_new_names(all.classes, part.schema.classes);
  // With none declared, they are the sorted labels, as for one input.
  if (all.classes.empty()) return;
  for (const auto& [schema, rows] : parts) add_new_names(all.classes, class_names(schema, rows));
  if (prompts == 0) return;
  if (prompts < all.classes.size()) {
    fail("{}: it has no prototype for the class {} of another input. Give ‹prompts› for all",
         prompted->schema.origin, all.classes[prompts]);
  }
  all.prototypes = prompted->schema.prototypes;
  all.logit_scale = prompted->schema.logit_scale;
}

/// Equal probabilities do not make two images the same, but with an equal id they do.
void mark_repeated_rows(Rows& rows) {
  std::map<std::pair<std::string_view, std::uint64_t>, std::size_t> first_rows;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::uint64_t values = random_bits(rows.values.row(i), 0, Purpose::digest);
    const std::size_t first = first_rows.try_emplace({rows.ids[i], values}, i).first->second;
    if (first == i) continue;
    rows.copy_of.resize(rows.size());
    if (rows.copy_of[first].empty()) rows.copy_of[first] = fmt::format("row {}", first);
    rows.copy_of[i] = rows.copy_of[first];
  }
}

Rows joined_rows(std::span<Dataset> parts, std::size_t width) {
  std::size_t count = 0;
  for (const Dataset& part : parts) count += part.rows.size();
  Rows all{.values = Matrix<float>::uninitialised(count, width)};
  for (std::size_t done = 0; auto& [schema, rows] : parts) {
    std::ranges::copy(rows.values.flat(), &all.values(done, 0));
    std::vector<std::string> ids(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) ids[i] = rows.id(i);
    rows.ids = std::move(ids);
    // Each input names its copies after an id of its own.
    for (std::string& name : rows.copy_of) name += name.empty() ? "" : fmt::format(" {}", done);
    const auto append = [&](auto column) {
      if ((rows.*column).empty()) return;
      (all.*column).resize(count);
      std::ranges::move(rows.*column, (all.*column).begin() + static_cast<std::ptrdiff_t>(done));
    };
    std::ranges::for_each(text_columns, append);
    append(&Rows::bag_sizes);
    done += rows.size();
    rows = {};
  }
  return all;
}

}  // namespace

Dataset join_datasets(std::vector<Dataset> parts) {
  if (parts.empty()) fail<OptionError>("there is no input");
  if (parts.size() == 1) return std::move(parts[0]);
  const bool findings =
      std::ranges::any_of(parts, [](const Dataset& x) { return are_findings(x.schema, x.rows); });
  const Schema& first = parts[0].schema;
  Schema all{.origin = first.origin, .content = first.content, .width = first.width};
  all.pooled = first.pooled;
  for (const Dataset& part : parts) {
    if (all.blocks.empty() && part.schema.width == all.width) all.blocks = part.schema.blocks;
  }
  for (auto& [schema, rows] : parts) {
    check_shape(schema, rows);
    if (rows.size() == 0) fail("{}: it has no rows", schema.origin);
    check_comparable(all, schema);
    add_provenance(all, schema);
    schema.blocks = all.blocks;
    check_has_labels(schema, rows);
    check_every_row(schema, rows, findings);
    if (&schema != &first) all.origin += " and " + schema.origin;
    if (all.group_by.empty()) all.group_by = schema.group_by;
    all.merge_labels |= schema.merge_labels;
    all.grouped_by_headers |= schema.grouped_by_headers;
    add_account(all.account, schema.account);
  }
  if (all.content != Content::features) all.classes = shared_columns(parts);
  if (findings) unite_findings(parts, all);
  if (!findings && all.content == Content::features) unite_classes(parts, all);
  Rows rows = joined_rows(parts, all.width);
  all.has_repeated_ids =
      std::set<std::string_view>(rows.ids.begin(), rows.ids.end()).size() < rows.size();
  if (all.content != Content::features) mark_repeated_rows(rows);
  return {std::move(all), std::move(rows)};
}

}  // namespace coverset
