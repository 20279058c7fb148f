// What the surveys of a list's files settle before it is encoded: its frames and its tiles.
#include "images/headers.h"

#include <algorithm>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/limits.h"
#include "data/rows.h"
#include "formats/slide_rows.h"
#include "images/for_each_image.h"
#include "images/survey.h"
#include "images/tiles.h"
#include "input/find_files.h"

namespace coverset {
namespace {

void choose_frames(ImageList& images, const std::string& choice) {
  std::vector<std::size_t> parents;
  std::vector<std::optional<std::size_t>> chosen;
  for (std::size_t i = 0; i < images.paths.size(); ++i) {
    const std::size_t frames = images.surveys[i].frames;
    const bool every = choice == "all" && frames > 1;
    const auto number = parse_number(choice);
    const std::size_t one =
        number && frames > 1 ? static_cast<std::size_t>(*number) - 1 : frames / 2;
    for (std::size_t frame = every ? 0 : one; frame < (every ? frames : one + 1); ++frame) {
      parents.push_back(i);
      chosen.emplace_back(frame);
    }
    if (parents.size() > limits::rows)
      fail("{}: it exceeds the limit of {} frames", images.schema.origin, limits::rows);
  }
  const bool repeated = parents.size() > images.paths.size();
  keep(images, parents);
  images.frames = std::move(chosen);
  if (repeated) images.rows.groups.resize(parents.size());
  for (std::size_t i = 0; repeated && i < parents.size(); ++i) {
    if (images.surveys[i].frames <= 1) continue;
    if (images.rows.groups[i].empty()) images.rows.groups[i] = images.rows.ids.at(i);
    images.rows.ids.at(i) += fmt::format(":{}", images.frames[i].value_or(0) + 1);
  }
}

void find_tiles(ImageList& images, const ImageOptions& options, const Tick& tick) {
  images.slides.resize(images.paths.size());
  refuse_problems(images, for_each_image(images.paths.size(), tick, [&](std::size_t i) {
                    images.slides[i] = std::make_shared<TileGrid>(
                        open_slide(images.paths[i])->find_tissue(options));
                  }));
  images.schema.tiled = true;
  images.schema.provenance.tiling = options.tiling;
  std::vector<std::string> bare;
  for (std::size_t i = 0; i < images.slides.size(); ++i) {
    if (!images.slides[i]->corners.empty()) continue;
    bare.push_back(images.rows.id(i));
    images.schema.bare_slides.push_back(SlideRows::bare(images, i));
  }
  if (!bare.empty())
    warn(images.schema,
         "no tissue was found on " + listed(bare) + ". ‹tissue=0› keeps every tile"_marked);
}

}  // namespace

bool holds_slides(const ImageList& images, Slides choice) {
  if (!images.pixels.empty()) {
    if (choice != Slides::always) return false;
    fail("{}: only files can be tiled, so ‹slides=always› cannot be used with images in memory",
         images.schema.origin);
  }
  if (choice != Slides::automatic) return choice == Slides::always;
  const std::vector<Survey> surveys = surveys_of(images);
  const auto first = [&](bool slide) {
    using Kind = Survey::Kind;
    const auto tiled = [](const Survey& x) {
      return x.kind == Kind::slide || x.kind == Kind::slide_part;
    };
    return static_cast<std::size_t>(std::ranges::find(surveys, slide, tiled) - surveys.begin());
  };
  if (std::max(first(false), first(true)) < surveys.size()) {
    if (const auto missing = describe_missing(images)) throw InputError(*missing);
    fail(
        "{}: {} is a slide, and {} is not. Keep them apart, or say how to read both with "
        "‹slides=always› or ‹slides=never›",
        images.schema.origin, images.rows.id(first(true)), images.rows.id(first(false)));
  }
  return first(true) < surveys.size();
}

void survey_images(ImageList& images, const ImageOptions& options, const Tick& tick) {
  options.validate();
  images.pixel_rules = options.pixel_rules > 0 ? options.pixel_rules : latest_pixel_rules;
  fill_surveys(images);
  const bool tiled = holds_slides(images, options.slides);
  const bool tagged = std::ranges::any_of(images.surveys, &Survey::frames);
  if (tagged) take_patients(images);
  if (tiled) return find_tiles(images, options, tick);
  for (std::size_t i = 0; tick && i < images.paths.size(); ++i) tick();
  if (tagged && !options.frame.empty()) choose_frames(images, options.frame);
}

std::size_t pixel_rules_used(const ImageList& images) {
  const bool used = images.slides.empty() && std::ranges::any_of(surveys_of(images), &Survey::deep);
  return used ? images.pixel_rules : 0;
}

std::size_t count_rows(const ImageList& images) {
  std::size_t rows = images.slides.empty() ? images.paths.size() : 0;
  for (const auto& grid : images.slides) rows += grid->corners.size();
  return rows;
}

void refuse_problems(const ImageList& images, std::span<const std::string> problems) {
  std::string lines;
  std::size_t count = 0;
  for (std::size_t i = 0; i < problems.size(); ++i) {
    if (problems[i].empty()) continue;
    ++count;
    lines += fmt::format("\n  {}: {}", locate(images.schema, images.rows, i), problems[i]);
  }
  if (count > 0) fail("{} of {} images cannot be read:{}", count, problems.size(), lines);
}

}  // namespace coverset
