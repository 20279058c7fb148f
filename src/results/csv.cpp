#include <fmt/compile.h>

#include <algorithm>
#include <array>

#include "base/files.h"
#include "base/overloaded.h"
#include "formats/csv_cell.h"
#include "results/added_columns.h"
#include "results/results.h"

namespace coverset {
namespace {

/// coverset works these out or copies them from its input, so running it again brings them back.
bool is_derived(const std::string& name) {
  constexpr auto names = std::to_array<std::string_view>(
      {"present", "similar", "slide", "x", "y", "side", "group", "source"});
  return name.starts_with("pvalue_") || std::ranges::count(names, name) > 0;
}

class CsvResults final : public ResultWriter {
 public:
  CsvResults(std::filesystem::path path, const AnswerTable& heading)
      : path_(std::move(path)), spool_(path_), bare_columns_(flattened(heading)) {}

  void write(const AnswerTable& answers) override {
    const std::vector<FlatColumn> columns = flattened(answers);
    if (spool_.size() == 0) start(columns);
    fmt::memory_buffer text;
    const fmt::appender out(text);
    const Overloaded add{[&](const std::string& cell) { text.append(csv_cell(cell)); },
                         [&](std::int64_t cell) { fmt::format_to(out, FMT_COMPILE("{}"), cell); },
                         [&](double cell) { fmt::format_to(out, FMT_COMPILE("{:.6g}"), cell); }};
    for (std::size_t i = 0; i < answers.rows; ++i) {
      for (const FlatColumn& column : columns) {
        std::visit([&](const auto& cells) { add(cells.at(i)); }, column.cells);
        text.push_back(&column == &columns.back() ? '\n' : ',');
      }
    }
    spool_.append(std::string_view(text.data(), text.size()));
  }

  void commit() override {
    if (spool_.size() == 0) start(bare_columns_);
    path_.empty() ? spool_.copy_to(stdout, "standard output")
                  : replace_file(path_, Output::results, spool_);
  }

 private:
  void start(std::span<const FlatColumn> columns) {
    check_no_column_is_lost(path_, [&](const std::string& name) {
      return is_derived(name) || std::ranges::count(columns, name, &FlatColumn::name) > 0;
    });
    std::string names;
    for (const FlatColumn& column : columns) names += csv_cell(column.name) + ',';
    names.back() = '\n';
    spool_.append(names);
  }

  std::filesystem::path path_;
  Spool spool_;
  std::vector<FlatColumn> bare_columns_;
};

}  // namespace

Writer open_csv(const std::filesystem::path& path, const AnswerTable& heading) {
  return std::make_unique<CsvResults>(path, heading);
}

}  // namespace coverset
