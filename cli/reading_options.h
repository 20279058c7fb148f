#pragma once

#include "commands.h"
#include "coverset/limits.h"
#include "option_kinds.h"

// The options of the commands that read data.
namespace coverset::cli {

/// The library's reading options that tell of those topics.
inline void add_reading_options(const Section& section, ReadOptions& to,
                                std::initializer_list<ReadOption::Topic> topics) {
  for_each_option(to, [&]<class Field>(const ReadOption& option, Field& field) {
    if (std::ranges::count(topics, option.topic) == 0) return;
    std::string flag = std::string("--") + option.name;
    std::ranges::replace(flag, '_', '-');
    if constexpr (std::is_same_v<Field, bool>) {
      section.flag(flag, field, option.help);
    } else if constexpr (std::is_same_v<Field, std::vector<std::string>>) {
      section.list(flag, option.value, field, option.help);
    } else if constexpr (std::is_same_v<Field, std::vector<std::size_t>>) {
      section.list(flag, option.value, field, option.help)
          ->check(Section::whole_number(1, limits::width));
    } else if constexpr (std::is_same_v<Field, std::vector<std::filesystem::path>>) {
      section.repeated(flag, option.value, field, option.help);
    } else if constexpr (std::is_same_v<Field, std::optional<Content>>) {
      section.choice<Content>(flag, field, option.help, "judged by their names and sums");
    } else if constexpr (std::is_same_v<Field, std::size_t>) {
      section.count(flag, field, option.help, 1, limits::tile_side);
    } else {
      section.value(flag, option.value, field, option.help);
    }
  });
}

inline void add_group_by(const Section& section, Arguments& to) {
  add_reading_options(section, to.reading.read, {ReadOption::Topic::patients});
}

inline void add_table_options(CLI::App& app, ReadOptions& to, bool with_values) {
  using enum ReadOption::Topic;
  const Section tables(app, "Reading tables, arrays and folders");
  add_reading_options(tables, to, {labels, rows, images, with_values ? values : rows});
}

inline void add_dicom_options(const Section& section, ImageOptions& to) {
  section.value("--frame", "middle|all|N", to.frame,
                "Which frame of a multi-frame DICOM file to read.");
  section.count(
      "--pixel-rules", to.pixel_rules,
      "The version of the rules that turn DICOM and 16-bit pixels into 8 bits. [as fitted, or 2]",
      1, latest_pixel_rules);
}

inline void add_slide_choice(const Section& section, ImageOptions& to) {
  section.choice<Slides>("--slides", to.slides,
                         "Which images are whole slides, to be cut into tiles.");
}

inline void add_image_options(CLI::App& app, Data& to) {
  const Section images(app, "Reading DICOM and slides");
  add_dicom_options(images, to.images);
  add_slide_choice(images, to.images);
  images.value("--mpp", "X", to.mpp,
               "The tiles' resolution, in micrometres a pixel. [as fitted, or 0.5]");
  add_reading_options(images, to.read, {ReadOption::Topic::tiles});
  images.value("--slide-mpp", "X", to.images.slide_mpp,
               "The slide's own resolution, if its file does not give it.");
  images.value("--tissue", "SHARE", to.images.tissue,
               "Keep a tile only if this share of it is tissue. [0.1]");
}

inline void add_device(const Section& section, Data& to) {
  section.choice<Device>("--device", to.device, "Where the encoder runs.");
}

inline void add_encoder_options(CLI::App& app, Data& to, bool prompts) {
  const Section encoder(app, "The encoder, which turns images into features");
  encoder.repeated(
      "--encoder", "MODEL", to.encoders,
      fmt::format(
          "A Hugging Face name or a folder. Add :pooled to use its inner layers too. Repeat "
          "the option for several encoders, which are then weighed. [{}]",
          default_encoder));
  if (prompts)
    encoder.value("--prompts", "FILE", to.prompts,
                  "A table of label,prompt rows that describe each class in words.");
  encoder
      .value("--views", "1|2|4|8", to.views,
             "Average the features of this many turned and mirrored copies. Use it only for images "
             "that have no right way up. [1]")
      ->check(CLI::IsMember({1, 2, 4, 8}));
  encoder.choice<Precision>(
      "--precision", to.precision,
      "auto uses 8-bit integers where they give nearly the same features as float32.");
  add_device(encoder, to);
}

}  // namespace coverset::cli
