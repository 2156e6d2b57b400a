# shellcheck shell=bash disable=SC2154 # `dev` sources this, and sets `root` and `cache`.
# Godot 4, for the addon's checks.

# Puts `godot` on PATH. If there is none, it unpacks Debian unstable's into the cache with the libraries that it needs,
# through an apt state of its own, so that the system's packages are left alone.
need_godot() {
  local prefix=$cache/godot
  have godot && return
  PATH=$prefix/bin:$PATH
  [[ -x $prefix/bin/godot ]] && return
  local mirror
  # shellcheck disable=SC2016 # apt-get expands this.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 2>/dev/null | sed -n 1p) || true
  [[ $mirror ]] || fail "Godot 4.6 or later is needed on PATH, as godot"
  need_packages debian-archive-keyring
  say "installing Godot in $prefix"
  mkdir -p "$prefix"/{bin,lists/partial,cache/archives/partial,none}
  touch "$prefix/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror unstable main" >"$prefix/sources.list"
  local apt=(apt-get -qq -o "Dir::State::Lists=$prefix/lists" -o "Dir::State::Status=$prefix/status"
    -o "Dir::Cache=$prefix/cache" -o "Dir::Etc::SourceList=$prefix/sources.list" -o "Dir::Etc::SourceParts=$prefix/none"
    -o Debug::NoLocking=true -o APT::Sandbox::User="$(id -un)")
  "${apt[@]}" update
  "${apt[@]}" install --yes --download-only --no-install-recommends godot
  local package libraries=$prefix/root/usr/lib/x86_64-linux-gnu
  for package in "$prefix"/cache/archives/*.deb; do
    dpkg -x "$package" "$prefix/root"
  done
  rm -rf "$prefix/cache" "$prefix/lists"
  printf '#!/usr/bin/env bash\nexec %q --library-path %q %q "$@"\n' "$libraries/ld-linux-x86-64.so.2" \
    "$libraries:$libraries/pulseaudio:/usr/lib/x86_64-linux-gnu" "$prefix/root/usr/bin/godot" >"$prefix/bin/godot"
  chmod +x "$prefix/bin/godot"
}
