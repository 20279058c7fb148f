#include "solvers/experts/seen_rows.h"

#include <oneapi/tbb/parallel_for.h>

#include <map>

#include "base/blas.h"
#include "base/checkpoint.h"
#include "base/draws.h"
#include "base/vectors.h"
#include "grouping/name_fields.h"

namespace coverset {
namespace {

double file_name_hash(const SeenRows& seen, const std::string& id) {
  return GroupHashes::hash_of(stem_of_path(with_slashes(id)), seen.group_hashes.salts[0]);
}

/// A copy is far nearer to its original than to any other group's rows. In a few dimensions so are
/// some other rows, by chance.
bool is_copy(const SeenRows& seen, std::span<const double> squared) {
  const double ratio = seen.features.cols() >= 16 ? 0.6 : 0.01;
  const auto nearest =
      static_cast<std::size_t>(std::ranges::min_element(squared) - squared.begin());
  double other = HUGE_VAL;
  for (std::size_t j = 0; j < squared.size(); ++j) {
    if (seen.groups[j] != seen.groups[nearest]) other = std::min(other, squared[j]);
  }
  return squared[nearest] <= ratio * ratio * other;
}

/// Recompressing an image can move it as far as another image lies, but it keeps its name. Since
/// unrelated files share names such as 1.png, the namesake must also be among the very nearest.
bool has_near_namesake(const SeenRows& seen, double file_name, std::span<const double> squared) {
  constexpr double nearest_share = 0.02;
  double namesake = HUGE_VAL;
  for (std::size_t j = 0; j < seen.file_names.size(); ++j) {
    if (seen.file_names[j] == file_name) namesake = std::min(namesake, squared[j]);
  }
  const auto nearer = std::ranges::count_if(squared, [&](double x) { return x < namesake; });
  return static_cast<double>(nearer) <= nearest_share * static_cast<double>(squared.size());
}

}  // namespace

SeenRows SeenRows::of(const Rows& rows, std::vector<std::size_t> seen,
                      std::span<const std::int32_t> group_of_row) {
  // They come sorted by class, which would give their labels away.
  std::vector<std::uint64_t> keys(seen.size());
  for (std::size_t k = 0; k < keys.size(); ++k)
    keys[k] = random_bits(rows.values.row(seen[k]), 0, Purpose::salt);
  seen = pick(seen, order_by(keys));
  SeenRows record{pick(rows.values, seen), {}, {}, GroupHashes::of(rows, seen)};
  std::map<std::int32_t, std::int32_t> numbers;
  for (const std::size_t i : seen) {
    record.groups.push_back(numbers.try_emplace(group_of_row[i], numbers.size()).first->second);
    if (!rows.ids.empty()) record.file_names.push_back(file_name_hash(record, rows.ids[i]));
  }
  return record;
}

void SeenRows::mark_known(const Rows& rows, bool by_group, std::vector<bool>& known) const {
  constexpr std::size_t block = 128;
  const Matrix<double> own = unit_rows<double>(features);
  std::vector<char> matches(rows.size());
  tbb::parallel_for(std::size_t{0}, rows.size(), block, [&](std::size_t first) {
    checkpoint();
    Matrix<double> squared = blas::dot_products(
        unit_rows<double>(rows.values.view().slice(first, std::min(block, rows.size() - first))),
        own);
    for (double& value : squared.flat()) value = std::max(2 - 2 * value, 0.0);
    for (std::size_t k = 0; k < squared.rows(); ++k) {
      const bool match =
          is_copy(*this, squared.row(k)) ||
          (!rows.ids.empty() &&
           has_near_namesake(*this, file_name_hash(*this, rows.ids[first + k]), squared.row(k)));
      matches[first + k] = match ? 1 : 0;
    }
  });
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (matches[i] != 0 ||
        (by_group && !rows.groups.empty() && group_hashes.contains(rows.groups[i])))
      known[i] = true;
  }
}

}  // namespace coverset
