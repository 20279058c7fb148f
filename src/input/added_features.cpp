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
std::string model_of(const Schema& schema) {
  const std::string blocks =
      schema.blocks.empty() ? "" : fmt::format(" in {} blocks", schema.blocks.size());
  if (schema.encoder)
    return fmt::format("{} (weights {:.12}){}", describe(*schema.encoder), schema.encoder->weights,
                       blocks);
  const std::string& extractor = schema.provenance.extractor;
  return (extractor.empty() ? std::string(unnamed_model) : extractor) + blocks;
}

/// What a predictor checks on its own for the first input.
std::string details_of(const Provenance& provenance, bool is_pooled) {
  const auto& [columns, extractor, tiling] = provenance;
  std::string text;
  if (!columns.empty()) {
    std::string keys;
    for (const std::string& name : columns) keys += column_key(name) + '\n';
    text += fmt::format(", columns {} to {} (order {:08x})", columns.front(), columns.back(),
                        XXH32(keys.data(), keys.size(), 0));
  }
  if (tiling)
    text += fmt::format(", tiles of {} pixels at {} micrometres", tiling->pixels, tiling->mpp);
  return text + (is_pooled ? ", pooled by slide" : "");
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

/// The columns that the options name have the same roles here, and so are not taken for features.
void share_columns(const Table& table, Asked& asked, ReadOptions& options) {
  for (const auto role :
       {&ReadOptions::id_column, &ReadOptions::group_column, &ReadOptions::source_column}) {
    if (column_named(table, asked.look(role))) options.*role = asked.look(role);
  }
  if (!options.id_column.empty()) asked.use(&ReadOptions::id_column);
  std::ranges::copy_if(
      asked->label_columns, std::back_inserter(options.label_columns),
      [&](const std::string& name) { return column_named(table, name).has_value(); });
}

Intake open_added(const std::filesystem::path& path, Asked& asked, const Needs& needs) {
  static const Given nothing;
  ReadOptions options{.tile = asked->tile};
  Asked own(options);
  Asked unrefused(options);
  const Needs wanted{.labels = Needs::Labels::ignored,
                     .every_file = false,
                     .per = needs.per,
                     .shared_use = &unrefused};
  Listing listing = list_input(path, own, wanted);
  const bool is_table = listing.table && !listing.stored;
  if (listing.table) share_columns(*listing.table, asked, options);
  constexpr std::string_view remedy =
      ". The reading options are for the first input, so name the features of this table f0, f1 "
      "and so on";
  Intake intake;
  try {
    intake = take_in(std::move(listing), own, nothing, wanted);
  } catch (const InputError& error) {
    fail("{}{}", error.what(), is_table ? remedy : "");
  }
  if (!intake.values || intake.values->schema().content != Content::features)
    fail(
        "{}: ‹add_features› takes stored features, and it holds none. For images, repeat "
        "‹encoder›{}",
        path.string(), is_table ? remedy : "");
  return intake;
}

[[noreturn]] void refuse_nameless_rows(const Schema& schema) {
  fail("{}: its rows have no ids, by which ‹add_features› matches them. Give it an `id` column",
       schema.origin);
}

}  // namespace

AddedFeatures::Source::Source(std::filesystem::path given, Asked& asked, const Needs& needs)
    : path(std::move(given)) {
  const Intake intake = open_added(path, asked, needs);
  RowSource& source = *intake.values;
  if (source.schema().tiled && needs.keeps_columns)
    fail(
        "{}: it holds tiles, which would be matched one by one here, and slide by slide under "
        "‹per›. Split the first input alone, and give ‹add_features› to fit",
        path.string());
  // Two models seldom cut a slide into the same tiles, and a slide's answer needs no more than
  // this.
  is_pooled = needs.per && (source.schema().tiled || !intake.images.paths.empty());
  if (is_pooled) {
    const Dataset slides = pool_rows(source, {.per = Per::slide, .pool = needs.pool}, {false});
    keep(slides.schema, slides.rows);
  } else {
    constexpr std::size_t batch_rows = 1024;
    for (Rows rows; (rows = source.read(batch_rows)).size() > 0;) keep(source.schema(), rows);
  }
  schema = source.schema();
  if (ids.empty()) fail("{}: it has no rows", schema.origin);
  matcher = Matcher(ids);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (matcher.exact(ids[i]) != i)
      fail(
          "{}: the id {:?} is on several rows, so ‹add_features› cannot match it. Give each row "
          "an id of its own",
          schema.origin, ids[i]);
  }
}

void AddedFeatures::Source::keep(const Schema& own, const Rows& rows) {
  const std::vector<std::string>& names = rows.ids.empty() ? rows.slide_ids : rows.ids;
  if (names.empty()) refuse_nameless_rows(own);
  check_values(own, rows);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!rows.readable(i)) continue;
    if (names[i].empty())
      fail("{}: it has no id, by which ‹add_features› could match it", locate(own, rows, i));
    ids.push_back(names[i]);
    tile_sides.push_back(rows.tiles.empty() ? 0 : rows.tiles[i].side);
    values.append(std::as_bytes(rows.values.row(i)));
  }
}

AddedFeatures::AddedFeatures(Asked& asked, const Needs& needs, Schema& schema)
    : own_(schema),
      by_bag_(needs.per.has_value()),
      claims_(needs.shared_claims ? *needs.shared_claims : own_claims_) {
  const std::vector<std::filesystem::path>& paths = asked.use(&ReadOptions::add_features);
  if (paths.size() >= limits::encoders)
    fail<OptionError>("‹add_features› is given {} times; the limit is {}", paths.size(),
                      limits::encoders - 1);
  std::vector<std::size_t> blocks;
  std::ranges::copy(blocks_or_whole(own_.blocks, own_.width), std::back_inserter(blocks));
  std::vector<std::string> models{model_of(own_)};
  std::string& account = schema.account.values_from;
  if (account.empty()) account = fmt::format("{} features", own_.width);
  for (const std::filesystem::path& path : paths) {
    if (std::ranges::count(paths, path) > 1 || path == own_.origin)
      fail<OptionError>("{}: it is given twice. Give it once", path.string());
    const Source& source = sources_.emplace_back(path, asked, needs);
    const Schema& added = source.schema;
    claims_[path].resize(source.ids.size());
    std::ranges::copy(blocks_or_whole(added.blocks, added.width), std::back_inserter(blocks));
    std::ranges::copy(added.warnings, std::back_inserter(schema.warnings));
    models.push_back(model_of(added) + details_of(added.provenance, source.is_pooled));
    schema.width += added.width;
    account += fmt::format(", and {} more from {}", added.width,
                           (path / "").parent_path().filename().string());
  }
  if (schema.width > limits::width)
    fail("{}: with ‹add_features› its width is {}, which exceeds the limit of {}", schema.origin,
         schema.width, limits::width);
  set_blocks(schema, std::move(blocks));
  width_ = schema.width;
  blocks_ = schema.blocks;
  widen_prototypes(own_, schema);
  schema.encoder.reset();
  if (std::cmp_less(std::ranges::count(models, unnamed_model), models.size()))
    schema.provenance.extractor =
        fmt::to_string(fmt::join(models, EncoderIdentity::name_separator));
}

std::size_t AddedFeatures::match(Source& source, const Rows& rows, std::size_t row) {
  const std::string slide(bag_of(rows, row, Per::slide));
  const bool by_slide =
      !slide.empty() && (rows.ids.empty() || (by_bag_ && !source.matcher.exact(rows.ids[row])));
  if (!by_slide && rows.ids.empty()) refuse_nameless_rows(own_);
  const std::string& name = by_slide ? slide : rows.ids[row];
  const std::string& origin = source.schema.origin;
  constexpr std::string_view other_tiles = ". Other tiles match only under ‹per›"_marked;

  const auto exact = source.matcher.exact(name);
  const auto found = exact ? std::vector{*exact} : source.matcher.loose(name);
  if (found.empty())
    fail("{}: {} has no features for {:?}. Its ids are {}{}", locate(own_, rows, row), origin, name,
         listed(source.ids), source.schema.tiled && !by_bag_ ? other_tiles : "");
  const std::size_t claim = std::hash<std::string>()(own_.origin + '\n' + name);
  const std::size_t earlier = std::exchange(claims_[source.path][found[0]], claim);
  if (found.size() > 1 || (earlier != 0 && earlier != claim))
    fail(
        "{}: it is not clear whether {:?} of {} is this row or another. Give each row an id that "
        "no other input has, and spell it alike in both",
        locate(own_, rows, row), source.ids[found[0]], origin);
  const std::int32_t side = source.tile_sides[found[0]];
  if (side > 0 && !rows.tiles.empty() && rows.tiles[row].side > 0 && rows.tiles[row].side != side)
    fail("{}: its side is {} pixels, and that of the tile in {} is {}{}", locate(own_, rows, row),
         rows.tiles[row].side, origin, side, other_tiles);
  return found[0];
}

void AddedFeatures::add_to(Rows& rows) {
  if (rows.size() == 0) return;
  check_values(own_, rows);
  auto values = Matrix<float>::uninitialised(rows.size(), width_);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    float* next = std::ranges::copy(rows.values.row(i), values.row(i).data()).out;
    for (Source& source : sources_) {
      const auto bytes = std::as_writable_bytes(std::span(next, source.schema.width));
      source.values.read(match(source, rows, i) * bytes.size(), bytes);
      next += source.schema.width;
    }
  }
  rows.values = unit_rows<float>(values, blocks_);
}

}  // namespace coverset
