// Tells what a file is by its content, so that a slip in an output's name loses nothing.
#include "coverset/outputs.h"

#include <zip.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "base/fail.h"
#include "base/files.h"
#include "base/text.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

constexpr auto kind_names = std::to_array<std::string_view>(
    {"a predictor", "an expert", "an expert's record", "stored features", "results of predict",
     "a table of runs", "a list of suspects", "a report"});

using Mark = std::pair<std::string_view, Output>;

std::optional<Output> kind_of_zip(zip* file) {
  // Results also have `probabilities`, so they are sought first.
  static constexpr auto members = std::to_array<Mark>({{"predictor.json", Output::predictor},
                                                       {"expert.json", Output::expert},
                                                       {"record.json", Output::record},
                                                       {"sets.npy", Output::results},
                                                       {"features.npy", Output::features},
                                                       {"probabilities.npy", Output::features},
                                                       {"logits.npy", Output::features}});
  const auto* const found = std::ranges::find_if(members, [&](const Mark& mark) {
    return zip_name_locate(file, std::string(mark.first).c_str(), 0) >= 0;
  });
  return found == members.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Output> kind_of_text(std::string_view start) {
  static constexpr auto starts = std::to_array<Mark>(
      {{"id,prediction,set,size,flags", Output::results},
       {R"({"classes": [)", Output::results},
       {R"({"type": "FeatureCollection", "features": [)"
        "\n"
        R"({"type":"Feature","geometry":)",
        Output::results},
       {R"({"type": "FeatureCollection", "features": [)"
        "\n]}",
        Output::results},
       {"method,shots,alpha,score,guarantee,seed,balanced_accuracy,coverage,size,ccv,guaranteed,"
        "data,source\n",
        Output::runs},
       {"id,label,likelier_label,probability,likelier_probability\n", Output::suspects},
       {"<!DOCTYPE html>\n<html lang=\"en\"><head><meta "
        "charset=\"utf-8\">\n<meta name=\"viewport\" "
        "content=\"width=device-width,initial-scale=1\">\n<meta "
        "http-equiv=\"Content-Security-Policy\"",
        Output::report}});
  const auto* const found =
      std::ranges::find_if(starts, [&](const Mark& mark) { return start.starts_with(mark.first); });
  return found == starts.end() ? std::nullopt : std::optional(found->second);
}

/// A zip that is cut short cannot say what it was, so it goes by its name.
std::optional<Output> kind_of(const fs::path& path) {
  std::string start(256, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  if (!start.starts_with("PK\3\4")) return kind_of_text(start);
  const std::unique_ptr<zip, void (*)(zip*)> file(zip_open(path.c_str(), ZIP_RDONLY, nullptr),
                                                  zip_discard);
  if (file) return kind_of_zip(file.get());
  for (const auto& [ending, kind] : {Mark{".cset", Output::predictor},
                                     {".expert", Output::expert},
                                     {".seen", Output::record},
                                     {".npz", Output::features}}) {
    if (extension_of(path) == ending) return kind;
  }
  return std::nullopt;
}

}  // namespace

void check_output(const fs::path& path, Output kind) {
  check_replaceable(path);
  if (!fs::exists(path) || fs::is_empty(path)) return;
  const std::optional<Output> found = kind_of(path);
  if (found == kind) return;
  const auto name = [](Output one) { return kind_names.at(static_cast<std::size_t>(one)); };
  fail<Error>(
      "{}: it exists and is {}not {}, so it is left as it is. Give another name, or remove it",
      path.string(), found ? fmt::format("{}, ", name(*found)) : "", name(kind));
}

}  // namespace coverset
