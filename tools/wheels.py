"""Checks that on each kind of laptop, with each Python that tdlab claims, every dependency is a wheel.

uv resolves once for all platforms. Like pip, it takes the newest release, even one that would be built.
"""

import subprocess
import sys
import tomllib
from itertools import product
from pathlib import Path

from packaging import tags
from packaging.markers import Marker
from packaging.utils import parse_wheel_filename

ROOT = Path(__file__).parent.parent


def linux(machine):
    return [f"manylinux_2_{minor}_{machine}" for minor in range(5, 29)] + [f"manylinux2014_{machine}"]


# Python's names for the system and the machine, and the wheels that run there.
LAPTOPS = {
    "Linux": ("linux", "Linux", "x86_64", linux("x86_64")),
    "Linux, ARM": ("linux", "Linux", "aarch64", linux("aarch64")),
    "Mac, Intel": ("darwin", "Darwin", "x86_64", [*tags.mac_platforms((13, 0), "x86_64")]),
    "Mac, Apple silicon": ("darwin", "Darwin", "arm64", [*tags.mac_platforms((14, 0), "arm64")]),
    "Windows": ("win32", "Windows", "AMD64", ["win_amd64"]),
    "Windows, ARM": ("win32", "Windows", "ARM64", ["win_arm64"]),
}


def resolved(*options):
    command = ["uv", "export", "--quiet", "--format", "pylock.toml", "--no-emit-project", *options]
    return tomllib.loads(subprocess.check_output(command, cwd=ROOT, text=True))["packages"]


def check(packages, laptop, python):
    """The versions that would be installed, and those of them with no wheel."""
    platform, system, machine, platforms = LAPTOPS[laptop]
    version = tuple(map(int, python.split(".")))
    facts = {"sys_platform": platform, "platform_system": system, "platform_machine": machine}
    facts |= {"python_version": python, "python_full_version": f"{python}.0"}
    facts["os_name"] = "nt" if platform == "win32" else "posix"
    abi = f"cp{version[0]}{version[1]}"
    runs = {*tags.cpython_tags(version, [abi], platforms), *tags.compatible_tags(version, abi, platforms)}
    wanted = [one for one in packages if "marker" not in one or Marker(one["marker"]).evaluate(facts)]

    def has_wheel(package):
        names = (wheel.get("name") or wheel["url"].rpartition("/")[2] for wheel in package.get("wheels", ()))
        return any(parse_wheel_filename(name)[3] & runs for name in names)

    return {one["name"]: one["version"] for one in wanted}, [
        one["name"] for one in wanted if not has_wheel(one)
    ]


def main():
    classifiers = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["classifiers"]
    pythons = [line.rpartition(" ")[2] for line in classifiers if "Python :: 3." in line]
    packages, faults = resolved(), 0  # with the tools for tests, which `uv run` installs too
    for laptop, python in product(LAPTOPS, pythons):
        versions, unbuilt = check(packages, laptop, python)
        verdict = f"no wheel for {', '.join(unbuilt)}" if unbuilt else f"{len(versions)} wheels"
        print(f"{laptop:20} {python}  numba {versions.get('numba', 'left out'):10} {verdict}")
        faults += len(unbuilt)
    sys.exit(bool(faults or not pythons))


if __name__ == "__main__":
    main()
