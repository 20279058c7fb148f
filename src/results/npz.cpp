#include "arrays/npz_writer.h"
#include "base/overloaded.h"
#include "results/results.h"
#include "results/tile_arrays.h"

namespace coverset {
namespace {

class NpzResults final : public ResultWriter {
 public:
  NpzResults(const std::filesystem::path& path, const AnswerTable& heading)
      : file_(path, Output::results) {
    file_.append("classes", std::vector(heading.classes.begin(), heading.classes.end()));
    file_.append("alpha", std::vector(heading.alpha.begin(), heading.alpha.end()));
    write(heading);  // So that input with no rows still gives every array.
  }

  void write(const AnswerTable& answers) override {
    for (const AnswerColumn& one : answers.columns) {
      const std::string& name = one.name;
      const auto as_texts = [&] {
        file_.append(name, std::get<column::Texts>(flattened(one, answers.classes)[0].cells));
      };
      std::visit(Overloaded{[&](const auto& cells) { file_.append(name, cells); },
                            [&](const column::Sets& sets) {
                              file_.append(name, set_matrix(sets, answers.classes.size()));
                            },
                            [&](const column::Words&) { as_texts(); },
                            [&](const column::Examples&) { as_texts(); },
                            [&](const column::Places& places) { append_tiles(file_, places); },
                            [&]<class Number>(const column::ByClass<Number>& matrix) {
                              file_.append(name, *matrix.values);
                            }},
                 one.values);
    }
  }

  void commit() override { file_.commit(); }

 private:
  NpzWriter file_;
};

}  // namespace

Writer open_arrays(const std::filesystem::path& path, const AnswerTable& heading) {
  return std::make_unique<NpzResults>(path, heading);
}

}  // namespace coverset
