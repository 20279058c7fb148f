#include "grouping/name_fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace coverset {
namespace {

/// Real names have far fewer, and each takes memory for every row.
constexpr std::size_t most_parts = 16;
constexpr std::size_t none = std::string_view::npos;

using Texts = std::vector<std::string_view>;
enum class From { start, end };

/// Takes the text up to the next separator off one end of each of `rests`.
Texts take_fields(Texts& rests, std::string_view separators, From from) {
  Texts fields;
  for (std::string_view& rest : rests) {
    if (from == From::start) {
      fields.push_back(rest.substr(0, rest.find_first_of(separators)));
      rest.remove_prefix(
          std::min(rest.find_first_not_of(separators, fields.back().size()), rest.size()));
    } else {
      fields.push_back(rest.substr(rest.find_last_of(separators) + 1));
      rest.remove_suffix(fields.back().size());
      rest = rest.substr(0, rest.find_last_not_of(separators) + 1);
    }
  }
  return fields;
}

bool has_any(const Texts& texts) { return !std::ranges::all_of(texts, &std::string_view::empty); }

/// Among slides 01 to 10, 01b is most likely of 01's patient. False if there is no such value.
bool drop_rare_suffixes(std::vector<std::string_view>& values) {
  const auto through_last_digit = [](std::string_view x) {
    return x.substr(0, x.find_last_of(digits) + 1);
  };
  const auto suffixed =
      std::ranges::count_if(values, [&](auto x) { return through_last_digit(x) != x; });
  if (suffixed == 0 || 5 * suffixed > std::ssize(values) ||
      std::ranges::any_of(values, &std::string_view::empty, through_last_digit))
    return false;
  std::ranges::transform(values, values.begin(), through_last_digit);
  return true;
}

std::vector<NameField> words_of(Texts stems, std::string_view separators) {
  std::vector<NameField> parts;
  while (parts.size() < most_parts && has_any(stems)) {
    const std::string before =
        parts.empty() ? "" : fmt::format("(?:[^/{0}]*[{0}]+){{{1}}}", separators, parts.size());
    NameField part{"", take_fields(stems, separators, From::start)};
    for (std::string_view& value : part.values) value = value.substr(0, value.find('.'));
    part.pattern = fmt::format("(?:^|/){}([^/.{}]{})[^/]*$", before, separators,
                               drop_rare_suffixes(part.values) ? R"(*\d)" : "+");
    parts.push_back(std::move(part));
  }
  return parts;
}

/// For names that start with their class, in one word or several.
std::vector<NameField> last_words_of(Texts stems) {
  std::vector<NameField> parts;
  while (parts.size() < most_parts && has_any(stems)) {
    NameField part{fmt::format("([^/._ ]+)[^/_ ]*(?:[_ ]+[^/_ ]+){{{}}}$", parts.size()),
                   take_fields(stems, "_ ", From::end)};
    for (std::string_view& value : part.values) value = value.substr(0, value.find('.'));
    parts.insert(parts.begin(), std::move(part));
  }
  return parts;
}

/// The letters and numbers of names such as smith2, 9022408L and p12img3. Those of a hash mean
/// nothing.
std::vector<NameField> runs_of(const Texts& stems) {
  std::set<std::string> shapes;
  for (const std::string_view stem : stems) {
    std::string shape(stem.substr(0, stem.find_first_of("_ .-")));
    for (char& c : shape) c = digits.find(c) == none ? 'a' : '0';
    shape.erase(std::ranges::unique(shape).begin(), shape.end());
    shapes.insert(std::move(shape));
  }
  if (shapes.size() > 3) return {};
  std::vector<NameField> parts{{R"((?:^|/)([^/\d]+)\d[^/]*$)", {}},
                               {R"((?:^|/)([^/\d]*\d+)[^/]*$)", {}},
                               {R"((?:^|/)[^/\d]*\d+[^/\d]+(\d+)[^/]*$)", {}}};
  for (const std::string_view stem : stems) {
    const std::size_t first = stem.find_first_of(digits);
    const std::size_t first_end = stem.find_first_not_of(digits, first);
    const std::string_view rest =
        stem.substr(std::min(stem.find_first_of(digits, first_end), stem.size()));
    parts[0].values.push_back(stem.substr(0, first == none ? 0 : first));
    parts[1].values.push_back(stem.substr(0, first == none ? 0 : first_end));
    parts[2].values.push_back(rest.substr(0, rest.find_first_not_of(digits)));
  }
  return parts;
}

bool is_uuid(std::string_view stem) {
  return stem.size() == 36 && stem[8] == '-' && stem[13] == '-' && stem[18] == '-';
}

/// Only what has a meaning in a pattern is escaped, so that a person can still read it.
std::string escaped(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (std::string_view(R"(\^$.|?*+()[]{})").find(c) != none) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

}  // namespace

bool is_split(std::string_view name) {
  static const std::set<std::string> names{"train", "training", "tr",    "test",      "testing",
                                           "te",    "val",      "valid", "validation"};
  return names.contains(folded(name));
}

std::string with_slashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

std::string_view stem_of_path(std::string_view path) {
  constexpr std::size_t longest_ending = 8;
  path.remove_prefix(path.rfind('/') + 1);
  const std::size_t dot = path.rfind('.');
  const bool has_ending = dot != none && path.size() - dot <= longest_ending &&
                          path.find_first_not_of(digits, dot + 1) != none;
  return has_ending ? path.substr(0, dot) : path;
}

std::string_view scheme_of(std::string_view path) {
  const std::string_view stem = stem_of_path(path);
  return stem.substr(0, stem.find_first_of(digits));
}

std::vector<NameField> folder_fields(std::span<const std::string_view> paths) {
  Texts rests(paths.begin(), paths.end());
  take_fields(rests, "/", From::end);
  std::vector<NameField> parts;
  while (parts.size() < most_parts && has_any(rests)) {
    NameField part{fmt::format("([^/]+)(?:/+[^/]+){{{}}}$", parts.size() + 1),
                   take_fields(rests, "/", From::end)};
    parts.insert(parts.begin(), std::move(part));
  }
  return parts;
}

std::vector<std::vector<NameField>> file_name_fields(std::span<const std::string_view> paths) {
  Texts stems(paths.size());
  std::ranges::transform(paths, stems.begin(), stem_of_path);
  if (std::ranges::all_of(stems, is_uuid)) return {};
  return {words_of(stems, "_ "), words_of(stems, "_ .:-"), last_words_of(stems), runs_of(stems)};
}

std::vector<NameField> number_fields(std::span<const std::string_view> paths) {
  const std::string_view scheme = scheme_of(paths[0]);
  // Letters that touch the first number are part of it, as in P12.
  const std::size_t word = scheme.find_last_of("_ .:-") + 1;
  Texts rests;
  for (const std::string_view path : paths) rests.push_back(stem_of_path(path).substr(word));
  std::vector<NameField> parts;
  while (parts.size() < most_parts && has_any(rests)) {
    const std::string start =
        parts.empty()
            ? fmt::format("{}({}", escaped(scheme.substr(0, word)), escaped(scheme.substr(word)))
            : fmt::format(R"({}(?:\d+[^/\d]+){{{}}}()", escaped(scheme), parts.size());
    NameField part{fmt::format(R"(^(?:.*/)?{}\d+)[^/]*$)", start), {}};
    for (std::string_view& rest : rests) {
      const std::size_t end = rest.find_first_not_of(digits, rest.find_first_of(digits));
      part.values.push_back(rest.substr(0, end));
      rest.remove_prefix(std::min(rest.find_first_of(digits, end), rest.size()));
    }
    parts.push_back(std::move(part));
  }
  return parts;
}

NameField whole_name_field(std::span<const std::string_view> paths) {
  const std::string_view scheme = scheme_of(paths[0]);
  NameField whole{fmt::format(R"(^(?:.*/)?({}\d[^/.]*)[^/]*$)", escaped(scheme)), {}};
  for (const std::string_view path : paths) {
    const std::string_view stem = stem_of_path(path);
    whole.values.push_back(stem.substr(0, stem.find('.', scheme.size())));
  }
  return whole;
}

std::string_view group_folder(std::string_view path, std::string_view label) {
  const std::string wanted = folded(label);
  for (std::size_t begin = 0, end = 0; (end = path.find('/', begin)) != none; begin = end + 1) {
    if (wanted.empty() || folded(path.substr(begin, end - begin)) != wanted) continue;
    const std::string_view inner = path.substr(end + 1);
    return inner.substr(0, inner.find('/') == none ? 0 : inner.find('/'));
  }
  return path.substr(0, path.rfind('/') == none ? 0 : path.rfind('/'));
}

}  // namespace coverset
