// Options, inputs and results that are plain data.
#include "fields.h"

namespace coverset::python {
namespace {

void bind_options(nb::module_& module) {
  Fields<Alpha>(module, "Alpha")
      .plain("overall", &Alpha::overall)
      .plain("by_class", &Alpha::by_class)
      .def(nb::init<double>())
      .def_static("parse", &Alpha::parse)
      .def("with_rates", &Alpha::with);
  Fields<OutcomeOption>(module, "OutcomeOption")
      .plain("name", &OutcomeOption::name)
      .plain("classes", &OutcomeOption::classes)
      .def_static("parse", &OutcomeOption::parse);
  module.def("parse_prevalence", &parse_prevalence);
  Fields<FitOptions>(module, "FitOptions")
      .plain("outcomes", &FitOptions::outcomes)
      .plain("confidence", &FitOptions::confidence)
      .plain("max_error", &FitOptions::max_error)
      .plain("random_sample", &FitOptions::random_sample)
      .named("per", &FitOptions::per)
      .named("pool", &FitOptions::pool)
      .plain("all_findings", &FitOptions::all_findings)
      .plain("as_one", &FitOptions::as_one)
      .named("cannot_tell", &FitOptions::cannot_tell)
      .named("solver", &FitOptions::solver)
      .named("procedure", &FitOptions::procedure)
      .named("score", &FitOptions::score)
      .named("guarantee", &FitOptions::guarantee)
      .named("count", &FitOptions::count)
      .named("combine", &FitOptions::combine)
      .plain("alpha", &FitOptions::alpha)
      .plain("visual_weight", &FitOptions::visual_weight)
      .plain("ordered", &FitOptions::ordered)
      .plain("independent_groups", &FitOptions::independent_groups)
      .plain("ignore_groups", &FitOptions::ignore_groups)
      .plain("randomised", &FitOptions::randomised)
      .plain("seed", &FitOptions::seed);
  Fields<ExpertOptions>(module, "ExpertOptions")
      .plain("epochs", &ExpertOptions::epochs)
      .plain("rate", &ExpertOptions::rate)
      .named("loss", &ExpertOptions::loss)
      .plain("alpha", &ExpertOptions::alpha)
      .plain("held_share", &ExpertOptions::held_share)
      .plain("ignore_groups", &ExpertOptions::ignore_groups)
      .plain("seed", &ExpertOptions::seed);
  Fields<CompareOptions>(module, "CompareOptions")
      .named("protocol", &CompareOptions::protocol)
      .plain("methods", &CompareOptions::methods)
      .plain("shots", &CompareOptions::shots)
      .named("scores", &CompareOptions::scores)
      .plain("alphas", &CompareOptions::alphas)
      .named("guarantee", &CompareOptions::guarantee)
      .named("count", &CompareOptions::count)
      .plain("ignore_groups", &CompareOptions::ignore_groups)
      .plain("visual_weight", &CompareOptions::visual_weight)
      .plain("smooth", &CompareOptions::smooth)
      .plain("outcomes", &CompareOptions::outcomes)
      .plain("seeds", &CompareOptions::seeds)
      .plain("seed", &CompareOptions::seed);
  Fields<SplitPart>(module, "SplitPart")
      .plain("name", &SplitPart::name)
      .plain("share", &SplitPart::share);
  Fields<SplitOptions>(module, "SplitOptions")
      .plain("parts", &SplitOptions::parts)
      .plain("sample", &SplitOptions::sample)
      .plain("seed", &SplitOptions::seed)
      .def_static("parse_parts", &parse_parts);
}

void bind_reading_options(nb::module_& module) {
  Fields<NamedColumn>(module, "NamedColumn")
      .plain("name", &NamedColumn::name)
      .plain("cells", &NamedColumn::cells);
  Fields<ReadOptions> reading(module, "ReadOptions");
  reading.plain("label_table", &ReadOptions::label_table);
  ReadOptions any;
  for_each_option(any, [&]<class Field>(const ReadOption& option, Field& field) {
    const auto place = reinterpret_cast<char*>(&field) - reinterpret_cast<char*>(&any);
    const auto of = [place](ReadOptions& self) -> Field& {
      return *reinterpret_cast<Field*>(reinterpret_cast<char*>(&self) + place);
    };
    const char* const name = option.name;
    if constexpr (std::is_same_v<Field, std::optional<Content>>) {
      reading.field(
          name, [=](ReadOptions& self) { return to_text(of(self)); },
          [=](ReadOptions& self, const std::optional<std::string>& text) {
            assign(of(self), text, name);
          });
    } else if constexpr (std::is_same_v<Field, std::filesystem::path>) {
      reading.field(
          name, [=](ReadOptions& self) { return of(self).string(); },
          [=](ReadOptions& self, Field path) { of(self) = std::move(path); });
    } else {
      reading.field(name, of, [=](ReadOptions& self, Field value) { of(self) = std::move(value); });
    }
  });
  Fields<ImageOptions>(module, "ImageOptions")
      .plain("frame", &ImageOptions::frame)
      .named("slides", &ImageOptions::slides)
      .plain("slide_mpp", &ImageOptions::slide_mpp)
      .plain("tissue", &ImageOptions::tissue)
      .plain("pixel_rules", &ImageOptions::pixel_rules);
}

/// The names of these classes and fields are those of released pickles.
void bind_rows(nb::module_& module) {
  Fields<Tiling>(module, "Tiling").plain("mpp", &Tiling::mpp).plain("pixels", &Tiling::pixels);
  Fields<Tile>(module, "Tile")
      .plain("slide", &Tile::slide)
      .plain("x", &Tile::x)
      .plain("y", &Tile::y)
      .plain("side", &Tile::side);
  Fields<Provenance>(module, "Provenance")
      .plain("columns", &Provenance::columns)
      .plain("extractor", &Provenance::extractor)
      .plain("tiling", &Provenance::tiling);
  Fields<EncoderSpan>(module, "FeaturePart")
      .plain("own", &EncoderSpan::own)
      .plain("inner", &EncoderSpan::inner)
      .plain("pooled", &EncoderSpan::pooled);
  Fields<EncoderIdentity>(module, "EncoderIdentity")
      .plain("name", &EncoderIdentity::name)
      .plain("weights", &EncoderIdentity::weights)
      .plain("preprocessing", &EncoderIdentity::preprocessing)
      .plain("locations", &EncoderIdentity::locations)
      .plain("views", &EncoderIdentity::views)
      .plain("pixel_rules", &EncoderIdentity::pixel_rules)
      .plain("parts", &EncoderIdentity::parts)
      .plain("rounded", &EncoderIdentity::int8)
      .plain("float16", &EncoderIdentity::float16)
      .plain("commits", &EncoderIdentity::commits);
  Fields<BareSlide>(module, "BareSlide")
      .plain("name", &BareSlide::name)
      .plain("label", &BareSlide::label)
      .plain("group", &BareSlide::group)
      .plain("source", &BareSlide::source);
  Fields<Account>(module, "Account")
      .plain("unit", &Account::unit)
      .plain("rows", &Account::rows)
      .plain("patients", &Account::patients)
      .plain("labels_from", &Account::labels_from)
      .plain("patients_from", &Account::patients_from)
      .plain("values_from", &Account::values_from)
      .plain("left_out", &Account::left_out)
      .def("lines", [](const Account& self) { return describe(self); });
  Fields<Schema>(module, "Schema")
      .plain("origin", &Schema::origin)
      .named("content", &Schema::content)
      .plain("width", &Schema::width)
      .plain("classes", &Schema::classes)
      .matrix("prototypes", &Schema::prototypes)
      .plain("logit_scale", &Schema::logit_scale)
      .plain("encoder", &Schema::encoder)
      .plain("provenance", &Schema::provenance)
      .plain("tiled", &Schema::tiled)
      .plain("merge_labels", &Schema::merge_labels)
      .plain("group_by", &Schema::group_by)
      .plain("label_columns", &Schema::label_columns)
      .plain("pooled", &Schema::pooled)
      .plain("findings", &Schema::findings)
      .plain("missing_rows", &Schema::missing_rows)
      .plain("grouped_by_headers", &Schema::grouped_by_headers)
      .plain("account", &Schema::account)
      .plain("blocks", &Schema::blocks)
      .def_prop_rw("provenance_json", &provenance_json, &set_provenance);
  Fields<Augmented>(module, "Augmented")
      .matrix("values", &Augmented::values)
      .plain("parents", &Augmented::parents);
  Fields<Rows>(module, "Rows")
      .matrix("values", &Rows::values)
      .plain("labels", &Rows::labels)
      .plain("groups", &Rows::groups)
      .plain("sources", &Rows::sources)
      .plain("ids", &Rows::ids)
      .plain("problems", &Rows::problems)
      .plain("first", &Rows::first)
      .plain("table_rows", &Rows::table_rows)
      .plain("augmented", &Rows::augmented)
      .plain("tiles", &Rows::tiles)
      .plain("paths", &Rows::paths)
      .plain("copy_of", &Rows::copy_of)
      .plain("slide_ids", &Rows::slide_ids)
      .plain("incomplete", &Rows::incomplete)
      .plain("bag_sizes", &Rows::bag_sizes);
  module.def("findings_texts", [](const Values& marks, const Texts& names) {
    return findings_texts({marks.data(), marks.shape(0), marks.shape(1)}, names, "y");
  });
  Fields<Dataset>(module, "Dataset")
      .plain("schema", &Dataset::schema)
      .plain("rows", &Dataset::rows)
      .def("select",
           [](const Dataset& self, const std::vector<std::size_t>& rows) {
             return Dataset{self.schema, select(self.rows, rows)};
           })
      .def("save",
           nb::overload_cast<const Dataset&, const std::filesystem::path&>(&write_features));
}

void bind_input(nb::module_& module) {
  Fields<Pixels>(module, "Pixels")
      .plain("height", &Pixels::height)
      .plain("width", &Pixels::width)
      .plain("channels", &Pixels::channels)
      .plain("bits", &Pixels::bits)
      .field(
          "bytes",
          [](const Pixels& self) { return nb::bytes(self.bytes.data(), self.bytes.size()); },
          [](Pixels& self, const nb::bytes& bytes) {
            const auto* const first = static_cast<const std::byte*>(bytes.data());
            self.bytes.assign(first, first + bytes.size());
          });
  Fields<ImageList>(module, "ImageList")
      .plain("schema", &ImageList::schema)
      .plain("rows", &ImageList::rows)
      .plain("paths", &ImageList::paths)
      .plain("frames", &ImageList::frames)
      .plain("pixel_rules", &ImageList::pixel_rules)
      .plain("pixels", &ImageList::pixels);
  Fields<Given>(module, "Given")
      .plain("labels", &Given::labels)
      .plain("groups", &Given::groups)
      .plain("sources", &Given::sources)
      .plain("slide_ids", &Given::slide_ids)
      .plain("ids", &Given::ids)
      .plain("subgroups", &Given::columns)
      .plain("finding_names", &Given::label_columns)
      .plain("source", &Given::source)
      .plain("classes", &Given::classes)
      .matrix("prototypes", &Given::prototypes)
      .plain("logit_scale", &Given::logit_scale);
  nb::class_<Array>(module, "Array").def_ro("origin", &Array::origin);
  Fields<Data>(module, "Data")
      .plain("input", &Data::input)
      .plain("given", &Data::given)
      .plain("read", &Data::read)
      .plain("images", &Data::images)
      .plain("mpp", &Data::mpp)
      .plain("encoders", &Data::encoders)
      .plain("views", &Data::views)
      .named("precision", &Data::precision)
      .named("device", &Data::device)
      .path("prompts", &Data::prompts)
      .plain("keep_encoder", &Data::keep_encoder)
      .plain("is_piece", &Data::is_piece)
      .def(
          "view",
          [](Data& self, const Values& values, Texts names, std::vector<NamedColumn> texts,
             std::optional<NamedColumn> index) {
            self.input = Array{{values.data(), values.shape(0), values.shape(1)},
                               "X",
                               std::move(names),
                               std::move(texts),
                               std::move(index)};
          },
          nb::arg("values").noconvert(), nb::arg("names") = Texts(),
          nb::arg("texts") = std::vector<NamedColumn>(), nb::arg("index") = nb::none(),
          nb::keep_alive<1, 2>());
}

void bind_results(nb::module_& module) {
  nb::enum_<Severity>(module, "Severity")
      .value("note", Severity::note)
      .value("warning", Severity::warning)
      .value("alarm", Severity::alarm)
      .value("error", Severity::error);
  Fields<Notice>(module, "Notice")
      .plain("code", &Notice::code)
      .plain("severity", &Notice::severity)
      .plain("text", &Notice::text);
  Fields<Shift>(module, "Shift")
      .plain("rows", &Shift::rows)
      .plain("unfamiliar", &Shift::unfamiliar)
      .plain("familiarity", &Shift::familiarity)
      .plain("expected", &Shift::expected)
      .plain("z", &Shift::z)
      .plain("alarm", &Shift::alarm)
      .plain("unusual", &Shift::least_familiar)
      .plain("p_value", &Shift::p_value)
      .plain("label", &Shift::label)
      .def("__repr__", [](const Shift& self) { return describe(self); });
  Fields<Suspect>(module, "Suspect")
      .plain("row", &Suspect::row)
      .plain("label", &Suspect::label)
      .plain("likelier", &Suspect::likelier)
      .plain("probability", &Suspect::probability)
      .plain("likelier_probability", &Suspect::likelier_probability);
  Fields<Prediction>(module, "Prediction")
      .plain("best", &Prediction::best)
      .plain("familiarity", &Prediction::familiarity)
      .plain("new_source", &Prediction::new_source)
      .plain("returning", &Prediction::returning)
      .plain("small_bag", &Prediction::small_bag)
      .plain("unfamiliar_level", &Prediction::unfamiliar_level)
      .def_prop_ro("p_values", [](Prediction& self) { return array_of(self.p_values); })
      .def_prop_ro("probabilities", [](Prediction& self) { return array_of(self.probabilities); });
  nb::class_<Split::Part>(module, "Part")
      .def_ro("name", &Split::Part::name)
      .def_ro("rows", &Split::Part::rows);
  nb::class_<Split>(module, "Split")
      .def_ro("rows", &Split::rows)
      .def_ro("paths", &Split::paths)
      .def_ro("parts", &Split::parts)
      .def_ro("account", &Split::account);
  Fields<Answers>(module, "Answers")
      .plain("rows", &Answers::rows)
      .plain("prediction", &Answers::prediction)
      .plain("shift", &Answers::shift)
      .def("for_alarms", &Answers::for_alarms);
}

}  // namespace

void bind_structs(nb::module_& module) {
  bind_options(module);
  bind_reading_options(module);
  bind_rows(module);
  bind_input(module);
  bind_results(module);
}

}  // namespace coverset::python
