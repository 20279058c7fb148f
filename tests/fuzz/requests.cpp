#include <fmt/ranges.h>

#include "array_body.h"
#include "arrays/npy_header.h"
#include "coverset/error.h"
#include "feature_body.h"
#include "form_body.h"
#include "fuzz/kinds.h"
#include "refusal.h"

namespace coverset::fuzz {
namespace {

constexpr std::string_view sample_json =
    "\xEF\xBB\xBF"
    R"({"ids": ["a\u00e9\n", 17], "features": [[0.5, -1e-3, 2], [1, 2.25, 3E2]],)"
    R"( "groups": [null, 1.50], "sources": ["north", "south"]} )";

constexpr std::string_view sample_form =
    "preamble\r\n--edge\r\n"
    "Content-Disposition: form-data; name=\"group\"\r\n\r\np17\r\n--edge\r\n"
    "Content-Disposition: form-data; name=image; filename=\"a=\\\"1%22.png\"\r\n"
    "Content-Type: image/png\r\n\r\nbytes\r\n--edg\r\n\r\n--edge\r\n"
    "content-disposition: form-data; name=\"image\"; filename*=UTF-8''%C3%A9.dcm\r\n\r\n"
    "\r\n--edge\r\n"
    "Content-Disposition: form-data; name=\"source\"\r\n\r\nnorth\r\n--edge--\r\n";

void write_damaged_body(std::string_view sample, Mutator& mutator, const fs::path& path) {
  std::string body(sample);
  for (std::size_t left = 1 + mutator.below(2); left > 0; --left) mutator.change_markup(body);
  write_bytes(path, body);
}

std::string sample_array(const NpyHeader& header) {
  return header.serialise() + std::string(header.count() * header.item_size, 'A');
}

void write_damaged_array_body(Mutator& mutator, const fs::path& path) {
  std::string array = sample_array({.shape = {3, 3}});
  mutator.change_array(array);
  write_bytes(path, array);
}

void write_damaged_array_form(Mutator& mutator, const fs::path& path) {
  std::array parts{std::pair("ids", sample_array({.kind = 'S', .item_size = 5, .shape = {2}})),
                   std::pair("features", sample_array({.item_size = 8, .shape = {2, 3}})),
                   std::pair("groups", sample_array({.kind = 'i', .shape = {2}}))};
  mutator.change_array(parts[mutator.below(parts.size())].second);
  std::string body;
  for (const auto& [name, array] : parts)
    body +=
        fmt::format("--edge\r\nContent-Disposition: form-data; name={}\r\n\r\n{}\r\n", name, array);
  body += "--edge--\r\n";
  if (mutator.below(4) == 0) mutator.change_bytes(body);
  write_bytes(path, body);
}

void feed(auto& reader, std::string_view body, std::size_t step) {
  for (std::size_t start = 0; start < body.size(); start += step) {
    // A copy, so that a read past its end is seen.
    const std::string_view part = body.substr(start, step);
    const std::vector<char> own(part.begin(), part.end());
    reader.add({own.data(), own.size()});
  }
}

Summary of_width_three() {
  Summary summary;
  summary.width = 3;
  return summary;
}

std::string text_of_rows(const Rows& rows) {
  return fmt::format("{} {} {} {}", rows.values.flat(), rows.ids, rows.groups, rows.sources);
}

std::string read_json(std::string_view body, std::size_t step) {
  serve::FeatureBody reader(of_width_three(), step);
  feed(reader, body, step);
  return text_of_rows(reader.finish().rows);
}

std::string read_array(std::string_view body, std::size_t step) {
  serve::ArrayBody reader(of_width_three());
  reader.start("features");
  feed(reader, body, step);
  return text_of_rows(reader.finish().rows);
}

std::string read_form(std::string_view body, std::size_t step) {
  serve::ArrayBody arrays(of_width_three());
  serve::FormBody reader("multipart/form-data; boundary=edge", &arrays);
  feed(reader, body, step);
  serve::ImageForm& form = reader.finish();
  if (!arrays.empty()) return text_of_rows(arrays.finish().rows);
  const ImageList images = form.files.images();
  std::string all = fmt::format("{} {} {}", form.groups, form.sources, images.rows.ids);
  for (const fs::path& file : images.paths) all += '|' + bytes_of(file);
  return all;
}

/// However the network divides a body, it must be read the same.
void use_body(decltype(&read_json) read, const fs::path& path) {
  const std::string body = bytes_of(path);
  const auto reading = [&](std::size_t step) -> std::optional<std::string> {
    try {
      return read(body, step);
    } catch (const serve::Refusal&) {
      return std::nullopt;
    }
  };
  const auto whole = reading(body.size());
  for (const std::size_t step : {1, 2, 7, 64}) {
    if (reading(step) != whole)
      throw std::logic_error(fmt::format("{} differs in parts of {} bytes", path.string(), step));
  }
  if (!whole) throw InputError("refused");
}

}  // namespace

std::vector<Kind> request_kinds() {
  return {{".npy-body", write_damaged_array_body, std::bind_front(use_body, read_array)},
          {".npy-form", write_damaged_array_form, std::bind_front(use_body, read_form)},
          {".json", std::bind_front(write_damaged_body, sample_json),
           std::bind_front(use_body, read_json)},
          {".form", std::bind_front(write_damaged_body, sample_form),
           std::bind_front(use_body, read_form)}};
}

}  // namespace coverset::fuzz
