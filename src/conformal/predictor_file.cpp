// The predictor file: a zip of predictor.json, .npy arrays and a checksum over both.
#include <xxhash.h>

#include <algorithm>
#include <cmath>

#include "conformal/predictor_json.h"
#include "coverset/limits.h"
#include "coverset/predictor.h"
#include "data/fail.h"
#include "data/npz_reader.h"
#include "data/npz_writer.h"

namespace coverset {
namespace {

constexpr const char* json_member = "predictor.json";
constexpr const char* checksum_member = "checksum.txt";
constexpr std::string_view solved_prefix = "solved_";
constexpr std::size_t largest_text = std::size_t{64} << 20;

/// The arrays' names and order are the file format.
template <class State, class Visit>
void for_each_array(State& saved, const Visit& visit) {
  visit("features", saved.training.features);
  visit("labels", saved.training.labels);
  visit("groups", saved.training.groups);
  visit("prototypes", saved.training.prototypes);
  visit("ranked_labels", saved.ranked.labels);
  visit("ranked_groups", saved.ranked.groups);
  visit("ranked_shares", saved.ranked.shares);
  visit("ranked_scores", saved.scores);
  visit("ranked_novelty", saved.novelty);
  visit("sketches", saved.sketches);
  for (auto& [name, part] : saved.training.solution) visit(std::string(solved_prefix) + name, part);
}

std::span<const std::byte> bytes_of(const Matrix<float>& array) {
  return std::as_bytes(array.flat());
}
template <class T>
std::span<const std::byte> bytes_of(const std::vector<T>& array) {
  return std::as_bytes(std::span(array));
}

/// A zip's own CRCs are renewed by any tool that edits it. This is not, though it is no signature.
std::string checksum(std::string_view json, const Saved& saved) {
  XXH64_hash_t hash = XXH3_64bits(json.data(), json.size());
  for_each_array(saved, [&](const std::string&, const auto& array) {
    hash = XXH3_64bits_withSeed(bytes_of(array).data(), bytes_of(array).size(), hash);
  });
  return fmt::format("{:016x}\n", hash);
}

std::string read_text(const NpzReader& file, const std::string& name) {
  ZipMember member = file.member(name);
  if (member.remaining() > largest_text) fail("{} is too large to be genuine", member.where());
  return member.read_text(member.remaining());
}

void read_array(const NpzReader& file, const std::string& name, Matrix<float>& array) {
  array = file.matrix(name);
}
template <class T>
void read_array(const NpzReader& file, const std::string& name, std::vector<T>& array) {
  ArrayReader reader = file.array(name);
  if (reader.header().count() > limits::rows) fail("{} is too large to be genuine", reader.where());
  array.resize(reader.header().count());
  reader.read_numbers(std::span(array));
}

/// Whether the parts fit together, so that even a forged checksum cannot cause a stray access.
bool is_consistent(const Saved& saved) {
  const auto& [summary, training, ranked, scores, novelty, sketches] = saved;
  const auto within = [](const std::vector<std::int32_t>& values, std::size_t size,
                         std::int32_t low, std::size_t end) {
    return values.size() == size && std::ranges::all_of(values, [&](std::int32_t value) {
             return value >= low && std::cmp_less(value, end);
           });
  };
  const auto has_shape = [](const Matrix<float>& matrix, std::size_t rows, std::size_t cols) {
    return matrix.rows() == rows && (rows == 0 || matrix.cols() == cols) &&
           std::ranges::all_of(matrix.flat(), [](float x) { return std::isfinite(x); });
  };
  const std::size_t classes = training.classes;
  const std::size_t stored = summary.stored_rows;
  const std::size_t count = summary.ranked_rows;
  const FitOptions& options = summary.options;
  const bool full = options.procedure == Procedure::full;
  const bool features = summary.content == Content::features;
  const bool suits_solver =
      options.solver ? features && rule_for(*options.solver).trains == (stored > 0) &&
                           (summary.has_prototypes || !rule_for(*options.solver).needs_prototypes)
                     : !features && !full && summary.width == classes;
  return suits_solver && options.procedure && classes >= 2 && classes <= limits::classes &&
         summary.width > 0 && summary.width <= limits::width && summary.rows <= limits::rows &&
         summary.by_class.size() == classes && count > 0 &&
         has_shape(training.features, stored, summary.width) &&
         has_shape(training.prototypes, summary.has_prototypes ? classes : 0, summary.width) &&
         has_shape(sketches, features ? summary.rows : 0, Sketches::length) &&
         within(training.labels, stored, 0, classes) &&
         within(training.groups, stored, 0, summary.rows) &&
         within(ranked.labels, count, 0, classes) &&
         within(ranked.groups, count, 0, summary.rows) &&
         within(ranked.shares, count, 1, summary.rows + 1) &&
         (full ? ranked.labels == training.labels : scores.size() == count) &&
         std::ranges::none_of(scores, [](double x) { return std::isnan(x); }) &&
         (novelty.empty() || novelty.size() == count);
}

}  // namespace

void Predictor::save(const std::filesystem::path& path) const {
  const Saved& saved = fitted_->saved;
  const std::string json = write_predictor_json(saved);
  NpzWriter file(path);
  file.add_member(json_member, json);
  file.add_member(checksum_member, checksum(json, saved));
  for_each_array(saved,
                 [&](const std::string& name, const auto& array) { file.append(name, array); });
  file.commit();
}

Predictor Predictor::load(const std::filesystem::path& path) {
  const NpzReader file(path, "a coverset predictor");
  const std::string origin = path.string();
  if (!file.has_member(json_member)) {
    fail("{}: it is not a coverset predictor, since it has no {}", origin, json_member);
  }
  const std::string json = read_text(file, json_member);
  Saved saved;
  read_predictor_json(json, origin, saved);
  if (const auto solver = saved.summary.options.solver) {
    rule_for(*solver).check_size({.origin = origin, .width = saved.summary.width},
                                 saved.summary.stored_rows);
  }
  for (const std::string& name : file.array_names()) {
    if (name.starts_with(solved_prefix)) saved.training.solution[name.substr(solved_prefix.size())];
  }
  for_each_array(saved,
                 [&](const std::string& name, auto& array) { read_array(file, name, array); });
  if (read_text(file, checksum_member) != checksum(json, saved) || !is_consistent(saved)) {
    fail("{}: it was altered after it was saved, so its guarantee is void. Fit it again", origin);
  }
  return Predictor(std::make_shared<Fitted>(std::move(saved)));
}

}  // namespace coverset
