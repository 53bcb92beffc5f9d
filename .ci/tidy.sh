#!/usr/bin/env bash
# Runs clang-tidy VERSION on the files named on standard input, from the project's root.
# Further arguments are options for CMake.
set -euo pipefail

llvm=$1
folder=build-lint
cmake -S . -B $folder -G Ninja --log-level=WARNING -DSINCLINE_TESTS=ON -DSINCLINE_BENCHMARKS=ON \
    -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON "${@:2}" >/dev/null
nvcc=$(sed -n 's/^CUDAToolkit_NVCC_EXECUTABLE:FILEPATH=//p' $folder/CMakeCache.txt)

host=() device=()
while IFS= read -r file; do
    if [[ ! -x $nvcc ]] && [[ $file == *.cu || $file == *cuda* && $file != */absent.cpp ]]; then
        echo "clang-tidy: skipping $file, as there is no CUDA toolkit"
    elif [[ $file == *.cu ]]; then
        device+=("$file")
    else
        host+=("$file")
    fi
done

tidy=("clang-tidy-$llvm" --quiet)
status=0
python3 .ci/tidy.py "$llvm" $folder "${host[@]}" || status=1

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
