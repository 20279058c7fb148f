#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "coverset/deployment.h"
#include "fuzz/kinds.h"
#include "images/tiles.h"

namespace coverset::fuzz {
namespace {

std::vector<fs::path> files_with(const fs::path& folder, const std::string& extension) {
  std::vector<fs::path> files(fs::directory_iterator(folder), {});
  std::erase_if(files, [&](const fs::path& file) { return file.extension() != extension; });
  if (files.empty()) throw std::logic_error("there is no sample of " + extension);
  std::ranges::sort(files);
  return files;
}

void write_damaged_workbook(std::span<const fs::path> samples, Mutator& mutator,
                            const fs::path& path) {
  Archive archive = read_archive(samples[mutator.below(samples.size())]);
  std::vector<std::string*> parts;
  for (auto& [name, text] : archive) {
    const bool has_cells = name.find("sheets/") != name.npos || name == "content.xml";
    parts.insert(parts.end(), has_cells ? archive.size() : 1, &text);
  }
  for (std::size_t left = 1 + mutator.below(3); left > 0; --left)
    mutator.change_markup(*parts[mutator.below(parts.size())]);
  write_archive(archive, path);
}

void write_damaged_slide(std::span<const fs::path> samples, Mutator& mutator,
                         const fs::path& path) {
  std::string bytes = bytes_of(samples[mutator.below(samples.size())]);
  for (std::size_t left = 1 + mutator.below(2); left > 0; --left) mutator.change_tiff(bytes);
  write_bytes(path, bytes);
}

void use_slide(const fs::path& path) {
  is_slide(path);
  const auto slide = open_slide(path);
  const TileGrid grid = slide->find_tissue({.tiling = {.pixels = 64}});
  for (std::size_t k = 0; k < std::min<std::size_t>(grid.corners.size(), 16); ++k)
    slide->read(grid, k);
}

void write_damaged_log(const fs::path& sample, Mutator& mutator, const fs::path& path) {
  std::vector<std::string> lines;
  std::istringstream text(bytes_of(sample));
  while (std::getline(text, lines.emplace_back())) {
  }
  for (std::size_t left = 1 + mutator.below(3); left > 0; --left) {
    std::string& line = lines[mutator.below(lines.size())];
    mutator.below(2) == 0 ? mutator.change_json(line) : mutator.change_markup(line);
  }
  write_bytes(path, fmt::to_string(fmt::join(lines, "\n")));
}

void use_log(const Predictor& predictor, const Data& rows, const fs::path& path) {
  workflow::monitor(predictor, path);
  Deployment(predictor, {.log = path}).answer(rows);
}

}  // namespace

std::vector<Kind> document_kinds(const fs::path& samples) {
  const fs::path released = fs::path(COVERSET_SOURCE_DIR) / "tests/fixtures/format-3";
  const auto workbook = [&](const std::string& extension) {
    return Kind{extension, std::bind_front(write_damaged_workbook, files_with(samples, extension)),
                [](const fs::path& path) { read_dataset(path); }};
  };
  return {workbook(".xlsx"),
          workbook(".ods"),
          {".tif", std::bind_front(write_damaged_slide, files_with(samples, ".tif")), use_slide},
          {".log", std::bind_front(write_damaged_log, released / "patients.log"),
           std::bind_front(use_log, Predictor::load(released / "patients.cset"),
                           Data{.input = released / "new.csv"})}};
}

}  // namespace coverset::fuzz
