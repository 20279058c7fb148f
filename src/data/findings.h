#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "coverset/dataset.h"
#include "data/classes.h"

// Several findings for one row, as `findings_text` writes them in its label.
namespace coverset {

inline constexpr std::string_view no_findings_text = "(none)";

namespace mark {
inline constexpr float present = 1;
inline constexpr float absent = 0;
inline constexpr float uncertain = -1;
}  // namespace mark

/// Of K findings, class k is that one's presence and class K + k its absence. Calls `visit` with
/// each class that a row has.
template <class Visit>
void for_classes_in(std::span<const float> marks, const Visit& visit) {
  for (std::size_t k = 0; k < marks.size(); ++k) {
    if (marks[k] != mark::uncertain) visit(marks[k] == mark::present ? k : marks.size() + k);
  }
}

/// The same, but if `joint`, class 0 stands once for all the findings that are present.
template <class Visit>
void for_ranked_classes_in(std::span<const float> marks, bool joint, const Visit& visit) {
  if (joint && std::ranges::count(marks, mark::present) > 0) visit(std::size_t{0});
  for_classes_in(marks, [&](std::size_t c) {
    if (!joint || c >= marks.size()) visit(c);
  });
}

/// A list of names as the text of a label with findings. It is empty if all the names are blank.
std::string findings_cell(std::span<const std::string> names);

/// Whether some label is not one class.
bool lists_findings(std::span<const std::string> labels);

/// As the reader found, or else as rows that were made in memory show.
inline bool are_findings(const Schema& schema, const Rows& rows) {
  return schema.findings || lists_findings(rows.labels);
}

/// Whether it is a way to say that there is none, such as "No Finding" or "Normal".
bool means_no_finding(std::string_view name);

/// A classifier's output for "No Finding", which is no finding itself, unless it is among the
/// `findings` of a predictor that was saved with it.
std::optional<std::size_t> no_finding_column(Content content, std::span<const std::string> names,
                                             std::span<const std::string> findings = {});

/// `names` are those of all its columns.
Dataset without_column(Dataset outputs, std::vector<std::string> names, std::size_t column);

/// The label's parts, as they are written.
std::vector<std::string_view> split_findings(std::string_view label);

/// The findings that the labels name, as often as they do.
std::vector<std::string> findings_in(std::span<const std::string> labels);

/// The findings of both. One that is present in either is present.
std::string joined_findings(std::string_view a, std::string_view b);

/// The one class in a label, without any uncertain ones. Empty if it has none or several.
std::string_view single_label(std::string_view label);

/// The first of a label's findings that is not in the index, or nothing.
std::string_view unknown_finding(std::string_view label, const NameIndex& findings);

/// Rows x findings. A finding that the schema's own list lacks is uncertain throughout. Throws
/// InputError for a missing label or an unknown finding.
Matrix<float> marks_of(const Schema& schema, const Rows& rows,
                       std::span<const std::string> findings);

}  // namespace coverset
