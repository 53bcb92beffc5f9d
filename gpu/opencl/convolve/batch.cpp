// A spectrum is its real parts and then its imaginary ones, in their natural order.
#include <bit>

#include "gpu/opencl/convolve/convolve.hpp"

namespace sincline::detail::opencl {
namespace {

/// A complex point is loaded in each of up to 13 stages.
constexpr i64 work_to_transform(i64 size) {
    return work_to_load(size, 2 * 13);
}

void make_spectra(const Stream& stream, const ConvolveWave& wave, Place scratch) {
    TaskList list{forward_kernel};
    for (const SpectraTask& task : wave.spectra) {
        const Located in = locate(task.row, 1);
        const i64 size = task.block_frames, blocks = task.blocks.size();
        list.add(
            {.size = static_cast<u32>(size),
             .in = in.audio,
             .heard = span_of(task.row.frames),
             .bins = {scratch.in_units_of<float>() + task.offset, 32, size},
             .first_block = task.blocks.begin,
             .slot_floats = 2 * size,
             .rows = 1,
             .slots = static_cast<u32>(blocks),
             .is_taps = task.is_taps},
            blocks, work_to_transform(size),
            {.a = stream.context.table_of(convolve_program), .w = in.buffer, .x = scratch.buffer});
    }
    list.launch(stream);
}

}  // namespace

int convolution_block(Frames taps) noexcept {
    return static_cast<int>(
        std::clamp<u64>(std::bit_ceil(static_cast<u64>(taps)) / 4, 512, twiddles / 2));
}

void convolve(const Stream& stream, const ConvolveWave& wave, float* scratch) {
    const Place spectra = find(scratch);
    make_spectra(stream, wave, spectra);

    std::vector<SumTerm> terms;
    terms.reserve(wave.terms.size());
    const auto texel = [&](i64 offset) {
        return static_cast<u32>((spectra.in_units_of<float>() + offset) / 4);
    };
    for (const Term& term : wave.terms)
        terms.push_back({texel(term.input_offset), texel(term.taps_offset), term.partitions,
                         span_of(term.blocks)});
    const auto listed = stream.upload<SumTerm>(terms);
    i64 floats = 0;
    for (const auto& task : wave.sums) floats += 2 * task.blocks.size() * task.block_frames;
    const auto totals = stream.scratch(floats * sizeof(float), Texels::none);

    TaskList sums{sum_spectra_kernel};
    TaskList inverses{inverse_kernel};
    i64 next = 0;
    for (const auto& task : wave.sums) {
        const auto size = static_cast<u32>(task.block_frames);
        const i64 blocks = task.blocks.size();
        const Located out = locate(task.row, 1);
        i64 products = 0;
        for (const Term& term : std::span{wave.terms}.subspan(task.first_term, task.terms))
            products += term.partitions;
        sums.add({0, size, span_of(task.blocks), task.first_term, task.terms, next / 4},
                 divide_up(blocks * size / 4, tile_items),
                 work_to_load(tile_items, 4 * 4 * products),
                 {.a = spectra.buffer, .w = listed.get(), .x = totals.get()});
        inverses.add(
            {0, size, out.audio, span_of(task.row.frames), {next, 32, size}, task.blocks.begin, 1},
            blocks, work_to_transform(size),
            {.a = stream.context.table_of(convolve_program), .w = out.buffer, .x = totals.get()});
        next += 2 * blocks * size;
    }
    sums.launch(stream);
    inverses.launch(stream);
}

void flag_non_finite(const Stream& stream, const std::vector<RowTask>& rows, std::byte* flags) {
    const Place place = find(flags);
    TaskList list{flag_kernel};
    for (const RowTask& task : rows) {
        const Located in = locate(task.row, 1);
        list.add({0, static_cast<u32>(task.block_frames), in.audio, task.row.frames.end,
                  place.offset + task.first_tile},
                 task.blocks.size(), work_to_load(task.block_frames, 1),
                 {.w = in.buffer, .x = place.buffer});
    }
    list.launch(stream);
}

}  // namespace sincline::detail::opencl
