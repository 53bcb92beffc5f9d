# What ./dev needs from the system, and how it gets it.
# shellcheck shell=bash disable=SC2034,SC2154

build_packages=(g++ cmake ninja-build pkg-config libhwy-dev libconcurrentqueue-dev
    libreaderwriterqueue-dev libdlpack-dev libsndfile1-dev libcli11-dev nlohmann-json3-dev
    portaudio19-dev opencl-c-headers libavformat-dev libavcodec-dev libtag1-dev zlib1g-dev)
plugin_packages=(juce-modules-source)
gtest_packages=(libgtest-dev libgmock-dev libsamplerate0-dev ocl-icd-libopencl1 pocl-opencl-icd)
test_packages=("${gtest_packages[@]}" pulseaudio pulseaudio-utils libasound2-plugins jackd2
    espeak-ng dpkg-dev file git sndfile-tools ffmpeg
    "${plugin_packages[@]}" ardour xvfb xauth fonts-dejavu-core)
optional_test_packages=(oclgrind)  # Debian 13 has none.
bench_packages=(libbenchmark-dev libsoxr-dev libsamplerate0-dev libzita-resampler-dev
    libzita-convolver-dev ffmpeg sox libsox-fmt-mp3)
python=$root/.venv/bin/python

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# .ci/run installs in two processes, which must take turns.
apt_get() {
    as_root flock "$root/.ci/packages.sh" env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@"
}

installed() {
    [[ $(dpkg-query -W -f='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# Installs those that are missing. Without apt, CMake says what it cannot find.
need_packages() {
    command -v apt-get >/dev/null || return 0
    local package missing=()
    for package in "$@"; do installed "$package" || missing+=("$package"); done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}" >&2
    apt_get update || echo "dev: going on with the old package lists" >&2
    apt_get install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs those that apt offers.
want_packages() {
    local package
    for package in "$@"; do
        if [[ $(apt-cache show "$package" 2>/dev/null) ]]; then need_packages "$package"; fi
    done
}

# need_python [frameworks]: keeps .venv in step with that list of requirements, one process at a time.
need_python() {
    local list=requirements${1:+-$1}.txt lock
    ! cmp -s "$root/tests/$list" "$root/.venv/$list" || return 0
    exec {lock}<"$root/tests/requirements.txt"
    flock "$lock"
    if ! cmp -s "$root/tests/$list" "$root/.venv/$list"; then
        need_packages python3 python3-dev python3-venv ca-certificates
        at_least Python "$(version_of python3 --version)" 3.11
        [[ -x $root/.venv/bin/pip ]] || python3 -m venv "$root/.venv"
        echo "Installing tests/$list into .venv" >&2
        "$python" -m pip install --quiet --disable-pip-version-check --no-compile -r "$root/tests/$list"
        cp "$root/tests/$list" "$root/.venv/$list"
    fi
    exec {lock}<&-
}

# need_llvm TOOL...: sets `llvm` to a version that has the real-time sanitizer, and installs them.
need_llvm() {
    local tool packages=()
    command -v clang-22 >/dev/null || apt_get update
    for llvm in 22 21 20 ""; do
        ! apt-cache show "clang-$llvm" &>/dev/null || break
    done
    if [[ -z $llvm ]]; then
        echo "dev: this needs clang 20 or later, which apt does not offer here" >&2
        return 1
    fi
    for tool in "$@"; do
        if [[ $tool == libclang-rt ]]; then packages+=("$tool-$llvm-dev"); else packages+=("$tool-$llvm"); fi
    done
    need_packages "${packages[@]}"
}
