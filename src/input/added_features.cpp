#include "input/added_features.h"

#include <fmt/ranges.h>
#include <xxhash.h>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "coverset/bags.h"
#include "coverset/limits.h"
#include "data/blocks.h"
#include "data/classes.h"
#include "data/rows.h"
#include "input/column_roles.h"
#include "input/take_in.h"

namespace coverset {
namespace {

constexpr std::string_view unnamed_model = "an unnamed model";

/// All that an input says of its model, so that a predictor can notice another model or order.
std::string model_of(const Schema& schema, bool with_columns) {
  if (schema.encoder)
    return fmt::format("{} (weights {:.12})", describe(*schema.encoder), schema.encoder->weights);
  const auto& [columns, extractor, tiling] = schema.provenance;
  if (!extractor.empty() || columns.empty() || !with_columns) return extractor;
  std::string keys;
  for (const std::string& name : columns) keys += column_key(name) + '\n';
  return fmt::format("columns {} to {} (order {:08x})", columns.front(), columns.back(),
                     XXH32(keys.data(), keys.size(), 0));
}

/// The input's prototypes give the same logits as before.
void widen_prototypes(const Schema& own, Schema& whole) {
  if (own.prototypes.cols() != own.width) return;
  whole.prototypes = {own.prototypes.rows(), whole.width};
  for (std::size_t c = 0; c < own.prototypes.rows(); ++c)
    std::ranges::copy(own.prototypes.row(c), whole.prototypes.row(c).begin());
  whole.logit_scale *=
      std::sqrt(static_cast<double>(whole.blocks.size()) /
                static_cast<double>(blocks_or_whole(own.blocks, own.width).size()));
}

Intake open_added(const std::filesystem::path& path, Asked& asked, const Needs& needs) {
  static const Given nothing;
  ReadOptions options{.content = Content::features, .tile = asked->tile};
  Asked own(options);
  Asked unrefused(options);
  const Needs wanted{.labels = Needs::Labels::ignored, .per = needs.per, .shared_use = &unrefused};
  Listing listing = list_input(path, own, wanted);
  if (listing.table && column_named(*listing.table, asked->id_column))
    options.id_column = asked->id_column;
  Intake intake = take_in(std::move(listing), own, nothing, wanted);
  if (!intake.values || intake.values->schema().content != Content::features)
    fail(
        "{}: ‹add_features› takes stored features, and it holds none. For images, repeat ‹encoder›",
        path.string());
  return intake;
}

}  // namespace

AddedFeatures::Source::Source(const std::filesystem::path& path, Asked& asked, const Needs& needs)
    : by_bag(needs.per.has_value()) {
  const Intake intake = open_added(path, asked, needs);
  RowSource& source = *intake.values;
  const auto keep = [&](const Schema& own, const Rows& rows) {
    if (rows.ids.empty())
      fail("{}: its rows have no ids, by which ‹add_features› matches them. Give it an `id` column",
           own.origin);
    check_values(own, rows);
    auto readable = every_index(rows.size());
    std::erase_if(readable, [&](std::size_t i) { return !rows.readable(i); });
    for (const std::size_t i : readable) {
      ids.push_back(rows.ids[i]);
      values.append(std::as_bytes(rows.values.row(i)));
    }
  };
  // Two models seldom cut a slide into the same tiles, and a slide's answer needs no more than
  // this.
  if (by_bag && (source.schema().tiled || !intake.images.paths.empty())) {
    const Dataset slides = pool_rows(source, {.per = Per::slide, .pool = needs.pool}, {false});
    keep(slides.schema, slides.rows);
  } else {
    constexpr std::size_t batch_rows = 1024;
    for (Rows rows; (rows = source.read(batch_rows)).size() > 0;) keep(source.schema(), rows);
  }
  schema = source.schema();
  matcher.emplace(ids);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (matcher->exact(ids[i]) != i)
      fail(
          "{}: the id {:?} is on several rows, so ‹add_features› cannot match it. Give each row "
          "an id of its own",
          schema.origin, ids[i]);
  }
  claimed_by.resize(ids.size());
}

std::size_t AddedFeatures::Source::find(const std::string& name,
                                        const std::function<std::string()>& where) {
  const auto exact = matcher->exact(name);
  const std::vector<std::size_t> found = exact ? std::vector{*exact} : matcher->loose(name);
  if (found.empty())
    fail("{}: {} has no features for {:?}. Its ids are {}{}", where(), schema.origin, name,
         listed(ids),
         schema.tiled && !by_bag ? ". Tiles of other sizes match only under ‹per›"_marked : "");
  const std::size_t claim = std::hash<std::string>()(name);
  const std::size_t earlier = std::exchange(claimed_by[found[0]], claim);
  if (found.size() > 1 || (earlier != 0 && earlier != claim))
    fail("{}: it is not clear whether {:?} of {} is this row. Spell the ids alike in both", where(),
         ids[found[0]], schema.origin);
  return found[0];
}

AddedFeatures::AddedFeatures(Asked& asked, const Needs& needs, Schema& schema)
    : own_(schema), whole_(schema) {
  const std::vector<std::filesystem::path>& paths = asked.use(&ReadOptions::add_features);
  if (paths.size() >= limits::encoders)
    fail<OptionError>("‹add_features› is given {} times; the limit is {}", paths.size(),
                      limits::encoders - 1);
  std::vector<std::size_t> blocks;
  std::vector<std::string> models;
  const auto append = [&](const Schema& part) {
    std::ranges::copy(blocks_or_whole(part.blocks, part.width), std::back_inserter(blocks));
    const std::string model = model_of(part, &part != &own_);
    models.push_back(model.empty() ? std::string(unnamed_model) : model);
  };
  append(own_);
  for (const std::filesystem::path& path : paths) {
    if (std::ranges::count(paths, path) > 1 || path == own_.origin)
      fail<OptionError>("{}: it is given twice. Give it once", path.string());
    const Schema& added = sources_.emplace_back(path, asked, needs).schema;
    append(added);
    schema.width += added.width;
    schema.account.values_from += fmt::format(", and {} more from {}", added.width,
                                              (path / "").parent_path().filename().string());
  }
  if (schema.width > limits::width)
    fail("{}: with ‹add_features› its width is {}, which exceeds the limit of {}", schema.origin,
         schema.width, limits::width);
  set_blocks(schema, std::move(blocks));
  widen_prototypes(own_, schema);
  schema.encoder.reset();
  if (std::cmp_less(std::ranges::count(models, unnamed_model), models.size()))
    schema.provenance.extractor =
        fmt::to_string(fmt::join(models, EncoderIdentity::name_separator));
}

void AddedFeatures::add_to(Rows& rows) {
  if (rows.size() == 0) return;
  if (rows.ids.empty())
    fail("{}: its rows have no ids, by which ‹add_features› matches them. Give it an `id` column",
         own_.origin);
  check_values(own_, rows);
  auto values = Matrix<float>::uninitialised(rows.size(), whole_.width);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    float* next = std::ranges::copy(rows.values.row(i), values.row(i).data()).out;
    const std::string slide(bag_of(rows, i, Per::slide));
    for (Source& source : sources_) {
      const bool by_slide = source.by_bag && !slide.empty() && !source.matcher->exact(rows.ids[i]);
      const std::size_t row =
          source.find(by_slide ? slide : rows.ids[i], [&] { return locate(own_, rows, i); });
      const auto bytes = std::as_writable_bytes(std::span(next, source.schema.width));
      source.values.read(row * bytes.size(), bytes);
      next += source.schema.width;
    }
  }
  rows.values = unit_rows<float>(values, whole_.blocks);
}

}  // namespace coverset
