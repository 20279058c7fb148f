#include "coverset/audit.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "base/draws.h"
#include "base/fail.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "formats/editable_csv.h"
#include "formats/slide_rows.h"
#include "grouping/dealing.h"
#include "input/label_watch.h"
#include "monitor/labelled_rows.h"
#include "results/log/answer_log.h"
#include "wording/phrases.h"
#include "workflow/listening.h"
#include "workflow/new_rows.h"
#include "workflow/split_files.h"

namespace coverset::workflow {
namespace {

namespace fs = std::filesystem;

/// The log's patients, in a random order that no answer and no image sways.
class LoggedPatients {
 public:
  LoggedPatients(const Predictor& predictor, const fs::path& log, const AuditOptions& options) {
    std::unordered_map<std::uint64_t, std::size_t> numbers;
    std::unordered_set<std::uint64_t> keys;
    std::vector<bool> is_own;
    read_log(log, predictor, [&](const LoggedRow& row) {
      if (!keys.insert(row.key).second) return;
      ids_.push_back(std::hash<std::string>()(row.id));
      const std::size_t p = numbers.try_emplace(patient_key(row), numbers.size()).first->second;
      patients.resize(numbers.size());
      is_own.resize(numbers.size());
      is_own[p] = is_own[p] || row.in_support ||
                  (!options.independent_groups && !row.group.empty() &&
                   predictor.in_support_group(row.group));
      patients[p].push_back({.moment = row.moment,
                             .id = row.id,
                             .group = row.group,
                             .source = row.source,
                             .key = row.key,
                             .path = row.path});
    });
    std::vector<std::pair<std::uint64_t, std::size_t>> order;
    for (std::size_t p = 0; p < patients.size(); ++p) {
      (is_own[p] ? own_cases : cases) += patients[p].size();
      // By its first place in the log, which stays as the log grows.
      if (!is_own[p])
        order.emplace_back(random_bits(patients[p][0].moment.row, options.seed, Purpose::audit), p);
    }
    std::ranges::sort(order);
    std::ranges::sort(ids_);
    std::vector<std::vector<LoggedRow>> shuffled;
    shuffled.reserve(order.size());
    for (const auto& [bits, p] : order) shuffled.push_back(std::move(patients[p]));
    patients = std::move(shuffled);
  }

  /// With its answer's number, if it stands for several images.
  std::string id_of(const LoggedRow& row) const {
    return std::ranges::equal_range(ids_, std::hash<std::string>()(row.id)).size() > 1
               ? fmt::format("{} (answer {})", row.id, row.moment.row + 1)
               : row.id;
  }

  std::vector<std::vector<LoggedRow>> patients;
  std::size_t cases = 0;
  std::size_t own_cases = 0;

 private:
  std::vector<std::size_t> ids_;  // A hash for each image, sorted.
};

/// For each patient, whether the table has them. Throws unless it is an audit of this log.
std::vector<bool> earlier_patients(const EditableCsv& table, const LoggedPatients& logged,
                                   const fs::path& path, Audit& audit) {
  std::unordered_map<std::uint64_t, std::size_t> patient_of_key;
  for (std::size_t p = 0; p < logged.patients.size(); ++p) {
    for (const LoggedRow& row : logged.patients[p]) patient_of_key[row.key] = p;
  }
  const auto marks = table.find(audit_column);
  std::vector<bool> is_earlier(logged.patients.size());
  std::unordered_set<std::uint64_t> keys;
  for (std::size_t r = 0; r < table.rows(); ++r) {
    const auto mark = marks ? AuditMark::parse(table.cell(r, *marks)) : std::nullopt;
    if (!mark || !patient_of_key.contains(mark->key))
      fail<Error>(
          "{}: it exists and is not an audit of this log, so it is left as it is. Give another "
          "name",
          path.string());
    is_earlier[patient_of_key[mark->key]] = true;
    keys.insert(mark->key);
  }
  audit.earlier_cases = keys.size();
  return is_earlier;
}

/// Every patient must have had the same chance. So where the log has grown, an audit that keeps its
/// earlier patients has to take all who come before any of those in the random order.
void check_stays_even(const std::vector<bool>& is_earlier, std::size_t wanted,
                      const LoggedPatients& logged, const fs::path& path) {
  const auto needed = static_cast<std::size_t>(
      is_earlier.rend() - std::find(is_earlier.rbegin(), is_earlier.rend(), true));
  if (needed <= wanted || std::cmp_equal(needed, std::ranges::count(is_earlier, true))) return;
  fail<Error>(
      "{}: it was drawn from a shorter log or with another ‹seed›. To stay a random sample of the "
      "whole log and keep its cases, it needs at least ‹sample={}›. Give that, or another name for "
      "a new audit",
      path.string(), needed * logged.cases / logged.patients.size());
}

/// The files of each id that `predict` would give the data's rows or bags.
std::multimap<std::string, fs::path> files_by_id(const Predictor& predictor, const Data& data,
                                                 const Listener& listener) {
  const Deployment deployed(predictor);
  const Needs needs = needs_of(deployed, Needs::Labels::ignored);
  Intake intake = open_data(data, needs, listener);
  ImageList& files = intake.images;
  if (files.paths.empty() || !files.frames.empty())
    fail("{}: it has no file for each row, so ‹from› has none to find. Leave it out",
         intake.values ? intake.values->schema().origin : files.schema.origin);
  if (!intake.values) read_headers_by_file(data, files, listener);
  std::multimap<std::string, fs::path> found;
  for (std::size_t i = 0; i < files.paths.size(); ++i) {
    std::string id(needs.per ? bag_of(files.rows, i, *needs.per) : files.rows.id(i));
    if (needs.per && id.empty()) {
      const BareSlide slide = SlideRows::bare(files, i);
      id = needs.per == Per::slide ? slide.name : slide.group;
    }
    found.emplace(needs.per ? group_key(id) : id, files.paths[i]);
  }
  return found;
}

std::vector<NamedColumn> audit_columns(std::span<const LoggedRow* const> drawn,
                                       const LoggedPatients& logged, const Predictor& predictor,
                                       const AuditOptions& options, const fs::path& table,
                                       const Listener& listener) {
  const std::optional<Per> per = predictor.summary().options.per;
  std::multimap<std::string, fs::path> found;
  if (options.from) found = files_by_id(predictor, *options.from, listener);
  std::vector<NamedColumn> columns{{"id"}, {"path"}, {"label"}, {"group"}, {"source"}, {"slide"}};
  const fs::path home = table.empty() ? table : weakly_canonical(absolute(table)).parent_path();
  std::vector<std::uint64_t> keys;
  for (const LoggedRow* const row : drawn) {
    std::vector<fs::path> files;
    for (auto [file, end] = found.equal_range(per ? group_key(row->id) : row->id); file != end;
         ++file)
      files.push_back(file->second);
    const std::string id = logged.id_of(*row);
    const bool is_ambiguous = id != row->id;
    if (options.from && (files.empty() || is_ambiguous) && row->path.empty())
      fail("answer {} of the log: its id {:?} {}", row->moment.row + 1, row->id,
           is_ambiguous ? "stands for several images, so ‹from› cannot tell its file"_marked
                        : "is not in ‹from›, which must have every case that is drawn"_marked);
    if (files.empty() || is_ambiguous) files = {row->path};
    for (const fs::path& file : files) {
      keys.push_back(row->key);
      const bool stays = file.empty() || table.empty();
      const std::array<std::string, 6> cells{id,          stays ? file : path_from(home, file),
                                             "",          row->group,
                                             row->source, per == Per::slide ? row->id : ""};
      for (std::size_t c = 0; c < cells.size(); ++c) columns[c].cells.push_back(cells.at(c));
    }
  }
  std::erase_if(columns, [](const NamedColumn& column) {
    return column.name != "id" && column.name != "label" &&
           std::ranges::all_of(column.cells, &std::string::empty);
  });
  NamedColumn& numbers = columns.emplace_back(NamedColumn{std::string(audit_column)});
  for (const std::uint64_t key : keys)
    numbers.cells.push_back(AuditMark{numbers.cells.size() + 1, keys.size(), key}.text());
  return columns;
}

}  // namespace

Audit audit(const Predictor& predictor, const fs::path& log, const AuditOptions& options,
            const fs::path& table, const Listener& listener) {
  if (options.sample == 0 || options.sample > limits::rows)
    fail<OptionError>("‹sample› is {}; it must be from 1 to {}", options.sample, limits::rows);
  if (!table.empty() && extension_of(table) != ".csv")
    fail<OptionError>("{}: its name must end in .csv", table.string());
  if (!table.empty()) check_replaceable(table);
  const LoggedPatients logged(predictor, log, options);
  if (logged.cases == 0)
    fail("{}: all its answers are for the predictor's own patients, so there is none to audit",
         log.string());
  Audit result{.logged_cases = logged.cases, .own_cases = logged.own_cases};
  std::optional<EditableCsv> earlier;
  if (!table.empty() && exists(table) && !is_empty(table)) earlier.emplace(table);
  const std::vector<bool> is_earlier = earlier ? earlier_patients(*earlier, logged, table, result)
                                               : std::vector<bool>(logged.patients.size());
  const std::size_t wanted = groups_to_draw(options.sample, logged.cases, logged.patients.size());
  check_stays_even(is_earlier, wanted, logged, table);
  result.patients = std::ranges::count(is_earlier, true);
  std::vector<const LoggedRow*> drawn;
  for (std::size_t p = 0; result.patients < wanted; ++p) {
    if (is_earlier[p]) continue;
    ++result.patients;
    for (const LoggedRow& row : logged.patients[p]) drawn.push_back(&row);
  }
  result.cases = result.earlier_cases + drawn.size();
  result.columns = audit_columns(drawn, logged, predictor, options, table, listener);
  const std::vector<std::string>& second = result.columns[1].cells;
  const bool has_paths = result.columns[1].name == "path";
  result.has_files = drawn.empty() ? earlier && earlier->find("path") : has_paths;
  if (const auto lacking = std::ranges::count(second, ""); has_paths && lacking > 0)
    fail(
        "{}: it names no file for {} of the cases that were drawn, as for uploads. Give a folder "
        "or manifest that has them with ‹from›",
        log.string(), lacking);

  const Summary& summary = predictor.summary();
  if (logged.cases == logged.patients.size() && uses_groups(summary) && groups_repeat(summary) &&
      logged.patients[0][0].group.empty())
    tell(listener, "input",
         fmt::format(
             "{}: its rows name no patient, so single images are drawn, and those of the "
             "predictor's own patients cannot be left out. Add a `group` column to the audit",
             log.string()));
  if (earlier && !drawn.empty()) {
    earlier->append(result.columns);
    earlier->save();
  } else if (!earlier && !table.empty()) {
    write_csv(table, result.columns);
  }
  return result;
}

}  // namespace coverset::workflow
