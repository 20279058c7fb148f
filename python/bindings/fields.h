#pragma once

#include <algorithm>

#include "bindings.h"

// Binds a plain struct field by field, with its C++ defaults. It pickles as those fields, by name.
namespace coverset::python {

using Values = nb::ndarray<const float, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

/// For a property of the matrix's owner, which the array then keeps alive.
template <class T>
nb::ndarray<nb::numpy, T> array_of(Matrix<T>& matrix) {
  return {matrix.data(), {matrix.rows(), matrix.cols()}};
}

template <class Enum>
std::string to_text(Enum value) {
  return std::string(name_of(value));
}
template <class Enum>
std::optional<std::string> to_text(const std::optional<Enum>& value) {
  return value ? std::optional(to_text(*value)) : std::nullopt;
}
template <class Enum>
Texts to_text(const std::vector<Enum>& values) {
  Texts texts;
  for (const Enum value : values) texts.push_back(to_text(value));
  return texts;
}

template <class Enum>
void assign(Enum& value, const std::string& text, const char* field) {
  const auto found = from_name<Enum>(text);
  if (!found) {
    const Texts known(choices<Enum>().begin(), choices<Enum>().end());
    throw OptionError(fmt::format("{} is {:?}; it must be one of {}.{}", field, text,
                                  fmt::join(known, ", "), suggestion(text, known)));
  }
  value = *found;
}
template <class Enum>
void assign(std::optional<Enum>& value, const std::optional<std::string>& text, const char* field) {
  text ? assign(value.emplace(), *text, field) : value.reset();
}
template <class Enum>
void assign(std::vector<Enum>& values, const Texts& texts, const char* field) {
  values.clear();
  for (const std::string& text : texts) assign(values.emplace_back(), text, field);
}

template <class T>
class Fields : public nb::class_<T> {
 public:
  Fields(nb::module_& module, const char* name) : nb::class_<T>(module, name) {
    this->def(nb::init<>()).def("__reduce__", [names = names_](nb::handle self) {
      nb::dict state;
      for (const char* const field : *names) {
        if (const nb::object value = self.attr(field); !value.is_none()) state[field] = value;
      }
      return nb::make_tuple(self.type(), nb::tuple(), nb::make_tuple(nb::none(), state));
    });
  }

  template <class Get, class Set>
  Fields& field(const char* name, Get get, Set set) {
    names_->push_back(name);
    this->def_prop_rw(name, std::move(get), std::move(set));
    return *this;
  }

  template <class Field>
  Fields& plain(const char* name, Field T::* member) {
    return field(
        name, [member](T& self) -> Field& { return self.*member; },
        [member](T& self, Field value) { self.*member = std::move(value); });
  }

  /// pathlib would make "." of an empty one.
  Fields& path(const char* name, std::filesystem::path T::* member) {
    return field(
        name, [member](const T& self) { return (self.*member).string(); },
        [member](T& self, std::filesystem::path value) { self.*member = std::move(value); });
  }

  /// An enum is its name.
  template <class Field>
  Fields& named(const char* name, Field T::* member) {
    using Text = decltype(to_text(std::declval<Field>()));
    return field(
        name, [member](const T& self) { return to_text(self.*member); },
        [member, name](T& self, const Text& text) { assign(self.*member, text, name); });
  }

  Fields& matrix(const char* name, Matrix<float> T::* member) {
    return field(
        name, [member](T& self) { return array_of(self.*member); },
        [member](T& self, const Values& values) {
          self.*member = Matrix<float>::uninitialised(values.shape(0), values.shape(1));
          std::copy_n(values.data(), values.size(), (self.*member).data());
        });
  }

 private:
  std::shared_ptr<std::vector<const char*>> names_ = std::make_shared<std::vector<const char*>>();
};

}  // namespace coverset::python
