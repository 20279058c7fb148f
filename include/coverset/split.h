#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coverset/workflow.h"

namespace coverset {

struct SplitPart {
  std::string name;  ///< Also its file's.
  double share = 0;  ///< Of the groups.
};

/// From text such as "support=0.7,test=0.3". Throws OptionError.
std::vector<SplitPart> parse_parts(std::string_view text);

struct SplitOptions {
  static constexpr std::size_t default_sample = 200;
  static constexpr std::string_view sample_name = "to-label";

  std::vector<SplitPart> parts = {};  ///< If empty: `support` and `test`, with half each.
  /// Draws whole groups with about so many rows to label, in place of parts. That is the default
  /// for unlabelled input.
  std::optional<std::size_t> sample = {};
  std::uint64_t seed = 0;

  /// Throws OptionError.
  void validate() const;
};

struct Split {
  struct Part {
    std::string name;
    std::vector<std::size_t> rows;  ///< Indices, in the input's order.
    std::size_t groups = 0;
    std::vector<std::filesystem::path> files = {};  ///< That it was written to.
    std::size_t earlier_rows = 0;                   ///< That its file had already.
  };

  Rows rows;                                 ///< The input's, without their values.
  std::vector<std::filesystem::path> paths;  ///< Each row's file, if the input lists files.
  std::vector<Part> parts;
  bool sampled = false;
  Account account = {};
};

namespace workflow {

/// Keeps each group, slide and set of copies in one part, and balances classes and sources. With a
/// `folder`, it writes a manifest or an .npz there for each part, and replaces no other content. If
/// the folder has a smaller sample of these rows, or the parts of fewer, each of those rows stays
/// where it is, with its label.
Split split(const Data& data, const SplitOptions& options = {},
            const std::filesystem::path& folder = {}, const Listener& listener = {});

}  // namespace workflow
}  // namespace coverset
