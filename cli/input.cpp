#include "input.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "console.h"
#include "coverset/error.h"
#include "coverset/threads.h"

namespace coverset::cli {
namespace {

/// Shows progress as batches of stored features are read, and gives them any --source.
class Watched final : public RowSource {
 public:
  Watched(std::unique_ptr<RowSource> source, const Arguments& arguments)
      : source_(std::move(source)),
        site_(arguments.source),
        progress_("predicting", source_->size(), arguments.quiet) {}

  const Schema& schema() const override { return source_->schema(); }
  std::size_t size() const override { return source_->size(); }
  Rows read(std::size_t count) override {
    Rows rows = source_->read(count);
    if (!site_.empty()) name_source(schema(), rows, rows.size(), site_);
    progress_.advance(rows.size());
    return rows;
  }

 private:
  std::unique_ptr<RowSource> source_;
  std::string site_;
  Progress progress_;
};

Tick ticker(const std::string& activity, std::size_t images, const Arguments& arguments) {
  auto progress = std::make_shared<Progress>(activity, images, arguments.quiet);
  return [progress] { progress->advance(); };
}

std::unique_ptr<RowSource> encode_watched(const Arguments& arguments, ImageList images,
                                          Encoder encoder, std::vector<CopyPlan> copies = {}) {
  Tick tick = ticker("encoding", images.paths.size() + copies.size(), arguments);
  return encode_images(std::move(images), std::move(encoder), std::move(tick), std::move(copies));
}

std::string encoder_for(const Summary& summary, const Arguments& arguments) {
  if (summary.content != Content::features) {
    throw InputError(arguments.data.string() +
                     ": it names images, and the predictor was fitted on " +
                     std::string(name_of(summary.content)));
  }
  if (!arguments.encoder.empty()) return arguments.encoder;
  if (summary.encoder) return summary.encoder->location;
  throw InputError(arguments.predictor.string() +
                   ": it was fitted on features that name no encoder. To read images, give the one "
                   "that made them with --encoder");
}

}  // namespace

ImageList find_images(const Arguments& arguments) {
  ImageList images = list_images(arguments.data);
  warn(std::exchange(images.schema.warnings, {}));
  if (!arguments.source.empty())
    name_source(images.schema, images.rows, images.paths.size(), arguments.source);
  return images;
}

Encoder prepare_encoder(const Arguments& arguments, ImageList& images) {
  std::optional<Prompts> prompts;
  if (!arguments.prompts.empty()) {
    prompts = read_prompts(arguments.prompts, images.schema.classes);
    warn(prompts->warnings);
  }
  if (images.has_inner_folders && !images.rows.labels.empty()) {
    warn(images.schema.origin +
         ": folders inside the class folders are not taken as groups. If they are patients or "
         "slides, the guarantee needs a manifest with a `group` column");
  }
  Encoder encoder(arguments.encoder.empty() ? std::string(default_encoder) : arguments.encoder);
  images.schema.width = encoder.width();
  images.schema.encoder = encoder.identity();
  if (prompts) encoder.add_prototypes(*prompts, images.schema);
  return encoder;
}

std::unique_ptr<RowSource> encode_all(const Arguments& arguments, ImageList images, Encoder encoder,
                                      std::vector<CopyPlan> copies) {
  check_images(images, ticker("checking", images.paths.size(), arguments));
  return encode_watched(arguments, std::move(images), std::move(encoder), std::move(copies));
}

Deployment::Deployment(const Arguments& arguments)
    : predictor(Predictor::load(arguments.predictor)),
      alpha(predictor.summary().options.alpha),
      options{.smooth = arguments.smooth, .seed = arguments.seed} {
  const Summary& summary = predictor.summary();
  if (!arguments.alpha.empty()) alpha = Alpha::parse(arguments.alpha, alpha.overall);
  alpha.validate(summary.options.guarantee);
  rule = {.alpha = alpha.resolve(predictor.classes()), .never_empty = arguments.never_empty};
  if (const auto shortage = describe_shortage(summary, alpha); shortage && !options.smooth) {
    warn(*shortage);
  }
  warn(describe_cautions(summary, options));
}

std::unique_ptr<RowSource> Deployment::open(const Arguments& arguments, bool labelled) const {
  std::unique_ptr<RowSource> source;
  if (names_images(arguments.data)) {
    ImageList images = find_images(arguments);
    if (labelled) label_indices(images.schema, images.rows, predictor.classes());
    Encoder encoder(encoder_for(predictor.summary(), arguments));
    source = encode_watched(arguments, std::move(images), std::move(encoder));
  } else {
    source = std::make_unique<Watched>(open_dataset(arguments.data), arguments);
    warn(source->schema().warnings);
  }
  if (const auto warning = predictor.check(source->schema())) warn(*warning);
  if (const auto seconds = predictor.seconds_per_row()) {
    const auto threads =
        static_cast<double>(std::clamp<std::size_t>(source->size(), 1, ThreadLimit::current()));
    announce(arguments.quiet,
             fmt::format("refitting for each of {} rows and {} labels", source->size(),
                         predictor.classes().size()),
             static_cast<double>(source->size()) * *seconds / threads);
  }
  return source;
}

void Deployment::warn_of_new_sources(std::size_t rows) const {
  if (rows == 0) return;
  const Summary& summary = predictor.summary();
  std::vector<std::string> names;
  for (const SourceSummary& source : summary.sources) {
    if (std::ranges::max(source.ranked) > 0) names.push_back(source.name);
  }
  warn(
      fmt::format("{} rows are not from a calibrated source ({}), so {}. To mend that, fit on "
                  "labelled rows from theirs",
                  rows, fmt::join(names, ", "),
                  is_by_source(summary.options.guarantee) ? "their sets hold every label"
                                                          : "their sets have no guarantee"));
}

}  // namespace coverset::cli
