# shellcheck shell=bash disable=SC2154,SC2030,SC2031 # `dev` sources this. Each build is a subshell, with its own variables.
# `./dev dist`: builds the downloads, which need no Rust.

# shellcheck source=/dev/null
source tools/dev/cross.sh
# shellcheck source=/dev/null
source tools/dev/godot.sh

WHEEL_VERSION=0.45.1

dist=$target_dir/dist
version=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

# make_downloads TARGET FOLDER writes the archive and the wheel of a build.
make_downloads() {
  local tools=$cache/wheel-$WHEEL_VERSION
  [[ -d $tools ]] || "$python" -m pip install --quiet --disable-pip-version-check --target "$tools" "wheel==$WHEEL_VERSION"
  PYTHONPATH=$tools "$python" tools/dist.py --version "$version" --target "$1" "$2" "$dist"
}

dist_host() (
  # Visual C++'s runtime is linked in, since Windows does not come with it.
  export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS=-Ctarget-feature=+crt-static
  step cargo build --locked --release
  make_downloads "$(rustc --print host-tuple)" "$target_dir/release"
)

dist_windows() (
  for_windows
  step cargo build --locked --release --target "$WINDOWS"
  make_downloads "$WINDOWS" "$target_dir/$WINDOWS/release"
)

dist_web() (
  need_node_modules
  build_web
  step cargo run --locked --quiet -- export scripts/demo.lua -o engines/three/sample/out --force
  cp LICENSE-* crates/core/data/LICENSE-CMUDICT engines/three
  mkdir -p "$dist"
  cd engines/three || exit
  npm run --silent types
  npm pack --silent --pack-destination "$dist"
  rm LICENSE-*
)

# godot_project FOLDER LIBRARIES makes the sample project, with the addon's library and the demo's files in it.
godot_project() {
  rm -rf "$1"
  mkdir -p "$1"/{addons/moonrig/bin,assets,scripts}
  cp -r engines/godot/sample/. "$1"
  cp LICENSE-* crates/core/data/{LICENSE-CMUDICT,NOTICE-WEIGHTS} "$1/addons/moonrig"
  find "$2" -maxdepth 1 \( -name '*moonrig_godot.so' -o -name 'moonrig_godot.dll' -o -name '*moonrig_godot.dylib' \) \
    -exec cp {} "$1/addons/moonrig/bin" \;
  cp assets/{hero.glb,hello.ogg,peppers.ogg} "$1/assets"
  cp scripts/demo.lua "$1/scripts"
}

dist_godot() (
  local name
  name=moonrig-godot-$version-$(rustc --print host-tuple)
  step cargo build --locked --release --package moonrig-godot
  godot_project "$dist/$name" "$target_dir/release"
  cd "$dist" || exit
  "$python" -m zipfile --create "$name.zip" "$name"
  rm -r "$name"
)

python=$(command -v python3 || command -v python) || fail "Python 3.11 or later is needed"

dist() {
  (($#)) || set -- host windows
  local name
  for name in "$@"; do
    declare -F "dist_$name" >/dev/null || fail "there is no download '$name'; ./dev help lists them"
  done
  for name in "$@"; do
    "dist_$name"
  done
  say "wrote $(cd "$dist" && echo *) in $dist"
}
