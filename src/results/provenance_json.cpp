#include "base/fail.h"
#include "coverset/formats.h"
#include "store/schema_json.h"

namespace coverset {

std::string provenance_json(const Schema& schema) {
  return nlohmann::json{schema.encoder, schema.provenance, schema.group_by, schema.blocks}.dump();
}

void set_provenance(Schema& schema, std::string_view text) {
  try {
    const auto json = nlohmann::json::parse(text);
    json.at(0).get_to(schema.encoder);
    json.at(1).get_to(schema.provenance);
    if (json.size() > 2) json.at(2).get_to(schema.group_by);
    if (json.size() > 3) json.at(3).get_to(schema.blocks);
  } catch (const nlohmann::json::exception& error) {
    fail("{}: the record of its encoder is damaged ({})", schema.origin, error.what());
  }
}

}  // namespace coverset
