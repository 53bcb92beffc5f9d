# What ./dev needs from the system, and how it gets it.
# shellcheck shell=bash disable=SC2034,SC2154

build_packages=(g++ cmake ninja-build pkg-config libhwy-dev libconcurrentqueue-dev
    libreaderwriterqueue-dev libdlpack-dev libsndfile1-dev libcli11-dev nlohmann-json3-dev
    portaudio19-dev opencl-c-headers)
plugin_packages=(juce-modules-source)
test_packages=(libgtest-dev libgmock-dev pulseaudio pulseaudio-utils libasound2-plugins jackd2
    espeak-ng dpkg-dev file git libsamplerate0-dev sndfile-tools
    ocl-icd-libopencl1 pocl-opencl-icd oclgrind
    "${plugin_packages[@]}" ardour xvfb xauth fonts-dejavu-core)
bench_packages=(libbenchmark-dev libsoxr-dev libsamplerate0-dev libzita-resampler-dev
    libzita-convolver-dev)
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

# unpack_packages ARCHITECTURE FOLDER PACKAGE...: another machine's, without installing them.
unpack_packages() {
    local folder=$2 package
    local options=(-qq "-oAPT::Architecture=$1" "-oAPT::Architectures=$1" "-oDir::Cache=$folder"
        "-oDir::State::Lists=$folder/lists" -oAPT::Sandbox::User=root)
    [[ ! -d $folder/usr ]] || return 0
    mkdir -p "$folder/lists/partial"
    (cd "$folder" && apt-get "${options[@]}" update && apt-get "${options[@]}" download "${@:3}")
    for package in "$folder"/*.deb; do dpkg-deb --extract "$package" "$folder"; done
}

have_python() {
    cmp -s "$root/tests/requirements.txt" "$root/.venv/requirements.txt"
}

# Keeps .venv in step with tests/requirements.txt, one process at a time.
need_python() {
    local wanted=$root/tests/requirements.txt lock
    exec {lock}<"$wanted"
    flock "$lock"
    if ! have_python; then
        need_packages python3 python3-dev python3-venv ca-certificates
        python3 -m venv "$root/.venv"
        echo "Installing Python packages into .venv (6 GB, most of it PyTorch)" >&2
        "$python" -m pip install --quiet --disable-pip-version-check --no-compile -r "$wanted"
        cp "$wanted" "$root/.venv/requirements.txt"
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
