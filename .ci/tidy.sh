#!/usr/bin/env bash
# Runs clang-tidy VERSION on the files named on standard input, from the project's root.
# Further arguments are options for CMake.
set -euo pipefail

llvm=$1
folder=build-lint
cmake -S . -B $folder -G Ninja --log-level=WARNING -DSINCLINE_TESTS=ON -DSINCLINE_BENCHMARKS=ON \
    -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON "${@:2}" >/dev/null
nvcc=$(sed -n 's/^CUDAToolkit_NVCC_EXECUTABLE:FILEPATH=//p' $folder/CMakeCache.txt)

host=() device=() windows=() macos=()
while IFS= read -r file; do
    if [[ ! -x $nvcc ]] && [[ $file == *.cu || $file == *cuda* && $file != */absent.cpp ]]; then
        echo "clang-tidy: skipping $file, as there is no CUDA toolkit"
    elif [[ $file == */os/windows/* ]]; then
        windows+=("$file")
    elif [[ $file == */os/macos/* ]]; then
        macos+=("$file")
    elif [[ $file == *.cu ]]; then
        device+=("$file")
    else
        host+=("$file")
    fi
done

tidy=("clang-tidy-$llvm" --quiet)
status=0
python3 .ci/tidy.py "$llvm" $folder "${host[@]}" || status=1

own=(-std=c++20 -I. -Iengine/include)
if ((${#windows[@]})); then
    gcc=$(x86_64-w64-mingw32-g++-posix -print-file-name=include/c++)
    printf '%s\n' "${windows[@]}" | xargs -P "$(nproc)" -I{} "${tidy[@]}" {} -- "${own[@]}" \
        --target=x86_64-w64-mingw32 -DNOMINMAX -D_WIN32_WINNT=0x0A00 -isystem "$gcc" \
        -isystem "$gcc/x86_64-w64-mingw32" -isystem $folder/sources/portaudio19/include || status=1
fi
if ((${#macos[@]})); then
    # Zig has the system's headers, and says how they are to be read.
    mapfile -t headers < <(.venv/bin/python -m ziglang c++ -target aarch64-macos.14.0 -### \
        -c "${macos[0]}" -o $folder/macos.o 2>&1 |
        grep -oE '"-(isystem|D)" "[^"]*"' | xargs -n 1)
    "${tidy[@]}" "${macos[@]}" -- "${own[@]}" --target=aarch64-apple-macos14 -nostdinc \
        "${headers[@]}" || status=1
fi

if ((${#device[@]})); then
    # clang cannot use nvcc's flags, lacks two stores, and includes a header that CUDA 13 has dropped.
    cuda=$(dirname "$(dirname "$(realpath "$nvcc")")")
    mkdir -p $folder/stub
    printf 'template <class T> __device__ void %s(T*, T);\n' __stcg __stwb >$folder/stub/stores.h
    touch $folder/stub/texture_fetch_functions.h
    printf '%s\n' "${device[@]}" | xargs -P "$(nproc)" -I{} "${tidy[@]}" {} -- -std=c++20 -xcuda \
        --cuda-path="$cuda" --cuda-host-only --cuda-gpu-arch=sm_80 -nocudalib \
        -Wno-unknown-cuda-version -isystem "$cuda/include/cccl" -idirafter $folder/stub \
        -include $folder/stub/stores.h -I. -Iengine/include || status=1
fi
exit $status
