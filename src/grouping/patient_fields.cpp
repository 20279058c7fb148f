#include "grouping/patient_fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_set>

#include "base/text.h"

namespace coverset {
namespace {

constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz";

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool has_digits(const NameField& part) {
  const auto has_digit = [](std::string_view x) {
    return x.find_first_of(digits) != std::string_view::npos;
  };
  return 2 * std::ranges::count_if(part.values, has_digit) >
         std::ssize(part.values) - std::ranges::count(part.values, "");
}

double last_number(std::string_view text) {
  text = text.substr(0, text.find_last_of(digits) + 1);
  return parse_number(text.substr(text.find_last_not_of(digits) + 1)).value_or(0);
}

std::size_t example_of(const NameField& part) {
  return static_cast<std::size_t>(std::ranges::find_if_not(part.values, &std::string_view::empty) -
                                  part.values.begin());
}

/// Rows, sorted into kinds by some text.
class Kinds {
 public:
  template <class TextOf>
  Kinds(std::size_t rows, const TextOf& text_of) {
    std::map<std::string, std::size_t> numbers;
    for (std::size_t i = 0; i < rows; ++i) {
      of_row_.push_back(numbers.try_emplace(text_of(i), numbers.size()).first->second);
      sizes.resize(numbers.size());
      ++sizes[of_row_.back()];
    }
  }

  struct Counts {
    std::size_t values = 0;   ///< Summed over the kinds.
    std::size_t repeats = 0;  ///< Rows with the value of an earlier row of their kind.
    bool varies = false;      ///< Within some kind.
  };
  Counts count(const NameField& part) const {
    std::vector<std::unordered_set<std::string_view>> values(sizes.size());
    Counts counts;
    for (std::size_t i = 0; i < of_row_.size(); ++i) {
      if (part.values[i].empty()) continue;
      ++(values[of_row_[i]].insert(part.values[i]).second ? counts.values : counts.repeats);
      counts.varies = counts.varies || values[of_row_[i]].size() > 1;
    }
    return counts;
  }

  std::vector<std::size_t> sizes;

 private:
  std::vector<std::size_t> of_row_;
};

class Names {
 public:
  Names(std::span<const std::string> paths, const Rows& rows)
      : paths_(paths),
        labels_(rows.labels),
        least_repeats_(std::max<std::size_t>(paths.size() / 20, 2)),
        all_(paths.size(), [](std::size_t) { return ""; }),
        classes_(paths.size(), [&](std::size_t i) { return rows.labels[i]; }),
        sites_(paths.size(),
               [&](std::size_t i) { return rows.sources.empty() ? "" : rows.sources[i]; }),
        series_(paths.size(), [&](std::size_t i) {
          const std::string_view stem = stem_of_path(paths[i]);
          const std::string_view start = stem.substr(0, stem.find_first_of("_ .-"));
          return fmt::format(
              "{}\n{}\n{}\n{}", rows.labels[i], rows.sources.empty() ? "" : rows.sources[i],
              paths[i].substr(0, paths[i].rfind('/') + 1), is_split(start) ? start : "");
        }) {}

  std::vector<NameField> patient_folders() const {
    NameField inside_class{"folder", {}};
    for (std::size_t i = 0; i < paths_.size(); ++i)
      inside_class.values.push_back(group_folder(paths_[i], labels_[i]));
    std::vector<NameField> parts = folder_fields(paths_);
    // A whole path of folders is no name to show.
    if (std::ranges::none_of(inside_class.values,
                             [](auto x) { return x.find('/') != std::string_view::npos; }))
      parts.insert(parts.begin(), std::move(inside_class));
    std::erase_if(parts, [&](const NameField& part) {
      const auto is_of_patient = [&](std::size_t i) {
        return !part.values[i].empty() && !is_split(part.values[i]) && part.values[i] != labels_[i];
      };
      std::set<std::string_view> names;
      for (std::size_t i = 0; i < paths_.size(); ++i) {
        if (is_of_patient(i)) names.insert(part.values[i]);
      }
      return !may_be_patient(part) || names.size() < (has_digits(part) ? 2 : 3);
    });
    return parts;
  }

  std::vector<NameField> patient_words(std::vector<NameField> parts) const {
    const auto numbers = std::ranges::count_if(parts, [&](const NameField& part) {
      return has_digits(part) && series_.count(part).varies;
    });
    std::erase_if(parts, [&](const NameField& part) {
      if (!may_be_patient(part)) return true;
      const bool repeats_in_series = series_.count(part).repeats >= least_repeats_;
      if (!has_digits(part))
        return !repeats_in_series || all_.count(part).values <= 2 * classes_.sizes.size() + 1;
      return !repeats_in_series && numbers == 1 && !is_announced(part) &&
             !is_shared_beyond_chance(part);
    });
    return parts;
  }

  /// Where it ends, counted from the end of its path, so negative.
  std::ptrdiff_t place_from_end(const PatientField& found) const {
    const std::string_view path = paths_[found.example];
    return found.part.values[found.example].end() - path.end();
  }

  /// The letters before its number.
  std::string word_before(const NameField& part) const {
    const std::string_view value = part.values[example_of(part)];
    const std::string_view path = paths_[example_of(part)];
    const auto start = static_cast<std::size_t>(value.begin() - path.begin());
    std::string text =
        folded(path.substr(0, start + std::min(value.find_first_of(digits), value.size())));
    text.erase(text.find_last_not_of("_ .:-") + 1);
    return text.substr(text.find_last_not_of(letters) + 1);
  }

  bool is_announced(const NameField& part) const {
    return has_digits(part) &&
           is_one_of(word_before(part), {"patient", "subject", "case", "slide", "p", "pt", "pat",
                                         "pid", "sub", "mrn"});
  }

 private:
  /// It repeats, and does not merely spell the class or the site.
  bool may_be_patient(const NameField& part) const {
    return all_.count(part).repeats >= least_repeats_ && classes_.count(part).varies &&
           sites_.count(part).varies;
  }

  /// Counters that restart in each folder share their numbers, and so do random samples of them.
  bool is_shared_beyond_chance(const NameField& part) const {
    std::set<double> numbers;
    for (const std::string_view value : part.values) {
      if (!value.empty()) numbers.insert(last_number(value));
    }
    const double range = *numbers.rbegin() - *numbers.begin() + 1;
    const auto [values, repeats, varies] = all_.count(part);
    const double having =
        static_cast<double>(values + repeats) / static_cast<double>(paths_.size());
    double log_unused = 0;
    for (const std::size_t size : series_.sizes)
      log_unused += std::log1p(-std::min(having * static_cast<double>(size) / range, 1.0));
    return static_cast<double>(values) < -0.7 * range * std::expm1(log_unused);
  }

  std::span<const std::string> paths_;
  const std::vector<std::string>& labels_;
  std::size_t least_repeats_;
  Kinds all_;
  Kinds classes_;
  Kinds sites_;
  Kinds series_;  // A counter may restart in each.
};

PatientField counted(NameField part) {
  std::set<std::string> keys;
  for (const std::string_view value : std::set(part.values.begin(), part.values.end()))
    keys.insert(group_key(value));
  keys.erase("");
  const std::size_t count =
      keys.size() + static_cast<std::size_t>(std::ranges::count(part.values, ""));
  const std::size_t example = example_of(part);
  return {std::move(part), count, example};
}

/// The likeliest is least. Other things being equal, a name starts with its widest part.
auto likelihood_order(const Names& names, const PatientField& found, bool is_folder) {
  constexpr std::size_t few = 5;
  const std::string_view value = found.part.values[found.example];
  const bool announced = names.is_announced(found.part);
  const bool is_date = value.size() == 8 && value.starts_with("20");
  const auto missing = static_cast<std::size_t>(std::ranges::count(found.part.values, ""));
  return std::tuple(!announced, announced ? -static_cast<double>(found.count - missing) : 0,
                    found.count - missing < few, is_date,
                    is_folder && !has_digits(found.part) && found.part.pattern != "folder",
                    names.place_from_end(found));
}

}  // namespace

std::vector<PatientField> patient_fields(std::span<const std::string> paths, const Rows& rows,
                                         Sought sought) {
  const Names names(paths, rows);
  std::vector<NameField> parts = names.patient_folders();
  const std::size_t folders = parts.size();
  for (std::vector<NameField>& words : file_name_fields(paths))
    std::ranges::move(names.patient_words(std::move(words)), std::back_inserter(parts));

  std::multimap<decltype(likelihood_order(names, {}, false)), PatientField> ranked;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    if (sought == Sought::named_so &&
        !(has_digits(parts[k]) &&
          is_one_of(names.word_before(parts[k]), {"patient", "subject", "case"})))
      continue;
    PatientField found = counted(std::move(parts[k]));
    const auto key = likelihood_order(names, found, k < folders);
    ranked.emplace(key, std::move(found));
  }
  std::vector<PatientField> found;
  for (auto& [key, one] : ranked) {
    // One with the same count is nearly always the same part, cut in another way.
    if (std::ranges::count(found, one.count, &PatientField::count) == 0)
      found.push_back(std::move(one));
  }
  return found;
}

}  // namespace coverset
