"""Reruns the FCA paper on each labelled .npz, and times that."""

import statistics
import subprocess
import sys
import time

PROTOCOL = ["--protocol", "fca", "--ignore-groups", "--threads", "2"]


def seconds_for(*words: str) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main(program: str, files: list[str]) -> None:
    subprocess.run([program, "compare", *files, *PROTOCOL], check=True)
    print("\nSeconds for the whole command, with 20 draws on two threads")
    print("  16 shots  1 to 16 shots")
    for path in files:
        command = [program, "compare", path, *PROTOCOL]
        print(
            f"  {seconds_for(*command, '--shots', '16'):8.2f} {seconds_for(*command):14.2f}  {path}"
        )


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit('error: give labelled .npz files that have prototypes: DATA="a.npz b.npz"')
    main(sys.argv[1], sys.argv[2:])
