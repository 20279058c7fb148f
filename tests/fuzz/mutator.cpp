#include "fuzz/mutator.h"

#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "arrays/npy_header.h"
#include "coverset/error.h"
#include "coverset/options.h"

namespace coverset::fuzz {
namespace {

using Json = nlohmann::json;

void collect(Json& node, std::vector<Json*>& nodes) {
  if (!node.is_structured()) return;
  for (Json& child : node) {
    nodes.push_back(&child);
    collect(child, nodes);
  }
}

template <class... Enums>
std::vector<std::string> every_name() {
  std::vector<std::string> names{"", "|", std::string(5000, 'x')};
  (names.insert(names.end(), choices<Enums>().begin(), choices<Enums>().end()), ...);
  return names;
}

}  // namespace

std::uint64_t Mutator::awkward_size() {
  return one_of<std::uint64_t>({0, 1, 2, below(64), below(64), 65'537, 0x7FFF'FFFF, 0xFFFF'FFFF,
                                1ULL << 40, 1ULL << 63, ~0ULL});
}

void Mutator::change_bytes(std::string& bytes) {
  if (bytes.empty()) return;
  // A zip's directory is at its end, and an array's header at its start.
  const std::size_t near = below(std::min<std::size_t>(bytes.size(), one_of({128, 1024})));
  const std::size_t at = one_of({near, bytes.size() - 1 - near, below(bytes.size())});
  const std::uint64_t size = awkward_size();
  switch (below(6)) {
    case 0:
      bytes.resize(at);
      break;
    case 1:
      bytes.erase(at, below(16));
      break;
    case 2:
      bytes.insert(at, bytes.substr(below(bytes.size()), below(32)));
      break;
    case 3:
      std::memcpy(&bytes[at], &size, std::min<std::size_t>(one_of({2, 4, 8}), bytes.size() - at));
      break;
    default:
      bytes[at] = static_cast<char>(bytes[at] ^ (1 << below(8)));
  }
}

void Mutator::change_array(std::string& npy) {
  constexpr std::size_t start = NpyHeader::written_size;
  NpyHeader header;
  try {
    if (npy.size() < start || below(6) == 0) return change_bytes(npy);
    header = NpyHeader::parse(npy.substr(0, start), "");
  } catch (const InputError&) {
    return change_bytes(npy);
  }
  if (npy.size() >= start + 8 && below(2) == 0) {
    char* const at = &npy[start + below((npy.size() - start) / 8) * 8];
    const auto real = one_of<double>({0, -1, 1e-44, 3e38, -3e38, NAN, INFINITY});
    const auto narrow = static_cast<float>(real);
    const std::uint64_t whole = awkward_size();
    if (header.kind != 'f')
      std::memcpy(at, &whole, 4);
    else
      header.item_size == 8 ? std::memcpy(at, &real, 8) : std::memcpy(at, &narrow, 4);
    return;
  }
  switch (below(5)) {
    case 0:
      header.kind = one_of({'f', 'i', 'u', 'b', 'U', 'S', 'O'});
      header.item_size = one_of({0, 1, 2, 4, 8, 16});
      break;
    case 1:
      std::ranges::reverse(header.shape);
      break;
    case 2:
      header.shape.resize(below(4), 1);
      break;
    default:
      for (std::size_t& length : header.shape)
        length = one_of({length, length, length - 1, length + 1, awkward_size()});
  }
  std::string text = header.serialise();
  if (below(4) == 0) text.replace(text.find("False"), 5, "True ");
  if (below(8) == 0) text[text.find("': '") + 4] = '>';
  npy.replace(0, start, text);
  // With as many bytes as the new header needs, it passes the first check.
  if (const std::size_t bytes = header.count() * header.item_size; bytes < 100'000)
    npy.resize(text.size() + bytes, '\1');
}

void Mutator::change_json(std::string& text) {
  static const auto names =
      every_name<Solver, Procedure, Score, Guarantee, Combine, Count, Content>();
  Json json = Json::parse(text, nullptr, false);
  std::vector<Json*> nodes;
  collect(json, nodes);
  if (nodes.empty() || below(10) == 0) return change_bytes(text);
  Json& node = *nodes[below(nodes.size())];
  if (below(6) == 0) {
    node =
        Json(one_of<Json>({nullptr, Json::array(), Json::object(), *nodes[below(nodes.size())]}));
  } else if (node.is_number()) {
    const double old = node;
    node = one_of<Json>({awkward_size(), awkward_size(), old + 1, old - 1, -1, 0.5, 1e300, 1e-300});
  } else if (node.is_boolean()) {
    node = !node.get<bool>();
  } else if (node.is_structured() && !node.empty()) {
    const auto member = std::next(node.begin(), static_cast<std::ptrdiff_t>(below(node.size())));
    if (node.is_array() && below(2) == 0)
      node.push_back(Json(*member));
    else
      node.erase(member);
  } else {
    node = names[below(names.size())];
  }
  text = json.dump();
}

void Mutator::change_markup(std::string& text) {
  constexpr std::string_view digits = "0123456789";
  const std::size_t from = below(text.size());
  // From the next of some signs, up to the one of the others that follows it.
  const auto replace = [&](std::string_view firsts, std::size_t end_offset, std::string_view ends,
                           const std::string& with) {
    const std::size_t start = text.find_first_of(firsts, from);
    const std::size_t end = start == text.npos ? start : text.find_first_of(ends, start + 1);
    end == text.npos ? change_bytes(text)
                     : static_cast<void>(text.replace(start, end + end_offset - start, with));
  };
  const std::size_t tag = std::min(text.find('<', below(text.size())), text.size());
  switch (below(5)) {
    case 0:
      return replace(digits, 0, "\"<,] ", std::to_string(awkward_size()));
    case 1:
      return replace(digits, 0, "\"<,] ", one_of({"-1", "1e999", "", "NaN", "0.5", "XFDXFDXFD1"}));
    case 2:
      return replace("\"", 0, "\"",
                     one_of({"\"", "\"s", "\"d", "\"e", "\"&#0;", "\"../..", "\"_x"}));
    case 3:
      return replace("<", 1, ">", text.substr(tag, below(2) * (text.find('>', tag) + 1 - tag)));
    default:
      change_bytes(text);
  }
}

void Mutator::change_tiff(std::string& bytes) {
  // The first directory has a count, and then entries: a tag, a type, a count and a value.
  constexpr std::size_t entry = 12;
  std::uint32_t directory = 0;
  std::uint16_t count = 0;
  if (bytes.size() >= 8) std::memcpy(&directory, &bytes[4], sizeof directory);
  if (directory + 2ULL <= bytes.size()) std::memcpy(&count, &bytes[directory], sizeof count);
  const std::size_t at = directory + 2 + entry * below(count);
  if (at + entry > bytes.size() || below(3) == 0) return change_bytes(bytes);
  const std::size_t field = one_of({0, 2, 4, 8, 8, 8});
  const auto value =
      one_of<std::uint64_t>({awkward_size(), below(9), 16 * below(20), 256 + below(90)});
  std::memcpy(&bytes[at + field], &value, field < 4 ? 2 : 4);
}

void Mutator::change_member(Archive& archive) {
  auto member = std::next(archive.begin(), static_cast<std::ptrdiff_t>(below(archive.size())));
  const auto json =
      std::ranges::find_if(archive, [](const auto& x) { return x.first.ends_with(".json"); });
  if (json != archive.end() && below(2) == 0) member = json;
  if (archive.size() > 1 && below(30) == 0) {
    archive.erase(member);
  } else {
    member == json ? change_json(member->second) : change_array(member->second);
  }
}

}  // namespace coverset::fuzz
