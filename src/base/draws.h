#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

// Everything random is a function of the seed and a row's own numbers, so that a row's answer
// cannot depend on its batch. Saved predictors rely on these functions never changing.
namespace coverset {

/// Each purpose gets draws that are independent of the others'.
enum class Purpose : std::uint64_t {
  score = 1,
  smoothing = 2,
  order = 3,
  sketch = 4,
  test_groups = 5,
  drawn_groups = 6,
  drawn_rows = 7,
  alteration = 8,
  first_weights = 9,
  batches = 10,
  digest = 11,
  salt = 12,
  calibrating_rows = 13,
  audit = 14
};

std::uint64_t random_bits(std::span<const float> row, std::uint64_t seed, Purpose purpose);

std::uint64_t random_bits(const std::string& name, std::uint64_t seed, Purpose purpose);
std::uint64_t random_bits(std::uint64_t item, std::uint64_t seed, Purpose purpose);

/// The indices below `count`, in a random order.
std::vector<std::size_t> shuffled(std::size_t count, std::uint64_t seed, Purpose purpose);

/// In (0, 1), and exact as a float.
float random_uniform(std::span<const float> row, std::uint64_t seed, Purpose purpose);

}  // namespace coverset
