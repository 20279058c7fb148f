// Coverage and set size with few labels, on each .npz named on the command line.
#include <fmt/format.h>

#include <iostream>

#include "coverset/formats.h"
#include "few_labels.h"

int main(int count, char** words) try {
  using namespace coverset;
  constexpr std::size_t draws = 200;
  if (count < 2) throw std::runtime_error("give labelled .npz files that have prototypes");
  for (const char* const path : std::span(words + 1, words + count)) {
    const Dataset data = read_dataset(path);
    fmt::print("{}: coverage and size, with standard errors over {} draws\n", path, draws);
    for (const auto& method : few_labels::methods) {
      const auto [coverage, size] = few_labels::measure(data, method, draws);
      fmt::print("  {:<9} {:<18} {:.3f} ({:.3f})  {:.2f} ({:.2f})\n", name_of(method.guarantee),
                 method.name, coverage.value, coverage.spread / std::sqrt(draws), size.value,
                 size.spread / std::sqrt(draws));
    }
  }
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
