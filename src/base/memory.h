#pragma once

#include <cstddef>
#include <filesystem>

namespace coverset {

/// The bytes that this process could have at most: the machine's, its control group's or its own
/// limit.
std::size_t memory_limit();

/// The least limit of a process's control group and those above it, as Slurm, systemd and
/// containers set them. `process` is its folder in /proc.
std::size_t control_group_limit(const std::filesystem::path& process);

}  // namespace coverset
