#include "images/masks.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <unordered_map>

#include "base/text.h"
#include "grouping/name_fields.h"
#include "images/flat_levels.h"
#include "images/for_each_image.h"

namespace coverset {
namespace {

using Entries = std::vector<std::size_t>;

bool is_mask_word(std::string_view word) {
  constexpr auto others = std::to_array<std::string_view>(
      {"seg", "segm", "segmentation", "gt", "groundtruth", "truth", "anno", "annot", "annotation",
       "label", "labelmap", "labelstr", "labelst", "lbl", "roi", "manual", "contour"});
  if (word.ends_with('s')) word.remove_suffix(1);
  return word.ends_with("mask") || std::ranges::find(others, word) != others.end();
}

/// Calls `take` with each word and number in lower case: labelsTr_07 has labels, tr and 07.
template <class Take>
void for_each_word(std::string_view text, const Take& take) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  std::string word;
  char last = ' ';
  for (const char c : text) {
    const bool in_word = is_digit(c) || is_capital(c) || (c >= 'a' && c <= 'z') || (c & 0x80) != 0;
    if (!word.empty() &&
        (!in_word || is_digit(c) != is_digit(last) || (is_capital(c) && !is_capital(last))))
      take(std::exchange(word, {}));
    if (in_word) word += is_capital(c) ? static_cast<char>(c - 'A' + 'a') : c;
    last = c;
  }
  if (!word.empty()) take(word);
}

/// What a path below the list's folder says.
struct PathWords {
  explicit PathWords(std::string_view path)
      : folders(path.substr(0, path.rfind('/') + 1)), top(folders.substr(0, folders.find('/'))) {
    const std::string_view name = stem_of_path(path);
    ending = path.substr(folders.size() + name.size());
    for_each_word(folders, [&](const std::string& word) {
      if (is_mask_word(word)) mask_words += word + '/';
    });
    bool marked = false;
    for_each_word(name, [&](const std::string& word) {
      if (!marked) lead = stem.size();
      const bool mark = is_mask_word(word);
      marked = marked || mark;
      (mark ? mask_words : stem) += word + ' ';
    });
  }

  std::string_view folders;  ///< Each with its slash.
  std::string_view top;      ///< The first of them, which may be a class.
  std::string_view ending;
  std::string mask_words;
  std::string stem;      ///< Its name's other words.
  std::size_t lead = 0;  ///< How much of that stands before its first mask word, or its last word.
};

class MaskFinder {
 public:
  explicit MaskFinder(const ImageList& images) : images_(images), levels_(images.paths.size()) {
    std::string_view root = images.paths.front().native();
    for (const auto& path : images.paths)
      root = {root.begin(), std::ranges::mismatch(root, path.native()).in1};
    for (std::size_t i = 0; i < images.paths.size(); ++i) {
      words_.emplace_back(std::string_view(images.paths[i].native()).substr(root.rfind('/') + 1));
      const Survey::Kind kind = images.surveys[i].kind;
      if (kind == Survey::Kind::picture || kind == Survey::Kind::dicom) rest_.push_back(i);
    }
  }

  Masks find() {
    find_named();
    find_unnamed();
    std::ranges::sort(masks_.evident);
    std::ranges::sort(masks_.doubtful);
    return masks_;
  }

 private:
  using Families = std::map<std::string, Entries>;
  /// For each stem, the top folders that have it.
  using Stems = std::unordered_map<std::string_view, std::set<std::string_view>>;
  enum class Twin { none, elsewhere, in_its_class };

  /// As x_mask.png and masks/x.png are.
  void find_named() {
    Families families;
    for (const std::size_t i : rest_) {
      const PathWords& own = words_[i];
      if (!own.mask_words.empty()) families[own.mask_words + std::string(own.ending)].push_back(i);
    }
    Entries flat;
    for (const auto& [name, family] : families) {
      if (!mostly_shaded(family)) std::ranges::copy(unshaded(family), std::back_inserter(flat));
    }
    if (flat.empty()) return;
    std::ranges::sort(flat);
    rest_ = rest_without(flat);
    const bool stand_out = mostly_shaded(rest_);
    const Stems stems = stems_of(rest_);
    for (const std::size_t i : flat) {
      const Twin twin = twin_of(i, stems);
      const std::string top = folded(words_[i].top);
      const bool may_be_class = top == "mask" || top == "label";
      if (twin == Twin::in_its_class || (stand_out && (twin != Twin::none || !may_be_class))) {
        masks_.evident.push_back(i);
      } else if (rest_.empty()) {
        masks_.doubtful.push_back(i);
      }
    }
  }

  /// Flat twins of shaded pictures. As a class of their own, they could be meant.
  void find_unnamed() {
    for (const auto& [name, family] : families_of_twins()) {
      // A family that is this large is one of few, which bounds what ordinary images cost.
      if (10 * family.size() < rest_.size() || !std::ranges::includes(rest_, family) ||
          mostly_shaded({family.front()}))
        continue;
      const Entries sample = sample_of(family);
      if (unshaded(sample).size() < sample.size() ||
          std::ranges::none_of(sample, [&](std::size_t i) { return levels_[i] == Levels::flat; }))
        continue;
      const Entries others = rest_without(family);
      if (!mostly_shaded(others)) continue;
      const Stems stems = stems_of(others);
      Entries twins = unshaded(family);
      std::erase_if(twins, [&](std::size_t i) { return twin_of(i, stems) == Twin::none; });
      for (const std::size_t i : twins)
        (twin_of(i, stems) == Twin::in_its_class ? masks_.evident : masks_.doubtful).push_back(i);
      rest_ = rest_without(twins);
    }
  }

  /// Pictures that have another's name, by each folder and ending, or that add a word to one.
  Families families_of_twins() const {
    std::unordered_map<std::string_view, std::size_t> counts(rest_.size());
    for (const std::size_t i : rest_) ++counts[words_[i].stem];
    Families families;
    for (const std::size_t i : rest_) {
      if (images_.surveys[i].kind != Survey::Kind::picture) continue;
      const PathWords& own = words_[i];
      const auto join = [&](std::string_view mark) {
        Entries& family = families[std::string(mark).append(own.ending)];
        if (family.empty() || family.back() != i) family.push_back(i);
      };
      const std::string_view stem = own.stem;
      if (counts.contains(stem.substr(0, own.lead))) join(stem.substr(own.lead));
      if (counts.at(stem) == 1) continue;
      join("");
      for (std::string_view left = own.folders; !left.empty();
           left = left.substr(left.find('/') + 1))
        join(left.substr(0, left.find('/') + 1));
    }
    return families;
  }

  Stems stems_of(const Entries& entries) const {
    Stems stems;
    for (const std::size_t i : entries) stems[words_[i].stem].insert(words_[i].top);
    return stems;
  }

  Twin twin_of(std::size_t entry, const Stems& stems) const {
    const PathWords& own = words_[entry];
    Twin twin = Twin::none;
    for (const std::size_t length : {own.stem.size(), own.lead}) {
      const auto found = stems.find(std::string_view(own.stem).substr(0, length));
      if (found == stems.end()) continue;
      if (found->second.contains(own.top)) return Twin::in_its_class;
      twin = Twin::elsewhere;
    }
    return twin;
  }

  Entries rest_without(const Entries& entries) const {
    Entries others;
    std::ranges::set_difference(rest_, entries, std::back_inserter(others));
    return others;
  }

  /// In pairs of neighbours, since images and masks may alternate.
  static Entries sample_of(const Entries& entries) {
    constexpr std::size_t pairs = 4;
    if (entries.size() <= 2 * pairs) return entries;
    Entries sample;
    for (std::size_t k = 0; k < 2 * pairs; ++k)
      sample.push_back(entries[k / 2 * entries.size() / pairs + k % 2]);
    return sample;
  }

  bool mostly_shaded(const Entries& entries) {
    const Entries sample = sample_of(entries);
    return 2 * unshaded(sample).size() < sample.size();
  }

  /// What cannot be decoded counts as shaded, so that it stays and is reported.
  Entries unshaded(Entries entries) {
    constexpr std::size_t sufficient_side = 256;
    for_each_image(entries.size(), {}, [&](std::size_t k) {
      std::optional<Levels>& levels = levels_[entries[k]];
      if (levels) return;
      levels = Levels::shaded;
      levels = levels_of(decode(images_.paths[entries[k]], 0, sufficient_side));
    });
    std::erase_if(entries, [&](std::size_t i) { return levels_[i] == Levels::shaded; });
    return entries;
  }

  const ImageList& images_;
  std::vector<PathWords> words_;
  std::vector<std::optional<Levels>> levels_;
  Entries rest_;  // The pictures that are not yet suspected.
  Masks masks_;
};

}  // namespace

Masks find_masks(const ImageList& images) {
  const bool are_files = images.pixels.empty() && images.frames.empty();
  return are_files && images.paths.size() > 1 ? MaskFinder(images).find() : Masks{};
}

}  // namespace coverset
