#include "data/findings.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "data/classes.h"
#include "data/rows.h"

namespace coverset {
namespace {

bool is_uncertain(std::string_view part) { return part.ends_with('?'); }

std::string_view finding_in(std::string_view part) {
  return is_uncertain(part) ? trimmed(part.substr(0, part.size() - 1)) : part;
}

bool is_plain(std::string_view label) {
  return label != no_findings_text && label.find('|') == std::string_view::npos;
}

}  // namespace

std::string findings_text(std::span<const float> marks, std::span<const std::string> names) {
  std::string text(std::ranges::count(marks, mark::present) == 0 ? no_findings_text : "");
  for (std::size_t k = 0; k < marks.size(); ++k) {
    if (marks[k] == mark::absent || std::isnan(marks[k])) continue;
    (text += text.empty() ? "" : "|") += names[k];
    if (marks[k] != mark::present) text += '?';
  }
  return text;
}

std::vector<std::string> findings_texts(MatrixView<float> marks, std::span<const std::string> names,
                                        const std::string& origin) {
  if (marks.cols != names.size())
    fail("{} has {} columns, and there are {} classes", origin, marks.cols, names.size());
  std::vector<std::string> labels(marks.rows);
  for (std::size_t i = 0; i < marks.rows; ++i) {
    bool any = false;
    for (const float value : marks.row(i)) {
      if (std::isnan(value)) continue;
      any = true;
      if (value != mark::present && value != mark::absent && value != mark::uncertain)
        fail(
            "{} holds {}; a matrix of labels may hold only 1 (present), 0 (absent) and -1 "
            "(uncertain)",
            origin, value);
    }
    if (any) labels[i] = findings_text(marks.row(i), names);
  }
  return labels;
}

std::string findings_cell(std::span<const std::string> names) {
  if (names.empty()) return std::string(no_findings_text);
  std::string cell;
  std::size_t count = 0;
  for (const std::string& name : names) {
    if (trimmed(name).empty()) continue;
    (cell += trimmed(name)) += '|';
    ++count;
  }
  // A lone name keeps its bar, which tells it from a class.
  if (count > 1) cell.pop_back();
  return cell;
}

bool lists_findings(std::span<const std::string> labels) {
  return !std::ranges::all_of(labels, is_plain);
}

bool means_no_finding(std::string_view name) {
  const std::string key = column_key(name);
  return key == no_findings_text || key == "none" || key == "nofinding" || key == "nofindings" ||
         key == "normal" || key == "healthy" || key == "noabnormality";
}

std::optional<std::size_t> no_finding_column(Content content, std::span<const std::string> names,
                                             std::span<const std::string> findings) {
  const auto found = std::ranges::find_if(names, [&](const std::string& name) {
    return means_no_finding(name) && !NameIndex(findings).find(name);
  });
  if (content == Content::features || found == names.end()) return std::nullopt;
  return found - names.begin();
}

Dataset without_column(Dataset outputs, std::vector<std::string> names, std::size_t column) {
  const Matrix<float> all = std::move(outputs.rows.values);
  outputs.rows.values = Matrix<float>(all.rows(), --outputs.schema.width);
  for (std::size_t i = 0; i < all.rows(); ++i) {
    for (std::size_t k = 0; k < outputs.schema.width; ++k)
      outputs.rows.values(i, k) = all(i, k < column ? k : k + 1);
  }
  names.erase(names.begin() + static_cast<std::ptrdiff_t>(column));
  outputs.schema.classes = std::move(names);
  return outputs;
}

std::vector<std::string_view> split_findings(std::string_view label) {
  std::vector<std::string_view> parts;
  for (std::size_t begin = 0, end = 0; begin < label.size(); begin = end + 1) {
    end = std::min(label.find('|', begin), label.size());
    if (const auto part = trimmed(label.substr(begin, end - begin)); !part.empty())
      parts.push_back(part);
  }
  return parts;
}

std::vector<std::string> findings_in(std::span<const std::string> labels) {
  std::vector<std::string> names;
  for (const std::string& label : labels) {
    for (const std::string_view part : split_findings(label)) names.emplace_back(finding_in(part));
  }
  return names;
}

std::string joined_findings(std::string_view a, std::string_view b) {
  std::set<std::string_view> parts;
  for (const std::string_view label : {a, b}) {
    for (const std::string_view part : split_findings(label)) parts.insert(part);
  }
  const auto is_present = [](auto part) { return part != no_findings_text && !is_uncertain(part); };
  if (std::ranges::any_of(parts, is_present)) parts.erase(no_findings_text);
  return fmt::to_string(fmt::join(parts, "|"));
}

std::string_view single_label(std::string_view label) {
  if (is_plain(label)) return label;
  std::vector<std::string_view> parts = split_findings(label);
  std::erase_if(parts, is_uncertain);
  return parts.size() == 1 && parts[0] != no_findings_text ? parts[0] : "";
}

std::string_view unknown_finding(std::string_view label, const NameIndex& findings) {
  for (const std::string_view part : split_findings(label)) {
    const std::string_view name = finding_in(part);
    if (!findings.find(name) && !means_no_finding(name)) return name;
  }
  return {};
}

Matrix<float> marks_of(const Schema& schema, const Rows& rows,
                       std::span<const std::string> findings) {
  check_has_labels(schema, rows);
  std::vector<float> unsaid(findings.size(), mark::absent);
  if (const auto& own = schema.label_columns.empty() ? schema.classes : schema.label_columns;
      !own.empty()) {
    const NameIndex labelled(own);
    for (std::size_t k = 0; k < findings.size(); ++k) {
      if (!labelled.find(findings[k])) unsaid[k] = mark::uncertain;
    }
  }
  const NameIndex index(findings);
  Matrix<float> marks(rows.labels.size(), findings.size());
  std::unordered_map<std::string_view, std::size_t> first_rows;  // Few labels are distinct.
  for (std::size_t i = 0; i < marks.rows(); ++i) {
    const auto [first, is_new] = first_rows.try_emplace(rows.labels[i], i);
    std::ranges::copy(is_new ? std::span(unsaid) : marks.row(first->second), marks.row(i).begin());
    if (!is_new) continue;
    const std::vector<std::string_view> parts = split_findings(rows.labels[i]);
    if (parts.empty()) fail("{}: it has no label", locate(schema, rows, i));
    for (const std::string_view part : parts) {
      const auto k = index.find(finding_in(part));
      if (!k && means_no_finding(finding_in(part))) continue;
      if (!k) {
        fail("{}: unknown finding {:?}; the findings are {}", locate(schema, rows, i),
             finding_in(part), listed_for(finding_in(part), findings));
      }
      if (marks(i, *k) != mark::present)
        marks(i, *k) = is_uncertain(part) ? mark::uncertain : mark::present;
    }
  }
  return marks;
}

}  // namespace coverset
