#!/bin/sh
# Builds the ring command if its sources have changed, then runs it.
set -e

self=$0
while [ -h "$self" ]; do
  link=$(readlink "$self")
  case $link in
    /*) self=$link ;;
    *) self=$(dirname "$self")/$link ;;
  esac
done
root=$(CDPATH='' cd -P -- "$(dirname "$self")" && pwd)
dist=$root/ring-cli/target/ring
stamp=$root/ring-cli/target/built

is_current() {
  [ -f "$stamp" ] && [ -d "$dist/lib" ] &&
    [ -z "$(find "$root/pom.xml" "$root"/ring-*/pom.xml "$root"/ring-*/src \
      \( -path '*/src/test' -o -path '*/ring-bench/*' -o -path '*/ring-examples/*' \) -prune \
      -o -newer "$stamp" -print)" ]
}

if ! is_current; then
  mkdir -p "$root/ring-cli/target"
  (
    # Two commands in one pipeline must not build at once.
    if command -v flock >/dev/null; then flock 9; fi
    if is_current; then exit; fi
    echo "ring: building..." >&2
    cd "$root"
    if ! log=$(mvn --quiet --batch-mode -Dmaven.test.skip -pl ring-cli -am package </dev/null 2>&1); then
      printf '%s\nring: the build failed; it needs a JDK 17 or later, and Maven\n' "$log" >&2
      exit 1
    fi
    touch "$stamp"
  ) 9>"$stamp.lock"
fi

exec "$dist/bin/ring" "$@"
