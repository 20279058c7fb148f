// Groups from DICOM's PatientID.
#include <algorithm>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/bags.h"
#include "data/account.h"
#include "data/placeholders.h"
#include "data/rows.h"
#include "images/headers.h"
#include "images/survey.h"

namespace coverset {
namespace {

/// Each file's patient, as HL7 writes an id with its issuer. An id that some file gives with no
/// issuer could be anyone's, so it is one patient throughout.
std::vector<std::string> patients_of(std::span<const Survey> surveys, std::size_t pixel_rules) {
  std::set<std::string> bare;
  for (const Survey& file : surveys) {
    if (file.issuer.empty()) bare.insert(group_key(file.patient));
  }
  const bool by_bytes = pixel_rules == 1;  // As what was fitted under those knows them.
  std::vector<std::string> patients;
  for (const Survey& file : surveys) {
    patients.push_back((by_bytes ? file.patient_bytes : file.patient) + file.study);
    if (!by_bytes && !file.issuer.empty() && !bare.contains(group_key(file.patient)))
      patients.back() += "^^^" + file.issuer;
  }
  return patients;
}

/// Empties the groups of files that have a PatientID. The other files of their slide or lesion, and
/// those that are missing, follow them.
void widen_groups(ImageList& images, std::span<const std::string> patients) {
  std::vector<std::string>& groups = images.rows.groups;
  std::map<std::string, std::string> patient_of_group;
  std::map<std::string, std::string> group_of_patient;
  std::optional<std::size_t> with_two_patients;
  bool is_narrower = false;
  bool are_real = false;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (groups[i].empty() || images.surveys[i].patient.empty()) continue;
    const std::string group = group_key(groups[i]);
    const std::string patient = group_key(patients[i]);
    if (group_key(patient_of_group.try_emplace(group, patients[i]).first->second) != patient)
      with_two_patients = with_two_patients.value_or(i);
    if (group_of_patient.try_emplace(patient, group).first->second != group) is_narrower = true;
    are_real = are_real || !is_placeholder(patient);
  }
  if (are_real && with_two_patients && is_narrower) {
    fail(
        "{}: its slide or lesion {:?} has two PatientIDs, and some PatientID has two slides or "
        "lesions. If the PatientIDs are the patients, give ‹group_column=none›. If not, name the "
        "column of groups with ‹group_column›",
        locate(images.schema, images.rows, *with_two_patients), groups[*with_two_patients]);
  }
  if (!are_real || with_two_patients) return;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const auto known = patient_of_group.find(group_key(groups[i]));
    if (known != patient_of_group.end())
      groups[i] = images.surveys[i].patient.empty() ? known->second : "";
  }
  for (BareSlide& row : images.schema.missing_rows)
    row.group = patient_of_group[group_key(row.group)];
  images.groups_are_narrow = false;
}

}  // namespace

void take_patients(ImageList& images) {
  std::vector<std::string>& groups = images.rows.groups;
  groups.resize(images.paths.size());
  std::map<std::string, std::string> group_of_patient;
  const std::vector<std::string> patients = patients_of(images.surveys, images.pixel_rules);
  if (images.groups_are_narrow) widen_groups(images, patients);
  std::size_t taken = 0;
  std::size_t undecoded = 0;
  std::size_t nameless = 0;
  bool parted = false;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (images.surveys[i].frames == 0) continue;
    if (groups[i].empty()) {
      groups[i] = patients[i];
      if (!images.surveys[i].decoded && images.pixel_rules != 1) ++undecoded;
      ++(groups[i].empty() ? nameless : taken);
    }
    if (patients[i].empty()) continue;
    const std::string group = group_key(groups[i]);
    if (group_of_patient.try_emplace(patients[i], group).first->second != group)
      parted = parted || !is_placeholder(patients[i]);
  }
  if (taken > 0) {
    images.schema.grouped_by_headers = true;
    if (taken == groups.size()) images.schema.account.patients_from.clear();
    credit(images.schema.account.patients_from, "DICOM's PatientID");
    warn(images.schema,
         fmt::format("DICOM's PatientID is taken as the group, which gives {} for {} files. If "
                     "anonymising has changed it, give a manifest with a `group` column",
                     group_of_patient.size(), taken));
  }
  if (nameless > 0)
    warn(
        images.schema,
        fmt::format("{} DICOM files name no patient or study, so each is its own group", nameless));
  if (undecoded > 0) {
    warn(images.schema,
         fmt::format("{} DICOM files have a PatientID or an issuer that is not in their "
                     "character set, so it matches only the same bytes",
                     undecoded));
  }
  if (parted) {
    warn(images.schema,
         "files with one PatientID are in different groups. If they are one patient, the guarantee "
         "needs them in one; ‹group_column=none› uses the PatientID"_marked);
  }
  if (std::ranges::all_of(groups, &std::string::empty)) groups.clear();
}

void refuse_mixed_bags(const ImageList& images, Per per) {
  const std::vector<Survey>& surveys = images.surveys;
  const std::vector<std::string> patients = patients_of(surveys, latest_pixel_rules);
  std::map<std::string, std::size_t> first_of_bag;
  for (std::size_t i = 0; i < surveys.size(); ++i) {
    const std::string_view bag = bag_of(images.rows, i, per);
    if (bag.empty() || surveys[i].patient.empty()) continue;
    const std::size_t first = first_of_bag.try_emplace(group_key(bag), i).first->second;
    if (group_key(patients[first]) == group_key(patients[i])) continue;
    fail(
        "{}: {} and {} have different PatientIDs, so they cannot get one answer as the {} {:?}. "
        "Give each patient's files a {} of their own. If anonymising has given one patient several "
        "ids, give ‹trust_groups›",
        images.schema.origin, images.rows.id(first), images.rows.id(i), name_of(per), bag,
        name_of(per));
  }
}

}  // namespace coverset
