#include <fmt/format.h>

#include <algorithm>

#include "arrays/npz_writer.h"
#include "coverset/error.h"
#include "coverset/evaluation.h"
#include "coverset/expert.h"
#include "coverset/threads.h"
#include "data/classes.h"
#include "data/rows.h"
#include "encoders/tiny_vit.h"
#include "formats/listing.h"
#include "fuzz/kinds.h"

namespace coverset::fuzz {
namespace {

Dataset rows_for(Content content, std::size_t width, std::span<const std::string> classes,
                 std::size_t count) {
  Dataset data{{.content = content, .width = width},
               {.values = Matrix<float>(count, width, 1.0F / static_cast<float>(width))}};
  std::mt19937 random(1);
  if (content == Content::features) {
    for (float& value : data.rows.values.flat()) value = std::normal_distribution<float>()(random);
  }
  for (std::size_t i = 0; i < count; ++i) data.rows.labels.push_back(classes[i % classes.size()]);
  data.rows.sources.assign(count, "north");
  return data;
}

void use_predictor(const fs::path& path) {
  const Predictor predictor = Predictor::load(path);
  const Summary& summary = predictor.summary();
  const Alpha& alpha = summary.options.alpha;
  describe_method(summary);
  describe_guarantee(summary, alpha);
  describe_shortage(summary, alpha);
  describe_cautions(summary, {});
  describe_rows(summary);
  describe_weights(summary);
  block_names(summary);
  mean_block_weights(summary);
  for (const Remedy& way : summary.remedies) describe(way, summary);
  Dataset batch = rows_for(summary.content, summary.width, summary.classes, 1);
  if (!summary.sources.empty()) batch.rows.sources = {summary.sources.back().name};
  predictor.in_support(batch.rows.values.row(0));
  const Prediction prediction = predictor.predict(batch, {.smooth = !summary.options.confidence});
  prediction.decision(0, prediction.set(0, {summary.rates(alpha)}));
}

void use_expert(const fs::path& path) {
  const Expert expert = Expert::load(path);
  const Dataset support =
      rows_for(Content::features, expert.summary.width, expert.summary.classes, 12);
  fit_ensemble(support, std::span(&expert, 1)).predict(support);
}

void use_rows(const fs::path& path) {
  const Dataset data = read_dataset(path);
  check_shape(data.schema, data.rows);
  check_values(data.schema, data.rows);
  class_names(data.schema, data.rows);
}

void write_data_set(const fs::path& path) {
  const Dataset data = rows_for(Content::features, 5, std::vector<std::string>{"a", "é"}, 6);
  NpzWriter file(path, Output::features);
  for (const char* name : {"features", "augmented_features"}) file.append(name, data.rows.values);
  for (const char* name : {"ids", "group", "source", "slides", "augmented_ids"})
    file.append(name, data.rows.labels);
  for (const char* name : {"labels", "tile_side"})
    file.append(name, std::vector<std::int32_t>{0, 1, 0, 1, 0, 1});
  file.append("coords", Matrix<std::int32_t>(6, 2));
  file.append("classes", std::vector<std::string>{"a", "b"});
  file.append("prototypes", Matrix<float>(2, 5, 1));
  file.append("blocks", std::vector<std::int32_t>{2, 3});
  file.add_scalar("logit_scale", 100);
  file.append("provenance", {R"({"columns": [], "extractor": "", "tiling": null})"});
  file.commit();
}

void change_file(const fs::path& path, Mutator& mutator) {
  std::string bytes = bytes_of(path);
  mutator.change_bytes(bytes);
  write_bytes(path, bytes);
}

/// A model's folder, with its safetensors file as a header and a body.
Archive model_sample(const fs::path& folder) {
  vit::TinyVit().write(folder);
  const std::string tensors = bytes_of(folder / "model.safetensors");
  std::uint64_t length = 0;
  tensors.copy(reinterpret_cast<char*>(&length), sizeof length);
  return {{"config.json", bytes_of(folder / "config.json")},
          {"preprocessor_config.json", bytes_of(folder / "preprocessor_config.json")},
          {"header", tensors.substr(sizeof length, length)},
          {"body", tensors.substr(sizeof length + length)}};
}

void write_damaged_model(Archive parts, Mutator& mutator, const fs::path& folder) {
  const std::size_t changes = mutator.below(4);
  for (std::size_t i = 0; i < changes; ++i)
    mutator.change_json(
        parts[std::array{"config.json", "preprocessor_config.json", "header"}[mutator.below(3)]]);
  fs::create_directories(folder);
  for (const char* name : {"config.json", "preprocessor_config.json"})
    write_bytes(folder / name, parts[name]);
  const std::uint64_t length = parts["header"].size();
  write_bytes(folder / "model.safetensors",
              std::string(reinterpret_cast<const char*>(&length), sizeof length) + parts["header"] +
                  parts["body"]);
  if (changes == 0) change_file(folder / "model.safetensors", mutator);
}

void write_damaged_array(std::string npy, Mutator& mutator, const fs::path& path) {
  for (std::size_t left = 1 + mutator.below(4); left > 0; --left) mutator.change_array(npy);
  write_bytes(path, npy);
}

void write_damaged_archive(std::span<const Archive> samples, Mutator& mutator,
                           const fs::path& path) {
  Archive archive = samples[mutator.below(samples.size())];
  const std::size_t changes = mutator.below(4);
  for (std::size_t i = 0; i < changes; ++i) mutator.change_member(archive);
  reseal(archive);
  write_archive(archive, path);
  if (changes == 0) change_file(path, mutator);
}

/// The predictors and the experts, by their extension.
std::map<std::string, std::vector<Archive>> sealed_samples(const fs::path& folder) {
  std::map<std::string, std::vector<Archive>> samples;
  std::vector<fs::path> files(
      fs::recursive_directory_iterator(fs::path(COVERSET_SOURCE_DIR) / "tests/fixtures"), {});
  std::ranges::sort(files);
  const Dataset support =
      rows_for(Content::features, 5, std::vector<std::string>{"a", "b", "c"}, 20);
  for (FitOptions options : std::vector<FitOptions>{{}, {.max_error = 0.9}}) {
    options.outcomes = {{"ill", {"a", "b"}}};
    fit(support, options).save(files.emplace_back(folder / fmt::format("{}.cset", files.size())));
  }
  Dataset films = support;
  films.rows.labels[0] = "a|b?|c";
  fit(films, {}).save(files.emplace_back(folder / "findings.cset"));
  for (Dataset in_blocks : {support, films}) {
    in_blocks.schema.blocks = {2, 3};
    fit(in_blocks, {}).save(files.emplace_back(folder / fmt::format("{}.cset", files.size())));
  }
  for (const fs::path& file : files) {
    if (file.extension() != ".cset" && file.extension() != ".expert") continue;
    Archive archive = read_archive(file);
    const Archive original = archive;
    reseal(archive);
    if (archive != original)
      throw std::logic_error("the forged checksum is wrong for " + file.string());
    samples[file.extension()].push_back(archive);
  }
  return samples;
}

}  // namespace

std::vector<Kind> saved_kinds(const fs::path& folder) {
  write_data_set(folder / "sample.npz");
  const Archive data = read_archive(folder / "sample.npz");
  const auto sealed = sealed_samples(folder);
  return {{".npy", std::bind_front(write_damaged_array, data.at("features.npy")), use_rows},
          {".npz", std::bind_front(write_damaged_archive, std::vector{data}), use_rows},
          {".cset", std::bind_front(write_damaged_archive, sealed.at(".cset")), use_predictor, 3},
          {".expert", std::bind_front(write_damaged_archive, sealed.at(".expert")), use_expert},
          {".model", std::bind_front(write_damaged_model, model_sample(folder / "sample")),
           [](const fs::path& path) { vit::read_model(path); }}};
}

}  // namespace coverset::fuzz
