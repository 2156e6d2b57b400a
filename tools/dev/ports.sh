# shellcheck shell=bash disable=SC2154,SC2030,SC2031 # `dev` sources this. Each check is a subshell, with its own variables.
# `./dev ports`: runs the runtime in other hosts and on other systems, and compares each with `moonrig trace` here.

# shellcheck source=/dev/null
source tools/dev/dist.sh

BLENDER_VERSION=5.0.1

# What the checks write, pictures included.
work=$target_dir/ports
moonrig=$target_dir/debug/moonrig
# The keys that each example scene is played with. They walk, run, jump, attack and knock a ragdoll down.
KEYS=tools/ports/keys.rec

# check_course NAME COMMAND... runs a host, which prints a trace of engines/course.lua and writes the recording that its
# last argument names.
check_course() {
  local name=$1
  shift
  "$@" "$work/$name.rec" >"$work/$name.jsonl"
  "$moonrig" trace engines/course.lua --input "$work/$name.rec" >"$work/$name.trace.jsonl"
  python3 tools/ports/compare.py "$name" "$work/$name.trace.jsonl" "$work/$name.jsonl"
}

# check_examples NAME FUNCTION compares every example scene. The function prints a trace, given a script and seconds.
check_examples() {
  local script scene seconds
  for script in scripts/*.lua; do
    [[ $script != *_test.lua ]] || continue
    scene=$(basename "$script" .lua)
    # The crowd's trace takes about 100 MB a second.
    seconds=$([[ $scene == crowd ]] && echo 0.25 || echo 10)
    [[ $work/$scene.jsonl -nt $moonrig && $work/$scene.jsonl -nt $script ]] ||
      "$moonrig" trace "$script" --input $KEYS --seconds "$seconds" >"$work/$scene.jsonl" 2>/dev/null
    "$2" "$script" "$seconds" >"$work/port.jsonl" 2>"$work/port.log" || fail "$1, $scene: $(cat "$work/port.log")"
    python3 tools/ports/compare.py "$1, $scene" "$work/$scene.jsonl" "$work/port.jsonl"
  done
}

port_c() (
  cc -std=c99 -Wall -Wextra -Werror -pedantic -Icrates/c/include crates/c/tests/course.c -o "$work/course/c" \
    "-L$target_dir/debug" "-Wl,-rpath,$target_dir/debug" -lmoonrig_c -lm -pthread
  c++ -fsyntax-only -Wall -Werror -x c++ crates/c/include/moonrig.h
  check_course c "$work/course/c" "$work/course/course.moonrig"
)

port_csharp() (
  need_packages mono-mcs mono-runtime libmono-system-core4.0-cil
  export LD_LIBRARY_PATH=$target_dir/debug DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
  mcs -warnaserror -nowarn:649 "-out:$work/course/mono.exe" engines/csharp/*.cs engines/csharp/checks/Course.cs
  check_course mono mono "$work/course/mono.exe" "$work/course/course.moonrig"
  conda_prefix dotnet-sdk-8 dotnet-sdk=8
  local dotnet=$prefix/lib/dotnet/dotnet
  # It needs no package, so an empty folder is its only source of them.
  mkdir -p "$work/dotnet/packages"
  "$dotnet" build engines/csharp/checks --verbosity quiet --disable-build-servers --source "$work/dotnet/packages" \
    --artifacts-path "$work/dotnet" --output "$work/dotnet/out"
  check_course dotnet "$dotnet" "$work/dotnet/out/Course.dll" "$work/course/course.moonrig"
)

trace_web() {
  "$moonrig" export "$1" -o "$work/web/$(basename "$1" .lua)" --force >&2
  node engines/three/checks/trace.mjs "$work/web/$(basename "$1" .lua)"/*.moonrig "$2" $KEYS
}

port_web() (
  need_packages chromium
  need_node_modules
  build_web
  check_course three.js node engines/three/checks/course.mjs "$work/course/course.moonrig" assets/hero.glb
  check_examples WebAssembly trace_web
  CHROMIUM=$(command -v chromium) step node engines/three/checks/page.mjs "$work/web/demo" "$work/page.png"
  "$moonrig" trace scripts/demo.lua --input "$work/web/demo/page.rec" >/dev/null
  local bytes
  bytes=$(cat engines/three/wasm/moonrig.{js,wasm} engines/three/src/*.js | gzip -9 | wc -c)
  say "the web runtime is $bytes bytes gzipped"
  ((bytes < 2500000)) || fail "that is more than 2.5 MB"
)

trace_arm() { qemu-aarch64 "$target_dir/$ARM/emulated/moonrig" trace "$1" --input $KEYS --seconds "$2"; }

port_arm() (
  for_arm
  step cargo build --locked --target "$ARM" --profile emulated --package moonrig --no-default-features
  check_examples ARM trace_arm
)

# Readies Wine, in a prefix of its own. Version 8 lacks one library of Windows 10, which is made for it.
for_wine() {
  need_packages wine wine64 "${WINDOW_PACKAGES[@]}" xvfb xauth xdotool ffmpeg
  export WINEPREFIX=$cache/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' LANG=C.UTF-8
  local library=$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll
  [[ -d $WINEPREFIX ]] || step wineboot --init
  [[ -f $library ]] || x86_64-w64-mingw32-gcc-posix -shared tools/ports/process_prng.c -o "$library" -ladvapi32
  # Tests need their temporary folders on the drive that the repository is on.
  mkdir -p "$work/temporary"
  wine reg add 'HKCU\Environment' /v TMP /d "$(winepath --windows "$work/temporary")" /f >/dev/null
  wineserver --wait
}

trace_windows() { wine "$target_dir/$WINDOWS/debug/moonrig.exe" trace "$1" --input $KEYS --seconds "$2"; }

port_windows() (
  for_windows
  for_wine
  export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine
  # Wine can't run this machine's programs, so the tests are compiled without them in sight, and skip what needs them.
  local folder folders programs=$work/programs
  rm -rf "$programs"
  mkdir "$programs"
  IFS=: read -ra folders <<<"$PATH"
  for folder in "${folders[@]}"; do
    ln -s "$folder"/* "$programs" 2>/dev/null || true
  done
  rm -f "$programs"/{espeak-ng,ffmpeg,kakasi,node,python3}
  PATH=$programs step xvfb-run --auto-servernum cargo test --locked --target "$WINDOWS" --tests --no-fail-fast
  step cargo run --locked --quiet --target "$WINDOWS" -- test scripts tests/lua
  check_examples Windows trace_windows
)

# Unpacks the Windows download and works in its window.
port_download() (
  dist_windows
  for_wine
  step xvfb-run --auto-servernum --server-args='-screen 0 1280x720x24' python3 tools/ports/window.py \
    "$dist/moonrig-$version-windows-x86_64.zip" "$work"
)

# Godot 4.6 can crash as it ends its first headless import of any project with an extension, unless its frames are slow.
godot_import() {
  godot --headless --path "$work/godot" --import --frame-delay 1000 &>"$work/godot-import.log" ||
    fail "Godot's import failed; see $work/godot-import.log"
}

godot_course() {
  timeout 300 godot --headless --path "$work/godot" --fixed-fps 60 res://checks/course.tscn -- "$work/godot.out" "$1" >&2
  cat "$work/godot.out"
}

port_godot() (
  need_packages "${WINDOW_PACKAGES[@]}" libgl1 libgl1-mesa-dri xvfb xauth
  need_godot
  step cargo build --locked --package moonrig-godot
  godot_project "$work/godot" "$target_dir/debug"
  cp -r engines/godot/checks "$work/course/course.moonrig" "$work/godot"
  "$moonrig" bake engines/godot/checks/walk.lua -o "$work/godot/checks/walk.glb" --loop --root-motion bone
  "$moonrig" export engines/godot/checks/walk.lua -o "$work/godot/checks/out" --root-motion bone 2>/dev/null
  godot_import
  check_course godot godot_course
  step timeout 300 godot --headless --path "$work/godot" --fixed-fps 60 res://checks/game.tscn
  step timeout 300 godot --headless --path "$work/godot" --fixed-fps 60 res://checks/baked.tscn
  step xvfb-run --auto-servernum timeout 600 godot --path "$work/godot" --fixed-fps 8 --resolution 960x540 --audio-driver Dummy res://checks/playground.tscn \
    -- "$work/godot.png"
)

port_blender() (
  local venv=$cache/blender-$BLENDER_VERSION
  need_packages python3-venv libgl1 libxi6 libxkbcommon0 libsm6 libxrender1 libxfixes3 libxxf86vm1
  [[ -d $venv ]] || python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check "bpy==$BLENDER_VERSION"
  "$moonrig" bake engines/godot/checks/walk.lua -o "$work/walk.glb" --loop --root-motion bone
  step "$venv/bin/python" tools/ports/blender.py "$work/walk.glb"
)

# Times the crowds of the web and of Godot against those engines' own animation.
port_benchmarks() (
  need_node_modules
  need_godot
  build_web
  step cargo bench --locked --profile dev --bench crowd -- --write "$work/crowd"
  "$moonrig" export "$work/crowd/main.lua" -o "$work/crowd/out" --force 2>/dev/null
  node engines/three/checks/bench.mjs "$work/crowd/out/main.moonrig" "$work/crowd/out/one0.glb"
  step cargo build --locked --release --package moonrig-godot
  godot_project "$work/godot" "$target_dir/release"
  cp -r engines/godot/checks "$work/godot"
  godot_import
  timeout 300 godot --headless --path "$work/godot" --fixed-fps 60 res://checks/bench.tscn
)

ports() {
  (($#)) || set -- c csharp web arm windows download godot blender
  local name
  for name in "$@"; do
    declare -F "port_$name" >/dev/null || fail "there is no port '$name'; ./dev help lists them"
  done
  step cargo build --locked
  mkdir -p "$work"
  "$moonrig" export engines/course.lua -o "$work/course" --force 2>/dev/null
  for name in "$@"; do
    say "checking $name"
    "port_$name"
  done
}
