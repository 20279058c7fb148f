#include <fmt/compile.h>

#include "base/files.h"
#include "base/overloaded.h"
#include "formats/csv_cell.h"
#include "results/results.h"

namespace coverset {
namespace {

class CsvResults final : public ResultWriter {
 public:
  CsvResults(std::filesystem::path path, const AnswerTable& heading)
      : path_(std::move(path)), spool_(path_), bare_header_(header_of(flattened(heading))) {}

  void write(const AnswerTable& answers) override {
    const std::vector<FlatColumn> columns = flattened(answers);
    if (spool_.size() == 0) spool_.append(header_of(columns));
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
    if (spool_.size() == 0) spool_.append(bare_header_);
    path_.empty() ? spool_.copy_to(stdout, "standard output")
                  : replace_file(path_, Output::results, spool_);
  }

 private:
  static std::string header_of(std::span<const FlatColumn> columns) {
    std::string names;
    for (const FlatColumn& column : columns) names += csv_cell(column.name) + ',';
    names.back() = '\n';
    return names;
  }

  std::filesystem::path path_;
  Spool spool_;
  std::string bare_header_;
};

}  // namespace

Writer open_csv(const std::filesystem::path& path, const AnswerTable& heading) {
  return std::make_unique<CsvResults>(path, heading);
}

}  // namespace coverset
