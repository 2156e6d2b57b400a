"""Makes an archive and a wheel from a release build. `./dev dist` runs it."""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LICENCES = [
    "LICENSE-MIT",
    "LICENSE-APACHE",
    "crates/core/data/LICENSE-CMUDICT",
    "crates/core/data/NOTICE-WEIGHTS",
]
#: What the archive has of the repository, at the same paths.
CONTENTS = ["README.md", "CHANGELOG.md", "assets", "docs", "scripts"]
LIBRARIES = ["*moonrig_c.so", "*moonrig_c.dylib", "moonrig_c.dll", "*moonrig_c.dll.[al]*"]


def wheel_platform(processor: str, system: str, program: Path) -> str:
    """Returns the tag of the systems that a program runs on."""
    if system == "windows":
        return {"x86_64": "win_amd64", "aarch64": "win_arm64"}[processor]
    if system == "macos":
        return f"macosx_11_0_{processor.replace('aarch64', 'arm64')}"
    needed = subprocess.check_output(["readelf", "--version-info", program], text=True)
    glibc = max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", needed))
    return f"manylinux_2_{glibc}_{processor}"


def fill_archive(folder: Path, build: Path, program: Path) -> None:
    """Copies in the program, the C library with its header and C# binding, and the manual."""
    for name in ("lib", "include", "csharp"):
        (folder / name).mkdir(parents=True)
    shutil.copy(program, folder)
    for library in (path for pattern in LIBRARIES for path in build.glob(pattern)):
        shutil.copy(library, folder / "lib")
    shutil.copy(ROOT / "crates/c/include/moonrig.h", folder / "include")
    for source in (ROOT / "engines/csharp").glob("*.cs"):
        shutil.copy(source, folder / "csharp")
    for name in LICENCES + CONTENTS:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name)
        else:
            shutil.copy(ROOT / name, folder)


def fill_wheel(folder: Path, program: Path, version: str, platform: str) -> None:
    """Lays out a wheel whose only script is the program."""
    scripts = folder / f"moonrig-{version}.data/scripts"
    info = folder / f"moonrig-{version}.dist-info"
    scripts.mkdir(parents=True)
    (info / "licenses").mkdir(parents=True)
    shutil.copy(program, scripts)
    for name in LICENCES:
        shutil.copy(ROOT / name, info / "licenses")
    metadata = [
        "Metadata-Version: 2.4",
        "Name: moonrig",
        f"Version: {version}",
        "Summary: A character animation sandbox, scripted in Lua",
        "License-Expression: (MIT OR Apache-2.0) AND BSD-2-Clause",
        *(f"License-File: {Path(name).name}" for name in LICENCES),
    ]
    wheel = ["Wheel-Version: 1.0", "Root-Is-Purelib: false", f"Tag: py3-none-{platform}"]
    (info / "METADATA").write_text("\n".join(metadata) + "\n")
    (info / "WHEEL").write_text("\n".join(wheel) + "\n")


def main() -> None:
    """Writes both downloads for one target."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", required=True)
    parser.add_argument("--target", required=True, help="such as x86_64-pc-windows-gnu")
    parser.add_argument("build", type=Path, help="the folder that cargo built into")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    processor, _, system, *_ = arguments.target.replace("darwin", "macos").split("-")
    program = arguments.build / ("moonrig.exe" if system == "windows" else "moonrig")
    name = f"moonrig-{arguments.version}-{system}-{processor}"
    arguments.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        fill_archive(Path(work, name), arguments.build, program)
        kind = "zip" if system == "windows" else "gztar"
        shutil.make_archive(str(arguments.output / name), kind, work, name)
        wheel = Path(work, "wheel")
        fill_wheel(wheel, program, arguments.version, wheel_platform(processor, system, program))
        pack = [sys.executable, "-m", "wheel", "pack", str(wheel), "-d", str(arguments.output)]
        subprocess.run(pack, check=True)


if __name__ == "__main__":
    main()
