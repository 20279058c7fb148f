#include <algorithm>

#include "base/fail.h"
#include "base/vectors.h"
#include "data/account.h"
#include "data/findings.h"
#include "data/rows.h"
#include "formats/slide_rows.h"
#include "input/find_files.h"
#include "input/refined.h"

namespace coverset {
namespace {

void mind_missing(ImageList& list, bool skip, const Needs& needs, const Oversight& oversight) {
  const auto missing = describe_missing(list);
  if (!missing) return;
  auto present = every_index(list.paths.size());
  std::erase_if(present, [&](std::size_t i) { return is_missing(list.paths[i]); });
  if (!present.empty() && skip) {
    warn(list.schema, fmt::format("{} of {} rows are left out, since their files are missing",
                                  list.paths.size() - present.size(), list.paths.size()));
    count_left_out(list.schema.account, "missing files", list.paths.size() - present.size());
    for (const std::size_t i : every_index_but(list.paths.size(), present)) {
      list.schema.missing_rows.push_back(SlideRows::bare(list, i));
      list.schema.missing_rows.back().group = group_of(list.rows, i);
    }
    return keep(list, present);
  }
  pass_on_warnings(list.schema, oversight);
  if (present.empty() || needs.every_file || lists_h5(list)) throw InputError(*missing);
  if (oversight.notice) oversight.notice({"missing-files", Severity::warning, *missing});
}

/// A table may name a folder's files by less than their paths, which may show their patients.
void name_paths(ImageList& list, const std::filesystem::path& root) {
  for (const auto& path : list.paths) list.rows.paths.push_back(path.lexically_relative(root));
  if (list.rows.paths == list.rows.ids) list.rows.paths.clear();
}

}  // namespace

ImageList refined_files(Listing&& listing, Refiner& refiner, Asked& asked, const Needs& needs,
                        const Oversight& oversight) {
  ImageList list = std::move(listing.files);
  list.schema = std::move(listing.schema);
  refiner.used_given = listing.settled;
  if (listing.settled) return list;
  Rows& rows = list.rows;
  Table* const table = listing.table.get();
  const bool is_manifest = table != nullptr && list.paths.empty();
  const bool are_named =
      is_manifest || (table == nullptr && !listing.is_folder && list.pixels.empty());
  if (table != nullptr) refiner.add_table(table, list.schema, rows, table->checked_size());
  if (is_manifest) {
    find_files(list, std::vector(rows.paths.empty() ? rows.ids : rows.paths), listing.root);
  } else if (listing.is_folder) {
    walk_folder(list, listing.root);
  }
  const auto survey = [&] {
    if (lists_h5(list)) return;
    if (oversight.survey) oversight.survey(list);
    if (list.walked) asked.use(&ReadOptions::keep_masks);
    if (list.walked) asked.use(&ReadOptions::keep_scouts);
  };
  // A manifest's rows are labelled as they stand, before any becomes the files of its folder.
  if (!is_manifest) survey();
  refiner.take_surveys(list.surveys);
  if (std::ranges::all_of(rows.labels, &std::string::empty)) rows.labels.clear();
  if (listing.is_folder && !refiner.layout.relabels && rows.labels.empty() &&
      asked->label_columns.empty() &&
      (!is_manifest || (needs.reads_labels() && (!rows.groups.empty() || !needs.by.empty()))))
    label_by_folders(list, listing.root, needs);
  if (!lists_h5(list) || refiner.fits_given(list.paths.size()))
    refiner.add_given(list.schema, rows, list.paths.size(), list.paths.size());
  if (is_manifest && (needs.reads_labels() || needs.findings)) join_rows_of_a_file(list);
  // In a folder, a file with no label is more likely misplaced than unlabelled.
  if (!lists_findings(rows.labels) && !refiner.layout.relabels &&
      (table == nullptr || needs.labels != Needs::Labels::required))
    refiner.sifts = false;
  refiner.label(list.schema, rows, list.paths.size(), list.paths.size(),
                [&](std::span<const std::size_t> kept) { keep(list, kept); });
  if (is_manifest && listing.is_folder && rows.paths.empty()) name_paths(list, listing.root);
  if (is_manifest) {
    const bool had_groups = !rows.groups.empty();
    if (open_folders(list)) {
      credit(list.schema.account.patients_from, "the folder that each row names");
      if (!had_groups) refiner.layout.groups_are_narrow = true;
    }
    survey();
  }
  refiner.take_surveys(list.surveys);
  refiner.group(list.schema, rows, list.paths.size(), true);
  list.groups_are_narrow = list.groups_are_narrow || refiner.layout.groups_are_narrow;
  for (std::size_t i = rows.ids.size(); i < list.paths.size(); ++i)
    rows.ids.push_back(std::to_string(i));
  if (are_named) mind_missing(list, asked.use(&ReadOptions::skip_missing), needs, oversight);
  list.schema.account.unit = lists_h5(list) ? ".h5 files" : "images";
  RowCounter().add(list.schema.account, rows, list.paths.size());
  pass_on_warnings(list.schema, oversight);
  return list;
}

}  // namespace coverset
