#include "coverset/dataset.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "coverset/limits.h"
#include "data/blocks.h"
#include "data/rows.h"

namespace coverset {
namespace {

std::string fault_in(std::span<const float> row, Content content, bool findings) {
  const auto bad = std::ranges::find_if(row, [&](float value) {
    const bool masked_logit = content == Content::logits && value < 0;
    return !std::isfinite(value) && !masked_logit;
  });
  if (bad != row.end()) {
    return fmt::format("column {} is {}", bad - row.begin(),
                       std::isnan(*bad) ? "NaN" : "infinite, or too large for float32");
  }
  const auto [low, high] = std::ranges::minmax(row);
  if (content == Content::features && low == 0 && high == 0) {
    return "the features are all zero, so the row cannot be compared with others";
  }
  if (content == Content::logits && std::isinf(high)) return "every logit is minus infinity";
  if (content == Content::probabilities) {
    if (low < 0) return fmt::format("a probability is negative ({}); are these logits?", low);
    if (findings)
      return high > 1 ? fmt::format("a probability is {}; are these logits?", high) : "";
    // Wide enough for probabilities that were rounded to two places.
    const double sum = std::accumulate(row.begin(), row.end(), 0.0);
    if (std::abs(sum - 1) > 0.03) return fmt::format("the probabilities sum to {:.4g}, not 1", sum);
  }
  return {};
}

}  // namespace

std::string Rows::id(std::size_t row) const {
  return ids.empty() ? std::to_string(first + row) : ids[row];
}

DatasetSource::DatasetSource(const Dataset& dataset) : dataset_(dataset) {
  check_shape(dataset.schema, dataset.rows);
}

Rows DatasetSource::read(std::size_t count) {
  std::vector<std::size_t> indices(std::min(count, size() - next_));
  std::iota(indices.begin(), indices.end(), next_);
  Rows rows = select(dataset_.rows, indices);
  rows.first = std::exchange(next_, next_ + indices.size());
  return rows;
}

Dataset read_all(RowSource& source) {
  const Schema& schema = source.schema();
  if (source.size() > limits::rows || source.size() * schema.width > limits::values) {
    fail("{}: {} rows of {} values exceed the limits of {} rows and {} values in memory",
         schema.origin, source.size(), schema.width, limits::rows, limits::values);
  }
  Rows rows = source.read(source.size());
  rows.augmented = source.read_augmented();
  return {schema, std::move(rows)};
}

Rows select_details(const Rows& rows, std::span<const std::size_t> indices) {
  Rows chosen{.table_rows = pick(rows.table_rows, indices),
              .tiles = pick(rows.tiles, indices),
              .incomplete = pick(rows.incomplete, indices),
              .bag_sizes = pick(rows.bag_sizes, indices)};
  for (const auto column : text_columns) chosen.*column = pick(rows.*column, indices);
  for (const auto& [name, cells] : rows.others)
    chosen.others.push_back({name, pick(cells, indices)});
  return chosen;
}

Rows select(const Rows& rows, std::span<const std::size_t> indices) {
  Rows chosen = select_details(rows, indices);
  chosen.values = pick(rows.values, indices);
  return chosen;
}

void replace_details(Rows& rows, Rows others) {
  const auto replace = [&](auto column) {
    if (!(others.*column).empty()) rows.*column = std::move(others.*column);
  };
  std::ranges::for_each(text_columns, replace);
  replace(&Rows::values);
  replace(&Rows::table_rows);
  replace(&Rows::others);
}

void check_shape(const Schema& schema, const Rows& rows) {
  check_blocks(schema);
  if (rows.size() > 0 && rows.values.cols() != schema.width) {
    fail("{}: its rows have width {}, but it declares a width of {}", schema.origin,
         rows.values.cols(), schema.width);
  }
  for (const std::size_t size :
       {rows.labels.size(), rows.groups.size(), rows.sources.size(), rows.ids.size(),
        rows.problems.size(), rows.table_rows.size(), rows.tiles.size(), rows.paths.size(),
        rows.copy_of.size(), rows.slide_ids.size(), rows.incomplete.size(),
        rows.bag_sizes.size()}) {
    if (size != 0 && size != rows.size()) {
      fail("{}: it has {} rows, and a column of {} entries", schema.origin, rows.size(), size);
    }
  }
}

std::uint64_t log_key(std::span<const float> values, std::uint64_t seed) {
  return XXH3_64bits_withSeed(values.data(), values.size_bytes(), seed);
}

bool says_missing(std::string_view cell) {
  constexpr auto spellings = std::to_array<std::string_view>(
      {"", "NA", "N/A", "n/a", "#N/A", "#NV", "NaN", "nan", "NULL", "null", "<NA>"});
  return std::ranges::find(spellings, cell) != spellings.end();
}

std::string_view group_of(const Rows& rows, std::size_t row) {
  if (row >= rows.groups.size() || says_missing(rows.groups[row])) return {};
  return rows.groups[row];
}

std::optional<std::string> RepeatedIds::find(const Schema& schema, const Rows& rows) {
  const std::hash<std::string> hash;
  for (std::size_t i = 0; i < rows.ids.size() && !found_; ++i) {
    if (rows.ids[i].empty()) continue;
    const std::string source = rows.sources.empty() ? "" : folded(rows.sources[i]);
    const std::string group = group_key(group_of(rows, i));
    Hashes own{hash(group), 0, 0};
    if (!rows.labels.empty() && !rows.values.empty()) {
      constexpr std::size_t enough_values = 16;
      for (const float x : rows.values.row(i).first(std::min(enough_values, rows.values.cols())))
        own.values = 31 * own.values + std::hash<float>()(x);
      own.label = hash(group_key(rows.labels[i]));
    }
    const auto [first, is_new] = first_rows_.try_emplace(hash(source + '\0' + rows.ids[i]), own);
    if (own.values == first->second.values && own.label != first->second.label) {
      found_ = true;
      return locate(schema, rows, i) +
             ": an earlier row has the same id and values, and another label. If the image has "
             "both findings, give it one row with a label like Edema|Mass. Otherwise remove one";
    }
    if (is_new || (!group.empty() && first->second.group == own.group)) continue;
    found_ = true;
    return locate(schema, rows, i) +
           ": an earlier row has the same id. If that is a patient or slide, name its column with "
           "‹group_column›. If the rows are unrelated, name another with ‹id_column›, or give "
           "‹id_column=none›. If it is one image twice, remove one"_marked;
  }
  return std::nullopt;
}

std::string locate(const Schema& schema, const Rows& rows, std::size_t row) {
  if (!rows.table_rows.empty()) {
    const std::string id = rows.ids.empty() ? "" : fmt::format(" ({})", rows.ids[row]);
    return fmt::format("{}, row {}{}", schema.origin, rows.table_rows[row], id);
  }
  if (!rows.ids.empty()) {
    return fmt::format("{}, row {} (counting from 0; id {})", schema.origin, rows.first + row,
                       rows.ids[row]);
  }
  return fmt::format("{}, row {} (counting from 0)", schema.origin, rows.first + row);
}

void check_every_row(const Schema& schema, const Rows& rows, bool findings) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!rows.readable(i)) fail("{}: {}", locate(schema, rows, i), rows.problems[i]);
  }
  check_values(schema, rows, findings);
}

void check_values(const Schema& schema, const Rows& rows, bool findings) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!rows.readable(i)) continue;
    const std::string fault = fault_in(rows.values.row(i), schema.content, findings);
    if (!fault.empty()) fail("{}: {}", locate(schema, rows, i), fault);
    if (const auto block = zero_block(rows.values.row(i), schema.blocks))
      fail("{}: {} is all zeros, so it cannot be compared with that of other rows",
           locate(schema, rows, i), describe_block(schema.blocks, *block));
  }
}

}  // namespace coverset
