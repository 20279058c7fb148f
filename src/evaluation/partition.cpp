#include "evaluation/partition.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/bags.h"
#include "coverset/limits.h"
#include "data/classes.h"
#include "data/rows.h"

namespace coverset {
namespace {

/// So few numbers are codes or grades, and so few names are never too many.
constexpr std::size_t few_values = 12;
// What stands for a cell that holds no number.
constexpr float is_missing = HUGE_VALF;
constexpr float are_several = -HUGE_VALF;

/// The quartiles of a spaced sample, with the fewest digits that leave each in its own stretch.
std::vector<double> band_edges(std::span<const float> numbers) {
  constexpr std::size_t most_sampled = 20'000;
  std::vector<double> sorted;
  for (std::size_t i = 0; i < numbers.size(); i += numbers.size() / most_sampled + 1) {
    if (std::isfinite(numbers[i])) sorted.push_back(numbers[i]);
  }
  std::ranges::sort(sorted);
  const auto at = [&](std::size_t twentieths) { return sorted[sorted.size() * twentieths / 20]; };
  std::vector<double> edges;
  for (std::size_t quartile = 5; !sorted.empty() && quartile < 20; quartile += 5) {
    double edge = NAN;
    for (int digits = 1; !(edge >= at(quartile - 1) && edge <= at(quartile + 1)); ++digits)
      edge = static_cast<float>(
          parse_number(fmt::format("{:.{}g}", at(quartile), digits)).value_or(0));
    if (edge > (edges.empty() ? sorted[0] : edges.back())) edges.push_back(edge);
  }
  return edges;
}

Partition without_empty_parts(const std::vector<std::string>& names, RowNumbers part_of_row) {
  RowNumbers places(names.size());
  for (const std::uint32_t part : part_of_row) places[part] = 1;
  Partition kept;
  for (std::size_t p = 0; p < names.size(); ++p) {
    if (std::exchange(places[p], kept.names.size()) == 1) kept.names.push_back(names[p]);
  }
  for (std::uint32_t& part : part_of_row) part = places[part];
  kept.part_of_row = std::move(part_of_row);
  return kept;
}

Partition in_bands(std::span<const float> numbers) {
  const std::vector<double> edges = band_edges(numbers);
  const auto text = [&](std::size_t k) { return fmt::format("{}", static_cast<float>(edges[k])); };
  std::vector<std::string> names{edges.empty() ? "any" : "under " + text(0)};
  for (std::size_t k = 0; k < edges.size(); ++k)
    names.push_back(text(k) + (k + 1 < edges.size() ? " to under " + text(k + 1) : " or more"));
  names.insert(names.end(), {std::string(several_values), std::string(ColumnValues::missing)});
  RowNumbers parts;
  parts.reserve(numbers.size());
  for (const float number : numbers) {
    parts.push_back(number == is_missing    ? names.size() - 1
                    : number == are_several ? names.size() - 2
                                            : std::ranges::count_if(edges, [&](double edge) {
                                                return number >= edge;
                                              }));
  }
  return without_empty_parts(names, std::move(parts));
}

/// Its numbers name things, so bands of them would mean nothing.
bool holds_codes(const std::string& column) {
  const std::string key = column_key(column);
  return std::ranges::any_of(
      std::to_array<std::string_view>({"id", "code", "site", "source", "centre", "center",
                                       "hospital", "scanner", "group", "patient", "mrn"}),
      [&](std::string_view ending) { return key.ends_with(ending); });
}

}  // namespace

std::vector<RowNumbers> Partition::divide(std::span<const std::uint32_t> rows) const {
  std::vector<RowNumbers> parts(names.size());
  for (const std::uint32_t i : rows) parts[part_of_row[i]].push_back(i);
  return parts;
}

ColumnValues::ColumnValues(const Schema& schema, std::string column)
    : schema_(&schema), column_(std::move(column)) {}

void ColumnValues::refuse(std::string_view cause) const {
  std::vector<std::string> usable = schema_->subgroup_columns;
  std::erase_if(usable, [&](const auto& name) { return column_key(name) == column_key(column_); });
  fail("{}: ‹by› names `{}`, {}. {}", schema_->origin, column_, cause,
       usable.empty() ? "It has no column that could divide its rows, so give a table of them with "
                        "‹labels›"_marked
                      : "These columns could divide its rows: " + listed_for(column_, usable));
}

const std::vector<std::string>& ColumnValues::cells_in(const Rows& rows) const {
  const std::string key = column_key(column_);
  for (const auto& [name, cells] : rows.others) {
    if (column_key(name) == key) return cells;
  }
  if (key != "source" || rows.sources.empty()) refuse("which is not one of its columns");
  return rows.sources;
}

std::optional<float> ColumnValues::number_in(const std::string& cell) const {
  std::optional<double> number = parse_number(cell);
  if (std::string pointed; !number && cell.find(',') != cell.npos) {
    std::ranges::replace_copy(cell, std::back_inserter(pointed), ',', '.');
    number = parse_number(pointed);
  }
  if (number && std::isfinite(static_cast<float>(*number))) return static_cast<float>(*number);
  if (cell == several_values) return are_several;
  return says_missing(cell) ? std::optional(is_missing) : std::nullopt;
}

std::optional<std::vector<float>> ColumnValues::numbers_so_far() const {
  if (schema_ == nullptr || holds_codes(column_)) return std::nullopt;
  std::vector<float> by_code;
  for (const std::string& cell : cells_) {
    const auto number = number_in(cell);
    if (!number) return std::nullopt;
    by_code.push_back(*number);
  }
  std::vector<float> numbers;
  numbers.reserve(code_of_row_.size());
  for (const std::uint32_t code : code_of_row_) numbers.push_back(by_code[code]);
  return numbers;
}

void ColumnValues::add(const std::string& cell) {
  if (numbers_) {
    const auto number = number_in(cell);
    if (!number) refuse(fmt::format("which holds many numbers, and also {:?}", cell));
    return numbers_->push_back(*number);
  }
  const auto [found, is_new] = codes_.try_emplace(cell, cells_.size());
  code_of_row_.push_back(found->second);
  if (!is_new) return;
  cells_.push_back(cell);
  if (schema_ == nullptr || cells_.size() <= limits::subgroups) return;
  numbers_ = numbers_so_far();
  if (!numbers_) refuse(fmt::format("which has over {} values", limits::subgroups));
}

Partition ColumnValues::by_name() const {
  std::map<std::string, std::string> spellings;
  std::vector<std::string> name_of_code;
  for (const std::string& cell : cells_) {
    const std::string name = says_missing(cell) ? "" : as_integer(std::string(trimmed(cell)));
    name_of_code.push_back(spellings.try_emplace(folded(name), name).first->second);
  }
  std::vector<std::string> names = sorted_distinct(name_of_code);
  std::unordered_map<std::string, std::uint32_t> places{{"", names.size()}};
  for (std::uint32_t p = 0; const std::string& name : names) places[name] = p++;
  names.emplace_back(missing);
  RowNumbers part_of_code;
  for (const std::string& name : name_of_code) part_of_code.push_back(places[name]);
  RowNumbers parts = code_of_row_;
  for (std::uint32_t& code_then_part : parts) code_then_part = part_of_code[code_then_part];
  return without_empty_parts(names, std::move(parts));
}

Partition ColumnValues::finish() const {
  if (numbers_) return in_bands(*numbers_);
  Partition named = by_name();
  if (named.names.size() <= few_values) return named;
  if (const auto numbers = numbers_so_far()) return in_bands(*numbers);
  if (schema_ != nullptr && 2 * named.names.size() > code_of_row_.size())
    refuse(fmt::format("which has {} values for {} rows", named.names.size(), code_of_row_.size()));
  return named;
}

void check_subgroups(const Schema& schema, const Rows& rows, std::span<const std::string> by) {
  for (const std::string& column : by) {
    ColumnValues values(schema, column);
    for (const std::string& cell : values.cells_in(rows)) values.add(cell);
    if (!schema.tiled) values.finish();
  }
}

}  // namespace coverset
