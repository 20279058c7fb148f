// Every solver. To add one, define its SolverCode in a file of its own, and give it a row here.
#include <algorithm>
#include <array>

#include "base/fail.h"
#include "solvers/solver.h"

namespace coverset {

extern const SolverCode ridge_code, ss_text_code, simpleshot_code, tip_adapter_code, zs_lp_code,
    clap_code, lp_plus_plus_code, lp_plus_plus_free_code, lambda_tenth_code, lambda_one_code,
    lambda_ten_code, lambda_class_code, ensemble_code, landmark_ridge_code;

namespace {

using enum SolverRule::Prototypes;

constexpr auto table = std::to_array<SolverRule>({
    {.name = "ridge",
     .code = &ridge_code,
     .prototypes = helpful,
     .leaves_groups_out = true,
     .takes_findings = true,
     .takes_blocks = true,
     .weighs_blocks = true},
    {.name = "ss-text", .code = &ss_text_code, .has_visual_weight = true},
    // With no training rows, SS-Text's weights are the prototypes.
    {.name = "zero-shot", .code = &ss_text_code, .trains = false},
    {.name = "simpleshot", .code = &simpleshot_code, .prototypes = for_scale},
    {.name = "tip-adapter", .code = &tip_adapter_code},
    {.name = "zs-lp", .code = &zs_lp_code},
    {.name = "clap", .code = &clap_code},
    {.name = "lp++", .code = &lp_plus_plus_code},
    {.name = "lp++-free", .code = &lp_plus_plus_free_code},
    {.name = "ss-text-lambda-0.1", .code = &lambda_tenth_code},
    {.name = "ss-text-lambda-1", .code = &lambda_one_code},
    {.name = "ss-text-lambda-10", .code = &lambda_ten_code},
    {.name = "ss-text-lambda-class", .code = &lambda_class_code},
    {.name = "ensemble",
     .code = &ensemble_code,
     .prototypes = ignored,
     .trains = false,
     .combines_experts = true},
    {.name = "landmark-ridge",
     .code = &landmark_ridge_code,
     .prototypes = ignored,
     .split_only = true,
     .for_large_supports = true,
     .takes_findings = true,
     .takes_blocks = true,
     .most_rows = limits::landmark_ridge_rows},
});

constexpr SolverRule no_solver{.name = {},
                               .code = nullptr,
                               .prototypes = ignored,
                               .trains = false,
                               .takes_findings = true,
                               .most_rows = limits::rows};

template <class Field>
constexpr auto column(Field field) {
  std::array<decltype(field(table[0])), table.size()> values{};
  std::ranges::transform(table, values.begin(), field);
  return values;
}

constexpr auto names = column([](const SolverRule& row) { return row.name; });
constexpr auto ids = column([](const SolverRule& row) { return id_of(row.name); });
static_assert(std::ranges::all_of(ids, [](std::uint32_t id) {
  return std::ranges::count(ids, id) == 1;
}));

}  // namespace

const SolverRule& rule_for(Solver solver) {
  const auto* const found = std::ranges::find(ids, static_cast<std::uint32_t>(solver));
  if (found == ids.end())
    fail<OptionError>("the solver is not one that this version of coverset has");
  return table[found - ids.begin()];
}

const SolverRule& rule_for(const FitOptions& options) {
  return options.solver ? rule_for(*options.solver) : no_solver;
}

std::string_view name_of(Solver solver) { return rule_for(solver).name; }

template <>
std::optional<Solver> from_name<Solver>(std::string_view name) {
  if (std::ranges::count(names, name) == 0) return std::nullopt;
  return Solver{id_of(name)};
}

template <>
std::span<const std::string_view> choices<Solver>() {
  return names;
}

Solver default_solver(std::size_t rows, std::size_t width, const FitOptions& options) {
  if (options.procedure == Procedure::full) return Solver::ridge;
  return suits_ridge(rows, width) ? Solver::ridge : Solver::landmark_ridge;
}

}  // namespace coverset
