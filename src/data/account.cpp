#include "data/account.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "data/rows.h"

namespace coverset {
namespace {

std::string so_many(std::size_t count, std::string_view plural) {
  return fmt::format("{} {}", count, plural.substr(0, plural.size() - (count == 1 ? 1 : 0)));
}

}  // namespace

void credit(std::string& from, std::string_view phrase) {
  if (from.find(phrase) == std::string::npos)
    from.append(from.empty() ? "" : ", and ").append(phrase);
}

void count_left_out(Account& account, const std::string& plural, std::size_t count) {
  if (count > 0) account.left_out[plural] += count;
}

void add_account(Account& all, const Account& more) {
  all.unit = all.rows == 0 || all.unit == more.unit ? more.unit : "rows";
  all.rows += more.rows;
  all.patients += more.patients;
  for (const auto from : {&Account::labels_from, &Account::patients_from, &Account::values_from})
    credit(all.*from, more.*from);
  for (const auto& [plural, count] : more.left_out) count_left_out(all, plural, count);
}

void RowCounter::add(Account& account, const Rows& rows, std::size_t count) {
  for (std::size_t i = 0; i < rows.groups.size(); ++i) {
    if ((i == 0 || rows.groups[i] != rows.groups[i - 1]) && !group_of(rows, i).empty())
      patients_.insert(std::hash<std::string>()(group_key(rows.groups[i])));
  }
  account.rows = rows_ += count;
  account.patients = patients_.size();
}

std::vector<std::string> describe(const Account& account) {
  std::vector<std::string> lines{
      fmt::format("Read {}{}{}.", so_many(account.rows, account.unit),
                  account.patients == 0 ? "" : " of " + so_many(account.patients, "patients"),
                  account.values_from.empty() ? "" : ", with " + account.values_from),
      account.labels_from.empty() ? "Labels: none." : "Labels: from " + account.labels_from + '.',
      account.patients == 0 || account.patients_from.empty()
          ? fmt::format("Patients: none are named, so the {} are taken to be independent.",
                        account.unit)
          : "Patients: from " + account.patients_from + '.'};
  std::vector<std::string> reasons;
  reasons.reserve(account.left_out.size());
  for (const auto& [plural, count] : account.left_out) reasons.push_back(so_many(count, plural));
  if (!reasons.empty()) lines.push_back(fmt::format("Left out: {}.", fmt::join(reasons, ", ")));
  return lines;
}

}  // namespace coverset
