#pragma once

#include "commands.h"
#include "coverset/limits.h"
#include "option_kinds.h"

// The options of the commands that read data.
namespace coverset::cli {

inline void add_group_by(const Section& section, Arguments& to) {
  section.value(
      "--group-by", "RULE", to.reading.read.group_by,
      "Take each row's patient from its path or id. RULE is `folder`, `none`, or a regular "
      "expression whose first capture is the patient.");
}

inline void add_column_options(const Section& section, ReadOptions& to) {
  section.list("--label-column", "NAME", to.label_columns,
               "The column of labels, or several columns of 1, 0 and -1. [label, class, dx...]");
  section.value("--group-column", "NAME", to.group_column,
                "The column that names each row's patient, slide or lesion, or `none`. [group, "
                "patient_id...]");
  section.value("--id-column", "NAME", to.id_column,
                "The column that identifies each row, or `none`. [id]");
}

inline void add_table_options(CLI::App& app, ReadOptions& to, bool values) {
  const Section tables(app, "Reading tables and arrays");
  add_column_options(tables, to);
  tables.value("--source-column", "NAME", to.source_column,
               "The column that names each row's site or scanner, or `none`. [source]");
  tables.value("--path-column", "NAME", to.path_column,
               "The column that names each row's image or .h5 file. [path, image, image_id...]");
  if (values) {
    tables.list("--feature-columns", "NAME", to.feature_columns,
                "The columns of features, such as 'f*' or first:last. [the numbered columns]");
    tables.choice<Content>("--content", to.content, "What the numbers are.",
                           "judged by their names and sums");
  }
  tables.value(
      "--labels", "FILE", to.labels,
      "An .npy, a list or a table that holds the labels or groups, if the data itself does not.");
  tables.flag("--merge-labels", to.merge_labels,
              "Take labels that differ only in letter case or spacing as one class.");
  tables.flag(
      "--single-label", to.single_label,
      "Leave out rows with several labels or none. Otherwise such labels are read as findings.");
  tables.flag("--skip-missing", to.skip_missing,
              "Leave out the rows of a manifest whose file is missing.");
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
  images.count("--tile", to.read.tile, "A tile's side, in pixels. [as fitted, or 224]", 1,
               limits::tile_side);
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
      fmt::format("A Hugging Face name or a folder. Add :inner or :early to use its inner layers. "
                  "Repeat the option to join several encoders. [{}]",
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
