#include "grouping/patient_fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "base/vectors.h"

namespace coverset {
namespace {

constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz";
/// Fewer values than this are more often views or magnifications than patients.
constexpr std::size_t few_values = 5;
/// No more values than this may well be subtypes or sites.
constexpr std::size_t most_subtypes = 12;
/// A value with this many times the usual number of rows is of another sort than the rest.
constexpr std::size_t far_commoner = 4;

using Indices = std::vector<std::size_t>;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool has_digit(std::string_view text) {
  return text.find_first_of(digits) != std::string_view::npos;
}

double last_number(std::string_view text) {
  text = text.substr(0, text.find_last_of(digits) + 1);
  return parse_number(text.substr(text.find_last_not_of(digits) + 1)).value_or(0);
}

/// Whether a place in a name lies inside a hash, whose first digits repeat by chance.
bool is_inside_a_hash(std::string_view name, std::size_t place) {
  constexpr std::string_view hex = "0123456789abcdefABCDEF";
  const std::size_t begin = name.substr(0, place).find_last_not_of(hex) + 1;
  const std::size_t end = std::min(name.find_first_not_of(hex, place), name.size());
  std::size_t changes = 0;
  for (std::size_t k = begin + 1; k < end; ++k)
    changes += has_digit(name.substr(k, 1)) == has_digit(name.substr(k - 1, 1)) ? 0 : 1;
  return begin < place && place < end && end - begin >= 8 && changes >= 3;
}

/// Rows, sorted into kinds by some text.
using Kinds = std::vector<Indices>;

template <class TextOf>
Kinds kinds_of(std::size_t rows, const TextOf& text_of) {
  std::unordered_map<decltype(text_of(0)), std::size_t> numbers;
  Kinds kinds;
  for (std::size_t i = 0; i < rows; ++i) {
    const std::size_t kind = numbers.try_emplace(text_of(i), numbers.size()).first->second;
    kinds.resize(numbers.size());
    kinds[kind].push_back(i);
  }
  return kinds;
}

/// A field, with a number for each value, so that it is hashed only once.
struct Candidate {
  /// The words that a scheme of naming puts in every name are no evidence, so they get no number.
  Candidate(NameField field, const Kinds& schemes) : part(std::move(field)) {
    std::unordered_map<std::string_view, std::size_t> numbers{{"", 0}};
    numbers.reserve(part.values.size());
    for (const std::string_view value : part.values) {
      codes.push_back(numbers.try_emplace(value, numbers.size()).first->second);
      sizes.resize(numbers.size());
      ++sizes[codes.back()];
    }
    if (sizes.size() < 2) return;
    Indices sorted(sizes.begin() + 1, sizes.end());
    const auto middle = sorted.begin() + std::ssize(sorted) / 2;
    std::ranges::nth_element(sorted, middle);
    usual_size = *middle;
    for (const Indices& rows : schemes) {
      if (rows.size() > far_commoner * usual_size &&
          std::ranges::all_of(rows, [&](auto i) { return codes[i] == codes[rows[0]]; })) {
        for (const std::size_t i : rows) codes[i] = 0;
      }
    }
    Indices rows = every_index(codes.size());
    std::erase_if(rows, [&](std::size_t i) { return codes[i] == 0; });
    const auto is_word = [&](std::size_t i) { return !has_digit(part.values[i]); };
    is_number = 2 * std::ranges::count_if(rows, is_word) < std::ssize(rows);
    for (const std::size_t i : rows) {
      if (is_number && is_word(i)) codes[i] = 0;
    }
    const auto first = std::ranges::find_if(rows, [&](std::size_t i) { return codes[i] != 0; });
    if (first != rows.end()) example = *first;
  }

  struct Counts {
    std::size_t values = 0;   ///< Summed over the kinds.
    std::size_t repeats = 0;  ///< Rows with the value of an earlier row of their kind.
    bool varies = false;      ///< Within some kind.
  };
  Counts within(const Kinds& kinds) const {
    std::vector<const Indices*> last_seen(sizes.size());
    Counts counts;
    for (const Indices& rows : kinds) {
      const std::size_t before = counts.values;
      for (const std::size_t i : rows) {
        if (codes[i] == 0) continue;
        ++(std::exchange(last_seen[codes[i]], &rows) == &rows ? counts.repeats : counts.values);
      }
      counts.varies = counts.varies || counts.values > before + 1;
    }
    return counts;
  }

  /// Nearly all rows that share one of its values also share one of the other's.
  bool lies_within(const Candidate& wider) const {
    Indices homes(sizes.size());
    std::size_t agree = 0;
    std::size_t differ = 0;
    for (std::size_t i = 0; i < codes.size(); ++i) {
      if (codes[i] == 0 || wider.codes[i] == 0) continue;
      if (const std::size_t home = std::exchange(homes[codes[i]], wider.codes[i]); home != 0)
        ++(home == wider.codes[i] ? agree : differ);
    }
    return agree > 20 * differ;
  }

  std::string_view value() const { return part.values[example]; }
  /// Most names have one word there, as when they are cut from the end and differ in length.
  bool is_lopsided() const {
    return !is_number && count > most_subtypes &&
           2 * *std::max_element(sizes.begin() + 1, sizes.end()) > codes.size();
  }
  bool is_date() const { return value().size() == 8 && value().starts_with("20"); }

  NameField part;
  Indices codes;  ///< For each row, or 0.
  Indices sizes;  ///< The rows that have each code's value.
  std::size_t usual_size = 0;
  std::size_t example = 0;
  std::size_t count = 0;  ///< Of its values.
  bool is_number = false;
  bool is_folder = false;
};

class Names {
 public:
  Names(std::span<const std::string_view> paths, const Rows& rows)
      : paths_(paths),
        labels_(rows.labels),
        least_repeats_(std::max<std::size_t>(paths.size() / 20, 2)),
        all_{every_index(paths.size())},
        classes_(kinds_of(paths.size(), [&](std::size_t i) { return rows.labels[i]; })),
        sites_(
            kinds_of(paths.size(),
                     [&](std::size_t i) { return rows.sources.empty() ? "" : rows.sources[i]; })),
        schemes_(kinds_of(paths.size(),
                          [&](std::size_t i) {
                            return fmt::format("{}\n{}", rows.labels[i], scheme_of(paths[i]));
                          })),
        series_(kinds_of(paths.size(), [&](std::size_t i) {
          const std::string_view stem = stem_of_path(paths[i]);
          const std::string_view start = stem.substr(0, stem.find_first_of("_ .-"));
          return fmt::format(
              "{}\n{}\n{}\n{}", rows.labels[i], rows.sources.empty() ? "" : rows.sources[i],
              paths[i].substr(0, paths[i].rfind('/') + 1), is_split(start) ? start : "");
        })) {}

  std::vector<Candidate> patient_folders() const {
    NameField inside_class{"folder", {}};
    for (std::size_t i = 0; i < paths_.size(); ++i)
      inside_class.values.push_back(group_folder(paths_[i], labels_[i]));
    std::vector<NameField> fields = folder_fields(paths_);
    // A whole path of folders is no name to show.
    if (std::ranges::none_of(inside_class.values,
                             [](auto x) { return x.find('/') != std::string_view::npos; }))
      fields.insert(fields.begin(), std::move(inside_class));
    std::vector<Candidate> found = candidates(std::move(fields), {});
    std::erase_if(found, [&](const Candidate& one) {
      if (!may_be_patient(one)) return true;
      std::set<std::string_view> names;
      for (std::size_t i = 0; i < paths_.size() && names.size() < 3; ++i) {
        const std::string_view name = one.part.values[i];
        if (!name.empty() && name != labels_[i] && !is_split(name)) names.insert(name);
      }
      return names.size() < (one.is_number ? 2 : 3);
    });
    for (Candidate& one : found) one.is_folder = true;
    return found;
  }

  std::vector<Candidate> patient_words(std::vector<NameField> fields) const {
    std::vector<Candidate> found = candidates(std::move(fields), schemes_);
    Indices numbers(paths_.size());  // How many in each name vary.
    for (const Candidate& one : found) {
      if (!one.is_number || !one.within(series_).varies || !one.within(schemes_).varies) continue;
      for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] += one.codes[i] == 0 ? 0 : 1;
    }
    std::erase_if(found, [&](const Candidate& one) {
      if (!may_be_patient(one) || cuts_hashes(one)) return true;
      if (one.count <= 2 * classes_.size() + 1 && !(one.is_number && one.within(schemes_).varies))
        return true;
      if (one.within(series_).repeats >= least_repeats_) return false;
      if (!one.is_number) return true;
      const auto beside_another = std::ranges::count_if(
          all_[0], [&](std::size_t i) { return one.codes[i] != 0 && numbers[i] != 1; });
      return std::cmp_less(beside_another, least_repeats_) && !is_announced(one) &&
             !is_shared_beyond_chance(one);
    });
    return found;
  }

  /// Puts the likeliest first.
  void rank(std::vector<Candidate>& found) const {
    // Other things being equal, a name starts with its widest part.
    std::ranges::stable_sort(found, {}, [&](const Candidate& one) {
      const bool announced = is_announced(one);
      return std::tuple(!announced, announced ? -static_cast<double>(one.count) : 0,
                        one.count < few_values, one.is_lopsided(), one.is_date(),
                        one.is_folder && !one.is_number && one.part.pattern != "folder",
                        one.value().end() - paths_[one.example].end());
    });
    // But a subtype or a site is wider still. It has few values, and holds several patients.
    while (!found.empty() && found[0].count <= most_subtypes && !is_announced(found[0])) {
      const Candidate& wide = found[0];
      const auto is_inside = [&](const Candidate& one) {
        // One that is the wide part itself in some names is only another way to cut those.
        const auto is_same = [&](std::size_t i) {
          return one.codes[i] != 0 && one.part.values[i] == wide.part.values[i];
        };
        return one.count >= 2 * wide.count && !one.is_date() && one.lies_within(wide) &&
               std::ranges::none_of(all_[0], is_same);
      };
      // One that includes it, as a subtype with a year would, lies within it as a matter of course.
      auto inner = std::ranges::find_if(found, [&](const Candidate& one) {
        const std::string_view value = one.part.values[wide.example];
        return value.find(wide.value()) == std::string_view::npos && is_inside(one);
      });
      if (inner == found.end()) inner = std::ranges::find_if(found, is_inside);
      if (inner == found.end()) return;
      std::rotate(found.begin(), inner, inner + 1);
    }
  }

  /// The letters before its number.
  std::string word_before(const Candidate& one) const {
    if (!one.is_number) return {};
    const std::string_view path = paths_[one.example];
    const auto start = static_cast<std::size_t>(one.value().begin() - path.begin());
    std::string text = folded(path.substr(0, start + one.value().find_first_of(digits)));
    text.erase(text.find_last_not_of("_ .:-") + 1);
    return text.substr(text.find_last_not_of(letters) + 1);
  }

  /// As in 0012_LEFT_CC. A site or a year also repeats in ids, but a counter follows that.
  bool is_before_view(const Candidate& one) const {
    std::set<std::string_view> starts;
    std::set<std::string_view> ends;
    std::size_t repeats = 0;
    for (std::size_t i = 0; i < paths_.size(); ++i) {
      if (one.codes[i] == 0) continue;
      repeats += starts.emplace(paths_[i].begin(), one.part.values[i].end()).second ? 0 : 1;
      ends.emplace(one.part.values[i].end(), paths_[i].end());
    }
    const auto has_letter = [](std::string_view text) {
      return folded(text).find_first_of(letters) != std::string::npos;
    };
    if (!one.is_number || repeats < least_repeats_) return false;
    if (is_announced(one) && one.count > most_subtypes) return true;
    return ends.size() < one.count && (is_announced(one) || std::ranges::any_of(ends, has_letter));
  }

  std::size_t least_repeats() const { return least_repeats_; }

 private:
  std::vector<Candidate> candidates(std::vector<NameField> fields, const Kinds& schemes) const {
    std::vector<Candidate> found;
    for (NameField& field : fields) {
      Candidate& one = found.emplace_back(std::move(field), schemes);
      one.count = one.within(all_).values;
    }
    return found;
  }

  bool cuts_hashes(const Candidate& one) const {
    std::size_t having = 0;
    std::size_t cut = 0;
    for (std::size_t i = 0; i < paths_.size() && having < 100; ++i) {
      const std::string_view value = one.part.values[i];
      if (value.empty()) continue;
      ++having;
      const auto start = static_cast<std::size_t>(value.begin() - paths_[i].begin());
      if (is_inside_a_hash(paths_[i], start) || is_inside_a_hash(paths_[i], start + value.size()))
        ++cut;
    }
    return 5 * cut > having;
  }

  bool is_announced(const Candidate& one) const {
    return is_one_of(word_before(one), {"patient", "subject", "case", "slide", "p", "pt", "pat",
                                        "pid", "sub", "mrn"});
  }

  /// It repeats, and does not merely spell the class or the site.
  bool may_be_patient(const Candidate& one) const {
    return one.within(all_).repeats >= least_repeats_ && one.within(classes_).varies &&
           one.within(sites_).varies;
  }

  /// Counters that restart in each folder share their numbers, and so do random samples of them.
  bool is_shared_beyond_chance(const Candidate& one) const {
    std::vector<double> numbers;
    for (std::size_t i = 0; i < paths_.size(); ++i) {
      if (one.codes[i] != 0) numbers.push_back(last_number(one.part.values[i]));
    }
    const auto [least, most] = std::ranges::minmax(numbers);
    const double range = most - least + 1;
    const double having = static_cast<double>(numbers.size()) / static_cast<double>(paths_.size());
    double log_unused = 0;
    for (const Indices& rows : series_)
      log_unused += std::log1p(-std::min(having * static_cast<double>(rows.size()) / range, 1.0));
    return static_cast<double>(one.count) < -0.7 * range * std::expm1(log_unused);
  }

  std::span<const std::string_view> paths_;
  const std::vector<std::string>& labels_;
  std::size_t least_repeats_;
  Kinds all_;
  Kinds classes_;
  Kinds sites_;
  Kinds schemes_;  // Each within one class.
  Kinds series_;   // A counter may restart in each.
};

/// What serves the names of one scheme better than `best`, if that leaves them all apart or lumps
/// them together.
std::optional<NameField> field_for_scheme(const Candidate& best, const Indices& scheme,
                                          std::span<const std::string_view> paths,
                                          const Rows& rows) {
  std::set<std::string_view> values;
  std::vector<std::string_view> own_paths;
  std::size_t joined = 0;
  for (const std::size_t i : scheme) {
    own_paths.push_back(paths[i]);
    if (!best.part.values[i].empty()) values.insert(best.part.values[i]);
    joined += best.codes[i] != 0 && best.sizes[best.codes[i]] > 1 ? 1 : 0;
  }
  const bool lumps =
      !values.empty() && scheme.size() > far_commoner * best.usual_size * values.size();
  if (!lumps && 20 * joined > scheme.size()) return std::nullopt;
  const Rows own_rows{.labels = pick(rows.labels, scheme), .sources = pick(rows.sources, scheme)};
  const Names names(own_paths, own_rows);
  std::vector<Candidate> own = names.patient_words(number_fields(own_paths));
  names.rank(own);
  if (!own.empty() && own[0].count == values.size()) return std::nullopt;
  if (!own.empty() && own[0].count >= few_values) return std::move(own[0].part);
  if (lumps && best.is_number && values.size() < few_values) return whole_name_field(own_paths);
  return std::nullopt;
}

/// `best`, after an alternative for each common scheme of naming that it does not fit.
NameField fitted_to_every_scheme(const Candidate& best, std::span<const std::string_view> paths,
                                 const Rows& rows, std::size_t least_rows) {
  NameField fitted = best.part;
  if (fitted.pattern == "folder") return fitted;
  for (const Indices& scheme :
       kinds_of(paths.size(), [&](std::size_t i) { return scheme_of(paths[i]); })) {
    if (scheme.size() < least_rows || scheme.size() == paths.size()) continue;
    const std::optional<NameField> own = field_for_scheme(best, scheme, paths, rows);
    if (!own) continue;
    fitted.pattern = fmt::format("{}|{}", own->pattern, fitted.pattern);
    for (std::size_t k = 0; k < scheme.size(); ++k) {
      if (!own->values[k].empty()) fitted.values[scheme[k]] = own->values[k];
    }
  }
  return fitted;
}

}  // namespace

std::vector<PatientField> patient_fields(std::span<const std::string_view> paths, const Rows& rows,
                                         Sought sought) {
  const Names names(paths, rows);
  std::vector<Candidate> ranked = names.patient_folders();
  for (std::vector<NameField>& words : file_name_fields(paths))
    std::ranges::move(names.patient_words(std::move(words)), std::back_inserter(ranked));
  if (sought == Sought::named_so) {
    std::erase_if(ranked, [&](const Candidate& one) {
      return !is_one_of(names.word_before(one), {"patient", "subject", "case"});
    });
  }
  names.rank(ranked);
  if (ranked.empty() || (sought == Sought::before_view && !names.is_before_view(ranked[0])))
    return {};

  std::vector<PatientField> found;
  NameField fitted = fitted_to_every_scheme(ranked[0], paths, rows, names.least_repeats());
  if (fitted.pattern != ranked[0].part.pattern)
    found.push_back({std::move(fitted), ranked[0].example});
  std::set<std::size_t> counts;
  for (Candidate& one : ranked) {
    // One with the same count is nearly always the same part, cut in another way.
    if ((counts.empty() || one.count >= few_values) && counts.insert(one.count).second)
      found.push_back({std::move(one.part), one.example});
  }
  return found;
}

}  // namespace coverset
