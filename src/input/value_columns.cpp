#include "input/value_columns.h"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "coverset/limits.h"
#include "data/classes.h"
#include "data/rows.h"
#include "input/column_names.h"
#include "input/marks.h"
#include "input/path_columns.h"

namespace coverset {
namespace {

using Indices = std::vector<std::size_t>;

/// Beside a path column, fewer numbered columns than this describe the image: rater1, rater2. With
/// no number in their names, so few are taken for metadata in any table.
constexpr std::size_t fewest_beside_paths = 8;

class ValueFinder {
 public:
  explicit ValueFinder(const ValueSearch& search)
      : search_(search),
        table_(*search.table),
        columns_(table_.columns()),
        names_(table_.names()),
        roles_(search.roles),
        needs_(search.needs),
        stated_(search.asked->content) {
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (roles_.reserved.contains(c)) continue;
      if (search.all_values || columns_[c].is_numeric()) numeric_.push_back(c);
      if (!search.all_values && !is_metadata_name(names_[c])) free_.push_back(c);
    }
  }

  /// Empty for a manifest.
  Indices choose() {
    const std::vector<std::string>& patterns = search_.asked.use(&ReadOptions::feature_columns);
    if (!patterns.empty()) return matching(patterns);
    if (roles_.path && !search_.asked->path_column.empty()) return {};
    if (Indices expected = as_expected(); !expected.empty()) return expected;
    if (search_.all_values) return needs_.content ? in_order(numeric_) : numeric_;
    Indices plain = where([](const Column& x) { return x.is_numeric() && x.list_length == 0; });
    Indices family = largest_family();
    Indices outputs = classifier_outputs(plain);
    const std::optional<Content> wanted = stated_ ? stated_ : needs_.content;
    if (Indices list = longest_list(wanted); !list.empty()) return list;
    if (!outputs.empty() && wanted != Content::features &&
        (wanted || outputs.size() >= family.size())) {
      return outputs;
    }
    if (Indices one = lone_probability();
        !one.empty() && family.size() < fewest_beside_paths && wanted != Content::features)
      return one;
    if (!stated_ && family.size() < fewest_beside_paths && !roles_.path)
      seek_paths(table_, roles_, search_.root);
    const bool beside_paths = roles_.path && !stated_;
    if (beside_paths && family.size() < fewest_beside_paths) return {};
    if (family.size() > 1 && 2 * family.size() + outputs.size() > plain.size())
      return whole(family);
    if (beside_paths) return family;
    if (Indices named = named_as_findings(plain); !named.empty()) return named;
    if (lacks_a_class(plain)) return plain;
    guessed_ = true;
    if (plain.size() > 1 && plain.size() < fewest_beside_paths && !stated_ &&
        wanted != Content::logits) {
      fail(
          "{}: its few numeric columns ({}) look like metadata. If they are the features, name "
          "them with ‹feature_columns›. If they are a classifier's outputs, name them like "
          "prob_mel. If a column names images or .h5 files, give ‹path_column›. "
          "It has: {}",
          table_.origin(), listed(pick(names_, plain)), listed(names_));
    }
    return plain.size() > 1 ? plain : Indices();
  }

  void describe(const Indices& chosen, Schema& schema) const {
    const Column& first = columns_[chosen[0]];
    schema.width = std::max(first.list_length, chosen.size());
    if (schema.width > limits::width)
      fail("{}: its width is {}; the limit is {}", schema.origin, schema.width, limits::width);
    std::optional<Content> stated = search_.asked.use(&ReadOptions::content);
    if (!stated && search_.all_values) stated = needs_.content.value_or(Content::features);
    if (!stated) stated = content_named(first.name);
    if (!stated && chosen.size() == 1 && first.list_length == 0) stated = Content::probabilities;
    schema.content =
        stated ? *stated : guess_content(sample_of(chosen), search_.asked, needs_, schema);
    const auto names = pick(names_, chosen);
    check_distinct(names);
    if (!search_.asked->feature_columns.empty()) return;
    if (needs_.content == Content::features && needs_.columns.empty() && names.size() > 1 &&
        !is_family(names))
      warn(schema,
           "the predictor has no names to match its columns with, so they are taken in order");
    // What a caller's own frame has beside the predictor's columns is no surprise.
    if (table_.in_memory && needs_.content) return;
    if (guessed_) {
      warn(
          schema,
          fmt::format(
              "these {} numeric columns are taken as {}: {}. ‹feature_columns› picks others"_marked,
              names.size(), name_of(schema.content), listed(names)));
    }
    if (const auto others = left_out(chosen); !others.empty()) {
      warn(
          schema,
          fmt::format(
              "these numeric columns are not taken as {}: {}. ‹feature_columns› picks others"_marked,
              name_of(schema.content), listed(others)));
    }
    if (roles_.path && schema.content != Content::features) {
      warn(schema,
           fmt::format(
               "its {} are read, and not its images. For those, give ‹path_column={}›"_marked,
               name_of(schema.content), names_[*roles_.path]));
    }
  }

 private:
  template <class Test>
  Indices where(const Test& test) const {
    Indices found = free_;
    std::erase_if(found, [&](std::size_t c) { return !test(columns_[c]); });
    return found;
  }

  Indices in_order(Indices chosen) const { return by_number(names_, std::move(chosen)); }

  /// It goes by name, so that a member with bad cells is an error and not left out.
  Indices largest_family() const {
    const Indices plain = where([](const Column& x) { return x.list_length == 0; });
    Indices largest;
    for (const Indices& family : families(names_, plain)) {
      const auto numeric = [&](std::size_t c) {
        return columns_[c].is_numeric() || table_.size() == 0;
      };
      if (family.size() > largest.size() && std::ranges::any_of(family, numeric)) largest = family;
    }
    return in_order(largest);
  }

  Indices longest_list(std::optional<Content> wanted) const {
    const Indices lists = where([](const Column& x) { return x.list_length > 1; });
    if (lists.empty()) return {};
    return {std::ranges::max(lists, {}, [&](std::size_t c) {
      return std::pair(content_named(names_[c]).value_or(Content::features) == wanted,
                       columns_[c].list_length);
    })};
  }

  /// Columns named as probabilities or logits, or else ones that sum to 1.
  Indices classifier_outputs(const Indices& plain) const {
    for (const Content content : {Content::probabilities, Content::logits}) {
      const Indices named = where([&](const Column& x) {
        return x.list_length == 0 && content_named(x.name) == content &&
               !split_prefix(x.name).first.empty();
      });
      if (named.size() > 1 && stated_.value_or(content) == content) return in_order(named);
    }
    Indices shares = plain;
    std::erase_if(shares, [&](std::size_t c) {
      const auto sample = sample_of({c});
      return !std::ranges::all_of(sample.flat(), [](float x) { return x >= 0 && x <= 1; });
    });
    if (shares.empty()) return {};
    return are_probabilities(sample_of(shares)) ? in_order(shares) : named_after_labels(shares);
  }

  /// As status_mutant and status_wild are, beside other numbers such as a loss.
  Indices named_after_labels(const Indices& shares) const {
    std::set<std::string> prefixes;
    std::span<const std::string> labels = needs_.classes;
    if (labels.empty() && roles_.label) labels = columns_[*roles_.label].sample;
    for (const std::string& label : sorted_distinct(labels)) {
      for (const std::size_t c : shares) {
        const std::string key = column_key(names_[c]);
        if (const std::string end = column_key(label); key.ends_with(end) && !parse_number(label))
          prefixes.insert(key.substr(0, key.size() - end.size()));
      }
    }
    if (roles_.label) prefixes.insert(column_key(names_[*roles_.label]));
    const NameIndex classes(labels);
    std::vector<Indices> found;
    for (const std::string& prefix : prefixes) {
      Indices family = shares;
      std::erase_if(family, [&](std::size_t c) {
        return prefix.empty() ? !classes.find(names_[c])
                              : !column_key(names_[c]).starts_with(prefix);
      });
      if (!family.empty() && are_probabilities(sample_of(family))) found.push_back(family);
    }
    return found.size() == 1 ? in_order(found[0]) : Indices();
  }

  /// Columns that are named as some of a predictor's classes are its outputs, and one is missing.
  bool lacks_a_class(const Indices& plain) const {
    const NameIndex classes(needs_.classes);
    return needs_.content == Content::probabilities && plain.size() > 1 &&
           std::ranges::all_of(plain,
                               [&](std::size_t c) { return classes.find(names_[c]).has_value(); });
  }

  /// A two-class classifier's. Beside a column of files, it may only describe them.
  Indices lone_probability() const {
    const Indices named = where([](const Column& x) {
      return x.is_numeric() && content_named(x.name) == Content::probabilities;
    });
    const bool asked =
        stated_ == Content::probabilities || needs_.content == Content::probabilities;
    return named.size() == 1 && (asked || !roles_.path) ? named : Indices();
  }

  /// Sigmoid outputs do not sum to 1, so only the predictor can tell them from metadata.
  Indices named_as_findings(Indices plain) const {
    if (!needs_.findings || needs_.content == Content::features) return {};
    const NameIndex findings(needs_.classes);
    std::erase_if(plain, [&](std::size_t c) {
      return !findings.find(names_[c]) || holds_only_marks(columns_[c]);
    });
    return plain;
  }

  [[noreturn]] void lacks(const std::string& name) const {
    fail("{}: it has no column `{}`, which the predictor, of width {}, was fitted on. It has: {}{}",
         table_.origin(), name, needs_.width, listed(names_),
         needs_.has_blocks ? ". If fit had ‹add_features›, give that here too"_marked : "");
  }

  /// A family that is too short for the predictor lacks a member.
  Indices whole(Indices family) const {
    if (family.size() >= needs_.width || needs_.content != Content::features) return family;
    lacks(first_gap(pick(names_, family)));
  }

  /// The predictor's own columns, if the table has any of them.
  Indices as_expected() const {
    std::multimap<std::string, std::size_t> by_key;
    for (std::size_t c = 0; c < names_.size() && !needs_.columns.empty(); ++c)
      by_key.emplace(column_key(names_[c]), c);
    Indices found;
    std::set<std::size_t> taken;
    const std::string* lacking = nullptr;
    for (const std::string& name : needs_.columns) {
      const auto [first, end] = by_key.equal_range(column_key(name));
      const auto is_exact = [&](const auto& entry) { return names_[entry.second] == name; };
      const auto exact = std::count_if(first, end, is_exact);
      if (exact > 1 || (exact == 0 && std::distance(first, end) > 1))
        fail("{}: two columns are named `{}`", table_.origin(), name);
      const auto column = exact == 1 ? std::find_if(first, end, is_exact) : first;
      // One that is missing must not be stood in for by another that is spelt nearly the same.
      if (column != end && taken.insert(column->second).second) {
        found.push_back(column->second);
      } else if (lacking == nullptr) {
        lacking = &name;
      }
    }
    if (lacking != nullptr && !found.empty()) lacks(*lacking);
    return found;
  }

  Indices matching(std::span<const std::string> patterns) const {
    std::vector<std::string> keys(names_.size());
    std::ranges::transform(names_, keys.begin(), folded);
    std::multimap<std::string_view, std::size_t> places;
    for (std::size_t c = 0; c < keys.size(); ++c) places.emplace(keys[c], c);
    const auto place = [&](const std::string& name) {
      const auto [first, end] = places.equal_range(folded(name));
      return first == end ? keys.size() : first->second;
    };
    Indices chosen;
    for (const std::string& pattern : patterns) {
      const std::string key = folded(pattern);
      const std::size_t before = chosen.size();
      if (const auto [first, end] = places.equal_range(key); first != end) {
        for (auto one = first; one != end; ++one) chosen.push_back(one->second);
      } else if (const std::size_t colon = pattern.find(':'); colon != std::string::npos) {
        const std::size_t last = place(pattern.substr(colon + 1));
        for (std::size_t c = place(pattern.substr(0, colon)); c <= last && last < keys.size(); ++c)
          chosen.push_back(c);
      } else {
        for (std::size_t c = 0; c < keys.size(); ++c) {
          if (!roles_.reserved.contains(c) && ::fnmatch(key.c_str(), keys[c].c_str(), 0) == 0)
            chosen.push_back(c);
        }
      }
      if (chosen.size() > limits::table_columns)
        fail("{}: ‹feature_columns› exceeds the limit of {} columns", table_.origin(),
             limits::table_columns);
      if (chosen.size() == before) {
        fail("{}: no column matches {:?} of ‹feature_columns›. It has: {}", table_.origin(),
             pattern, listed_for(pattern, names_));
      }
    }
    for (const std::size_t c : chosen) {
      if (c == roles_.label)
        fail("{}: ‹feature_columns› includes its label, `{}`", table_.origin(), names_[c]);
      if (columns_[c].list_length > 0 && chosen.size() > 1)
        fail("{}: `{}` holds lists, so it cannot be joined with other columns", table_.origin(),
             names_[c]);
    }
    return in_order(chosen);
  }

  void check_distinct(std::span<const std::string> names) const {
    std::set<std::string> seen;
    for (const std::string& name : names) {
      if (!seen.insert(table_.in_memory ? name : folded(name)).second)
        fail("{}: two columns are named `{}`", table_.origin(), name);
    }
  }

  /// NaN where a cell is not a number.
  Matrix<float> sample_of(const Indices& chosen) const {
    const Column& first = columns_[chosen[0]];
    const std::size_t each = std::max<std::size_t>(first.list_length, 1);
    Matrix<float> sample(first.sample.size() / each, chosen.size() * each);
    for (std::size_t i = 0; i < sample.rows(); ++i) {
      for (std::size_t k = 0; k < sample.cols(); ++k) {
        const auto& cells = columns_[chosen[k / each]].sample;
        const CellNumber number(cells.empty() ? "" : cells[i * each + k % each]);
        sample(i, k) = number.valid ? static_cast<float>(number.value) : NAN;
      }
    }
    return sample;
  }

  std::vector<std::string> left_out(const Indices& chosen) const {
    const std::set<std::size_t> taken(chosen.begin(), chosen.end());
    std::vector<std::string> names;
    for (const std::size_t c : numeric_) {
      // Those are named when they are taken as the labels.
      if (taken.contains(c) ||
          (!roles_.label && !is_metadata_name(names_[c]) && holds_only_marks(columns_[c])))
        continue;
      names.push_back(names_[c].empty() ? "the unnamed index" : names_[c]);
    }
    return names;
  }

  const ValueSearch& search_;
  const Table& table_;
  const std::vector<Column>& columns_;
  std::vector<std::string> names_;
  ColumnRoles& roles_;
  const Needs& needs_;
  std::optional<Content> stated_;
  Indices numeric_;  // Without a role.
  Indices free_;     // Without a role, and not stray.
  bool guessed_ = false;
};

}  // namespace

std::vector<std::size_t> find_values(const ValueSearch& search, Schema& schema) {
  ValueFinder finder(search);
  Indices chosen = finder.choose();
  if (!chosen.empty()) finder.describe(chosen, schema);
  search.roles.reserved.insert(chosen.begin(), chosen.end());
  return chosen;
}

std::vector<std::size_t> values_beside_paths(const Table& table, ColumnRoles roles) {
  const ReadOptions none;
  Asked asked(none);
  // Any column stands for the paths, and spares the search for them.
  roles.path = 0;
  roles.reserved.insert(roles.marks.begin(), roles.marks.end());
  return ValueFinder({&table, roles, asked, {}, {}, false}).choose();
}

}  // namespace coverset
