# shellcheck shell=bash disable=SC2154 # `dev` sources this, and sets `root` and `cache`.
# Toolchains for other systems. Each `for_` function installs one and exports what cargo needs, so call it in a subshell.

WINDOWS=x86_64-pc-windows-gnu
ARM=aarch64-unknown-linux-gnu
WEB=wasm32-unknown-emscripten
EMSCRIPTEN_VERSION=4.0.9
# The binaryen that comes with that Emscripten fails on optimised links.
BINARYEN_VERSION=121

target_dir=${CARGO_TARGET_DIR:-$root/target}

# conda_prefix NAME PACKAGE... installs packages from conda-forge, and sets `prefix` to their folder.
conda_prefix() {
  prefix=$cache/$1
  shift
  [[ -f $prefix/installed ]] && return
  have micromamba || fail "micromamba is needed to install $*; see https://mamba.readthedocs.io"
  step micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" </dev/null >&2
  touch "$prefix/installed"
}

# use_target TARGET FLAG... compiles Rust's standard library for a target, once, and makes cargo use it with the flags.
# It is compiled from source so that it has those flags too, and so that it always fits the compiler.
use_target() {
  local target=$1 sysroot variable source part
  shift
  sysroot=$cache/sysroot-$(rustc --version | cut -d' ' -f2)
  variable=CARGO_TARGET_$(tr 'a-z-' 'A-Z_' <<<"$target")_RUSTFLAGS
  local libraries=$sysroot/lib/rustlib/$target/lib
  if [[ ! -f $libraries/installed ]]; then
    source=$(rustc --print sysroot)/lib/rustlib/src/rust/library
    [[ -d $source ]] || step rustup component add rust-src
    local crate=$sysroot/build
    rm -rf "$crate"
    mkdir -p "$libraries"
    cargo new --quiet --lib --vcs none --name empty "$crate"
    step env -u CARGO_TARGET_DIR RUSTC_BOOTSTRAP=1 "$variable=-Cembed-bitcode=yes $*" cargo build --quiet --release \
      --manifest-path "$crate/Cargo.toml" --target "$target" -Zbuild-std=std,panic_unwind,test
    find "$crate/target/$target" \( -name '*.rlib' -o -name '*.rmeta' \) ! -name 'libempty*' -exec cp {} "$libraries" \;
    rm -rf "$crate"
    if [[ $target == "$WINDOWS" ]]; then
      for part in rsbegin rsend; do
        RUSTC_BOOTSTRAP=1 rustc --target "$target" --emit=obj -o "$libraries/$part.o" "$source/rtstartup/$part.rs"
      done
    fi
    touch "$libraries/installed"
  fi
  export "$variable=--sysroot=$sysroot $*"
}

for_windows() {
  need_packages g++-mingw-w64-x86-64-posix
  local gcc=x86_64-w64-mingw32-gcc-posix static=$cache/mingw-static library
  export CC_x86_64_pc_windows_gnu=$gcc CXX_x86_64_pc_windows_gnu=x86_64-w64-mingw32-g++-posix
  export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_LINKER=$gcc
  # The linker finds these before their DLLs, so that the program needs no library that Windows lacks.
  mkdir -p "$static"
  for library in libstdc++.a libpthread.a libwinpthread.a; do
    ln -sf "$($gcc -print-file-name=$library)" "$static"
  done
  use_target $WINDOWS "-Lnative=$static"
}

for_arm() {
  need_packages g++-aarch64-linux-gnu qemu-user
  export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc QEMU_LD_PREFIX=/usr/aarch64-linux-gnu
  use_target $ARM
}

for_web() {
  conda_prefix "emscripten-$EMSCRIPTEN_VERSION" "emscripten=$EMSCRIPTEN_VERSION"
  PATH=$PATH:$prefix/bin
  export EM_CONFIG=$prefix/emscripten.py EM_CACHE=$prefix/cache EM_LLVM_ROOT=$prefix/bin EM_NODE_JS=$prefix/bin/node
  touch "$EM_CONFIG"
  conda_prefix "binaryen-$BINARYEN_VERSION" "binaryen=$BINARYEN_VERSION"
  export EM_BINARYEN_ROOT=$prefix
  use_target $WEB -Ctarget-feature=+simd128
}

# build_wasm NAME FEATURES builds the C library as WebAssembly, into the web package.
build_wasm() {
  local functions
  CFLAGS_wasm32_unknown_emscripten=-fwasm-exceptions step cargo rustc --locked --profile web --target $WEB \
    --package moonrig-c --no-default-features --features "$2" --crate-type staticlib
  functions=$(grep -v '^ *//' crates/c/include/moonrig.h | grep -o '\bmoonrig_[a-z_]*(' | sed 's/^/_/; s/($/,/' | tr -d '\n')
  say "linking $1.wasm"
  emcc "$target_dir/$WEB/web/libmoonrig_c.a" -o "engines/three/wasm/$1.js" -Os -Wno-version-check -msimd128 \
    -sBINARYEN_EXTRA_PASSES=--merge-similar-functions,--gufa,-Os \
    -fwasm-exceptions --no-entry -sDEFAULT_TO_CXX -sSUPPORT_LONGJMP=wasm -sMODULARIZE -sEXPORT_ES6 -sALLOW_MEMORY_GROWTH \
    -sSTACK_SIZE=8MB -sINITIAL_HEAP=16MB -sFILESYSTEM=0 -sALLOW_TABLE_GROWTH "-sEXPORTED_FUNCTIONS=${functions}_malloc,_free" \
    -sEXPORTED_RUNTIME_METHODS=addFunction,removeFunction,HEAPU8,UTF8ToString,stringToNewUTF8
}

build_web() (
  for_web
  build_wasm moonrig portable
  build_wasm ragdolls portable,ragdolls
)
