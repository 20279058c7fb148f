#include "coverset/split.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <set>
#include <unordered_set>

#include "base/draws.h"
#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "coverset/limits.h"
#include "coverset/spelling.h"
#include "data/classes.h"
#include "data/findings.h"
#include "data/rows.h"
#include "fitting/support.h"
#include "grouping/dealing.h"
#include "grouping/groups.h"
#include "grouping/sketches.h"
#include "grouping/unnamed_patients.h"
#include "images/headers.h"
#include "workflow/earlier_parts.h"
#include "workflow/listening.h"
#include "workflow/reading.h"
#include "workflow/split_files.h"

namespace coverset::workflow {
namespace {

bool has_any_label(const Rows& rows) {
  return !std::ranges::all_of(rows.labels, &std::string::empty);
}

/// Slides and their features are too large to compare, so one file is known again by its size and
/// by its middle.
void find_same_files(ImageList& files) {
  constexpr std::uintmax_t sample_bytes = 1 << 18;
  files.rows.copy_of.clear();
  for (const auto& path : files.paths) {
    const std::uintmax_t size = file_size(path);
    std::string middle(std::min(size, sample_bytes), '\0');
    std::ifstream(path, std::ios::binary)
        .seekg(static_cast<std::streamoff>((size - middle.size()) / 2))
        .read(middle.data(), std::ssize(middle));
    files.rows.copy_of.push_back(
        fmt::format("file {:x}", random_bits(middle, size, Purpose::digest)));
  }
}

/// Finds DICOM's patients and, unless only a sample is wanted, the copies.
void study_images(const Data& data, ImageList& images, bool sampled, const Listener& listener) {
  if (!images.frames.empty())
    fail(
        "{}: its images are in one file, which a manifest cannot list. Run `embed` on it, and "
        "split the features",
        images.schema.origin);
  const bool slides = holds_slides(images, data.images.slides);
  read_headers_by_file(data, images, listener);
  if (sampled) return;
  slides ? find_same_files(images)
         : check_images(images, stage(listener, "checking", images.paths.size()));
}

Grouping groups_of_values(const Dataset& data, bool sampled) {
  const auto& [schema, rows] = data;
  GroupClues clues{rows.groups, rows.copy_of, rows.sources};
  const auto order = every_index(rows.size());
  if (schema.content != Content::features || sampled) return find_groups(clues, order);
  check_every_row(schema, rows);
  check_scales(schema, rows);
  std::map<std::string, std::int32_t> numbers;
  std::vector<std::int32_t> labels;
  labels.reserve(rows.size());
  for (const std::string& label : rows.labels)
    labels.push_back(numbers.try_emplace(folded(label), numbers.size()).first->second);
  const Matrix<float> sketches = Sketches::of(rows.values, schema.blocks);
  clues.labels = labels;
  clues.features = rows.values;
  clues.sketches = sketches;
  clues.blocks = schema.blocks;
  return find_groups(clues, order,
                     rows.size() > limits::ridge_rows ? Copies::nearly_all_near : Copies::near);
}

/// Gives the rows of an earlier sample that it keeps, sorted.
std::vector<std::size_t> draw_sample(Split& split, const Members& groups, std::size_t rows,
                                     std::vector<std::size_t> earlier) {
  const std::size_t wanted = groups_to_draw(rows, split.rows.labels.size(), groups.size());
  std::ranges::sort(earlier);
  auto order = every_index(groups.size());
  const auto is_earlier = [&](std::size_t g) {
    return std::ranges::any_of(groups[g],
                               [&](auto i) { return std::ranges::binary_search(earlier, i); });
  };
  const auto had = static_cast<std::size_t>(std::ranges::count_if(order, is_earlier));
  // One that is as large, and is not this draw, is another sample.
  if (had >= wanted && !std::ranges::all_of(std::span(order).first(wanted), is_earlier))
    earlier.clear();
  std::ranges::stable_partition(order, is_earlier);
  Split::Part& part = split.parts.emplace_back(std::string(SplitOptions::sample_name));
  part.groups = earlier.empty() ? wanted : std::max(wanted, had);
  part.earlier_rows = earlier.size();
  for (const std::size_t g : std::span(order).first(part.groups))
    std::ranges::copy(groups[g], std::back_inserter(part.rows));
  std::ranges::sort(part.rows);
  return earlier;
}

/// If the folder has every part of fewer of these rows: the part that each group is in.
Pins pin_earlier_groups(Split& split, const Members& groups, const Dataset* values,
                        const std::filesystem::path& folder, const SplitOptions& options) {
  if (folder.empty()) return {};
  std::vector<std::optional<std::size_t>> part_of_row(split.rows.labels.size());
  std::vector<std::size_t> counts;
  for (const Split::Part& part : split.parts) {
    const auto rows =
        earlier_part(split, values, folder / (part.name + (values ? ".npz" : ".csv")));
    if (!rows) return {};
    for (const std::size_t i : *rows) part_of_row[i] = counts.size();
    counts.push_back(rows->size());
  }
  // With nothing to add, a seed or shares that ask for another split must not be passed over.
  if ((options.seed != 0 || !options.parts.empty()) &&
      std::ranges::all_of(part_of_row, [](const auto& part) { return part.has_value(); }))
    return {};
  Pins pins(groups.size());
  for (std::size_t g = 0; g < groups.size(); ++g) {
    for (const std::size_t i : groups[g]) {
      if (pins[g] && part_of_row[i] && pins[g] != part_of_row[i])
        fail(
            "{}: {} now shares a patient or a copy with a row of another part, so the parts cannot "
            "stay as they are. Split into another folder",
            folder.string(), split.rows.id(i));
      if (part_of_row[i]) pins[g] = part_of_row[i];
    }
  }
  for (std::size_t p = 0; p < counts.size(); ++p) split.parts[p].earlier_rows = counts[p];
  return pins;
}

/// Gives each part's share.
std::vector<double> name_parts(Split& split, const SplitOptions& options) {
  std::vector<double> shares;
  for (const auto& [name, share] :
       options.parts.empty() ? parse_parts("support=0.5,test=0.5") : options.parts) {
    split.parts.push_back({name, {}});
    shares.push_back(share);
  }
  const double total = std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share /= total;
  return shares;
}

void fill_parts(Split& split, const Members& groups, std::span<const std::size_t> part_of_group,
                const std::string& origin) {
  for (std::size_t g = 0; const std::size_t p : part_of_group) {
    std::ranges::copy(groups[g++], std::back_inserter(split.parts[p].rows));
    ++split.parts[p].groups;
  }
  for (Split::Part& part : split.parts) {
    if (part.rows.empty())
      fail("{}: it has {} groups, such as patients or slides, which leaves none for the part {}",
           origin, groups.size(), part.name);
    std::ranges::sort(part.rows);
  }
}

std::vector<std::string> distinct_labels(const Split& split, std::span<const std::size_t> rows) {
  std::unordered_set<std::string_view> seen;
  for (const std::size_t i : rows) seen.insert(split.rows.labels[i]);
  return {seen.begin(), seen.end()};
}

void warn_of_gaps(const Split& split, const std::string& origin, const Listener& listener) {
  if (const auto count = std::ranges::count(split.rows.labels, ""); count > 0)
    tell(
        listener, "unlabelled",
        fmt::format("{}: {} rows have no label. They stay with their groups, and `fit` leaves them "
                    "out",
                    origin, count));
  const auto classes_of = [](std::span<const std::string> own) {
    const std::vector<std::string> names = findings_in(own);
    return std::set(names.begin(), names.end());
  };
  const auto labels = distinct_labels(split, every_index(split.rows.labels.size()));
  const std::set<std::string> all = classes_of(labels);
  for (const Split::Part& part : split.parts) {
    const auto own_labels = distinct_labels(split, part.rows);
    const std::set<std::string> own = classes_of(own_labels);
    std::vector<std::string> missing;
    std::ranges::set_difference(all, own, std::back_inserter(missing));
    if (lists_findings(labels) && !lists_findings(own_labels))
      tell(listener, "input",
           fmt::format("{}: its labels are findings, but each row of the part {} has exactly one. "
                       "If they are classes, give ‹single_label›"_marked,
                       origin, part.name));
    if (missing.empty()) continue;
    tell(listener, "too-few-labels",
         fmt::format("the part {} has no rows of {}, since too few groups have that label. Correct "
                     "its spelling, or label more.{}",
                     part.name, listed(missing),
                     suggestion(missing[0], std::vector(own.begin(), own.end()))));
  }
}

}  // namespace

Split split(const Data& data, const SplitOptions& options, const std::filesystem::path& folder,
            const Listener& listener) {
  options.validate();
  // A row with no label is kept. Otherwise it would be in no part.
  Intake intake =
      open_data(data,
                {.labels = options.sample ? Needs::Labels::ignored : Needs::Labels::welcome,
                 .keeps_columns = true},
                listener);
  ImageList& files = intake.images;
  std::optional<Dataset> values;
  if (files.paths.empty()) values = read_all(*intake.values);
  const Schema& schema = values ? values->schema : files.schema;
  const Rows& rows = values ? values->rows : files.rows;
  if (!folder.empty() && !files.pixels.empty())
    fail<OptionError>("images in memory have no files for a manifest to list. Leave out `output`");
  if (!options.parts.empty() && !has_any_label(rows))
    fail(
        "{}: it has no labels to balance the parts by. Leave out ‹parts› to draw a sample to label",
        schema.origin);

  if (!options.sample && !has_any_label(rows) &&
      std::filesystem::path(schema.origin).stem() == SplitOptions::sample_name)
    fail("{}: it has no labels yet. Fill in its `label` column, save it, and run this again",
         schema.origin);
  // It throws for labels that differ only in letter case, as `fit` would.
  if (!options.sample)
    class_names({.origin = schema.origin, .merge_labels = schema.merge_labels}, rows);

  const bool sampled = options.sample || !has_any_label(rows);
  if (!intake.values) study_images(data, files, sampled, listener);
  if (intake.values && !values) find_same_files(files);
  const std::size_t count = values ? rows.size() : files.paths.size();
  Split split{.rows = {.labels = rows.labels,
                       .groups = rows.groups,
                       .sources = rows.sources,
                       .ids = rows.ids,
                       .tiles = rows.tiles,
                       .paths = rows.paths,
                       .slide_ids = rows.slide_ids,
                       .others = rows.others},
              .paths = files.paths,
              .parts = {},
              .sampled = sampled,
              .account = schema.account};
  split.rows.labels.resize(count);
  for (std::string& label : split.rows.labels) label = as_integer(std::move(label));
  check_names_for_patients(schema, split.rows);
  const Grouping grouping = values ? groups_of_values(*values, sampled)
                                   : find_groups({rows.groups, rows.copy_of}, every_index(count));
  if (grouping.joined_rows > 0)
    tell(listener, "copies",
         fmt::format("{} rows are copies of others, and are kept in the same part as those",
                     grouping.joined_rows),
         Severity::note);
  const Members groups = shuffled_groups(split.rows, grouping.of_row, options.seed);
  // A manifest has no other way to say that the names hold no patient.
  if (!folder.empty() && schema.group_by == ReadOptions::none && rows.groups.empty()) {
    for (const auto& path : files.paths)
      split.rows.groups.push_back(fmt::format(
          "{:016x}", random_bits(weakly_canonical(absolute(path)).string(), 0, Purpose::digest)));
  }
  if (!folder.empty()) rename_other_columns(split.rows);
  const Dataset* const stored = values ? &*values : nullptr;
  std::vector<std::size_t> earlier;
  if (sampled) {
    earlier = draw_sample(split, groups, options.sample.value_or(SplitOptions::default_sample),
                          earlier_sample(split, stored, folder));
  } else {
    const std::vector<double> shares = name_parts(split, options);
    const Pins pins = pin_earlier_groups(split, groups, stored, folder, options);
    fill_parts(split, groups, deal_groups(split.rows, groups, shares, options.seed, pins),
               schema.origin);
    warn_of_gaps(split, schema.origin, listener);
  }
  if (!folder.empty()) write_parts(split, stored, folder, earlier);
  return split;
}

}  // namespace coverset::workflow
