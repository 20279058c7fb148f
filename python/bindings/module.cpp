#include <set>

#include "bindings.h"

namespace coverset::python {

std::string as_keyword(const Option& option) {
  static const std::set<std::string> switches = [] {
    std::set<std::string> names{"ignore_groups", "independent_groups", "plain_sets", "smooth"};
    const ReadOptions reading;
    for_each_option(reading, [&]<class Field>(const ReadOption& one, const Field& /*field*/) {
      if (std::is_same_v<Field, bool>) names.insert(one.name);
    });
    return names;
  }();
  if (option.name == "suspects") return "`suspects_`";
  const std::string name = option.name == "source" ? "sources" : option.name;
  const std::string& value = option.value;
  if (value.empty()) return switches.contains(name) ? name + "=True" : '`' + name + '`';
  const bool number =
      value.find_first_not_of("0123456789.") == std::string::npos && !name.ends_with("_column");
  return number ? name + '=' + value : fmt::format("{}={:?}", name, value);
}

}  // namespace coverset::python

// NOLINTNEXTLINE(performance-unnecessary-value-param, readability-identifier-naming)
NB_MODULE(_native, module) {
  using namespace coverset;
  using namespace coverset::python;
  module.attr("version") = COVERSET_VERSION;
  static std::map<std::string, nb::handle> kinds{
      {"failed", nb::exception<Error>(module, "Error", PyExc_RuntimeError)},
      {"bad-input", nb::exception<InputError>(module, "InputError", PyExc_ValueError)},
      {"bad-option", nb::exception<OptionError>(module, "OptionError", PyExc_ValueError)}};
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      const Notice notice = error.notice();
      PyErr_Format(kinds.at(notice.code).ptr(), "%s", spelled(notice.text, as_keyword).c_str());
    } catch (const std::filesystem::filesystem_error& error) {
      PyErr_Format(kinds.at("failed").ptr(), "%s", plain_error(error).what());
    }
  });
  bind_structs(module);
  bind_workflow(module);
  bind_studies(module);
}
