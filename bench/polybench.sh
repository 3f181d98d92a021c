# shellcheck shell=bash
# Sourced by bench/run: times a kernel of PolyBench in that suite's own driver.

milliseconds() { date +%s%3N; }

# build NAME FILE COMPILER...
build() {
  local name=$1 file=$2
  shift 2
  "$@" -O3 -march=native -w "${flags[@]}" -DPOLYBENCH_TIME "$file" "$suite/utilities/polybench.c" \
    -lm -o "$name"
  programs+=("$name")
}

# In rounds, for at least 3 s, and four times where the fastest peer takes under a second.
# A peer that is far behind the fastest so far is stopped.
race() {
  local start limit=600000 round name began seconds took
  start=$(milliseconds)
  for ((round = 0; round < 15; round++)); do
    for name in "${programs[@]}"; do
      [[ -e $name ]] || continue
      began=$(milliseconds)
      if seconds=$(timeout "$((limit / 1000 + 1))" "./$name"); then
        echo "[\"$name\", $seconds]"
        took=$(($(milliseconds) - began))
        [[ $name == tuned_* || $name == pluto_* ]] || limit=$((took * 5 / 4 < limit ? took * 5 / 4 : limit))
      else
        rm "$name"
      fi
    done
    (($(milliseconds) - start < 3000 || (round < 3 && limit < 1250))) || break
  done
}

# time_in_driver SUITE SOURCE TUNED PLUTO FLAGS...
# Builds in the present folder, and prints each build's least time as JSON. PLUTO may be empty.
time_in_driver() {
  local suite=$1 source=$2 tuned=$3 pluto=$4 programs=()
  local flags=("${@:5}")
  build tuned_gcc "$tuned" gcc
  build tuned_clang "$tuned" clang-19
  build gcc "$source" gcc
  build clang "$source" clang-19
  build polly "$source" clang-19 -mllvm -polly -mllvm -polly-vectorizer=stripmine
  if [[ -n $pluto ]] && cp "$source" original.c &&
    timeout 60 "$pluto" original.c --tile --noparallel --nounrolljam -o pluto.c >&2; then
    build pluto_gcc pluto.c gcc
    build pluto_clang pluto.c clang-19
  fi
  race | jq --slurp 'group_by(.[0]) | map({(.[0][0]): map(.[1]) | min}) | add'
}
