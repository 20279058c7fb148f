// Prompt embeddings. coverset-export keeps each in a file named by a hash of its text, in the
// encoder's folder or in the user's cache, so a prompt needs PyTorch only once.
#include <fmt/ranges.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/fail.h"
#include "base/files.h"
#include "base/vectors.h"
#include "data/blocks.h"
#include "encoders/backbone.h"
#include "encoders/helpers.h"
#include "formats/csv_cell.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

fs::path prompt_file(const fs::path& folder, const std::string& text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return folder / "prompts" / fmt::format("{:016x}{:016x}.json", hash.high64, hash.low64);
}

fs::path prompt_cache(const ModelFacts& encoder) {
  const std::string& weights = encoder.identity.weights;
  return cache_folder() / "text" /
         fmt::format("{:016x}", XXH3_64bits(weights.data(), weights.size()));
}

fs::path stored_at(const ModelFacts& encoder, const std::string& text) {
  const fs::path own = prompt_file(encoder.path, text);
  return fs::exists(own) ? own : prompt_file(prompt_cache(encoder), text);
}

/// The exporter loads the source that a folder's encoder.json names, and checks its weights.
fs::path folder_for_exporter(const ModelFacts& encoder) {
  if (!encoder.source) return encoder.path;
  if (const auto cause = prepare_cache_folder())
    fail<Error>("embedding the prompts needs a place for its result, and {}", *cause);
  const std::string& source = *encoder.source;
  const fs::path folder =
      prompt_cache(encoder) / fmt::format("{:016x}", XXH3_64bits(source.data(), source.size()));
  fs::create_directories(folder);
  replace_file(folder / "encoder.json", [&](const fs::path& temporary) {
    std::ofstream(temporary) << nlohmann::json{
        {"source", source}, {"weights", encoder.identity.weights}, {"revision", 2}};
  });
  return folder;
}

void embed_new_prompts(const ModelFacts& encoder, const Prompts& prompts) {
  std::string rows;
  for (const auto& texts : prompts.texts) {
    for (const std::string& text : texts) {
      if (!fs::exists(stored_at(encoder, text))) rows += csv_quoted(text) + '\n';
    }
  }
  if (rows.empty()) return;
  Spool table;
  table.append("prompt\n" + rows);
  run_helper(Helper::exporter, folder_for_exporter(encoder),
             {{"prompts", "/dev/stdin"}, {"output", prompt_cache(encoder)}},
             "embedding the prompts", {.input = &table});
}

/// One text for each class, under which the embedding of all its prompts is kept. Only a recipe
/// embeds by class, and a recipe is never run unasked.
Prompts joined_by_class(const ModelFacts& encoder, Prompts prompts) {
  for (std::size_t c = 0; c < prompts.texts.size(); ++c) {
    std::vector<std::string>& texts = prompts.texts[c];
    std::ranges::sort(texts);
    texts = {fmt::to_string(fmt::join(texts, "\n"))};
    if (fs::exists(stored_at(encoder, texts[0]))) continue;
    fail(
        "{0}: this encoder embeds a class's prompts together, and has not embedded these prompts "
        "for '{1}'. coverset never runs its recipe unasked, so run coverset-export on {0} with its "
        "recipe and these prompts",
        encoder.path.string(), prompts.classes[c]);
  }
  return prompts;
}

/// Classes x width: the mean of the embeddings that are kept for each class.
Matrix<float> embed_prompts(const ModelFacts& encoder, const Prompts& given) {
  const Prompts prompts = encoder.embeds_by_class ? joined_by_class(encoder, given) : given;
  embed_new_prompts(encoder, prompts);
  Matrix<float> prototypes(prompts.texts.size(), encoder.widths.own);
  for (std::size_t c = 0; c < prototypes.rows(); ++c) {
    for (const std::string& text : prompts.texts[c]) {
      const fs::path path = stored_at(encoder, text);
      const auto embedding = nlohmann::json::parse(std::ifstream(path), nullptr, false);
      const auto is_number = [](const nlohmann::json& value) { return value.is_number(); };
      if (!embedding.is_array() || embedding.size() != encoder.widths.own ||
          !std::all_of(embedding.begin(), embedding.end(), is_number)) {
        fail("{}: these cached features of the prompt {:?} are damaged. Delete the file",
             path.string(), text);
      }
      for (std::size_t k = 0; k < encoder.widths.own; ++k) {
        prototypes(c, k) += embedding[k].get<float>() / static_cast<float>(prompts.texts[c].size());
      }
    }
  }
  return prototypes;
}

}  // namespace

// A solver's logit is s v.t/|t|. An encoder's part of t is in proportion to its own scale, and
// makes up for the share of v that its own feature has.
void set_prototypes(std::span<const ModelFacts* const> models, const Prompts& prompts,
                    Schema& schema) {
  struct Text {
    Matrix<float> prototypes;
    double scale;
    std::size_t first_column;
  };
  std::vector<Text> texts;
  std::size_t width = 0;
  double joint_scale = 0;
  std::vector<EncoderSpan> spans(models.size());
  std::ranges::transform(models, spans.begin(), &ModelFacts::widths);
  for (const ModelFacts* const encoder : models) {
    if (const auto own = encoder->logit_scale) {
      const double scale = *own / std::sqrt(own_share(encoder->widths, spans));
      texts.push_back({embed_prompts(*encoder, prompts), scale, width});
      joint_scale = std::hypot(joint_scale, scale);
    }
    width += encoder->width();
  }
  const auto count = static_cast<double>(texts.size());
  schema.classes = prompts.classes;
  schema.logit_scale = joint_scale / count;
  schema.prototypes = Matrix<float>(prompts.texts.size(), width);
  for (std::size_t c = 0; c < prompts.texts.size(); ++c) {
    const auto length = [c](const Text& text) {
      return std::sqrt(squared_length(text.prototypes.row(c)));
    };
    double mean_length = 0;
    for (const Text& text : texts) mean_length += length(text) / count;
    for (const Text& text : texts) {
      const double factor = text.scale / joint_scale * (mean_length / length(text));
      std::ranges::transform(text.prototypes.row(c), &schema.prototypes(c, text.first_column),
                             [&](double value) { return static_cast<float>(value * factor); });
    }
  }
}

}  // namespace coverset
