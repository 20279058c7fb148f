#pragma once

#include <cstddef>

/// Input past these is refused before memory is allocated for it. Rows to predict have no limit.
namespace coverset::limits {

inline constexpr std::size_t width = 65'536;
inline constexpr std::size_t encoders = 8;
inline constexpr std::size_t blocks = 256;
inline constexpr std::size_t classes = 10'000;
inline constexpr std::size_t grades = 1'000;
/// Also of experts.
inline constexpr std::size_t sources = 1'000;
inline constexpr std::size_t sources_by_classes = 1'000'000;
inline constexpr std::size_t experts_by_classes = 100'000;
/// Past it, `evaluate` gives no figures for each outcome. With no outcomes, each class is one.
inline constexpr std::size_t classes_by_outcomes = 10'000;
inline constexpr std::size_t epochs = 10'000;
/// Rows x width of a data set that is held in memory.
inline constexpr std::size_t values = 2'000'000'000;

inline constexpr std::size_t ridge_rows = 20'000;
inline constexpr std::size_t tip_adapter_rows = 20'000;
inline constexpr std::size_t so_lda_width = 8'192;
inline constexpr std::size_t seeds = 100'000;
inline constexpr std::size_t feature_support_rows = 100'000;
inline constexpr std::size_t landmark_ridge_rows = 1'000'000;
/// Rows of any data set that is held in memory, and of an image list.
inline constexpr std::size_t rows = 10'000'000;
inline constexpr std::size_t support_rows_by_classes = 100'000'000;

/// Values of a column that divides an evaluation, unless they are numbers.
inline constexpr std::size_t subgroups = 200;
/// Past so many rows x labels, an evaluation has no AUROC.
inline constexpr std::size_t auroc_scores = 100'000'000;

inline constexpr std::size_t pixels = 100'000'000;
/// Of a slide, at its full resolution.
inline constexpr std::size_t slide_side = 1'000'000;
inline constexpr std::size_t slide_tiles = 10'000'000;
/// Also of an encoder's input.
inline constexpr std::size_t tile_side = 8'192;
inline constexpr std::size_t frames = 100'000;
inline constexpr std::size_t table_columns = width + 1'000;
inline constexpr std::size_t table_row_bytes = 16'000'000;
/// Bytes in the chunks that hold one row of an HDF5 array.
inline constexpr std::size_t hdf5_chunk_bytes = 1'000'000'000;
/// Characters in an id, label, group or source.
inline constexpr std::size_t text_length = 4'096;

/// Above this, float32 rounding in the logits could pass the tie tolerance.
inline constexpr double logit_scale = 500;
inline constexpr double visual_weight = 1e6;

}  // namespace coverset::limits
