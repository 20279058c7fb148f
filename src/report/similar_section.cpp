#include <fmt/ranges.h>

#include <set>

#include "report/run_sections.h"

namespace coverset::report {
namespace {

/// A labelled image may stand beside many answers, so each picture is written once, as a style.
class Pictures {
 public:
  Markup show(const Thumbnailer& thumbnails, char kind, std::size_t row, const std::string& id) {
    if (!thumbnails) return {};
    const std::string name = fmt::format("{}{}", kind, row);
    if (written_.insert(name).second)
      styles_ += markup(".{}{{background-image:url(data:image/jpeg;base64,{})}}\n", name,
                        base64(thumbnails(row)));
    return markup(R"(<div class="picture {}" role="img" aria-label="{}"></div>)", name, id);
  }

  Markup styles() const { return markup("<style>{}</style>", styles_); }

 private:
  std::set<std::string> written_;
  Markup styles_;
};

Markup similar_rows(const Run& run, std::span<const Similar> all, Pictures& pictures) {
  constexpr std::size_t most_labels = 10;
  Markup labels;
  auto one = all.begin();
  for (std::size_t shown = 0; one != all.end() && shown < most_labels; ++shown) {
    const std::int32_t label = one->label;
    Markup items;
    for (; one != all.end() && one->label == label; ++one) {
      items += markup("<li>{}<b>{:.2f}</b> {}</li>",
                      pictures.show(run.options.support_pictures, 's', one->row, one->id),
                      one->similarity, short_name(one->id));
    }
    labels +=
        markup("<div><b>{}</b><ul>{}</ul></div>", short_name(run.summary.labels()[label]), items);
  }
  return one == all.end() ? labels : labels + paragraph("The set has more labels.");
}

}  // namespace

Markup similar_section(const Run& run) {
  if (run.counts.explained.empty()) return {};
  Pictures pictures;
  Markup cases;
  for (const auto& [row, id, label, decision, flags, similar] : run.counts.explained) {
    const auto line = [](std::string_view name, const std::string& text) {
      return text.empty() ? Markup() : markup("<br><b>{}:</b> {}", name, short_name(text));
    };
    const Markup own = pictures.show(run.options.new_pictures, 'n', row, id) +
                       markup("{}", short_name(id)) + line("Decision", decision) +
                       line("Label", label) + line("Flags", fmt::to_string(fmt::join(flags, ", ")));
    cases += markup("<div class=\"case\"><div>{}</div><div class=\"like\">{}</div></div>\n", own,
                    similar_rows(run, similar, pictures));
  }
  const bool all = run.counts.explained.size() == run.counts.rows;
  return section(
      "Similar labelled images",
      warning(
          "this section shows patients' ids and any images. Treat the report as patient data.") +
          paragraph(fmt::format(
              "{} stands beside the labelled images that are most like it, for each label in its "
              "set. The number is the similarity of their features, which is at most 1. It shows "
              "what the encoder sees as alike, and carries no guarantee.",
              all ? "Each answer"
                  : fmt::format("Each of the first {} answers", run.counts.explained.size()))) +
          pictures.styles() + cases);
}

}  // namespace coverset::report
