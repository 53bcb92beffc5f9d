# Builds the libraries that Sincline needs for another system, from Debian's sources.
# Each build folder keeps them in root/, and their licences in root/licenses/.
# shellcheck shell=bash disable=SC2154

# fetch_source FOLDER PACKAGE: leaves it unpacked in FOLDER/sources/PACKAGE.
fetch_source() {
    local sources=$1/sources
    local options=(-qq "-oDir::Etc::SourceList=$sources/list" -oDir::Etc::SourceParts=/dev/null
        "-oDir::State::Lists=$sources/lists" "-oDir::Cache=$sources" -oAPT::Sandbox::User=root)
    [[ ! -d $sources/$2 ]] || return 0
    if [[ ! -f $sources/list ]]; then
        mkdir -p "$sources/lists/partial" "$1/root/licenses"
        # shellcheck disable=SC2016  # These are apt's own variables.
        apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
            'Identifier: Packages' 'Origin: Debian' | sort -u >"$sources/list"
    fi
    apt-get "${options[@]}" update
    (cd "$sources" && apt-get "${options[@]}" source --download-only --only-source "$2" &&
        dpkg-source -q --no-check -x "$2"_*.dsc "$2.part" && mv "$2.part" "$2") >/dev/null
    cp "$sources/$2/debian/copyright" "$1/root/licenses/$2.txt"
}

# library FOLDER PACKAGE COMMAND...: runs it once, in a folder beside that package's source.
library() {
    local work=$1/sources/$2.build
    [[ ! -f $work/installed ]] || return 0
    echo "Building $2 for ${1##*/}" >&2
    fetch_source "$1" "$2"
    mkdir -p "$work"
    # In a shell of its own, since a test of its status would turn off `set -e` within it.
    (cd "$work" && prefix=$1/root source=$1/sources/$2 "${@:3}") &>"$work/log" &
    wait $! || { tail -n 30 "$work/log" | cut -c -200 >&2 && return 1; }
    touch "$work/installed"
}

# by_cmake [OPTION...]: with the caller's `toolchain`.
by_cmake() {
    cmake -S "$source" -B . -G Ninja --toolchain "$toolchain" -DCMAKE_BUILD_TYPE=Release \
        "-DCMAKE_INSTALL_PREFIX=$prefix" -DCMAKE_INSTALL_LIBDIR:PATH=lib "-DSINCLINE_ROOT=$prefix" \
        -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF "$@"
    cmake --build . --target install
}

# by_make [OPTION...]: for Windows.
by_make() {
    "$source/configure" "--prefix=$prefix" "$@"
    make -j "$(nproc)" install
}

# header_libraries FOLDER: those that are the same for every system come from this one.
header_libraries() {
    local name package
    mkdir -p "$1"/root/{include,share/cmake,licenses}
    for name in CL CLI concurrentqueue dlpack nlohmann readerwriterqueue; do
        ln -sfn "/usr/include/$name" "$1/root/include/$name"
    done
    cp -r /usr/share/cmake/{CLI11,nlohmann_json} "$1/root/share/cmake"
    for package in libcli11 libconcurrentqueue libdlpack libreaderwriterqueue nlohmann-json3; do
        cp "/usr/share/doc/$package-dev/copyright" "$1/root/licenses/$package.txt"
    done
}

# Its own CMake files need one that Debian leaves out.
by_list_of_zlibs_files() {
    mkdir -p list
    cat >list/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.22)
project(zlib C)
file(GLOB files "$source/*.c")
list(FILTER files EXCLUDE REGEX "/gz[a-z]*.c$")
add_library(z \${files})
target_compile_definitions(z PRIVATE \$<\$<BOOL:\${APPLE}>:fdopen=fdopen>)  # or it hides that
install(TARGETS z)
install(FILES "$source/zlib.h" "$source/zconf.h" TYPE INCLUDE)
END
    source=$PWD/list by_cmake -DCMAKE_C_FLAGS=-w
}

engine_libraries() {
    header_libraries "$1"
    # Of its contributions, only some headers are wanted.
    library "$1" highway by_cmake -DHWY_ENABLE_{CONTRIB,EXAMPLES,TESTS}=OFF
    cp -ru "$1/sources/highway/hwy/contrib" "$1/root/include/hwy"
    library "$1" zlib by_list_of_zlibs_files
}

# GCC 12's std::filesystem::path gives UTF-8 on Windows, but takes Latin-1. Later ones take UTF-8
# too, and so does this copy of its header.
mend_mingws_paths() {
    local mended=$1/root/include/bits/fs_path.h
    [[ ! -f $mended ]] || return 0
    mkdir -p "${mended%/*}"
    sed 's/_UCvt : std::codecvt<wchar_t, char, std::mbstate_t>/_UCvt : std::codecvt_utf8_utf16<wchar_t>/' \
        "$(x86_64-w64-mingw32-g++-posix -print-file-name=include/c++/bits/fs_path.h)" >"$mended"
}

# Its readers of sound alone, and what writes .m4a. None of that is under the GPL.
by_ffmpegs_configure() {
    local decoders
    decoders=$(sed -n '/audio codecs/,/subtitles/s/.* ff_\(.*\)_decoder;/\1/p' \
        "$source/libavcodec/allcodecs.c" | paste -sd,)
    by_make --target-os=mingw32 --arch=x86_64 --cross-prefix=x86_64-w64-mingw32- \
        --enable-shared --disable-static --disable-{autodetect,debug,doc,network,programs,x86asm} \
        --disable-{avdevice,avfilter,postproc,swscale,everything} --enable-w32threads \
        --extra-ldflags=-static-libgcc '--enable-demuxer=*' "--enable-decoder=$decoders" \
        --enable-parser=aac,aac_latm,ac3,amr,dca,flac,g729,gsm,mlp,mpegaudio,opus,sbc,tak,vorbis \
        --enable-encoder=aac,alac --enable-muxer=ipod,mp4
}

by_portaudios_configure() {
    # MinGW now has the headers that version 19.6 takes only from Microsoft's compiler.
    rm -rf "$source/src/hostapi/wasapi/mingw-include"
    sed -i -e 's/^#if defined(_MSC_VER) && (_MSC_VER >= 1400)/#if 1/' \
        -e 's/<A\(vrt\|udioclient\)/<a\1/; s/<functiondiscoverykeys\.h/<functiondiscoverykeys_devpkey.h/' \
        "$source/src/hostapi/wasapi/pa_win_wasapi.c"
    by_make --host=x86_64-w64-mingw32 --disable-static --with-winapi=wasapi
}

# Those under the LGPL are in DLLs, which a user can replace.
windows_file_libraries() {
    local cross=(--host=x86_64-w64-mingw32 --disable-shared)
    library "$1" libogg by_cmake -DINSTALL_DOCS=OFF
    library "$1" libvorbis by_cmake
    library "$1" flac by_cmake -D{BUILD_{CXXLIBS,DOCS,EXAMPLES,PROGRAMS},INSTALL_MANPAGES}=OFF \
        -DWITH_{FORTIFY_SOURCE,STACK_PROTECTOR}=OFF
    library "$1" opus by_make "${cross[@]}" --disable-{doc,extra-programs,stack-protector} \
        "CFLAGS=-O2 -D_FORTIFY_SOURCE=0"
    library "$1" lame by_make "${cross[@]}" --disable-{decoder,frontend}
    library "$1" mpg123 by_make "${cross[@]}" --with-audio=dummy
    library "$1" libsndfile by_cmake -DBUILD_SHARED_LIBS=ON -DBUILD_{EXAMPLES,PROGRAMS}=OFF \
        -DCMAKE_C_FLAGS=-DFLAC__NO_DLL -DCMAKE_C_STANDARD_LIBRARIES=-lshlwapi \
        -DCMAKE_RELEASE_POSTFIX=-1
    ln -sf libsndfile-1.dll.a "$1/root/lib/libsndfile.dll.a"
    cp -r /usr/include/utf8cpp/utf8 "$1/root/include"
    cp /usr/share/doc/libutfcpp-dev/copyright "$1/root/licenses/utfcpp.txt"
    library "$1" taglib by_cmake -DBUILD_BINDINGS=OFF
    library "$1" portaudio19 by_portaudios_configure
    cp -u "$1/sources/portaudio19/include/pa_win_"{wasapi,waveformat}.h "$1/root/include"
    library "$1" ffmpeg by_ffmpegs_configure
}

# Debian's JUCE has no codecs of its own.
windows_plugin_libraries() {
    library "$1" libpng1.6 by_cmake -DPNG_{EXECUTABLES,SHARED,TESTS}=OFF
    library "$1" libjpeg-turbo by_cmake -D{ENABLE_SHARED,WITH_SIMD,WITH_TURBOJPEG}=OFF
    cp -u "$1/sources/libjpeg-turbo/jpegint.h" "$1/root/include"
    # JUCE wants the type `boolean` within its own namespace, even if Windows has named one.
    ! grep -q __RPCNDR_H__ "$1/root/include/jconfig.h" ||
        sed -i 's/^#ifndef __RPCNDR_H__.*/#if 1/' "$1/root/include/jconfig.h"
}
