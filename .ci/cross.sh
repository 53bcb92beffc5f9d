# Builds for other systems: Windows, macOS, 64-bit Arm, and the wheels.
# shellcheck shell=bash disable=SC2034,SC2154

source_packages=(dpkg-dev xz-utils make)
mingw_packages=(g++-mingw-w64-x86-64-posix "${source_packages[@]}")
for_other_system=(-DSINCLINE_LINKER= -DSINCLINE_SAMPLERATE=OFF)
wine=(env "WINEPREFIX=$root/build-windows/wine" WINEDEBUG=-all wine)

# conda_packages FOLDER PLATFORM PACKAGE...
conda_packages() {
    [[ ! -d $1/conda-meta ]] || return 0
    command -v micromamba >/dev/null || refuse "this needs micromamba, for a Python from conda-forge"
    micromamba create --quiet --yes --prefix "$1" --platform "$2" --channel conda-forge "${@:3}"
}

# configure_windows FOLDER [CMAKE OPTION...]
configure_windows() {
    local toolchain=$root/cmake/Windows.cmake
    need_packages "${build_packages[@]}" "${mingw_packages[@]}"
    engine_libraries "$root/$1"
    mend_mingws_paths "$root/$1"
    configure "$@" --toolchain "$toolchain" "${for_other_system[@]}" -DSINCLINE_CUDA=OFF
}

# configure_macos FOLDER [CMAKE OPTION...]
configure_macos() {
    local toolchain=$root/cmake/Macos.cmake tools=$root/$1/root/bin tool target
    need_packages "${build_packages[@]}" "${source_packages[@]}"
    need_python macos
    mkdir -p "$tools"
    for tool in cc c++ ar ranlib; do
        [[ $tool == c* ]] && target='-target aarch64-macos.14.0' || target=
        [[ -x $tools/$tool ]] ||
            printf '#!/bin/sh\nexec %q -m ziglang %s %s "$@"\n' "$python" $tool "$target" >"$tools/$tool"
        chmod +x "$tools/$tool"
    done
    engine_libraries "$root/$1"
    configure "$@" --toolchain "$toolchain" "${for_other_system[@]}" -DSINCLINE_{CUDA,HOST}=OFF
}

# configure_aarch64 FOLDER [CMAKE OPTION...]
configure_aarch64() {
    local toolchain=$root/cmake/Aarch64.cmake
    need_packages "${build_packages[@]}" "${source_packages[@]}" g++-aarch64-linux-gnu
    engine_libraries "$root/$1"
    configure "$@" --toolchain "$toolchain" "${for_other_system[@]}" -DSINCLINE_{CUDA,HOST}=OFF
}

# copy_licences BUILD FOLDER [PACKAGE...]: those of the engine's libraries, and of these.
copy_licences() {
    local name
    mkdir -p "$2"
    for name in highway zlib lib{concurrentqueue,dlpack,readerwriterqueue} nlohmann-json3 "${@:3}"; do
        cp "$root/$1/root/licenses/$name.txt" "$2"
    done
    cp /usr/share/common-licenses/Apache-2.0 "$2"
    if [[ $1 == build-windows ]]; then
        cp /usr/share/doc/mingw-w64-common/copyright "$2/mingw-w64.txt"
    else
        echo "NVIDIA's CUDA runtime is linked in, under https://docs.nvidia.com/cuda/eula/" >"$2/cuda.txt"
    fi
}

# Where to get what the GPL and the LGPL promise.
list_windows_sources() {
    echo "Built by \`./dev windows\` from Sincline $(git -C "$root" describe --always --dirty),"
    echo "whose .ci/libraries.sh and plugins/Juce.cmake hold all changes to these Debian source"
    echo "packages. Each can be had from https://snapshot.debian.org/package/NAME/."
    echo
    (cd "$root/build-windows/sources" && basename -s .dsc -- *.dsc | grep -v ^googletest)
    dpkg-query --show --showformat 'juce_${Version}\n' juce-modules-source
}

pack_windows() {
    local build=$root/build-windows name=sincline-$version-windows-x64
    local folder=$build/$name
    rm -rf "$folder" && mkdir -p "$folder"/{bin,lib,plugins} "$root/dist"
    cp "$build"/bin/{sincline.exe,*.dll} "$folder/bin"
    cp "$build/lib/libsincline.dll.a" "$build/exports.def" "$folder/lib"
    cp -r "$root/engine/include" "$folder"
    cp -r "$build"/plugins/{Sincline.exe,Sincline.vst3,libsndfile-1.dll} "$folder/plugins"
    copy_licences build-windows "$folder/licenses" ffmpeg flac lame libcli11 libjpeg-turbo libogg \
        libpng1.6 libsndfile libvorbis mpg123 opus portaudio19 taglib utfcpp
    list_windows_sources >"$folder/licenses/SOURCES.txt"
    cp /usr/share/doc/juce-modules-source/copyright "$folder/licenses/juce.txt"
    cp /usr/share/common-licenses/{GPL-3,LGPL-2,LGPL-2.1,MPL-1.1} "$folder/licenses"
    cp "$root/LICENSE" "$folder/licenses/sincline.txt"
    cp "$root/models/README.md" "$folder/licenses/vocoder.md"
    cp -r "$root"/{README.md,docs} "$folder"
    x86_64-w64-mingw32-strip "$folder"/bin/*
    (cd "$build" && cmake -E tar cf "$root/dist/$name.zip" --format=zip "$name")
}

windows() {
    local toolchain=$root/cmake/Windows.cmake build=$root/build-windows folder
    need_packages "${build_packages[@]}" "${plugin_packages[@]}" "${mingw_packages[@]}" \
        libutfcpp-dev wine wine64 pulseaudio pulseaudio-utils xvfb xauth
    engine_libraries "$build"
    library "$build" googletest by_cmake
    windows_file_libraries "$build"
    windows_plugin_libraries "$build"
    configure_windows build-windows -DSINCLINE_{HOST,PLUGIN,TESTS}=ON \
        "-DJUCE_DIR=$(echo /usr/lib/*/cmake/JUCE-*)"
    compile build-windows
    cp "$build"/root/bin/{av*-*,sw*-*,libportaudio-2,libsndfile-1}.dll "$build/bin"
    cp /usr/x86_64-w64-mingw32/lib/libwinpthread-1.dll "$build/bin" # for FFmpeg
    for folder in plugins plugins/Sincline.vst3/Contents/x86_64-win; do
        cp "$build/bin/libsndfile-1.dll" "$build/$folder"
    done
    pack_windows
    windows_wheel
    install_windows_wheel
    build_with_plugin "${python_options[@]}"
    emulator=("${wine[@]}")
    engine_tests build-windows/bin/sincline-tests.exe "$@"
    SINCLINE_WINDOWS=1 pytest build tests/windows
}

macos() {
    local toolchain=$root/cmake/Macos.cmake
    configure_macos build-macos
    library "$root/build-macos" googletest by_cmake
    configure_macos build-macos -DSINCLINE_TESTS=ON
    compile build-macos
}

aarch64() {
    local toolchain=$root/cmake/Aarch64.cmake
    need_packages qemu-user
    configure_aarch64 build-aarch64
    library "$root/build-aarch64" googletest by_cmake
    configure_aarch64 build-aarch64 -DSINCLINE_TESTS=ON
    compile build-aarch64
    # Emulation is too slow for the huge runs, and qemu cannot start a thread after a fork.
    emulator=(qemu-aarch64 -L /usr/aarch64-linux-gnu)
    engine_tests build-aarch64/bin/sincline-tests --gtest_filter='-*Huge*:*ForADay:*AForkedChild*' "$@"
}

# Only whether the engine compiles: unoptimised, and in folders of its own.
cross() {
    local quick=(-DCMAKE_BUILD_TYPE=None -DSINCLINE_HOST=OFF -DSINCLINE_INSTALL=OFF)
    configure_windows build-cross-windows "${quick[@]}"
    compile_merged build-cross-windows
    configure_macos build-cross-macos "${quick[@]}"
    compile_merged build-cross-macos
    configure_aarch64 build-cross-aarch64 "${quick[@]}"
    compile_merged build-cross-aarch64
}

# pack_wheel BUILD MODULE PLATFORM: leaves it in BUILD/wheel.
pack_wheel() {
    local work=$root/$1/wheel package
    rm -rf "$work"
    "$python" -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir "$work/pure" \
        -Cwheel.cmake=false -Cwheel.platlib=true "$root"
    "$python" -m wheel unpack --dest "$work" "$work"/pure/*.whl
    package=$work/sincline-$version
    cp "$root/$1/python/sincline/$2" "$package/sincline"
    copy_licences "$1" "$package/sincline-$version.dist-info/licenses"
    cp "$root"/.venv/lib/*/site-packages/nanobind-*/licenses/LICENSE \
        "$package/sincline-$version.dist-info/licenses/nanobind.txt"
    sed -i '/^License-Expression:/s/$/ AND Apache-2.0 AND BSD-2-Clause AND BSD-3-Clause AND Zlib/' \
        "$package"/*.dist-info/METADATA
    sed -i "s/^Tag: .*/Tag: cp312-abi3-$3/" "$package"/*.dist-info/WHEEL
    "$python" -m wheel pack --dest-dir "$work" "$package"
}

windows_wheel() {
    local build=$root/build-windows
    need_python
    need_python wheels
    conda_packages "$build/conda" win-64 python=3.12
    configure_windows build-windows "${python_options[@]}" "-DSINCLINE_WHEEL_PYTHON=$build/conda" "$@"
    compile build-windows --target sincline-python
    pack_wheel build-windows _core.pyd win_amd64
    install -Dt "$root/dist" -m 644 "$build"/wheel/*.whl
}

# Into build-windows/site, beside what the tests need.
install_windows_wheel() {
    local build=$root/build-windows
    rm -rf "$build/site"
    # Later releases of NumPy call functions that Wine 8 lacks.
    "$python" -m pip install --quiet --disable-pip-version-check --no-warn-conflicts \
        --target "$build/site" --platform win_amd64 --python-version 3.12 --only-binary :all: \
        numpy==1.26.4 pedalboard==0.9.26 pip
    # Python 3.12 asks WMI for the system's version, which Wine 8 cannot answer.
    echo "import sys; sys.modules['_wmi'] = None" >"$build/site/sitecustomize.py"
    "${wine[@]}" wineboot --init
    PYTHONPATH=Z:$build/site "${wine[@]}" "$build/conda/python.exe" -m pip install --quiet --no-index \
        --no-deps --target "Z:$build/site" "Z:$(echo "$build"/wheel/*.whl)" 2>&1 </dev/null | cat
}

bench_windows() {
    local build=$root/build-windows
    [[ -d $build/site ]] || refuse "run ./dev windows first"
    # Python under Wine cannot start with a file for its errors.
    "$python" "$root/tests/bench/windows_bench.py" env "PYTHONPATH=Z:$build/site" \
        "${wine[@]}" "$build/conda/python.exe" 2> >(cat >&2)
}

linux_wheel() {
    local toolchain=$root/cmake/Manylinux.cmake build=$root/build-wheel
    need_packages "${build_packages[@]}" "${source_packages[@]}"
    need_python
    need_python wheels
    conda_packages "$build/conda" linux-64 python=3.12 gxx_linux-64=12 sysroot_linux-64=2.28
    engine_libraries "$build"
    configure build-wheel --toolchain "$toolchain" "${for_other_system[@]}" "${python_options[@]}" \
        "-DSINCLINE_WHEEL_PYTHON=$build/conda" -DSINCLINE_{CUDA,OPENCL}=ON -DSINCLINE_{HOST,INSTALL}=OFF
    compile build-wheel --target sincline-python
    pack_wheel build-wheel _core.abi3.so linux_x86_64
    PATH=$root/.venv/bin:$PATH "$python" -m auditwheel repair --plat manylinux_2_28_x86_64 \
        --only-plat --wheel-dir "$root/dist" "$build"/wheel/*.whl
}

wheels() {
    linux_wheel
    if [[ -f $root/build-windows/CMakeCache.txt ]]; then windows_wheel; else windows_wheel -DSINCLINE_HOST=OFF; fi
}
