#include "input/column_names.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "base/text.h"
#include "base/vectors.h"
#include "data/classes.h"

namespace coverset {

std::optional<Numbered> numbered(const std::string& name) {
  constexpr std::string_view digits = "0123456789";
  const std::size_t end = name.find_last_of(digits) + 1;
  if (end == 0) return std::nullopt;
  const std::size_t begin = name.find_last_not_of(digits, end - 1) + 1;
  return Numbered{column_key(name.substr(0, begin)) + '#' + column_key(name.substr(end)),
                  parse_number(name.substr(begin, end - begin)).value_or(0)};
}

std::pair<std::string, std::string> split_prefix(const std::string& name) {
  static const std::set<std::string> prefixes{"p",           "prob",          "probs",   "proba",
                                              "probability", "probabilities", "softmax", "pred",
                                              "score",       "logit",         "logits"};
  const std::size_t end = std::min(name.find_first_of("_ .:-0123456789"), name.size());
  const std::string prefix = folded(name.substr(0, end));
  if (end == name.size() || !prefixes.contains(prefix)) return {"", name};
  return {prefix,
          std::string(trimmed(name.substr(end + (parse_number(name.substr(end, 1)) ? 0 : 1))))};
}

std::optional<Content> content_named(const std::string& name) {
  const std::string prefix = split_prefix(name + "_").first;
  if (prefix.starts_with("logit")) return Content::logits;
  if (prefix.starts_with("prob") || prefix == "softmax") return Content::probabilities;
  return std::nullopt;
}

std::string class_in_name(const std::string& name) {
  const auto [prefix, rest] = split_prefix(name);
  return prefix.empty() ? "" : rest;
}

std::vector<std::string> without_common_prefix(std::vector<std::string> names) {
  const std::string usual = split_prefix(names[0]).first;
  const auto is_usual = [&](const auto& name) { return split_prefix(name).first == usual; };
  if (!usual.empty() && std::ranges::all_of(names, is_usual)) {
    std::ranges::transform(names, names.begin(), class_in_name);
    return names;
  }
  std::string common = names[0];
  for (const std::string& name : names)
    common.erase(std::ranges::mismatch(common, name).in1, common.end());
  for (std::string& name : names) name.erase(0, common.find_last_of("_ .:-") + 1);
  return names;
}

std::string first_gap(std::span<const std::string> family) {
  const auto number = [&](std::size_t k) {
    return numbered(family[k]).value_or(Numbered{}).number;
  };
  std::size_t k = 1;
  while (k < family.size() && number(k) <= number(k - 1) + 1) ++k;
  const double missing = k == family.size() && number(0) == 1 ? 0 : number(k - 1) + 1;
  std::string name = family[0];
  const std::size_t end = name.find_last_of("0123456789") + 1;
  const std::size_t begin = name.find_last_not_of("0123456789", end - 1) + 1;
  return name.replace(begin, end - begin, fmt::format("{:.0f}", missing));
}

bool is_family(std::span<const std::string> names) {
  const auto first = numbered(names[0]);
  return first && std::ranges::all_of(names, [&](const std::string& name) {
           const auto own = numbered(name);
           return own && own->pattern == first->pattern;
         });
}

std::vector<std::vector<std::size_t>> families(const std::vector<std::string>& names,
                                               std::span<const std::size_t> columns) {
  std::map<std::string, std::vector<std::size_t>> by_pattern;
  for (const std::size_t c : columns) {
    if (const auto name = numbered(names[c])) by_pattern[name->pattern].push_back(c);
  }
  std::vector<std::vector<std::size_t>> all;
  all.reserve(by_pattern.size());
  for (auto& [pattern, family] : by_pattern) all.push_back(std::move(family));
  return all;
}

std::vector<std::size_t> by_number(const std::vector<std::string>& names,
                                   std::vector<std::size_t> chosen) {
  if (chosen.empty() || !is_family(pick(names, chosen))) return chosen;
  std::vector<double> numbers;
  numbers.reserve(chosen.size());
  for (const std::size_t c : chosen)
    numbers.push_back(numbered(names[c]).value_or(Numbered{}).number);
  return pick(chosen, order_by(numbers));
}

}  // namespace coverset
