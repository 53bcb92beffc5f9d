# How ./dev runs the tests: all of them, those that match, and those on Mesa's OpenCL.
# shellcheck shell=bash disable=SC2154

emulator=()

# plugin_tests PROGRAM [OPTION...]: on a display of its own, since it opens the editor.
plugin_tests() {
    xvfb-run --auto-servernum "$root/$1" --gtest_brief=1 "${@:2}"
}

# engine_tests PROGRAM [OPTION...]: shared among the cores.
engine_tests() {
    local program=$root/$1 shards
    shards=$(nproc)
    seq 0 $((shards - 1)) | GTEST_TOTAL_SHARDS=$shards xargs -P "$shards" -I{} \
        env GTEST_SHARD_INDEX={} "${emulator[@]}" "$program" --gtest_brief=1 "${@:2}"
}

# pytest FOLDER [OPTION...]: on the programs and the package of that build.
pytest() {
    (cd "$root" && SINCLINE_BIN=$root/$1/bin PYTHONPATH=$root/$1/python "$python" -m pytest "${@:2}")
}

# python_tests FOLDER [OPTION...]: two files at a time, since more would starve the paced ones.
python_tests() {
    pytest "$1" -n 2 --dist loadfile "${@:2}"
}

all_tests() {
    need_packages "${build_packages[@]}" "${test_packages[@]}"
    want_packages "${optional_test_packages[@]}"
    need_python
    build -DSINCLINE_PLUGIN=ON "${test_options[@]}"
    engine_tests build/bin/sincline-tests
    plugin_tests build/bin/sincline-plugin-tests
    python_tests build -m 'not frameworks'
}

# framework_tests [PATTERN]
framework_tests() {
    need_packages "${build_packages[@]}" "${gtest_packages[@]}"
    need_python
    need_python frameworks
    configure build "${test_options[@]}"
    compile build --target sincline-python
    python_tests build -m frameworks -k "${1:-}"
}

# choose_tests PROGRAM PATTERN: writes GoogleTest's options to PROGRAM.chosen, or fails if none match.
choose_tests() {
    local names
    names=$("$root/$1" --gtest_list_tests | awk '/^[^ ]/ { suite = $1 } /^ / { print suite $1 }' |
        grep -iF -- "$2" | paste -sd :) || return
    echo "--gtest_filter=$names" >"$root/$1.chosen"
}

# plugin_test_matches PATTERN: from the sources, since building the plugin to ask it takes minutes.
plugin_test_matches() {
    sed -nE 's/^TEST\w*\((\w+), *(\w+).*/\1.\2/p' "$root"/tests/plugin/*.cpp | grep -iF -- "$1" >/dev/null
}

# matching_tests PATTERN
matching_tests() {
    local pattern=$1 listed files found=0 status=0
    pattern=${pattern#\*} pattern=${pattern%\*}
    [[ $pattern =~ ^[][[:alnum:]_./-]+$ ]] || refuse "a pattern is a part of a test's name, not '$1'"
    need_packages "${build_packages[@]}" "${gtest_packages[@]}"
    need_python
    configure build "${test_options[@]}"
    compile build --target sincline-tests sincline-python
    # 5 says that nothing matched.
    listed=$(pytest build --collect-only -q -k "$pattern") || (($? == 5)) || refuse "$listed"
    mapfile -t files < <(sed -nE 's/^(tests\S+\.py): [0-9]+$/\1/p' <<<"$listed")

    if [[ ${files[*]} =~ tests/(cli|compat|docs|link|opencl|plugin)/ ]]; then
        need_packages "${test_packages[@]}"
        compile build --target sincline-test-programs
    fi
    if plugin_test_matches "$pattern" || [[ ${files[*]} == *tests/plugin/* ]]; then
        need_packages "${test_packages[@]}"
        build -DSINCLINE_PLUGIN=ON
        if choose_tests build/bin/sincline-plugin-tests "$pattern"; then
            found=1
            plugin_tests build/bin/sincline-plugin-tests \
                --gtest_flagfile="$root/build/bin/sincline-plugin-tests.chosen" || status=1
        fi
    fi
    if choose_tests build/bin/sincline-tests "$pattern"; then
        found=1
        engine_tests build/bin/sincline-tests \
            --gtest_flagfile="$root/build/bin/sincline-tests.chosen" || status=1
    fi
    if ((${#files[@]})); then
        found=1
        python_tests build -k "$pattern" "${files[@]}" || status=1
    fi
    ((found)) || refuse "no test has '$pattern' in its name"
    return $status
}

run_tests() {
    if [[ ${1:-} == frameworks && $# -le 2 ]]; then
        framework_tests "${@:2}"
    elif (($# == 1)); then
        matching_tests "$1"
    elif (($# == 0)); then
        all_tests
    else
        refuse "test takes one pattern"
    fi
}

# Every OpenCL test, on Mesa's driver for the CPU.
rusticl() {
    need_packages "${build_packages[@]}" "${gtest_packages[@]}" mesa-opencl-icd
    configure build -DSINCLINE_TESTS=ON
    compile build --target sincline-tests
    RUSTICL_ENABLE=llvmpipe RUSTICL_FEATURES=fp64 OCL_ICD_VENDORS=/etc/OpenCL/vendors/rusticl.icd \
        engine_tests build/bin/sincline-tests --gtest_filter='*opencl*:*OpenCl*' "$@"
}
